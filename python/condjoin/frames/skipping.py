"""Which parts of a stored table, such as row groups or partitions, can hold a row that matches.

Only a range that is known rules a part out. Ranges leave out nulls and NaN, which no comparison accepts.
The command line comes through here, so arrays are made from buffers: `pyarrow.array` would import pandas.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from condjoin import _core
from condjoin.errors import Error
from condjoin.frames.arrow import read

# From a column's name to its least and its greatest values: pyarrow arrays with a cell for each part, which
# is null where the value is not known.
Ranges = dict[str, tuple[Any, Any]]

_PARQUET_UNITS = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_DIGITS_OF_INTEGER = 20


def is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def may_match(
    ranges: Ranges, parts: int, conditions: _core.Conditions, side: int, other: _core.Table, threads: int = 0
) -> Any:
    """A NumPy bool for each part of `side`: whether its ranges allow a match among the keys in `other`."""
    possible = np.ones(parts, bool)
    for name, (least, greatest) in ranges.items():
        known = _is_valid(least) & _is_valid(greatest)
        if not known.any() or not (on_range := _core.conditions_on_range(conditions, side, name, other)):
            continue
        request = _core.JoinRequest(on_range, {"keep": "any"}, [])
        try:
            join = _core.JoinOperator(request, _core.Input(other, _core.Table()), None, threads)
            matches = join.matches(read(pa.table({"least": least, "greatest": greatest})))
        except Error:
            continue  # whatever is wrong, the real join says it with the columns' own names
        possible &= ~known | (matches.counts() > 0)
    return possible


def _is_valid(values: Any) -> Any:
    if values.null_count == 0:
        return np.ones(len(values), bool)
    bits = np.unpackbits(np.frombuffer(values.buffers()[0], "uint8"), bitorder="little")
    return bits[values.offset : values.offset + len(values)].astype(bool)


def may_be_listed(least: Any, greatest: Any, values: Any) -> Any:
    """A NumPy bool for each part: whether one of a filter's `values`, a pyarrow array, lies in its range."""
    if pa.types.is_dictionary(values.type):
        return np.ones(len(least), bool)
    if is_text(values.type) and not is_text(least.type):
        # Strings match a cell's text form. Only an integer's is simple enough to read back.
        if not pa.types.is_integer(least.type):
            return np.ones(len(least), bool)
        import pyarrow.compute as pc

        texts = values.cast(pa.large_string())
        numbers = texts.filter(pc.match_substring_regex(texts, f"^-?[0-9]{{1,{_DIGITS_OF_INTEGER}}}$"))
        values = numbers.cast(pa.decimal128(_DIGITS_OF_INTEGER))
    equal = _core.Conditions(False)
    equal.add_by("cell", "value")
    return may_match({"cell": (least, greatest)}, len(least), equal, 0, read(pa.table({"value": values})))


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
    validity = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    data: list[Any]
    if is_text(kind):
        kind, cells = pa.large_string(), [(value or "").encode() for value in values]
        data = [np.cumsum([0, *map(len, cells)], dtype="int64"), b"".join(cells)]
    elif pa.types.is_floating(kind):
        data = [np.array([value or 0 for value in values], f"f{kind.byte_width}")]
    else:
        scale = 10**kind.scale if pa.types.is_decimal(kind) else 1
        signed = not pa.types.is_unsigned_integer(kind)
        ticks = [int(Fraction(value or 0) * scale) for value in values]
        data = [b"".join(tick.to_bytes(kind.byte_width, sys.byteorder, signed=signed) for tick in ticks)]
    return pa.Array.from_buffers(kind, len(values), [pa.py_buffer(buffer) for buffer in (validity, *data)])
