"""Anything with `__arrow_c_stream__`; results are pyarrow tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.base import COMPUTED, ROW_NUMBERS, Frame, carried


def read(source: Any) -> _core.Table:
    return _core.Table.read(source.__arrow_c_stream__())


def column_of(table: _core.Table, position: int) -> Any:
    """One column as a pyarrow.ChunkedArray."""
    return to_pyarrow(table.arrange(table.rows, [(position, "", COMPUTED)])).column(0)


def copy_of(column: Any) -> Any:
    """A pyarrow column in memory of its own."""
    import pyarrow as pa

    return column_of(read(pa.table({"": column})).copied(), 0)


def to_pyarrow(table: _core.Table) -> Any:
    import pyarrow as pa

    return pa.RecordBatchReader.from_stream(table).read_all()


def _take(column: Any, rows: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_run_end_encoded(column.type):
        return pc.run_end_encode(pc.run_end_decode(column).take(rows), run_end_type=column.type.run_end_type)
    return column.take(rows)


class ArrowFrame(Frame):
    def __init__(self, source: Any, whose: str) -> None:
        self.table = source if isinstance(source, _core.Table) else read(source)
        self.names = self.table.names
        self.rows = self.table.rows
        self.whose = whose
        self._metadata = getattr(getattr(source, "schema", None), "metadata", None)
        # The positions of columns that only pyarrow can take from.
        self.opaque = {i for i, gatherable in enumerate(self.table.gatherable) if not gatherable}

    def copied(self) -> Frame:
        return ArrowFrame(self.table.copied(), self.whose)

    def where(self, rows_kept: _core.KeptRows, threads: int) -> Any:
        rows = super().where(rows_kept, threads)
        return rows.replace_schema_metadata(self._metadata) if self._metadata else rows

    def keys(self, names: Iterable[str]) -> _core.Table:
        return self.table

    def cells(self, positions: Sequence[int], nan_is_null: Sequence[bool]) -> _core.Table:
        return self.table.arrange(self.rows, [(i, self.names[i], COMPUTED) for i in positions])

    def payload(
        self, positions: Sequence[int], side: int, target: Frame, keep_index: bool = False
    ) -> _core.Table:
        opaque = self.opaque if isinstance(target, ArrowFrame) else ()
        columns = [(ROW_NUMBERS if i in opaque else i, self.names[i], carried(side, i)) for i in positions]
        return self.table.arrange(self.rows, columns)

    def build(self, result: _core.Table, sides: Sequence[Frame]) -> Any:
        import pyarrow as pa

        table = to_pyarrow(result)
        for at, side, position in self._opaque_columns(result, sides):
            source = column_of(side.table, position)
            try:
                taken = _take(source, table.column(at))
            except pa.ArrowNotImplementedError as error:
                raise InvalidTypeError(
                    "type-unsupported",
                    f"pyarrow cannot take rows of column '{side.names[position]}' ({source.type}). "
                    "Cast it or leave it out.",
                ) from error
            table = table.set_column(at, table.column_names[at], taken)
        return table

    def _opaque_columns(self, result: _core.Table, sides: Sequence[Frame]) -> list[tuple[int, Any, int]]:
        """(place in the result, source frame, place there) for each column that travelled as row numbers."""
        if not any(isinstance(side, ArrowFrame) and side.opaque for side in sides):
            return []
        found = []
        for at, origin in enumerate(result.origins):
            side = sides[origin.side] if origin.role is _core.Role.CARRIED else None
            if isinstance(side, ArrowFrame) and origin.position in side.opaque:
                found.append((at, side, origin.position))
        return found
