"""Reads a workbook's sheet with python-calamine, after a survey of its XML (see src/io/sheet_survey.hpp)."""

from __future__ import annotations

import os
import posixpath
import zipfile
import zlib
from typing import IO
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from condjoin import _core
from condjoin.errors import FileError, InvalidValueError
from condjoin.files.settings import MIB

# Once unpacked. A sheet's XML is streamed, but the other parts are held in memory.
_MAX_SHEET_BYTES = 2048 * MIB
_MAX_PART_BYTES = 512 * MIB
_MAX_INDEX_BYTES = 32 * MIB


def read_sheet(source: _core.Source, path: str, into: IO[bytes]) -> _core.StoredCells:
    """Writes the sheet as the text that the engine reads, and returns what its cells stored."""
    try:
        with open(path, "rb") as file:
            sheet, survey, has_others = _load_sheet(source, file)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ElementTree.ParseError,
        KeyError,
    ) as error:
        detail = (
            f"{source.label} is not a workbook that can be read: {error}. Check the file, or `kind` (--kind)."
        )
        raise FileError("source-file-unreadable", detail) from error
    # Rows start at the top of the sheet, and columns at the first that has a value.
    first_column = sheet.start[1] if sheet.start else 0
    text = _core.SheetText(survey, first_column, source.header, os.fsencode(source.label))
    for row in sheet.iter_rows(preserve_errors=True):
        text.add_row(first_column, row)
        into.write(text.take_text())
    cells = text.finish()
    into.write(text.take_text())
    cells.sheet = sheet.name if has_others else ""
    return cells


def _load_sheet(source: _core.Source, file: IO[bytes]) -> tuple[CalamineSheet, _core.SheetSurvey, bool]:
    """The sheet, its survey, and whether the workbook has other sheets."""
    # All but the old .xls are zip archives.
    is_archive = file.read(2) == b"PK"
    archive = _Archive(file, source.label) if is_archive else None
    # calamine loads all the sheets of an ods file as it opens it, so they are surveyed first.
    ods_surveys = archive.survey_ods() if archive else None
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as workbook:
        name = _choose_sheet(source, workbook)
        has_others = len(workbook.sheet_names) > 1
        if ods_surveys is not None:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            return sheet, ods_surveys.get(name, _core.SheetSurvey()), has_others
        survey = archive.survey_xlsx(name) if archive else _core.SheetSurvey()
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    for (row, column), (last_row, _) in sheet.merged_cell_ranges:
        survey.add_merged_cell(row, column, last_row)
    return sheet, survey, has_others


def _choose_sheet(source: _core.Source, workbook: CalamineWorkbook) -> str:
    names = workbook.sheet_names
    if source.sheet is not None:
        if source.sheet in names:
            return source.sheet
        detail = f"{source.label} has no sheet {source.sheet!r}.{_core.suggestion(source.sheet, names)}"
        raise InvalidValueError("sheet-missing", detail)
    visible = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if not visible:
        detail = (
            f"{source.label} has no visible worksheet. Name a hidden one with `sheet` (--sheet): {names}."
        )
        raise InvalidValueError("sheet-missing", detail)
    return "Sheet1" if "Sheet1" in visible else visible[0]


class _Archive:
    """The parts of an xlsx, xlsb or ods file. Like calamine, it matches their names in any letter case."""

    def __init__(self, file: IO[bytes], label: str) -> None:
        self._zip, self._label = zipfile.ZipFile(file), label
        self._parts = {part.filename.lower().replace("\\", "/"): part for part in self._zip.infolist()}
        for name in self._parts:
            is_sheet = "/worksheets/" in name or name == "content.xml"
            if name.endswith((".xml", ".bin", ".rels")):
                self._check_size(name, _MAX_SHEET_BYTES if is_sheet else _MAX_PART_BYTES)

    def _check_size(self, name: str, limit: int) -> None:
        if self._parts[name].file_size > limit:
            detail = f"{name} in {self._label} unpacks to over {limit // MIB:,} MiB. Save the sheet as CSV."
            raise InvalidValueError("limit-exceeded", detail)

    def _find(self, file_name: str) -> str | None:
        return next((name for name in self._parts if posixpath.basename(name) == file_name), None)

    def _elements(self, part: str, tag: str) -> list[dict[str, str]]:
        """The attributes of each element with this tag, by their names without a namespace."""
        self._check_size(part, _MAX_INDEX_BYTES)
        root = ElementTree.fromstring(self._zip.read(self._parts[part]))
        return [
            {name.rpartition("}")[2]: value for name, value in element.items()}
            for element in root.iterfind(f".//{{*}}{tag}")
        ]

    def survey_ods(self) -> dict[str, _core.SheetSurvey] | None:
        """By the sheets' names. None if it is no ods file."""
        if "content.xml" not in self._parts:
            return None
        with self._zip.open(self._parts["content.xml"]) as xml:
            return _core.survey_ods_sheets(xml, os.fsencode(self._label))

    def survey_xlsx(self, sheet: str) -> _core.SheetSurvey:
        """An empty one for xlsb, which has no XML to survey."""
        if (index := self._find("workbook.xml")) is None:
            return _core.SheetSurvey()
        label = os.fsencode(self._label)
        string_sizes = []
        if strings := self._find("sharedstrings.xml"):
            with self._zip.open(self._parts[strings]) as xml:
                string_sizes = _core.survey_shared_strings(xml, label)
        awaits_calculation = any(
            settings.get("fullCalcOnLoad") in ("1", "true") for settings in self._elements(index, "calcPr")
        )
        with self._zip.open(self._parts[self._part_of_sheet(index, sheet)]) as xml:
            return _core.survey_xlsx_sheet(xml, string_sizes, awaits_calculation, label)

    def _part_of_sheet(self, index: str, sheet: str) -> str:
        """workbook.xml gives each sheet an id, and its file of relationships gives each id a path."""
        folder = posixpath.dirname(index)
        ids = {found["name"]: found["id"] for found in self._elements(index, "sheet")}
        relationships = self._elements(posixpath.join(folder, "_rels/workbook.xml.rels"), "Relationship")
        target = {found["Id"]: found["Target"] for found in relationships}[ids[sheet]].lower()
        # The path is relative to the folder, though some programs start it at the top.
        path = posixpath.normpath(posixpath.join(folder, target))
        return path if path in self._parts else target.lstrip("/")
