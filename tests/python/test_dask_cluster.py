"""condjoin.dask on worker processes. Every cluster is on the loopback interface, without a dashboard."""

import os
from contextlib import contextmanager

import condjoin as cj
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

distributed = pytest.importorskip("distributed")

import condjoin.dask as cjd  # noqa: E402
import dask  # noqa: E402
import dask.dataframe as dd  # noqa: E402
from condjoin.cli.cluster import LOOPBACK, worker_settings  # noqa: E402
from dask_cases import AGGS, HOWS, KEEPS, PLANS, check_aggregates, check_joins, frame, local, split  # noqa: E402

LEFT, RIGHT = frame(3, 200), frame(4, 240)
SIDES = LEFT, RIGHT, split(LEFT, 0, 80), split(RIGHT, 100, 240)


@contextmanager
def connected(**options):
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="class")
def client():
    # Dask would call a dead worker for half a minute.
    with dask.config.set({"distributed.comm.timeouts.connect": "5s"}), connected() as client:
        yield client


def die_once(part, marker):
    if not os.path.exists(marker):
        open(marker, "w").close()
        os._exit(1)
    return part


@pytest.mark.usefixtures("client")
class TestWorkers:
    @pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
    def test_every_how_and_keep(self, plan):
        narrow = plan | {"left_columns": ["k", "a"], "right_columns": ["k", "whole", "kind"]}
        calls = [narrow | {"how": how} for how in HOWS]
        calls += [narrow | {"how": HOWS[i % 4], "keep": keep} for i, keep in enumerate(KEEPS) if i]
        check_joins(*SIDES, calls)

    @pytest.mark.heavy
    @pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
    def test_every_how_with_every_keep(self, plan):
        check_joins(*SIDES, [plan | {"how": how, "keep": keep} for how in HOWS[:4] for keep in KEEPS[1:]])

    @pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
    def test_aggregates_and_counts(self, plan):
        check_aggregates(*SIDES, aggs=AGGS, **plan)
        assert cjd.count(*SIDES[2:], **plan).compute() == local("count", LEFT, RIGHT, **plan)

    def test_a_large_exchange(self, monkeypatch):
        monkeypatch.setattr(cjd._exchange, "MOST_DIRECT_PARCELS", 0)
        check_joins(*SIDES, [PLANS["broad"] | {"keep": "last"}])

    def test_filter_in(self):
        got = cjd.filter_in(SIDES[2], "text", ["rr"]).compute()
        pd.testing.assert_frame_equal(got, cj.filter_in(LEFT, "text", ["rr"]))

    def test_errors_keep_their_codes(self):
        with pytest.raises(cj.Error) as raised:
            cjd.join(*SIDES[2:], by="k", validate="m:1").compute()
        assert raised.value.code == "validation-failed"

    def test_a_killed_worker_changes_nothing(self, tmp_path):
        """The first worker to finish a shard dies, with its share of the shuffles and of the other shards."""
        call = {"on": PLANS["interval"]["on"], "how": "outer", "positions": True}
        lazy = cjd.join(*SIDES[2:], npartitions=12, **call)
        marker = tmp_path / "died"
        got = lazy.map_partitions(die_once, str(marker), meta=lazy, enforce_metadata=False).compute()
        assert marker.exists()
        got = got.sort_values(["left_row", "right_row"], ignore_index=True)
        pd.testing.assert_frame_equal(got, cj.join(LEFT, RIGHT, **call))


PART_ROWS, PARTS, CELL_BYTES, LIMIT = 8192, 64, 2048, 500 * 2**20


def wide_part(number):
    """16 MiB. Over a side, `t` takes each value once."""
    position = np.arange(number * PART_ROWS, (number + 1) * PART_ROWS)
    blob = pa.py_buffer(np.repeat(position, CELL_BYTES // 8))
    cells = pa.FixedSizeBinaryArray.from_buffers(pa.binary(CELL_BYTES), PART_ROWS, [None, blob])
    return pd.DataFrame(
        {"t": position * 7919 % (PARTS * PART_ROWS), "cells": pd.arrays.ArrowExtensionArray(cells)}
    )


@pytest.mark.heavy
def test_each_side_may_exceed_the_memory_of_all_workers(tmp_path):
    rows = PARTS * PART_ROWS
    assert rows * CELL_BYTES > 2 * LIMIT
    sides = [dd.from_map(wide_part, range(first, first + PARTS)) for first in (0, PARTS)]
    with dask.config.set(worker_settings(LIMIT)), connected(memory_limit=LIMIT, local_directory=tmp_path):
        joined = cjd.join(*sides, "r.t between l.t - 0.5 and l.t + 0.5", npartitions=PARTS)
        assert joined["t_right"].sum().compute() == rows * (rows - 1) // 2
