"""Workbooks and JSON lines, whose cells each have their own type, as text for the engine's reader."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import IO

from condjoin import _core
from condjoin.errors import FileError, InvalidValueError


def convert_workbook(source: _core.Source, file: IO[bytes], into: IO[bytes]) -> _core.StoredCells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        name = source.sheet if source.sheet is not None else "Sheet1" if "Sheet1" in names else names[0]
        if name not in names:
            detail = f"{source.label} has no sheet {name!r}.{_core.suggestion(name, names)}"
            raise InvalidValueError("sheet-missing", detail)
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=True)
    except (CalamineError, IndexError) as error:
        detail = (
            f"{source.label} is not a workbook that can be read: {error}. Check the file, or `kind` (--kind)."
        )
        raise FileError("source-file-unreadable", detail) from error
    cells = _core.StoredCells()
    for row in rows:
        cells.add_sheet_row(row, source.header)
        into.write(cells.take_text())
    return cells


def convert_json_lines(source: _core.Source, lines: Iterable[str], into: IO[bytes]) -> _core.StoredCells:
    # Numbers keep their spelling, as bytes. NaN is not JSON, but Python writes it for a missing value.
    decoder = json.JSONDecoder(
        parse_int=str.encode,
        parse_float=str.encode,
        parse_constant=lambda word: None if word == "NaN" else word,
    )
    cells = _core.StoredCells()
    for number, line in enumerate(lines, 1):
        if not (text := line.lstrip("\ufeff").strip()):
            continue
        try:
            if not isinstance(members := decoder.decode(text), dict):
                raise ValueError("it is another kind of value")
            cells.add_object(members)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", None) or getattr(error, "detail", error)
            detail = (
                f"Line {number} of {source.label} is not a JSON object: {cause}. "
                "Write one object on each line."
            )
            raise InvalidValueError("json-line-invalid", detail) from error
        into.write(cells.take_text())
    return cells
