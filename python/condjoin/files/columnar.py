"""Parquet and Arrow IPC, in batches."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from typing import IO, Any

import pyarrow as pa

from condjoin import _core
from condjoin.files.settings import MIB
from condjoin.files.worker import read_ahead
from condjoin.frames.arrow import to_pyarrow

_BATCH_ROWS = 1 << 17
_GROUP_ROWS, _GROUP_BYTES = 1 << 18, 64 * MIB
_SAMPLE_ROWS = 2048


def read_batches(path: str, kind: str, progress: Callable[[float], None]) -> Generator[Any, None, None]:
    """First a table without rows."""
    with open(path, "rb") as start, pa.OSFile(path) as file:
        if kind == "parquet":
            import pyarrow.parquet as pq

            parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=MIB)
            schema, batches = parquet.schema_arrow, parquet.iter_batches(_BATCH_ROWS)
            total = parquet.metadata.num_rows
        elif start.read(6) == b"ARROW1":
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


class ColumnarWriter:
    """Gathers batches into row groups. The first group sets the schema."""

    def __init__(self, file: IO[bytes], is_parquet: bool) -> None:
        self._file, self._is_parquet = file, is_parquet
        self._writer: Any = None
        self._schema: Any = None
        self._waiting: list[Any] = []
        self._rows = self._bytes = 0

    def write(self, rows: _core.Table) -> None:
        table = to_pyarrow(rows)
        if self._schema is None:
            self._schema = table.schema
        self._waiting.append(table if table.schema == self._schema else table.cast(self._schema))
        self._rows += table.num_rows
        self._bytes += table.get_total_buffer_size()
        if self._rows >= _GROUP_ROWS or self._bytes >= _GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        group = pa.concat_tables(self._waiting)
        self._waiting, self._rows, self._bytes = [], 0, 0
        if self._writer is None:
            self._writer = self._open(group)
        self._writer.write_table(group)

    def _open(self, first: Any) -> Any:
        if not self._is_parquet:
            return pa.ipc.new_file(self._file, self._schema)
        import pyarrow.parquet as pq

        # Trying a dictionary on a column of mostly distinct values costs more than writing it.
        repeating = _core.repeating_columns(
            _core.Table.read(first.slice(0, _SAMPLE_ROWS).__arrow_c_stream__())
        )
        return pq.ParquetWriter(self._file, self._schema, use_dictionary=repeating, write_batch_size=8192)

    def close(self) -> None:
        if self._waiting:
            self._flush()
        self._writer.close()

    def abandon(self) -> None:
        """Left open, pyarrow's writer would add its footer later, to a closed file."""
        if self._writer is not None:
            self._writer.close()
