"""Keep or drop rows by a list of identifiers, by a condition, or by several entries at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from condjoin import _core
from condjoin._identifiers import is_collection, read_list_file
from condjoin._keys import KeySet, keys_of
from condjoin._options import thread_count
from condjoin._parameters import Params, parameters
from condjoin.errors import InvalidTypeError, InvalidValueError, coding_memory_errors, warn
from condjoin.frames import Frame, adapt

__all__ = ["KeySet", "filter_in", "filter_rows", "select_in"]

_ENTRY_KEYS = ("column", "name", "comparison", "comparator", "comparator_file", "regex")


@coding_memory_errors()
def filter_in(table: Any, column: Any, values: Any, *, anti: bool = False, threads: int | None = None) -> Any:
    """The rows whose cell in `column` is one of `values`, in order; with `anti`, all other rows.

    Strings match a cell's text form, and other values match by value. A null matches nothing.
    """
    frame, workers = adapt(table), thread_count(threads)
    return _where(frame, select_in(frame, column, values, anti, workers), workers)


def select_in(frame: Frame, column: Any, values: Any, anti: bool, threads: int) -> _core.Selection:
    keys = keys_of(values, copy=False)
    cells = _cells(frame, [frame.find(str(column))], [keys.is_text])
    return _core.select_in(cells, keys, _flag("anti", anti), threads)


@coding_memory_errors()
def filter_rows(
    table: Any,
    entries: str | Iterable[Mapping[str, Any]],
    *,
    params: Params = None,
    threads: int | None = None,
) -> Any:
    """The rows for which a condition is true, or for which every entry holds, in order, found in one pass.

    >>> filter_rows(results, "p < 0.05 and gene in $panel", params={"panel": ["TP53", "EGFR"]})

    An entry is like `{"name": "p", "comparison": "lt", "comparator": 0.05}`: see docs/filters.md.
    """
    if not isinstance(entries, str) and not is_collection(entries):
        raise InvalidTypeError(
            "entry-invalid", f"entries is a {type(entries).__name__}. Give a condition, or a list of dicts."
        )
    frame, workers = adapt(table), thread_count(threads)
    if isinstance(entries, str):
        condition = _core.RowCondition(entries, parameters(params))
        positions = frame.select(condition.columns)
        cells = frame.cells(positions, nan_is_null=[False] * len(positions))
        return _where(frame, condition.select(cells, workers), workers)
    parsed = [_entry_of(entry) for entry in entries]
    row_filter = _core.RowFilter(parsed)
    cells = _cells(frame, row_filter.find_columns(frame.names), [not entry.is_ordering for entry in parsed])
    return _where(frame, row_filter.select(cells, workers), workers)


def _flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InvalidTypeError("option-invalid", f"{name} is {value!r}. Give True or False.")
    return bool(value)


def _entry_of(entry: Any) -> _core.Entry:
    if not isinstance(entry, Mapping):
        raise InvalidTypeError("entry-invalid", f"The entry {entry!r} is not a dict. Give a list of dicts.")
    for key in entry:
        if key not in _ENTRY_KEYS:
            raise InvalidValueError(
                "entry-invalid",
                f"An entry has the unknown key {key!r}.{_core.suggestion(str(key), _ENTRY_KEYS)}",
            )
    comparator: Any = entry.get("comparator")
    if (file := entry.get("comparator_file")) is not None:
        if comparator is not None:
            raise InvalidValueError(
                "entry-invalid", "An entry has both comparator and comparator_file. Give one."
            )
        comparator = _core.KeySet.of(read_list_file(file), False)
    elif isinstance(comparator, KeySet):
        comparator = comparator._keys
    elif is_collection(comparator):
        comparator = comparator.to_pylist() if hasattr(comparator, "to_pylist") else list(comparator)
    column, name = (None if (given := entry.get(key)) is None else str(given) for key in ("column", "name"))
    return _core.Entry.of(
        column,
        name,
        str(entry.get("comparison", "ne")),
        comparator,
        _flag("regex", entry.get("regex", False)),
    )


def _cells(frame: Frame, positions: list[int], as_text: list[bool]) -> _core.Table:
    """pandas' NaN is its null, and has no text form. As a number it matches nothing anyway."""
    try:
        return frame.cells(positions, nan_is_null=as_text)
    except InvalidTypeError as error:
        raise InvalidTypeError("reindex-membership-column-dtype-unsupported", error.detail) from error


def _where(frame: Frame, selection: _core.Selection, threads: int) -> Any:
    for code, detail in selection.warnings:
        warn(code, detail)
    return frame.where(selection, threads)
