"""Runs job files. The rest of this package is imported only when one is run."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from condjoin.errors import coding_memory_errors, warn

if TYPE_CHECKING:
    from condjoin._parameters import Params
    from condjoin.jobs.report import SectionReport


@coding_memory_errors()
def run(
    job_path: str | os.PathLike[str],
    *,
    out_dir: str | os.PathLike[str] = "",
    cache: bool = True,
    params: Params = None,
) -> list[SectionReport]:
    """Runs a job file, and returns a report for each section: see docs/jobs.md.

    Relative outputs go under `out_dir`. With `cache`, a section whose inputs and steps are unchanged is
    copied from the run cache. `params` replace the job's own.
    """
    from condjoin.jobs.runner import load, notes_on, run_job

    job = load(job_path, out_dir, params)
    reports = run_job(job, cache)
    reports[0].notes.extend(notes_on(job))
    for report in reports:
        for warning in report.warnings:
            warn(warning.code, warning.detail)
    return reports
