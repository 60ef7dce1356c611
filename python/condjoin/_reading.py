"""Reads what one request needs of its two tables, where they are scans."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from condjoin import _core
from condjoin._request import LEFT, RIGHT
from condjoin.frames import Frame, Scan

# By side, the columns whose values reach the result. None stands for all of them.
Carried = Mapping[int, Sequence[str] | None]
NOTHING_CARRIED: Carried = {LEFT: (), RIGHT: ()}


def carried_by(request: _core.JoinRequest) -> Carried:
    return {side: request.carried_columns(side) for side in (LEFT, RIGHT)}


def carried_into(wanted: Collection[str], result: _core.Table, sides: Sequence[Frame]) -> Carried:
    """The columns of `sides` from which the `wanted` columns of a result come."""
    carried: dict[int, list[str]] = {LEFT: [], RIGHT: []}
    for name, origin in zip(result.names, result.origins, strict=True):
        if name in wanted and origin.role is not _core.Role.COMPUTED:
            carried[origin.side].append(sides[origin.side].names[origin.position])
    return carried


class Reading:
    def __init__(self, request: _core.JoinRequest, carried: Carried, threads: int) -> None:
        self._request, self._carried, self._threads = request, carried, threads

    def needed(self, side: int, scan: Scan, other: Frame | None) -> Scan:
        """The scan without the columns that nothing uses, and the parts that the `other` side rules out."""
        if (carried := self._carried[side]) is not None:
            scan = scan.only([*self._request.key_columns(side), *carried])
        if other is None or not self._request.ignores_unmatched_rows(side):
            return scan
        return scan.matching(self._request.conditions, side, other, self._threads)

    def whole(self, side: int, source: Frame | Scan, other: Frame | None) -> Frame:
        return source if isinstance(source, Frame) else self.needed(side, source, other).read()

    def both(self, left: Frame | Scan, right: Frame | Scan) -> tuple[Frame, Frame]:
        """The side that has less to skip is read first, so that its keys can rule out parts of the other."""
        if isinstance(left, Frame) or (
            isinstance(right, Scan) and self._skippable_rows(LEFT, left) <= self._skippable_rows(RIGHT, right)
        ):
            first = self.whole(LEFT, left, None)
            return first, self.whole(RIGHT, right, first)
        first = self.whole(RIGHT, right, None)
        return self.whole(LEFT, left, first), first

    def _skippable_rows(self, side: int, scan: Scan) -> int:
        return scan.skippable_rows() if self._request.ignores_unmatched_rows(side) else 0
