"""The caller's identifiers, as a table of one column."""

from __future__ import annotations

import datetime as dt
import decimal
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from condjoin import _core
from condjoin.errors import FileError, InvalidTypeError
from condjoin.frames.arrow import read

_MISSING = ("None", "nan", "<NA>", "NaT")


def is_collection(values: Any) -> bool:
    if isinstance(values, (str, bytes, Mapping)) or getattr(values, "ndim", 1) == 0:
        return False
    return isinstance(values, Iterable)


def read_identifiers(values: Any) -> _core.Table:
    if isinstance(values, os.PathLike):
        return read_list_file(values)
    if (pd := sys.modules.get("pandas")) and isinstance(
        values, (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
    ):
        return _from_array(values)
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


def read_list_file(path: Any) -> _core.Table:
    """One identifier a line, as written. Blank lines are skipped. A URL or a source is read as in a job."""
    import pyarrow as pa

    if isinstance(path, Mapping) or str(path).lower().startswith(("http://", "https://")):
        from condjoin.jobs.runner import read_list

        return read_list(path)
    try:
        with pa.input_stream(os.fspath(path)) as stream:
            text = stream.read().decode("utf-8-sig")
    except (OSError, TypeError, ValueError) as error:
        raise FileError(
            "source-file-unreadable",
            f"The list file {str(path)!r} cannot be read: {error}. Give the path of a UTF-8 text file.",
        ) from error
    return _core.list_lines(text)


def _from_array(values: Any) -> _core.Table:
    return _from_list(values.tolist()) if str(getattr(values, "dtype", "")) == "object" else _convert(values)


def _convert(values: Any) -> _core.Table:
    import pyarrow as pa

    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InvalidTypeError(
            "type-unsupported", f"The values have no one Arrow type: {error}. Give a flat list of one type."
        ) from error
    return read(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))


def _from_list(values: list[Any]) -> _core.Table:
    """pyarrow goes by the first value and converts the others, so what it would change is settled here."""
    if (plain := _core.read_plain_list(values)) is not None:
        return plain
    kinds = set(map(type, values))
    if any(issubclass(kind, str) for kind in kinds):
        return _from_list(_all_of(str, values, "comparison-membership-member-not-a-string", "Quote it."))
    if any(issubclass(kind, dt.date) for kind in kinds):
        return _convert(_moments(_all_of(dt.date, values)))
    if any(issubclass(kind, dt.time) for kind in kinds):
        return _convert(_all_of(dt.time, values))
    if any(issubclass(kind, dt.timedelta) for kind in kinds):
        spans = _all_of(dt.timedelta, values)
        return _convert(sys.modules["pandas"].to_timedelta(spans) if _have(spans, "nanoseconds") else spans)
    if (np := sys.modules.get("numpy")) and kinds in ({np.datetime64}, {np.timedelta64}):
        return _convert(np.array(values))
    if decimal.Decimal in kinds or (int in kinds and any(type(v) is int and abs(v) > 2**53 for v in values)):
        values = [decimal.Decimal(v) if type(v) in (int, float) else v for v in values]
    return _convert(values)


def _all_of(
    kind: type, values: list[Any], code: str = "type-unsupported", fix: str = "Give values of one type."
) -> list[Any]:
    """The values other than missing ones."""
    present = [value for value in values if isinstance(value, kind) or str(value) not in _MISSING]
    for value in present:
        if not isinstance(value, kind):
            raise InvalidTypeError(
                code, f"The values are of type {kind.__name__}, except {value!r:.80}. {fix}"
            )
    return [value for value in present if value == value]


def _have(values: list[Any], attribute: str) -> bool:
    return any(getattr(value, attribute, None) for value in values)


def _moments(values: list[Any]) -> Any:
    if not any(isinstance(value, dt.datetime) for value in values):
        return values
    values = [v if isinstance(v, dt.datetime) else dt.datetime.combine(v, dt.time()) for v in values]
    zoned = {value.tzinfo is not None for value in values}
    if len(zoned) > 1:
        raise InvalidTypeError(
            "types-incomparable",
            "Some of the values have a time zone and some have none. Give all one, or none.",
        )
    return (
        sys.modules["pandas"].to_datetime(values, utc=zoned.pop()) if _have(values, "nanosecond") else values
    )
