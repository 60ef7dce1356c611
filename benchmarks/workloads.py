"""The headline workloads. To add one, decorate a function that draws its two tables."""

from datetime import timedelta
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.queries import Condition, Filter, Join, Workload, where

WORKLOADS = []
DAY = 86_400 * 10**6  # in microseconds


def workload(name, about, query, target, **arguments):
    def register(draw):
        WORKLOADS.append(Workload(name, about, partial(draw, **arguments), query, target))
        return draw

    return register


def sides(left, right):
    """Two tables from their columns, with row numbers added."""
    tables = pa.table(left), pa.table(right)
    return [
        t.append_column(n, pa.array(np.arange(len(t)))) for t, n in zip(tables, ("lid", "rid"), strict=True)
    ]


def scaled(scale, *sizes):
    return [max(1, round(size * scale)) for size in sizes]


def labels(prefix, numbers):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def times(microseconds):
    return pa.array(microseconds + 19_723 * DAY, pa.timestamp("us"))


POINT = Join(where("x <= end, x >= start"), intervals=True)


@workload("point_in_interval", "2M points, 200k intervals", POINT, 8, sizes=(2e6, 2e5))
def points_and_intervals(random, scale, sizes):
    n, m = scaled(scale, *sizes)
    start = random.integers(0, 500 * m, m)
    right = {"start": start, "end": start + random.integers(0, 2000, m)}
    return sides({"x": random.integers(0, 500 * m, n)}, right)


@workload(
    "genome_overlap",
    "1M x 1M intervals, 24 string keys",
    Join(where("chrom == contig, start < stop, end > begin"), intervals=True),
    8,
)
def genome(random, scale):
    (n,) = scaled(scale, 1e6)

    def intervals(*names):
        start = random.integers(0, 100 * n, n)
        length = 1 + random.lognormal(7.75, 1, n).astype("int64")
        return dict(
            zip(names, (labels("chr", random.integers(1, 25, n)), start, start + length), strict=True)
        )

    return sides(intervals("chrom", "start", "end"), intervals("contig", "begin", "stop"))


@workload(
    "sessions",
    "4M events, 500k sessions, 50k string users",
    Join(where("visitor == account, ts <= end, ts >= start"), intervals=True),
    6,
)
def sessions(random, scale):
    n, m, users = scaled(scale, 4e6, 5e5, 5e4)
    start = random.integers(0, 30 * DAY, m)
    end = start + random.integers(0, 3 * DAY, m)
    return sides(
        {
            "visitor": labels("user", random.integers(0, users, n)),
            "ts": times(random.integers(0, 30 * DAY, n)),
        },
        {"account": labels("user", random.integers(0, users, m)), "start": times(start), "end": times(end)},
    )


@workload(
    "as_of", "2M x 1M, 1,000 keys, latest earlier row", Join(where("k == j, t >= u"), keep="largest"), 6
)
def trades_and_quotes(random, scale):
    n, m = scaled(scale, 2e6, 1e6)
    return sides(
        {"k": random.integers(0, 1000, n), "t": times(random.integers(0, DAY, n))},
        {"j": random.integers(0, 1000, m), "u": times(random.integers(0, DAY, m))},
    )


@workload(
    "salary_tax", "self-join of 2M, nearly parallel columns", Join(where("salary < pay, tax > levy")), 6
)
def salaries(random, scale):
    (n,) = scaled(scale, 2e6)
    salary = random.permutation(n) * 10
    tax = salary // 5 + random.integers(0, 15, n)
    return sides({"salary": salary, "tax": tax}, {"pay": salary, "levy": tax})


@workload("point_in_box", "500k points, 50k rectangles", Join(where("x >= x0, x <= x1, y >= y0, y <= y1")), 6)
def boxes(random, scale):
    n, m = scaled(scale, 5e5, 5e4)
    (x0, y0), (width, height) = random.random((2, m)), random.random((2, m)) * 2 * (2.2 / m) ** 0.5
    right = {"x0": x0, "x1": x0 + width, "y0": y0, "y1": y0 + height}
    return sides({"x": random.random(n), "y": random.random(n)}, right)


@workload("equal_not_equal", "self-join of 1M in groups of 10", Join(where("k == j, a != b")), 6)
def groups_of_ten(random, scale):
    (n,) = scaled(scale, 1e6)
    group, value = random.integers(0, max(1, n // 10), n), random.integers(0, 20, n)
    return sides({"k": group, "a": value}, {"j": group, "b": value})


def uniform(random, scale, size, near_sum=False, value_type=float):
    (n,) = scaled(scale, size)
    a, b, c, x, y, z = random.integers(0, 10**9, (6, n))
    if near_sum:
        c, z = a + b, x + y - 14_300_000
    return sides(
        {"a": a, "b": b, "c": c}, {"x": x, "y": y, "z": z, "value": amounts(random, n).astype(value_type)}
    )


def amounts(random, n):
    """Whole floats, so that sums are the same in any order."""
    return random.integers(0, 1000, n).astype(float)


TWO, THREE = where("a < x, b < y"), where("a < x, b < y, c > z")
workload("dense_output", "10k x 10k, one inequality", Join(TWO[:1]), 6, size=1e4)(uniform)
workload("broad_selective", "40k x 40k, three inequalities", Join(THREE), 6, size=4e4, near_sum=True)(uniform)
workload("broad_first", "30k x 30k, three inequalities, first", Join(THREE, keep="first"), 6, size=3e4)(
    uniform
)
workload("broad_semi", "30k x 30k, two inequalities, semi join", Join(TWO, how="semi"), 6, size=3e4)(uniform)
for name, kind in (("broad_agg", float), ("broad_agg_int", int)):
    about = f"30k x 30k, two inequalities, count and {kind.__name__} sum"
    workload(name, about, Join(TWO, aggregate=True), 6, size=3e4, value_type=kind)(uniform)

WINDOW = (*where("k == j, t >= u"), Condition("t", "<", "u", timedelta(days=30)))


@workload(
    "rolling_agg",
    "self-join of 1M, 2,000 keys, 30 of 365 days",
    Join(WINDOW, aggregate=True, rolling=True),
    6,
)
def transactions(random, scale):
    n, keys = scaled(scale, 1e6, 2000)
    key, time = random.integers(0, keys, n), times(random.integers(0, 365 * DAY, n))
    return sides({"k": key, "t": time}, {"j": key, "u": time, "value": amounts(random, n)})


def identifiers(random, scale, listed=1, column="text", members="text"):
    (n,) = scaled(scale, 1e6)
    forms = {"text": partial(labels, "HGNC:"), "digits": partial(labels, ""), "int": pa.array}
    chosen = random.choice(n, min(listed, n // 2), replace=False)
    return sides({"key": forms[column](random.permutation(n))}, {"listed": forms[members](chosen)})


for verb, test, ratio in (("member", "in", 3), ("drop", "not in", 1)):
    for suffix, about, kinds in (
        ("", "1M strings, a list of {:,}", {}),
        ("_int_text", "1M int64, a list of {:,} strings", {"column": "int", "members": "digits"}),
    ):
        for size, listed in (("10", 10), ("1k", 1000), ("100k", 100_000)):
            name = f"{verb}_{size}{suffix}"
            workload(name, about.format(listed), Filter(test), ratio, listed=listed, **kinds)(identifiers)

workload(
    "member_100k_int",
    "1M int64, a list of 100,000",
    Filter("in"),
    3,
    listed=100_000,
    column="int",
    members="int",
)(identifiers)
workload("filter_less", "1M int64, below a number", Filter("lt", 50_000), 1, column="int")(identifiers)
workload("filter_equal", "1M strings, equal to one", Filter("eq", "HGNC:77"), 1)(identifiers)
workload("filter_regex", "1M strings, a pattern", Filter("regex", "^HGNC:[1-4].*7$"), 1)(identifiers)
workload("tiny", "1,000 points, 100 intervals", POINT, 2, sizes=(1000, 100))(points_and_intervals)
