"""Writes Parquet and Arrow IPC files in batches, with pyarrow."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from condjoin import _core
from condjoin.files.settings import MIB
from condjoin.frames.arrow import read, to_pyarrow

# A row group ends at either size.
_GROUP_ROWS, _GROUP_BYTES = 120_000, 64 * MIB
# These first rows decide which columns get a dictionary.
_SAMPLE_ROWS = 2048
_VALUES_ENCODED_AT_ONCE = 8192

Metadata = dict[bytes, bytes] | None


class ArrowWriter:
    def __init__(self, file: IO[bytes], metadata: Metadata) -> None:
        self._file, self._metadata = file, metadata
        self._writer: Any = None

    def write(self, rows: _core.Table) -> None:
        table = to_pyarrow(rows)
        if self._writer is None:
            self._writer = pa.ipc.new_file(self._file, table.schema.with_metadata(self._metadata or {}))
        self._writer.write_table(table)

    def close(self) -> None:
        self._writer.close()

    def abandon(self) -> None:
        self._writer = None


class ParquetWriter:
    def __init__(self, file: IO[bytes], metadata: Metadata) -> None:
        self._file, self._metadata = file, metadata
        self._schema: Any = None
        self._writer: Any = None
        self._held: _HeldForLabels | None = None
        self._group: list[Any] = []
        self._group_rows = self._group_bytes = 0

    def write(self, rows: _core.Table) -> None:
        table = to_pyarrow(rows)
        if self._schema is None:
            self._schema = table.schema.with_metadata(self._metadata or {})
            if any(map(_has_ordered_labels, table.schema)):
                self._held = _HeldForLabels(table.schema)
        if table.schema != self._schema:
            table = table.cast(self._schema)
        if self._held:
            self._held.add(table)
        else:
            self._add_to_group(table)

    def _add_to_group(self, table: Any) -> None:
        self._group.append(table)
        self._group_rows += table.num_rows
        self._group_bytes += table.get_total_buffer_size()
        if self._group_rows >= _GROUP_ROWS or self._group_bytes >= _GROUP_BYTES:
            self._write_group()

    def _write_group(self) -> None:
        import pyarrow.parquet as pq

        group = pa.concat_tables(self._group) if self._group else self._schema.empty_table()
        self._group, self._group_rows, self._group_bytes = [], 0, 0
        # With labels that differ between batches, as they must if together they outgrow their index type,
        # pyarrow writes plain values.
        with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            group = group.unify_dictionaries()
        if self._writer is None:
            repeating = _core.repeating_columns(read(group.slice(0, _SAMPLE_ROWS)))
            self._writer = pq.ParquetWriter(
                self._file, self._schema, use_dictionary=repeating, write_batch_size=_VALUES_ENCODED_AT_ONCE
            )
        self._writer.write_table(group)

    def close(self) -> None:
        if self._held:
            with contextlib.closing(self._held):
                for table in self._held.tables():
                    self._add_to_group(table)
        if self._group or self._writer is None:
            self._write_group()
        self._writer.close()

    def abandon(self) -> None:
        if self._held:
            self._held.close()
        if self._writer is not None:
            self._writer.close()


def _has_ordered_labels(field: Any) -> bool:
    return bool(pa.types.is_dictionary(field.type) and field.type.ordered)


class _HeldForLabels:
    """Holds rows in a temporary file, until it is known which labels of ordered categoricals they use.

    Parquet keeps the order of labels only if every row group lists the same ones.
    """

    def __init__(self, schema: Any) -> None:
        import tempfile

        self._file = tempfile.TemporaryFile(prefix="condjoin-")  # noqa: SIM115
        self._stream = pa.ipc.new_stream(self._file, schema)
        # For each such column's position, whether each label is used, in the labels' order.
        self._is_used: dict[int, dict[Any, bool]] = {
            position: {} for position, field in enumerate(schema) if _has_ordered_labels(field)
        }

    def add(self, table: Any) -> None:
        for position, is_used in self._is_used.items():
            for chunk in table.column(position).chunks:
                labels = list(chunk.dictionary)
                for label in labels:
                    is_used.setdefault(label, False)
                for index in chunk.indices.drop_null().unique().to_pylist():
                    is_used[labels[index]] = True
        self._stream.write_table(table)

    def tables(self) -> Iterator[Any]:
        """The rows again, with only the labels that some row uses."""
        import pyarrow.compute as pc

        self._stream.close()
        self._file.seek(0)
        stream = pa.ipc.open_stream(self._file)
        kept = {
            position: pa.array(
                [label for label, used in is_used.items() if used], stream.schema.types[position].value_type
            )
            for position, is_used in self._is_used.items()
        }
        for batch in stream:
            columns = batch.columns
            for position, labels in kept.items():
                old = columns[position]
                indices = pc.index_in(old.dictionary, labels).take(old.indices).cast(old.type.index_type)
                columns[position] = pa.DictionaryArray.from_arrays(indices, labels, ordered=True)
            yield pa.Table.from_arrays(columns, schema=stream.schema)

    def close(self) -> None:
        self._file.close()
