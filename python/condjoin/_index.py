"""A prepared right side. The functions in `_joins` are one call of it each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from condjoin import _core, _request
from condjoin._matches import Matches
from condjoin._options import thread_count, whole_number
from condjoin._request import Aggregates, By, Columns, On
from condjoin.errors import coding_memory_errors
from condjoin.frames import ArrowFrame, Frame, adapt, adapt_in_parts, is_stream, keeps_left_index

BATCH_ROWS = 1 << 18
_LEFT, _RIGHT = "the left table", "the right table"


class Index:
    """A right table prepared for many left tables. Safe to share between threads.

    Each structure is built by the first call that needs it, and kept. Later changes to `right` are not seen.
    """

    _reused = True

    @coding_memory_errors()
    def __init__(
        self,
        right: Any,
        on: On = None,
        *,
        by: By = None,
        nulls_equal: bool = False,
        threads: int | None = None,
    ) -> None:
        self._right = self._hold(adapt(right, _RIGHT))
        self._stream = right if is_stream(right) else None
        self._threads = thread_count(threads)
        conditions = _request.conditions(on, by, nulls_equal, self._right.names)
        self._left_keys = conditions.left_columns
        self._right_keys = conditions.right_columns
        for name in self._right_keys:
            self._right.find(name)
        self._prepared = _core.PreparedRight(conditions, self._reused)
        self._converted: dict[Any, _core.Table] = {}

    @coding_memory_errors()
    def join(
        self,
        left: Any,
        *,
        how: str = "inner",
        keep: str = "all",
        left_columns: Columns = None,
        right_columns: Columns = None,
        suffix: str = "_right",
        indicator: bool = False,
        positions: bool = False,
        validate: str | None = None,
        max_rows: int | None = None,
        threads: int | None = None,
    ) -> Any:
        """As `condjoin.join`."""
        options = _request.options(how, keep, suffix, indicator, positions, validate, max_rows)
        frame = adapt(self._left(left), _LEFT)
        inputs = self._inputs(frame, frame, options, left_columns, right_columns)
        return frame.build(self._prepared.join(*inputs, options, self._count(threads)), (frame, self._right))

    @coding_memory_errors()
    def join_batches(
        self,
        left: Any,
        *,
        left_columns: Columns = None,
        right_columns: Columns = None,
        batch_rows: int = BATCH_ROWS,
        threads: int | None = None,
        **options: Any,
    ) -> Any:
        """As `condjoin.join_batches`. `options` are the other options of `join`."""
        import pyarrow as pa

        parsed, count = _request.options(**options), self._count(threads)
        shape, parts = adapt_in_parts(self._left(left), _LEFT)
        target = ArrowFrame(_core.Table(), _LEFT)
        inputs = self._inputs(shape, target, parsed, left_columns, right_columns)
        stream = _core.JoinStream(
            self._prepared, *inputs, parsed, whole_number("batch_rows", batch_rows, 1), count
        )
        schema = target.build(stream.empty_result(), (shape, self._right)).schema

        def drain(part: Frame) -> Iterator[Any]:
            while (batch := stream.next(count)) is not None:
                table = target.build(batch, (part, self._right))
                yield from (table if table.schema == schema else table.cast(schema)).to_batches()

        def batches() -> Iterator[Any]:
            with coding_memory_errors():
                for part in parts:
                    stream.push(self._left_input(part, target, parsed, left_columns), count)
                    yield from drain(part)
                stream.finish(count)
                yield from drain(shape)

        return pa.RecordBatchReader.from_batches(schema, batches())

    @coding_memory_errors()
    def join_agg(
        self,
        left: Any,
        aggs: Aggregates,
        *,
        how: str = "left",
        columns: Columns = None,
        threads: int | None = None,
    ) -> Any:
        """As `condjoin.join_agg`."""
        aggregates, options = _request.aggregates(aggs), _request.options(how)
        frame = adapt(self._left(left), _LEFT)
        inputs = self._aggregate_inputs(frame, aggregates, columns)
        return frame.build(
            self._prepared.aggregate(*inputs, aggregates, options, self._count(threads)), (frame, self._right)
        )

    @coding_memory_errors()
    def count(self, left: Any, *, threads: int | None = None) -> int:
        """As `condjoin.count`."""
        return self._prepared.count(
            adapt(self._left(left), _LEFT).keys(self._left_keys), self._keys(()), self._count(threads)
        )

    @coding_memory_errors()
    def matches(self, left: Any, *, keep: str = "all", threads: int | None = None) -> Matches:
        """As `condjoin.matches`."""
        options, count = _request.options(keep=keep), self._count(threads)
        keys = adapt(self._left(left), _LEFT).keys(self._left_keys + options.left_columns)
        return Matches(self._prepared.matches(keys, self._keys(options.right_columns), options, count), count)

    def _hold(self, right: Frame) -> Frame:
        return right.copied()

    def _left(self, left: Any) -> Any:
        """A stream that is joined to itself has been read already."""
        return self._right if left is self._stream and left is not None else left

    def _count(self, threads: int | None) -> int:
        return thread_count(threads) or self._threads

    def _keys(self, more: Iterable[str]) -> _core.Table:
        names = (*self._right_keys, *more)
        if names not in self._converted:
            self._converted[names] = self._right.keys(names)
        return self._converted[names]

    def _payload(self, positions: list[int], target: Frame) -> _core.Table:
        key = (type(target), *positions)
        if key not in self._converted:
            self._converted[key] = self._right.payload(positions, 1, target).with_unified_labels()
        return self._converted[key]

    def _left_input(
        self, left: Frame, target: Frame, options: _core.JoinOptions, columns: Columns
    ) -> _core.Input:
        keep_index = target is left and keeps_left_index(options)
        carried = left.select(columns, index_levels=not keep_index and not options.left_only)
        return _core.Input(
            left.keys(self._left_keys + options.left_columns),
            left.payload(carried, 0, target, keep_index),
        )

    def _inputs(
        self,
        left: Frame,
        target: Frame,
        options: _core.JoinOptions,
        left_columns: Columns,
        right_columns: Columns,
    ) -> tuple[_core.Input, _core.Input]:
        keep_index = target is left and left.has_index and keeps_left_index(options)
        carried = self._right.select(right_columns, index_levels=not keep_index)
        right = _core.Input(
            self._keys(options.right_columns), self._payload([] if options.left_only else carried, target)
        )
        return self._left_input(left, target, options, left_columns), right

    def _aggregate_inputs(
        self, left: Frame, aggregates: list[_core.Aggregate], columns: Columns
    ) -> tuple[_core.Input, _core.Input]:
        read = [aggregate.column for aggregate in aggregates if aggregate.column is not None]
        picked = self._right.select([aggregate.column for aggregate in aggregates if aggregate.picks_value])
        own = _core.Input(
            left.keys(self._left_keys), left.payload(left.select(columns), 0, left, keep_index=True)
        )
        return own, _core.Input(self._keys(read), self._payload(picked, left))


class OneStream(Index):
    """Serves the batches of one call, so it does without a copy of the right table."""

    def _hold(self, right: Frame) -> Frame:
        return right.frozen()


class OneCall(Index):
    """Keeps nothing, and plans for a single left table."""

    _reused = False

    def _hold(self, right: Frame) -> Frame:
        return right

    @coding_memory_errors()
    def explain(
        self,
        left: Any,
        aggs: Aggregates | None,
        analyze: bool,
        left_columns: Columns,
        right_columns: Columns,
        options: _core.JoinOptions,
    ) -> str:
        frame = adapt(self._left(left), _LEFT)
        aggregates = [] if aggs is None else _request.aggregates(aggs)
        if aggregates:
            inputs = self._aggregate_inputs(frame, aggregates, left_columns)
        else:
            inputs = self._inputs(frame, frame, options, left_columns, right_columns)
        return self._prepared.explain(*inputs, options, aggregates, bool(analyze), self._threads)
