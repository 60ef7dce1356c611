"""Data as it comes: feeds in order of time, exports in order of key, and look-ups with one match a row.

The peers are told that their inputs are sorted wherever they can be. condjoin has to see it for itself.
"""

from datetime import timedelta

import condjoin as cj
import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.queries import Filter, Question
from benchmarks.workloads import WORKLOADS, labels, scaled, sides, workload

_BEFORE = len(WORKLOADS)
SECOND = 10**9
HOUR = 3600 * SECOND
OPENING = 1_704_187_800 * SECOND


def tick_times(random, n, span=6 * HOUR):
    """Distinct nanosecond times in order."""
    return pa.array(OPENING + np.sort(random.integers(0, span - n, n)) + np.arange(n), pa.timestamp("ns"))


def symbols(random, n, count):
    """Zipf(1.2), as trading volumes are."""
    weights = 1 / np.arange(1, count + 1) ** 1.2
    return labels("SYM", random.choice(count, n, p=weights / weights.sum()))


def ticks(random, n, symbol_count=0):
    columns = {"t": tick_times(random, n), "price": 100 + random.random(n)}
    return columns | ({"symbol": symbols(random, n, symbol_count)} if symbol_count else {})


def trades_and_quotes(random, scale, sizes, symbol_count=0):
    return sides(*(ticks(random, n, symbol_count) for n in scaled(scale, *sizes)))


def _key(table):
    names = table.column_names if isinstance(table, pa.Table) else table.columns
    return "symbol" if "symbol" in names else None


def our_as_of(left, right, **options):
    return cj.join(
        left,
        right,
        "r.t <= l.t",
        by=_key(left),
        how="left",
        keep="largest(r.t)",
        right_columns="rid",
        **options,
    )


def _polars_as_of(left, right, **options):
    quotes = right.lazy().drop("price").set_sorted("t")
    return (
        left.lazy()
        .set_sorted("t")
        .join_asof(quotes, on="t", by=_key(left), check_sortedness=False, **options)
    )


def polars_as_of(left, right):
    yield "join_asof", lambda: _polars_as_of(left, right)


def our_nearest(left, right, **options):
    on, keep = "abs(l.t - r.t) <= 1s", "nearest(l.t, r.t)"
    return cj.join(left, right, on, by="symbol", how="left", keep=keep, right_columns="rid", **options)


def polars_nearest(left, right):
    yield "join_asof", lambda: _polars_as_of(left, right, strategy="nearest", tolerance=timedelta(seconds=1))


AS_OF = Question(our_as_of, ("lid", "rid"), polars_as_of)
NEAREST = Question(our_nearest, ("lid", "rid"), polars_nearest)
for name, about, question, target, sizes, symbol_count in (
    ("sorted_as_of", "5M x 5M ticks", AS_OF, 4, (5e6, 5e6), 0),
    ("sorted_as_of_by", "1M x 10M ticks, 1,000 symbols", AS_OF, 4, (1e6, 1e7), 1000),
    ("sorted_nearest", "2M x 6M ticks, 100 symbols, within 1 s", NEAREST, 3, (2e6, 6e6), 100),
):
    workload(name, about, question, target, sizes=sizes, symbol_count=symbol_count)(trades_and_quotes)


def one_feed(random, scale, size, symbol_count=0):
    table = sides(ticks(random, *scaled(scale, size), symbol_count), {"none": [0]})[0]
    return table, table


def _window_seconds(table):
    return 60 if _key(table) else 10


def our_rolling(left, right, **options):
    aggregates = {"mean": ("price", "mean"), "high": ("price", "max")}
    on = f"l.t - {_window_seconds(left)}s < r.t <= l.t"
    return cj.join_agg(left, right, on, aggregates, by=_key(left), **options)


def polars_rolling(left, right):
    price, window = pl.col("price"), timedelta(seconds=_window_seconds(left))
    features = {"mean": price.rolling_mean_by("t", window), "high": price.rolling_max_by("t", window)}
    if _key(left):
        features = {name: feature.over("symbol") for name, feature in features.items()}
    yield "rolling_by", lambda: left.lazy().set_sorted("t").with_columns(**features)


ROLLING = Question(our_rolling, ("lid", "mean", "high"), polars_rolling, terms=4)
workload("sorted_rolling", "5M ticks, mean and max of about 2,300 rows", ROLLING, 4, size=5e6)(one_feed)
workload(
    "sorted_rolling_by", "3M ticks, 1,000 symbols, 60 s of 6 h", ROLLING, 4, size=3e6, symbol_count=1000
)(one_feed)


def our_range_look_up(left, right, **options):
    return cj.join(left, right, "r.low <= l.x < r.high", right_columns="rid", **options)


def polars_brackets(left, right):
    place = pl.lit(right["low"]).search_sorted(pl.col("x"), side="right") - 1
    yield "search_sorted", lambda: left.lazy().with_columns(rid=pl.lit(right["rid"]).gather(place))


@workload(
    "brackets", "10M floats, 7 brackets", Question(our_range_look_up, ("lid", "rid"), polars_brackets), 5
)
def incomes(random, scale):
    edges = np.array([0, 11_600, 47_150, 100_525, 191_950, 243_725, 609_350, np.inf])
    return sides({"x": random.lognormal(11, 1, *scaled(scale, 1e7))}, {"low": edges[:-1], "high": edges[1:]})


def polars_ranges(left, right):
    def as_of():
        found = left.lazy().sort("x").join_asof(right.lazy().set_sorted("low"), left_on="x", right_on="low")
        return found.filter(pl.col("x") < pl.col("high")).select("x", "lid", "rid")

    def search():
        place = right["low"].search_sorted(left["x"], side="right").clip(1) - 1
        found = left.hstack(right[place])
        return found.lazy().filter(pl.col("x").is_between("low", "high", "left")).select("x", "lid", "rid")

    yield "sort, join_asof", as_of
    yield "search_sorted", search


@workload(
    "ip_ranges",
    "3M shuffled addresses, 3M disjoint sorted ranges",
    Question(our_range_look_up, ("lid", "rid"), polars_ranges),
    3,
)
def addresses(random, scale):
    (n,) = scaled(scale, 3e6)
    low = np.sort(random.integers(0, 2**32 - n, n)) + np.arange(n)
    length = np.diff(low, append=2**32)
    high = low + np.where(random.random(n) < 0.9, length, (length + 1) // 2)
    return sides({"x": random.integers(0, 2**32, n)}, {"low": low, "high": high})


def our_dimension(left, right, **options):
    return cj.join(left, right, "r.low <= l.x < r.high", by="product", right_columns="rid", **options)


def polars_dimension(left, right):
    valid = pl.col("x").is_between("low", "high", "left")
    yield (
        "join, filter",
        lambda: left.lazy().join(right.lazy(), on="product").filter(valid).drop("low", "high"),
    )


@workload(
    "categorical_dimension",
    "5M rows, 20k categories, 3 versions each",
    Question(our_dimension, ("lid", "rid"), polars_dimension),
    2,
)
def sales(random, scale):
    n, products = scaled(scale, 5e6, 2e4)
    names = labels("product ", np.arange(products))
    edges = np.sort(random.integers(0, 1000, (products, 4)), axis=1)
    edges[:, 0], edges[:, 3] = 0, 1000

    def categories(numbers):
        return pa.DictionaryArray.from_arrays(numbers.astype("int32"), names)

    return sides(
        {"product": categories(random.integers(0, products, n)), "x": random.integers(0, 1000, n)},
        {
            "product": categories(np.arange(products).repeat(3)),
            "low": edges[:, :3].ravel(),
            "high": edges[:, 1:].ravel(),
        },
    )


def our_equality(left, right, **options):
    return cj.join(left, right, by="key", **options)


def polars_equality(left, right):
    yield "join", lambda: left.lazy().join(right.lazy(), on="key")


@workload(
    "equality",
    "4M x 4M unique sparse int64",
    Question(our_equality, ("lid", "rid"), polars_equality, sql="SELECT * FROM l JOIN r USING (key)"),
    2,
)
def sparse_keys(random, scale):
    keys = np.unique(random.integers(0, 2**62, *scaled(scale, 4e6)))
    return sides({"key": random.permutation(keys)}, {"key": random.permutation(keys)})


def our_windows(left, right, **options):
    return cj.join(left, right, "l.start <= r.t < l.end", left_columns="lid", right_columns="rid", **options)


def polars_windows(left, right):
    inside = pl.col("start") <= pl.col("t"), pl.col("t") < pl.col("end")
    yield (
        "join_where",
        lambda: left.lazy().join_where(right.lazy().set_sorted("t"), *inside).select("lid", "rid"),
    )


@workload("few_windows", "200 windows, 10M ticks", Question(our_windows, ("lid", "rid"), polars_windows), 25)
def events(random, scale):
    start = OPENING + random.integers(0, 6 * HOUR, 200)
    windows = {"start": start, "end": start + 5 * SECOND}
    left = {name: pa.array(values, pa.timestamp("ns")) for name, values in windows.items()}
    return sides(left, ticks(random, *scaled(scale, 1e7)))


@workload("long_ids", "1M strings of 45 bytes with one prefix, a list that keeps half", Filter("in"), 2.5)
def long_identifiers(random, scale):
    n, distinct = scaled(scale, 1e6, 2e5)
    prefix = "https://example.org/records/sample/"
    listed = random.choice(distinct, max(1, distinct // 2), replace=False)
    return sides(
        {"key": labels(prefix, 10**9 + random.integers(0, distinct, n))},
        {"listed": labels(prefix, 10**9 + listed)},
    )


AS_IT_COMES = [each.name for each in WORKLOADS[_BEFORE:]]
