"""pyjanitor's `conditional_join`, `get_join_indices` and `join_agg` on this engine. See docs/migration.md."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from condjoin import _core
from condjoin.errors import InvalidValueError, coding_memory_errors
from condjoin.frames.base import COMPUTED, ROW_NUMBERS
from condjoin.frames.pandas import assemble
from condjoin.janitor import _arguments, _results, _selectors
from condjoin.janitor._arguments import Condition

__all__ = ["conditional_join", "get_join_indices", "join_agg", "register"]

_ALL = slice(None)
# Whether a result has pairs, unmatched left rows and unmatched right rows.
_STRETCHES = {
    "inner": (True, False, False),
    "left": (True, True, False),
    "right": (True, False, True),
    "outer": (True, True, True),
    "left_anti": (False, True, False),
    "right_anti": (False, False, True),
}
_KEEP = ("all", "first", "last", "any")


@coding_memory_errors()
def conditional_join(
    df: pd.DataFrame,
    right: pd.DataFrame | pd.Series,
    *conditions: Condition,
    how: str = "inner",
    df_columns: Any = _ALL,
    right_columns: Any = _ALL,
    output_columns: dict[str, Any] | None = None,
    keep: str = "all",
    use_numba: bool | None = None,
    indicator: bool | str = False,
    force: bool = False,
    join_algorithm: str = "default",
    include_join_positions: bool = False,
) -> pd.DataFrame:
    """Joins on `(left_column, right_column, operator)` conditions, all of which must hold.

    `how` is inner, left, right, outer, left_anti or right_anti, and `keep` is all, first, last or any.
    `output_columns` maps "left" and "right" to column selectors. `use_numba`, `force` and `join_algorithm`
    change nothing.
    """
    engine, sides = _arguments.bind(df, right, conditions, force, join_algorithm)
    _arguments.choose("how", how, _STRETCHES)
    _arguments.choose("keep", keep, _KEEP)
    _arguments.require("indicator", indicator, bool, str)
    _arguments.require("include_join_positions", include_join_positions, bool)
    if include_join_positions and how != "inner":
        raise InvalidValueError("option-invalid", "include_join_positions is valid only if `how='inner'`.")
    selectors = _arguments.selectors(output_columns, df_columns, right_columns)
    chosen = [
        _selectors.positions(side.frame, selector) for side, selector in zip(sides, selectors, strict=True)
    ]
    if not {"left_anti": chosen[0], "right_anti": chosen[1]}.get(how, chosen[0] + chosen[1]):
        raise InvalidValueError(
            "option-invalid", f"No output columns were selected for how='{how}'. Select one."
        )
    labels = _results.labels(df.columns[chosen[0]], sides[1].frame.columns[chosen[1]], indicator)

    if include_join_positions:
        chosen = [[*at, side.add_positions()] for side, at in zip(sides, chosen, strict=True)]
    left_input, right_input = (side.input(at) for side, at in zip(sides, chosen, strict=True))
    table, pairs, left_only = _core.janitor_join(engine, left_input, right_input, _STRETCHES[how], keep)
    unmatched_right = pairs + left_only
    paddings = slice(unmatched_right, table.rows), slice(pairs, unmatched_right)
    sources = [
        (side.array(i), pad) for side, at, pad in zip(sides, chosen, paddings, strict=True) for i in at
    ]
    arrays = [_results.joined(like, table, at, padding) for at, (like, padding) in enumerate(sources)]
    if indicator:
        arrays.append(_results.indicator(pairs, left_only, table.rows - unmatched_right))
    index = pd.RangeIndex(table.rows)
    if include_join_positions:
        codes = [arrays.pop(len(chosen[0]) - 1), arrays.pop(len(sources) - 2)]
        index = pd.MultiIndex([pd.RangeIndex(side.rows) for side in sides], codes, verify_integrity=False)
    return assemble(arrays, labels, index)


@coding_memory_errors()
def get_join_indices(
    df: pd.DataFrame,
    right: pd.DataFrame | pd.Series,
    *conditions: Condition,
    keep: str = "all",
    use_numba: bool | None = None,
    force: bool = False,
    return_building_blocks: bool = False,
    join_algorithm: str = "default",
) -> dict[str, Any]:
    """The positions of the inner join's pairs, as `left_index` and `right_index`.

    With `return_building_blocks`, `left_index[i]` matches exactly `right_index[starts[i]:ends[i]]`, and
    `keep` has no effect.
    """
    engine, sides = _arguments.bind(df, right, conditions, force, join_algorithm)
    _arguments.choose("keep", keep, _KEEP)
    _arguments.require("return_building_blocks", return_building_blocks, bool)
    keys = [side.key_table() for side in sides]
    if return_building_blocks:
        blocks = _core.janitor_blocks(engine, *keys)
        return dict(zip(("left_index", "right_index", "starts", "ends"), blocks, strict=True))
    left_input, right_input = (_core.Input(k, k.arrange(k.rows, [(ROW_NUMBERS, "", COMPUTED)])) for k in keys)
    table, _, _ = _core.janitor_join(engine, left_input, right_input, _STRETCHES["inner"], keep)
    return {"left_index": table.values(0).view(np.int64), "right_index": table.values(1).view(np.int64)}


@coding_memory_errors()
def join_agg(
    df: pd.DataFrame,
    right: pd.DataFrame | pd.Series,
    *conditions: Condition,
    aggfunc: list[tuple[Hashable, str]],
    force: bool = False,
    reverse: bool = False,
    return_matched: bool = True,
    join_algorithm: str = "default",
) -> pd.DataFrame:
    """Aggregates the matches of each left row, or with `reverse` of each right row, indexed by position.

    `aggfunc` lists `(column, function)`; a function is sum, prod, min, max, count or size.
    `return_matched` adds an index level that tells whether the row has a match.
    """
    engine, sides = _arguments.bind(df, right, conditions, force, join_algorithm)
    _arguments.require("reverse", reverse, bool)
    _arguments.require("return_matched", return_matched, bool)
    target, source = sides[::-1] if reverse else sides
    requests = _arguments.aggregates(source, aggfunc)
    picked = source.input(list({at for at, request in requests.values() if request.carried_columns}))
    aggregates = [request for _, request in requests.values()]
    table = _core.janitor_aggregate(engine, target.key_table(), picked, aggregates, reverse)
    arrays = [
        _results.aggregated(source.array(position), function, table, at)
        for at, ((_, function), (position, _)) in enumerate(requests.items())
    ]
    matches, rows = (table.values(len(arrays) + i).view(np.int64) for i in range(2))
    index = pd.Index(rows, copy=False)
    if return_matched:
        levels = [index, pd.Index([False, True])]
        codes = [_arguments.counting(len(rows)), (matches > 0).view(np.int8)]
        index = pd.MultiIndex(levels, codes, names=[None, "matched"], verify_integrity=False)
    labels = [
        (*(label if isinstance(label, tuple) else [str(label)]), function) for label, function in requests
    ]
    return assemble(arrays, pd.MultiIndex.from_tuples(labels), index)


def register() -> None:
    """Makes `DataFrame.conditional_join` and `DataFrame.join_agg` these functions. Import pyjanitor first."""
    pd.DataFrame.conditional_join = conditional_join
    pd.DataFrame.join_agg = join_agg
