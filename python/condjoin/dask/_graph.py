"""The task graph of one call. It is fixed before any row is read: the placement is itself a task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd

from condjoin import _core
from condjoin.dask._exchange import Tasks
from condjoin.dask._stack import stack
from condjoin.dask._tasks import Broadcast, Job, first_ids, limit, validate


class Graph(Tasks):
    """`meetings` are pairs of left and right rows, and every matching pair is in exactly one of them."""

    def __init__(self, job: Job, left: Any, right: Any, cells: int | None, numbered: bool) -> None:
        """`cells` is None for a broadcast. It streams the left side, unless its rows must be `numbered`."""
        super().__init__()
        self.job, self.meta, self.shuffled = self.constant(job), job.meta, cells is not None
        lefts = self.partitions(left)
        rights = self.partitions(right) if isinstance(right, dd.DataFrame) else [self.constant(right)]
        self.divisions = left.divisions if left.npartitions == len(lefts) else None
        if cells is None and len(rights) > 1:
            rights = [self.add(stack, rights, job.shapes[1])]
        sides = (lefts, rights)
        self.starts = [self.add(first_ids, [self.add(len, part) for part in parts]) for parts in sides]
        if cells is None and not numbered:
            self.starts[0] = None
        self.homes = [[[part, self.starts[s], i] for i, part in enumerate(sides[s])] for s in (0, 1)]
        if cells is None:
            whole = self.add(Broadcast, self.job, self.homes[1][0])
            self.meetings = [(home, whole) for home in self.homes[0]]
            return
        samples = [[self.run(Job.sample, s, part, len(sides[s]), cells) for part in sides[s]] for s in (0, 1)]
        placement = self.run(Job.place, samples, cells)
        sent = [[self.run(Job.scatter, s, home, placement) for home in self.homes[s]] for s in (0, 1)]
        self.meetings = list(zip(self.exchange(sent[0], cells), self.exchange(sent[1], cells), strict=True))

    def run(self, method: Any, *arguments: Any) -> Any:
        return self.add(method, self.job, *arguments)

    def _send_home(self, side: int, method: Any, sources: Sequence[Any], *arguments: Any) -> list[Any]:
        """Each input partition of one side, with what `method` sends it from all the sources."""
        sent = [
            self.run(method, *source, i, *arguments, self.starts[side]) for i, source in enumerate(sources)
        ]
        return list(zip(self.homes[side], self.exchange(sent, len(self.homes[side])), strict=True))

    def _counts(self) -> list[Any]:
        return [self.run(Job.count, *meeting) for meeting in self.meetings]

    def count(self) -> Any:
        return self.delayed([self.add(sum, self._counts())])[0]

    def join_agg(self) -> Any:
        pairs = self._send_home(0, Job.aggregate_partly, self.meetings) if self.shuffled else self.meetings
        method = Job.merge if self.shuffled else Job.aggregate
        return self.frame([self.run(method, *pair) for pair in pairs], self.meta, self.divisions)

    def join(
        self, request: _core.JoinRequest, positions: bool, max_rows: int | None, merged: list[Any]
    ) -> Any:
        meetings, lists_pairs = self.meetings, request.lists_all_pairs
        keeps_unmatched = [request.keeps_unmatched(side) for side in (0, 1)]
        checks = []
        for side in (side for side in (0, 1) if request.allows_one_match(side)):
            tallies = self._send_home(side, Job.tally, meetings, side)
            checks.append(self.add(any, [self.add(validate, side, packets) for _, packets in tallies]))
        if max_rows is not None and lists_pairs:
            checks.append(self.add(limit, self._counts(), max_rows, "at least " * any(keeps_unmatched)))
        if self.shuffled and not lists_pairs:
            meetings = self._send_home(0, Job.nominate, meetings, request.selects_left_rows)
        # A row that is in several meetings is known to be unmatched only once they have all reported.
        spread = (self.shuffled and lists_pairs, True)
        deferred = [side for side in (0, 1) if keeps_unmatched[side] and spread[side]]
        parts = [self.run(Job.join, *meeting, deferred, *checks) for meeting in meetings]
        sources = [(part,) for part in parts]
        for side in deferred:
            parts += [
                self.run(Job.unmatched, side, *pair)
                for pair in self._send_home(side, Job.shown, sources, side)
            ]
        checks = (
            [] if max_rows is None else [self.add(limit, [self.add(len, p) for p in parts], max_rows, "")]
        )
        parts = [self.run(Job.finish, part, positions, merged, *checks) for part in parts]
        return self.frame(parts, self.meta, self.divisions if request.keeps_left_rows_apart else None)
