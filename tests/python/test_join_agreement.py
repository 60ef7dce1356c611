"""Tables too large for an oracle reach code that small ones do not: parallel sorts, deep trees,
layers, sliced sweeps and deferred sections. There, every strategy must give what the scan gives."""

import re

import condjoin as cj
import numpy as np
import pyarrow as pa
import pytest
from condjoin.testing import forced

AGGREGATES = {
    "n": "count",
    "sum": ("v", "sum"),
    "exact": ("w", "sum"),
    "low": ("v", "min"),
    "last": ("w", "last"),
}
# Each condition, with the strategies besides the scan that can serve it.
LISTING = ("sorted", "tree", "swapped")
FOLDING = ("sorted", "sweep", "tree")
SELECTIVE = {
    "l.a between r.a and r.end": (*LISTING, "interval"),
    "[l.a, l.end) overlaps [r.a, coalesce(r.end, inf)) and l.k != r.k": (*LISTING, "interval"),
    "l.a < r.a and l.end > r.end": (*LISTING, "interval"),
    "r.a between l.a and l.end and l.b < r.b": LISTING,
    "l.a between r.a and r.end and l.b <= r.b and l.c > r.c": (*LISTING, "interval"),
}
BROAD = {
    "l.a < r.a and l.b > r.b": (*FOLDING, "interval"),
    "l.a < r.a and l.b < r.b and l.c > r.c": (*FOLDING, "interval"),
    "l.k != r.k and l.a != r.a and l.j != r.j": FOLDING,
}


def table(random, rows, kind):
    spread = {"narrow": 1, "wide": 2**36, "float": 1e-3, "clustered": 1}[kind]
    a = random.integers(0, 4_000_000, rows)
    if kind == "clustered":  # far apart, so that many keys tie in their leading bits
        a = a // 16 + (a % 4 << 60)
    length = np.where(random.random(rows) < 0.0003, 500_000, random.lognormal(3, 1, rows).astype(int))
    columns = {
        "a": pa.array(a * spread, mask=random.random(rows) < 0.01),
        "end": pa.array((a + length) * spread, mask=random.random(rows) < 0.0001),
        "b": random.integers(0, 1000, rows),
        "c": random.integers(0, 10**6, rows),
        "g": random.zipf(1.5, rows) % 500,
        "k": random.integers(0, 5, rows),
        "j": random.integers(0, 300, rows),
        "v": random.integers(-999, 999, rows) / 4,
        "w": pa.array(random.integers(-(2**40), 2**40, rows), mask=random.random(rows) < 0.3),
    }
    return pa.table(columns)


def assert_strategies_agree(strategies, left, right, on, **options):
    """The planner's choice, and each of `strategies`, gives the scan's result."""
    call = cj.join_agg if "aggs" in options else cj.join

    def result_of(strategy):
        with forced(strategy):
            assert cj.explain(left, right, on, **options).startswith(f"strategy: {strategy}\n")
            return call(left, right, on, **options)

    expected = result_of("scan")
    assert call(left, right, on, **options).equals(expected)
    for strategy in strategies:
        assert result_of(strategy).equals(expected), strategy


@pytest.mark.parametrize("kind", ["narrow", "wide", "float", "clustered"])
@pytest.mark.parametrize("seed", range(len(SELECTIVE)))
def test_pairs(seed, kind):
    random = np.random.default_rng(seed)
    left, right = table(random, 3000, kind), table(random, 140_000, kind)
    options = {"by": "g" if seed % 2 else None, "how": "outer", "left_columns": [], "right_columns": []}
    on = list(SELECTIVE)[seed]
    assert_strategies_agree(SELECTIVE[on], left, right, on, positions=True, **options)


@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize("on", BROAD)
def test_folds_and_picks(on, by):
    random = np.random.default_rng(len(on))
    left, right = table(random, 20_000, "wide"), table(random, 2500, "wide")
    assert_strategies_agree(BROAD[on], left, right, on, aggs=AGGREGATES, by=by)
    for keep in ("last", "smallest(r.a)", "largest(r.v)"):
        assert_strategies_agree(BROAD[on], left, right, on, by=by, keep=keep)
    assert_strategies_agree(BROAD[on], left, right, on, by=by, how="anti")


def test_pairs_too_many_to_store_are_probed_again():
    random = np.random.default_rng(0)
    left, right = table(random, 3000, "narrow"), table(random, 140_000, "narrow")
    right = right.append_column("byte", pa.array(np.arange(len(right)).astype("uint8")))
    on, columns = "l.j != r.j and r.c < l.c - 700000", {"left_columns": [], "right_columns": ["byte"]}
    with forced("scan"):
        result = cj.join(left, right, on, **columns)["byte"].to_numpy()
        report = cj.explain(left, right, on, analyze=True, threads=1, **columns)
        all_stored = cj.matches(left, right, on)
    # Beside its result, the join never held enough to have stored every pair.
    peak = int(re.search(r"peak bytes: ([\d,]+)", report)[1].replace(",", ""))
    assert "deferred" not in all_stored.forms
    assert 0 <= peak - result.nbytes < 0.8 * all_stored.nbytes
    j, c, byte = (right[name].to_numpy() for name in ("j", "c", "byte"))
    rows = zip(left["j"].to_numpy(), left["c"].to_numpy(), strict=True)
    assert np.array_equal(
        result, np.concatenate([byte[(j != own) & (c < limit - 700_000)] for own, limit in rows])
    )


@pytest.mark.parametrize("options", [{"keep": "first", "how": "left"}, {"keep": "last"}, {"how": "anti"}])
@pytest.mark.parametrize("on", BROAD)
def test_matches_near_one_end_of_a_large_table(on, options):
    random = np.random.default_rng(1)
    left, right = table(random, 5000, "narrow"), table(random, 70_000, "narrow")
    assert_strategies_agree((), left, right, on, positions=True, **options)


@pytest.mark.parametrize("on", [None, "l.a < r.a and l.b != r.b"])
def test_a_few_left_keys_against_many_right_ones(on):
    random = np.random.default_rng(2)
    left, right = table(random, 300, "narrow"), table(random, 90_000, "narrow")
    by = ["j", "k", "g"]
    assert "strategy: swapped" in cj.explain(left, right, on, by=by)
    assert_strategies_agree((), left, right, on, by=by, how="left", positions=True)
    assert_strategies_agree((), left, right, on, aggs=AGGREGATES, by=by)
