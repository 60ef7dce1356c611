"""What a workload asks for, in terms that every engine can translate.

The two tables share no column name. `lid` and `rid` hold row numbers; results carry them, and any
columns whose names start with `lpay` or `rpay`. Aggregates are `n`, the count,
and `total`, the sum of `value`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple


class Condition(NamedTuple):
    """`l.left - back op r.right`."""

    left: str
    op: str
    right: str
    back: timedelta | None = None

    def text(self, span="{}s"):
        offset = f" - {span.format(int(self.back.total_seconds()))}" if self.back else ""
        return f"l.{self.left}{offset} {self.op} r.{self.right}"


def where(text):
    """Conditions from text such as "a < b, c == d"."""
    return tuple(Condition(*part.split()) for part in text.split(","))


@dataclass(frozen=True)
class Join:
    """`smallest`, `largest` and `nearest` rank by the columns of the last condition.

    The flags tell peers which rewrites are valid. `intervals`: the two inequalities are
    `left start < right end` and `left end > right start`, strict or not, on well-formed intervals.
    `rolling`: the right table is the left one renamed, and the inequalities are a trailing window.
    """

    on: tuple
    how: str = "inner"
    keep: str = "all"
    aggregate: bool = False
    intervals: bool = False
    rolling: bool = False
    reverse: bool = False  # for pyjanitor's interface alone: aggregates a left `value` for each right row
    masked: bool = False  # the same: the frames have pandas' nullable dtypes
    call: str = "join"  # or, for condjoin alone: count, matches, stream, refuse

    @property
    def equalities(self):
        return [c for c in self.on if c.op == "=="]

    @property
    def ranges(self):
        return [c for c in self.on if c.op not in ("==", "!=")]

    @property
    def as_of(self):
        """Whether this takes the closest row on one side of a single inequality."""
        closest = "largest" if ">" in self.on[-1].op else "smallest"
        return self.keep == closest and len(self.ranges) == 1 == len(self.on) - len(self.equalities)

    def outputs(self, left, right):
        """The names of the left and of the right columns in the result."""
        lefts, rights = (
            [n for n in t.column_names if n[1:].startswith(("id", "pay"))] for t in (left, right)
        )
        return lefts, [] if self.how in ("semi", "anti") or self.aggregate else rights


@dataclass(frozen=True)
class Filter:
    """Keeps whole rows by the column `key`. `in` and `not in` take the right table's column `listed`."""

    test: str  # in, not in, lt, eq or regex
    value: object = None


@dataclass(frozen=True)
class Question:
    """A query that is written out for each engine, as an expert would, in top-level functions.

    `ours(left, right, **options)` calls condjoin. `polars(left, right)` takes polars frames, and yields
    (name, a function that gives a frame). `scipy(left, right)` takes dicts of NumPy arrays, and yields
    (name, a function that gives such a dict). `sql` is DuckDB's, over the tables `l` and `r`.

    The `compared` columns must agree between engines, in any row order, floats to about six digits.
    """

    ours: Callable
    compared: tuple
    polars: Callable | None = None
    scipy: Callable | None = None
    sql: str | None = None
    terms: int = 3  # conditions and aggregates, for the memory allowance


@dataclass(frozen=True)
class Workload:
    """`tables(random, scale)` gives two pyarrow tables. `target` is the wanted speed-up over the peers."""

    name: str
    about: str
    tables: Callable
    query: Join | Filter | Question
    target: float = 1
