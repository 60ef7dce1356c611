"""An output that is a folder of files, part-00000.parquet and so on. It appears whole or not at all."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from condjoin import _core
from condjoin.errors import FileError
from condjoin.files.outputs import Output, ReadMetadata, writing

# The rows of a file wait in memory until there are this many, and then for one of the threads.
_PART_ROWS = 500_000
_MOST_THREADS = 4
_PART_NAME = re.compile(r"part-[0-9]{5,}\.[a-z]+")


class PendingFolder:
    """A hidden folder, `path`, that takes the place of the output. It replaces only files that it names."""

    def __init__(self, output: str) -> None:
        self._label, self._output = output, os.path.realpath(output)
        self._check_replaceable()
        self.path = os.path.join(os.path.dirname(self._output), f".condjoin-{os.urandom(8).hex()}.partial")
        self._replaced = f"{self.path}.old"
        os.makedirs(self.path)

    def _check_replaceable(self) -> None:
        for name in os.listdir(self._output) if os.path.exists(self._output) else ():
            if not _PART_NAME.fullmatch(name) or not os.path.isfile(os.path.join(self._output, name)):
                detail = f"The folder {self._label} has {name}, which would be lost. Name a new folder."
                raise FileError("output-unwritable", detail)

    def part_path(self, number: int, extension: str) -> str:
        return os.path.join(self.path, f"part-{number:05}.{extension}")

    def commit(self) -> None:
        self._check_replaceable()
        if os.path.exists(self._output):
            shutil.copymode(self._output, self.path)
            os.rename(self._output, self._replaced)
        os.rename(self.path, self._output)

    def close(self) -> None:
        """Discards it, unless it has been committed."""
        if os.path.exists(self._replaced) and not os.path.exists(self._output):
            os.rename(self._replaced, self._output)
        for leftover in (self.path, self._replaced):
            shutil.rmtree(leftover, ignore_errors=True)


class FolderOutput:
    """Tables are cut into files, which threads write side by side. Text has one header, so it is one file."""

    def __init__(self, section: _core.Section) -> None:
        self._section = section
        self._cleanup = contextlib.ExitStack()
        self._text: Output | None = None
        self._tables: list[_core.Table] = []
        self._parts = 0
        self._running: deque[Future[None]] = deque()
        self._thread_count = min(os.cpu_count() or 1, _MOST_THREADS)

    def open(self, read_metadata: ReadMetadata) -> None:
        self._read_metadata = read_metadata
        with writing(self._section.output):
            self._folder = self._cleanup.enter_context(
                contextlib.closing(PendingFolder(self._section.output))
            )
        self._threads = ThreadPoolExecutor(self._thread_count)
        self._cleanup.callback(self._threads.shutdown, cancel_futures=True)

    def _next_part(self) -> Output:
        part = Output(self._section, self._folder.part_path(self._parts, self._section.format))
        self._parts += 1
        return part

    def write(self, rows: _core.Table | _core.TextBlocks) -> None:
        if isinstance(rows, _core.TextBlocks):
            if self._text is None:
                self._text = self._cleanup.enter_context(contextlib.closing(self._next_part()))
                self._text.open(self._read_metadata)
            self._text.write(rows)
            return
        self._tables.append(rows)
        if sum(table.rows for table in self._tables) >= _PART_ROWS:
            self._start_part()

    def _start_part(self) -> None:
        if len(self._running) == self._thread_count:
            self._running.popleft().result()
        tables, self._tables = self._tables, []
        self._running.append(self._threads.submit(self._write_part, self._next_part(), tables))

    def _write_part(self, part: Output, tables: list[_core.Table]) -> None:
        with contextlib.closing(part):
            part.open(self._read_metadata)
            for table in tables:
                part.write(table)
            part.finish()
            part.commit()

    def finish(self) -> None:
        if self._text:
            self._text.finish()
            self._text.commit()
        if self._tables:
            self._start_part()
        while self._running:
            self._running.popleft().result()

    def commit(self) -> None:
        with writing(self._section.output):
            self._folder.commit()

    def close(self) -> None:
        self._cleanup.close()
