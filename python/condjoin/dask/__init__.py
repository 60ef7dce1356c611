"""Joins and filters on Dask frames. docs/clusters.md is their reference.

Each function takes the arguments of its namesake in `condjoin`, checks them at once, and is lazy.
`broadcast` sends the whole right side to every worker; that is the default for a local table or a single
partition. Otherwise both sides are shuffled into `npartitions` cells. `threads` is for each task.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import dask
import dask.dataframe as dd
import pandas as pd

import condjoin
from condjoin import _core, _request, filters
from condjoin._options import thread_count, whole_number
from condjoin._request import LEFT, RIGHT, Aggregates, By, Columns, JoinOptions, On
from condjoin.dask._graph import Graph
from condjoin.dask._tasks import Job
from condjoin.errors import InvalidTypeError, InvalidValueError, coding_memory_errors
from condjoin.frames import adapt, name_of
from condjoin.frames.pandas import PandasFrame

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["count", "filter_in", "join", "join_agg"]

_WHOSE = ("the left table", "the right table")
_TYPED_BY = 1000  # the rows of a local table that give its object columns their types
_MOST_CELLS = 1 << 20
_GRAPH_OPTIONS = ("left_columns", "right_columns", "positions", "validate", "max_rows")


def join(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    threads: int | None = None,
    broadcast: bool | None = None,
    npartitions: int | None = None,
    **options: Unpack[JoinOptions],
) -> Any:
    """The rows of `condjoin.join`, as a Dask frame. Their order is promised only for a broadcast."""
    call = _Call(left, right, on, by, nulls_equal, threads)
    request = _request.request(call.conditions, options)
    # The options that each task applies. The graph sees to the others, which concern all partitions.
    shaping = {name: value for name, value in options.items() if name not in _GRAPH_OPTIONS}
    if request.keeps_left_rows_apart and request.lists_all_pairs:
        # `validate` allows one match, so picking it changes no row, and settles each in its own partition.
        shaping["keep"] = "any"
        request = _request.request(call.conditions, {**options, **shaping})
    shows_index = not request.keeps_left_rows_apart
    carried = [call.names(side, request.carried_columns(side), shows_index) for side in (LEFT, RIGHT)]
    job = call.narrow(request, *carried)
    job.options, job.carried = shaping, carried
    positions = bool(options.get("positions"))
    job.meta = call.index.join(
        job.shapes[LEFT],
        left_columns=carried[LEFT],
        right_columns=carried[RIGHT],
        positions=positions,
        **job.options,
    ).iloc[:0]
    is_outer = request.keeps_unmatched(LEFT) and request.keeps_unmatched(RIGHT)
    merged = _merged_columns(job, call.conditions) if is_outer else []
    job.meta = _as_meta(job.meta)
    graph = call.graph(job, broadcast, npartitions, positions or options.get("validate") is not None)
    return graph.join(request, positions, options.get("max_rows"), merged)


def join_agg(
    left: Any,
    right: Any,
    on: On,
    aggs: Aggregates,
    *,
    by: By = None,
    how: str = "left",
    columns: Columns = None,
    nulls_equal: bool = False,
    threads: int | None = None,
    broadcast: bool | None = None,
    npartitions: int | None = None,
) -> Any:
    """The rows of `condjoin.join_agg`, as a Dask frame with the left's partitions, order and index."""
    call = _Call(left, right, on, by, nulls_equal, threads)
    request = _request.request(call.conditions, {"how": how}, _request.aggregates(aggs))
    carried = call.names(0, columns)
    job = call.narrow(request, carried, [])
    job.options, job.carried, job.aggs = {"how": how}, [carried], dict(aggs)
    job.meta = _as_meta(call.index.join_agg(job.shapes[0], aggs, how=how, columns=carried))
    summed = {name for each in request.aggregates for name in each.computed_columns}
    job.summed = [label for label in job.shapes[1] if name_of(label) in summed]
    for label in job.summed:
        if job.shapes[1][label].dtype == object and isinstance(right, dd.DataFrame):
            raise InvalidTypeError(
                "type-unsupported",
                f"Column '{label}' holds Python objects, so the type of its aggregate is not known in "
                "advance. Cast it to a number type, or to a pandas.ArrowDtype for decimals.",
            )
    return call.graph(job, broadcast, npartitions).join_agg()


def count(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    threads: int | None = None,
    broadcast: bool | None = None,
    npartitions: int | None = None,
) -> Any:
    """The number of matching pairs, as a `dask.delayed` int."""
    call = _Call(left, right, on, by, nulls_equal, threads)
    job = call.narrow(_request.request(call.conditions, {}), [], [])
    call.index.count(job.shapes[0])
    return call.graph(job, broadcast, npartitions).count()


def filter_in(table: Any, column: Any, values: Any, *, anti: bool = False, threads: int | None = None) -> Any:
    """The rows of `condjoin.filter_in`, as a Dask frame with the same partitions, order and index."""
    keys = values if isinstance(values, condjoin.KeySet) else condjoin.KeySet(values)
    arguments = (str(column), anti, thread_count(threads) or 1)
    meta = _as_meta(_filter(_shape(table, "the table"), keys, *arguments))
    shared = dask.delayed(keys, pure=False, traverse=False)
    return table.map_partitions(_filter, shared, *arguments, meta=meta, enforce_metadata=False)


def _merged_columns(job: Job, conditions: _core.Conditions) -> list[Any]:
    """The `by` columns of an outer join, which hold values of both sides. Corrects their meta."""
    labels = []
    for names in conditions.by:
        shown = [name for name, carried in zip(names, job.carried, strict=True) if name in carried]
        for label in (label for label in job.meta if [name_of(label)] == shown[:1]):
            labels.append(label)
            keys = [
                shape.iloc[:, [adapt(shape).find(name)]]
                for shape, name in zip(job.shapes, names, strict=True)
            ]
            dtypes = [key.dtypes.iloc[0] for key in keys]
            if any(dtype == "category" and dtype.categories.empty for dtype in dtypes):
                job.meta[label] = pd.Categorical([])  # only the rows can tell the type
            elif all(dtype == "category" for dtype in dtypes):  # without rows, Arrow drops the categories
                both = condjoin.join(*map(dd.utils.meta_nonempty, keys), by=dict([names]), how="outer")
                job.meta[label] = both.iloc[:0, 0]
    return labels


@coding_memory_errors()
def _filter(part: Any, keys: condjoin.KeySet, column: str, anti: bool, threads: int) -> Any:
    """Gives no warning: a partition without a listed row is ordinary."""
    frame = adapt(part)
    return frame.where(filters.select_in(frame, column, keys, anti, threads), threads)


def _narrowed(table: Any, frame: PandasFrame, positions: list[int]) -> Any:
    """The table with only these positions. Index levels become columns, since a shuffle drops the index."""
    table = table[[frame.labels[at] for at in positions if at < frame.width]]
    levels = {frame.labels[at]: frame.levels[at] for at in positions if at >= frame.width}
    if not levels:
        return table
    if isinstance(table, pd.DataFrame):
        return _with_levels(table, levels)
    meta = _with_levels(dd.utils.make_meta(table), levels)
    return table.map_partitions(_with_levels, levels, meta=meta, enforce_metadata=False)


def _with_levels(part: Any, levels: dict[Any, int]) -> Any:
    part = part.copy(deep=False)
    for label, level in levels.items():
        part[label] = part.index.get_level_values(level)
    return part


def _shape(table: Any, whose: str) -> Any:
    if not isinstance(table, dd.DataFrame):
        raise InvalidTypeError(
            "table-unsupported",
            f"{whose.capitalize()} is a {type(table).__name__}. Pass a Dask frame, or use the function of "
            "the same name in condjoin.",
        )
    # Dask marks unknown categories with one of text. Having none, a column compares with any type.
    shape = dd.utils.make_meta(table)
    for at in _categorical_columns(shape):
        if not dd.utils.has_known_categories(shape.iloc[:, at]):
            shape = _with_categories(shape, at, pd.Index([], dtype=object))
    return shape


def _as_meta(result: Any) -> Any:
    """Undoes what `_shape` does, on a result with no rows."""
    for at in _categorical_columns(result):
        if result.dtypes.iloc[at].categories.empty:
            result = _with_categories(result, at, [dd.utils.UNKNOWN_CATEGORIES])
    return result


def _categorical_columns(frame: Any) -> list[int]:
    return [at for at, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]


def _with_categories(empty: Any, at: int, categories: Any) -> Any:
    empty = empty.copy()
    empty.isetitem(at, pd.Categorical([], categories, ordered=empty.dtypes.iloc[at].ordered))
    return empty


class _Call:
    """The two sides of a call, cut down to the columns that it needs."""

    def __init__(self, left: Any, right: Any, on: On, by: By, nulls_equal: bool, threads: int | None) -> None:
        self.tables = [left, right]
        local = not isinstance(right, dd.DataFrame)
        shapes = [_shape(left, _WHOSE[0]), right if local else _shape(right, _WHOSE[1])]
        self.frames = [adapt(shape, whose) for shape, whose in zip(shapes, _WHOSE, strict=True)]
        self.conditions = _request.conditions(on, by, nulls_equal, self.frames[1].names)
        self.on = _request.listed(on)
        self.settings: dict[str, Any] = {
            "by": by,
            "nulls_equal": nulls_equal,
            "threads": thread_count(threads) or 1,
        }

    def names(self, side: int, columns: Columns, index_levels: bool = False) -> list[str]:
        frame = self.frames[side]
        return [frame.names[at] for at in frame.select(columns, index_levels)]

    def narrow(
        self, request: _core.JoinRequest, left_names: Sequence[Any], right_names: Sequence[Any]
    ) -> Job:
        """Keeps the key columns and these. `index` then gives the errors and the dtypes of the local call."""
        needed = [*request.key_columns(LEFT), *left_names], [*request.key_columns(RIGHT), *right_names]
        for side, (table, frame) in enumerate(zip(self.tables, self.frames, strict=True)):
            positions = sorted(frame.select(needed[side]))
            if isinstance(table, (dd.DataFrame, pd.DataFrame)) and isinstance(frame, PandasFrame):
                self.tables[side] = _narrowed(table, frame, positions)
            else:
                left = self.frames[0]
                self.tables[side] = left.build(frame.payload(positions, 1, left), (left, frame))
        left, right = self.tables
        typed = right.head(_TYPED_BY) if isinstance(right, pd.DataFrame) else _shape(right, _WHOSE[1])
        self.index = condjoin.Index(typed, self.on, **self.settings)
        return Job(self.on, self.settings, [_shape(left, _WHOSE[0]), typed.iloc[:0].copy()])

    def graph(self, job: Job, broadcast: bool | None, cells: int | None, numbered: bool = False) -> Graph:
        left, right = self.tables
        if cells is not None and whole_number("npartitions", cells, 1) > _MOST_CELLS:
            raise InvalidValueError(
                "option-invalid", f"npartitions is {cells}. Give at most {_MOST_CELLS:,}."
            )
        if broadcast not in (None, True, False):
            raise InvalidTypeError("option-invalid", f"broadcast is {broadcast!r}. Give True, False or None.")
        right_parts = right.npartitions if isinstance(right, dd.DataFrame) else 1
        if broadcast or (broadcast is None and right_parts == 1 and cells is None):
            return Graph(job, left, right, None, numbered)
        return Graph(job, left, right, int(cells or left.npartitions + right_parts), numbered)
