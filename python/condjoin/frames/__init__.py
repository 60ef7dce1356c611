"""Adapters between the caller's tables and the engine's."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable
from typing import Any

from condjoin import _core
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import ArrowFrame
from condjoin.frames.base import Frame, name_of
from condjoin.frames.scans import RelationScan, Scan

__all__ = ["ArrowFrame", "Frame", "Scan", "adapt", "adapt_in_parts", "is_stream", "name_of", "scan_of"]

# A child forked while another thread imports a module would wait for ever to import it too, so a fork waits.
_importing = threading.RLock()
os.register_at_fork(
    before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release
)


def scan_of(table: Any, whose: str) -> Scan | None:
    """A scan of the table, if it is of a kind that can be read in part. Nothing is read yet."""
    if isinstance(table, Scan):
        return table
    if (pl := sys.modules.get("polars")) and isinstance(table, pl.LazyFrame):
        with _importing:
            from condjoin.frames.polars_scan import PolarsScan

        return PolarsScan(table, whose)
    if (ds := sys.modules.get("pyarrow.dataset")) and isinstance(table, ds.Dataset):
        with _importing:
            from condjoin.frames.dataset_scan import DatasetScan

        return DatasetScan(table, whose)
    if (duckdb := sys.modules.get("duckdb")) and isinstance(table, duckdb.DuckDBPyRelation):
        return RelationScan(table, whose)
    return None


def adapt(table: Any, whose: str = "the table") -> Frame:
    """Wraps a table. `whose` names it in errors. Imports no library that the caller has not."""
    if isinstance(table, Frame):
        return table
    if (pl := sys.modules.get("polars")) and isinstance(table, (pl.DataFrame, pl.Series)):
        with _importing:
            from condjoin.frames.polars import PolarsFrame

        return PolarsFrame(table.to_frame() if isinstance(table, pl.Series) else table, whose)
    if (pd := sys.modules.get("pandas")) and isinstance(table, (pd.DataFrame, pd.Series)):
        with _importing:
            from condjoin.frames.pandas import PandasFrame

        return PandasFrame(table.to_frame() if isinstance(table, pd.Series) else table, whose)
    if scan := scan_of(table, whose):
        return scan.read()
    if hasattr(table, "__arrow_c_stream__"):
        return ArrowFrame(table, whose)
    raise InvalidTypeError(
        "table-unsupported",
        f"{whose.capitalize()} is a {type(table).__name__}. "
        "Pass a pandas or polars frame, a pyarrow dataset, or anything with __arrow_c_stream__.",
    )


def is_stream(table: Any) -> bool:
    """Whether it may be possible to read the table only once."""
    return hasattr(table, "__arrow_c_stream__") and not hasattr(table, "shape")


def adapt_in_parts(table: Any, whose: str) -> tuple[Frame, Iterable[Frame]]:
    """A frame with the table's columns, and its rows in parts. A stream is read part by part."""
    if not is_stream(table):
        whole = adapt(table, whose).frozen()
        return whole, [whole]
    reader = _core.StreamReader(table.__arrow_c_stream__())
    return ArrowFrame(reader.empty_table(), whose), (
        ArrowFrame(part, whose) for part in iter(reader.next, None)
    )
