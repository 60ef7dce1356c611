"""Checks pyjanitor's arguments, with its exception types, and turns them into the engine's."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from condjoin import _core
from condjoin.errors import Error, InvalidTypeError, InvalidValueError, MissingColumnError
from condjoin.frames import pandas_columns
from condjoin.frames.base import COMPUTED
from condjoin.frames.pandas import PandasFrame

Condition = tuple[Hashable, Hashable, str]

# What pandas infers for values that have no order in Arrow, or no Arrow type.
_OPAQUE = ("mixed", "mixed-integer", "mixed-integer-float", "period", "interval", "complex")
_NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty")


def require(name: str, value: Any, *types: type) -> None:
    if not isinstance(value, types):
        wanted = " or ".join(kind.__name__ for kind in types)
        raise InvalidTypeError(
            "option-invalid", f"{name} should be one of: {wanted}. It is a {type(value).__name__}."
        )


def choose(name: str, value: Any, choices: Collection[str]) -> None:
    require(name, value, str)
    if value not in choices:
        raise InvalidValueError(
            "option-invalid", f"{name} should be one of {', '.join(choices)}. It is {value!r}."
        )


def counting(size: int) -> Any:
    """0 to size - 1, in the type that pandas gives the codes of a level of that size."""
    return np.arange(size, dtype=np.min_scalar_type(-size - 2))


class Side(PandasFrame):
    """A frame whose labels need be neither strings nor unique, with room for computed columns."""

    def __init__(self, frame: Any, whose: str) -> None:
        super().__init__(frame, whose)
        # pyjanitor never reads the index.
        del self.labels[self.width :], self.names[self.width :]
        self.levels.clear()
        if len(set(self.names)) < len(self.names):
            self.names = [f"{name} (column {i})" for i, name in enumerate(self.names)]
        self._keys: dict[int, Any] = {}

    def position(self, label: Hashable, missing: type[Error]) -> int:
        require("A column label", label, Hashable)
        if label not in self.frame.columns:
            raise missing(
                "column-missing", f"{label!r} is not present in {self.whose}, which has {self.labels[:20]}."
            )
        found = np.arange(len(self.labels))[self.frame.columns.get_loc(label)]
        if found.size != 1:
            raise InvalidValueError(
                "column-ambiguous", f"{label!r} names several columns of {self.whose}. Rename them."
            )
        return int(found.item())

    def add(self, name: str, array: Any) -> int:
        self._arrays[len(self.names)] = array
        self.names.append(f"{name} (computed {len(self.names)})")
        return len(self.names) - 1

    def add_positions(self) -> int:
        return self.add("position", counting(self.rows))

    def key(self, position: int) -> str:
        """Puts the column among the keys, and gives its name there."""
        if position not in self._keys:
            self._keys[position] = pandas_columns.to_arrow(self.array(position), self.names[position])
        return self.names[position]

    def key_table(self) -> _core.Table:
        return self._table([(array, self.names[i], COMPUTED) for i, array in self._keys.items()])

    def input(self, positions: Sequence[int]) -> _core.Input:
        return _core.Input(self.key_table(), self.payload(positions, 0, self))


def _is_opaque(array: Any) -> bool:
    """Whether only pandas can tell which values are equal. Python's integers may be past 64 bits."""
    values = array.categories if isinstance(array, pd.Categorical) else array
    return (kind := infer_dtype(values)) in _OPAQUE or (kind == "integer" and values.dtype == object)


def _missing_differs(array: Any) -> bool:
    """NaN, NaT and None are unequal to everything in pandas; NA is not."""
    return getattr(array.dtype, "na_value", None) is not pd.NA


def bind(
    df: Any, right: Any, conditions: Sequence[Condition], force: bool, join_algorithm: str
) -> tuple[_core.Conditions, tuple[Side, Side]]:
    require("df", df, pd.DataFrame)
    require("right", right, pd.DataFrame, pd.Series)
    require("force", force, bool)
    choose("join_algorithm", join_algorithm, ("default", "regions"))
    if isinstance(right, pd.Series):
        if right.name is None:
            raise InvalidValueError(
                "option-invalid", "Unnamed Series are not supported. Name it with rename."
            )
        right = right.to_frame()
    if df.columns.nlevels != right.columns.nlevels:
        levels = (
            f"The left table has {df.columns.nlevels} column levels and the right {right.columns.nlevels}"
        )
        raise InvalidValueError("option-invalid", f"{levels}. Give them the same number.")
    if not conditions:
        raise InvalidValueError("condition-syntax", "There is no condition. Give at least one.")
    engine, left, right = _core.Conditions(False), Side(df, "the left table"), Side(right, "the right table")
    for condition in conditions:
        require("A condition", condition, tuple)
        if len(condition) != 3:
            raise InvalidValueError(
                "condition-syntax", f"{condition!r} is not (left_column, right_column, operator)."
            )
        choose("The operator", condition[2], ("==", "!=", "<", "<=", ">", ">="))
        i, j = left.position(condition[0], InvalidValueError), right.position(condition[1], InvalidValueError)
        arrays = left.array(i), right.array(j)
        if condition[2] == "==" and any(map(_is_opaque, arrays)):
            both = pd.concat([pd.Series(array, dtype=array.dtype, copy=False) for array in arrays])
            codes = pd.factorize(both)[0]
            numbered = pd.arrays.IntegerArray(codes, codes < 0)
            i, j = (
                left.add(left.names[i], numbered[: left.rows]),
                right.add(right.names[j], numbered[left.rows :]),
            )
        engine.add_comparison(left.key(i), right.key(j), condition[2], *map(_missing_differs, arrays))
    return engine, (left, right)


def selectors(output_columns: Any, df_columns: Any, right_columns: Any) -> list[Any]:
    if output_columns is None:
        return [[] if selector is None else selector for selector in (df_columns, right_columns)]
    require("output_columns", output_columns, dict)
    for key in output_columns:
        choose("A key of output_columns", str(key), ("left", "right"))
    if not all(isinstance(older, slice) and older == slice(None) for older in (df_columns, right_columns)):
        raise InvalidValueError(
            "option-invalid", "Give output_columns, or df_columns and right_columns, not both."
        )
    if any(selector is None for selector in output_columns.values()):
        raise InvalidValueError("option-invalid", "output_columns holds None. Give [] to leave a side out.")
    return [output_columns.get(key, slice(None)) for key in ("left", "right")]


def aggregates(source: Side, aggfunc: Any) -> dict[tuple[Hashable, str], tuple[int, _core.Aggregate]]:
    """For each distinct (label, function), the column's position and the request."""
    require("aggfunc", aggfunc, list)
    if not aggfunc:
        raise InvalidValueError("option-invalid", "aggfunc is empty. Give at least one (column, function).")
    requests = {}
    for number, entry in enumerate(aggfunc):
        require("An entry of aggfunc", entry, tuple)
        if len(entry) != 2:
            raise InvalidValueError("option-invalid", f"aggfunc holds {entry!r}. Give (column, function).")
        position = source.position(entry[0], MissingColumnError)
        choose("The function", function := str(entry[1]), ("sum", "prod", "min", "max", "count", "size"))
        array = source.array(position)
        kinds = {"sum": "biufm", "prod": "biuf"}.get(function)
        if kinds and array.dtype.kind not in kinds and infer_dtype(array) not in _NUMBER_OBJECTS:
            raise InvalidValueError(
                "type-unsupported", f"{function} needs numbers, and {entry[0]!r} is {array.dtype}."
            )
        if function == "count" and _is_opaque(array):
            position = source.add("present", np.where(pd.isna(array), np.float32("nan"), np.float32(0)))
        column = None if function == "size" else source.key(position)
        name = f"{function} of {entry[0]} (aggfunc[{number}])"
        requests[entry] = position, _core.Aggregate(name, function.replace("size", "count"), column)
    return requests
