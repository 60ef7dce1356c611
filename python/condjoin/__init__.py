"""Fast, exact joins on conditions, and filters by identifier lists."""

from condjoin.errors import CondjoinWarning, Error
from condjoin.filters import KeySet, filter_in, filter_rows

__version__ = "0.1.0"

__all__ = [
    "CondjoinWarning",
    "Error",
    "KeySet",
    "filter_in",
    "filter_rows",
]
