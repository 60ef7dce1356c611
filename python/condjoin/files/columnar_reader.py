"""Reads Parquet and Arrow IPC files in batches, with pyarrow."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import pyarrow as pa

from condjoin.errors import InvalidValueError
from condjoin.files.settings import MIB

_BATCH_ROWS = 1 << 16
_BATCHES_AHEAD = 2
# The microseconds from 1970, either way, that still fit 64 bits as nanoseconds: the years 1677 to 2262.
_NANOSECOND_REACH = (2**63 - 1) // 1000


class ColumnarFile:
    """A local file of the kind "parquet" or "ipc". `label` is for messages."""

    def __init__(self, path: str, kind: str, label: str) -> None:
        self._path, self._kind, self._label = path, kind, label

    def metadata(self) -> dict[bytes, bytes] | None:
        """The table's own, such as pandas' index or GeoParquet's geometry."""
        with pa.OSFile(self._path) as file:
            schema, _, _ = self._open(file)
        metadata: dict[bytes, bytes] | None = schema.metadata
        return metadata

    def batches(self, progress: Callable[[float], None]) -> Generator[Any, None, None]:
        """First a table without rows, which has the columns."""
        with pa.OSFile(self._path) as file:
            schema, batches, total_rows = self._open(file)
            yield pa.Table.from_batches([], schema)
            rows = 0
            for batch in _read_ahead(batches):
                rows += batch.num_rows
                progress(rows / total_rows if total_rows else 0)
                yield batch

    def _open(self, file: Any) -> tuple[Any, Iterator[Any], int | None]:
        """The schema, the batches, and the number of rows if the file states it."""
        if self._kind == "parquet":
            parquet = _open_parquet(file, self._int96_unit)
            return parquet.schema_arrow, parquet.iter_batches(_BATCH_ROWS), parquet.metadata.num_rows
        has_footer = file.read(6) == b"ARROW1"
        file.seek(0)
        if has_footer:
            reader = pa.ipc.open_file(file)
            return reader.schema, _validated(map(reader.get_batch, range(reader.num_record_batches))), None
        stream = pa.ipc.open_stream(file)
        return stream.schema, _validated(stream), None

    @cached_property
    def _int96_unit(self) -> str:
        """Spark's INT96 times have nanoseconds and any year, and Arrow's have only one or the other."""
        with pa.OSFile(self._path) as file:
            coarse = _open_parquet(file, "us")
            paths = [column.path for column in coarse.schema if column.physical_type == "INT96"]
            if not paths:
                return "ns"
            import pyarrow.compute as pc

            fine = _open_parquet(file, "ns")
            has_far_years = has_nanoseconds = False
            for micros, nanos in zip(_ticks(coarse, paths), _ticks(fine, paths), strict=True):
                is_near = pc.less(pc.abs(micros), _NANOSECOND_REACH)
                has_far_years |= is_near.false_count > 0
                has_nanoseconds |= (
                    pc.and_(is_near, pc.not_equal(nanos, pc.multiply(micros, 1000))).true_count > 0
                )
        if has_far_years and has_nanoseconds:
            detail = (
                f"{self._label} has INT96 times with nanoseconds, and others outside the years 1677 to 2262. "
                "No Arrow type holds both. Write the file again with microseconds."
            )
            raise InvalidValueError("limit-exceeded", detail)
        return "us" if has_far_years else "ns"


def _open_parquet(file: Any, int96_unit: str) -> Any:
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        file,
        pre_buffer=False,
        buffer_size=MIB,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit=int96_unit,
    )


def _ticks(parquet: Any, paths: list[str]) -> Iterator[Any]:
    """The timestamps of those columns as integers, an array at a time."""
    for batch in parquet.iter_batches(_BATCH_ROWS, columns=paths):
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


def _read_ahead(batches: Iterator[Any]) -> Iterator[Any]:
    """The same batches, decoded on another thread while the engine works."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, batches, None) for _ in range(_BATCHES_AHEAD))
        while (batch := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, batches, None))
            yield batch
