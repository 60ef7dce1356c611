"""The caller's identifiers, as a table of one column."""

from __future__ import annotations

import datetime as dt
import decimal
import math
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from condjoin import _core
from condjoin.errors import FileError, InvalidTypeError
from condjoin.frames.arrow import read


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
        return _from_array(pd.Series(values, copy=False))
    if hasattr(values, "__arrow_c_stream__") and str(getattr(values, "dtype", "")) != "Object":
        return read(values)
    if not is_collection(values):
        raise InvalidTypeError(
            "comparison-membership-comparator-required",
            f"values is {values!r:.80}. Give a list, set, array or series, or a pathlib.Path for a list file.",
        )
    if hasattr(values, "__arrow_c_array__") or hasattr(values, "__array_interface__"):
        return _from_array(values)
    return _from_list(values if type(values) is list else list(values))


def read_list_file(path: Any) -> _core.Table:
    """One identifier a line, exactly as written. Blank lines are skipped."""
    import pyarrow as pa

    try:
        with pa.input_stream(os.fspath(path)) as stream:
            text = stream.read().decode("utf-8-sig")
    except (OSError, TypeError, ValueError) as error:
        raise FileError(
            "source-file-unreadable",
            f"The list file {str(path)!r} cannot be read: {error}. Give the path of a UTF-8 text file.",
        ) from error
    return _from_list([line for line in text.replace("\r", "\n").split("\n") if line.strip()])


def _from_array(values: Any) -> _core.Table:
    import pyarrow as pa

    if str(getattr(values, "dtype", "")) == "object":
        return _from_list(values.tolist())
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InvalidTypeError(
            "type-unsupported", f"The values have no one Arrow type: {error}. Give a flat list of one type."
        ) from error
    return read(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))


def _from_list(values: list[Any]) -> _core.Table:
    """pyarrow goes by the first value and converts the others, so what it would round is converted here."""
    if (plain := _core.read_plain_list(values)) is not None:
        return plain
    kinds = set(map(type, values))
    if any(issubclass(kind, str) for kind in kinds):
        return _strings_only(values)
    if any(issubclass(kind, dt.datetime) for kind in kinds):
        values = [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values]
        if len({v.tzinfo is None for v in values if isinstance(v, dt.datetime) and v == v}) > 1:
            raise InvalidTypeError(
                "types-incomparable",
                "Some of the values have a time zone and some have none. Give all one, or none.",
            )
    if any(hasattr(kind, "as_unit") for kind in kinds):
        return _from_array(sys.modules["pandas"].Series(values))  # keeps nanoseconds
    if int in kinds and any(type(v) is int and abs(v) > 2**53 for v in values):
        values = [decimal.Decimal(v) if type(v) in (int, float) and math.isfinite(v) else v for v in values]
    return _from_array(values)


def _strings_only(values: list[Any]) -> _core.Table:
    for value in values:
        if not isinstance(value, str) and str(value) not in ("None", "nan", "<NA>"):
            raise InvalidTypeError(
                "comparison-membership-member-not-a-string",
                f'The values are strings, except {value!r:.80}. Quote it: "{value!s:.80}".',
            )
    return _from_list([value for value in values if isinstance(value, str)])
