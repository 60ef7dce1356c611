"""Fast, exact joins on conditions, and filters by identifier lists."""

from condjoin._index import Index
from condjoin._joins import count, explain, join, join_agg, join_batches, matches
from condjoin._matches import Matches
from condjoin.errors import CondjoinWarning, Error
from condjoin.filters import KeySet, filter_in, filter_rows
from condjoin.jobs import run

__version__ = "0.2.0"

__all__ = [
    "CondjoinWarning",
    "Error",
    "Index",
    "KeySet",
    "Matches",
    "count",
    "explain",
    "filter_in",
    "filter_rows",
    "join",
    "join_agg",
    "join_batches",
    "matches",
    "run",
]
