"""The range of a column's values in each row group of a Parquet file, from the file's statistics.

The command line comes through here, so it does without NumPy, and without `pyarrow.array`, which imports
pandas.
"""

from __future__ import annotations

import json
import math
import struct
import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from condjoin.files.schemas import is_text

# From a column's name to its least and its greatest values: pyarrow arrays with a cell for each part, which
# is null where the value is not known.
Ranges = dict[str, tuple[Any, Any]]

_PARQUET_UNITS = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def row_group_ranges(metadata: Any, schema: Any, names: Iterable[str]) -> Ranges:
    """From a Parquet file's statistics. `schema` has the types in which these columns will be read."""
    stored = metadata.schema.to_arrow_schema()
    leaves = {leaf.path: at for at, leaf in enumerate(metadata.schema) if leaf.path == leaf.name}
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    ranges = {}
    for name in names:
        kind = schema.field(name).type
        if not _has_ranges(kind):
            continue
        ends: list[tuple[Any, Any]] = [(None, None)] * len(groups)
        is_plain = name in leaves and stored.names.count(name) == 1
        if is_plain and _is_stored_as(kind, stored.field(name).type, metadata.schema.column(leaves[name])):
            ends = [_ends(group.column(leaves[name]).statistics, kind) for group in groups]
        ranges[name] = (_array([end[0] for end in ends], kind), _array([end[1] for end in ends], kind))
    return ranges


def _has_ranges(kind: Any) -> bool:
    tests = ("integer", "float32", "float64", "decimal128", "date32", "timestamp")
    return is_text(kind) or any(getattr(pa.types, f"is_{test}")(kind) for test in tests)


def _is_stored_as(kind: Any, stored: Any, leaf: Any) -> bool:
    """Whether the statistics are values of `kind`. An INT96 has no unit, and no agreed order."""
    if kind == stored and pa.types.is_timestamp(kind):
        unit = json.loads(leaf.logical_type.to_json()).get("timeUnit")
        return unit is not None and unit == _PARQUET_UNITS.get(kind.unit)
    return bool(kind == stored) or (is_text(kind) and is_text(stored))


def _ends(statistics: Any, kind: Any) -> tuple[Any, Any]:
    """A column's least and greatest value in one row group. Times are counts of their unit."""
    if statistics is None or not statistics.has_min_max:
        return None, None
    if pa.types.is_temporal(kind):  # Python's own times lack nanoseconds and the years after 9999
        return statistics.min_raw, statistics.max_raw
    try:
        least, greatest = statistics.min, statistics.max
    except UnicodeDecodeError:  # a writer may cut a long string short within a character
        return None, None
    if pa.types.is_floating(kind) and (math.isnan(least) or math.isnan(greatest)):
        return None, None
    return least, greatest


def _array(values: Sequence[Any], kind: Any) -> Any:
    """From the values of `_ends`."""
    count = len(values)
    validity = bytearray((count + 7) // 8)
    for at, value in enumerate(values):
        validity[at // 8] |= (value is not None) << at % 8
    if is_text(kind):
        kind, cells = pa.large_string(), [(value or "").encode() for value in values]
        data = [struct.pack(f"{count + 1}q", *accumulate(map(len, cells), initial=0)), b"".join(cells)]
    elif pa.types.is_floating(kind):
        code = "f" if pa.types.is_float32(kind) else "d"
        data = [struct.pack(f"{count}{code}", *(value or 0 for value in values))]
    else:
        scale = 10**kind.scale if pa.types.is_decimal(kind) else 1
        signed = not pa.types.is_unsigned_integer(kind)
        ratios = [(value or 0).as_integer_ratio() for value in values]
        ticks = [numerator * scale // denominator for numerator, denominator in ratios]
        data = [b"".join(tick.to_bytes(kind.byte_width, sys.byteorder, signed=signed) for tick in ticks)]
    return pa.Array.from_buffers(kind, count, [pa.py_buffer(buffer) for buffer in (validity, *data)])
