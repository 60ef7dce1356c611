"""How rows travel between Dask tasks: by both kinds of exchange, and no further than they must."""

import condjoin as cj
import numpy as np
import pandas as pd
import pytest

dask = pytest.importorskip("dask")

import condjoin.dask as cjd  # noqa: E402
from condjoin.dask import _exchange  # noqa: E402
from dask_cases import AGGS, PLANS, check_aggregates, check_joins, frame, split  # noqa: E402

AS_OF = {"on": "r.t <= l.t", "by": "k", "keep": "largest(r.t)", "npartitions": 4}


@pytest.fixture(autouse=True)
def in_process():
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        yield


def ticks(seed, heavy_share):
    """That share of the rows has the key 0, and the others have one of 100 keys."""
    random = np.random.default_rng(seed)
    keys = np.where(random.random(400) < heavy_share, 0, random.integers(1, 101, 400))
    return pd.DataFrame({"k": keys, "t": random.integers(0, 50, 400)})


def latest_by_loop(left, right):
    """(left row, right row) of each as-of match. A tie goes to the last right row."""
    pairs = []
    for i, (key, time) in enumerate(left.to_numpy().tolist()):
        earlier = [(t, j) for j, (k, t) in enumerate(right.to_numpy().tolist()) if k == key and t <= time]
        pairs += [(i, max(earlier)[1])] if earlier else []
    return pairs


@pytest.mark.parametrize("heavy_share", [0, 0.7])
def test_only_the_rows_of_a_split_key_go_home_for_their_picks(heavy_share):
    left, right = ticks(1, heavy_share), ticks(2, heavy_share)
    lazy = cjd.join(split(left, 150), split(right, 300), positions=True, **AS_OF)
    parts = dask.compute(*lazy.to_delayed())
    pairs = pd.concat(parts)[["left_row", "right_row"]].itertuples(index=False, name=None)
    assert sorted(pairs) == latest_by_loop(left, right)
    joined_at_home = pd.concat(parts[AS_OF["npartitions"] :])
    assert set(joined_at_home["k"]) == ({0} if heavy_share else set())


def test_right_rows_that_no_shard_or_home_picks_are_kept():
    left, right = ticks(3, 0.7), ticks(4, 0.7)
    check_joins(left, right, split(left, 150), split(right, 300), [AS_OF | {"how": "right"}])


def test_max_rows_counts_shards_and_homes():
    left, right = ticks(5, 0.7), ticks(6, 0.7)
    rows, sides = len(latest_by_loop(left, right)), (split(left, 150), split(right, 300))
    assert len(cjd.join(*sides, max_rows=rows, **AS_OF).compute()) == rows
    with pytest.raises(cj.Error, match="result-too-large"):
        cjd.join(*sides, max_rows=rows - 1, **AS_OF).compute()


def test_a_large_exchange_gives_the_same_rows(monkeypatch):
    monkeypatch.setattr(_exchange, "MOST_DIRECT_PARCELS", 0)
    left, right = frame(1, 60), frame(2, 70)
    sides = left, right, split(left, 0, 25), split(right, 40)
    calls = [{"how": "outer"}, {"keep": "largest(r.v)"}, {"how": "left", "keep": "first"}]
    check_joins(*sides, [PLANS["broad"] | call for call in calls])
    check_aggregates(*sides, aggs=AGGS, **PLANS["hash"])
