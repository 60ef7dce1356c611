"""Checks of the arguments that several functions share."""

from __future__ import annotations

import operator
from typing import Any

from condjoin.errors import InvalidTypeError, InvalidValueError

_LARGEST = 2**63 - 1


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InvalidTypeError("option-invalid", f"{name} is {value!r}. Give a whole number.")
    if value < least:
        raise InvalidValueError("option-invalid", f"{name} is {value}. Give {least} or more.")
    return min(operator.index(value), _LARGEST)


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InvalidTypeError("option-invalid", f"{name} is {value!r}. Give True or False.")
    return bool(value)


def thread_count(threads: int | None) -> int:
    """The engine takes 0 for its default."""
    return 0 if threads is None else whole_number("threads", threads, 1)
