"""The sections' outputs, written on a thread of their own."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, TYPE_CHECKING, Any

from condjoin import _core
from condjoin.errors import Error, FileError
from condjoin.files.compression import compressing
from condjoin.files.pending import PendingFile

if TYPE_CHECKING:
    from condjoin.files.folder_output import FolderOutput

# The engine waits when this many batches are still to be written.
_MOST_BATCHES_WAITING = 4

# Gives the table metadata of the section's source, for the formats that can hold it.
ReadMetadata = Callable[[_core.Source], dict[bytes, bytes] | None]


def is_folder(path: str) -> bool:
    return path.endswith("/")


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


class _LentFile(io.RawIOBase):
    """A file as a library sees it. pyarrow closes what it writes to, and asks a pipe for its position."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0
        # Then nothing more is written, so that a broken stream gets no ending that would make it look whole.
        self.is_abandoned = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        size = len(data) if self.is_abandoned else self._file.write(data)
        self._position += size
        return size


class Output:
    """One section's output. Rows may pass through a table writer and a compressor on their way."""

    def __init__(self, section: _core.Section, path: str) -> None:
        self._section, self._path = section, path
        self.pending: PendingFile | None = None  # unless it is a stream
        self._cleanup = contextlib.ExitStack()
        self._lent: _LentFile | None = None
        self._compressor = contextlib.ExitStack()
        self._table_writer: Any = None

    def open(self, read_metadata: ReadMetadata) -> None:
        with writing(self._section.output):
            self._file = self._open_file()
            self._lent = _LentFile(self._file)
            self._sink: Any = self._lent
            if compression := self._section.compression:
                name = os.path.splitext(os.path.basename(self._path))[0]
                self._sink = self._compressor.enter_context(compressing(self._lent, compression, name))
            self._table_writer = self._open_table_writer(read_metadata)

    def _open_file(self) -> IO[bytes]:
        path = self._path
        if not is_stream(path):
            self.pending = self._cleanup.enter_context(contextlib.closing(PendingFile(path)))
            return self.pending.file
        if self._section.format == "table":
            return io.BytesIO()
        if path in ("-", "/dev/stdout"):
            return sys.stdout.buffer
        return self._cleanup.enter_context(open(path, "wb"))

    def _open_table_writer(self, read_metadata: ReadMetadata) -> Any:
        """None for the formats that the engine writes as text."""
        section = self._section
        if section.format == "xlsx":
            from condjoin.files.workbook_writer import WorkbookWriter

            return WorkbookWriter(self._sink, section.has_names)
        if section.format in ("parquet", "arrow"):
            from condjoin.files.columnar_writer import ArrowWriter, ParquetWriter

            metadata = read_metadata(section.sources()[0]) if section.only_filters else None
            return (ParquetWriter if section.format == "parquet" else ArrowWriter)(self._sink, metadata)
        return None

    def write(self, rows: _core.Table | _core.TextBlocks) -> None:
        with writing(self._section.output):
            if isinstance(rows, _core.TextBlocks):
                rows.write_with(self._sink.write)
            else:
                self._table_writer.write(rows)

    def finish(self) -> None:
        """Completes the contents, but gives them no name yet."""
        with writing(self._section.output):
            for layer in (self._table_writer, self._compressor):
                if layer is not None:
                    layer.close()
            self._table_writer = None
            self._file.flush()

    def commit(self) -> None:
        if self.pending:
            with writing(self._section.output):
                self.pending.commit()

    def preview(self) -> bytes | None:
        """The CSV that the format `table` shows."""
        return self._file.getvalue() if isinstance(self._file, io.BytesIO) else None

    def close(self) -> None:
        """Discards whatever has not been committed."""
        if self._lent is not None:
            self._lent.is_abandoned = True
        with contextlib.suppress(OSError, ValueError), self._cleanup:
            if self._table_writer is not None:
                self._table_writer.abandon()
            self._compressor.close()


class Outputs:
    """What the engine writes to. Batches are written in the order in which they came."""

    def __init__(self, read_metadata: ReadMetadata) -> None:
        self.by_section: dict[int, Output | FolderOutput] = {}
        self._read_metadata = read_metadata
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Future[None]] = deque()

    def add(self, number: int, section: _core.Section) -> None:
        if is_folder(section.output):
            from condjoin.files.folder_output import FolderOutput

            self.by_section[number] = FolderOutput(section)
        else:
            self.by_section[number] = Output(section, section.output)
        self.by_section[number].open(self._read_metadata)

    def write(self, number: int, rows: _core.Table | _core.TextBlocks) -> None:
        self._waiting.append(self._thread.submit(self.by_section[number].write, rows))
        if len(self._waiting) > _MOST_BATCHES_WAITING:
            self._waiting.popleft().result()

    def finish(self) -> None:
        while self._waiting:
            self._waiting.popleft().result()
        for output in self.by_section.values():
            output.finish()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        for output in self.by_section.values():
            output.close()
