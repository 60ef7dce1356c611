"""Tables of thousands of rows, where indexes have many blocks, against a nested loop in NumPy."""

import functools
from dataclasses import dataclass

import condjoin as cj
import numpy as np
import pyarrow as pa
import pytest
from condjoin.testing import STRATEGIES, forced
from join_generator import FORCED
from numpy.testing import assert_array_equal
from oracle import OPERATORS

ROWS = {"l": 2300, "r": 2111}
POINT = [("x", "x", ">="), ("x", "end", "<=")]
SHAPES = {
    "one inequality": [("x", "far", ">")],
    "window": [("x", "x", "<="), ("end", "x", ">")],
    "point in interval": POINT,
    "giant intervals": [("x", "x", ">="), ("x", "giant", "<")],
    "overlap in groups": [("few", "few", "=="), ("x", "end", "<"), ("giant", "x", ">")],
    "many groups": [("many", "many", "=="), ("x", "x", "<")],
    "skewed groups": [("zipf", "zipf", "=="), ("few", "few", "=="), ("y", "y", "<=")],
    "equality alone": [("many", "many", "==")],
    "two broad": [("x", "far", ">"), ("y", "y", "<")],
    "three broad": [("x", "x", "<"), ("y", "y", "<"), ("sum", "sum", ">")],
    "box": [*POINT, ("y", "y", ">="), ("y", "top", "<")],
    "sorted": [("rising", "rising", "<"), ("x", "falling", ">"), ("end", "rising", ">")],
    "ties": [("few", "few", "<"), ("zipf", "zipf", ">")],
    "half missing": [("holes", "x", ">="), ("holes", "end", "<="), ("y", "holes", "<")],
    "wide keys": [("wide", "wide", "<"), ("x", "far", ">")],
    "one !=": [("rare", "rare", "!=")],
    "three != of few values": [("few", "few", "!="), ("rare", "rare", "!="), ("bit", "bit", "!=")],
    "three != of many values": [
        ("few", "few", "=="),
        ("x", "x", "!="),
        ("many", "many", "!="),
        ("zipf", "zipf", "!="),
    ],
    "!= and a range": [("x", "far", ">"), ("zipf", "zipf", "!="), ("holes", "holes", "!=")],
}


@functools.cache
def columns(side):
    random, n = np.random.default_rng(ord(side)), ROWS[side]
    x, y = random.integers(0, 5000, n), random.random(n)
    end = x + random.integers(-5, 120, n)
    return {
        side: np.arange(n),
        "x": x,
        "end": end,
        "giant": np.where(random.random(n) < 0.01, 10**12, end),
        "far": x + 3000,
        "y": y,
        "top": y + 0.2,
        "sum": x + 5000 * y + random.normal(0, 300, n),
        "rising": np.sort(x),
        "falling": np.sort(x)[::-1].copy(),
        "few": random.integers(0, 5, n),
        "bit": random.integers(0, 2, n),
        "rare": (random.random(n) < 0.02).astype(int),
        "many": random.integers(0, 700, n),
        "zipf": random.zipf(1.5, n),
        "holes": np.where(random.random(n) < 0.5, np.nan, random.permutation(x)),
        "wide": random.integers(-(2**63), 2**63 - 1, n),
        "value": random.integers(-1000, 1000, n),
    }


@functools.cache
def table(side):
    whole = pa.table(columns(side))
    return pa.concat_tables([whole.slice(0, 1001), whole.slice(1001)])


@dataclass
class Expected:
    on: list
    mask: np.ndarray

    def best(self, costs):
        """For each left row, the match with the least cost, or -1."""
        return np.where(self.mask.any(1), np.where(self.mask, costs, np.iinfo("i4").max).argmin(1), -1)


@pytest.fixture(scope="module", params=SHAPES)
def expected(request):
    mask = np.ones((ROWS["l"], ROWS["r"]), bool)
    for left, right, op in SHAPES[request.param]:
        a, b = columns("l")[left][:, None], columns("r")[right]
        mask &= OPERATORS[op](a, b) & (a == a) & (b == b)
    assert mask.any()
    return Expected(SHAPES[request.param], mask)


def settings(*seed):
    """Forces each strategy in turn, and yields options and a note. Threads and instruction sets rotate."""
    for turn, strategy in enumerate(FORCED, sum(repr(seed).encode())):
        threads, baseline = 1 + turn % 2, turn % 4 >= 2
        with forced(strategy=strategy, baseline=baseline):
            yield {"threads": threads}, f"{strategy=}, {threads=}, {baseline=}"


def rows(result, name):
    return result[name].fill_null(-1).to_numpy()


def same(got, wanted, note):
    if not np.array_equal(got, wanted):
        assert_array_equal(got, wanted, note)


IDS = {"left_columns": ["l"], "right_columns": ["r"]}


def test_pairs(expected):
    mask = expected.mask
    left, right = np.nonzero(np.column_stack([mask, ~mask.any(1)]))
    lonely = np.flatnonzero(~mask.any(0))
    left = np.concatenate([left, np.full(len(lonely), -1)])
    right = np.concatenate([np.where(right == ROWS["r"], -1, right), lonely])
    for options, note in settings(expected.on):
        result = cj.join(table("l"), table("r"), expected.on, how="outer", **IDS, **options)
        same(rows(result, "l"), left, note)
        same(rows(result, "r"), right, note)
    batches = cj.join_batches(table("l"), table("r"), expected.on, how="outer", batch_rows=9973, **IDS)
    assert batches.read_all().equals(result)


def test_matches(expected):
    (left, right), counts = np.nonzero(expected.mask), expected.mask.sum(1)
    for options, note in settings(expected.on, 1):
        found = cj.matches(table("l"), table("r"), expected.on, **options)
        same(found.counts(), counts, note)
        for got, wanted in zip(found.pairs(), (left, right), strict=True):
            same(got, wanted, note)
        blocks = found.blocks()
        for i in range(0, ROWS["l"], 97):
            block = blocks["positions"][blocks["starts"][i] : blocks["ends"][i]]
            same(np.sort(block), np.flatnonzero(expected.mask[i]), note)


def test_count_semi_and_anti(expected):
    total, matched = expected.mask.sum(), expected.mask.any(1)
    for options, note in settings(expected.on, 2):
        index = cj.Index(table("r"), expected.on)
        assert cj.count(table("l"), table("r"), expected.on, **options) == total, note
        assert index.count(table("l"), **options) == total, note
        for how, wanted in (("semi", matched), ("anti", ~matched)):
            result = cj.join(table("l"), table("r"), expected.on, how=how, left_columns=["l"], **options)
            same(rows(result, "l"), np.flatnonzero(wanted), note)


@functools.cache
def costs():
    n = ROWS["r"]
    position, x = np.arange(n, dtype="i4"), columns("r")["x"].astype("i4")
    gap = x - columns("l")["x"].astype("i4")[:, None]
    return {
        "first": position,
        "last": -position,
        "smallest(r.many)": columns("r")["many"].astype("i4"),
        "largest(r.x)": -(x * n + position),
        "nearest(l.x, r.x)": 2 * n * abs(gap) + np.where(gap > 0, n + position, n - 1 - position),
    }


def test_keep(expected):
    for keep in [*costs(), "any"]:
        wanted = expected.best(costs().get(keep, 0))
        for options, note in settings(expected.on, keep):
            got = rows(
                cj.join(table("l"), table("r"), expected.on, how="left", keep=keep, **IDS, **options), "r"
            )
            if keep == "any":
                got = np.where(expected.mask[np.arange(len(got)), got] & (got >= 0), wanted, -1 - (got >= 0))
            same(got, wanted, f"{keep}, {note}")


def test_aggregates(expected):
    mask, (value, holes) = expected.mask, (columns("r")[name] for name in ("value", "holes"))
    position = costs()["first"]

    def best(cost):
        chosen = expected.best(cost.astype("i4"))
        return np.where(chosen < 0, -1, value[chosen])

    weights = np.column_stack([np.ones_like(value), holes == holes, value, np.nan_to_num(holes)])
    count, known, total, float_total = (mask @ weights).T
    additive = {"count": count, ("holes", "count"): known, ("value", "sum"): total}
    others = {
        ("holes", "sum"): float_total,
        ("value", "mean"): np.where(count > 0, total / np.maximum(count, 1), -1),
        ("value", "min"): best(value),
        ("value", "max"): best(-value),
        ("value", "first"): best(position),
        ("value", "last"): best(-position),
    }
    for wanted in (additive, others):
        aggs = {f"a{at}": request for at, request in enumerate(wanted)}
        for options, note in settings(expected.on, len(aggs)):
            result = cj.join_agg(table("l"), table("r"), expected.on, aggs, columns=["l"], **options)
            for name, request in aggs.items():
                np.testing.assert_allclose(
                    rows(result, name), wanted[request], 1e-14, err_msg=f"{request}, {note}"
                )


# For each strategy, conditions and options that it can serve.
SERVED = {
    "scan": (SHAPES["window"], {}),
    "merge": ([("rising", "rising", "<")], {}),
    "sorted": (SHAPES["box"], {}),
    "interval": (POINT, {}),
    "sweep": (SHAPES["two broad"], {"aggs": {"n": "count"}}),
    "tree": (SHAPES["window"], {}),
    "swapped": (POINT, {}),
    "ordered": ([("rising", "rising", "<")], {"aggs": {"n": "count"}}),
}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_forced_strategy_is_the_one_that_runs(strategy):
    on, options = SERVED[strategy]
    with forced(strategy=strategy):
        report = cj.explain(table("l"), table("r"), on, analyze=True, **options)
    assert report.startswith(f"strategy: {strategy}\n") and "changed while running" not in report
