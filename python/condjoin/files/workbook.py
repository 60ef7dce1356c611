"""xlsx output. Text is only ever written as text, so no cell becomes a formula or a link."""

from __future__ import annotations

import datetime as dt
import math
import tempfile
from typing import IO, Any

import pyarrow as pa
import xlsxwriter

from condjoin import _core
from condjoin.errors import InvalidValueError
from condjoin.frames.arrow import to_pyarrow

_EXACT_DIGITS = 15
# Excel believes in 29 February 1900, and keeps milliseconds.
_FIRST_DATE, _MILLISECONDS_END = "1900-03-01", len("2024-01-15 06:24:30.000")


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, one short of what a float may need."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


class WorkbookWriter:
    def __init__(self, file: IO[bytes], has_names: bool) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="condjoin-")
        options = {"constant_memory": True, "tmpdir": self._scratch.name, "use_zip64": True}
        self._book = xlsxwriter.Workbook(file, options)
        self._sheet = self._book.add_worksheet()
        self._day = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._needs_header, self._row = has_names, 0

    def write(self, rows: _core.Table) -> None:
        if self._needs_header:
            self._needs_header = False
            self._write_row(rows.names, [self._text] * len(rows.names))
        writers = [self._writer_for(kind) for kind in to_pyarrow(rows).schema.types]
        for cells in zip(
            *(column.to_pylist() for column in to_pyarrow(_core.as_text(rows)).columns), strict=True
        ):
            self._write_row(cells, writers)

    def _write_row(self, cells: Any, writers: list[Any]) -> None:
        for column, (cell, write) in enumerate(zip(cells, writers, strict=True)):
            if cell is not None and write(column, cell) != 0:
                raise InvalidValueError(
                    "limit-exceeded",
                    f"Row {self._row + 1:,}, column {column + 1:,} does not fit a worksheet, "
                    "which holds 1,048,576 "
                    "rows, 16,384 columns and 32,767 characters a cell. Write CSV or Parquet.",
                )
        self._row += 1

    def _writer_for(self, kind: Any) -> Any:
        if pa.types.is_floating(kind):
            return self._float
        if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
            return self._exact_number
        if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and not kind.tz):
            return self._date
        return self._boolean if pa.types.is_boolean(kind) else self._text

    def _text(self, column: int, cell: str) -> Any:
        # XlsxWriter takes a string in <r> tags for rich-text markup, and would not escape it.
        if cell.startswith("<r>") and cell.endswith("</r>"):
            return self._sheet.write_rich_string(self._row, column, cell[0], cell[1], cell[2:])
        return self._sheet.write_string(self._row, column, cell)

    def _boolean(self, column: int, cell: str) -> Any:
        return self._sheet.write_boolean(self._row, column, cell == "true")

    def _float(self, column: int, cell: str) -> Any:
        if not math.isfinite(number := _AllDigits(cell)):
            return self._text(column, cell)
        return self._sheet.write_number(self._row, column, number)

    def _exact_number(self, column: int, cell: str) -> Any:
        digits = len(cell.replace(".", "").lstrip("-0"))
        return (self._float if digits <= _EXACT_DIGITS else self._text)(column, cell)

    def _date(self, column: int, cell: str) -> Any:
        if cell < _FIRST_DATE or cell[_MILLISECONDS_END:].strip("0"):
            return self._text(column, cell)
        moment = dt.datetime.fromisoformat(cell[:_MILLISECONDS_END])
        return self._sheet.write_datetime(
            self._row, column, moment, self._moment if " " in cell else self._day
        )

    def close(self) -> None:
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        self._scratch.cleanup()

    def abandon(self) -> None:
        self._sheet.row_data_fh.close()
        self._scratch.cleanup()
