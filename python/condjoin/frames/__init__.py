"""Adapters between the caller's tables and the engine's."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import ArrowFrame
from condjoin.frames.base import Frame

__all__ = ["ArrowFrame", "Frame", "adapt", "adapt_in_parts"]


def adapt(table: Any, whose: str = "the table", to_filter: bool = False) -> Frame:
    """Wraps a table. `whose` names it in errors. Imports no library that the caller has not.

    `to_filter` promises that only `cells` and `where` will be used.
    """
    if isinstance(table, Frame):
        return table
    if (pl := sys.modules.get("polars")) and isinstance(table, (pl.DataFrame, pl.LazyFrame)):
        from condjoin.frames.polars import CodedPolarsFrame, PolarsFrame

        frame = table.collect() if isinstance(table, pl.LazyFrame) else table
        return (CodedPolarsFrame if to_filter and CodedPolarsFrame.suits(frame) else PolarsFrame)(
            frame, whose
        )
    if (pd := sys.modules.get("pandas")) and isinstance(table, pd.DataFrame):
        from condjoin.frames.pandas import PandasFrame

        return PandasFrame(table, whose)
    if hasattr(table, "__arrow_c_stream__"):
        return ArrowFrame(table, whose)
    raise InvalidTypeError(
        "table-unsupported",
        f"{whose.capitalize()} is a {type(table).__name__}. "
        "Pass a pandas or polars frame, or anything with __arrow_c_stream__.",
    )


def adapt_in_parts(table: Any, whose: str) -> tuple[Frame, Iterable[Frame]]:
    """A frame with the table's columns, and its rows in parts. A stream is read as the parts are asked for."""
    if hasattr(table, "shape") or not hasattr(table, "__arrow_c_stream__"):
        whole = adapt(table, whose).frozen()
        return whole, [whole]
    reader = _core.StreamReader(table.__arrow_c_stream__())
    return ArrowFrame(reader.empty_table(), whose), (
        ArrowFrame(part, whose) for part in iter(reader.next, None)
    )
