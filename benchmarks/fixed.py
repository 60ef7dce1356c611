"""Costs that do not depend on the amount of data."""

import subprocess
import sys
from functools import partial

import numpy as np

from benchmarks.harness import CHILD_VARIABLES
from benchmarks.report import number
from benchmarks.worker import median_time
from benchmarks.workloads import points_and_intervals

ON = "l.x between r.start and r.end"


def _calls():
    import condjoin as cj

    from benchmarks.engines.ours import convert

    def python(*arguments):
        return partial(
            subprocess.run, [sys.executable, *arguments], env=CHILD_VARIABLES, check=True, capture_output=True
        )

    yield "start Python", python("-c", "pass")
    yield "start Python and import condjoin", python("-c", "import condjoin")
    yield "command line, --help", python("-m", "condjoin", "--help")
    tables = partial(points_and_intervals, np.random.default_rng(0), 1)
    small, (probe, large) = tables((10, 10)), tables((1, 1e6))
    index = cj.Index(large, ON)
    for interface in ("pyarrow", "polars", "pandas"):
        left, right, row = (convert(table, interface) for table in (*small, probe))
        yield f"join of ten rows, {interface}", partial(cj.join, left, right, ON)
        yield f"filter_in on ten rows, {interface}", partial(cj.filter_in, left, "lid", [1, 2])
        yield f"one row against an Index of 1M, {interface}", partial(index.join, row)
    # The gap between these is the cost of converting from and to pandas.
    for interface in ("pyarrow", "pandas"):
        frames = [
            convert(table, interface)
            for table in points_and_intervals(np.random.default_rng(0), 1, (1e6, 1e3))
        ]
        yield f"join of 1M rows, {interface}", partial(cj.join, *frames, ON)


def rows(budget):
    for name, call in _calls():
        try:
            call()
            yield {"Cost": name, "ms": number(median_time(call, budget) * 1000)}
        except subprocess.CalledProcessError:
            yield {"Cost": name, "ms": "failed"}
