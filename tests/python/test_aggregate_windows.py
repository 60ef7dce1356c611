"""Aggregates over windows of a time series, in every order that rows arrive in, against slices in NumPy."""

import math

import condjoin as cj
import numpy as np
import pyarrow as pa
import pytest

ON = "l.start <= r.t <= l.end"
ARRIVALS = ["ascending", "descending", "a few late", "interleaved", "by key", "shuffled"]


def series(arrival, rows, span, seed=0):
    """Left windows of about `span` rows, and the right rows that they cover."""
    random = np.random.default_rng(seed)
    t = np.cumsum(random.integers(0, 3, rows))
    key = random.zipf(1.5, rows) % 5 if arrival in ("interleaved", "by key") else np.zeros(rows, int)
    order = {
        "descending": np.arange(rows)[::-1],
        "a few late": np.argsort(np.arange(rows) + 300 * (random.random(rows) < 0.01), kind="stable"),
        "by key": np.argsort(key, kind="stable"),
        "shuffled": random.permutation(rows),
    }.get(arrival, np.arange(rows))
    t, key = t[order], key[order]
    gaps = random.random(rows) < 0.1
    right = {
        "key": key,
        "t": t,
        "real": random.normal(size=rows) * 10.0 ** random.integers(-3, 9, rows),
        "gappy": np.where(gaps, np.nan, random.integers(0, 50, rows)),
        "small": random.integers(-1000, 1000, rows),
        "narrow": random.integers(0, 50, rows).astype("int32"),
    }
    return pa.table({"key": key, "start": t - span, "end": t}), pa.table(right)


def sampled_matches(left, right):
    """Some left rows, which include both ends, with the right rows of each."""
    key, t = right["key"].to_numpy(), right["t"].to_numpy()
    for row in np.unique(np.linspace(0, len(left) - 1, 150).astype(int)):
        own = left.slice(row, 1).to_pylist()[0]
        yield row, np.flatnonzero((key == own["key"]) & (t >= own["start"]) & (t <= own["end"]))


@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize(("rows", "span"), [(3000, 2), (5000, 40), (9000, 2300), (70_000, 40_000)])
def test_folds_agree_with_slices(arrival, rows, span):
    left, right = series(arrival, rows, span)
    aggs = {
        f"{function} {column}": (column, function)
        for function in ("count", "sum", "min", "max")
        for column in ("real", "gappy", "small", "narrow")
    }
    result = cj.join_agg(left, right, ON, aggs, by="key", threads=1)
    assert result.equals(cj.join_agg(left, right, ON, aggs, by="key", threads=3))
    largest = cj.join(left, right, ON, by="key", keep="largest(r.narrow)", positions=True)["right_row"]
    smallest = cj.join(left, right, ON, by="key", keep="smallest(r.gappy)", positions=True)["right_row"]
    columns = {name: right[name].to_numpy() for name in right.column_names}
    for row, matches in sampled_matches(left, right):
        found = result.slice(row, 1).to_pylist()[0]
        for name in ("real", "gappy", "small", "narrow"):
            values = columns[name][matches]
            values = values[~np.isnan(values)]
            assert found[f"count {name}"] == len(values)
            assert found[f"sum {name}"] == pytest.approx(math.fsum(values), rel=1e-15)
            assert found[f"min {name}"] == (values.min() if len(values) else None)
            assert found[f"max {name}"] == (values.max() if len(values) else None)
        assert largest[row].as_py() == matches[::-1][np.argmax(columns["narrow"][matches][::-1])]
        assert smallest[row].as_py() == matches[np.argmin(np.nan_to_num(columns["gappy"][matches], nan=99))]


@pytest.mark.parametrize("outlier", [1e300, math.inf])
def test_a_value_that_has_left_the_window_leaves_no_trace(outlier):
    t = np.arange(5000)
    values = np.where(t == 1500, outlier, 0.25)
    result = cj.join_agg(
        pa.table({"start": t - 99, "end": t}), pa.table({"t": t, "v": values}), ON, {"sum": ("v", "sum")}
    )
    assert set(result["sum"].to_pylist()[1600:]) == {25.0}


def test_the_ends_of_a_type_are_values_like_any_other():
    left = pa.table({"start": [0, 1, 2, 5], "end": [0, 1, 2, 5]})
    ends = [-(2**63), 2**63 - 1, None]
    right = pa.table({"t": [0, 1, 2], "whole": ends, "real": [-math.inf, math.inf, math.nan]})
    aggs = {
        f"{function} {name}": (name, function) for function in ("min", "max") for name in ("whole", "real")
    }
    result = cj.join_agg(left, right, ON, aggs).to_pydict()
    assert result["min whole"] == result["max whole"] == [*ends, None]
    assert result["min real"] == result["max real"] == [-math.inf, math.inf, None, None]


def test_equal_zeros_tie_as_picks_do():
    left, right = pa.table({"start": [0], "end": [1]}), pa.table({"t": [1, 0], "v": [-0.0, 0.0]})
    result = cj.join_agg(left, right, ON, {"min": ("v", "min"), "max": ("v", "max")})
    assert [math.copysign(1, result[name][0].as_py()) for name in ("min", "max")] == [-1, 1]


@pytest.mark.parametrize("powers", [(0, 1), (-6, 6), (-200, 200), (-320, -300)])
def test_sums_of_shuffled_windows_are_as_exact_for_values_of_any_sizes(powers):
    left, right = series("shuffled", 4000, 300)
    random = np.random.default_rng(1)
    values = random.normal(size=len(right)) * 10.0 ** random.integers(*powers, len(right))
    sums = cj.join_agg(left, right.append_column("v", pa.array(values)), ON, {"sum": ("v", "sum")})["sum"]
    for row, matches in sampled_matches(left, right):
        assert sums[row].as_py() == pytest.approx(math.fsum(values[matches]), rel=3e-16, abs=0)
