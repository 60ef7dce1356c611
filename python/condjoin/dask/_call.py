"""The first step of every lazy call: checking its arguments, and keeping only the columns that it needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd
import pandas as pd

import condjoin
from condjoin import _core, _request
from condjoin._index import WHOSE
from condjoin._options import thread_count, whole_number
from condjoin._parameters import Params, portable
from condjoin._request import LEFT, RIGHT, By, Columns, On
from condjoin.dask._graph import Graph
from condjoin.dask._meta import shape_of
from condjoin.dask._tasks import Recipe
from condjoin.errors import InvalidTypeError, InvalidValueError
from condjoin.frames import adapt
from condjoin.frames.pandas import PandasFrame

_TYPED_BY = 1000  # the rows of a local table that give its object columns their types
_MOST_SHARDS = 1 << 20


class Call:
    """The two sides of a call, cut down to the columns that it needs."""

    def __init__(
        self, left: Any, right: Any, on: On, by: By, nulls_equal: bool, params: Params, threads: int | None
    ) -> None:
        self.tables = [left, right]
        local = not isinstance(right, dd.DataFrame)
        shapes = [shape_of(left, WHOSE[LEFT]), right if local else shape_of(right, WHOSE[RIGHT])]
        self.frames = [adapt(shape, whose) for shape, whose in zip(shapes, WHOSE, strict=True)]
        params = portable(params)
        self.conditions = _request.conditions(on, by, nulls_equal, self.frames[RIGHT].names, params)
        self.on = _request.listed(on)
        self.settings: dict[str, Any] = {
            "by": by,
            "nulls_equal": nulls_equal,
            "params": params,
            "threads": thread_count(threads) or 1,
        }

    def names(self, side: int, columns: Columns, index_levels: bool = False) -> list[str]:
        frame = self.frames[side]
        return [frame.names[at] for at in frame.select(columns, index_levels)]

    def narrow(
        self, request: _core.JoinRequest, left_names: Sequence[Any], right_names: Sequence[Any]
    ) -> Recipe:
        """Keeps the key columns and these. `index` then gives the errors and the dtypes of the local call."""
        needed = [*request.key_columns(LEFT), *left_names], [*request.key_columns(RIGHT), *right_names]
        for side, (table, frame) in enumerate(zip(self.tables, self.frames, strict=True)):
            positions = sorted(frame.select(needed[side]))
            if isinstance(table, (dd.DataFrame, pd.DataFrame)) and isinstance(frame, PandasFrame):
                self.tables[side] = _narrowed(table, frame, positions)
            else:
                left = self.frames[LEFT]
                self.tables[side] = left.build(frame.payload(positions, RIGHT, left), (left, frame))
        left, right = self.tables
        typed = right.head(_TYPED_BY) if isinstance(right, pd.DataFrame) else shape_of(right, WHOSE[RIGHT])
        self.index = condjoin.Index(typed, self.on, **self.settings)
        return Recipe(self.on, self.settings, [shape_of(left, WHOSE[LEFT]), typed.iloc[:0].copy()])

    def graph(
        self, recipe: Recipe, broadcast: bool | None, shards: int | None, numbered: bool = False
    ) -> Graph:
        left, right = self.tables
        if shards is not None and whole_number("npartitions", shards, 1) > _MOST_SHARDS:
            raise InvalidValueError(
                "option-invalid", f"npartitions is {shards}. Give at most {_MOST_SHARDS:,}."
            )
        if broadcast not in (None, True, False):
            raise InvalidTypeError("option-invalid", f"broadcast is {broadcast!r}. Give True, False or None.")
        right_parts = right.npartitions if isinstance(right, dd.DataFrame) else 1
        if broadcast or (broadcast is None and right_parts == 1 and shards is None):
            return Graph(recipe, left, right, None, numbered)
        return Graph(recipe, left, right, int(shards or left.npartitions + right_parts), numbered)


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
