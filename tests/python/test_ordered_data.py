"""Data that is in order, or nearly, takes other code than shuffled data, and must give the same rows.

A sample of the left rows is checked against a nested loop, and every row against the scan strategy.
"""

import collections
import operator
import re
import zlib

import condjoin as cj
import numpy as np
import pyarrow as pa
import pytest
from condjoin.testing import forced

OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Each is a list of (right column, operator, left column).
FORMS = {
    "as of": [("low", "<=", "x")],
    "next": [("low", ">", "x")],
    "window": [("low", ">", "x"), ("low", "<=", "y")],
    "range": [("low", "<=", "x"), ("high", ">", "x")],
    "overlap": [("low", "<", "y"), ("high", ">", "x")],
}
ORDERS = ("ascending", "descending", "a few late", "one early", "by key", "shuffled", "half missing")


def in_order(random, order, values, keys):
    """The rows of ascending `values`, in the order named."""
    rows = np.arange(len(values))
    if order == "descending":
        return rows[::-1]
    if order == "a few late":
        return np.argsort(rows + (random.random(len(rows)) < 0.01) * random.integers(0, 3000, len(rows)))
    if order == "one early":
        return np.insert(rows[:-1], len(rows) // 7, rows[-1])
    if order == "by key":
        return np.argsort(keys, kind="stable")
    return random.permutation(rows) if order == "shuffled" else rows


def table(random, rows, order, names, step, base, kind):
    """Ranges that never nest. With a step of 1, many start together."""
    start = np.sort(random.integers(0, 50_000, rows)) * step + base
    end = np.maximum.accumulate(start + random.integers(0, 3, rows) * step)
    keys = random.zipf(1.5, rows) % 50
    at = in_order(random, order, start, keys)
    missing = random.random(rows) < (0.5 if order == "half missing" else 0)
    columns = [
        pa.array(values[at].astype(kind), mask=missing if missing.any() else None) for values in (start, end)
    ]
    return pa.table([*columns, keys[at], random.integers(0, 100, rows)], names=[*names, "key", "value"])


def nested_loop(left, right, form, by, row):
    def values(side, name):
        return side[name].to_numpy()

    passing = values(right, "key") == left["key"][row].as_py() if by else np.ones(len(right), bool)
    for column, op, bound in form:
        limit = left[bound][row].as_py()
        passing &= False if limit is None else OPERATORS[op](values(right, column), limit)
    return np.flatnonzero(passing)


@pytest.mark.parametrize("right_order", ORDERS)
@pytest.mark.parametrize("form", FORMS)
def test_every_order_gives_the_same_rows(form, right_order):
    random = np.random.default_rng(zlib.crc32(f"{form} {right_order}".encode()))
    on = " and ".join(f"r.{column} {op} l.{bound}" for column, op, bound in FORMS[form])
    for turn, left_order in enumerate(random.permutation(ORDERS)[:3]):
        step, base, kind = [(1, 0, "int64"), (10**9, -(10**13), "int64"), (1, 5, "float64")][turn]
        by = "key" if "by key" in (left_order, right_order) or random.random() < 0.3 else None
        left = table(random, 9000, left_order, ("x", "y"), step, base, kind)
        right = table(
            random, random.choice([7, 3000, 40_000]), right_order, ("low", "high"), step, base, kind
        )
        keeps = ["first", "last", "largest(r.low)", "smallest(r.low)", "largest(r.value)"]
        keeps += ["all"] * (form not in ("as of", "next"))

        def answers(left=left, right=right, by=by, keeps=keeps):
            joins = {
                (keep, how): cj.join(left, right, on, by=by, keep=keep, how=how, positions=True)
                for keep in keeps
                for how in ("inner", "left")
            }
            joins["semi"] = cj.join(left, right, on, by=by, how="semi")
            joins["totals"] = cj.join_agg(left, right, on, {"n": "count", "sum": ("value", "sum")}, by=by)
            return joins

        with forced(strategy="scan"):
            expected = answers()
        for setting in ({}, {"strategy": "merge", "baseline": True}):
            with forced(**setting):
                for name, result in answers().items():
                    assert result.equals(expected[name]), (name, setting, left_order, turn)
        for row in range(0, len(left), 499):
            matches = nested_loop(left, right, FORMS[form], by, row)
            assert expected["totals"]["n"][row].as_py() == len(matches)
            assert expected["last", "left"]["right_row"][row].as_py() == (
                matches[-1] if len(matches) else None
            )


def strategy_of(*arguments, **options):
    return re.search(r"strategy: (\w+)", cj.explain(*arguments, **options))[1]


def test_order_is_seen_and_never_assumed():
    times = np.arange(100_000) * 10
    left, on = pa.table({"t": times + 3}), "r.t <= l.t"
    assert strategy_of(left, pa.table({"t": times}), on, keep="largest(r.t)") == "merge"
    times[[77_777, 77_778]] = times[[77_778, 77_777]]
    picks = cj.join(left, pa.table({"t": times}), on, keep="largest(r.t)", positions=True)["right_row"]
    assert picks[77_776:77_780].to_pylist() == [77_776, 77_778, 77_777, 77_779]


def test_ranges_are_merged_only_if_none_lies_inside_another():
    random = np.random.default_rng(0)
    left, low = pa.table({"x": random.integers(0, 10_000, 50_000)}), random.permutation(1000) * 10
    on = "r.low <= l.x < r.high"
    assert strategy_of(left, pa.table({"low": low, "high": low + 10}), on) == "merge"
    nested = pa.table({"low": low, "high": low + np.where(low == 5000, 30, 10)})
    assert strategy_of(left, nested, on) != "merge"
    x = left["x"].to_numpy()
    assert cj.count(left, nested, on) == len(x) + ((x >= 5010) & (x < 5030)).sum()


@pytest.mark.parametrize("how", ["inner", "left"])
@pytest.mark.parametrize("late", ["no match", "two matches"])
def test_one_late_row_breaks_the_run_of_single_matches(how, late):
    keys = np.arange(50_000)
    left = pa.table({"key": np.append(keys, -1 if late == "no match" else 50_000)})
    right = pa.table({"key": np.append(keys, [50_000, 50_000]), "value": np.arange(50_002)})
    tail = [50_000, 50_001] if late == "two matches" else [None] * (how == "left")
    assert cj.join(left, right, by="key", how=how)["value"].to_pylist() == [*keys, *tail]
    if late == "two matches":
        with pytest.raises(cj.Error, match=r"Left row 50000 .* matches 2 right rows"):
            cj.join(left, right, by="key", how=how, validate="m:1")


def test_a_plan_changes_when_rows_that_the_sample_missed_cost_too_much():
    """Nearly all left rows meet a group of two. A few meet one that holds most of the right table."""
    random = np.random.default_rng(1)
    right_keys = np.concatenate([np.arange(1, 100_001).repeat(2), np.zeros(1_000_000, int)])
    right = pa.table({"key": right_keys, "t": random.permutation(len(right_keys))})
    keys = random.integers(1, 100_001, 1_500_000)
    keys[14_000:22_000] = 0  # between two sampled rows
    left = pa.table({"key": keys, "t": random.integers(0, len(right), len(keys))})
    on = "l.t <= r.t < l.t + 4"
    assert "changed while running" in cj.explain(left, right, on, by="key", analyze=True)
    with forced(strategy="sorted"):
        expected = cj.join(left, right, on, by="key", positions=True)
    assert cj.join(left, right, on, by="key", positions=True).equals(expected)


WINDOW_AGGREGATES = {
    "n": "count",
    "most": "max(value)",
    "recent": "sum(value) filter (where r.low > l.low - 40)",
    "middle": "median(value)",
    "around": "l.value + sum(value)",
    "paired": "sum(r.value * l.value)",
    "listed": "list(value) filter (where r.low = l.low)",
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("sides", ["one table", "equal tables", "two tables"])
def test_ordering_the_left_rows_changes_no_aggregate(sides, order):
    random = np.random.default_rng(zlib.crc32(f"{sides} {order}".encode()))
    right = table(random, 20_000, order, ("low", "high"), 1, 0, "int64")
    left = {
        "one table": right,
        "equal tables": right.take(np.arange(len(right))),
        "two tables": table(random, 9000, order, ("low", "high"), 1, 0, "int64"),
    }[sides]
    for on, by, how in [
        ("l.low - 100 < r.low <= l.low", "key", "left"),
        ("l.low - 9 < r.low < l.low", None, "inner"),
        ("l.key = r.key + 1 and r.low between l.low and l.high + 50 and l.value > 9", None, "inner"),
        ("l.key = r.value and l.low - 100 < r.low <= l.low", None, "left"),
    ]:
        results = []
        for strategy in ("scan", "ordered"):
            with forced(strategy=strategy):
                assert strategy_of(left, right, on, by=by, aggs=WINDOW_AGGREGATES) == strategy
                results.append(cj.join_agg(left, right, on, WINDOW_AGGREGATES, by=by, how=how))
        assert results[0].equals(results[1]), on


def test_left_rows_are_ordered_for_intervals_with_many_matches():
    random = np.random.default_rng(7)
    low, x = random.integers(0, 10**8, 1_100_000), random.integers(0, 10**8, 30_000)
    right = pa.table({"low": low, "high": low + random.integers(0, 3000, len(low)), "value": low % 97})
    left, on, aggs = pa.table({"x": x}), "r.low <= l.x < r.high", {"sum": "sum(r.value * l.x)"}
    assert strategy_of(left, right, on, aggs=aggs) == "ordered"
    with forced(strategy="tree"):
        expected = cj.join_agg(left, right, on, aggs)
    assert cj.join_agg(left, right, on, aggs).equals(expected)


def test_left_rows_are_ordered_only_where_they_are_not_already():
    random = np.random.default_rng(2)
    ticks = pa.table({"t": np.arange(600_000), "key": random.integers(0, 100, 600_000)})
    on, aggs = "l.t - 500 < r.t <= l.t", {"total": "sum(t)"}
    assert strategy_of(ticks, ticks, on, aggs=aggs) == "merge"
    assert strategy_of(ticks, ticks, on, by="key", aggs=aggs) == "ordered"
    by_key = ticks.sort_by("key")
    assert strategy_of(by_key, ticks, on, by="key", aggs=aggs) == "merge"
    assert (
        cj.join_agg(ticks, ticks, on, aggs, by="key")
        .sort_by("key")
        .equals(cj.join_agg(by_key, ticks, on, aggs, by="key"))
    )


def test_an_error_names_the_callers_row_after_ordering():
    left, right = pa.table({"t": [9, 1, 5]}), pa.table({"t": [1, 5, 9, 9], "v": [1, 1, 2**62, 2**62]})
    with forced(strategy="ordered"), pytest.raises(cj.Error, match=r"left row 0\b"):
        cj.join_agg(left, right, "l.t <= r.t <= l.t + 1", {"total": "sum(v)"})


@pytest.mark.parametrize("second", "<>")
@pytest.mark.parametrize("first", "<>")
def test_a_few_rows_search_a_large_interval_index(first, second):
    """So few searches are binary, and build no levels."""
    random, on = np.random.default_rng(3), f"r.a {first} l.x and r.b {second} l.y"
    a, b = random.integers(0, 10**6, (2, 300_000))
    for x, y in [(999_000, 1000), (1000, 999_000), (3000, 3000), (997_000, 997_000)]:
        wanted = np.flatnonzero(OPERATORS[first](a, x) & OPERATORS[second](b, y))
        with forced(strategy="interval"):
            found = cj.join(pa.table({"x": [x], "y": [y]}), pa.table({"a": a, "b": b}), on, positions=True)
        assert found["right_row"].to_pylist() == wanted.tolist()


@pytest.mark.parametrize("how", ["semi", "anti"])
@pytest.mark.parametrize(
    "kind",
    [pa.int8(), pa.uint64(), pa.timestamp("ms"), pa.string(), pa.float32(), pa.decimal128(25, 2)],
    ids=str,
)
def test_a_semi_join_on_one_key_is_answered_from_a_list(kind, how):
    random = np.random.default_rng(4)
    keys, listed = (pa.array(random.integers(0, 120, n), mask=random.random(n) < 0.1) for n in (70_001, 60))
    left, right = pa.table({"key": keys.cast(kind)}), pa.table({"key": listed.cast(kind)})
    assert strategy_of(left, right, by="key", how=how) == "list"
    members = set(listed.to_pylist()) - {None}
    wanted = [row for row, key in enumerate(keys.to_pylist()) if (key in members) == (how == "semi")]
    assert cj.join(left, right, by="key", how=how, positions=True)["left_row"].to_pylist() == wanted


def test_a_list_of_floats_has_both_zeros_and_no_nan():
    left = pa.table({"key": np.tile([0.0, -0.0, np.nan, 1.0, np.inf], 20_000)})
    kept = cj.join(left, pa.table({"key": [np.nan, -0.0, np.inf]}), by="key", how="semi", positions=True)
    assert kept["left_row"].to_pylist() == [row for row in range(len(left)) if row % 5 in (0, 1, 4)]


@pytest.mark.parametrize(
    "spell", [int, "{:08}".format, "a long text, number {}".format], ids=["int", "short", "long"]
)
def test_equality_keys_may_come_in_runs(spell):
    random = np.random.default_rng(5)
    values, lengths = random.integers(0, 2**50, 60_000) % 99_991 * 997, random.integers(1, 7, 60_000)
    right = pa.table({"key": [spell(value) for value in values.repeat(lengths)]})
    wanted = collections.Counter(right["key"].to_pylist())
    counts = cj.join_agg(right, right, "key", {"n": "count"})["n"]
    assert counts.to_pylist() == [wanted[key] for key in right["key"].to_pylist()]


@pytest.mark.parametrize("kind", ["int64", "uint64", "float64", "datetime64[us]"])
@pytest.mark.parametrize("late", [False, True])
def test_a_sorted_key_is_merged_and_not_hashed(kind, late):
    random = np.random.default_rng(6)
    keys = np.sort(random.integers(0, 30_000, 40_000)) * 1000
    keys[[101, 30_001]] = keys[[30_001, 101]] if late else keys[[101, 30_001]]
    right = pa.table({"key": keys.astype(kind), "value": random.integers(0, 99, len(keys))})
    probes = (random.integers(0, 62_000, 50_000) * 500).astype(kind)
    left = pa.table({"key": pa.array(probes, mask=random.random(len(probes)) < 0.01)})
    assert ("groups:" in cj.explain(left, right, by="key")) == late
    for options in [
        {"how": "outer"},
        {"how": "anti"},
        {"keep": "last"},
        {"keep": "smallest(r.value)"},
        {"keep": "largest(r.key)"},
    ]:
        with forced(strategy="scan"):
            expected = cj.join(left, right, by="key", positions=True, **options)
        assert cj.join(left, right, by="key", positions=True, **options).equals(expected), options
