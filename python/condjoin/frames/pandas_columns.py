"""One pandas column on its way to the engine. `pandas_results` is the way back."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from condjoin.errors import InvalidTypeError, is_out_of_memory
from condjoin.frames.time_objects import MixedZonesError, exact_times

NAT = np.iinfo("i8").min
MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def unwrap(values: Any) -> Any:
    """The array of a series or an index: NumPy's if it has a NumPy dtype, else its extension array."""
    return values.values if isinstance(values.dtype, np.dtype) else values.array


def is_plain(array: Any) -> bool:
    """Whether it is a NumPy array whose values can be moved as unsigned integers."""
    return (
        isinstance(array, np.ndarray)
        and array.dtype.kind in "biufmM"
        and array.itemsize <= 8
        and array.dtype.isnative
    )


def to_dense(sparse: Any) -> Any:
    """pandas' own `to_dense` cannot put a missing fill value among integers or booleans."""
    if sparse.sp_values.dtype.kind not in "biu" or not pd.isna(sparse.fill_value):
        return sparse.to_dense()
    dense = np.full(len(sparse), np.nan, object)
    dense[sparse.sp_index.to_int_index().indices] = sparse.sp_values
    return pd.array(dense, dtype=pd.array(sparse.sp_values[:0]).dtype)


def to_arrow(array: Any, name: str, nan_is_null: bool = False) -> Any:
    """The column with its real type."""
    try:
        if is_plain(array):
            # pyarrow's own search for NaT takes ten times as long.
            if array.dtype.kind in "mM" and (ticks := array.view("i8")).min(initial=0) != NAT:
                return pa.array(ticks).view(pa.from_numpy_dtype(array.dtype))
            return pa.array(array, from_pandas=nan_is_null)
        if isinstance(array.dtype, pd.SparseDtype):
            array = to_dense(array)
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
        if array.dtype == object and pa.types.is_temporal(converted.type):
            return exact_times(
                [None if missing else value for value, missing in zip(array, pd.isna(array), strict=True)]
            )
        return converted
    except (pa.ArrowException, MixedZonesError, OverflowError, TypeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        raise InvalidTypeError(
            "type-unsupported",
            f"Column '{name}' ({array.dtype}) has no Arrow type: {error}. Give it one with astype.",
        ) from error


def to_carrier(array: Any) -> Any:
    """What the engine gathers for `from_carrier`: Arrow data, or None to ask for row numbers."""
    if is_plain(array):
        return pa.array(array.view(f"u{array.itemsize}"))
    if isinstance(array, pd.Categorical):
        return pa.array(array.codes)
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        return pa.array(array.view("i8"))
    if isinstance(array, (*MASKED, pd.arrays.ArrowExtensionArray)):
        return array.__arrow_array__()
    return None
