"""Parquet and Arrow IPC, in batches."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import IO, Any

import pyarrow as pa

from condjoin import _core
from condjoin.files.settings import MIB
from condjoin.files.worker import read_ahead, start
from condjoin.frames.arrow import read, to_pyarrow

_BATCH_ROWS = 1 << 16
_GROUP_ROWS, _GROUP_BYTES = 120_000, 64 * MIB
_SAMPLE_ROWS = 2048
_MOST_ENCODERS = 8


def read_batches(path: str, kind: str, progress: Callable[[float], None]) -> Generator[Any, None, None]:
    """First a table without rows."""
    with open(path, "rb") as head, pa.OSFile(path) as file:
        if kind == "parquet":
            import pyarrow.parquet as pq

            parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=MIB)
            schema, batches = parquet.schema_arrow, parquet.iter_batches(_BATCH_ROWS)
            total = parquet.metadata.num_rows
        elif head.read(6) == b"ARROW1":
            reader = pa.ipc.open_file(file)
            schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
            total = None
        else:
            batches = pa.ipc.open_stream(file)
            schema, total = batches.schema, None
        yield pa.Table.from_batches([], schema)
        done = 0
        for batch in read_ahead(iter(batches) if kind == "parquet" else _validated(batches)):
            done += batch.num_rows
            progress(done / total if total else 0)
            yield batch


def _validated(batches: Any) -> Iterator[Any]:
    """An IPC file's offsets are used as they are, so a damaged one could point anywhere."""
    for batch in batches:
        batch.validate(full=True)
        yield batch


class ArrowWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._writer: Any = None

    def write(self, rows: _core.Table) -> None:
        table = to_pyarrow(rows)
        self._writer = self._writer or pa.ipc.new_file(self._file, table.schema)
        self._writer.write_table(table)

    def close(self) -> None:
        self._writer.close()

    def abandon(self) -> None:
        self._writer = None


class ParquetWriter:
    """pyarrow encodes a file on one thread, so each row group is made a file, and those are joined."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._joiner = file, _core.ParquetJoiner()
        self._schema: Any = None
        self._repeating: list[str] | None = None
        self._waiting: list[Any] = []
        self._encoding: deque[Callable[[], Any]] = deque()
        self._rows = self._bytes = 0

    def write(self, rows: _core.Table) -> None:
        table = to_pyarrow(rows)
        self._schema = self._schema or table.schema
        self._waiting.append(table if table.schema == self._schema else table.cast(self._schema))
        self._rows += table.num_rows
        self._bytes += table.get_total_buffer_size()
        if self._rows >= _GROUP_ROWS or self._bytes >= _GROUP_BYTES:
            self._start_group()
            self._append_groups(leaving=min(_core.default_threads(), _MOST_ENCODERS))

    def _start_group(self) -> None:
        group = pa.concat_tables(self._waiting)
        self._waiting, self._rows, self._bytes = [], 0, 0
        if self._repeating is None:
            # Trying a dictionary on a column of mostly distinct values costs more than writing it.
            self._repeating = _core.repeating_columns(read(group.slice(0, _SAMPLE_ROWS)))
        self._encoding.append(start(partial(self._encode, group)))

    def _encode(self, group: Any) -> Any:
        import pyarrow.parquet as pq

        encoded = pa.BufferOutputStream()
        options = {"use_dictionary": self._repeating, "write_batch_size": 8192, "write_page_index": False}
        with pq.ParquetWriter(encoded, self._schema, **options) as writer:
            writer.write_table(group)
        return encoded.getvalue()

    def _append_groups(self, leaving: int) -> None:
        while len(self._encoding) > leaving:
            encoded = memoryview(self._encoding.popleft()())
            self._file.write(encoded[slice(*self._joiner.add(encoded))])

    def close(self) -> None:
        if self._waiting:
            self._start_group()
        self._append_groups(leaving=0)
        self._file.write(self._joiner.footer())

    def abandon(self) -> None:
        self._encoding.clear()
