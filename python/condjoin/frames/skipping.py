"""Which parts of a stored table, such as row groups or partitions, can hold a row that matches.

Only a range that is known rules a part out. Ranges leave out nulls and NaN, which no comparison accepts.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from condjoin import _core
from condjoin.errors import Error
from condjoin.files.row_groups import Ranges
from condjoin.files.schemas import is_text
from condjoin.frames.arrow import read

_DIGITS_OF_INTEGER = 20


def may_match(
    ranges: Ranges, parts: int, conditions: _core.Conditions, side: int, other: _core.Table, threads: int = 0
) -> Any:
    """A NumPy bool for each part of `side`: whether its ranges allow a match among the keys in `other`."""
    possible = np.ones(parts, bool)
    for name, (least, greatest) in ranges.items():
        known = np.asarray(least.is_valid()) & np.asarray(greatest.is_valid())
        if not known.any() or not (on_range := _core.conditions_on_range(conditions, side, name, other)):
            continue
        request = _core.JoinRequest(on_range, {"keep": "any"}, [])
        try:
            join = _core.JoinOperator(request, _core.Input(other, _core.Table()), None, threads)
            matches = join.matches(read(pa.table({"least": least, "greatest": greatest})))
        except Error:
            continue  # whatever is wrong, the real join says it with the columns' own names
        possible &= ~known | (matches.counts() > 0)
    return possible


def may_be_listed(least: Any, greatest: Any, values: Any) -> Any:
    """A NumPy bool for each part: whether one of a filter's `values`, a pyarrow array, lies in its range."""
    if pa.types.is_dictionary(values.type):
        return np.ones(len(least), bool)
    if is_text(values.type) and not is_text(least.type):
        # Strings match a cell's text form. Only an integer's is simple enough to read back.
        if not pa.types.is_integer(least.type):
            return np.ones(len(least), bool)
        import pyarrow.compute as pc

        texts = values.cast(pa.large_string())
        numbers = texts.filter(pc.match_substring_regex(texts, f"^-?[0-9]{{1,{_DIGITS_OF_INTEGER}}}$"))
        values = numbers.cast(pa.decimal128(_DIGITS_OF_INTEGER))
    equal = _core.Conditions(False)
    equal.add_by("cell", "value")
    return may_match({"cell": (least, greatest)}, len(least), equal, 0, read(pa.table({"value": values})))
