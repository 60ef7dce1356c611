"""Threads, forks, leaks, and results that outlive their inputs."""

import gc
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
from condjoin import _core
from condjoin.janitor import conditional_join

ON = "l.x between r.lo and r.hi"


def tables(rows, seed=0):
    random = np.random.default_rng(seed)
    lo = random.integers(0, 10 * rows, rows)
    names = pa.array([f"a name too long for a view {i}" for i in range(rows)])
    left = pa.table({"x": random.integers(0, 10 * rows, rows), "view": names.cast(pa.string_view())})
    return left, pa.table({"lo": lo, "hi": lo + 20, "name": names, "label": names.dictionary_encode()})


def pairs_by_search(left, right):
    x = np.sort(left["x"].to_numpy())
    return int(
        (x.searchsorted(right["hi"].to_numpy(), "right") - x.searchsorted(right["lo"].to_numpy())).sum()
    )


def test_threads_share_an_index_and_a_key_set():
    left, right = tables(40_000)
    index, keys = cj.Index(right, ON), cj.KeySet(right["name"][::7])
    together = threading.Barrier(8)

    def work(caller):
        part = left.slice(1000 * caller, 33_000)
        together.wait()
        pairs = pairs_by_search(part, right)
        assert index.count(part) == len(index.matches(part)) == pairs
        assert index.join(part).equals(cj.join(part, right, ON, threads=1 + caller % 2))
        assert index.join_agg(part, {"n": "count"})["n"].to_numpy().sum() == pairs
        assert sum(batch.num_rows for batch in index.join_batches(part)) == pairs
        assert cj.filter_in(right, "name", keys)["name"].equals(right["name"][::7])
        with pytest.raises(KeyError):
            index.count(right)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_calls_work_after_a_fork_even_while_another_thread_is_joining():
    left, right = tables(70_000)
    left, right = left.select(["x"]), right.select(["lo", "hi"])
    pairs, index, done = pairs_by_search(left, right), cj.Index(right, ON), threading.Event()
    assert index.join(left).num_rows == pairs

    def keep_joining():
        while not done.is_set():
            cj.count(left, right, ON, threads=2)

    def child():
        sys.exit(not cj.count(left, right, ON, threads=2) == index.join(left, threads=2).num_rows == pairs)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_joining)
        try:
            for _ in range(10):
                process = multiprocessing.get_context("fork").Process(target=child)
                process.start()
                process.join(120)
                process.kill()
                assert process.exitcode == 0
        finally:
            done.set()
        busy.result()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_builds_an_index_can_use_it():
    left, right = tables(70_000)
    left, right = left.select(["x"]), right.select(["lo", "hi"])
    pairs, latest, done = pairs_by_search(left, right), [cj.Index(right, ON)], threading.Event()

    def keep_building():
        while not done.is_set():
            latest[0] = cj.Index(right, ON)
            latest[0].count(left[:1])

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_building)
        try:
            for _ in range(10):
                process = multiprocessing.get_context("fork").Process(
                    target=lambda: sys.exit(latest[0].count(left) != pairs)
                )
                process.start()
                process.join(30)
                process.kill()
                assert process.exitcode == 0
        finally:
            done.set()
        busy.result()


EXITING = """
import sys, threading, time
import condjoin as cj, numpy as np, pyarrow as pa

table = pa.table({name: np.random.default_rng(ord(name)).integers(0, 999, 100_000) for name in "abcdef"})
differ = " and ".join(f"l.{name} != r.{name}" for name in "abcdef")

def work():
    while True:
        CALL

threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""


@pytest.mark.parametrize(
    "call",
    [
        "cj.count(table, table, differ)",
        "cj.join(table[:999], table[:999], by='a')",
        "cj.join_batches(table, table[:999], by='a', batch_rows=99).read_all()",
    ],
)
def test_python_exits_cleanly_while_a_daemon_thread_is_in_a_call(call):
    done = subprocess.run(
        [sys.executable, "-c", EXITING.replace("CALL", call)], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    "failure",
    [MemoryError(), pa.ArrowMemoryError("malloc failed"), RuntimeError("can't start new thread")],
    ids=repr,
)
def test_an_allocation_that_fails_in_a_library_has_a_code(failure, monkeypatch):
    def fail(*arguments, **options):
        raise failure

    frame = pd.DataFrame({"k": [1]})
    monkeypatch.setattr(pa, "array", fail)
    for call in (
        lambda: cj.join(frame, frame, by="k"),
        lambda: cj.join_batches(frame, frame, by="k"),
        lambda: cj.Index(frame, by="k").count(frame),
        lambda: cj.filter_in(frame, "k", np.array([1])),
        lambda: cj.KeySet(frame["k"]),
        lambda: conditional_join(frame, frame, ("k", "k", "<")),
    ):
        with pytest.raises(MemoryError, match="out-of-memory") as caught:
            call()
        assert isinstance(caught.value, cj.Error)


def cut_short(table):
    """A stream that fails in C++. When a Python generator raises, pyarrow itself leaks."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=len(table) // 2)
    return pa.ipc.open_stream(sink.getvalue()[:-100])


def test_ten_thousand_calls_leak_nothing():
    left, right = tables(200)
    frame, polar = right.to_pandas(), pl.from_arrow(left)
    working = [
        lambda: cj.join(left, right, ON, how="outer", indicator=True),
        lambda: cj.join(polar, right, ON, keep="largest(r.lo)"),
        lambda: cj.join(frame, frame, "l.lo < r.lo", by="name", how="left"),
        lambda: cj.join_agg(left, right, ON, {"n": "count", "s": ("lo", "sum"), "m": ("name", "max")}),
        lambda: cj.matches(left, right, ON).blocks(),
        lambda: cj.Index(right, ON).count(left),
        lambda: cj.join_batches(left, right, ON, batch_rows=9).read_next_batch(),
        lambda: cj.explain(left, right, ON, analyze=True),
        lambda: cj.filter_in(right, "name", right["name"][:5]),
        lambda: _core.Table.read(left.__arrow_c_stream__()).__arrow_c_stream__(),
    ]
    failing = [
        lambda: cj.join(left, right, "l.x <"),
        lambda: cj.join(left, right, "l.x < r.name"),
        lambda: cj.join(left, right, "l.x < r.lo", validate="1:1"),
        lambda: cj.join(left, right, "l.x < r.lo", max_rows=5),
        lambda: cj.join_agg(left, right, "l.x < r.lo", {"p": ("hi", "prod")}),
        lambda: cj.join(cut_short(left), right, ON),
    ]

    def usage_after(calls):
        for _ in range(calls // len(working + failing)):
            for call in working:
                call()
            for call in failing:
                with pytest.raises(cj.Error):
                    call()
        gc.collect()
        exact = _core.held_bytes(), pa.total_allocated_bytes(), *map(sys.getrefcount, (left, right, frame))
        return exact, sys.getallocatedblocks(), psutil.Process().memory_info().rss

    exact, objects, resident = usage_after(4000)
    later_exact, later_objects, later_resident = usage_after(10_000)
    assert later_exact == exact
    assert later_objects - objects < 500  # each kind of call is made over 600 times
    # A leak grows in every round. Resident memory also jumps now and then, as when huge pages are filled in.
    growth = [later_resident - resident]
    while growth[-1] >= 4 << 20 and len(growth) < 3:
        resident, later_resident = later_resident, usage_after(10_000)[2]
        growth.append(later_resident - resident)
    assert growth[-1] < 4 << 20, growth


@pytest.mark.parametrize("convert", [pa.table, pl.from_arrow, lambda table: pd.DataFrame(table.to_pydict())])
def test_results_outlive_their_inputs(convert):
    def results(left, right):
        index = cj.Index(right, ON)
        whole = [
            cj.join(left, right, ON, how="outer"),
            cj.join(left, right, ON, how="left", keep="first"),
            cj.join_agg(left, right, ON, {"m": ("name", "max")}),
        ]
        return whole, cj.join_batches(left, right, ON), cj.matches(left, right, ON), index

    def read(whole, batches, matches, index):
        return (
            [pa.table(table).to_pydict() for table in whole],
            batches.read_all().to_pydict(),
            [side.tolist() for side in matches.pairs()],
            index.join(tables(3000)[0]).to_pydict(),
        )

    kept = [convert(table) for table in tables(3000)]
    expected = read(*results(*kept))
    orphans = results(*map(convert, tables(3000)))
    gc.collect()
    overwriting = [results(*map(convert, tables(3000, seed))) for seed in (1, 2)]
    assert read(*orphans) == expected != read(*overwriting[0])
