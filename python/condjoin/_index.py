"""A prepared right side. The functions in `_joins` are one call of it each.

This layer only adapts frames: it asks the request which columns the engine needs, hands those over, and turns
the result back into the caller's kind of table.
"""

from __future__ import annotations

import copy
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from condjoin import _core, _reading, _request
from condjoin._lazy import lazy_frame, polars_target
from condjoin._matches import Matches
from condjoin._options import flag, thread_count, whole_number
from condjoin._parameters import Params
from condjoin._request import LEFT, RIGHT, Aggregates, By, Columns, JoinOptions, On, PickOptions
from condjoin.errors import coding_memory_errors, printable
from condjoin.frames import ArrowFrame, Frame, Scan, adapt, adapt_in_parts, is_stream, scan_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

BATCH_ROWS = 1 << 18
WHOSE = ("the left table", "the right table")


class Explanation(str):
    """Text that a notebook or a prompt shows as its lines, without quotes."""

    def __repr__(self) -> str:
        return printable(str(self))


class Index:
    """A right table prepared for many left tables. Safe to share between threads.

    Each structure is built by the first call that needs it, and kept. Later changes to `right` are not seen.
    """

    _reused = True
    _waits_to_read = False  # until a request says what it needs of the right table

    @coding_memory_errors()
    def __init__(
        self,
        right: Any,
        on: On = None,
        *,
        by: By = None,
        nulls_equal: bool = False,
        params: Params = None,
        threads: int | None = None,
    ) -> None:
        scan = scan_of(right, WHOSE[RIGHT])
        self._unread = scan if self._waits_to_read else None
        self._right = self._unread.shape() if self._unread else self._hold(adapt(scan or right, WHOSE[RIGHT]))
        self._stream = right if not scan and is_stream(right) else None
        self._threads = thread_count(threads)
        self._on = _request.listed(on)
        self._conditions = _request.conditions(self._on, by, nulls_equal, self._right.names, params)
        for name in self._conditions.columns(RIGHT):
            self._right.find(name)
        self._prepared = _core.PreparedRight() if self._reused else None
        self._converted: dict[Any, _core.Table] = {}

    def __repr__(self) -> str:
        parts = [f"{self._right.rows:,} rows, {len(self._right.names):,} columns"]
        if on := [item for item in self._on if item not in self._right.names]:
            parts.append("on " + ", ".join(map(repr, on)))
        if by := [left if left == right else f"{left}={right}" for left, right in self._conditions.by]:
            parts.append("by " + ", ".join(by))
        return printable(f"<Index: {'; '.join(parts)}>")

    @coding_memory_errors()
    def join(
        self, left: Any, *, lazy: bool = False, threads: int | None = None, **options: Unpack[JoinOptions]
    ) -> Any:
        """As `condjoin.join`."""
        if flag("lazy", lazy):
            return self._lazy(left, options, None, threads)
        return self._run(left, self._make_request(options), threads)

    @coding_memory_errors()
    def join_agg(
        self,
        left: Any,
        aggs: Aggregates,
        *,
        how: str = "left",
        columns: Columns = None,
        lazy: bool = False,
        threads: int | None = None,
    ) -> Any:
        """As `condjoin.join_agg`."""
        options = {"how": how, "left_columns": columns}
        if flag("lazy", lazy):
            return self._lazy(left, options, aggs, threads)
        return self._run(left, self._make_request(options, self._aggregates(aggs)), threads)

    @coding_memory_errors()
    def join_batches(
        self,
        left: Any,
        *,
        batch_rows: int = BATCH_ROWS,
        threads: int | None = None,
        **options: Unpack[JoinOptions],
    ) -> Any:
        """As `condjoin.join_batches`."""
        import pyarrow as pa

        request = self._make_request(options)
        batch_rows = whole_number("batch_rows", batch_rows, 1)
        shape, parts = self._read_in_parts(left, request, _reading.carried_by(request), threads)
        target = ArrowFrame(_core.Table(), WHOSE[LEFT])
        stream = self._open_stream(shape, request, target, batch_rows, threads)
        schema = target.build(stream.empty_result, (shape, self._right)).schema
        batches = (
            batch
            for table in self._drive(stream, shape, parts, request, target)
            for batch in (table if table.schema == schema else table.cast(schema)).to_batches()
        )
        return pa.RecordBatchReader.from_batches(schema, _core.ExitSafeIterator(batches))

    @coding_memory_errors()
    def count(self, left: Any, *, threads: int | None = None) -> int:
        """As `condjoin.count`."""
        request = self._make_request({})
        frame = self._read(left, request, _reading.NOTHING_CARRIED, threads)
        return self._operator(request, threads).count_pairs(frame.keys(request.key_columns(LEFT)))

    @coding_memory_errors()
    def matches(self, left: Any, *, threads: int | None = None, **options: Unpack[PickOptions]) -> Matches:
        """As `condjoin.matches`."""
        _request.require_known("matches", options, _request.PICK_OPTIONS)
        request = self._make_request(options)
        numbered = self._make_request({**options, "positions": True})  # so that no row is skipped
        frame = self._read(left, numbered, _reading.NOTHING_CARRIED, threads)
        found = self._operator(request, threads).matches(frame.keys(request.key_columns(LEFT)))
        return Matches(found, thread_count(threads) or self._threads)

    @coding_memory_errors()
    def explain(
        self,
        left: Any,
        *,
        aggs: Aggregates | None = None,
        analyze: bool = False,
        threads: int | None = None,
        **options: Unpack[JoinOptions],
    ) -> str:
        """As `condjoin.explain`."""
        request = self._make_request(options, [] if aggs is None else self._aggregates(aggs))
        frame = self._read(left, request, _reading.carried_by(request), threads)
        operator = self._operator(request, threads, frame)
        return Explanation(operator.explain(left_input(frame, request, frame), bool(analyze)))

    def _aggregates(self, aggs: Aggregates) -> list[_core.Aggregate]:
        return _request.aggregates(aggs, self._conditions, self._right.names)

    def _make_request(
        self, options: Mapping[str, Any], aggregates: Sequence[_core.Aggregate] = ()
    ) -> _core.JoinRequest:
        return _request.request(self._conditions, options, aggregates)

    def _operator(
        self, request: _core.JoinRequest, threads: int | None, target: Frame | None = None
    ) -> _core.JoinOperator:
        """The engine's operator for this right side. `target` will build the result, if any."""
        return _core.JoinOperator(
            request,
            self._right_input(request, target),
            self._prepared,
            thread_count(threads) or self._threads,
        )

    def _right_input(self, request: _core.JoinRequest, target: Frame | None) -> _core.Input:
        names = tuple(request.key_columns(RIGHT))
        if names not in self._converted:
            self._converted[names] = self._right.keys(names)
        if target is None:
            return _core.Input(self._converted[names], _core.Table())
        # Where the result takes the left's index, the right's has no place in it.
        shows_index = not (target.has_index and request.keeps_left_rows_apart)
        positions = self._right.select(request.carried_columns(RIGHT), index_levels=shows_index)
        key = (type(target), *positions)
        if key not in self._converted:
            self._converted[key] = self._right.payload(positions, RIGHT, target).with_unified_labels()
        return _core.Input(self._converted[names], self._converted[key])

    def _run(self, left: Any, request: _core.JoinRequest, threads: int | None) -> Any:
        frame = self._read(left, request, _reading.carried_by(request), threads)
        result = self._operator(request, threads, frame).run(left_input(frame, request, frame))
        return frame.build(result, (frame, self._right))

    def _open_stream(
        self, shape: Frame, request: _core.JoinRequest, target: Frame, batch_rows: int, threads: int | None
    ) -> _core.JoinStream:
        operator = self._operator(request, threads, target)
        return _core.JoinStream(operator, left_input(shape, request, target), batch_rows)

    def _drive(
        self,
        stream: _core.JoinStream,
        shape: Frame,
        parts: Iterable[Frame],
        request: _core.JoinRequest,
        target: Frame,
    ) -> Generator[Any, None, None]:
        """The batches of the result, as tables of `target`'s library."""

        def drain(part: Frame) -> Iterable[Any]:
            return (target.build(batch, (part, self._right)) for batch in iter(stream.next, None))

        with coding_memory_errors():
            for part in parts:
                stream.push(left_input(part, request, target))
                yield from drain(part)
            stream.finish()
            yield from drain(shape)

    def _lazy(
        self, left: Any, options: Mapping[str, Any], aggs: Aggregates | None, threads: int | None
    ) -> Any:
        """A LazyFrame of a join, or with `aggs` of its aggregates. Its types come from a run without rows."""
        target = polars_target()
        request = self._make_request(options, [] if aggs is None else self._aggregates(aggs))
        source = self._source(left)
        source = source if isinstance(source, Scan) else source.frozen()
        sides = (source.shape() if isinstance(source, Scan) else source, self._right)
        empty = (
            self._for_one_run()._open_stream(sides[LEFT], request, target, BATCH_ROWS, threads).empty_result
        )
        aggs = copy.copy(aggs)

        def batches(wanted: Collection[str]) -> Generator[Any, None, None]:
            index, asked = self._for_one_run(), request
            carried = _reading.carried_into(wanted, empty, sides)
            if aggs is not None:
                used = {name: aggs[name] for name in aggs if str(name) in wanted}
                asked = request.with_aggregates(self._aggregates(used or aggs))
                carried = {LEFT: carried[LEFT], RIGHT: asked.carried_columns(RIGHT)}
            shape, parts = index._read_in_parts(source, asked, carried, threads)
            stream = index._open_stream(shape, asked, target, BATCH_ROWS, threads)
            yield from index._drive(stream, shape, parts, asked, target)

        return lazy_frame(target.build(empty, sides).schema, batches)

    def _for_one_run(self) -> Index:
        """An index that may read its right table, and leaves this one as it is."""
        if not self._unread:
            return self
        index = copy.copy(self)
        index._prepared, index._converted = _core.PreparedRight(), {}
        return index

    def _hold(self, right: Frame) -> Frame:
        return right.copied()

    def _left(self, left: Any) -> Any:
        """A stream that is joined to itself has been read already."""
        return self._right if left is self._stream and left is not None else left

    def _source(self, left: Any) -> Frame | Scan:
        return scan_of(left, WHOSE[LEFT]) or adapt(self._left(left), WHOSE[LEFT])

    def _read(
        self, left: Any, request: _core.JoinRequest, carried: _reading.Carried, threads: int | None
    ) -> Frame:
        """Reads what the request needs of both tables, and returns the left one."""
        reading = _reading.Reading(request, carried, thread_count(threads) or self._threads)
        frame, self._right = reading.both(self._source(left), self._unread or self._right)
        return frame

    def _read_in_parts(
        self, left: Any, request: _core.JoinRequest, carried: _reading.Carried, threads: int | None
    ) -> tuple[Frame, Iterable[Frame]]:
        """The same, but gives a frame with the left table's columns, and parts that are read on demand."""
        reading = _reading.Reading(request, carried, thread_count(threads) or self._threads)
        right = self._unread or self._right
        if scan := scan_of(left, WHOSE[LEFT]):
            self._right = reading.whole(RIGHT, right, None)
            scan = reading.needed(LEFT, scan, self._right)
            return scan.shape(), scan.parts()
        shape, parts = adapt_in_parts(self._left(left), WHOSE[LEFT])
        self._right = reading.whole(RIGHT, right, None if is_stream(left) else shape)
        return shape, parts


class OneStream(Index):
    """Serves the batches of one call, so it does without a copy of the right table."""

    _waits_to_read = True

    def _hold(self, right: Frame) -> Frame:
        return right.frozen()


class OneCall(Index):
    """Keeps nothing, and plans for a single left table."""

    _reused = False
    _waits_to_read = True

    def _hold(self, right: Frame) -> Frame:
        return right


def left_input(left: Frame, request: _core.JoinRequest, target: Frame) -> _core.Input:
    """The left columns that the request needs, for a result that `target` will build."""
    keep_index = target is left and request.keeps_left_rows_apart
    shows_index = not keep_index and not request.selects_left_rows
    positions = left.select(request.carried_columns(LEFT), index_levels=shows_index)
    return _core.Input(
        left.keys(request.key_columns(LEFT)), left.payload(positions, LEFT, target, keep_index)
    )
