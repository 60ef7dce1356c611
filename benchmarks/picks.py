"""Joins that pick: the nearest few places, the last few quotes, and payments matched one to one."""

import condjoin as cj
import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.as_it_comes import trades_and_quotes
from benchmarks.queries import Question
from benchmarks.workloads import scaled, sides, workload

CITIES = 200
LAST_QUOTES = 5
DAYS_APART = 5


def our_nearest_places(left, right, **options):
    keep = "smallest(haversine(l.lat, l.lon, r.lat, r.lon))"
    return cj.join(left, right, keep=keep, k=3, left_columns="lid", right_columns="rid", **options)


def on_unit_sphere(places):
    lat, lon = np.radians(places["lat"]), np.radians(places["lon"])
    from_axis = np.cos(lat)
    return np.column_stack([from_axis * np.cos(lon), from_axis * np.sin(lon), np.sin(lat)])


def scipy_nearest_places(left, right):
    from scipy.spatial import cKDTree

    def query():
        _, rows = cKDTree(on_unit_sphere(right)).query(on_unit_sphere(left), 3, workers=-1)
        return {"lid": left["lid"].repeat(3), "rid": right["rid"][rows.ravel()]}

    yield "cKDTree", query


@workload(
    "three_nearest_places",
    "1M x 50k clustered places, the nearest 3",
    Question(our_nearest_places, ("lid", "rid"), scipy=scipy_nearest_places),
    3,
)
def clustered_places(random, scale):
    centres = random.uniform((35, -10), (60, 30), (CITIES, 2))

    def places(n):
        lat, lon = (centres[random.integers(0, CITIES, n)] + random.normal(0, 0.1, (n, 2))).T.copy()
        return {"lat": lat, "lon": lon}

    return sides(*(places(max(n, 3)) for n in scaled(scale, 1e6, 5e4)))


def our_last_quotes(left, right, **options):
    columns = {"left_columns": "lid", "right_columns": "rid"}
    return cj.join(
        left, right, "r.t <= l.t", by="symbol", keep="largest(r.t)", k=LAST_QUOTES, **columns, **options
    )


def polars_last_quotes(left, right):
    def lags():
        earlier = {f"rid{lag}": pl.col("rid").shift(lag).over("symbol") for lag in range(1, LAST_QUOTES)}
        quotes = right.lazy().select("t", "symbol", rid0="rid", **earlier).set_sorted("t")
        found = left.lazy().set_sorted("t").join_asof(quotes, on="t", by="symbol", check_sortedness=False)
        return (
            found.unpivot(["rid0", *earlier], index="lid", value_name="rid").select("lid", "rid").drop_nulls()
        )

    yield "lags, join_asof", lags


workload(
    "last_five",
    "1M x 3M ticks, 100 symbols, the last 5",
    Question(our_last_quotes, ("lid", "rid"), polars_last_quotes),
    3,
    sizes=(1e6, 3e6),
    symbol_count=100,
)(trades_and_quotes)


def our_reconciliation(left, right, **options):
    on, keep = f"abs(l.day - r.day) <= {DAYS_APART}d", "nearest(l.day, r.day)"
    columns = {"left_columns": "lid", "right_columns": "rid"}
    return cj.join(left, right, on, by="cents", keep=keep, reuse=False, **columns, **options)


def polars_reconciliation(left, right):
    def greedy():
        later = (pl.col("day_right") - pl.col("day")).dt.total_days()
        row_order = pl.when(later > 0).then(pl.col("rid")).otherwise(-pl.col("rid"))
        pairs = left.lazy().join(right.lazy(), on="cents").filter(later.abs() <= DAYS_APART)
        pairs = pairs.sort("lid", later.abs(), later, row_order).select("lid", "rid").collect()
        taken, settled, kept = bytearray(len(right)), -1, []
        for at, (payment, entry) in enumerate(
            zip(pairs["lid"].to_list(), pairs["rid"].to_list(), strict=True)
        ):
            if payment != settled and not taken[entry]:
                taken[entry], settled = 1, payment
                kept.append(at)
        return pairs[kept]

    yield "pairs, then a loop", greedy


@workload(
    "reconcile",
    "1M x 1M payments, the nearest date by amount, each used once",
    Question(our_reconciliation, ("lid", "rid"), polars_reconciliation),
    8,
)
def payments(random, scale):
    (n,) = scaled(scale, 1e6)
    cents, day = (100 * random.lognormal(5, 1.5, n)).astype("int64"), random.integers(19_723, 20_088, n)
    booked = random.permutation(n)

    def ledger(cents, day):
        return {"cents": cents, "day": pa.array(day.astype("int32"), pa.date32())}

    return sides(ledger(cents, day), ledger(cents[booked], day[booked] + random.integers(0, 4, n)))
