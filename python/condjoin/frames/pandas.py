"""pandas frames. Only the columns that a call needs are converted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from condjoin import _core
from condjoin.frames import pandas_columns, pandas_results
from condjoin.frames.arrow import ArrowFrame, copy_of, read
from condjoin.frames.base import COMPUTED, ROW_NUMBERS, Frame, carried, name_of

_ROW_LABELS = _core.Origin(_core.Role.ROW_LABELS)
_RESTORE = {
    _core.Role.CARRIED: pandas_results.from_carrier,
    _core.Role.MERGED_KEY: pandas_results.from_key,
    _core.Role.CONVERTED_KEY: pandas_results.from_converted_key,
}


class PandasFrame(Frame):
    """Each named level of the index has a position after the columns, and can be used like one."""

    has_index = True

    def __init__(self, frame: Any, whose: str) -> None:
        self.frame = frame
        self.labels = frame.columns.tolist()
        self.names = [name_of(label) for label in self.labels]
        self.width = len(self.labels)
        self.rows = len(frame)
        self.whose = whose
        self._arrays: dict[int, Any] = {}
        self.levels: dict[int, int] = {}  # from a position to its level's number
        for level, label in enumerate(frame.index.names):
            if label is not None:
                self._add_level(level, label)

    def _add_level(self, level: int, label: Any) -> None:
        while name_of(label) in self.names:
            label = f"{label}_index"
        self.levels[len(self.names)] = level
        self.names.append(name_of(label))
        depth = self.frame.columns.nlevels
        self.labels.append(label if depth == 1 or isinstance(label, tuple) else (label, *[""] * (depth - 1)))

    def _all_positions(self, index_levels: bool) -> list[int]:
        levels = [at for at in self.levels if not self._repeats_column(at)] if index_levels else []
        return [*levels, *range(self.width)]

    def _repeats_column(self, position: int) -> bool:
        """Whether a level has the name and the values of a column, as after `set_index(drop=False)`."""
        name = name_of(self.frame.index.names[self.levels[position]])
        if name not in self.names[: self.width]:
            return False
        level, column = (pd.Series(self.array(at), copy=False) for at in (position, self.names.index(name)))
        return bool(level.equals(column))

    def frozen(self) -> Frame:
        copies_on_write = int(pd.__version__.split(".")[0]) >= 3
        return PandasFrame(self.frame.copy(deep=not copies_on_write), self.whose)

    def copied(self) -> Frame:
        # Even a deep copy shares the index, and the memory of Arrow columns.
        copy = PandasFrame(self.frame.copy(deep=True), self.whose)
        for position in self.levels:
            copy._arrays[position] = self.array(position).copy()
        for position in range(len(self.names)):
            if isinstance((array := copy.array(position)).dtype, pd.ArrowDtype):
                copy._arrays[position] = type(array)(copy_of(array.__arrow_array__()))
        return copy

    def array(self, position: int) -> Any:
        """A column as a NumPy array if it has a NumPy dtype, else as its extension array."""
        if position not in self._arrays:
            if position in self.levels:
                values = self.frame.index.get_level_values(self.levels[position])
            elif self.frame.columns.is_unique and isinstance(self.labels[position], str):
                values = self.frame[self.labels[position]]  # quicker than iloc
            else:
                values = self.frame.iloc[:, position]
            self._arrays[position] = pandas_columns.unwrap(values)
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
            if isinstance(target, ArrowFrame) and isinstance(self.array(i).dtype, pd.PeriodDtype):
                return pa.array(self.array(i))  # pandas' extension type, which only pyarrow understands
            return pandas_columns.to_arrow(self.array(i), self.names[i], nan_is_null=True)

        columns = [(convert(i), self.names[i], carried(side, i)) for i in positions]
        if keep_index:
            columns.append((None, "__condjoin_index__", _ROW_LABELS))
        return self._table(columns)

    def _table(self, columns: list[tuple[Any, str, _core.Origin]]) -> _core.Table:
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
            if origin.role is _core.Role.ROW_LABELS:
                index = self._take_index(result, at)
                continue
            side = None if origin.role is _core.Role.COMPUTED else sides[origin.side]
            if isinstance(side, PandasFrame):
                labels.append(side._label_for(origin.position, name))
                arrays.append(_RESTORE[origin.role](side.array(origin.position), result, at))
            else:
                labels.append(name)
                arrays.append(pandas_results.from_arrow(result, at))
        unchanged = labels == self.labels[: self.width]
        frame = assemble(arrays, self.frame.columns.copy() if unchanged else _column_index(labels), index)
        # The two hooks by which pandas' own operations keep a subclass, its metadata and `attrs`.
        if type(self.frame) is not pd.DataFrame:
            frame = self.frame._constructor(frame)
        return frame.__finalize__(self.frame, method="take")

    def _label_for(self, position: int, name: str) -> Any:
        """The label for a result's column `name`, which may have a suffix or be an aggregate's."""
        own_label, own_name = self.labels[position], self.names[position]
        if name == own_name:
            return own_label
        if isinstance(own_label, str) and name.startswith(own_name):
            return own_label + name.removeprefix(own_name)
        return name

    def _take_index(self, result: _core.Table, at: int) -> Any:
        index = self.frame.index
        if result.rows == self.rows:
            return index.copy()
        rows = result.values(at).view("int64")
        if isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1:
            return pd.Index(rows, name=index.name, copy=False)
        return index.take(rows)


def _column_index(labels: list[Any]) -> Any:
    try:
        return pd.Index(labels)
    except UnicodeEncodeError:  # pandas' strings hold no lone surrogate
        return pd.Index(labels, dtype=object)


def assemble(arrays: Sequence[Any], labels: Any, index: Any) -> Any:
    """A frame over the arrays, with no copy and no type inference. Labels may repeat."""
    columns = {
        i: pd.Series(array, index=index, dtype=object, copy=False) if array.dtype == object else array
        for i, array in enumerate(arrays)
    }
    frame = pd.DataFrame(columns, index=index, copy=False)
    frame.columns = labels
    return frame
