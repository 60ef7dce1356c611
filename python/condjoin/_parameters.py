"""The values of the `$name`s in an expression, as the engine's objects."""

from __future__ import annotations

import decimal
import numbers
import os
from collections.abc import Mapping
from typing import Any

from condjoin import _core
from condjoin._identifiers import is_collection, read_identifiers
from condjoin._keys import KeySet, keys_of
from condjoin.errors import InvalidTypeError
from condjoin.frames.arrow import column_of

Params = Mapping[str, Any] | None


class Spelled:
    """A value of `--param`: a number, a duration or a boolean if it reads as one, or else a string."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def parameters(params: Params) -> dict[str, _core.Parameter]:
    if params is None:
        return {}
    if not isinstance(params, Mapping) or not all(isinstance(name, str) for name in params):
        raise InvalidTypeError(
            "option-invalid", f'params is {params!r:.80}. Give a map such as {{"limit": 5}}.'
        )
    return {name: _parameter(value) for name, value in params.items()}


def portable(params: Params) -> Params:
    """The same values with each list read now, so that workers need neither its file nor its iterator."""
    if not isinstance(params, Mapping):
        return params
    return {name: KeySet(value) if _is_list(value) else value for name, value in params.items()}


def for_job(params: Params) -> dict[str, Any]:
    """The same values with each list as a plain one, which is all that a job can hold."""
    values = dict(params or {})
    for name, value in values.items():
        if _is_list(value) and not isinstance(value, (list, tuple)):
            values[name] = column_of(keys_of(value, copy=False).values, 0).to_pylist()
    return values


def _is_list(value: Any) -> bool:
    return isinstance(value, (KeySet, os.PathLike)) or is_collection(value)


def _parameter(value: Any) -> _core.Parameter:
    """Numbers and strings stand as if they were written, so a float32 0.05 is `<= $p` for p = 0.05."""
    if _is_list(value):
        return _core.Parameter.of_list(keys_of(value, copy=True))
    if isinstance(value, Mapping):
        raise InvalidTypeError("option-invalid", f"A parameter is {value!r:.80}. Give one value, or a list.")
    if isinstance(value, str):
        return _core.Parameter.of_string(value)
    if value is None or str(value) in ("nan", "NaN", "<NA>", "NaT"):
        return _core.Parameter.spelled("null")
    # NumPy's timedelta64 counts as an integer.
    is_number = (
        isinstance(value, (numbers.Integral, float, decimal.Decimal))
        and "timedelta" not in type(value).__name__
    )
    if is_number or isinstance(value, Spelled):
        return _core.Parameter.spelled(str(value))
    return _core.Parameter.of_value(read_identifiers([value]))
