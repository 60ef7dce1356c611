"""pyjanitor's conditional_join and join_agg, with each of their algorithms."""

from functools import partial
from importlib.metadata import version
from inspect import signature

import pyarrow as pa
from janitor.functions import conditional_join

from benchmarks.engines import janitor_calls

VERSION = version("pyjanitor")
RECENT = "output_columns" in signature(conditional_join).parameters

export = janitor_calls.export


def formulations(query, left, right):
    unequal = [(left[c.left], right[c.right]) for c in query.on if c.op == "!="]
    if not query.masked and any(a.null_count or b.null_count for a, b in unequal):
        return  # there, NaN is unequal to everything: another question
    run = janitor_calls.call(query, left, right, RECENT)
    yield "default", run
    if query.equalities and query.ranges:
        if all(pa.types.is_primitive(left[c.left].type) for c in query.equalities):
            yield "force", partial(run, force=True)
    elif len(query.ranges) > 1:
        yield "regions", partial(run, join_algorithm="regions")
