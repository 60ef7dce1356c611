"""The Parquet or Arrow files of a source as one table, for local runs and for the tasks of a cluster."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa

from condjoin.errors import InvalidValueError
from condjoin.files.columnar_reader import ColumnarFile, agree_on_int96
from condjoin.files.listing import Partitions
from condjoin.files.row_groups import row_group_ranges
from condjoin.files.schemas import partition_values, unified

_BATCHES_AHEAD = 2
# In a bucket, reading a footer is mostly waiting.
_FOOTERS_AT_ONCE = 8


class Stretch(NamedTuple):
    """Some row groups of one file, and all that it takes to read them in another process."""

    file: ColumnarFile
    row_groups: list[int] | None  # None for all
    schema: Any  # of the whole table
    partition_cells: dict[str, Any]  # pyarrow scalars

    def batches(self, columns: Sequence[int]) -> Iterator[Any]:
        """The table's columns at those positions."""
        fields, own = [self.schema.field(column) for column in columns], self.file.schema
        if own.names == self.schema.names[: len(own)]:
            places = [column if column < len(own) else -1 for column in columns]
        else:
            places = [own.get_field_index(field.name) for field in fields]
        stored = [place for place in places if place >= 0]
        is_as_stored = bool(fields) and [own.field(place) for place in stored] == fields
        for batch in self.file.batches(stored, self.row_groups):
            yield batch if is_as_stored else self._conformed(batch, fields, places)

    def _conformed(self, batch: Any, fields: list[Any], places: list[int]) -> Any:
        if not fields:
            return batch
        read, arrays = iter(batch.columns), []
        for field, place in zip(fields, places, strict=True):
            if place >= 0:
                array = next(read)
            elif field.name in self.partition_cells:
                array = pa.repeat(self.partition_cells[field.name], batch.num_rows)
            else:
                array = pa.nulls(batch.num_rows, field.type)
            arrays.append(array if array.type == field.type else self._widened(array, field))
        return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields))

    def _widened(self, array: Any, field: Any) -> Any:
        try:
            return array.cast(field.type)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            detail = (
                f"Column {field.name!r} is {array.type} in {self.file.label}, and cannot become {field.type} "
                f"as the other files need: {error}. Write them alike, or read them apart."
            )
            raise InvalidValueError("source-files-differ", detail) from error


class ColumnarTable:
    """Its parts are the row groups of all its files, in order. An Arrow file has none."""

    def __init__(self, files: Sequence[ColumnarFile], partitions: Sequence[Partitions]) -> None:
        self._files = files
        with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as threads:
            list(threads.map(ColumnarFile.load_footer, files))
        agree_on_int96(files)
        self.schema = files[0].schema
        # For each partition's name, an array with a cell for each file.
        self._partitions: dict[str, Any] = {}
        if len(files) > 1 or any(partitions):
            self._unify(partitions)
        self._parts = [(at, group) for at, file in enumerate(files) for group in range(len(file.group_rows))]

    def _unify(self, partitions: Sequence[Partitions]) -> None:
        """Where a file has a partition's column itself, its cells count."""
        schemas, labels = [file.schema for file in self._files], [file.label for file in self._files]
        self.schema = unified(schemas, labels)
        for name in dict.fromkeys(name for of_file in partitions for name, _ in of_file):
            if all(name in schema.names for schema in schemas):
                continue
            values = self._partitions[name] = partition_values([dict(each).get(name) for each in partitions])
            if name in self.schema.names:
                column = pa.schema([(name, values.type)])
                self.schema = unified([self.schema, column], [labels[0], "the folders' names"])
            else:
                self.schema = self.schema.append(pa.field(name, values.type))

    def part_rows(self) -> list[int]:
        return [rows for file in self._files for rows in file.group_rows]

    def part_ranges(self, column: int) -> Any:
        """A table of the least and the greatest value in each part, or None if there are no such ranges."""
        field = self.schema.field(column)
        if len(self.schema.get_all_field_indices(field.name)) > 1:
            return None
        ends = []
        for at, file in enumerate(self._files):
            if field.name in file.schema.names:
                found = row_group_ranges(file.footer, self.schema, [field.name]).get(field.name)
            elif field.name in self._partitions:
                found = (pa.repeat(self._partitions[field.name][at], len(file.group_rows)),) * 2
            else:
                found = (pa.nulls(len(file.group_rows), field.type),) * 2
            if found is None:
                return None
            ends.append(pa.Table.from_arrays(found, ["least", "greatest"]))
        return pa.concat_tables(ends, promote_options="permissive")

    def estimated_bytes(self) -> int:
        return sum(file.estimated_bytes() for file in self._files)

    def stretches(self, parts: Sequence[int] | None = None) -> list[Stretch]:
        """One for each file that has any of the parts."""
        groups: dict[int, list[int]] = {}
        for at, group in (self._parts[part] for part in parts or ()):
            groups.setdefault(at, []).append(group)
        return [
            Stretch(
                file,
                groups.get(at),
                self.schema,
                {name: cells[at] for name, cells in self._partitions.items()},
            )
            for at, file in enumerate(self._files)
            if parts is None or at in groups
        ]

    def batches(
        self, columns: Sequence[int], parts: Sequence[int] | None, progress: Callable[[float], None]
    ) -> Generator[Any, None, None]:
        part_rows = self.part_rows()
        total_rows = sum(part_rows if parts is None else (part_rows[part] for part in parts))
        rows = 0
        for batch in _read_ahead(b for stretch in self.stretches(parts) for b in stretch.batches(columns)):
            rows += batch.num_rows
            progress(rows / total_rows if total_rows else 0)
            yield batch


def _read_ahead(batches: Iterator[Any]) -> Iterator[Any]:
    """The same batches, decoded on another thread while the engine works."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, batches, None) for _ in range(_BATCHES_AHEAD))
        while (batch := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, batches, None))
            yield batch
