"""A job's sources, opened for the engine as often as it asks."""

from __future__ import annotations

import codecs
import contextlib
import io
import os
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from condjoin import _core
from condjoin.errors import Error, FileError, InvalidValueError
from condjoin.files.compression import QUICK_COMPRESSIONS, decompressed, streamed
from condjoin.files.listing import File, is_bucket_url, is_web_url, list_files
from condjoin.files.settings import MIB

if TYPE_CHECKING:
    from condjoin.files.columnar_table import ColumnarTable

# Gets a source's label and the share of it that has been read in this pass, or 0 if that is not known.
Progress = Callable[[str, float], None]

_COLUMNAR_KINDS = ("parquet", "ipc")
_USUAL_COMPRESSION_RATIO = 4
_BUCKET_REQUEST_BYTES = 16 * MIB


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


def _check_reads_workbooks(source: _core.Source) -> None:
    """python-calamine tells an error from an empty cell only in its versions for Python 3.11 and later."""
    if sys.version_info < (3, 11):
        detail = f"{source.label} is a workbook, which needs Python 3.11. Upgrade, or save the sheet as CSV."
        raise FileError("source-file-unreadable", detail)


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
        self._scratch_folder = ""
        # By a source's paths.
        self._listings: dict[tuple[str, ...], tuple[str, list[File]]] = {}
        self._tables: dict[tuple[str, ...], ColumnarTable] = {}
        # By a file's path, and by the options that matter.
        self._files: dict[str, File] = {}
        self._copies: dict[str, str] = {}
        self._digests: dict[str, str] = {}
        self._plain: dict[tuple[str, str, str | None], str] = {}
        self._json: dict[str, str] = {}
        self._sheets: dict[tuple[str, str | None, bool], tuple[str, _core.StoredCells]] = {}

    def close(self) -> None:
        self._scratch.close()

    def _temporary(self) -> IO[bytes]:
        """It lasts after it is closed, so that a folder's files need not all be open."""
        import tempfile

        if not self._scratch_folder:
            self._scratch_folder = self._scratch.enter_context(
                tempfile.TemporaryDirectory(prefix="condjoin-")
            )
        return tempfile.NamedTemporaryFile(dir=self._scratch_folder, delete=False)

    def files(self, source: _core.Source) -> list[File]:
        """As they were when it was first asked for."""
        paths = tuple(source.paths)
        if len(paths) == 1 and source.path in self._files:
            return [self._files[source.path]]
        if paths not in self._listings:
            with _reading(source):
                files = list_files(paths, source.label)
            self._listings[paths] = source.label, files
            for file in files:
                self._files.setdefault(file.path, file._replace(partitions=()))
        return self._listings[paths][1]

    def _each_file(self, source: _core.Source) -> list[_core.Source]:
        return [source.for_file(os.fsencode(file.path)) for file in self.files(source)]

    def _first_file(self, source: _core.Source) -> _core.Source:
        return source.for_file(os.fsencode(self.files(source)[0].path))

    def check_unchanged(self) -> None:
        """Raises if a source's files are not as they were when it was first opened."""
        for paths, (label, files) in self._listings.items():
            try:
                is_same = list_files(paths, label) == files
            except (OSError, Error):
                if any(map(is_bucket_url, paths)):
                    raise  # more likely the connection than a change
                is_same = False
            if not is_same:
                detail = f"{label} changed while it was read. Run again once it is complete, or use a copy."
                raise FileError("source-changed", detail)

    # Below, `single` is a source that names one of the listed files.

    def _local_path(self, single: _core.Source) -> str:
        """A regular file with its bytes."""
        path = single.path
        if self._files[path].stamp and not is_bucket_url(path):
            return path
        if path not in self._copies:
            with _reading(single), self._temporary() as copy:
                _copy(single, copy)
            self._copies[path] = copy.name
        return self._copies[path]

    def verify(self, source: _core.Source) -> None:
        """Raises if the source has another sha256 than the job gives."""
        if not source.sha256:
            return
        import hashlib

        digest = hashlib.sha256()
        for single in self._each_file(source):
            self._hash(single, digest)
        if (found := digest.hexdigest()) != source.sha256:
            detail = (
                f"{source.label} has the sha256 {found}, not {source.sha256}. "
                "If it was meant to change, update the job."
            )
            raise InvalidValueError("checksum-mismatch", detail)

    def _hash(self, single: _core.Source, digest: Any) -> Any:
        with _reading(single), open(self._local_path(single), "rb") as file:
            for block in blocks_of(file):
                digest.update(block)
        return digest

    def digest(self, source: _core.Source) -> str:
        """Of the bytes and the partitions of all its files, for the run cache."""
        described = []
        for single, file in zip(self._each_file(source), self.files(source), strict=True):
            if file.path not in self._digests:
                self._digests[file.path] = self._hash(single, _core.Digest()).hex()
            described.append(self._digests[file.path] + (ascii(file.partitions) if file.partitions else ""))
        return " ".join(described)

    def _open_bytes(self, single: _core.Source) -> Any:
        path = self._local_path(single)
        return decompressed(path, single.compression) if single.compression else open(path, "rb")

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

    def _plain_path(self, single: _core.Source, codec: str | None = None) -> str:
        """A regular file that is not compressed. Text in `codec` becomes UTF-8."""
        if not single.compression and codec is None:
            return self._local_path(single)
        key = single.path, single.compression, codec
        if key not in self._plain:
            with _reading(single), self._open_bytes(single) as file, self._temporary() as copy:
                if codec is None:
                    copy.writelines(blocks_of(file))
                else:
                    with io.TextIOWrapper(file, codec, newline="") as text:
                        while block := text.read(MIB):
                            copy.write(block.encode())
            self._plain[key] = copy.name
        return self._plain[key]

    def _json_lines(self, path: str) -> str:
        """The same file, unless it holds an array."""
        from condjoin.files.json_array import starts_array, write_lines

        if path not in self._json:
            lines = path
            with open(path, "rb") as file:
                if starts_array(file.peek()):
                    with self._temporary() as copy:
                        write_lines(file.read().decode(), copy)
                    lines = copy.name
            self._json[path] = lines
        return self._json[path]

    def _sheet(self, single: _core.Source) -> tuple[str, _core.StoredCells]:
        """A file with the text of a workbook's sheet, and what its cells stored."""
        _check_reads_workbooks(single)
        from condjoin.files.workbook_reader import read_sheet

        key = single.path, single.sheet, single.header
        if key not in self._sheets:
            with _reading(single), self._temporary() as text:
                cells = read_sheet(single, self._plain_path(single), text)
            self._sheets[key] = text.name, cells
        return self._sheets[key]

    def columnar_table(self, source: _core.Source) -> ColumnarTable:
        from condjoin.files.columnar_reader import ColumnarFile
        from condjoin.files.columnar_table import ColumnarTable

        key = source.kind, source.compression, *source.paths
        if key not in self._tables:
            files = []
            for single in self._each_file(source):
                reads_ranges = is_bucket_url(single.path) and single.path not in self._copies
                path = single.path if reads_ranges and not single.compression else self._plain_path(single)
                files.append(
                    ColumnarFile(
                        path if is_bucket_url(path) else os.path.abspath(path), source.kind, single.label
                    )
                )
            with _reading(source):
                self._tables[key] = ColumnarTable(files, [file.partitions for file in self.files(source)])
        return self._tables[key]

    def table_metadata(self, source: _core.Source) -> dict[bytes, bytes] | None:
        """The table's own, such as pandas' index or GeoParquet's geometry."""
        return self.columnar_table(source).schema.metadata if source.kind in _COLUMNAR_KINDS else None

    # The engine calls `files` and the rest: see src/jobs/storage.hpp.

    def estimated_bytes(self, source: _core.Source) -> int:
        if source.kind in _COLUMNAR_KINDS:
            return self.columnar_table(source).estimated_bytes()
        size = sum(os.path.getsize(self._local_path(single)) for single in self._each_file(source))
        return size * _USUAL_COMPRESSION_RATIO if source.compression or source.kind == "excel" else size

    def stored_cells(self, source: _core.Source) -> _core.StoredCells:
        return self._sheet(self._first_file(source))[1]

    def open_text(self, source: _core.Source) -> _OpenText:
        single = self._first_file(source)
        with _reading(single):
            codec = None if single.kind == "excel" or self._codec(single) == "utf-8" else self._codec(single)
            if single.kind == "excel":
                path = self._sheet(single)[0]
            elif single.kind == "ndjson" and _core.file_ending(os.fsencode(single.label))[0] == "json":
                path = self._json_lines(self._plain_path(single, codec))
            elif single.compression in QUICK_COMPRESSIONS and codec is None:
                return _OpenText(
                    single, streamed(self._local_path(single), single.compression), 0, self._progress
                )
            else:
                path = self._plain_path(single, codec)
            return _OpenText(single, io.FileIO(path), os.path.getsize(path), self._progress)

    def table_shape(self, source: _core.Source) -> Any:
        import pyarrow as pa

        return pa.Table.from_batches([], self.columnar_table(source).schema)

    def open_tables(
        self, source: _core.Source, columns: Sequence[int], parts: Sequence[int] | None
    ) -> Generator[Any, None, None]:
        with _reading(source):
            yield from self.columnar_table(source).batches(
                columns, parts, partial(self._progress, source.label)
            )

    def part_rows(self, source: _core.Source) -> list[int]:
        return self.columnar_table(source).part_rows()

    def part_ranges(self, source: _core.Source, column: int) -> Any:
        with _reading(source):
            return self.columnar_table(source).part_ranges(column)


def _copy(single: _core.Source, into: IO[bytes]) -> None:
    if is_web_url(single.path):
        from condjoin.files.download import download

        download(single, into)
    elif is_bucket_url(single.path):
        from condjoin.files.buckets import BucketPath

        place = BucketPath(single.path)
        with place.connected(), place.open() as file:
            into.writelines(iter(partial(file.read, _BUCKET_REQUEST_BYTES), b""))
    elif single.path == "-":
        into.writelines(blocks_of(sys.stdin.buffer))
    else:
        with open(single.path, "rb") as file:
            into.writelines(blocks_of(file))
