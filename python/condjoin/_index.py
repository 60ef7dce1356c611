"""A prepared right side. The functions in `_joins` are one call of it each.

This layer only adapts frames: it asks the request which columns the engine needs, hands those over, and turns
the result back into the caller's kind of table.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from condjoin import _core, _request
from condjoin._matches import Matches
from condjoin._options import thread_count, whole_number
from condjoin._parameters import Params
from condjoin._request import LEFT, RIGHT, Aggregates, By, Columns, JoinOptions, On
from condjoin.errors import coding_memory_errors
from condjoin.frames import ArrowFrame, Frame, adapt, adapt_in_parts, is_stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

BATCH_ROWS = 1 << 18
WHOSE = ("the left table", "the right table")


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
        params: Params = None,
        threads: int | None = None,
    ) -> None:
        self._right = self._hold(adapt(right, WHOSE[RIGHT]))
        self._stream = right if is_stream(right) else None
        self._threads = thread_count(threads)
        self._conditions = _request.conditions(on, by, nulls_equal, self._right.names, params)
        for name in self._conditions.columns(RIGHT):
            self._right.find(name)
        self._prepared = _core.PreparedRight() if self._reused else None
        self._converted: dict[Any, _core.Table] = {}

    @coding_memory_errors()
    def join(self, left: Any, *, threads: int | None = None, **options: Unpack[JoinOptions]) -> Any:
        """As `condjoin.join`."""
        return self._run(left, self._make_request(options), threads)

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
        return self._run(
            left,
            self._make_request({"how": how, "left_columns": columns}, _request.aggregates(aggs)),
            threads,
        )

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
        shape, parts = adapt_in_parts(self._left(left), WHOSE[LEFT])
        target = ArrowFrame(_core.Table(), WHOSE[LEFT])
        stream = _core.JoinStream(
            self._operator(request, threads, target),
            left_input(shape, request, target),
            whole_number("batch_rows", batch_rows, 1),
        )
        schema = target.build(stream.empty_result, (shape, self._right)).schema

        def drain(part: Frame) -> Iterator[Any]:
            while (batch := stream.next()) is not None:
                table = target.build(batch, (part, self._right))
                yield from (table if table.schema == schema else table.cast(schema)).to_batches()

        def batches() -> Iterator[Any]:
            with coding_memory_errors():
                for part in parts:
                    stream.push(left_input(part, request, target))
                    yield from drain(part)
                stream.finish()
                yield from drain(shape)

        return pa.RecordBatchReader.from_batches(schema, _core.ExitSafeIterator(batches()))

    @coding_memory_errors()
    def count(self, left: Any, *, threads: int | None = None) -> int:
        """As `condjoin.count`."""
        request = self._make_request({})
        return self._operator(request, threads).count_pairs(self._frame(left).keys(request.key_columns(LEFT)))

    @coding_memory_errors()
    def matches(self, left: Any, *, keep: str = "all", threads: int | None = None) -> Matches:
        """As `condjoin.matches`."""
        request = self._make_request({"keep": keep})
        found = self._operator(request, threads).matches(self._frame(left).keys(request.key_columns(LEFT)))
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
        request = self._make_request(options, [] if aggs is None else _request.aggregates(aggs))
        frame = self._frame(left)
        return self._operator(request, threads, frame).explain(
            left_input(frame, request, frame), bool(analyze)
        )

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
        frame = self._frame(left)
        result = self._operator(request, threads, frame).run(left_input(frame, request, frame))
        return frame.build(result, (frame, self._right))

    def _hold(self, right: Frame) -> Frame:
        return right.copied()

    def _left(self, left: Any) -> Any:
        """A stream that is joined to itself has been read already."""
        return self._right if left is self._stream and left is not None else left

    def _frame(self, left: Any) -> Frame:
        return adapt(self._left(left), WHOSE[LEFT])


class OneStream(Index):
    """Serves the batches of one call, so it does without a copy of the right table."""

    def _hold(self, right: Frame) -> Frame:
        return right.frozen()


class OneCall(Index):
    """Keeps nothing, and plans for a single left table."""

    _reused = False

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
