"""Inputs on which range joins commonly go wrong, with answers worked out from the rules."""

import datetime as dt
import math
from decimal import Decimal

import condjoin as cj
import pyarrow as pa
import pytest
from condjoin.testing import forced
from join_generator import FORCED

NO_INTEGERS = pa.array([None] * 4, pa.int64())

# name: (left, right, on, options, the result's (left row, right row))
PITFALLS = {
    "a null in one key leaves the other key alone": (
        {"a": [1, None, 2, 8], "b": [None, 3, 0, 8]},
        {"c": [None, 4, 7], "d": [9, 4, None]},
        "l.a < r.c and l.b < r.d",
        {"how": "left"},
        [(0, None), (1, None), (2, 1), (3, None)],
    ),
    "columns of the null type": (
        {"p": [None] * 3},
        {"lo": [None] * 2, "hi": [None] * 2},
        "l.p between r.lo and r.hi",
        {},
        [],
    ),
    "typed columns that hold only nulls": (
        {"p": NO_INTEGERS},
        {"lo": NO_INTEGERS, "hi": NO_INTEGERS},
        "l.p between r.lo and r.hi",
        {},
        [],
    ),
    "anti join with an empty right side": (
        {"x": [None, 5, 1]},
        {"y": NO_INTEGERS[:0]},
        "l.x < r.y",
        {"how": "anti"},
        [(0, None), (1, None), (2, None)],
    ),
    "the best match is chosen after every condition": (
        {"day": [0, 5], "wanted": [30, 3]},
        {"day": [9, 1, 6], "stock": [80, 20, 40]},
        "l.day < r.day and l.wanted < r.stock",
        {"how": "left", "keep": "smallest(r.day)"},
        [(0, 2), (1, 2)],
    ),
    "as-of on unsorted groups": (
        {"g": ["x", "x", "y"], "t": [7, 31, 31]},
        {"h": ["x", "x", "x"], "t": [30, 2, 6]},
        "l.g == r.h and l.t >= r.t",
        {"how": "left", "keep": "largest(r.t)"},
        [(0, 2), (1, 0), (2, None)],
    ),
    "unsigned against signed identifiers": (
        {"id": pa.array([2**61 + 1, 2**64 - 1, 12], pa.uint64())},
        {"id": [2**61 + 2, -1, 12]},
        "l.id == r.id",
        {"how": "semi"},
        [(2, None)],
    ),
    "a null identifier is in no list": (
        {"id": [None, "p", "q", "p"]},
        {"id": ["p", None, "p"]},
        "l.id == r.id",
        {"how": "semi"},
        [(1, None), (3, None)],
    ),
    "first among unequal rows": (
        {"x": [1, 2, 3]},
        {"y": [1, 1, 1, 3, 2]},
        "l.x != r.y",
        {"keep": "first"},
        [(0, 3), (1, 0), (2, 0)],
    ),
    "an integer just above a float": ({"a": [2**53 + 1]}, {"b": [2.0**53]}, "l.a > r.b", {}, [(0, 0)]),
    "nanoseconds against a distant date": (
        {"t": pa.array([2**63 - 1], pa.timestamp("ns"))},
        {"day": [dt.date(9999, 12, 31), dt.date(1, 1, 1)]},
        "l.t < r.day",
        {},
        [(0, 0)],
    ),
    "an offset does not wrap": (
        {"a": [2**63 - 1]},
        {"b": [2**63 - 1, 0]},
        "l.a + 1 > r.b",
        {},
        [(0, 0), (0, 1)],
    ),
    "a literal takes the type of a float32 column": (
        {"a": [1]},
        {"a": [1, 1], "p": pa.array([0.05, 0.051], pa.float32())},
        "l.a == r.a and r.p <= 0.05",
        {},
        [(0, 0)],
    ),
    "a float band holds as written": ({"x": [0.3, 0.4]}, {"y": [0.1]}, "abs(l.x - r.y) < 0.2", {}, [(0, 0)]),
    "signed zeros and NaN": ({"x": [-0.0, math.nan]}, {"y": [math.nan, 0.0]}, "l.x == r.y", {}, [(0, 1)]),
    "nearest takes the lower value of a tie": (
        {"x": [5]},
        {"y": [7, 3, 9]},
        "l.x != r.y",
        {"keep": "nearest(l.x, r.y)"},
        [(0, 1)],
    ),
}


def repeated(columns, copies):
    """`copies` copies of the table, told apart by the column `copy`."""
    table = pa.table(columns)
    numbers = pa.array([copy for copy in range(copies) for _ in range(len(table))], pa.int64())
    return pa.concat_tables([table] * copies).combine_chunks().append_column("copy", numbers)


@pytest.mark.parametrize("copies", [1, 1500])
@pytest.mark.parametrize("name", PITFALLS)
def test_pitfall(name, copies):
    left, right, on, options, pairs = PITFALLS[name]
    left, right = repeated(left, copies), repeated(right, copies)
    n, m = len(left) // copies, len(right) // copies
    wanted = [(c * n + i, None if j is None else c * m + j) for c in range(copies) for i, j in pairs]
    # The same copies are paired by an equality, and by a range that no equality group can serve.
    for same_copy in ("l.copy == r.copy", "l.copy <= r.copy and l.copy + 1 > r.copy"):
        for strategy in FORCED:
            with forced(strategy=strategy):
                result = cj.join(left, right, f"{on} and {same_copy}", positions=True, **options).to_pydict()
            rights = result.get("right_row", [None] * len(result["left_row"]))
            assert list(zip(result["left_row"], rights, strict=True)) == wanted, strategy


@pytest.mark.parametrize("strategy", FORCED)
@pytest.mark.parametrize("rows", [8, 6000])
@pytest.mark.parametrize("on", ["r.t between l.lo and l.hi", "l.lo <= r.t and l.hi >= r.u"])
def test_a_huge_value_outside_the_window_leaves_the_sum_alone(on, rows, strategy):
    values = [1e40 if t % 8 == 0 else t % 8 / 4 for t in range(rows)]
    right = pa.table({"t": range(rows), "u": range(rows), "v": values})
    left = pa.table({"lo": range(1, rows, 8), "hi": range(7, rows, 8)})
    with forced(strategy=strategy):
        assert set(cj.join_agg(left, right, on, {"s": ("v", "sum")})["s"].to_pylist()) == {7.0}


@pytest.mark.parametrize("strategy", FORCED)
def test_float_sums_are_compensated_and_the_same_on_any_thread_count(strategy):
    rows = 20_000
    right = pa.table({"t": range(rows), "v": [1e16] + [1.0] * (rows - 2) + [0.1]})
    left = pa.table({"t": range(0, rows, 7)})
    with forced(strategy=strategy):
        one, two = (cj.join_agg(left, right, "r.t <= l.t", {"s": ("v", "sum")}, threads=n) for n in (1, 2))
    assert one.equals(two)
    assert one["s"].to_pylist() == pytest.approx([1e16 + t for t in range(0, rows, 7)], rel=0, abs=4)


@pytest.mark.parametrize(
    ("values", "total"),
    [
        (pa.array([2**63 - 1, 2**63 - 1, -(2**63) + 1]), 2**63 - 1),
        (pa.array([2**63 - 1, 1]), None),
        (pa.array([-(2**63), -1]), None),
        (pa.array([2**63, 2**63 - 1], pa.uint64()), 2**64 - 1),
        (pa.array([2**63, 2**63], pa.uint64()), None),
        (pa.array([127, 127], pa.int8()), 254),
        (pa.array([Decimal(9 * 10**37)] * 3 + [Decimal(-9 * 10**37)] * 2, pa.decimal128(38, 0)), 9 * 10**37),
        (pa.array([Decimal(9 * 10**37)] * 4, pa.decimal128(38, 0)), None),
    ],
)
def test_a_sum_overflows_only_if_its_result_does(values, total):
    arguments = (pa.table({"x": [0]}), pa.table({"y": [1] * len(values), "v": values}), "l.x < r.y")
    if total is None:
        with pytest.raises(OverflowError, match="aggregate-overflow"):
            cj.join_agg(*arguments, {"s": ("v", "sum")})
    else:
        assert cj.join_agg(*arguments, {"s": ("v", "sum")})["s"].to_pylist() == [total]


def test_answers_without_pairs_do_not_build_them():
    rows = 200_000
    table = pa.table({"x": pa.array(range(rows)), "y": pa.array(range(0, -rows, -1))})
    assert cj.count(table, table, "l.x != r.x") == rows * (rows - 1)
    assert cj.count(table, table, "l.x < r.x and l.y > r.y") == rows * (rows - 1) // 2
    first = cj.join(table, table, "l.x != r.x", keep="first")
    assert first["x_right"].to_pylist() == [1] + [0] * (rows - 1)
    found = cj.matches(table, table, "l.x < r.x")
    assert len(found) == rows * (rows - 1) // 2
    assert found.nbytes < 32 * rows
