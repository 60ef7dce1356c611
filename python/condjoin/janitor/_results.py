"""The engine's columns with the dtypes and labels that pyjanitor gives them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from condjoin import _core
from condjoin.errors import InvalidValueError
from condjoin.frames import pandas_columns, pandas_results

_SOURCES = pd.CategoricalDtype(["left_only", "right_only", "both"])
_EXACT_FLOATS = 2**53


def labels(left: Any, right: Any, indicator: bool | str) -> Any:
    flat = [*left, *right]
    if not set(left).isdisjoint(right):
        sides = ["left"] * len(left) + ["right"] * len(right)
        flat = [
            (side, *(label if left.nlevels > 1 else [label])) for side, label in zip(sides, flat, strict=True)
        ]
    columns = pd.Index(flat)
    if not indicator:
        return columns
    name = "_merge" if indicator is True else indicator
    if name in columns:
        raise InvalidValueError(
            "column-clash", f"There is a column named {name!r}. Give indicator another name."
        )
    return columns.append(pd.Index([(name, *[""] * (columns.nlevels - 1)) if columns.nlevels > 1 else name]))


def indicator(pairs: int, left_only: int, right_only: int) -> Any:
    codes = np.zeros(pairs + left_only + right_only, np.int8)
    codes[:pairs], codes[pairs + left_only :] = 2, 1
    return pd.Categorical.from_codes(codes, dtype=_SOURCES, validate=False)


def _rounds_as_float(values: Any) -> bool:
    if values.min() >= -_EXACT_FLOATS and values.max() <= _EXACT_FLOATS:
        return False
    floats = values.astype(np.float64)
    return bool(
        floats.max() >= float(np.iinfo(values.dtype).max) or (floats.astype(values.dtype) != values).any()
    )


def joined(like: Any, table: _core.Table, at: int, padding: slice) -> Any:
    """Column `at`, gathered from `like`. The rows in `padding` have no row on that side."""
    if padding.start == padding.stop or not pandas_columns.is_plain(like):
        return pandas_results.from_carrier(like, table, at)
    values = table.values(at).view(like.dtype)
    if like.dtype.kind in "iu":
        values[padding] = 0
        if like.itemsize < 8:
            values = values.astype(np.float64)
        elif _rounds_as_float(values):
            return pandas_results.from_carrier(like, table, at)
        else:
            integers, values = values, values.view(np.float64)
            values[:] = integers
    elif like.dtype.kind == "b":
        values = values.astype(object)
    values[padding] = "NaT" if like.dtype.kind in "mM" else np.nan
    return values


def aggregated(like: Any, function: str, table: _core.Table, at: int) -> Any:
    """Column `at`, the `function` of `like`."""
    if function in ("min", "max"):
        array = pandas_results.from_carrier(like, table, at)
        if not (pandas_columns.is_plain(like) and isinstance(array, pd.api.extensions.ExtensionArray)):
            return array
        if not array.isna().any():
            return array.to_numpy(like.dtype)
        return array.astype({"i": "Int64", "u": "UInt64", "b": "boolean"}[like.dtype.kind], copy=False)
    array = pandas_results.from_arrow(table, at)
    if function in ("count", "size"):
        return array
    if isinstance(like.dtype, np.dtype):
        return array.astype(like.dtype, copy=False) if like.dtype.kind == "f" else array
    if array.dtype.kind in "iu":
        return pd.array(array, copy=False)
    return pd.array(array, dtype=like.dtype) if like.dtype.kind == "f" else array
