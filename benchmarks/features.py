"""The aggregates that feature pipelines ask for: spreads, medians and distinct counts over windows, several
windows at once, and a cost shared out by overlap."""

from datetime import timedelta
from functools import partial

import condjoin as cj
import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.as_it_comes import ticks
from benchmarks.queries import Question
from benchmarks.workloads import scaled, sides, workload

MINUTE = timedelta(seconds=60)
WINDOWS = {"short": 10, "middle": 60, "long": 600}


def trades(random, scale, shuffled=False):
    (n,) = scaled(scale, 2e6)
    table = pa.table(ticks(random, n, 1000) | {"size": random.integers(1, 1000, n)})
    if shuffled:
        table = table.take(random.permutation(n))
    table = table.append_column("lid", pa.array(np.arange(n)))
    return table, table


def our_window(aggregate, left, right, **options):
    return cj.join_agg(left, right, "l.t - 60s < r.t <= l.t", {"feature": aggregate}, by="symbol", **options)


def polars_rolling(method, left, right):
    feature = getattr(pl.col("price"), method)("t", MINUTE).over("symbol")
    yield "rolling_by", lambda: left.lazy().set_sorted("t").with_columns(feature=feature)


def polars_distinct(left, right):
    def rolling():
        windows = left.lazy().set_sorted("t").rolling("t", period=MINUTE, group_by="symbol")
        return windows.agg(pl.col("lid").last(), feature=pl.col("size").n_unique())

    yield "rolling, n_unique", rolling


for name, about, aggregate, peer, target in (
    ("window_std", "std", "std(price)", partial(polars_rolling, "rolling_std_by"), 3),
    ("window_median", "median", "median(price)", partial(polars_rolling, "rolling_median_by"), 4),
    ("window_distinct", "distinct count", "count(distinct size)", polars_distinct, 15),
):
    question = Question(partial(our_window, aggregate), ("lid", "feature"), peer)
    workload(name, f"2M ticks, 1,000 symbols, the {about} of 60 s", question, target)(trades)


def our_three_windows(left, right, **options):
    aggregates = {
        "short": "sum(r.price * r.size) filter (where r.t > l.t - 10s)",
        "middle": "sum(r.price * r.size) filter (where r.t > l.t - 60s)",
        "long": "sum(r.price * r.size)",
    }
    return cj.join_agg(left, right, "l.t - 600s < r.t <= l.t", aggregates, by="symbol", **options)


def polars_three_windows(left, right):
    sums = {
        name: pl.col("value").rolling_sum_by("t", timedelta(seconds=seconds)).over("symbol")
        for name, seconds in WINDOWS.items()
    }
    valued = left.lazy().with_columns(value=pl.col("price") * pl.col("size"))
    yield "sort, rolling_sum_by", lambda: valued.sort("t").with_columns(**sums)


workload(
    "three_windows",
    "2M shuffled ticks, a sum of products over 10, 60 and 600 s",
    Question(our_three_windows, ("lid", *WINDOWS), polars_three_windows, terms=6),
    3,
    shuffled=True,
)(trades)


def our_prorate(left, right, **options):
    share = "sum(r.cost * overlap([l.a, l.b), [r.c, r.d)) / (r.d - r.c))"
    return cj.join_agg(
        left, right, "[l.a, l.b) overlaps [r.c, r.d)", {"share": share}, how="inner", **options
    )


def polars_prorate(left, right):
    a, b, c, d = map(pl.col, "abcd")
    share = pl.col("cost") * (pl.min_horizontal(b, d) - pl.max_horizontal(a, c)) / (d - c)
    yield (
        "join_where, group_by",
        lambda: left.lazy().join_where(right.lazy(), a < d, b > c).group_by("lid").agg(share=share.sum()),
    )


PRORATE = Question(
    our_prorate,
    ("lid", "share"),
    polars_prorate,
    sql="SELECT lid, sum(cost * (least(b, d) - greatest(a, c)) / (d - c)) AS share "
    "FROM l JOIN r ON a < d AND b > c GROUP BY lid",
)


@workload("prorate", "200k x 2M intervals, cost by share of overlap", PRORATE, 5)
def bills(random, scale):
    n, m = scaled(scale, 2e5, 2e6)
    a, c = random.integers(0, 100 * m, n), random.integers(0, 100 * m, m)
    return sides(
        {"a": a, "b": a + random.integers(1, 2000, n)},
        {"c": c, "d": c + random.integers(1, 2000, m), "cost": random.random(m)},
    )
