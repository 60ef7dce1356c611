"""The column selectors of pyjanitor's `select`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from condjoin.errors import InvalidValueError, MissingColumnError, WrongLengthError


def positions(frame: Any, selector: Any) -> list[int]:
    """In the order selected; a column selected twice is there twice."""
    columns = frame.columns
    if type(selector).__name__ == "DropLabel":
        return positions(frame, [selector])
    if isinstance(selector, (slice, range)):
        try:
            return _at(columns, columns.slice_indexer(selector.start, selector.stop, selector.step))
        except KeyError as error:
            raise _no_match(selector) from error
    if isinstance(selector, dict) and selector and columns.nlevels > 1:
        return _by_level(columns, selector)
    if callable(selector):
        tests_dtype = selector is getattr(pd.api.types, getattr(selector, "__name__", ""), None)
        return _masked(columns, [selector(kind) for kind in frame.dtypes] if tests_dtype else selector(frame))
    if isinstance(selector, tuple) or not pd.api.types.is_list_like(selector):
        return _labelled(columns, selector)
    items = list(selector)
    if items and all(map(pd.api.types.is_bool, items)):
        return _masked(columns, items, InvalidValueError if isinstance(selector, list) else WrongLengthError)
    drops = [item for item in items if type(item).__name__ == "DropLabel"]
    dropped = {at for drop in drops for at in positions(frame, drop.label)}
    kept = [item for item in items if type(item).__name__ != "DropLabel"] or [slice(None)] * bool(drops)
    return [at for item in kept for at in positions(frame, item) if at not in dropped]


def _at(columns: Any, indexer: Any) -> list[int]:
    return list(map(int, np.atleast_1d(np.arange(len(columns))[indexer])))


def _no_match(selector: Any) -> MissingColumnError:
    return MissingColumnError(
        "column-missing", f"No match was returned for {selector!r}. Check the column labels."
    )


def _masked(columns: Any, mask: Any, wrong_length: Any = WrongLengthError) -> list[int]:
    mask = np.asarray(mask)
    if mask.dtype != bool or mask.shape != (len(columns),):
        error = wrong_length if mask.dtype == bool else InvalidValueError
        raise error("option-invalid", f"A column selector gave {mask!r}. Give {len(columns)} booleans.")
    return _at(columns, mask)


def _labelled(columns: Any, selector: Any) -> list[int]:
    """By a label, a glob, or a regular expression; patterns look at the first level."""
    if selector in columns:
        return _at(columns, columns.get_loc(selector))

    def matches(label: str) -> bool:
        if isinstance(selector, re.Pattern):
            return bool(selector.search(label))
        return isinstance(selector, str) and fnmatchcase(label, selector)

    found = [
        i for i, label in enumerate(columns.get_level_values(0)) if isinstance(label, str) and matches(label)
    ]
    if not found:
        raise _no_match(selector)
    return found


def _by_level(columns: Any, selector: dict[Any, Any]) -> list[int]:
    indexers: list[Any] = [slice(None)] * columns.nlevels
    try:
        for level, wanted in selector.items():
            values = columns.get_level_values(level)
            if isinstance(wanted, re.Pattern):
                wanted = values[_labelled(values, wanted)].unique()
            number = columns.names.index(level) if level in columns.names else level
            indexers[number] = np.asarray(wanted(values)) if callable(wanted) else wanted
        return _at(columns, columns.get_locs(indexers))
    except KeyError as error:
        raise _no_match(selector) from error
