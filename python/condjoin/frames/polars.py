"""polars frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import ArrowFrame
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
