"""Each form of condition that must use an index, on tables whose answer grows as their rows do."""

from functools import partial

import condjoin as cj
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.queries import Question
from benchmarks.workloads import Workload, labels, scaled, sides

INTERVALS = "[l.a, l.b), [r.a, r.b)"
FORMS = {
    "difference": "l.a - r.a <= 50 and r.a - l.a <= 50",
    "function": "lower(l.name) = lower(r.name)",
    "relative_band": "abs(l.x - r.x) <= r.size * 0.5",
    "overlap_share": f"overlap({INTERVALS}) >= 0.5 * (l.b - l.a)",
    "gap": f"gap({INTERVALS}) <= 20",
    "distance": "distance((l.east, l.north), (r.east, r.north)) <= r.size",
    "haversine": "haversine(l.north / 1000, l.east / 1000, r.north / 1000, r.east / 1000) <= 100 * r.size",
    "prefix": "starts_with(l.code, r.prefix)",
    "network": "ip(l.address) in cidr(r.net)",
    "wildcard": "(r.kind is null or r.kind = l.kind) and l.a in [r.a, r.b)",
    "either": "l.a = r.a or l.name = r.name",
}


def _table(random, n):
    a, size, key = random.integers(0, 100 * n, n), random.integers(1, 100, n), random.integers(0, n, n)
    east, north = random.uniform(0, 80 * np.sqrt(n), (2, n))
    octets = [pa.array((key >> shift) & 255).cast(pa.string()) for shift in (16, 8, 0)]
    stem = pc.binary_join_element_wise(*octets, "", ".")
    return {
        "a": a,
        "b": a + size,
        "size": size,
        "x": a + random.random(n),
        "east": east,
        "north": north,
        "name": labels("Name", key),
        "code": labels("+", (10**8 + key) * 100 + size),
        "prefix": labels("+", 10**8 + key),
        "address": pc.binary_join_element_wise(stem, "7", ""),
        "net": pc.binary_join_element_wise(stem, "0/24", ""),
        "kind": pa.array(key % 5, mask=random.random(n) < 0.2),
    }


def _tables(random, scale, rows):
    return sides(*(_table(random, n) for n in scaled(scale, rows, rows)))


def _join(on, left, right, **options):
    return cj.join(left, right, on, left_columns="lid", right_columns="rid", **options)


def form_workload(form, name, rows):
    question = Question(partial(_join, FORMS[form]), ("lid", "rid"))
    return Workload(name, FORMS[form], partial(_tables, rows=rows), question)
