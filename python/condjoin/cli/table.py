"""The first rows of a result, as a table that fits the terminal."""

from __future__ import annotations

import csv
import io
from collections.abc import Collection, Sequence

from condjoin.cli.display import tell
from condjoin.errors import printable

_MOST_CELL_LENGTH = 200
_MOST_COLUMN_WIDTH = 40
# Where some columns must be left out, none takes more than this share of the terminal.
_MOST_CROWDED_SHARE = 1 / 3
_SPACE_BETWEEN_COLUMNS = 3
_LEFT_OUT = "..."


def show_table(text: bytes, rows: int, joined: Collection[str] = ()) -> None:
    """`text` is the first of `rows` rows as CSV. The columns named in `joined` are kept in view."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    names, *records = _cells(text)
    console, table = Console(), Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    widths = [
        min(_MOST_COLUMN_WIDTH, max(map(cell_len, cells))) for cells in zip(names, *records, strict=True)
    ]
    shown = list(range(len(names)))
    if _table_width(shown, widths) > console.width:
        widths = [min(width, int(console.width * _MOST_CROWDED_SHARE)) for width in widths]
        shown = _that_fit(_by_importance(names, joined), widths, console.width)
    layout = _with_gaps(shown, len(names))
    for position in layout:
        if position is None:
            table.add_column(_LEFT_OUT, no_wrap=True)
        else:
            table.add_column(Text(names[position]), no_wrap=True, max_width=max(1, widths[position]))
    for record in records:
        table.add_row(*(Text(_LEFT_OUT if position is None else record[position]) for position in layout))
    console.print(table)
    if rows > len(records) or len(names) > len(shown):
        tell(
            f"Showing {len(records)} of {rows:,} rows and {len(shown)} of {len(names)} "
            "columns. Use -o or a pipe for all."
        )


def _cells(text: bytes) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    lines = csv.reader(io.StringIO(text.decode(errors="replace").replace("\0", r"\x00"), newline=""))
    # A blank line is a row whose only cell is null.
    return [
        [printable(cell[:_MOST_CELL_LENGTH]).replace("\n", r"\n") for cell in line or [""]] for line in lines
    ]


def _by_importance(names: Sequence[str], joined: Collection[str]) -> list[int]:
    """The two end columns, those in `joined`, and then the rest from both ends inwards.

    A row is mostly known by its first columns, and a join puts what it adds last.
    """
    last = len(names) - 1
    inwards = sorted(range(last, -1, -1), key=lambda position: min(position, last - position))
    wanted = {name.casefold() for name in joined}
    named = [position for position in inwards if wanted & _spellings(names[position])]
    return list(dict.fromkeys([last, 0, *named, *inwards]))


def _spellings(name: str) -> set[str]:
    """A command may name a column in another case, and the join may have added a suffix such as _right."""
    return {name.casefold(), name.casefold().rpartition("_")[0]}


def _that_fit(candidates: Sequence[int], widths: Sequence[int], room: int) -> list[int]:
    shown = [candidates[0]]
    for position in candidates[1:]:
        if _table_width(more := sorted([*shown, position]), widths) <= room:
            shown = more
    return shown


def _with_gaps(shown: Sequence[int], columns: int) -> list[int | None]:
    """The ascending positions `shown`, with a None for each stretch of columns that is left out."""
    layout: list[int | None] = []
    following = 0
    for position in shown:
        layout += [position] if position == following else [None, position]
        following = position + 1
    return layout if following == columns else [*layout, None]


def _table_width(shown: Sequence[int], widths: Sequence[int]) -> int:
    layout = _with_gaps(shown, len(widths))
    cells = sum(len(_LEFT_OUT) if position is None else widths[position] for position in layout)
    return cells + _SPACE_BETWEEN_COLUMNS * (len(layout) - 1)
