"""A job's sources, opened for the engine as often as it asks."""

from __future__ import annotations

import codecs
import contextlib
import io
import os
import sys
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import IO, Any

from condjoin import _core
from condjoin.errors import Error, FileError, InvalidValueError
from condjoin.files.settings import MIB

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


class _Text:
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
        self._local: dict[str, str] = {}
        self._converted: dict[tuple[object, ...], tuple[str, _core.StoredCells]] = {}
        self._digests: dict[str, tuple[str, tuple[int, ...]]] = {}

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
                self._local[source.path] = source.path if is_regular else self._copy(source)
        return self._local[source.path]

    def _copy(self, source: _core.Source) -> str:
        copy = self._temporary()
        if source.is_url:
            from condjoin.files.download import download

            download(source, copy)
        else:
            with (
                contextlib.nullcontext(sys.stdin.buffer)
                if source.path == "-"
                else open(source.path, "rb") as file
            ):
                copy.writelines(blocks_of(file))
        copy.flush()
        return str(copy.name)

    def verify(self, source: _core.Source) -> None:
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

    def _stamp(self, source: _core.Source) -> tuple[int, ...]:
        with _reading(source):
            status = os.stat(self.local_path(source))
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def digest(self, source: _core.Source) -> str:
        if source.path not in self._digests:
            stamp = self._stamp(source)
            self._digests[source.path] = self._hash(source, _core.Digest()).hex(), stamp
        return self._digests[source.path][0]

    def is_as_digested(self, source: _core.Source) -> bool:
        return self._digests[source.path][1] == self._stamp(source)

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

    def _convert(self, source: _core.Source) -> tuple[str, _core.StoredCells]:
        """A file of plain bytes for Parquet and Arrow, and of UTF-8 text for the rest."""
        from condjoin.files.loose_cells import convert_json_lines, convert_workbook

        key = (source.path, source.kind, source.encoding, source.sheet, source.header)
        if key not in self._converted:
            with _reading(source), self._open_bytes(source) as file:
                into, cells = self._temporary(), _core.StoredCells()
                if source.kind == "excel":
                    cells = convert_workbook(source, io.BytesIO(file.read()), into)
                elif source.kind in ("parquet", "ipc"):
                    into.writelines(blocks_of(file))
                else:
                    with io.TextIOWrapper(file, self._codec(source), newline="") as text:
                        if source.kind == "ndjson":
                            cells = convert_json_lines(source, text, into)
                        else:
                            into.writelines(map(str.encode, iter(partial(text.read, MIB), "")))
                into.flush()
            self._converted[key] = str(into.name), cells
        return self._converted[key]

    def stored_cells(self, source: _core.Source) -> _core.StoredCells:
        return self._convert(source)[1]

    def open_text(self, source: _core.Source) -> _Text:
        is_direct = source.kind in ("text", "lines") and self._codec(source) == "utf-8"
        with _reading(source):
            if is_direct and source.compression:
                return _Text(source, self._open_bytes(source), 0, self._progress)
            path = self.local_path(source) if is_direct else self._convert(source)[0]
            return _Text(source, io.FileIO(path), os.path.getsize(path), self._progress)

    def open_tables(self, source: _core.Source) -> Generator[Any, None, None]:
        from condjoin.files.columnar import read_batches

        path = self._convert(source)[0] if source.compression else self.local_path(source)
        with _reading(source):
            yield from read_batches(path, source.kind, partial(self._progress, source.label))
