"""The join functions. docs/python.md is their reference, and docs/conditions.md says what results mean."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from condjoin._index import BATCH_ROWS, OneCall, OneStream
from condjoin._matches import Matches
from condjoin._parameters import Params
from condjoin._request import Aggregates, By, Columns, JoinOptions, On, PickOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


def join(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    params: Params = None,
    lazy: bool = False,
    threads: int | None = None,
    **options: Unpack[JoinOptions],
) -> Any:
    """Joins the rows for which every condition holds, ordered by left row and then by right row.

    >>> join(events, sessions, "l.ts >= r.start and l.ts < coalesce(r.end, inf)", by="user", how="left")

    The tables are pandas or polars frames, pyarrow datasets, or anything with `__arrow_c_stream__`. The
    result has the type of `left`, or is a `pyarrow.Table`.

    on: a condition in text, a tuple `(left_column, right_column, operator)`, or a list of them.
    by: columns that must be equal, and appear once: a name, a list, or a `{left: right}` map.
    how: inner (the default), left, right, outer, semi or anti.
    keep: which matches of a left row: all (the default), first, last, any, random, nearest(l.a, r.b), or
        smallest(...) or largest(...) of any expressions, where later ones break ties.
    k: how many to keep, best first. By default 1.
    ties: "all" keeps also the matches that equal the last one kept.
    reuse: with False, left rows in turn take their best among the right rows that are still free.
    seed: for keep="random", by default 0.
    left_columns, right_columns: the columns to carry, by default all. A map renames them.
    add: computed columns, such as `{"days": "l.t - r.t"}`.
    suffix: for right names that the left has too, by default "_right".
    indicator, positions: add `_merge`, and `left_row` and `right_row`.
    validate: 1:1, m:1 or 1:m.
    max_rows: refuse a larger result before it is allocated.
    params: the values of the `$name`s in the conditions.
    lazy: return a polars LazyFrame, which reads and joins only what its query needs, in batches.
    nulls_equal: missing equals missing under `==` and `by`. Otherwise a missing value matches nothing.
    """
    prepare = OneStream if lazy else OneCall
    index = prepare(right, on, by=by, nulls_equal=nulls_equal, params=params, threads=threads)
    return index.join(left, lazy=lazy, **options)


def join_batches(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    batch_rows: int = BATCH_ROWS,
    nulls_equal: bool = False,
    params: Params = None,
    threads: int | None = None,
    **options: Unpack[JoinOptions],
) -> Any:
    """The rows of `join`, in the same order, as a `pyarrow.RecordBatchReader`.

    It holds the right side and one batch of at most `batch_rows`, and reads a streamed `left` as it goes.
    """
    return OneStream(right, on, by=by, nulls_equal=nulls_equal, params=params, threads=threads).join_batches(
        left, batch_rows=batch_rows, **options
    )


def join_agg(
    left: Any,
    right: Any,
    on: On,
    aggs: Aggregates,
    *,
    by: By = None,
    how: str = "left",
    columns: Columns = None,
    nulls_equal: bool = False,
    params: Params = None,
    lazy: bool = False,
    threads: int | None = None,
) -> Any:
    """The left rows, with aggregates of their matches. Most cost the same for any number of pairs.

    >>> join_agg(tx, tx, "r.t > l.t - 30d and r.t <= l.t", {"spend": ("amount", "sum")}, by="customer")

    aggs: maps a new column's name to text, such as "sum(price * size) / sum(size)" or "median(price)", or to
        `(right_column, function)`. docs/aggregates.md lists the functions. Missing values are skipped.
    how: left, or inner to drop the rows without a match.
    columns: the left columns to carry.
    lazy: as for `join`.
    """
    prepare = OneStream if lazy else OneCall
    index = prepare(right, on, by=by, nulls_equal=nulls_equal, params=params, threads=threads)
    return index.join_agg(left, aggs, how=how, columns=columns, lazy=lazy)


def count(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    params: Params = None,
    threads: int | None = None,
) -> int:
    """The number of matching pairs, without listing them."""
    return OneCall(right, on, by=by, nulls_equal=nulls_equal, params=params, threads=threads).count(left)


def matches(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    nulls_equal: bool = False,
    params: Params = None,
    threads: int | None = None,
    **options: Unpack[PickOptions],
) -> Matches:
    """The matching positions in compact form, with no column gathered. The options are `join`'s."""
    return OneCall(right, on, by=by, nulls_equal=nulls_equal, params=params, threads=threads).matches(
        left, **options
    )


def explain(
    left: Any,
    right: Any,
    on: On = None,
    *,
    by: By = None,
    aggs: Aggregates | None = None,
    analyze: bool = False,
    nulls_equal: bool = False,
    params: Params = None,
    threads: int | None = None,
    **options: Unpack[JoinOptions],
) -> str:
    """The plan of `join`, or with `aggs` of `join_agg`, as text. `analyze` also runs and measures it."""
    return OneCall(right, on, by=by, nulls_equal=nulls_equal, params=params, threads=threads).explain(
        left, aggs=aggs, analyze=analyze, **options
    )
