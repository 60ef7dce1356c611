"""The compact answer of a join."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from condjoin import _core
from condjoin._options import whole_number

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Positions = NDArray[np.int64]


class Matches:
    """Which right rows each left row matches, with no column gathered. `len` counts the pairs."""

    def __init__(self, matches: _core.Matches, threads: int) -> None:
        self._matches = matches
        self._threads = threads

    def __len__(self) -> int:
        return self._matches.size

    def __repr__(self) -> str:
        return f"<Matches: {len(self):,} pairs in {self.nbytes:,} bytes, chunks {self.forms}>"

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return self._matches.nbytes

    @property
    def forms(self) -> dict[str, int]:
        """How many chunks of left rows are stored in each form."""
        return {form: chunks for form, chunks in self._matches.forms if chunks}

    def counts(self) -> Positions:
        """The number of matches of each left row."""
        return self._matches.counts()

    def pairs(self) -> tuple[Positions, Positions]:
        """Left and right positions, by left row and then by right row, or best first under a `keep`."""
        return self._matches.pairs(0, len(self), self._threads)

    def batches(self, rows: int = 1 << 20) -> Iterator[tuple[Positions, Positions]]:
        """The same pairs, `rows` at a time."""
        rows, size = whole_number("rows", rows, 1), len(self)
        return (self._matches.pairs(at, min(size, at + rows), self._threads) for at in range(0, size, rows))

    def blocks(self) -> dict[str, Positions]:
        """Left row i matches exactly `positions[starts[i]:ends[i]]`, in any order. Slices may overlap."""
        return dict(zip(("starts", "ends", "positions"), self._matches.blocks(self._threads), strict=True))
