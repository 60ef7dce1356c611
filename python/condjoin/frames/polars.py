"""polars frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import ArrowFrame, read
from condjoin.frames.base import Frame


class PolarsFrame(ArrowFrame):
    def __init__(self, frame: pl.DataFrame, whose: str) -> None:
        self.frame = frame.clone()
        objects = [i for i, dtype in enumerate(frame.dtypes) if isinstance(dtype, pl.Object)]
        if objects:
            # Arrow would get raw pointers; an empty struct stands in, which no condition accepts.
            frame = frame.with_columns(pl.struct(pl.lit(None)).alias(frame.columns[i]) for i in objects)
        super().__init__(frame, whose)
        self.opaque.update(objects)

    def payload(
        self, positions: Sequence[int], side: int, target: Frame, keep_index: bool = False
    ) -> _core.Table:
        if not isinstance(target, PolarsFrame):
            for position in self.opaque.intersection(positions):
                raise InvalidTypeError(
                    "type-unsupported",
                    f"Column '{self.names[position]}' holds Python objects, which only a polars result can carry. Leave it out.",
                )
        return super().payload(positions, side, target)

    def build(self, result: _core.Table, sides: Sequence[Frame]) -> Any:
        frame = pl.DataFrame(result)
        for at, side, position in self._opaque_columns(result, sides):
            rows = frame.to_series(at)
            frame.replace_column(at, side.frame.to_series(position).gather(rows).alias(rows.name))
        return frame


class CodedPolarsFrame(PolarsFrame):
    """A frame with categories, to be filtered.

    polars renumbers every cell of such a column on its way to or from Arrow, which takes several times as
    long as a filter. So the engine reads the codes as they are, and polars applies the engine's mask.
    """

    @staticmethod
    def suits(frame: pl.DataFrame) -> bool:
        return any(isinstance(dtype, (pl.Categorical, pl.Enum)) for dtype in frame.dtypes)

    def __init__(self, frame: pl.DataFrame, whose: str) -> None:
        self.frame, self.names, self.rows, self.whose = frame, frame.columns, frame.height, whose

    def cells(self, positions: Sequence[int], nan_is_null: Sequence[bool]) -> _core.Table:
        columns = [(self._column(self.frame.to_series(i)), self.names[i]) for i in positions]
        return _core.side_by_side(self.rows, columns)

    def _column(self, series: pl.Series) -> _core.Table:
        if isinstance(series.dtype, pl.Categorical) and hasattr(series.cat, "to"):
            codes = series.to_physical()
            # All of a program's columns may share one list of categories, far longer than this column.
            if isinstance(last := codes.max(), int) and last < self.rows // 16:
                labels = pl.int_range(last + 1, eager=True).cast(codes.dtype).cat.to(series.dtype)
                return _core.with_labels(read(codes), read(labels.cast(pl.String).rechunk()))
        return PolarsFrame(series.to_frame(), self.whose).table

    def where(self, selection: _core.Selection, threads: int) -> Any:
        return self.frame.filter(pl.DataFrame(selection.kept).to_series())
