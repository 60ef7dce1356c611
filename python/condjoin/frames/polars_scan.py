"""A polars LazyFrame. polars passes the choice of columns down its own query."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from condjoin.frames.base import Frame
from condjoin.frames.polars import PolarsFrame
from condjoin.frames.scans import PART_ROWS, Scan


class PolarsScan(Scan):
    def __init__(self, query: pl.LazyFrame, whose: str) -> None:
        self._schema = query.collect_schema()
        super().__init__(query, self._schema.names(), whose)

    def shape(self) -> Frame:
        return self._frame(pl.DataFrame(schema=self._schema)[:, self.wanted])

    def read(self) -> Frame:
        return self._frame(self._query().collect())

    def parts(self) -> Iterator[Frame]:
        for part in self._query().collect_batches(chunk_size=PART_ROWS):
            yield self._frame(part)

    def _query(self) -> pl.LazyFrame:
        query: pl.LazyFrame = self.source
        # By position, since polars reads some names as patterns.
        return query if len(self.wanted) == len(self.names) else query.select(pl.nth(self.wanted))

    def _frame(self, rows: pl.DataFrame) -> Frame:
        nulls = pl.Series(dtype=pl.Null).extend_constant(None, rows.height)
        read = {column.name: column for column in rows}
        return PolarsFrame(pl.DataFrame({name: read.get(name, nulls) for name in self.names}), self.whose)
