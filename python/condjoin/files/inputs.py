"""A job's sources, opened for the engine as often as it asks."""

from __future__ import annotations

import codecs
import contextlib
import io
import os
import sys
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from condjoin import _core
from condjoin.errors import Error, FileError, InvalidValueError
from condjoin.files.settings import MIB

if TYPE_CHECKING:
    from condjoin.files.columnar_reader import ColumnarFile

# Gets a source's label and the share of it that has been read in this pass, or 0 if that is not known.
Progress = Callable[[str, float], None]


def blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, MIB), b"")


@contextlib.contextmanager
def _reading(source: _core.Source) -> Iterator[None]:
    try:
        yield
    except (Error, MemoryError):
        raise
    except UnicodeError as error:
        detail = (
            f"{source.label} is not {source.encoding} text. Name its encoding with `encoding` (--encoding)."
        )
        raise InvalidValueError("text-encoding", detail) from error
    except (OSError, ValueError, LookupError, NotImplementedError) as error:
        detail = (
            f"{source.label} cannot be read as {source.kind}: {error}. Check the file, or `kind` (--kind)."
        )
        raise FileError("source-file-unreadable", detail) from error


def _stamp_of(path: str) -> tuple[int, ...] | None:
    """What differs after a file is written to, replaced or deleted."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class _OpenText:
    """One pass of the engine over a source's text. `size` is 0 if it is not known."""

    def __init__(self, source: _core.Source, file: Any, size: int, progress: Progress) -> None:
        self._source, self._file, self._size, self._progress = source, file, size, progress
        self.close = file.close

    def readinto(self, buffer: memoryview) -> int:
        with _reading(self._source):
            self._progress(self._source.label, self._file.tell() / self._size if self._size else 0)
            return int(self._file.readinto(buffer))


class Inputs:
    """What cannot be read twice, or needs converting, goes to a temporary file once."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._scratch = contextlib.ExitStack()
        # By the source's path, and by the options that matter.
        self._local: dict[str, str] = {}
        self._stamps: dict[str, tuple[int, ...] | None] = {}
        self._digests: dict[str, str] = {}
        self._plain: dict[tuple[str, str | None], str] = {}
        self._sheets: dict[tuple[str, str | None, bool], tuple[str, _core.StoredCells]] = {}
        self._columnar: dict[tuple[str, str], ColumnarFile] = {}

    def close(self) -> None:
        self._scratch.close()

    def _temporary(self) -> IO[bytes]:
        import tempfile

        return self._scratch.enter_context(tempfile.NamedTemporaryFile(prefix="condjoin-"))

    def local_path(self, source: _core.Source) -> str:
        """A regular file with the source's bytes."""
        if source.path not in self._local:
            with _reading(source):
                is_regular = source.path != "-" and os.path.isfile(source.path)
                if is_regular:
                    self._stamps[source.path] = _stamp_of(source.path)
                self._local[source.path] = source.path if is_regular else self._copy(source)
        return self._local[source.path]

    def _copy(self, source: _core.Source) -> str:
        copy = self._temporary()
        if source.is_url:
            from condjoin.files.download import download

            download(source, copy)
        elif source.path == "-":
            copy.writelines(blocks_of(sys.stdin.buffer))
        else:
            with open(source.path, "rb") as file:
                copy.writelines(blocks_of(file))
        copy.flush()
        return str(copy.name)

    def check_unchanged(self) -> None:
        """Raises if a file is not as it was when it was first opened. Most are read more than once."""
        for path, stamp in self._stamps.items():
            if _stamp_of(path) != stamp:
                detail = f"{path} changed while it was read. Run again once it is complete, or use a copy."
                raise FileError("source-changed", detail)

    def verify(self, source: _core.Source) -> None:
        """Raises if the source has another sha256 than the job gives."""
        if not source.sha256:
            return
        import hashlib

        if (found := self._hash(source, hashlib.sha256()).hexdigest()) != source.sha256:
            detail = (
                f"{source.label} has the sha256 {found}, not {source.sha256}. "
                "If it was meant to change, update the job."
            )
            raise InvalidValueError("checksum-mismatch", detail)

    def _hash(self, source: _core.Source, digest: Any) -> Any:
        with _reading(source), open(self.local_path(source), "rb") as file:
            for block in blocks_of(file):
                digest.update(block)
        return digest

    def digest(self, source: _core.Source) -> str:
        """Of its bytes, for the run cache."""
        if source.path not in self._digests:
            self._digests[source.path] = self._hash(source, _core.Digest()).hex()
        return self._digests[source.path]

    def _open_bytes(self, source: _core.Source) -> Any:
        if not source.compression:
            return open(self.local_path(source), "rb")
        import pyarrow as pa

        return pa.input_stream(self.local_path(source), source.compression)

    def _codec(self, source: _core.Source) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), source.encoding)
            return codecs.lookup(source.encoding).name
        except LookupError:
            detail = (
                f"encoding is {source.encoding!r}, which is unknown. Give one such as utf-8, "
                "cp1252 or utf-16."
            )
            raise InvalidValueError("option-invalid", detail) from None

    def _plain_path(self, source: _core.Source, codec: str | None = None) -> str:
        """A regular file that is not compressed. Text in `codec` becomes UTF-8."""
        if not source.compression and codec is None:
            return self.local_path(source)
        key = source.path, codec
        if key not in self._plain:
            with _reading(source), self._open_bytes(source) as file:
                copy = self._temporary()
                if codec is None:
                    copy.writelines(blocks_of(file))
                else:
                    with io.TextIOWrapper(file, codec, newline="") as text:
                        while block := text.read(MIB):
                            copy.write(block.encode())
                copy.flush()
            self._plain[key] = str(copy.name)
        return self._plain[key]

    def _sheet(self, source: _core.Source) -> tuple[str, _core.StoredCells]:
        """A file with the text of a workbook's sheet, and what its cells stored."""
        from condjoin.files.workbook_reader import read_sheet

        key = source.path, source.sheet, source.header
        if key not in self._sheets:
            with _reading(source):
                text = self._temporary()
                cells = read_sheet(source, self._plain_path(source), text)
                text.flush()
            self._sheets[key] = str(text.name), cells
        return self._sheets[key]

    def _columnar_file(self, source: _core.Source) -> ColumnarFile:
        from condjoin.files.columnar_reader import ColumnarFile

        key = source.path, source.kind
        if key not in self._columnar:
            self._columnar[key] = ColumnarFile(self._plain_path(source), source.kind, source.label)
        return self._columnar[key]

    def table_metadata(self, source: _core.Source) -> dict[bytes, bytes] | None:
        if source.kind not in ("parquet", "ipc"):
            return None
        with _reading(source):
            return self._columnar_file(source).metadata()

    # The engine calls the rest: see src/jobs/storage.hpp.

    def stored_cells(self, source: _core.Source) -> _core.StoredCells:
        return self._sheet(source)[1]

    def open_text(self, source: _core.Source) -> _OpenText:
        with _reading(source):
            if source.kind == "excel":
                path = self._sheet(source)[0]
            elif (codec := self._codec(source)) != "utf-8":
                path = self._plain_path(source, codec)
            elif source.compression:
                return _OpenText(source, self._open_bytes(source), 0, self._progress)
            else:
                path = self.local_path(source)
            return _OpenText(source, io.FileIO(path), os.path.getsize(path), self._progress)

    def open_tables(self, source: _core.Source) -> Generator[Any, None, None]:
        with _reading(source):
            yield from self._columnar_file(source).batches(partial(self._progress, source.label))
