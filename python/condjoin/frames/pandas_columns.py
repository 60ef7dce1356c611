"""One pandas column to Arrow and back."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import column_of

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
_NUMPY_FORMATS = dict(zip("csilCSILfg", (np.dtype(np.dtype(code).str) for code in "bhiqBHIQfd"), strict=True))


def unwrap(series: Any) -> Any:
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def is_plain(array: Any) -> bool:
    return (
        isinstance(array, np.ndarray)
        and array.dtype.kind in "biufmM"
        and array.itemsize <= 8
        and array.dtype.isnative
    )


def to_arrow(array: Any, name: str, nan_is_null: bool = False) -> Any:
    """The column with its real type."""
    try:
        if is_plain(array):
            return pa.array(array, from_pandas=nan_is_null)
        if isinstance(array.dtype, pd.SparseDtype):
            array = array.to_dense()
        elif isinstance(array, np.ndarray) and not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder("="))
        elif isinstance(array.dtype, pd.DatetimeTZDtype):
            array = pd.Series(array, copy=False)
        elif isinstance(array.dtype, pd.PeriodDtype):
            array = array.to_timestamp().to_numpy()
        elif isinstance(array, pd.Categorical):
            codes = pa.array(array.codes, mask=array.codes < 0 if array.codes.min(initial=0) < 0 else None)
            labels = pa.chunked_array([to_arrow(unwrap(array.categories), name)]).combine_chunks()
            return pa.DictionaryArray.from_arrays(codes, labels, ordered=array.ordered, safe=False)
        converted = pa.array(array, from_pandas=True)
        return (
            _exact_times(array, converted)
            if array.dtype == object and pa.types.is_temporal(converted.type)
            else converted
        )
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise InvalidTypeError(
            "type-unsupported",
            f"Column '{name}' ({array.dtype}) has no Arrow type: {error}. Give it one with astype.",
        ) from error


def _exact_times(objects: Any, converted: Any) -> Any:
    """pyarrow reads time objects as the first is, which can drop a time of day, nanoseconds or a zone."""
    present = objects[~pd.isna(objects)]
    kinds = set(map(type, present))
    zoned = set() if kinds <= {date} else {getattr(value, "tzinfo", None) is not None for value in present}
    if len(zoned) > 1 or (True in zoned and pa.types.is_time(converted.type)):
        raise TypeError("it has times with a zone that cannot be compared with the others")
    if pa.types.is_time(converted.type) or kinds in ({date}, {datetime}, {timedelta}):
        return converted
    if pa.types.is_duration(converted.type):
        return pa.array(pd.to_timedelta(objects))
    return pa.array(pd.to_datetime(objects, utc=True in zoned))


def to_carrier(array: Any) -> Any:
    """What the engine gathers for `from_carrier`: Arrow data, or None to ask for row numbers."""
    if is_plain(array):
        return pa.array(array.view(f"u{array.itemsize}"))
    if isinstance(array, pd.Categorical):
        return pa.array(array.codes)
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        return pa.array(array.view("i8"))
    if isinstance(array, (*_MASKED, pd.arrays.ArrowExtensionArray)):
        return array.__arrow_array__()
    return None


def from_carrier(like: Any, result: _core.Table, at: int) -> Any:
    """Column `at` of the result, with the dtype of `like`, which it was gathered from."""
    if is_plain(like):
        return _with_nulls(result.values(at).view(like.dtype), result.nulls(at))
    if isinstance(like, pd.Categorical):
        codes = _filled(result.values(at).view(like.codes.dtype), result.nulls(at), -1)
        return pd.Categorical.from_codes(codes, dtype=like.dtype, validate=False)
    if isinstance(like.dtype, pd.DatetimeTZDtype):
        ticks = _filled(result.values(at).view("i8"), result.nulls(at), np.iinfo("i8").min)
        return pd.DatetimeIndex(ticks, dtype=like.dtype, copy=False).array
    if isinstance(like, pd.arrays.BooleanArray | pd.arrays.ArrowExtensionArray):
        return like.dtype.__from_arrow__(column_of(result, at))
    if isinstance(like, _MASKED):
        nulls = result.nulls(at)
        mask = np.zeros(result.rows, bool) if nulls is None else nulls.view(bool)
        return type(like)(result.values(at).view(like.dtype.numpy_dtype), mask)
    return pd.api.extensions.take(like, result.values(at).view("i8"), allow_fill=True)


def from_arrow(result: _core.Table, at: int) -> Any:
    """A column that the engine computed, or that came from another library."""
    if (dtype := _NUMPY_FORMATS.get(result.formats[at])) is not None:
        return _with_nulls(result.values(at).view(dtype), result.nulls(at))
    column = column_of(result, at)
    if pa.types.is_boolean(column.type) and result.nulls(at) is not None:
        return pd.BooleanDtype().__from_arrow__(column)
    if pa.types.is_dictionary(column.type):
        labels = (
            pa.large_string() if pa.types.is_string_view(column.type.value_type) else column.type.value_type
        )
        chunks = [_with_categories(chunk, labels) for chunk in column.chunks]
        column = pa.chunked_array(chunks, pa.dictionary(pa.int32(), labels, column.type.ordered))
    elif pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    elif not _has_pandas_dtype(column.type):
        return pd.arrays.ArrowExtensionArray(column)
    return unwrap(column.to_pandas()).copy()


def from_key(like: Any, result: _core.Table, at: int) -> Any:
    """A column in the Arrow type that `to_arrow` gives `like`, with its dtype if that can hold it."""
    array = from_arrow(result, at)
    if is_plain(like) and isinstance(array, _MASKED):
        return array if array.isna().any() else array.to_numpy(like.dtype)
    if isinstance(like.dtype, pd.SparseDtype) and isinstance(array, _MASKED) and array.isna().any():
        return array
    if isinstance(like, pd.Categorical):
        labels = like.categories
        labels = labels.to_timestamp() if isinstance(labels, pd.PeriodIndex) else labels
        if set(array.categories) != set(labels):
            return array
        return pd.Categorical.from_codes(array.set_categories(labels).codes.copy(), dtype=like.dtype)
    if isinstance(like.dtype, pd.PeriodDtype):
        times = pd.DatetimeIndex(array)
        periods = times.to_period(like.freq)
        return periods.array if ((periods.to_timestamp() == times) | times.isna()).all() else array
    if like.dtype == object:
        return pd.Series(column_of(result, at).to_pylist(), dtype=object).to_numpy(copy=True)
    if isinstance(like.dtype, pd.ArrowDtype):
        return pd.arrays.ArrowExtensionArray(column_of(result, at))
    return unwrap(pd.Series(array, copy=False).astype(like.dtype)).copy()


def _with_categories(chunk: Any, kind: Any) -> Any:
    """Arrow lets a dictionary's labels repeat or be missing, and pandas does not."""
    import pyarrow.compute as pc

    labels = chunk.dictionary.cast(kind)
    categories = labels.filter(pc.invert(labels.is_null(nan_is_null=True))).unique()
    codes = pc.index_in(labels, value_set=categories).take(chunk.indices)
    return pa.DictionaryArray.from_arrays(codes, categories, ordered=chunk.type.ordered)


def _has_pandas_dtype(kind: Any) -> bool:
    tests = ("boolean", "floating", "string", "large_string", "timestamp", "duration")
    return any(getattr(pa.types, f"is_{test}")(kind) for test in tests)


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
    return _filled(values, nulls, np.nan if values.dtype.kind == "f" else values.dtype.type("NaT"))
