"""Keep or drop rows by a list of identifiers, by a condition, or by several entries at once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from typing import Any

from condjoin import _core
from condjoin._identifiers import is_collection, read_list_file
from condjoin._keys import KeySet, keys_of
from condjoin._lazy import lazy_frame, polars_target
from condjoin._options import flag, thread_count
from condjoin._parameters import Params, parameters
from condjoin.errors import InvalidTypeError, InvalidValueError, coding_memory_errors, warn
from condjoin.frames import ArrowFrame, Frame, Scan, adapt, name_of, scan_of

__all__ = ["KeySet", "filter_in", "filter_rows", "select_in"]

_ENTRY_KEYS = ("column", "name", "comparison", "comparator", "comparator_file", "regex")

# From some of a table's rows and the number of the first, to those that pass.
Select = Callable[[Frame, int], _core.KeptRows]


@coding_memory_errors()
def filter_in(
    table: Any,
    column: Any,
    values: Any,
    *,
    anti: bool = False,
    lazy: bool = False,
    threads: int | None = None,
) -> Any:
    """The rows whose cell in `column` is one of `values`, in order; with `anti`, all other rows.

    Strings match a cell's text form, and other values match by value. A null matches nothing.
    With `lazy`, the result is a polars LazyFrame.
    """
    source, workers = _source(table), thread_count(threads)
    # A lazy result is computed later, when the caller may have changed the values.
    keys, anti = keys_of(values, copy=bool(lazy)), flag("anti", anti)
    return _filter(
        source,
        [name_of(column)],
        lambda frame, _: _select_listed(frame, column, keys, anti, workers),
        lambda scan: scan if anti else scan.listing(name_of(column), keys),
        lazy,
        workers,
    )


def select_in(frame: Frame, column: Any, values: Any, anti: bool, threads: int) -> _core.KeptRows:
    return _select_listed(frame, column, keys_of(values, copy=False), flag("anti", anti), threads)


def _select_listed(frame: Frame, column: Any, keys: _core.KeySet, anti: bool, threads: int) -> _core.KeptRows:
    return _core.select_in(_cells(frame, [frame.find(str(column))], [keys.is_text]), keys, anti, threads)


@coding_memory_errors()
def filter_rows(
    table: Any,
    entries: str | Iterable[Mapping[str, Any]],
    *,
    params: Params = None,
    lazy: bool = False,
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
    source, workers = _source(table), thread_count(threads)
    if isinstance(entries, str):
        return _filter_by_condition(source, _core.RowCondition(entries, parameters(params)), lazy, workers)
    return _filter_by_entries(source, [_entry_of(entry) for entry in entries], lazy, workers)


def _filter_by_condition(
    source: Frame | Scan, condition: _core.RowCondition, lazy: bool, threads: int
) -> Any:
    def select(frame: Frame, _first_row: int) -> _core.KeptRows:
        positions = frame.select(condition.columns)
        return condition.select(frame.cells(positions, nan_is_null=[False] * len(positions)), threads)

    def skip(scan: Scan) -> Scan:
        one_row = ArrowFrame(_core.side_by_side(1, []), "the condition")
        return scan.matching(condition.conditions, 0, one_row, threads)

    return _filter(source, condition.columns, select, skip, lazy, threads)


def _filter_by_entries(source: Frame | Scan, entries: list[_core.Entry], lazy: bool, threads: int) -> Any:
    """Skips no rows, since entries' errors give row numbers, and their lists' warnings see every row."""
    row_filter = _core.RowFilter(entries)
    positions = row_filter.find_columns(source.names)
    as_text = [not entry.is_ordering for entry in entries]
    one_at_a_time = threading.Lock()  # a RowFilter has state, and a query may be collected by several threads

    def select(frame: Frame, first_row: int) -> _core.KeptRows:
        with one_at_a_time:
            return row_filter.select(_cells(frame, positions, as_text), first_row, threads)

    return _filter(source, [source.names[at] for at in positions], select, lambda scan: scan, lazy, threads)


def _source(table: Any) -> Frame | Scan:
    return scan_of(table, "the table") or adapt(table)


def _filter(
    source: Frame | Scan,
    tested: Sequence[str],
    select: Select,
    skip: Callable[[Scan], Scan],
    lazy: bool,
    threads: int,
) -> Any:
    """`select` reads the columns in `tested`, and `skip` leaves out parts in which no row can pass."""
    if flag("lazy", lazy) and isinstance(source, Scan):
        return _filter_lazily(source, tested, select, skip, threads)
    frame = skip(source).read() if isinstance(source, Scan) else source
    rows_kept = select(frame, 0)
    for code, detail in rows_kept.warnings:
        warn(code, detail)
    return _as_polars(frame, rows_kept, threads).lazy() if lazy else frame.where(rows_kept, threads)


def _filter_lazily(
    scan: Scan, tested: Sequence[str], select: Select, skip: Callable[[Scan], Scan], threads: int
) -> Any:
    """Gives no warning: a batch without a listed row is ordinary."""

    def batches(wanted: Collection[str]) -> Generator[Any, None, None]:
        first_row = 0
        for part in skip(scan.only([*tested, *wanted])).parts():
            yield _as_polars(part, select(part, first_row), threads)
            first_row += part.rows

    shape = scan.shape()
    return lazy_frame(_as_polars(shape, select(shape, 0), threads).schema, batches)


def _as_polars(frame: Frame, rows_kept: _core.KeptRows, threads: int) -> Any:
    target = polars_target()
    if type(frame) is type(target):
        return frame.where(rows_kept, threads)
    return target.build(rows_kept.take(frame.payload(frame.select(None), 0, target), threads), [frame])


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
        flag("regex", entry.get("regex", False)),
    )


def _cells(frame: Frame, positions: list[int], as_text: list[bool]) -> _core.Table:
    """pandas' NaN is its null, and has no text form. As a number it matches nothing anyway."""
    try:
        return frame.cells(positions, nan_is_null=as_text)
    except InvalidTypeError as error:
        raise InvalidTypeError("reindex-membership-column-dtype-unsupported", error.detail) from error
