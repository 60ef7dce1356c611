"""pyranges1's join_overlaps, with a categorical key, in any row order."""

from importlib.metadata import version

import pyarrow as pa
import pyranges1 as pr

from benchmarks.engines.intervals import half_open

VERSION = version("pyranges1")


def formulations(query, left, right):
    a, b = (
        pr.PyRanges(table.to_pandas(categories=["Chromosome"])) for table in half_open(query, left, right)
    )
    yield "join_overlaps", lambda: a.join_overlaps(b, preserve_input_order=False)


def export(result):
    return pa.table({name: result[name].to_numpy() for name in ("lid", "rid")})
