"""Ctrl-C. Waits are measured in processor time, so that a busy machine changes nothing."""

import gc
import signal
import threading
import time
from contextlib import contextmanager
from functools import cache

import condjoin as cj
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin import _core
from condjoin.testing import STRATEGIES, forced


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A shell starts a background command with SIGINT ignored, and Python then leaves it so."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@contextmanager
def ticking(handler):
    """Python runs `handler` wherever it would notice Ctrl-C, a few hundred times a second."""
    previous = signal.signal(signal.SIGPROF, lambda *_: handler())
    signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@cache
def table(rows):
    random = np.random.default_rng(rows)
    lo = random.integers(0, 1 << 40, rows)
    ids = pa.array(random.integers(0, 1 << 40, rows))
    columns = {"lo": lo, "hi": lo + (1 << 41) // rows, "id": ids, "text": ids.cast(pa.string())}
    columns["list"] = pa.ListArray.from_arrays(np.arange(rows + 1, dtype="i4"), ids)
    return pa.table(columns | {name: random.random(rows) for name in "xyz"})


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_an_endless_join_and_leaves_its_index_usable(threads):
    rows = table(400_000)
    gc.collect()
    before = _core.held_bytes()
    index = cj.Index(rows, "l.x < r.x and l.y < r.y and l.z < r.z", threads=threads)
    with forced("scan"), pytest.raises(KeyboardInterrupt), interrupt_after(0.2):
        index.join_agg(rows, {"total": ("x", "sum")})
    beaten = np.all([rows[name].to_numpy() > rows[name][0].as_py() for name in "xyz"], axis=0)
    assert index.count(rows.slice(0, 1)) == beaten.sum()
    del index
    gc.collect()
    assert _core.held_bytes() == before


def interrupt_after(seconds):
    """Presses Ctrl-C once the process has worked for that long."""
    start = time.process_time()

    def press():
        if time.process_time() > start + seconds:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.raise_signal(signal.SIGINT)

    return ticking(press)


JOB = """
template:
  source: t.parquet
  joins:
    - with: t.parquet
      on: l.x * r.y < r.z * l.y
      aggs: {total: sum(x)}
      threads: 2
"""


def test_ctrl_c_stops_a_job_that_sets_its_threads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(table(400_000).select(["x", "y", "z"]), "t.parquet")
    (tmp_path / "job.yaml").write_text(JOB)
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt), interrupt_after(1):
        cj.run("job.yaml", cache=False)
    assert time.process_time() - start < 3


def test_ctrl_c_stops_a_call_that_waits_for_another_thread_to_build_the_index():
    rows = table(3_000_000)
    index, few = cj.Index(rows, BOX, threads=1), rows.slice(0, 1)
    builder = threading.Thread(target=index.count, args=(few,))
    start = time.process_time()
    builder.start()
    while time.process_time() < start + 0.03:
        time.sleep(0.001)
    with pytest.raises(KeyboardInterrupt), interrupt_after(0.01):
        index.count(few)
    assert builder.is_alive()
    builder.join()


class Enough(Exception):
    pass


def longest_wait(call, budget):
    """The longest stretch in which Ctrl-C would go unnoticed, in the first `budget` seconds of `call`."""
    times = [time.thread_time()]

    def note():
        times.append(time.thread_time())
        if times[-1] > times[0] + budget:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise Enough

    try:
        with ticking(note):
            result = call()  # noqa: F841 (freeing it is no part of the call)
    except Enough:
        pass
    return np.diff([*times, time.thread_time()]).max()


def assert_responsive(call, budget):
    """A virtual machine can stall on fresh pages, so the best of three runs counts."""
    waits = []
    while min(waits, default=1) >= 0.2:
        assert len(waits) < 3, waits
        waits.append(longest_wait(call, budget))


LARGE = 10_000_000
WITHIN = "l.id between r.lo and r.hi"
BOX = "l.x < r.x and l.y < r.y and l.z < r.z"
AGGREGATES = {"n": "count", "sum": ("x", "sum"), "exact": ("lo", "sum"), "max": ("y", "max")}
LITTLE = {"left_columns": ["id"], "right_columns": ["lo"]}

# Each takes a large table and a small one, and spends its time in the phase that it is named for.
PHASES = {
    "sorting and probing": lambda big, few: cj.join(big, big, WITHIN, how="outer", **LITTLE),
    "hashing integers": lambda big, few: cj.count(big, big, by=["id", "lo"]),
    "hashing text": lambda big, few: cj.count(big, big, by="text"),
    "sorting text": lambda big, few: cj.count(big, big, "l.text < r.text"),
    "sweeping": lambda big, few: cj.count(big, big, "l.x < r.x and l.y < r.y"),
    "building a tree": lambda big, few: cj.Index(big, BOX).count(few),
    "ranking": lambda big, few: cj.matches(big, big, "l.x < r.x", keep="nearest(l.y, r.y)"),
    "folding": lambda big, few: cj.join_agg(big, big, "l.x < r.x", AGGREGATES),
    "finding the unmatched": lambda big, few: cj.join(big, big, by="lo", how="anti"),
    "listing pairs": lambda big, few: cj.matches(few, big, "l.x < r.x").pairs(),
    "gathering text": lambda big, few: cj.join(few, big, "l.x < r.x", left_columns=[], right_columns="text"),
    "gathering lists": lambda big, few: cj.join(few, big, "l.x < r.x", left_columns=[], right_columns="list"),
    "streaming": lambda big, few: [len(batch) for batch in cj.join_batches(big, big, WITHIN, **LITTLE)],
    "membership of text": lambda big, few: cj.filter_in(big, "text", big["text"]),
    "membership of integers": lambda big, few: cj.filter_in(big, "lo", big["id"]),
}


@pytest.mark.heavy
@pytest.mark.parametrize("phase", PHASES)
def test_no_phase_keeps_ctrl_c_waiting(phase, monkeypatch):
    monkeypatch.setenv("CONDJOIN_THREADS", "1")
    big, few = table(LARGE), table(LARGE).slice(0, 8)
    assert_responsive(lambda: PHASES[phase](big, few), 4)


@pytest.mark.heavy
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_strategy_keeps_ctrl_c_waiting(strategy):
    rows = table(LARGE // 5)
    with forced(strategy):
        assert_responsive(lambda: cj.join_agg(rows, rows, BOX, AGGREGATES, threads=1), 1.5)
