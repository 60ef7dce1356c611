"""What a section did."""

from __future__ import annotations

from typing import NamedTuple

from condjoin.errors import CondjoinWarning


class ListReport(NamedTuple):
    """What one `join` or `antijoin` entry met."""

    column: str
    identifiers: int
    never_seen: int
    first_never_seen: list[str]


class SectionReport(NamedTuple):
    name: str
    output: str
    rows_in: int
    rows_out: int
    cached: bool
    lists: list[ListReport]
    warnings: list[CondjoinWarning]
    notes: list[str]
