"""The caller's identifiers, as a table of one column."""

from __future__ import annotations

import datetime as dt
import decimal
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from condjoin import _core
from condjoin.errors import InvalidTypeError, is_out_of_memory
from condjoin.frames.arrow import read
from condjoin.frames.time_objects import MixedZonesError, exact_times

# How the missing values of Python, NumPy and pandas print.
_MISSING = ("None", "nan", "<NA>", "NaT")
_EXACT_IN_FLOAT = 2**53


def is_collection(values: Any) -> bool:
    """Whether it holds several values. A string or a NumPy scalar can be iterable, but is one."""
    if isinstance(values, (str, bytes, Mapping)) or getattr(values, "ndim", 1) == 0:
        return False
    return isinstance(values, Iterable)


def read_identifiers(values: Any) -> _core.Table:
    """From a list file's path, a series or array of any library, or any other collection."""
    if isinstance(values, os.PathLike):
        return read_list_file(values)
    if (pd := sys.modules.get("pandas")) and isinstance(
        values, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
    ):
        return _from_pandas(values)
    # A polars Object series would export the addresses of its objects.
    if hasattr(values, "__arrow_c_stream__") and str(getattr(values, "dtype", "")) != "Object":
        return read(values)
    if not is_collection(values):
        raise InvalidTypeError(
            "comparison-membership-comparator-required",
            f"values is {values!r:.80}. Give a list, set, array or series, or a list file's pathlib.Path.",
        )
    if hasattr(values, "__arrow_c_array__") or hasattr(values, "__array_interface__"):
        return _from_array(values)
    return _from_list(values if type(values) is list else list(values))


def read_list_file(file: Any) -> _core.Table:
    """A path, a URL or a map of a source's keys, read as a job reads its `comparator_file`."""
    from condjoin.jobs.runner import read_list

    return read_list(dict(file) if isinstance(file, Mapping) else file)


def _from_pandas(values: Any) -> _core.Table:
    """With the types that a pandas column has as a key."""
    from condjoin.frames.pandas_columns import to_arrow, unwrap

    if values.dtype == object:
        return _from_list(values.tolist())
    array = unwrap(values) if hasattr(values, "array") else values
    return _read_array(to_arrow(array, "values", nan_is_null=True))


def _from_array(values: Any) -> _core.Table:
    holds_objects = str(getattr(values, "dtype", "")) == "object"
    return _from_list(values.tolist()) if holds_objects else _convert(values)


def _convert(values: Any, times: bool = False) -> _core.Table:
    import pyarrow as pa

    try:
        array = exact_times(values) if times else pa.array(values, from_pandas=True)
    except MixedZonesError as error:
        raise InvalidTypeError(
            "types-incomparable", f"The values cannot be compared: {error}. Give all a zone, or none."
        ) from error
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        if is_out_of_memory(error):
            raise
        raise InvalidTypeError(
            "type-unsupported", f"The values have no one Arrow type: {error}. Give a flat list of one type."
        ) from error
    return _read_array(array)


def _read_array(array: Any) -> _core.Table:
    import pyarrow as pa

    return read(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))


def _from_list(values: list[Any]) -> _core.Table:
    """pyarrow goes by the first value and converts the others, so what it would change is settled here."""
    if (plain := _core.read_plain_list(values)) is not None:
        return plain
    kinds = set(map(type, values))
    if any(issubclass(kind, str) for kind in kinds):
        return _from_list(_all_of(str, values, "comparison-membership-member-not-a-string", "Quote it."))
    if (pd := sys.modules.get("pandas")) and pd.Period in kinds:
        return _from_list([period.start_time for period in _all_of(pd.Period, values)])
    for time_class in (dt.date, dt.time, dt.timedelta):
        if any(issubclass(kind, time_class) for kind in kinds):
            return _convert(_all_of(time_class, values), times=True)
    if (np := sys.modules.get("numpy")) and kinds in ({np.datetime64}, {np.timedelta64}):
        return _convert(np.array(values))
    has_wide_integer = int in kinds and any(
        type(value) is int and abs(value) > _EXACT_IN_FLOAT for value in values
    )
    if decimal.Decimal in kinds or has_wide_integer:
        # Only a decimal holds all of them exactly.
        values = [decimal.Decimal(value) if type(value) in (int, float) else value for value in values]
    return _convert(values)


def _all_of(
    kind: type, values: list[Any], code: str = "type-unsupported", fix: str = "Give values of one type."
) -> list[Any]:
    """The values other than missing ones, which must all be of this kind."""
    present = [value for value in values if isinstance(value, kind) or str(value) not in _MISSING]
    for value in present:
        if not isinstance(value, kind):
            raise InvalidTypeError(
                code, f"The values are of type {kind.__name__}, except {value!r:.80}. {fix}"
            )
    # pandas' NaT is a datetime, but does not equal itself.
    return [value for value in present if value == value]
