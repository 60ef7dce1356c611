"""Adapters between the caller's tables and the engine's."""

from __future__ import annotations

import sys
from typing import Any

from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import ArrowFrame
from condjoin.frames.base import Frame

__all__ = ["ArrowFrame", "Frame", "adapt"]


def adapt(table: Any, whose: str = "the table") -> Frame:
    """Wraps a table. `whose` names it in errors. Imports no library that the caller has not."""
    if isinstance(table, Frame):
        return table
    if (pl := sys.modules.get("polars")) and isinstance(table, (pl.DataFrame, pl.LazyFrame)):
        from condjoin.frames.polars import PolarsFrame

        return PolarsFrame(table.collect() if isinstance(table, pl.LazyFrame) else table, whose)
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
