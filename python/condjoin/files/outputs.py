"""The sections' outputs, written on a thread of their own."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from condjoin import _core
from condjoin.errors import Error, FileError
from condjoin.files.pending import PendingFile
from condjoin.files.worker import Worker


def is_stream(path: str) -> bool:
    """Whether it is written as it goes: standard output, a pipe or a device."""
    return path in ("-", "/dev/stdout") or (os.path.exists(path) and not os.path.isfile(path))


@contextlib.contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except (Error, BrokenPipeError):
        raise
    except (OSError, ValueError, NotImplementedError) as error:
        cause = getattr(error, "strerror", None) or error
        detail = f"{path} cannot be written: {cause}. Check the folder, its free space and the format."
        raise FileError("output-unwritable", detail) from error


class _KeptOpen(io.RawIOBase):
    """pyarrow closes what it writes to, and asks a pipe for its position."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        self._position += (size := self._file.write(data))
        return size


class Output:
    def __init__(self, section: _core.Section) -> None:
        self.path = section.output
        self.pending: PendingFile | None = None
        self._cleanup = contextlib.ExitStack()
        self._compressor: Any = None
        self._tables: Any = None
        self._section = section
        self._sink: Any = None

    def open(self) -> None:
        section = self._section
        if not is_stream(self.path):
            self.pending = self._cleanup.enter_context(contextlib.closing(PendingFile(self.path)))
            self._file = self.pending.file
        elif section.format == "table":
            self._file = io.BytesIO()
        elif self.path in ("-", "/dev/stdout"):
            self._file = sys.stdout.buffer
        else:
            self._file = self._cleanup.enter_context(open(self.path, "wb"))  # noqa: SIM115
        self._sink = _KeptOpen(self._file)
        if section.compression:
            import pyarrow as pa

            self._sink = self._compressor = pa.CompressedOutputStream(self._sink, section.compression)
        if section.format == "xlsx":
            from condjoin.files.workbook import WorkbookWriter

            self._tables = WorkbookWriter(self._sink, section.has_names)
        elif section.format in ("parquet", "arrow"):
            from condjoin.files.columnar import ArrowWriter, ParquetWriter

            self._tables = (ParquetWriter if section.format == "parquet" else ArrowWriter)(self._sink)

    def write(self, rows: _core.Table | _core.TextBlocks) -> None:
        with writing(self.path):
            if isinstance(rows, _core.TextBlocks):
                rows.write_with(self._sink.write)
            else:
                self._tables.write(rows)

    def finish(self) -> None:
        """Completes the contents, but gives them no name yet."""
        with writing(self.path):
            for layer in (self._tables, self._compressor):
                if layer is not None:
                    layer.close()
            self._tables = self._compressor = None
            self._file.flush()

    def preview(self) -> bytes | None:
        return self._file.getvalue() if isinstance(self._file, io.BytesIO) else None

    def close(self) -> None:
        """Discards whatever has not been committed."""
        with contextlib.suppress(OSError, ValueError), self._cleanup:
            if self._tables is not None:
                self._tables.abandon()
            if self._compressor is not None:
                self._compressor.close()


class Outputs:
    def __init__(self) -> None:
        self.by_section: dict[int, Output] = {}
        self._worker = Worker(most_pending=2)

    def add(self, number: int, section: _core.Section) -> None:
        self.by_section[number] = Output(section)
        with writing(section.output):
            self.by_section[number].open()

    def write(self, number: int, rows: _core.Table | _core.TextBlocks) -> None:
        self._worker.submit(partial(self.by_section[number].write, rows))

    def finish(self) -> None:
        self._worker.stop()
        for output in self.by_section.values():
            output.finish()

    def close(self) -> None:
        self._worker.stop(cancel=True)
        for output in self.by_section.values():
            output.close()
