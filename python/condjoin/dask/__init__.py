"""Joins and filters on Dask frames. docs/clusters.md is their reference.

Each function takes the arguments of its namesake in `condjoin`, checks them at once, and is lazy.
`broadcast` sends the whole right side to every worker; that is the default for a local table or a single
partition. Otherwise both sides are shuffled into `npartitions` shards. `threads` is for each task.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import dask
import dask.dataframe as dd

import condjoin
from condjoin import _request, filters
from condjoin._options import thread_count
from condjoin._parameters import Params
from condjoin._request import LEFT, RIGHT, Aggregates, By, Columns, JoinOptions, On
from condjoin.dask._call import Call
from condjoin.dask._meta import as_meta, merged_columns, shape_of
from condjoin.dask._picking import Picking
from condjoin.errors import InvalidTypeError, coding_memory_errors
from condjoin.frames import adapt, name_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["count", "filter_in", "join", "join_agg"]

_GRAPH_OPTIONS = ("left_columns", "right_columns", "positions", "validate", "max_rows")


def join(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    params: Params = None,
    threads: int | None = None,
    broadcast: bool | None = None,
    npartitions: int | None = None,
    **options: Unpack[JoinOptions],
) -> Any:
    """The rows of `condjoin.join`, as a Dask frame. Their order is promised only for a broadcast."""
    call = Call(left, right, on, by, nulls_equal, params, threads)
    request = _request.request(call.conditions, options)
    # The options that each task applies. The graph sees to the others, which concern all partitions.
    shaping: dict[str, Any] = {name: value for name, value in options.items() if name not in _GRAPH_OPTIONS}
    if request.keeps_left_rows_apart and request.allows_one_match(LEFT):
        # `validate` allows one match, so picking it changes no row, and settles each in its own partition.
        shaping |= {"k": None, "ties": None} | ({"keep": "any"} if request.lists_all_pairs else {})
        request = _request.request(call.conditions, {**options, **shaping})
    shows_index = not request.keeps_left_rows_apart
    carried = [call.names(side, request.carried_columns(side), shows_index) for side in (LEFT, RIGHT)]
    recipe = call.narrow(request, *carried)
    recipe.options, recipe.picking = shaping, Picking(request, shaping)
    recipe.carried = carried
    recipe.shown_as = [
        {name: request.shown_name(side, name) for name in carried[side]} for side in (LEFT, RIGHT)
    ]
    positions = bool(options.get("positions"))
    recipe.meta = call.index.join(
        recipe.shapes[LEFT],
        left_columns=recipe.shown_as[LEFT],
        right_columns=recipe.shown_as[RIGHT],
        positions=positions,
        **recipe.options,
    ).iloc[:0]
    is_outer = request.keeps_unmatched(LEFT) and request.keeps_unmatched(RIGHT)
    merged = merged_columns(recipe, call.conditions) if is_outer else []
    recipe.meta = as_meta(recipe.meta)
    broadcast = recipe.picking.broadcast(broadcast, has_groups=bool(call.conditions.by))
    graph = call.graph(recipe, broadcast, npartitions, positions or options.get("validate") is not None)
    return graph.join(request, recipe.picking, positions, options.get("max_rows"), merged)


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
    params: Params = None,
    threads: int | None = None,
    broadcast: bool | None = None,
    npartitions: int | None = None,
) -> Any:
    """The rows of `condjoin.join_agg`, as a Dask frame with the left's partitions, order and index."""
    call = Call(left, right, on, by, nulls_equal, params, threads)
    aggregates = _request.aggregates(aggs, call.conditions, call.frames[RIGHT].names)
    request = _request.request(call.conditions, {"how": how}, aggregates)
    carried = call.names(LEFT, columns)
    recipe = call.narrow(request, carried, [])
    recipe.options, recipe.carried, recipe.aggs = {"how": how}, [carried], dict(aggs)
    recipe.meta = as_meta(call.index.join_agg(recipe.shapes[LEFT], aggs, how=how, columns=carried))
    summed = {name for each in request.aggregates for name in each.computed_columns}
    recipe.summed = [label for label in recipe.shapes[RIGHT] if name_of(label) in summed]
    for label in recipe.summed:
        if recipe.shapes[RIGHT][label].dtype == object and isinstance(right, dd.DataFrame):
            raise InvalidTypeError(
                "type-unsupported",
                f"Column '{label}' holds Python objects, so the type of its aggregate is not known in "
                "advance. Cast it to a number type, or to a pandas.ArrowDtype for decimals.",
            )
    return call.graph(recipe, broadcast, npartitions).join_agg(
        all(each.can_merge for each in request.aggregates)
    )


def count(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    params: Params = None,
    threads: int | None = None,
    broadcast: bool | None = None,
    npartitions: int | None = None,
) -> Any:
    """The number of matching pairs, as a `dask.delayed` int."""
    call = Call(left, right, on, by, nulls_equal, params, threads)
    recipe = call.narrow(_request.request(call.conditions, {}), [], [])
    call.index.count(recipe.shapes[LEFT])
    return call.graph(recipe, broadcast, npartitions).count()


def filter_in(table: Any, column: Any, values: Any, *, anti: bool = False, threads: int | None = None) -> Any:
    """The rows of `condjoin.filter_in`, as a Dask frame with the same partitions, order and index."""
    keys = values if isinstance(values, condjoin.KeySet) else condjoin.KeySet(values)
    arguments = (str(column), anti, thread_count(threads) or 1)
    meta = as_meta(_filter(shape_of(table, "the table"), keys, *arguments))
    shared = dask.delayed(keys, pure=False, traverse=False)
    return table.map_partitions(_filter, shared, *arguments, meta=meta, enforce_metadata=False)


@coding_memory_errors()
def _filter(part: Any, keys: condjoin.KeySet, column: str, anti: bool, threads: int) -> Any:
    """Gives no warning: a partition without a listed row is ordinary."""
    frame = adapt(part)
    return frame.where(filters.select_in(frame, column, keys, anti, threads), threads)
