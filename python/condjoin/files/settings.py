"""Limits that environment variables can change."""

from __future__ import annotations

import math
import os

from condjoin.errors import InvalidValueError

MIB = 1 << 20


def setting(name: str, default: float) -> float:
    """The number in that environment variable."""
    given = os.environ.get(name) or default
    try:
        if 0 <= float(given) < math.inf:
            return float(given)
    except ValueError:
        pass
    raise InvalidValueError("option-invalid", f"The variable {name} is {given!r}. Give a number, 0 or more.")
