"""Frames, calls and comparisons for the Dask tests."""

import datetime as dt

import condjoin as cj
import condjoin.dask as cjd
import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

HOWS = ("inner", "left", "right", "outer", "semi", "anti")
KEEPS = ("all", "first", "last", "any", "smallest(r.v)", "largest(r.v)", "nearest(l.a, r.v)")
PLANS = {
    "broadcast": {"on": "l.a between r.a and r.b", "by": "k", "broadcast": True},
    "hash": {"on": "abs(l.a - r.a) <= 40", "by": "k", "npartitions": 4},
    "interval": {"on": "[l.a, l.b) overlaps [r.a, r.b)", "npartitions": 4},
    "broad": {"on": "l.a > r.a + 600 and l.v != r.v", "npartitions": 5},
}
AGGS = {"n": "count", "sign": ("unit", "prod"), "usual": ("wait", "mean"), "latest": ("when", "max")}
AGGS |= {f"{f}_{c}": (c, f) for c in ("v", "whole") for f in ("count", "sum", "mean", "min", "first", "last")}
AGGS |= {"kind_first": ("kind", "first"), "text_max": ("text", "max"), "v_prod": ("v", "prod")}


def frame(seed, rows):
    """Half the rows share a key, and keys, bounds and values have nulls. Odd seeds have float keys."""
    random = np.random.default_rng(seed)
    start = random.integers(0, 1000, rows)

    def holes(values):
        return pd.Series(values).mask(random.random(rows) < 0.1)

    key = np.where(random.random(rows) < 0.5, 3, random.integers(0, 30, rows))
    return pd.DataFrame(
        {
            "k": holes(key).astype("float64" if seed % 2 else "Int32"),
            "a": start,
            "b": holes(
                start + random.choice([-5, 0, 3, 10, 20, 400], rows, p=[0.1, 0.1, 0.3, 0.25, 0.23, 0.02])
            ),
            "v": holes(random.integers(0, 10, rows) * 128.0),
            "whole": random.integers(-(2**50), 2**50, rows),
            "unit": random.choice([1, -1], rows),
            "flag": random.random(rows) < 0.5,
            "kind": pd.Categorical(random.choice(["z", "y", "x"], rows), ["z", "y", "x"], ordered=True),
            "text": holes(random.choice(["p", "q", "rr"], rows)).astype("string"),
            "when": pd.to_datetime(start, unit="h", utc=True),
            "wait": pd.to_timedelta(start, unit="s"),
            "day": pd.Series([dt.date(2024, 1, 1 + i % 28) for i in range(rows)], dtype=object),
        }
    ).set_axis(np.arange(rows) * 2 + 10)


def split(table, *cuts):
    """A Dask frame that is cut at these rows, with every dtype as it is."""
    parts = [table.iloc[a:b] for a, b in zip((0, *cuts), (*cuts, len(table)), strict=True)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed([dask.delayed(part) for part in parts], meta=table.iloc[:0])


def local(function, left, right, **arguments):
    shared = {name: value for name, value in arguments.items() if name not in ("broadcast", "npartitions")}
    return getattr(cj, function)(left, right, **shared)


def _in_order(table):
    return table.sort_values(["left_row", "right_row"], na_position="last", ignore_index=True)


def assert_same_join(lazy, got, left, right, **arguments):
    """For calls with positions=True."""
    expected = local("join", left, right, **arguments)
    assert lazy.dtypes.astype(str).to_dict() == expected.dtypes.astype(str).to_dict()
    if arguments.get("how") in ("semi", "anti"):
        return pd.testing.assert_frame_equal(got, expected, check_index_type=False)
    # A join that keeps the left's index keeps its order too, on every plan.
    if isinstance(expected.index, pd.RangeIndex):
        got = got.reset_index(drop=True) if arguments.get("broadcast") else _in_order(got)
    if arguments.get("keep") != "any":
        return pd.testing.assert_frame_equal(got, expected, check_exact=True)
    pairs = set(_pairs(local("join", left, right, **arguments | {"keep": "all", "how": "inner"})))
    assert set(_pairs(got)) <= pairs
    assert got["left_row"].dropna().tolist() == expected["left_row"].dropna().tolist()
    if arguments.get("how") in ("right", "outer"):
        alone = got["right_row"][got["left_row"].isna()].tolist()
        assert alone == sorted(set(range(len(right))) - {j for _, j in _pairs(got)})


def _pairs(table):
    return list(table[["left_row", "right_row"]].dropna().itertuples(index=False, name=None))


def check_joins(left, right, lazy_left, lazy_right, calls):
    """Computes all the calls together."""
    calls = [call | {"positions": True} for call in calls]
    lazies = [cjd.join(lazy_left, lazy_right, **call) for call in calls]
    for call, lazy, got in zip(calls, lazies, dask.compute(*lazies), strict=True):
        try:
            assert_same_join(lazy, got, left, right, **call)
        except AssertionError as error:
            raise AssertionError(f"{call}: {error}") from error


def check_aggregates(left, right, lazy_left, lazy_right, **arguments):
    lazy = cjd.join_agg(lazy_left, lazy_right, **arguments)
    expected = local("join_agg", left, right, **arguments)
    assert lazy.dtypes.to_dict() == expected.dtypes.to_dict()
    pd.testing.assert_frame_equal(lazy.compute(), expected, check_index_type=False, rtol=1e-14, atol=0)
