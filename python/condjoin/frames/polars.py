"""polars frames. Columns are exported one by one: exporting a frame would rechunk all of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import read
from condjoin.frames.base import ROW_NUMBERS, Frame, carried

# Arrow has no 128-bit integers, so polars exports its own under these format strings.
_PRIVATE_FORMATS = {"_pli128", "_plu128"}
# With fewer rows for each label, exporting the labels costs more than renumbering the cells.
_ROWS_PER_LABEL = 2
# Shorter chunks cost more to export one by one than to put together.
_LEAST_CHUNK_ROWS = 256


def _polars_lacks(arrow_format: str) -> bool:
    """Decimals of 256 bits or with a negative scale, on which polars panics or raises no error of its own."""
    return arrow_format.startswith("d:") and (arrow_format.endswith(",256") or ",-" in arrow_format)


def _overflows_milliseconds(result: _core.Table, at: int) -> bool:
    """For a column in seconds. polars has no such unit, and lets the product wrap."""
    seconds = result.values(at).view("i8")
    if (nulls := result.nulls(at)) is not None:
        seconds = seconds[nulls == 0]
    most = (2**63 - 1) // 1000
    return bool(seconds.max(initial=0) > most or seconds.min(initial=0) < -most)


def _export(series: pl.Series) -> _core.Table:
    if isinstance(series.dtype, pl.Object):
        # Arrow would get raw pointers; a struct stands in, which no condition accepts.
        series = pl.select(pl.when(series.is_not_null()).then(pl.struct(series.is_null()))).to_series()
    # A stream of structs is read as a table, so a struct column has to come inside one.
    dtype: Any = series.dtype
    storage = dtype.ext_storage() if hasattr(dtype, "ext_storage") else dtype
    return read(series.to_frame() if isinstance(storage, pl.Struct) else series)


def _has_codes(series: pl.Series) -> bool:
    """polars renumbers a categorical on its way to Arrow and back, so its codes travel instead."""
    return isinstance(series.dtype, pl.Categorical) and hasattr(series.cat, "to")


def _export_with_labels(series: pl.Series) -> _core.Table | None:
    if not _has_codes(series):
        return None
    codes = series.to_physical()
    # All of a program's columns may share one list of categories, far longer than this column.
    if not isinstance(last := codes.max(), int) or last >= len(series) // _ROWS_PER_LABEL:
        return None
    labels = pl.int_range(last + 1, eager=True).cast(codes.dtype).cat.to(series.dtype)
    return _core.with_labels(read(codes), read(labels.cast(pl.String).rechunk()))


class PolarsFrame(Frame):
    def __init__(self, frame: pl.DataFrame, whose: str) -> None:
        self.frame = frame
        self.names = frame.columns
        self.rows = frame.height
        self.whose = whose
        self._dtypes = frame.dtypes
        self._exported: dict[int, _core.Table] = {}

    def frozen(self) -> Frame:
        return PolarsFrame(self.frame.clone(), self.whose)

    def copied(self) -> Frame:
        rows = pl.int_range(self.rows, dtype=pl.UInt32, eager=True)
        columns = [
            column if column.dtype in (pl.String, pl.Binary) else column.gather(rows) for column in self.frame
        ]
        return PolarsFrame(pl.DataFrame(columns) if columns else self.frame.clone(), self.whose)

    def _series(self, position: int) -> pl.Series:
        series = self.frame.to_series(position)
        is_fragmented = (series.n_chunks() - 1) * _LEAST_CHUNK_ROWS > self.rows
        return series.rechunk() if is_fragmented and not self._holds_objects(position) else series

    def _column(self, position: int) -> _core.Table:
        if position not in self._exported:
            self._exported[position] = _export(self._series(position))
        return self._exported[position]

    def _holds_objects(self, position: int) -> bool:
        return isinstance(self._dtypes[position], pl.Object)

    def keys(self, names: Iterable[str]) -> _core.Table:
        return self.cells(self.select(names), ())

    def cells(self, positions: Sequence[int], nan_is_null: Sequence[bool]) -> _core.Table:
        columns = [
            (_export_with_labels(self._series(i)) or self._column(i), self.names[i]) for i in positions
        ]
        return _core.side_by_side(self.rows, columns)

    def payload(
        self, positions: Sequence[int], side: int, target: Frame, keep_index: bool = False
    ) -> _core.Table:
        for i in () if isinstance(target, PolarsFrame) else positions:
            if self._holds_objects(i) or not _PRIVATE_FORMATS.isdisjoint(self._column(i).formats_within[0]):
                raise InvalidTypeError(
                    "type-unsupported",
                    f"Only a polars result can carry column '{self.names[i]}' ({self._dtypes[i]}). "
                    "Cast it or leave it out.",
                )
        columns = [
            (ROW_NUMBERS if self._holds_objects(i) else at, self.names[i], carried(side, i))
            for at, i in enumerate(positions)
        ]
        exported = [(self._carrier(i, target), "") for i in positions]
        return _core.side_by_side(self.rows, exported).arrange(self.rows, columns)

    def _carrier(self, position: int, target: Frame) -> _core.Table:
        if isinstance(target, PolarsFrame) and self._travels_as_codes(position):
            return read(self._series(position).to_physical())
        return self._column(position)

    def _travels_as_codes(self, position: int) -> bool:
        return isinstance(self._dtypes[position], pl.Categorical) and _has_codes(
            self.frame.to_series(position)
        )

    def where(self, rows_kept: _core.KeptRows, threads: int) -> Any:
        # Categories would be renumbered again on their way back, so polars applies the mask itself.
        if any(isinstance(dtype, (pl.Categorical, pl.Enum)) for dtype in self._dtypes):
            return self.frame.filter(pl.DataFrame(rows_kept.kept).to_series())
        return super().where(rows_kept, threads)

    def build(self, result: _core.Table, sides: Sequence[Frame]) -> Any:
        for at, (name, formats) in enumerate(zip(result.names, result.formats_within, strict=True)):
            in_seconds = formats[0].startswith(("tss", "tDs"))
            if any(map(_polars_lacks, formats)) or (in_seconds and _overflows_milliseconds(result, at)):
                raise InvalidTypeError(
                    "type-unsupported", f"No polars type holds column '{name}'. Cast it or leave it out."
                )
        try:
            frame = pl.DataFrame(result)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InvalidTypeError(
                "type-unsupported", f"polars cannot hold the result: {error}. Leave that column out."
            ) from error
        for at, origin in enumerate(result.origins):
            side = sides[origin.side] if origin.role is _core.Role.CARRIED else None
            if isinstance(side, PolarsFrame) and side._holds_objects(origin.position):
                rows = frame.to_series(at)
                frame.replace_column(at, side.frame.to_series(origin.position).gather(rows).alias(rows.name))
            elif isinstance(side, PolarsFrame) and side._travels_as_codes(origin.position):
                codes, given = frame.to_series(at), side.frame.to_series(origin.position)
                # polars checks every code, which a column that came through whole is spared.
                is_whole = result.rows == side.rows and result.are_inputs[at]
                frame.replace_column(at, given.alias(codes.name) if is_whole else codes.cat.to(given.dtype))
        return frame
