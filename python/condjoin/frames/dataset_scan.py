"""A pyarrow dataset. Partitions are ruled out first, so that their files are not even opened."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds

from condjoin import _core
from condjoin.files.row_groups import Ranges, row_group_ranges
from condjoin.files.schemas import is_text
from condjoin.frames.arrow import column_of
from condjoin.frames.base import Frame
from condjoin.frames.scans import PART_ROWS, Scan
from condjoin.frames.skipping import may_be_listed, may_match

if TYPE_CHECKING:
    from typing_extensions import Self

# From the ranges of some parts and their number, to a NumPy bool for each: whether it has to be read.
Test = Callable[[Ranges, int], Any]


class DatasetScan(Scan):
    def __init__(self, dataset: Any, whose: str) -> None:
        super().__init__(dataset, dataset.schema.names, whose)

    def shape(self) -> Frame:
        return self._padded(self.source.schema.empty_table().select(self.wanted))

    def read(self) -> Frame:
        return self._padded(self.source.to_table(columns=self._columns()))

    def parts(self) -> Iterator[Frame]:
        for batch in self.source.to_batches(
            columns=self._columns(), batch_size=PART_ROWS, batch_readahead=1, fragment_readahead=1
        ):
            yield self._padded(pa.Table.from_batches([batch]))

    def skippable_rows(self) -> int:
        return int(self.source.count_rows()) if self._files() and self._is_parquet() else 0

    def matching(self, conditions: _core.Conditions, side: int, other: Frame, threads: int) -> Self:
        keys = other.keys(conditions.columns(1 - side))
        return self._skipping(
            list(dict.fromkeys(conditions.columns(side))),
            lambda ranges, parts: may_match(ranges, parts, conditions, side, keys, threads),
        )

    def listing(self, column: str, keys: _core.KeySet) -> Self:
        def test(ranges: Ranges, parts: int) -> Any:
            if column not in ranges:
                return np.ones(parts, bool)
            return may_be_listed(*ranges[column], column_of(keys.values, 0))

        return self._skipping([column], test)

    def _columns(self) -> list[str] | None:
        return None if len(self.wanted) == len(self.names) else [self.names[at] for at in self.wanted]

    def _is_parquet(self) -> bool:
        return isinstance(self.source.format, ds.ParquetFileFormat)

    def _files(self) -> list[Any]:
        """The dataset's fragments, or none if it is more than a list of files."""
        if not isinstance(self.source, ds.FileSystemDataset):
            return []
        try:
            return list(self.source.get_fragments())
        except ValueError:  # it has a filter, which its fragments would lose
            return []

    def _skipping(self, names: Sequence[str], test: Test) -> Self:
        files, schema = self._files(), self.source.schema
        partitions = [ds.get_partition_keys(file.partition_expression) for file in files]
        in_paths = {name for partition in partitions for name in partition}
        # A stored dictionary gets its labels, and their order, from the parts that are read.
        stored = [schema.field(at) for at in self.wanted if self.names[at] not in in_paths]
        if not files or any(pa.types.is_dictionary(field.type) for field in stored):
            return self
        ranges = _partition_ranges(partitions, schema, [name for name in names if name in in_paths])
        kept = list(compress(files, _at_least_one(test(ranges, len(files)))))
        if self._is_parquet() and (in_files := [name for name in names if name not in in_paths]):
            kept = _row_groups(kept, schema, in_files, test)
        narrowed = copy.copy(self)
        narrowed.source = ds.FileSystemDataset(kept, schema, self.source.format, self.source.filesystem)
        return narrowed


def _at_least_one(needed: Any) -> Any:
    """A filter needs some cells to warn that its list matches none of them."""
    return needed if needed.any() else np.arange(len(needed)) == 0


def _partition_ranges(partitions: Sequence[dict[str, Any]], schema: Any, names: Sequence[str]) -> Ranges:
    ranges = {}
    for name in names:
        kind = schema.field(name).type
        if pa.types.is_dictionary(kind) and not kind.ordered:
            kind = kind.value_type
        if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_date32(kind):
            values = pa.array([partition.get(name) for partition in partitions], kind)
            ranges[name] = (values, values)
    return ranges


def _row_groups(files: Sequence[Any], schema: Any, names: Sequence[str], test: Test) -> list[Any]:
    """The fragments, each with only those of its row groups that pass the test."""
    # A fragment may have only some of its file's row groups to begin with.
    groups = [[group.id for group in file.row_groups] for file in files]
    by_file = [row_group_ranges(file.metadata, schema, names) for file in files]

    def of_all_files(name: str, end: int) -> Any:
        ends = [ranges[name][end] for ranges in by_file]
        return pa.concat_arrays(
            [values.take(pa.array(ids, "int64")) for values, ids in zip(ends, groups, strict=True)]
        )

    ranges = {name: (of_all_files(name, 0), of_all_files(name, 1)) for name in by_file[0]}
    needed = iter(_at_least_one(test(ranges, sum(map(len, groups)))))
    kept = [list(compress(ids, list(islice(needed, len(ids))))) for ids in groups]
    return [file.subset(row_group_ids=ids) for file, ids in zip(files, kept, strict=True) if ids]
