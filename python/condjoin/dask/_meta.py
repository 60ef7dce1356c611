"""Frames with no rows, which give a lazy call its dtypes: Dask's metas, and shapes, which can be joined."""

from __future__ import annotations

from typing import Any

import dask.dataframe as dd
import pandas as pd

import condjoin
from condjoin import _core
from condjoin.dask._tasks import Recipe
from condjoin.errors import InvalidTypeError
from condjoin.frames import adapt, name_of


def shape_of(table: Any, whose: str) -> Any:
    if not isinstance(table, dd.DataFrame):
        raise InvalidTypeError(
            "table-unsupported",
            f"{whose.capitalize()} is a {type(table).__name__}. Pass a Dask frame, or use the function of "
            "the same name in condjoin.",
        )
    # Dask marks unknown categories with one of text. Having none, a column compares with any type.
    shape = dd.utils.make_meta(table)
    for at in _categorical_columns(shape):
        if not dd.utils.has_known_categories(shape.iloc[:, at]):
            shape = _with_categories(shape, at, pd.Index([], dtype=object))
    return shape


def as_meta(result: Any) -> Any:
    """Undoes what `shape_of` does, on a result with no rows."""
    for at in _categorical_columns(result):
        if result.dtypes.iloc[at].categories.empty:
            result = _with_categories(result, at, [dd.utils.UNKNOWN_CATEGORIES])
    return result


def _categorical_columns(frame: Any) -> list[int]:
    return [at for at, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]


def _with_categories(empty: Any, at: int, categories: Any) -> Any:
    empty = empty.copy()
    empty.isetitem(at, pd.Categorical([], categories, ordered=empty.dtypes.iloc[at].ordered))
    return empty


def merged_columns(recipe: Recipe, conditions: _core.Conditions) -> list[Any]:
    """The `by` columns of an outer join, which hold values of both sides. Corrects their meta."""
    labels = []
    for names in conditions.by:
        shown = [new[name] for name, new in zip(names, recipe.shown_as, strict=True) if name in new]
        for label in [label for label in recipe.meta if shown and name_of(label) == shown[0]]:
            labels.append(label)
            keys = [
                shape.iloc[:, [adapt(shape).find(name)]]
                for shape, name in zip(recipe.shapes, names, strict=True)
            ]
            dtypes = [key.dtypes.iloc[0] for key in keys]
            if any(dtype == "category" and dtype.categories.empty for dtype in dtypes):
                recipe.meta[label] = pd.Categorical([])  # only the rows can tell the type
            elif all(dtype == "category" for dtype in dtypes):  # without rows, Arrow drops the categories
                both = condjoin.join(*map(dd.utils.meta_nonempty, keys), by=dict([names]), how="outer")
                recipe.meta[label] = both.iloc[:0, 0]
    return labels
