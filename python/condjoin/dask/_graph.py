"""The task graph of one call. It is fixed before any row is read: the placement is itself a task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd

from condjoin import _core, _request
from condjoin.dask._exchange import constant, exchange, later, to_frame
from condjoin.dask._tasks import Broadcast, Job, first_ids, stack


class Graph:
    """`meetings` are pairs of left and right rows, and every matching pair is in exactly one of them."""

    def __init__(self, job: Job, left: Any, right: Any, cells: int | None, numbered: bool) -> None:
        """`cells` is None for a broadcast. It streams the left side, unless its rows must be `numbered`."""
        self.job, self.meta, self.shuffled = constant(job), job.meta, cells is not None
        lefts = left.to_delayed()
        rights = right.to_delayed() if isinstance(right, dd.DataFrame) else [constant(right)]
        self.divisions = left.divisions if left.npartitions == len(lefts) else None
        if cells is None and len(rights) > 1:
            rights = [later(stack, rights, constant(job.shapes[1]))]
        self.starts = [later(first_ids, [later(len, part) for part in parts]) for parts in (lefts, rights)]
        if cells is None and not numbered:
            self.starts[0] = None
        self.homes = [
            [(part, starts, number) for number, part in enumerate(parts)]
            for parts, starts in zip((lefts, rights), self.starts, strict=True)
        ]
        if cells is None:
            whole = later(Broadcast, self.job, self.homes[1][0])
            self.meetings = [(home, whole) for home in self.homes[0]]
            return
        samples = [
            [self.job.sample(side, part, len(parts), cells) for part in parts]
            for side, parts in enumerate((lefts, rights))
        ]
        placement = self.job.place(samples, cells)
        sent = [[self.job.scatter(side, home, placement) for home in self.homes[side]] for side in (0, 1)]
        self.meetings = list(zip(exchange(sent[0], cells), exchange(sent[1], cells), strict=True))

    def _send_home(self, side: int, task: Any, sources: Sequence[Any], *arguments: Any) -> list[Any]:
        """What `task` sends from all the sources to each input partition of one side."""
        sent = [task(*source, i, *arguments, self.starts[side]) for i, source in enumerate(sources)]
        return exchange(sent, len(self.homes[side]))

    def _counts(self) -> list[Any]:
        return [self.job.count(*meeting) for meeting in self.meetings]

    def count(self) -> Any:
        return later(sum, self._counts())

    def join_agg(self) -> Any:
        if self.shuffled:
            received = self._send_home(0, self.job.aggregate_partly, self.meetings)
            parts = [self.job.merge(*pair) for pair in zip(self.homes[0], received, strict=True)]
        else:
            parts = [self.job.aggregate(*meeting) for meeting in self.meetings]
        return to_frame(parts, self.meta, self.divisions)

    def join(self, options: dict[str, Any], merged: Sequence[Any]) -> Any:
        job, parsed, max_rows = self.job, _request.options(**options), options["max_rows"]
        keeps_unmatched, validated, lists_pairs = _core.join_traits(parsed)
        checks = [
            later(
                any,
                [job.validate(side, got) for got in self._send_home(side, job.tally, self.meetings, side)],
            )
            for side in (0, 1)
            if validated[side]
        ]
        if max_rows is not None and lists_pairs:
            checks.append(job.limit(self._counts(), max_rows, "at least " * any(keeps_unmatched)))
        meetings = self.meetings
        if self.shuffled and not lists_pairs:
            best = self._send_home(0, job.nominate, meetings, "any" if parsed.left_only else options["keep"])
            meetings = list(zip(self.homes[0], best, strict=True))
        # A row that is in several meetings is known to be unmatched only once they have all reported.
        spread = (self.shuffled and lists_pairs, True)
        deferred = [side for side in (0, 1) if keeps_unmatched[side] and spread[side]]
        parts = [job.join(*meeting, deferred, *checks) for meeting in meetings]
        sources = [(part,) for part in parts]
        for side in deferred:
            shown = self._send_home(side, job.shown, sources, side)
            parts += [job.unmatched(side, *pair) for pair in zip(self.homes[side], shown, strict=True)]
        checks = [] if max_rows is None else [job.limit([later(len, part) for part in parts], max_rows, "")]
        parts = [job.finish(part, options["positions"], merged, *checks) for part in parts]
        return to_frame(parts, self.meta, self.divisions if parsed.left_only else None)
