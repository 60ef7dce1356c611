"""What every adapter offers.

A table goes to the engine twice: as `keys`, typed so that they can be compared, and as `payload`, in
whichever form is cheapest to gather and to turn back. A column that Arrow cannot hold travels as row
numbers and is taken by its own library afterwards. Each payload column carries its origin through the
engine, which says what input column it stands for.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from condjoin import _core

# In `Table.arrange`, the position that asks for row numbers.
ROW_NUMBERS = None
COMPUTED = _core.Origin(_core.Role.COMPUTED)


def carried(side: int, position: int) -> _core.Origin:
    """The origin of an input's column. The left side is 0, and the right 1."""
    return _core.Origin(_core.Role.CARRIED, side, position)


def name_of(label: Any) -> str:
    """What the engine calls a column. Its names are UTF-8, so a lone surrogate is spelled as its escape."""
    name = str(label)
    return name if name.isascii() else name.encode("utf-8", "backslashreplace").decode()


class Frame(ABC):
    # Of the columns, and then of a pandas frame's named index levels.
    names: list[str]
    rows: int
    whose: str
    has_index = False

    def find(self, label: Any) -> int:
        name = name_of(label)
        if self.names.count(name) == 1:
            return self.names.index(name)
        return _core.find_column(self.names, name, self.whose)

    def select(self, columns: Any, index_levels: bool = False) -> list[int]:
        """The positions of one name or several. None means all columns, after any `index_levels`."""
        if columns is None:
            return self._all_positions(index_levels)
        several = isinstance(columns, Iterable) and not isinstance(columns, str)
        return list(dict.fromkeys(self.find(name) for name in (columns if several else [columns])))

    def _all_positions(self, index_levels: bool) -> list[int]:
        return list(range(len(self.names)))

    def frozen(self) -> Frame:
        """A frame that later changes made through the table's own library do not reach."""
        return self

    @abstractmethod
    def copied(self) -> Frame:
        """A frame that no later change reaches, even to a NumPy array whose memory the table shares."""

    def where(self, rows_kept: _core.KeptRows, threads: int) -> Any:
        """The selected rows of every column, as a table of this frame's library."""
        payload = self.payload(self.select(None), 0, self, keep_index=True)
        return self.build(rows_kept.take(payload, threads), [self])

    @abstractmethod
    def keys(self, names: Iterable[str]) -> _core.Table:
        """A table with at least these columns."""

    @abstractmethod
    def cells(self, positions: Sequence[int], nan_is_null: Sequence[bool]) -> _core.Table:
        """These columns, typed like `keys`. Where `nan_is_null`, a NaN that means missing becomes a null."""

    @abstractmethod
    def payload(
        self, positions: Sequence[int], side: int, target: Frame, keep_index: bool = False
    ) -> _core.Table:
        """These columns, for a result that `target` will build. `keep_index` is for pandas' index."""

    @abstractmethod
    def build(self, result: _core.Table, sides: Sequence[Frame]) -> Any:
        """The result as a table of this frame's library. `sides` are the frames its columns came from."""
