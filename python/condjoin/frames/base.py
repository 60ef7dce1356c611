"""What every adapter offers.

A table goes to the engine twice: as `keys`, typed so that they can be compared, and as `payload`, in
whichever form is cheapest to gather and to turn back. A column that Arrow cannot hold travels as row
numbers and is taken by its own library afterwards. Each payload column carries its origin through the
engine: twice its position, plus its side (0 left, 1 right).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from condjoin import _core

ROW_NUMBERS = -1
COMPUTED = -1


class Frame(ABC):
    names: list[str]
    rows: int
    whose: str

    def find(self, name: str) -> int:
        if self.names.count(name) == 1:
            return self.names.index(name)
        return _core.find_column(self.names, name, self.whose)

    def select(self, columns: Any) -> list[int]:
        """The positions of one name, several names, or all columns for None."""
        if columns is None:
            return list(range(len(self.names)))
        several = isinstance(columns, Iterable) and not isinstance(columns, str)
        return list(dict.fromkeys(self.find(str(name)) for name in (columns if several else [columns])))

    def frozen(self) -> Frame:
        """A frame that later changes to the caller's table do not reach."""
        return self

    def where(self, selection: _core.Selection, threads: int) -> Any:
        """The selected rows of every column, as a table of this frame's library."""
        payload = self.payload(range(len(self.names)), 0, self, keep_index=True)
        return self.build(selection.take(payload, threads), [self])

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
