"""polars-bio's overlap, on all cores, with its fastest index structures."""

import os
from importlib.metadata import version

import polars as pl
import polars_bio as pb

from benchmarks.engines.intervals import half_open

VERSION = version("polars-bio")
COLUMNS = ["Chromosome", "Start", "End"]


def formulations(query, left, right):
    pb.set_option("datafusion.execution.target_partitions", str(len(os.sched_getaffinity(0))))
    frames = [pl.from_arrow(table) for table in half_open(query, left, right)]
    if any(frame.schema["End"] != pl.Int32 for frame in frames):
        return  # its coordinates have 32 bits
    for frame in frames:
        frame.config_meta.set(coordinate_system_zero_based=True)
    outputs = {
        f"{name}_{side}": name for side, names in enumerate(query.outputs(left, right), 1) for name in names
    }

    def overlap(algorithm, output_type):
        found = pb.overlap(
            *frames, cols1=COLUMNS, cols2=COLUMNS, algorithm=algorithm, output_type=output_type
        )
        return found.lazy().select(*outputs).rename(outputs).collect()

    for algorithm in ("Coitrees", "SuperIntervals"):
        for output_type in ("polars.DataFrame", "polars.LazyFrame"):
            yield f"{algorithm}, {output_type}", lambda a=algorithm, o=output_type: overlap(a, o)


def export(result):
    return result.to_arrow()
