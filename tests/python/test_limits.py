"""Sizes past 32 bits, failed allocations, and limits under a memory cap."""

import subprocess
import sys
import textwrap

import condjoin as cj
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

CAPPED = """
import resource
from contextlib import contextmanager
import numpy as np, psutil, pyarrow as pa, pytest
import condjoin as cj

@contextmanager
def cap(mib):
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (mib << 20), most))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (most, most))

# Ends work that should have been refused.
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""


def run_in_new_process(code):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED + textwrap.dedent(code)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_failed_allocation_is_a_memory_error_and_leaks_nothing(threads, monkeypatch):
    monkeypatch.setenv("CONDJOIN_THREADS", threads)
    run_in_new_process("""
        x = np.random.default_rng(0).permutation(200_000)
        rows = pa.table({"x": x, "y": x % 1000, "s": pa.array(x).cast(pa.string())})
        calls = [
            lambda: cj.join(rows, rows, "r.x between l.x and l.x + 1", how="left", keep="last"),
            lambda: cj.join_agg(rows, rows, "l.x < r.x and l.y < r.y", {"t": ("x", "sum")}),
            lambda: cj.join(rows, rows, by="s"),
        ]
        cj.count(rows[:9], rows[:9], by="x")
        failures, lengths = 0, []
        for mib in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 1000):
            for call in calls:
                try:
                    with cap(mib):
                        lengths.append(len(call()))
                except MemoryError:
                    failures += 1
                assert cj._core.held_bytes() == 0
        assert failures >= 3 and len(lengths) >= 3 and set(lengths) == {len(rows)}
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_input_past_a_limit_is_refused_under_a_memory_cap():
    run_in_new_process("""
        numbers = pa.table({"x": np.arange(1_000_000)})
        long_text = pa.table({"x": [0], "text": ["x" * (1 << 20)], "items": [np.zeros(1 << 17)]})
        too_long = pa.table({"x": pa.chunked_array([numbers["x"].chunk(0)] * 2148)})
        deep = pa.int8()
        for _ in range(70):
            deep = pa.list_(deep)
        too_deep = pa.table({"x": [0], "deep": pa.nulls(1, deep)})
        cases = [
            ("result-too-large", lambda: cj.join(numbers, numbers, "l.x < r.x")),
            ("result-too-large", lambda: cj.join(numbers, numbers, "l.x != r.x", how="outer")),
            ("result-too-large", lambda: cj.matches(numbers, numbers, "l.x < r.x").pairs()),
            ("result-too-large", lambda: cj.join(numbers, long_text, "l.x > r.x", right_columns="text")),
            ("result-too-large", lambda: cj.join(numbers, long_text, "l.x > r.x", right_columns="items")),
            ("limit-exceeded", lambda: cj.count(numbers, too_long, by="x")),
            ("limit-exceeded", lambda: cj.filter_in(too_long, "x", [1])),
            ("limit-exceeded", lambda: cj.join(numbers, too_deep, by="x")),
            ("limit-exceeded", lambda: cj.count(numbers, numbers, ["l.x < r.x"] * 100_000)),
            ("limit-exceeded", lambda: cj.count(numbers, numbers, " and ".join(["l.x < r.x"] * 1_000_000))),
        ]
        for number, (code, call) in enumerate(cases):
            with cap(400), pytest.raises(cj.Error) as caught:
                call()
            assert caught.value.code == code, (number, caught.value)
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_lists_that_outgrow_memory_are_refused_while_they_grow():
    run_in_new_process("""
        rows = pa.table({"x": np.arange(100_000), "s": ["text"] * 100_000})
        for aggregate in ("list(r.x)", "string_agg(r.s)"):
            with cap(400), pytest.raises(MemoryError, match="Aggregate 'all' has taken") as caught:
                cj.join_agg(rows, rows, "l.x > r.x", {"all": aggregate}, threads=1)
            assert caught.value.code == "result-too-large"
    """)


SIDE = 93_000
PAIRS = SIDE * (SIDE - 1) // 2


def test_pairs_past_32_bits_are_counted_and_found():
    assert PAIRS > 2**32
    rows = pa.table({"x": np.arange(SIDE)})
    matches = cj.matches(rows, rows, "l.x > r.x")
    assert cj.count(rows, rows, "l.x > r.x") == len(matches) == matches.counts().sum() == PAIRS
    assert cj.count(rows, rows, "l.x > r.x and l.x + 1 > r.x and l.x != r.x") == PAIRS
    # Left row i has the pairs from i (i - 1) / 2 on.
    left, right = matches._matches.pairs(2**32 - 100_000, 2**32 + 100_000, 0)
    assert np.array_equal(left * (left - 1) // 2 + right, np.arange(2**32 - 100_000, 2**32 + 100_000))
    with pytest.raises(MemoryError, match=f"{PAIRS:,} rows"):
        cj.join(rows, rows, "l.x > r.x", max_rows=2**32)


@pytest.mark.heavy
def test_pairs_past_32_bits_are_streamed():
    rows = pa.table({"x": np.arange(SIDE, dtype="i4")})
    seen = 0
    for batch in cj.join_batches(rows, rows, "l.x > r.x"):
        for at in (0, len(batch) // 2, len(batch) - 1):
            left, right = batch[0][at].as_py(), batch[1][at].as_py()
            assert left * (left - 1) // 2 + right == seen + at
        seen += len(batch)
    assert seen == PAIRS


@pytest.mark.heavy
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.list_(pa.string())], ids=str)
def test_a_gathered_column_over_2_gib(kind):
    texts = [letter * (100_000 + i) for i, letter in enumerate("abc")]
    nested = pa.types.is_list(kind)
    right = pa.table(
        {"k": [0, 1, 2], "text": pa.array([[text] for text in texts] if nested else texts, kind)}
    )
    keys = np.arange(30_000) % 4
    column = cj.join(pa.table({"k": keys}), right, by="k", how="left")["text"]
    assert column.type == kind and column.nbytes > 2**31
    column.validate()
    assert np.array_equal(column.is_null(), keys == 3)
    values, matched = (pc.list_flatten(column), keys[keys < 3]) if nested else (column, keys)
    assert np.array_equal(pc.binary_length(values).fill_null(100_003), 100_000 + matched)
    for at in (*range(0, len(values), 997), len(values) - 1):
        assert values[at].as_py() == [*texts, None][matched[at]]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_matches_that_memory_cannot_hold_are_probed_again():
    run_in_new_process("""
        from condjoin.testing import forced
        random = np.random.default_rng(0)
        limits, x = random.integers(0, 100, 2000), random.integers(0, 1000, 100_000)
        left, right = pa.table({"limit": limits}), pa.table({"x": x})
        cj.count(left, right, "r.x < l.limit", threads=1)
        with forced("scan"), cap(32):
            matches = cj.matches(left, right, "r.x < l.limit", threads=1)
        assert 0 < matches.forms["deferred"] < sum(matches.forms.values())
        expected = np.concatenate([np.flatnonzero(x < limit) for limit in limits])
        assert np.array_equal(matches.pairs()[1], expected)
    """)
