"""Runs one engine's formulations in this process, and writes a line of JSON before and after each."""

import contextlib
import ctypes
import gc
import importlib
import itertools
import json
import os
import pickle
import re
import signal
import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa

BEHIND = 2  # a formulation this many times slower than the engine's best is stopped


def time_limit(cap, best):
    return cap if best is None else min(cap, BEHIND * best + 0.2)


def median_time(call, budget):
    """Repeats the call for `budget` seconds, three times at least. Freeing a result is not timed."""
    times, began = [], time.perf_counter()
    while len(times) < 3 or time.perf_counter() - began < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        del result
    return statistics.median(times)


def _memory(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def _first_call(call, limit):
    """The result, its time and the peak of resident memory above what was held before."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    held = _memory("VmRSS")
    signal.setitimer(signal.ITIMER_REAL, limit)  # the signal ends the process
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return result, seconds, max(0, _memory("VmHWM") - held)


def _question_answer(result):
    """Floats may differ in their last digits, so they are compared by sums that are weighted by row."""
    is_float = [pa.types.is_floating(field.type) for field in result.schema]
    exact = [column for column, inexact in zip(result.columns, is_float, strict=True) if not inexact]
    mixed = _mix([column.cast("int64").fill_null(-1).to_numpy() for column in exact], len(result))
    weights = 1 + (mixed >> np.uint64(40)) / 2**24
    floats = [column for column, inexact in zip(result.columns, is_float, strict=True) if inexact]
    sums = [float(np.nansum(column.to_numpy() * weights)) for column in floats]
    return {"rows": len(result), "checksum": int(mixed.sum()), "sums": sums}


def _mix(columns, rows):
    """A hash of each row."""
    mixed = np.zeros(rows, "uint64")
    for column in columns:
        mixed = (mixed + column.view("uint64")) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


def answer(result, query, right):
    """The row count and a checksum that ignores row order, and whatever engines may settle differently."""
    if hasattr(query, "compared"):
        return _question_answer(result.select(list(query.compared)))
    keep = getattr(query, "keep", "all")
    names = (
        ["lid"]
        if keep in ("any", "nearest")
        else [n for n in ("lid", "rid", "n", "total") if n in result.column_names]
    )
    result = result.select(names)
    if keep in ("smallest", "largest"):  # tied rows are equally good
        ranks = right[query.on[-1].right].take(result["rid"].cast("int64"))
        result = result.set_column(1, "rid", ranks.cast("int64", safe=False))
    rows = checksum = 0
    for batch in result.to_batches(1 << 16):
        cells = [column.cast("int64") for column in batch.columns]
        cells = [np.from_dlpack(column.fill_null(-1) if column.null_count else column) for column in cells]
        if "n" in names:  # rows without matches are optional
            cells = [column[cells[1] > 0] for column in cells]
        mixed = _mix(cells, len(cells[0]))
        rows, checksum = rows + len(mixed), (checksum + int(mixed.sum())) % 2**64
    return {"rows": rows, "checksum": checksum}


def _measure(engine, call, job, right):
    result, seconds, peak = _first_call(call, time_limit(job["cap"], job["best"]))
    result, first = engine.export(result), seconds
    if isinstance(result, pa.Table):
        result = answer(result, job["query"], right) | {"result_bytes": result.nbytes}
    if seconds < job["slow"] and (job["best"] is None or seconds < BEHIND * job["best"] + 0.05):
        seconds = median_time(call, job["budget"])
    return {"seconds": seconds, "first": first, "peak": peak, **result}


def main(folder):
    warnings.simplefilter("ignore")
    job = pickle.loads((folder / "job").read_bytes())
    engine = importlib.import_module(f"benchmarks.engines.{job['module']}")
    tables = [pa.ipc.open_stream(pa.OSFile(str(folder / side))).read_all() for side in ("left", "right")]

    if tables[0].equals(tables[1]):  # a self-join, for which a user has one table
        tables[1] = tables[0]

    def formulations(tables):
        return engine.formulations(job["query"], *tables, **job["settings"])

    def report(**fields):
        with (folder / "report").open("a") as file:
            print(json.dumps(fields), file=file)

    # A call on a few rows loads lazy imports and starts threads, which are no part of a workload.
    rehearsals = {}
    with contextlib.suppress(Exception):
        rehearsals.update(formulations([table.slice(0, 64) for table in tables]))
    for name, call in itertools.islice(formulations(tables), job["skip"], job["stop"]):
        report(name=name, limit=time_limit(job["cap"], job["best"]))
        with contextlib.suppress(Exception):
            rehearsals[name]()
        measured = _measure(engine, call, job, tables[1])
        report(name=name, version=engine.VERSION, **measured)
        if job["race"]:
            job["best"] = min(job["best"] or measured["seconds"], measured["seconds"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # some engines take long to shut down
