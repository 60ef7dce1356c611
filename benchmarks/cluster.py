"""Joins on a local Dask cluster, and the rows that each kind of join copies. Writes docs/clusters.md.

python -m benchmarks.cluster
"""

import argparse
import logging
import time

import condjoin as cj
import condjoin.dask as cjd
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
from condjoin import _core, _request
from condjoin.cli.cluster import LOOPBACK
from condjoin.frames import adapt

from benchmarks.engines import ROOT
from benchmarks.report import number, rewrite, table
from benchmarks.results import machine

PAGE = ROOT / "docs" / "clusters.md"
SHARDS = (4, 16, 64, 256)
PARTITIONS, WORKERS, SPAN = 4, 2, 10**10
SEEDS = range(PARTITIONS), range(PARTITIONS, 2 * PARTITIONS)
TOTALS = {"n": "count", "total": ("v", "sum")}
WORKLOADS = {
    "as-of, even keys": {"on": "r.t <= l.t", "by": "even", "keep": "largest(r.t)"},
    "window, skewed keys": {"on": "r.t between l.t - 100000 and l.t", "by": "skewed", "aggs": TOTALS},
    "point in interval": {"on": "l.t between r.t and r.end"},
    "overlap, long intervals": {"on": "[l.t, l.far) overlaps [r.t, r.far)", "aggs": TOTALS},
    "one inequality": {"on": "r.t < l.t", "aggs": TOTALS},
    "two inequalities": {"on": "r.t < l.t and r.v > l.v", "aggs": TOTALS},
}


def partition(seed, rows):
    """Unsorted. Half the rows have one `skewed` key, and 1 `far` interval in 1,000 is a tenth of the span."""
    random = np.random.default_rng(seed)
    t = random.integers(0, SPAN, rows)
    end = t + random.integers(1, 10_000, rows)
    even = random.integers(0, 100_000, rows)
    return pd.DataFrame(
        {
            "t": t,
            "end": end,
            "far": np.where(random.random(rows) < 0.001, t + SPAN // 10, end),
            "even": even,
            "skewed": np.where(random.random(rows) < 0.5, 0, even),
            "v": random.random(rows),
        }
    )


def shard_sizes(left, right, call, shards):
    """The rows that the two sides send to each shard."""
    conditions = _request.conditions(call["on"], call.get("by"), False, list(right))
    sides = (left, conditions.columns(0)), (right, conditions.columns(1))
    samples = []
    for frame, names in sides:
        rows = _core.rows_to_sample(len(frame), 1, shards)
        samples += [adapt(frame.take(rows)).keys(names), np.full(len(rows), len(frame) / len(rows))]
    placement = _core.plan_placement(conditions, *samples, shards)
    return sum(
        np.diff(_core.route(conditions, *placement, side, adapt(frame).keys(names), 0, 0)[0])
        for side, (frame, names) in enumerate(sides)
    )


def copies(left, right):
    rows = []
    for name, call in WORKLOADS.items():
        sizes = {shards: shard_sizes(left, right, call, shards) for shards in SHARDS}
        figures = {
            f"{n} shards": f"{size.sum() / (len(left) + len(right)):.2f} ({size.max() / size.mean():.2f})"
            for n, size in sizes.items()
        }
        rows.append({"Join": name, **figures})
    return table(rows)


def fingerprint(result):
    return pd.DataFrame({"rows": [len(result)], "sum": [int(result.get("n", result.get("t_right")).sum())]})


def best_of(repeats, run):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = run().sum().tolist()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def times(local, lazy, name, call, repeats):
    function, empty = "join_agg" if "aggs" in call else "join", pd.DataFrame({"rows": [0], "sum": [0]})[:0]

    def on_cluster(broadcast):
        result = getattr(cjd, function)(*lazy, **call, broadcast=broadcast)
        return result.map_partitions(fingerprint, meta=empty).compute()

    runs = {
        "One process, s": best_of(repeats, lambda: fingerprint(getattr(cj, function)(*local, **call))),
        "Broadcast, s": best_of(repeats, lambda: on_cluster(True)),
        "Shuffle, s": best_of(repeats, lambda: on_cluster(False)),
    }
    if len({tuple(answer) for _, answer in runs.values()}) > 1:
        raise SystemExit(f"The results of '{name}' differ: {runs}")
    return {"Join": name, **{column: number(seconds) for column, (seconds, _) in runs.items()}}


def keyed_partition(seed, rows, ids):
    """With an `id` below `ids`. Against a side of that many rows, it gives a row one match on average."""
    frame = partition(seed, rows)[["t", "even", "v"]]
    return frame.assign(id=np.random.default_rng([seed, 1]).integers(0, ids, rows))


def against_merge(rows, repeats):
    """The shuffled as-of join, and Dask's own merge of the same rows on equal keys."""
    sizes, empty = (rows, rows // 2), pd.DataFrame({"rows": [0], "sum": [0]})[:0]
    meta = keyed_partition(0, 0, 1)
    left, right = (
        dd.from_map(keyed_partition, seeds, rows=size // PARTITIONS, ids=sizes[1], meta=meta).persist()
        for seeds, size in zip(SEEDS, sizes, strict=True)
    )
    distributed.wait([left, right])
    as_of = WORKLOADS["as-of, even keys"]
    joins = {
        "Dask's `merge` on equal keys": lambda: left.merge(
            right, on="id", suffixes=("", "_right"), broadcast=False
        ),
        "as-of join": lambda: cjd.join(left, right, **as_of, broadcast=False),
        'as-of join, `how="left"`': lambda: cjd.join(left, right, **as_of, how="left", broadcast=False),
    }
    runs = {
        name: best_of(repeats, lambda join=join: join().map_partitions(fingerprint, meta=empty).compute())
        for name, join in joins.items()
    }
    merge_seconds = next(iter(runs.values()))[0]
    figures = [
        {
            "Shuffle": name,
            "Result rows": f"{answer[0]:,}",
            "s": number(seconds),
            "Against `merge`": f"{seconds / merge_seconds:.2f}",
        }
        for name, (seconds, answer) in runs.items()
    ]
    return f"{sizes[0]:,} left rows and {sizes[1]:,} right rows, on the same workers.\n\n{table(figures)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=2_000_000, help="on each side")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    rows = options.rows // PARTITIONS
    local = [pd.concat([partition(seed, rows) for seed in side], ignore_index=True) for side in SEEDS]
    print(text := copies(*local), flush=True)
    rewrite("copies", f"{len(local[0]):,} rows a side.\n\n{text}", PAGE)
    settings = {"n_workers": WORKERS, "threads_per_worker": 1, "silence_logs": logging.ERROR, **LOOPBACK}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster):
        lazy = [dd.from_map(partition, side, rows=rows, meta=local[0][:0]).persist() for side in SEEDS]
        distributed.wait(lazy)
        text = table([times(local, lazy, *workload, options.repeats) for workload in WORKLOADS.items()])
        text += f"\n\n{against_merge(options.rows, options.repeats)}"
    print(text)
    method = f"{len(local[0]):,} rows a side in {PARTITIONS} partitions, best of {options.repeats}"
    rewrite("times", f"{machine()}. {WORKERS} workers of one thread, {method}.\n\n{text}", PAGE)


if __name__ == "__main__":
    main()
