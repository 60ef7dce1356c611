"""Writes xlsx with XlsxWriter. Text is only ever written as text, so no cell becomes a formula or a link."""

from __future__ import annotations

import datetime as dt
import tempfile
from collections.abc import Iterable
from typing import IO, Any

import xlsxwriter

from condjoin import _core
from condjoin._core import SheetType
from condjoin.errors import InvalidValueError
from condjoin.frames.arrow import to_pyarrow

_NUMBER_FORMATS = {
    SheetType.date: "yyyy-mm-dd",
    SheetType.timestamp: "yyyy-mm-dd hh:mm:ss",
    SheetType.time: "hh:mm:ss",
    SheetType.duration: "[h]:mm:ss",
}
# Only zeros follow, which Python 3.10 would not parse.
_END_OF_MILLISECONDS = len("2024-01-15 06:24:30.000")


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, one short of what a float may need."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


class WorkbookWriter:
    """Takes the columns of src/io/sheet_cells.hpp, which give each cell's type and text."""

    def __init__(self, file: IO[bytes], has_names: bool) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="condjoin-")
        options = {"constant_memory": True, "tmpdir": self._scratch.name, "use_zip64": True}
        self._book = xlsxwriter.Workbook(file, options)
        self._sheet = self._book.add_worksheet()
        self._formats = {
            kind: self._book.add_format({"num_format": shown}) for kind, shown in _NUMBER_FORMATS.items()
        }
        self._needs_header, self._row = has_names, 0

    def write(self, rows: _core.Table) -> None:
        if self._needs_header:
            self._needs_header = False
            self._write_row((SheetType.text, name) for name in rows.names)
        columns = []
        for column in to_pyarrow(rows).columns:
            types, texts = (part.to_pylist() for part in column.flatten())
            columns.append(zip(map(SheetType, types), texts, strict=True))
        for cells in zip(*columns, strict=True):
            self._write_row(cells)

    def _write_row(self, cells: Iterable[tuple[SheetType, str | None]]) -> None:
        for column, (kind, text) in enumerate(cells):
            if text is not None and self._write_cell(column, kind, text) != 0:
                detail = (
                    f"Row {self._row + 1:,}, column {column + 1:,} does not fit a worksheet, which holds "
                    "1,048,576 rows, 16,384 columns and 32,767 characters a cell. Write CSV or Parquet."
                )
                raise InvalidValueError("limit-exceeded", detail)
        self._row += 1

    def _write_cell(self, column: int, kind: SheetType, text: str) -> Any:
        """XlsxWriter's status, which is 0 if the cell fits."""
        sheet, row = self._sheet, self._row
        if kind is SheetType.text:
            # XlsxWriter takes a string in <r> tags for rich-text markup, and would not escape it.
            if text.startswith("<r>") and text.endswith("</r>"):
                return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
            return sheet.write_string(row, column, text)
        if kind is SheetType.boolean:
            return sheet.write_boolean(row, column, text == "true")
        if kind in (SheetType.date, SheetType.timestamp):
            moment = dt.datetime.fromisoformat(text[:_END_OF_MILLISECONDS])
            return sheet.write_datetime(row, column, moment, self._formats[kind])
        return sheet.write_number(row, column, _AllDigits(text), self._formats.get(kind))

    def close(self) -> None:
        try:
            self._book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        self._scratch.cleanup()

    def abandon(self) -> None:
        self._sheet.row_data_fh.close()
        self._scratch.cleanup()
