"""Runs a job: takes what it can from the cache, and has the engine compute the rest."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from condjoin import _core
from condjoin._parameters import Params, for_job
from condjoin.errors import CondjoinWarning, Error, FileError, TooLargeError
from condjoin.files.inputs import Inputs, Progress
from condjoin.files.listing import check_outputs_apart
from condjoin.files.outputs import Output, Outputs, is_folder, is_stream, writing
from condjoin.files.pending import PendingFile
from condjoin.jobs.report import ListReport, SectionReport

if TYPE_CHECKING:
    from condjoin.jobs.cache import Cache

# Each holds a file or two open, and macOS allows a process 256.
_SECTIONS_AT_ONCE = 100


def load(
    path: str | os.PathLike[str], out_dir: str | os.PathLike[str] = "", params: Params = None
) -> _core.Job:
    try:
        with open(os.fspath(path), "rb") as file:
            text = file.read(_core.MAX_JOB_BYTES + 1)
    except OSError as error:
        detail = f"The job {os.fspath(path)} cannot be read: {error.strerror}. Give the path of a YAML file."
        raise FileError("source-file-unreadable", detail) from error
    return _core.Job.parse(text, os.fsencode(path), os.fsencode(out_dir), {"params": for_job(params)})


def read_list(comparator_file: Any) -> _core.Table:
    """A list's identifiers, through a job that has just that entry. The job's own source is never opened."""
    entry = {"column": "A", "comparison": "join", "comparator_file": comparator_file}
    job = _core.Job.from_tree({"template": {"source": {"local": "-", "reindex": [entry]}, "output": "-"}})
    with opened_inputs(lambda label, share: None) as inputs:
        for source in job.sections[0].sources():
            inputs.verify(source)
        identifiers = job.first_list(inputs)
        inputs.check_unchanged()
    return identifiers


@contextmanager
def opened_inputs(progress: Progress) -> Iterator[Inputs]:
    with closing(Inputs(progress)) as inputs:
        try:
            yield inputs
        except (Error, MemoryError) as error:
            if isinstance(error, MemoryError) and getattr(error, "code", "out-of-memory") == "out-of-memory":
                detail = (
                    "The rows that a join or a list must hold do not fit in memory. Keep fewer columns with "
                    "`select`, or run the join with --workers, which spills to disk."
                )
                raise TooLargeError("out-of-memory", detail) from error
            # A file that changes looks damaged, and the change is the cause to name.
            inputs.check_unchanged()
            raise


def notes_on(job: _core.Job) -> list[str]:
    ignored = ", ".join(job.ignored_keys)
    return [f"Ignored Tablassert's knowledge-graph keys: {ignored}."] if ignored else []


def run_job(
    job: _core.Job,
    use_cache: bool,
    progress: Progress = lambda label, share: None,
    show_table: Callable[[bytes], None] = lambda text: None,
) -> list[SectionReport]:
    """`show_table` gets, as CSV, the first rows of a section whose format is `table`."""
    with opened_inputs(progress) as inputs:
        run = _Run(job, inputs, _open_cache() if use_cache else None)
        waiting = [number for number in range(len(run.sections)) if not run.restore(number)]
        for first in range(0, len(waiting), _SECTIONS_AT_ONCE):
            run.compute(waiting[first : first + _SECTIONS_AT_ONCE], show_table)
    return [run.reports[number] for number in sorted(run.reports)]


def _open_cache() -> Cache | None:
    from condjoin.jobs.cache import Cache

    return cache if (cache := Cache()).prepare() else None


class _Run:
    """Sections are known by their numbers in the job, from 0."""

    def __init__(self, job: _core.Job, inputs: Inputs, cache: Cache | None) -> None:
        self.job, self.sections, self.inputs, self.cache = job, job.sections, inputs, cache
        self.reports: dict[int, SectionReport] = {}
        pinned = {
            (*source.paths, source.sha256): source
            for section in self.sections
            for source in section.sources()
        }
        for source in pinned.values():
            inputs.verify(source)
        paths = {path for source in pinned.values() for path in source.paths}
        check_outputs_apart([section.output for section in self.sections], paths)

    def _cache_key(self, number: int) -> str | None:
        """None for a section that is not cached. The first call for a file reads all of it."""
        section = self.sections[number]
        path = section.output
        # A zip archive holds the output's name.
        if is_stream(path) or is_folder(path) or section.compression == "zip":
            return None
        return section.cache_key(self.inputs.digest)

    def restore(self, number: int) -> bool:
        """Whether the section's output could be copied from the cache."""
        section = self.sections[number]
        if not self.cache or not (key := self._cache_key(number)):
            return False
        with writing(section.output), closing(PendingFile(section.output)) as pending:
            if (plain_report := self.cache.restore(key, pending.file)) is None:
                return False
            self.inputs.check_unchanged()
            pending.commit()
        self._report(number, plain_report, cached=True)
        return True

    def compute(self, numbers: list[int], show_table: Callable[[bytes], None]) -> None:
        with closing(Outputs(self.inputs.table_metadata)) as outputs:
            for number in numbers:
                outputs.add(number, self.sections[number])
            plain_reports = self.job.run(numbers, self.inputs, outputs)
            self.inputs.check_unchanged()
            outputs.finish()
            for number, plain_report in zip(numbers, plain_reports, strict=True):
                output = outputs.by_section[number]
                self._report(number, plain_report, cached=False)
                if isinstance(output, Output):
                    if (preview := output.preview()) is not None:
                        show_table(preview)
                    if output.pending and self.cache and (key := self._cache_key(number)):
                        self.cache.store(key, plain_report, output.pending.file)
                output.commit()

    def _report(self, number: int, plain_report: dict[str, Any], cached: bool) -> None:
        section = self.sections[number]
        self.reports[number] = SectionReport(
            section.name,
            section.output,
            plain_report["rows_in"],
            plain_report["rows_out"],
            cached,
            [ListReport(*found) for found in plain_report["lists"]],
            [CondjoinWarning(*warning) for warning in plain_report["warnings"]],
            plain_report["notes"],
        )
