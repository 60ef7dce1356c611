"""Messages and progress, on standard error. Rich is imported only for a slow run."""

from __future__ import annotations

import sys
import time
from typing import Any

from condjoin.errors import printable
from condjoin.jobs.report import SectionReport

_PATIENCE_SECONDS = 0.5


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def summarize(report: SectionReport, named: bool, quiet: bool) -> None:
    lead = f"{report.name}: " if named else ""
    for warning in report.warnings:
        tell(f"{lead}warning: {warning}")
    if quiet:
        return
    for note in report.notes:
        tell(lead + note)
    for found in report.lists:
        if found.never_seen:
            more = ", ..." if found.never_seen > len(found.first_never_seen) else ""
            tell(
                f"{lead}{found.never_seen:,} of {found.identifiers:,} identifiers never seen in column "
                f"{found.column}: {', '.join(map(repr, found.first_never_seen))}{more}"
            )
    place = "" if report.output == "-" else f" -> {report.output}"
    tell(
        f"{lead}{report.rows_in:,} rows in, {report.rows_out:,} rows out{place}{' (cached)' * report.cached}"
    )


class ProgressBar:
    """Appears on standard error, if that is a terminal, once the work has proved slow."""

    def __init__(self, enabled: bool) -> None:
        self._from = time.monotonic() + _PATIENCE_SECONDS if enabled and sys.stderr.isatty() else float("inf")
        self._bar: Any = None

    def update(self, label: str, share: float) -> None:
        if time.monotonic() < self._from:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._task = self._bar.add_task("", total=None)
            self._bar.start()
        self._bar.update(
            self._task, description=printable(label), completed=min(share, 0.999), total=1 if share else None
        )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
