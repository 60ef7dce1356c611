"""`condjoin.janitor` against pyjanitor, at sizes that pyjanitor finishes in about a second or less."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks import report, results, workloads
from benchmarks.engines import DROP_IN, ROOT
from benchmarks.harness import MIB
from benchmarks.queries import Join, Workload, where
from benchmarks.workloads import POINT, THREE, TWO, WINDOW, scaled, sides

PAGE = ROOT / "docs" / "migration.md"
PEERS = ("pyjanitor",)
LEAST_SPEED_UP = 3
PEAK_NOISE = MIB  # resident memory includes code pages and thread stacks


def _smaller(draw, share, **arguments):
    return lambda random, scale: draw(random, scale * share, **arguments)


def _uniform(size, **arguments):
    return partial(workloads.uniform, size=size, **arguments)


def _with_nulls(draw):
    def tables(random, scale):
        def holed(name, column):
            if name in ("lid", "rid"):
                return column
            return pa.array(column.to_numpy(), mask=random.random(len(column)) < 0.1)

        return [pa.table({n: holed(n, t[n]) for n in t.column_names}) for t in draw(random, scale)]

    return tables


def _valued_points(random, scale):
    left, right = _POINTS(random, scale)
    return left.append_column("value", pa.array(workloads.amounts(random, len(left)))), right


def _boxes_with_kinds(random, scale):
    left, right = workloads.boxes(random, scale / 5)
    kinds = [pa.array(random.integers(0, 4, len(table))) for table in (left, right)]
    return left.append_column("kind", kinds[0]), right.append_column("sort", kinds[1])


def _many_keys(random, scale, rows_per_key):
    (n,) = scaled(scale, 1e6)
    ids = random.integers(0, 2**40, max(1, n // rows_per_key))
    a, x = random.integers(0, 10**9, (2, n))
    return sides({"k": random.choice(ids, n), "a": a}, {"j": random.permutation(np.resize(ids, n)), "x": x})


def _few_values(random, scale, size):
    (n,) = scaled(scale, size)
    a, b, c, x, y, z = random.integers(0, 3, (6, n))
    return sides({"a": a, "b": b, "c": c}, {"x": x, "y": y, "z": z})


_POINTS = partial(workloads.points_and_intervals, sizes=(1e6, 1e5))
_GROUPS = _smaller(workloads.groups_of_ten, 0.5)
_KEYED, _KEYED_UNEQUAL = Join(where("k == j, a < x")), Join(where("k == j, a != b"))
_UNEQUAL = where("a != x, b != y, c != z")
_BOX = Join(where("x >= x0, x <= x1, y >= y0, y <= y1, kind != sort"))

_ROWS = [
    ("broad_one", "One broad inequality, 5k x 5k", _uniform(5e3), Join(TWO[:1])),
    ("broad_two", "Two broad inequalities, 6k x 6k", _uniform(6e3), Join(TWO)),
    ("intervals", "1M points in 100k intervals", _POINTS, POINT),
    (
        "selective",
        "Three inequalities, selective together, 15k x 15k",
        _uniform(15e3, near_sum=True),
        Join(THREE),
    ),
    ("five", "Five conditions, 100k points in 10k boxes", _boxes_with_kinds, _BOX),
    ("unique_keys", "`==` on 1M unique keys and `<`", partial(_many_keys, rows_per_key=1), _KEYED),
    ("many_keys", "`==` on 250k keys and `<`, 1M x 1M", partial(_many_keys, rows_per_key=4), _KEYED),
    ("keyed_unequal", "`==` and `!=`, 500k x 500k", _GROUPS, _KEYED_UNEQUAL),
    ("unequal", "Three `!=`, 5k x 5k", partial(_few_values, size=5e3), Join(_UNEQUAL)),
    (
        "nullable",
        "`Int64` with 10% NA, left join, 1M points in 100k intervals",
        _with_nulls(_POINTS),
        replace(POINT, how="left", masked=True),
    ),
    ("first", '`keep="first"`, three inequalities, 15k x 15k', _uniform(15e3), Join(THREE, keep="first")),
    ("last", '`keep="last"`, 1M points in 100k intervals', _POINTS, replace(POINT, keep="last")),
    ("any", '`keep="any"`, two inequalities, 20k x 20k', _uniform(2e4), Join(TWO, keep="any")),
    ("aggregate", "`join_agg`, two inequalities, 15k x 15k", _uniform(15e3), Join(TWO, aggregate=True)),
    (
        "reverse",
        "`join_agg` with `reverse=True`, 1M points in 100k intervals",
        _valued_points,
        replace(POINT, aggregate=True, reverse=True),
    ),
    (
        "rolling",
        "`join_agg`, 30-day window by key, 500k rows",
        _smaller(workloads.transactions, 0.5),
        Join(WINDOW, aggregate=True),
    ),
]
JOINS = [Workload(*row) for row in _ROWS]


def _cell(run):
    return report.milliseconds(run) + f" ({report.mebibytes(run)})" * ("peak" in run)


def _runs(record):
    return [results.best(record["engines"].get(engine, {})) for engine in (DROP_IN, *PEERS)]


def misses(record):
    ours, *peers = _runs(record)
    ratio = results.speed_up(record, ours)
    if ratio and ratio < LEAST_SPEED_UP:
        yield f"{ratio:.1f}x, under {LEAST_SPEED_UP}x"
    if any(ours.get("peak", 0) > peer["peak"] + PEAK_NOISE for peer in peers if "peak" in peer):
        yield "more memory than pyjanitor"


def markdown(records, machine):
    newest = next((run["version"] for r in records if "version" in (run := _runs(r)[1])), "")
    rows = []
    for record in records:
        runs = _runs(record)
        ratio = results.speed_up(record, runs[0])
        row = {"Join": record["about"]}
        row |= zip(("condjoin", f"pyjanitor {newest}"), map(_cell, runs), strict=True)
        rows.append(row | {"Speed-up": f"{report.number(ratio)}x" if ratio else "-"})
    return f"{report.table(rows)}\n\nMeasured on {machine}."
