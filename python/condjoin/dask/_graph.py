"""The task graph of one call. It is fixed before any row is read: the placement is itself a task.

1. Rows meet: each left partition with the whole right side in a broadcast, or shard by shard in a shuffle.
2. A task for each meeting joins its rows.
3. What concerns a row as a whole, such as its best match or whether it has any, is settled in the row's home:
   the partition that it came from. A row that is in a single meeting need not go home for its picks, unless
   the result has to be in the order of the homes.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import getitem
from typing import Any

import dask.dataframe as dd

from condjoin import _core
from condjoin._request import LEFT, RIGHT
from condjoin.dask._exchange import Tasks
from condjoin.dask._picking import Picking
from condjoin.dask._stack import stack
from condjoin.dask._tasks import Broadcast, Recipe, first_ids, limit, validate


class Graph(Tasks):
    """`meetings` are pairs of left and right rows, and every matching pair is in exactly one of them."""

    def __init__(self, recipe: Recipe, left: Any, right: Any, shards: int | None, numbered: bool) -> None:
        """`shards` is None for a broadcast. It streams the left side, unless its rows must be `numbered`."""
        super().__init__()
        self.recipe, self.meta, self.shuffled = self.constant(recipe), recipe.meta, shards is not None
        lefts = self.partitions(left)
        rights = self.partitions(right) if isinstance(right, dd.DataFrame) else [self.constant(right)]
        self.divisions = left.divisions if left.npartitions == len(lefts) else None
        if shards is None and len(rights) > 1:
            rights = [self.add(stack, rights, recipe.shapes[RIGHT])]
        sides = (lefts, rights)
        self.starts = [self.add(first_ids, [self.add(len, part) for part in parts]) for parts in sides]
        if shards is None and not numbered:
            self.starts[LEFT] = None
        self.homes = [[[part, self.starts[s], i] for i, part in enumerate(sides[s])] for s in (LEFT, RIGHT)]
        if shards is None:
            whole = self.add(Broadcast, self.recipe, self.homes[RIGHT][0])
            self.meetings = [(home, whole) for home in self.homes[LEFT]]
            return
        samples = [
            [self.run(Recipe.sample, s, part, len(sides[s]), shards) for part in sides[s]]
            for s in (LEFT, RIGHT)
        ]
        placement = self.run(Recipe.place, samples, shards)
        sent = [
            [self.run(Recipe.scatter, s, home, placement) for home in self.homes[s]] for s in (LEFT, RIGHT)
        ]
        self.meetings = list(
            zip(self.exchange(sent[LEFT], shards), self.exchange(sent[RIGHT], shards), strict=True)
        )

    def run(self, method: Any, *arguments: Any) -> Any:
        """A task that calls a method of the recipe."""
        return self.add(method, self.recipe, *arguments)

    def _send_home(self, side: int, method: Any, sources: Sequence[Any], *arguments: Any) -> list[Any]:
        """Each input partition of one side, with what `method` sends it from all the sources."""
        sent = [self.run(method, *source, *arguments, self.starts[side]) for source in sources]
        return self._deliver(side, sent)

    def _deliver(self, side: int, sent: list[Any]) -> list[Any]:
        return list(zip(self.homes[side], self.exchange(sent, len(self.homes[side])), strict=True))

    def _counts(self) -> list[Any]:
        return [self.run(Recipe.count, *meeting) for meeting in self.meetings]

    def count(self) -> Any:
        return self.delayed([self.add(sum, self._counts())])[0]

    def join_agg(self, can_merge: bool) -> Any:
        """Shards send each left partition their unfinished aggregates or, failing that, its matching rows."""
        method: Any
        if not self.shuffled:
            pairs, method = self.meetings, Recipe.aggregate
        elif can_merge:
            pairs, method = self._send_home(LEFT, Recipe.aggregate_partly, self.meetings), Recipe.merge
        else:
            pairs, method = self._send_home(LEFT, Recipe.send_matched, self.meetings), Recipe.aggregate
        return self.frame([self.run(method, *pair) for pair in pairs], self.meta, self.divisions)

    def _joined(
        self, request: _core.JoinRequest, picking: Picking, dropped: list[int], checks: list[Any]
    ) -> list[Any]:
        """The parts of a join's result, without the unmatched rows of the sides in `dropped`."""
        joining: Any = Recipe.join
        meetings = self.meetings
        if self.shuffled and picking.needs_whole_groups:
            numbered = [(*meeting, number) for number, meeting in enumerate(meetings)]
            meetings, joining = self._send_home(LEFT, Recipe.settle, numbered), Recipe.join_settled
        elif self.shuffled and not request.lists_all_pairs:
            if not request.keeps_left_rows_apart and not request.keeps_unmatched(LEFT):
                return self._joined_in_shards(dropped, checks)
            meetings = self._send_home(LEFT, Recipe.nominate, meetings)
        return [self.run(joining, *meeting, dropped, *checks) for meeting in meetings]

    def _joined_in_shards(self, dropped: list[int], checks: list[Any]) -> list[Any]:
        """A part for each shard, and then one for each left home, with its rows that were copied."""
        results = [
            self.run(Recipe.join_or_nominate, *meeting, dropped, self.starts[LEFT], *checks)
            for meeting in self.meetings
        ]
        in_shards = [self.select(getitem, result, 0) for result in results]
        homes = self._deliver(LEFT, [self.select(getitem, result, 1) for result in results])
        return in_shards + [self.run(Recipe.join_nominated, *home, dropped) for home in homes]

    def join(
        self,
        request: _core.JoinRequest,
        picking: Picking,
        positions: bool,
        max_rows: int | None,
        merged: list[Any],
    ) -> Any:
        meetings, lists_pairs = self.meetings, request.lists_all_pairs
        keeps_unmatched = [request.keeps_unmatched(side) for side in (LEFT, RIGHT)]
        checks = []  # tasks that raise or pass; the result's tasks depend on them
        for side in filter(request.allows_one_match, (LEFT, RIGHT)):
            match_counts = self._send_home(side, Recipe.report_counts, meetings, side)
            checks.append(self.add(any, [self.add(validate, side, inbox) for _, inbox in match_counts]))
        if max_rows is not None and lists_pairs:
            precision = "at least " if any(keeps_unmatched) else ""
            checks.append(self.add(limit, self._counts(), max_rows, precision))
        # A row that is in several meetings is known to be unmatched only once they have all reported.
        spread = {LEFT: self.shuffled and lists_pairs, RIGHT: True}
        deferred = [side for side in (LEFT, RIGHT) if keeps_unmatched[side] and spread[side]]
        parts = self._joined(request, picking, deferred, checks)
        sources = [(part,) for part in parts]
        for side in deferred:
            parts += [
                self.run(Recipe.unmatched, side, *pair)
                for pair in self._send_home(side, Recipe.shown, sources, side)
            ]
        checks = (
            [] if max_rows is None else [self.add(limit, [self.add(len, p) for p in parts], max_rows, "")]
        )
        parts = [self.run(Recipe.finish, part, positions, merged, *checks) for part in parts]
        return self.frame(parts, self.meta, self.divisions if request.keeps_left_rows_apart else None)
