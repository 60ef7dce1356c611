"""pandas frames. Only the columns that a call needs are converted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from condjoin import _core
from condjoin.frames import pandas_columns
from condjoin.frames.arrow import read
from condjoin.frames.base import COMPUTED, ROW_NUMBERS, Frame

_INDEX = -2  # the origin of the row numbers that pick the result's index
_MERGED = -3  # minus the origin of a `by` column whose values came from the typed keys


class PandasFrame(Frame):
    def __init__(self, frame: Any, whose: str) -> None:
        self.frame = frame
        self.labels = frame.columns.tolist()
        self.names = [str(label) for label in self.labels]
        self.rows = len(frame)
        self.whose = whose
        self._arrays: dict[int, Any] = {}

    def frozen(self) -> Frame:
        copies_on_write = int(pd.__version__.split(".")[0]) >= 3
        return PandasFrame(self.frame.copy(deep=not copies_on_write), self.whose)

    def array(self, position: int) -> Any:
        """A column as a NumPy array if it has a NumPy dtype, else as its extension array."""
        if position not in self._arrays:
            simple = self.frame.columns.is_unique and isinstance(self.labels[position], str)
            series = self.frame[self.labels[position]] if simple else self.frame.iloc[:, position]
            self._arrays[position] = pandas_columns.unwrap(series)
        return self._arrays[position]

    def keys(self, names: Iterable[str]) -> _core.Table:
        positions = [self.find(name) for name in dict.fromkeys(names)]
        return self.cells(positions, [False] * len(positions))

    def cells(self, positions: Sequence[int], nan_is_null: Sequence[bool]) -> _core.Table:
        return self._table(
            [
                (pandas_columns.to_arrow(self.array(i), self.names[i], as_null), self.names[i], COMPUTED)
                for i, as_null in zip(positions, nan_is_null, strict=True)
            ]
        )

    def payload(
        self, positions: Sequence[int], side: int, target: Frame, keep_index: bool = False
    ) -> _core.Table:
        def convert(i: int) -> Any:
            if isinstance(target, PandasFrame):
                return pandas_columns.to_carrier(self.array(i))
            return pandas_columns.to_arrow(self.array(i), self.names[i], nan_is_null=True)

        columns = [(convert(i), self.names[i], 2 * i + side) for i in positions]
        if keep_index:
            columns.append((None, "__condjoin_index__", _INDEX))
        return self._table(columns)

    def _table(self, columns: list[tuple[Any, str, int]]) -> _core.Table:
        """From (Arrow array or None for row numbers, name, origin)."""
        arrays = [array for array, _, _ in columns if array is not None]
        source = read(pa.Table.from_arrays(arrays, names=[""] * len(arrays))) if arrays else _core.Table()
        places = iter(range(len(arrays)))
        return source.arrange(
            self.rows,
            [
                (ROW_NUMBERS if array is None else next(places), name, origin)
                for array, name, origin in columns
            ],
        )

    def build(self, result: _core.Table, sides: Sequence[Frame]) -> Any:
        labels, arrays = [], []
        index = pd.RangeIndex(result.rows)
        for at, (name, origin) in enumerate(zip(result.names, result.origins, strict=True)):
            if origin == _INDEX:
                index = self._take_index(result, at)
                continue
            merged, origin = origin <= _MERGED, max(origin, _MERGED - origin)
            side, position = sides[origin % 2] if origin >= 0 else None, origin // 2
            if isinstance(side, PandasFrame):
                labels.append(side.labels[position] if name == side.names[position] else name)
                restore = pandas_columns.from_key if merged else pandas_columns.from_carrier
                arrays.append(restore(side.array(position), result, at))
            else:
                labels.append(name)
                arrays.append(pandas_columns.from_arrow(result, at))
        return assemble(arrays, self.frame.columns.copy() if labels == self.labels else labels, index)

    def _take_index(self, result: _core.Table, at: int) -> Any:
        index = self.frame.index
        if result.rows == self.rows:
            return index.copy()
        rows = result.values(at).view("int64")
        if isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1:
            return pd.Index(rows, name=index.name, copy=False)
        return index.take(rows)


def assemble(arrays: Sequence[Any], labels: Any, index: Any) -> Any:
    """A frame over the arrays, with no copy and no type inference. Labels may repeat."""
    columns = {
        i: pd.Series(array, index=index, dtype=object, copy=False) if array.dtype == object else array
        for i, array in enumerate(arrays)
    }
    frame = pd.DataFrame(columns, index=index, copy=False)
    frame.columns = labels
    return frame
