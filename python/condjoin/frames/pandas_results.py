"""One column of the engine's result as a pandas array. `like` is the input array that it stands for."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from condjoin import _core
from condjoin.errors import InvalidTypeError, NumericOverflowError
from condjoin.frames.arrow import column_of, read
from condjoin.frames.pandas_columns import MASKED, NAT, is_plain, to_dense, unwrap

# From Arrow's format strings.
_NUMPY_DTYPES = {
    "c": "i1",
    "s": "i2",
    "i": "i4",
    "l": "i8",
    "C": "u1",
    "S": "u2",
    "I": "u4",
    "L": "u8",
    "f": "f4",
    "g": "f8",
}


def from_carrier(like: Any, result: _core.Table, at: int) -> Any:
    """Column `at` of the result, which was gathered from `to_carrier(like)`."""
    if is_plain(like):
        return _with_nulls(result.values(at).view(like.dtype), result.nulls(at))
    if isinstance(like, pd.Categorical):
        codes = _filled(result.values(at).view(like.codes.dtype), result.nulls(at), -1)
        return pd.Categorical.from_codes(codes, dtype=like.dtype, validate=False)
    if isinstance(like.dtype, pd.DatetimeTZDtype):
        ticks = _filled(result.values(at).view("i8"), result.nulls(at), NAT)
        return pd.DatetimeIndex(ticks, dtype=like.dtype, copy=False).array
    if isinstance(like, pd.arrays.BooleanArray | pd.arrays.ArrowExtensionArray):
        return like.dtype.__from_arrow__(column_of(result, at))
    if isinstance(like, MASKED):
        nulls = result.nulls(at)
        mask = np.zeros(result.rows, bool) if nulls is None else nulls.view(bool)
        return type(like)(result.values(at).view(like.dtype.numpy_dtype), mask)
    return _take(like, result.values(at).view("i8"))


def _take(like: Any, rows: Any) -> Any:
    """The values at `rows`, where -1 is padding. pandas would make room for it by rounding integers."""
    if rows.min(initial=0) >= 0:
        return like.take(rows)
    if isinstance(like.dtype, pd.SparseDtype) and like.dtype.subtype.kind in "biu":
        objects = pd.api.extensions.take(np.asarray(to_dense(like), object), rows, allow_fill=True)
        return pd.arrays.SparseArray(objects, dtype=pd.SparseDtype(object, like.fill_value))
    if isinstance(like.dtype, pd.IntervalDtype) and like.dtype.subtype.kind in "iu":
        objects = np.full(len(rows), np.nan, object)
        objects[rows >= 0] = np.asarray(like.take(rows[rows >= 0]), object)
        return objects
    if isinstance(like, np.ndarray) and like.dtype.kind in "iu":  # in the other byte order
        like = pd.array(like.astype(like.dtype.newbyteorder("=")))
    return pd.api.extensions.take(like, rows, allow_fill=True)


def from_arrow(result: _core.Table, at: int) -> Any:
    """A column that the engine computed, or that came from another library."""
    arrow_format = result.formats[at]
    if dtype := _NUMPY_DTYPES.get(arrow_format):
        return _with_nulls(result.values(at).view(dtype), result.nulls(at))
    column = column_of(result, at)
    if pa.types.is_boolean(column.type) and result.nulls(at) is not None:
        return pd.BooleanDtype().__from_arrow__(column)
    if arrow_format == "extension" and not isinstance(column.type, pa.BaseExtensionType):
        return from_arrow(read(pa.table({result.names[at]: column})), 0)  # only its storage is known
    if pa.types.is_dictionary(column.type):
        return _categorical(column, result.names[at])
    if not _has_pandas_dtype(column):
        return pd.arrays.ArrowExtensionArray(column)
    return unwrap(_to_series(column, result.names[at])).copy()


def _has_pandas_dtype(column: Any) -> bool:
    extension = getattr(column.type, "extension_name", None)
    # An interval of integers would be rounded to make room for a null.
    if extension == "pandas.period" or (extension == "pandas.interval" and column.null_count == 0):
        return True
    tests = ("boolean", "floating", "string", "large_string", "string_view", "timestamp", "duration")
    return any(getattr(pa.types, f"is_{test}")(column.type) for test in tests)


def _to_series(values: Any, name: str) -> Any:
    if pa.types.is_string_view(values.type):
        values = values.cast(pa.large_string())
    try:
        series = values.to_pandas()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, KeyError) as error:  # KeyError: an unknown zone
        raise InvalidTypeError(
            "type-unsupported",
            f"No pandas type holds column '{name}' ({values.type}). Cast it or leave it out.",
        ) from error
    if series.dtype.kind in "mM" and series.isna().sum() > values.null_count:
        raise NumericOverflowError(
            "aggregate-overflow",
            f"Column '{name}' ({values.type}) has the value -2^63, which pandas would show as NaT. "
            "Use a coarser unit, or a polars or pyarrow left table.",
        )
    return series


def _categorical(column: Any, name: str) -> Any:
    """pyarrow's own conversion drops the labels' zone, and fails if they repeat or are missing."""
    unified = column_of(read(pa.table({name: column})).with_unified_labels(), 0)
    labels = unified.chunk(0).dictionary if unified.num_chunks else pa.nulls(0, column.type.value_type)
    if pa.types.is_string_view(labels.type):
        labels = labels.cast(pa.large_string())
    categories = pd.Index(_to_series(labels.drop_null(), name))
    numbers = np.arange(len(categories))
    if categories.hasnans or not categories.is_unique:
        numbers, categories = categories.factorize()
    # The extra code at the end is for the rows whose index is null.
    code_of_label = np.full(len(labels) + 1, -1)
    code_of_label[np.flatnonzero(np.asarray(labels.is_valid()))] = numbers
    indices = pa.chunked_array([chunk.indices for chunk in unified.chunks], unified.type.index_type)
    codes = code_of_label[indices.cast(pa.int64()).fill_null(len(labels)).to_numpy()]
    return pd.Categorical.from_codes(codes, categories, ordered=column.type.ordered, validate=False)


def from_key(like: Any, result: _core.Table, at: int) -> Any:
    """A column in the Arrow type that `to_arrow` gives `like`, with its dtype if that can hold it."""
    if like.dtype == object:
        return pd.Series(column_of(result, at).to_pylist(), dtype=object).to_numpy(copy=True)
    if isinstance(like.dtype, pd.ArrowDtype):
        return pd.arrays.ArrowExtensionArray(column_of(result, at))
    array = from_arrow(result, at)
    if isinstance(like, pd.Categorical):
        return _with_categories_of(like, array)
    if isinstance(like.dtype, pd.PeriodDtype):
        return unwrap(_as_periods(pd.DatetimeIndex(array), like.dtype)).copy()
    if isinstance(array, MASKED) and isinstance(like.dtype, np.dtype | pd.SparseDtype):
        if array.isna().any():
            return array
        array = array.to_numpy(array.dtype.numpy_dtype)
    return unwrap(pd.Series(array, copy=False).astype(like.dtype)).copy()


def from_converted_key(like: Any, result: _core.Table, at: int) -> Any:
    """A column in a type that `like` does not have. It stays nullable, or Arrow's, if `like` is."""
    if isinstance(like.dtype, pd.ArrowDtype):
        return pd.arrays.ArrowExtensionArray(column_of(result, at))
    array = from_arrow(result, at)
    if isinstance(like, MASKED) and is_plain(array) and array.dtype.kind in "iuf":
        return pd.array(array, copy=False)
    return array


def _as_periods(times: Any, dtype: Any) -> Any:
    """The periods that start at these times, or the times themselves if one starts no period."""
    periods = times.to_period(dtype.freq)
    return periods if ((periods.to_timestamp() == times) | times.isna()).all() else times


def _with_categories_of(like: Any, array: Any) -> Any:
    if isinstance(like.categories, pd.PeriodIndex):
        array = array.rename_categories(_as_periods(array.categories, like.categories.dtype))
    else:
        array = array.rename_categories(array.categories.astype(like.categories.dtype))
    if set(array.categories) != set(like.categories):
        return array
    return pd.Categorical.from_codes(array.set_categories(like.categories).codes.copy(), dtype=like.dtype)


def _filled(values: Any, nulls: Any, fill: Any) -> Any:
    if nulls is not None:
        np.putmask(values, nulls.view(bool), fill)
    return values


def _with_nulls(values: Any, nulls: Any) -> Any:
    if nulls is None:
        return values
    if values.dtype.kind in "iu":
        return pd.arrays.IntegerArray(values, nulls.view(bool))
    if values.dtype.kind == "b":
        return pd.arrays.BooleanArray(values, nulls.view(bool))
    return _filled(values, nulls, np.nan if values.dtype.kind == "f" else np.array("NaT", values.dtype))
