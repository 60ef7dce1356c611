"""Results as polars LazyFrames, through polars' interface for sources: `register_io_source`.

Each time that a query is collected, polars says which columns, rows and how many rows it wants. Tables are
read only then, and only as far as that needs.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing
from typing import Any

from condjoin.errors import InvalidValueError, coding_memory_errors
from condjoin.frames import Frame, adapt

# From the names of the result's columns that are wanted, to polars frames with at least those columns.
Batches = Callable[[Collection[str]], Generator[Any, None, None]]


def polars_target() -> Frame:
    """A frame that builds polars results."""
    try:
        import polars as pl
    except ImportError as error:
        raise InvalidValueError(
            "option-invalid",
            "lazy=True returns a polars LazyFrame. Install polars: pip install 'condjoin[polars]'.",
        ) from error
    return adapt(pl.DataFrame(), "the result")


def lazy_frame(schema: Any, batches: Batches) -> Any:
    import polars as pl
    from polars.io.plugins import register_io_source

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _batch_rows: int | None
    ) -> Iterator[pl.DataFrame]:
        shown = schema.names() if columns is None else columns
        tested = [] if predicate is None else predicate.meta.root_names()
        # A frame without columns may not keep its number of rows.
        wanted = list(dict.fromkeys([*shown, *tested])) or schema.names()[:1]
        with coding_memory_errors(), closing(batches(wanted)) as rows:
            for batch in _first_rows(rows, limit):  # the limit counts rows before the predicate
                typed = pl.DataFrame([batch.get_column(name).cast(schema[name]) for name in wanted])
                passing = typed if predicate is None else typed.filter(predicate)
                yield passing[shown] if shown else passing

    return register_io_source(source, schema=schema)


def _first_rows(batches: Iterator[Any], limit: int | None) -> Iterator[Any]:
    """Asks for no batch beyond the limit."""
    if limit is None:
        yield from batches
        return
    while limit > 0 and (batch := next(batches, None)) is not None:
        yield batch.head(limit)
        limit -= batch.height
