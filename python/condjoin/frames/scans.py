"""Tables that have not been read yet: polars LazyFrames, pyarrow datasets and DuckDB relations.

A scan reads only the columns that are asked for. The others stay in their places as columns of the null type,
which take no memory, so that positions, suffixes and messages are those of the whole table.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from condjoin import _core
from condjoin.frames.arrow import ArrowFrame
from condjoin.frames.base import Frame

if TYPE_CHECKING:
    from typing_extensions import Self

PART_ROWS = 1 << 18


class Scan(ABC):
    def __init__(self, source: Any, names: list[str], whose: str) -> None:
        self.source, self.names, self.whose = source, names, whose
        self.wanted = list(range(len(names)))  # the positions to read, in order

    def only(self, names: Iterable[str]) -> Self:
        """A scan of these columns. With none, it reads the first, to learn the number of rows."""
        narrowed = copy.copy(self)
        positions = {_core.find_column(self.names, name, self.whose) for name in names}
        narrowed.wanted = sorted(positions) or self.wanted[:1]
        return narrowed

    def matching(self, conditions: _core.Conditions, side: int, other: Frame, threads: int) -> Self:
        """A scan that may leave out rows that match none of `other`."""
        return self

    def listing(self, column: str, keys: _core.KeySet) -> Self:
        """A scan that may leave out rows whose cell in `column` is not among the keys."""
        return self

    def skippable_rows(self) -> int:
        """The rows from which `matching` chooses, or 0 if it takes reading them to know."""
        return 0

    @abstractmethod
    def shape(self) -> Frame:
        """The columns, with no rows."""

    @abstractmethod
    def read(self) -> Frame:
        """All rows, in order."""

    def parts(self) -> Iterator[Frame]:
        """The same rows, a part at a time."""
        yield self.read()

    def _padded(self, table: Any) -> Frame:
        """From a pyarrow table of the wanted columns."""
        import pyarrow as pa

        for at in sorted(set(range(len(self.names))).difference(self.wanted)):
            table = table.add_column(at, self.names[at], pa.nulls(table.num_rows))
        return ArrowFrame(table, self.whose)


class RelationScan(Scan):
    """A DuckDB relation. It is read at once, since another query on its connection would end a stream."""

    def __init__(self, relation: Any, whose: str) -> None:
        super().__init__(relation, list(relation.columns), whose)

    def shape(self) -> Frame:
        return self._run(self.source.limit(0))

    def read(self) -> Frame:
        return self._run(self.source)

    def _run(self, relation: Any) -> Frame:
        import pyarrow as pa

        # By position: DuckDB's names need quoting, may repeat, and ignore case.
        projected = relation.project(", ".join(f"#{at + 1}" for at in self.wanted))
        table = pa.RecordBatchReader.from_stream(projected).read_all()
        return self._padded(table.rename_columns([self.names[at] for at in self.wanted]))
