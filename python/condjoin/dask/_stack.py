"""Puts the frames that a task receives one after another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd
from dask.dataframe.dispatch import concat

from condjoin.frames.pandas import assemble
from condjoin.frames.pandas_columns import unwrap


def stack(frames: Sequence[Any], empty: Any) -> Any:
    """Their rows, with a fresh index, or `empty` if there are none. They have the same columns."""
    filled = [frame for frame in frames if len(frame)]
    if not filled:
        return empty
    if not any(isinstance(dtype, pd.ArrowDtype) and dtype.kind in "mM" for dtype in filled[0].dtypes):
        return concat(filled, uniform=True, ignore_index=True)
    # To stack frames, pandas 2 makes a Python object of a cell, and those end with the year 9999.
    labels = filled[0].columns
    columns = [
        concat([frame.iloc[:, at] for frame in filled], ignore_index=True) for at in range(len(labels))
    ]
    return assemble([unwrap(column) for column in columns], labels, pd.RangeIndex(len(columns[0])))
