"""The engines, and the Python that runs each.

An engine's module has `formulations(query, left, right, **settings)`. From two pyarrow tables it builds the
engine's own, which is not timed, and yields (name, call) for each way to write the query, likely fastest
first. `export(result)` turns what a call returns into a pyarrow table, or into a dict of figures.
`VERSION` is the release.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.queries import Join, Question

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = Path(os.environ.get("CONDJOIN_BENCH_ENVS", ROOT / ".venv-peers"))
OURS = "condjoin"
DROP_IN = "condjoin.janitor"


@dataclass(frozen=True)
class Engine:
    """With `requirements`, it has its own environment."""

    name: str
    module: str
    applies: Callable = lambda query: True
    requirements: tuple = ()
    least_python: str = "3.11"

    by_default: bool = True

    @property
    def python(self):
        return ENVIRONMENTS / self.name / "bin" / "python" if self.requirements else Path(sys.executable)


def _unless_unwritten(field):
    return lambda query: not isinstance(query, Question) or getattr(query, field) is not None


def _suits_janitor(query):
    return (
        isinstance(query, Join)
        and query.keep in ("all", "first", "last", "any")
        and query.equalities != [*query.on]
    )


def _suits_genomics(query):
    return (
        isinstance(query, Join)
        and query.intervals
        and (query.how, query.keep, query.aggregate) == ("inner", "all", False)
    )


_ALL = [
    Engine(OURS, "ours"),
    Engine(DROP_IN, "drop_in", _suits_janitor, by_default=False),
    Engine("polars", "with_polars", _unless_unwritten("polars")),
    Engine("scipy", "with_scipy", lambda query: isinstance(query, Question) and query.scipy is not None),
    Engine("pyjanitor", "with_janitor", _suits_janitor),
    Engine("duckdb", "with_duckdb", _unless_unwritten("sql")),
    Engine("polars-bio", "with_polars_bio", _suits_genomics, ("polars-bio",)),
    Engine("pyranges1", "with_pyranges", _suits_genomics, ("pyranges1>=1",), "3.12"),
]
ENGINES = {engine.name: engine for engine in _ALL}
