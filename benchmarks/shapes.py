"""A family of joins with many knobs, and random draws from it.

Keys are drawn uniformly and then sent through increasing maps, so the distribution and the type
change the data but not the number of matches.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.queries import Join, Workload, where
from benchmarks.workloads import amounts, labels, scaled, sides, times

MOST_PAIRS = 2e7
FORMS = {
    "point": "a <= y, a >= x",
    "window": "a <= x, b >= x",
    "overlap": "a <= y, b >= x",
    "box": "a >= x, a <= y, c >= z, c <= w",
    "selective": "a < x, b < y, c > z",
    "equal": "a == x",
    "one": "a >= x",
    "two": "a < x, b < y",
    "three": "a < x, b < y, c > z",
    "unequal": "a != x",
    "unequal3": "a != x, b != y, c != z",
}
BROAD = ("one", "two", "three", "unequal", "unequal3")
ORDERS = ("random", "sorted", "reversed", "clustered", "zipf", "nearly_sorted", "by_group")
TYPES = {
    "int64": pa.array,
    "int32": lambda v: pa.array(v, pa.int32()),
    "float64": lambda v: pa.array(v * 1.1),
    "timestamp": lambda v: times(v * 30_011),
    "decimal": lambda v: pa.array(v).cast(pa.decimal128(22, 2)),
    "string": lambda v: labels("", v + 10**10),
    "long string": lambda v: labels("https://example.org/a/long/shared/prefix/", v + 10**10),
    "dictionary": lambda v: labels("", v + 10**10).dictionary_encode(),
}


@dataclass(frozen=True)
class Shape:
    """`matches` is the mean per left row, in forms that are not broad. `groups` adds an equality."""

    form: str = "point"
    left: int = 500_000
    right: int = 100_000
    matches: float = 2
    order: str = "random"  # of ORDERS, or "constant"
    type: str = "int64"
    groups: int = 0
    group_type: str = "int64"
    distinct: int = 1000  # values in a column under !=
    giants: int = 0  # right intervals that span everything
    open_ends: float = 0  # the share of left windows that reach past everything
    skew: float = 0  # the exponent of the groups' Zipf law
    nulls: float = 0
    chunks: int = 1
    payload: int = 0
    how: str = "inner"
    keep: str = "all"
    aggregate: bool = False
    call: str = "join"

    def __str__(self):
        changed = {
            f.name: v for f in dataclasses.fields(self)[3:] if (v := getattr(self, f.name)) != f.default
        }
        return ", ".join(
            [f"{self.form} {self.left:,} x {self.right:,}", *(f"{k}={v}" for k, v in changed.items())]
        )

    def workload(self, name):
        on = where("k == j, " * bool(self.groups) + FORMS[self.form])
        intervals = (
            self.form in ("point", "window", "overlap") and self.type in ("int64", "int32") and not self.nulls
        )
        query = Join(on, self.how, self.keep, self.aggregate, intervals, call=self.call)
        return Workload(name, str(self), self.tables, query)

    def _group_weights(self):
        weights = 1 / np.arange(1, max(1, self.groups) + 1) ** (1.2 if self.order == "zipf" else self.skew)
        return weights / weights.sum()

    def _positions(self, random, n, m):
        """Left and right key columns, between 0 and 2."""
        share = min(1, self.matches / m / (self._group_weights() ** 2).sum())
        (a, b, c), (x, y, z) = random.random((3, n)), random.random((3, m))
        if self.order == "zipf":
            a = a[random.zipf(1.2, n) % n]
        w = z
        if self.form == "point":
            y = x + 2 * y * share
        elif self.form == "window":
            b = a + 2 * b * share
        elif self.form == "overlap":
            b, y = a + b * share, x + y * share
        elif self.form == "box":
            y, w = x + 2 * y * share**0.5, z + 2 * random.random(m) * share**0.5
        elif self.form == "selective":
            c, z = a + b + (2 * share) ** 0.5, x + y
        elif self.form in ("equal", "unequal", "unequal3"):
            levels = 1 / share if self.form == "equal" else self.distinct
            a, b, c, x, y, z = (np.floor(v * levels) / levels for v in (a, b, c, x, y, z))
        x[: self.giants], y[: self.giants] = 0, 2
        if self.open_ends:
            b[random.random(n) < self.open_ends] = 2
        return {"a": a, "b": b, "c": c}, {"x": x, "y": y, "z": z, "w": w}

    def _key(self, random, positions):
        if self.order == "clustered":
            positions = np.floor(positions * 20) / 20 + positions % 0.05 / 30
        column = TYPES[self.type]((positions * 5e8 * (self.order != "constant")).astype("int64"))
        return pc.if_else(random.random(len(column)) < self.nulls, None, column) if self.nulls else column

    def _rows(self, random, values, groups):
        if self.order == "nearly_sorted":
            return np.argsort(values + (random.random(len(values)) < 0.01) * random.random(len(values)) / 100)
        if self.order == "by_group":
            return np.lexsort((values, groups))
        if self.order in ("sorted", "reversed"):
            return np.argsort(values if self.order == "sorted" else -values)
        return slice(None)

    def tables(self, random, scale):
        used, tables = FORMS[self.form].replace(",", "").split(), []
        for side, positions in zip(
            "lr", self._positions(random, *scaled(scale, self.left, self.right)), strict=True
        ):
            first = next(iter(positions.values()))
            n = len(first)
            groups = (
                random.choice(self.groups, n, p=self._group_weights()) if self.groups else np.zeros(n, int)
            )
            rows = self._rows(random, first, groups)
            columns = {
                name: self._key(random, values[rows]) for name, values in positions.items() if name in used
            }
            if self.groups:
                columns["k" if side == "l" else "j"] = TYPES[self.group_type](groups[rows])
            if self.aggregate and side == "r":
                columns["value"] = amounts(random, n)
            for at in range(self.payload):
                columns[f"{side}pay{at}"] = TYPES[("string", "float64", "int64")[at % 3]](
                    random.integers(0, 10**9, n)
                )
            tables.append(columns)
        return [pa.Table.from_batches(t.to_batches(-(-len(t) // self.chunks))) for t in sides(*tables)]


def draw(seed):
    """A random shape whose result has at most about MOST_PAIRS rows, and the interface to call it through."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    left, right = (int(10 ** random.uniform(2, np.log10(2e7))) for _ in "lr")
    form, groups = pick(*FORMS, "point", "overlap"), pick(0, 0, 0, 3, 100, max(1, right // 10))
    sink = pick("pairs", "pairs", "pairs", "keep", "exists", "aggregate")
    if sink == "pairs" and form in BROAD and left * right > MOST_PAIRS:
        sink = pick("keep", "exists", "aggregate")
    keep = pick("first", "last", "any", "smallest", "largest", "nearest") if sink == "keep" else "all"
    small = max(left, right) < 2e6
    kinds = ("int64", "int64", "int32", "float64")
    kinds += ("timestamp",) * (keep != "nearest")
    kinds += ("decimal", "string") * (small and keep not in ("smallest", "largest", "nearest"))
    hows = {
        "pairs": ("inner", "inner", "left", "right", "outer"),
        "keep": ("inner", "left"),
        "exists": ("semi", "anti"),
    }
    matches = min(10 ** random.uniform(-1.5, 2), MOST_PAIRS / left)

    def fits(more_pairs):
        return sink != "pairs" or more_pairs < MOST_PAIRS

    shape = Shape(
        form,
        left,
        right,
        matches=Shape.matches if form in BROAD else float(f"{matches:.2g}"),
        order=pick("random", *ORDERS),
        type=pick(*kinds),
        groups=groups,
        group_type=pick("int64", "string", "dictionary") if groups else "int64",
        distinct=pick(2, 1000, 10**6) if form.startswith("unequal") else 1000,
        nulls=pick(0, 0, 0, 0.01, 0.5),
        chunks=pick(1, 1, 1, 8, 500),
        payload=pick(0, 0, 1, 4) if sink in ("pairs", "exists") and small else 0,
        how=pick(*hows.get(sink, ["inner"])),
        keep=keep,
        aggregate=sink == "aggregate",
        skew=pick(0, 0, 1.2, 2) if groups else 0,
        giants=pick(0, 0, 3) * (form in ("point", "overlap") and fits(3 * left)),
        open_ends=pick(0, 0, 0.002) * (form in ("window", "overlap") and fits(0.001 * left * right)),
    )
    return shape, pick("pyarrow", "pandas", "polars")
