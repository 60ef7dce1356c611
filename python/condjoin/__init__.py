"""Fast, exact joins on conditions, and filters by identifier lists."""

from condjoin.errors import CondjoinWarning, Error

__version__ = "0.1.0"

__all__ = [
    "CondjoinWarning",
    "Error",
]
