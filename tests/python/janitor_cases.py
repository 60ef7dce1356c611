"""Seeded pandas frames and conditions, and what pyjanitor's rules give for them by nested loops."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from oracle import OPERATORS

KEY_DTYPES = [
    *(
        "int64",
        "int32",
        "int8",
        "uint64",
        "uint16",
        "float64",
        "float32",
        "datetime64[ns]",
        "timedelta64[us]",
    ),
    *("Int64", "UInt8", "Float64", "Float32", "int64[pyarrow]", "double[pyarrow]"),
]
EQUALITY_DTYPES = ["str", "object", "string[python]", "category", "datetime64[us, UTC]"]
NUMBER_DTYPES = [dtype for dtype in KEY_DTYPES if "time" not in dtype]
PAYLOAD_DTYPES = [*KEY_DTYPES, *EQUALITY_DTYPES, "bool", "boolean", "complex128", "string[pyarrow]"]
OPERATOR_SETS = ["< <= > >=", "< <= > >= !=", "!=", "== != < <= > >=", "== == < >"]


def column(random, dtype, rows, low, high, nulls):
    values = pd.Series(random.integers(low, high, rows))
    if dtype in ("str", "object", "category") or dtype.startswith("string"):
        values = values.map("k{}".format).astype(object)
    values = values % 2 == 0 if dtype.startswith("bool") else values
    values = values.astype(dtype)
    holds_nulls = not (isinstance(values.dtype, np.dtype) and values.dtype.kind in "iub")
    return values.mask(random.random(rows) < nulls) if holds_nulls else values


def _arranged(random, frame):
    how = random.choice(["shuffled", "shuffled", "ascending", "descending", "each ascending"])
    if how == "each ascending":
        return pd.DataFrame({name: values.sort_values(ignore_index=True) for name, values in frame.items()})
    return frame if how == "shuffled" else frame.sort_values(frame.columns[0], ascending=how == "ascending")


@dataclass
class Case:
    left: pd.DataFrame
    right: pd.DataFrame
    conditions: list

    @classmethod
    def draw(cls, random, payload_dtypes=PAYLOAD_DTYPES):
        sizes = random.choice([0, 1, 4, 12, 30], 2, p=[0.04, 0.06, 0.2, 0.4, 0.3])
        operators = random.choice(random.choice(OPERATOR_SETS).split(), random.choice([1, 1, 2, 2, 3, 4]))
        sides, conditions = ({}, {}), []
        shared_names = random.random() < 0.25
        for i, op in enumerate(map(str, operators)):
            dtype = str(random.choice(KEY_DTYPES + EQUALITY_DTYPES * (op == "==")))
            span = random.choice([2, 4, 9] if op in ("==", "!=") else [3, 10, 60])
            conditions.append((f"a{i}", f"a{i}" if shared_names else f"b{i}", op))
            for side, name, rows in zip(sides, conditions[-1], sizes, strict=False):
                low = span * (random.random() < 0.03)
                side[name] = column(
                    random, dtype, rows, low, low + span, random.choice([0, 0, 0.25, 0.25, 0.8])
                )
        frames = [_arranged(random, pd.DataFrame(side)).reset_index(drop=True) for side in sides]
        for frame, prefix in zip(frames, "pq", strict=True):
            for i, dtype in enumerate(random.choice(payload_dtypes, 2)):
                frame[f"{prefix}{i}"] = column(random, str(dtype), len(frame), 1, 3, random.choice([0, 0.3]))
            frame.index = random.integers(0, 9, len(frame))
        return cls(*frames, conditions)

    @property
    def arguments(self):
        return self.left, self.right, *self.conditions

    @property
    def operators(self):
        return [op for *_, op in self.conditions]

    def pairs(self, keep="all"):
        """By left and then right position."""
        tests = [(self.left[a].tolist(), self.right[b].tolist(), op) for a, b, op in self.conditions]
        found = []
        for i in range(len(self.left)):
            row = [
                (i, j) for j in range(len(self.right)) if all(_holds(a[i], b[j], op) for a, b, op in tests)
            ]
            found += {"all": row, "first": row[:1], "last": row[-1:]}[keep]
        return found

    def aggregates(self, aggfunc, reverse):
        """For each position with a match, the values of the aggregates; None is missing."""
        source, partners = self.left if reverse else self.right, {}
        for pair in self.pairs():
            partners.setdefault(pair[reverse], []).append(pair[not reverse])
        columns = {name: source[name].tolist() for name, _ in aggfunc}
        return {
            row: [_aggregate([columns[name][i] for i in others], function) for name, function in aggfunc]
            for row, others in partners.items()
        }


def _holds(a, b, op):
    if a is pd.NA or b is pd.NA:
        return False
    return op == "!=" if pd.isna(a) or pd.isna(b) else OPERATORS[op](a, b)


def _aggregate(values, function):
    present = [value for value in values if not pd.isna(value)]
    if function in ("min", "max"):
        return {"min": min, "max": max}[function](present, default=None)
    return (
        len(values)
        if function == "size"
        else {"count": len, "sum": sum, "prod": math.prod}[function](present)
    )
