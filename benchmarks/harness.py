"""Runs a workload on engines, each in its own process with caps on time and memory. Linux only."""

import json
import os
import pickle
import signal
import subprocess
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa

from benchmarks.engines import ENGINES, ENVIRONMENTS, OURS, ROOT
from benchmarks.queries import Filter, Question

MIB = 2**20
CORES = len(os.sched_getaffinity(0))
# Hundreds of processes start, so they cache bytecode even where the installed packages have none.
CHILD_VARIABLES = os.environ | {
    "PYTHONPYCACHEPREFIX": str(ENVIRONMENTS / "bytecode"),
    "PYTHONDONTWRITEBYTECODE": "",
}


@dataclass(frozen=True)
class Settings:
    """`cap` is the seconds allowed to a call, `budget` those spent repeating it, and `memory` is in GiB.

    Only the first peak in a process is reliable, since allocators keep freed memory. `isolate` measures
    that of a peer's best formulation again, in a fresh process.
    """

    seed: int = 0
    scale: float = 1
    cap: float = 6
    memory: float = 12
    budget: float = 0.2
    isolate: bool = True


def bandwidth():
    """Bytes read and written in a second, by a copy on all cores between buffers larger than the caches."""
    pairs = [np.ones((2, 256 * MIB // CORES), "uint8") for _ in range(CORES)]
    times = []
    with ThreadPoolExecutor(CORES) as pool:
        for _ in range(5):
            start = time.perf_counter()
            list(pool.map(lambda pair: np.copyto(*pair), pairs))
            times.append(time.perf_counter() - start)
    return sum(pair.nbytes for pair in pairs) / min(times)


def _run_worker(engine, folder, memory):
    """Returns None, or why the process failed."""
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [engine.python, "-m", "benchmarks.worker", folder],
            cwd=ROOT,
            env=CHILD_VARIABLES,
            stdout=log,
            stderr=log,
        )
    try:
        while process.poll() is None:
            if psutil.Process(process.pid).memory_info().rss > memory * 2**30:
                return f"over {memory:g} GiB"
            time.sleep(0.02)
    finally:
        if process.poll() is None:
            process.kill()
            process.wait()
    if process.returncode == -signal.SIGALRM:
        return "time"
    last_line = (folder / "log").read_text().strip().rpartition("\n")[2]
    return f"failed ({process.returncode}): {last_line[:300]}" if process.returncode else None


def _run_engine(engine, folder, job, memory):
    """A measurement, or a `failure`, for each formulation. A new process takes over after a failure."""
    if not engine.python.exists():
        return {"set-up": {"failure": "failed: no environment; run scripts/bench"}}
    runs = {}
    while True:
        best = min((run["seconds"] for run in runs.values() if "seconds" in run), default=None)
        job |= {
            "module": engine.module,
            "skip": job["start"] + len(runs),
            "best": best if job["race"] else None,
        }
        (folder / "job").write_bytes(pickle.dumps(job))
        (folder / "report").write_text("")
        failure = _run_worker(engine, folder, memory)
        lines = [json.loads(line) for line in (folder / "report").read_text().splitlines()]
        runs |= {line["name"]: line for line in lines}
        if not failure:
            return runs
        if not (lines and "limit" in lines[-1]):
            return runs | {"set-up": {"failure": failure}}
        limit = lines[-1].pop("limit")
        lines[-1] |= (
            {"failure": f"over {limit:.2g} s", "over": limit} if failure == "time" else {"failure": failure}
        )
        if job["stop"]:
            return runs


def _isolate_peak(engine, folder, job, memory, runs):
    times = [run.get("seconds", float("inf")) for run in runs.values()]
    at = times.index(min(times)) if times else 0
    if at and times[at] > 0.02:
        alone = _run_engine(engine, folder, job | {"start": at, "stop": at + 1, "slow": 0}, memory)
        for name in alone.keys() & runs.keys():
            runs[name]["peak"] = alone[name].get("peak", runs[name]["peak"])


def _sizes(query, left, right):
    if isinstance(query, Question):
        return {
            "input_rows": len(left) + len(right),
            "input_bytes": left.nbytes + right.nbytes,
            "terms": query.terms,
        }
    if isinstance(query, Filter):
        return {
            "input_rows": len(left) + len(right),
            "input_bytes": left.nbytes + right["listed"].nbytes,
            "terms": 1,
        }
    used = {name for c in query.on for name in (c.left, c.right)} | ({"value"} if query.aggregate else set())
    used.update(*query.outputs(left, right))
    read = sum(table[name].nbytes for table in (left, right) for name in table.column_names if name in used)
    return {
        "input_rows": len(left) + len(right),
        "input_bytes": read,
        "terms": len(query.on) + 2 * query.aggregate,
    }


def run(workload, engines, variants, settings):
    """The workload's record: its sizes, and under `engines` each formulation's measurement.

    `variants` are the ways to call condjoin. A peer far behind the fastest so far is stopped early.
    """
    random = np.random.default_rng([settings.seed, zlib.crc32(workload.name.encode())])
    left, right = workload.tables(random, settings.scale)
    record = {"about": workload.about, "target": workload.target, "engines": {}}
    record |= _sizes(workload.query, left, right)
    with tempfile.TemporaryDirectory() as name:
        folder, fastest = Path(name), settings.cap
        for side, table in (("left", left), ("right", right)):
            with pa.ipc.new_stream(folder / side, table.schema) as writer:
                writer.write_table(table)
        for engine in (ENGINES[name] for name in engines if ENGINES[name].applies(workload.query)):
            ours = engine.name == OURS
            job = {
                "query": workload.query,
                "settings": {"variants": variants} if ours else {},
                "cap": min(settings.cap, max(3, 3 * fastest)),
                "slow": min(1, max(0.2, 2 * fastest)),  # a longer call is timed once
                "budget": settings.budget,
                "start": 0,
                "stop": None,
                "race": not ours or any("strategy" in variant for variant in variants.values()),
            }
            runs = record["engines"][engine.name] = _run_engine(engine, folder, job, settings.memory)
            if settings.isolate and not ours:
                _isolate_peak(engine, folder, job, settings.memory, runs)
            if not ours:
                fastest = min([fastest, *(run["seconds"] for run in runs.values() if "seconds" in run)])
    return record


def set_up(engines):
    """Creates or updates the environments of the peers that need their own."""
    for engine in (ENGINES[name] for name in engines if ENGINES[name].requirements):
        uv, python = [ENGINES[OURS].python, "-m", "uv", "--quiet"], engine.python
        if not python.exists():
            subprocess.run(
                [*uv, "venv", "--no-project", "--python", f">={engine.least_python}", python.parents[1]],
                check=True,
            )
        packages = ["numpy", "pyarrow", *engine.requirements]
        subprocess.run([*uv, "pip", "install", "--upgrade", "--python", python, *packages], check=True)
