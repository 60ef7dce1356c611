"""Stored records, and the figures that follow from one."""

import json
import math
import platform
import re
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.engines import OURS, ROOT
from benchmarks.harness import CORES, MIB

FOLDER = ROOT / "benchmarks" / "results"


class Store:
    """One suite's records in a JSON file. A run replaces only the engines and workloads that it measures."""

    def __init__(self, suite, settings, path=None):
        usual = (settings.seed, settings.scale) == (0, 1)
        self.path = path or FOLDER / (
            f"{suite}.json" if usual else f"trial-{suite}-{settings.seed}-{settings.scale:g}.json"
        )
        inputs = {"suite": suite, "seed": settings.seed, "scale": settings.scale, "machine": machine()}
        self.data = json.loads(self.path.read_text()) if self.path.exists() else {}
        if any(self.data.get(name) != value for name, value in inputs.items()):
            self.data = inputs | {"records": {}}
        self.records = self.data["records"]

    def add(self, name, record):
        record["engines"] = self.records.get(name, {}).get("engines", {}) | record["engines"]
        self.records[name] = record
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(self.data, indent=1) + "\n")
        return record


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = psutil.virtual_memory().total / 2**30
    return f"{model[1] if model else platform.machine()}, {CORES} cores, {memory:.0f} GiB"


def best(runs):
    """An engine's fastest formulation, or else the failure that says most."""
    return min(
        runs.values(), key=lambda run: (run.get("seconds", float("inf")), "over" not in run), default={}
    )


def ours(record, variant=None):
    """The named variant's measurement, or the first's."""
    runs = record["engines"].get(OURS, {})
    return runs.get(variant, {}) if variant else next(iter(runs.values()), {})


def fastest_peer(record):
    """(name, seconds, exact). If every peer ran out of time, the seconds are a lower bound."""
    peers = {name: best(runs) for name, runs in record["engines"].items() if not name.startswith(OURS)}
    for field in ("seconds", "over"):
        if times := [(run[field], name) for name, run in peers.items() if field in run]:
            return min(times)[1], min(times)[0], field == "seconds"
    return None, None, False


def speed_up(record, run):
    seconds = fastest_peer(record)[1]
    return seconds / run["seconds"] if seconds and "seconds" in run else None


def allowance(record):
    per_row = 48 + 16 * max(0, record["terms"] - 3)
    return 1.1 * ours(record)["result_bytes"] + per_row * record["input_rows"] + 16 * MIB


def floor(record, bandwidth):
    return (record["input_bytes"] + ours(record)["result_bytes"]) / bandwidth


def problems(record):
    """A line for each answer that differs from the commonest, and for each failure of ours."""
    runs = {
        f"{engine} ({name})": run for engine, runs in record["engines"].items() for name, run in runs.items()
    }
    answers = {name: (run["rows"], run["checksum"]) for name, run in runs.items() if "checksum" in run}
    found = [
        f"{name} has rows and checksum {answer}, others {usual}"
        for usual, _ in Counter(answers.values()).most_common(1)
        for name, answer in answers.items()
        if answer != usual
    ]
    sums = [(name, run["sums"]) for name, run in runs.items() if "sums" in run]
    found += [
        f"{name} has the sums {own}, and {sums[0][0]} {sums[0][1]}"
        for name, own in sums
        if not all(math.isclose(a, b, rel_tol=1e-6) for a, b in zip(own, sums[0][1], strict=True))
    ]
    failed = {name: run for name, run in runs.items() if name.startswith(OURS) and "failure" in run}
    return found + [f"{name}: {run['failure']}" for name, run in failed.items() if "over" not in run]
