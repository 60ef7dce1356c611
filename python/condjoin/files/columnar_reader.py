"""Reads one Parquet or Arrow IPC file in batches, with pyarrow."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from condjoin.errors import Error, FileError, InvalidValueError
from condjoin.files.listing import is_bucket_url
from condjoin.files.settings import MIB

# A batch has about this many cells, so that a wide table reuses its memory too, but within these rows.
_BATCH_CELLS = 1 << 18
_LEAST_BATCH_ROWS, _MOST_BATCH_ROWS = 1 << 14, 1 << 17
# Each column has such a buffer. On disk it is for small pages only, since a larger one is read past it.
_DISK_BUFFER_BYTES, _BUCKET_BUFFER_BYTES = 64 << 10, 8 * MIB
# The microseconds from 1970, either way, that still fit 64 bits as nanoseconds: the years 1677 to 2262.
_NANOSECOND_REACH = (2**63 - 1) // 1000
# What a cell is taken to need in memory, where Parquet's encodings make it look smaller.
_CELL_BYTES = 8


class ColumnarFile:
    """A file of the kind "parquet" or "ipc", on disk or in a bucket. `label` is for messages."""

    def __init__(self, path: str, kind: str, label: str) -> None:
        self._path, self._kind, self.label = path, kind, label
        self.int96_unit = "ns"
        # `load_footer` sets the rest. Only Parquet has a footer and row groups.
        self.schema: Any = None
        self.footer: Any = None
        self.group_rows: list[int] = []
        self._size = 0

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            if is_bucket_url(self._path):
                from condjoin.files.buckets import BucketPath

                file = BucketPath(self._path).open()
            else:
                file = pa.OSFile(self._path)
            with file:
                yield file
        except Error:
            raise
        except (OSError, ValueError, LookupError, NotImplementedError) as error:
            detail = (
                f"{self.label} cannot be read as {self._kind}: {error}. Check the file, or `kind` (--kind)."
            )
            raise FileError("source-file-unreadable", detail) from error

    def _parquet(self, file: Any, int96_unit: str) -> Any:
        import pyarrow.parquet as pq

        return pq.ParquetFile(
            file,
            metadata=self.footer,
            pre_buffer=False,
            buffer_size=_BUCKET_BUFFER_BYTES if is_bucket_url(self._path) else _DISK_BUFFER_BYTES,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit=int96_unit,
        )

    def load_footer(self) -> None:
        with self._opened() as file:
            self._size = file.size()
            if self._kind != "parquet":
                self.schema = _open_ipc(file)[0]
                return
            parquet = self._parquet(file, self.int96_unit)
            self.schema, self.footer = parquet.schema_arrow, parquet.metadata
            self.group_rows = [self.footer.row_group(n).num_rows for n in range(self.footer.num_row_groups)]

    def estimated_bytes(self) -> int:
        return max(self._size, sum(self.group_rows) * len(self.schema) * _CELL_BYTES)

    def batches(self, columns: list[int], row_groups: list[int] | None) -> Iterator[Any]:
        """The columns at those positions, in that order."""
        with self._opened() as file:
            if self._kind != "parquet":
                yield from _validated(batch.select(columns) for batch in _open_ipc(file)[1])
                return
            all_names = self.schema.names
            names = [all_names[column] for column in columns]
            # pyarrow picks columns by name, and takes a dot for a step into a struct.
            by_name = len(set(all_names)) == len(all_names) and not any("." in name for name in names)
            parquet = self._parquet(file, self.int96_unit)
            for batch in parquet.iter_batches(
                _batch_rows(len(names)), row_groups, names if by_name else None
            ):
                yield batch.select(names if by_name else columns)

    def survey_int96(self) -> tuple[bool, bool]:
        """Whether its INT96 times have years that nanoseconds cannot reach, and whether they need those."""
        leaves = self.footer.schema if self.footer else ()
        paths = [leaf.path for leaf in leaves if leaf.physical_type == "INT96"]
        if not paths:
            return False, False
        import pyarrow.compute as pc

        has_far_years = has_nanoseconds = False
        with self._opened() as file:
            coarse, fine = (_ticks(self._parquet(file, unit), paths) for unit in ("us", "ns"))
            for micros, nanos in zip(coarse, fine, strict=True):
                is_near = pc.less(pc.abs(micros), _NANOSECOND_REACH)
                has_far_years |= is_near.false_count > 0
                has_nanoseconds |= (
                    pc.and_(is_near, pc.not_equal(nanos, pc.multiply(micros, 1000))).true_count > 0
                )
        return has_far_years, has_nanoseconds


def agree_on_int96(files: Sequence[ColumnarFile]) -> None:
    """Spark's INT96 times have nanoseconds and any year, and Arrow's have only one or the other."""
    surveys = [file.survey_int96() for file in files]
    if not any(has_far_years for has_far_years, _ in surveys):
        return
    for file, (_, has_nanoseconds) in zip(files, surveys, strict=True):
        if has_nanoseconds:
            detail = (
                f"{file.label} has INT96 times with nanoseconds, and the source has others outside the years "
                "1677 to 2262. No Arrow type holds both. Write the file again with microseconds."
            )
            raise InvalidValueError("limit-exceeded", detail)
        file.int96_unit = "us"
        file.load_footer()


def _batch_rows(columns: int) -> int:
    return min(max(_BATCH_CELLS // max(columns, 1), _LEAST_BATCH_ROWS), _MOST_BATCH_ROWS)


def _open_ipc(file: Any) -> tuple[Any, Iterator[Any]]:
    """The schema and the batches."""
    has_footer = file.read(6) == b"ARROW1"
    file.seek(0)
    if has_footer:
        reader = pa.ipc.open_file(file)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    stream = pa.ipc.open_stream(file)
    return stream.schema, iter(stream)


def _ticks(parquet: Any, paths: list[str]) -> Iterator[Any]:
    """The timestamps of those columns as integers, an array at a time."""
    for batch in parquet.iter_batches(_batch_rows(len(paths)), columns=paths):
        arrays = list(batch.columns)
        while arrays:
            array = arrays.pop()
            if pa.types.is_struct(array.type):
                arrays.extend(array.flatten())
            elif pa.types.is_nested(array.type):
                arrays.append(array.values)
            elif pa.types.is_timestamp(array.type):
                yield array.view(pa.int64())


def _validated(batches: Any) -> Iterator[Any]:
    """An IPC file's offsets are used as they are, so a damaged one could point anywhere."""
    for batch in batches:
        batch.validate(full=True)
        yield batch
