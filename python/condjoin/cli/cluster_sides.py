"""The sources of a command as Dask frames, read through the same classes as a local run."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from condjoin import _core
from condjoin.files.columnar_table import ColumnarTable, Stretch
from condjoin.files.inputs import Inputs
from condjoin.jobs.runner import run_job

# As ColumnarFile estimates them. A task holds several copies of a partition.
_PARTITION_BYTES = 64 << 20


def table_of(
    inputs: Inputs, source: _core.Source, tree: dict[str, Any], types: dict[str, str], staged: Path
) -> ColumnarTable:
    """Workers read plain Parquet where it lies. The engine first writes any other source to `staged`.

    `tree` is a section that has just this source, and `types` are for its columns.
    """
    keys = tree["source"]
    is_plain = source.kind == "parquet" and not source.compression
    is_edited = types or any(keys[option] for option in ("where", "missing", "fill_down"))
    if is_plain and not is_edited and all(file.stamp for file in inputs.files(source)):
        return inputs.columnar_table(source)
    section = {**tree, "source": {**keys, "types": types}, "output": str(staged)}
    run_job(_core.Job.from_tree({"template": section}), use_cache=False, inputs=inputs)
    reading = _core.Job.from_tree({"template": {"source": str(staged), "output": "-"}})
    return inputs.columnar_table(reading.sections[0].sources()[0])


def frame_of(table: ColumnarTable) -> Any:
    """A partition is some row groups of one file."""
    stretches = [piece for stretch in table.stretches() for piece in _cut(stretch)]
    meta = _to_pandas(pa.Table.from_batches([], table.schema))
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(_read, stretches, meta=meta, enforce_metadata=False)


def _cut(whole: Stretch) -> list[Stretch]:
    group_rows = whole.file.group_rows
    row_bytes = whole.file.estimated_bytes() / max(sum(group_rows), 1)
    pieces: list[list[int]] = [[]]
    rows = 0
    for group, more_rows in enumerate(group_rows):
        if rows and (rows + more_rows) * row_bytes > _PARTITION_BYTES:
            pieces.append([])
            rows = 0
        pieces[-1].append(group)
        rows += more_rows
    return [whole._replace(row_groups=groups) for groups in pieces]


def _read(stretch: Stretch, columns: list[str] | None = None) -> Any:
    """Dask passes the `columns` that the rest of the graph needs."""
    schema = stretch.schema
    names = schema.names if columns is None else columns
    positions = [position for position, name in enumerate(schema.names) if name in names]
    read_schema = pa.schema([schema.field(position) for position in positions])
    return _to_pandas(pa.Table.from_batches(stretch.batches(positions), read_schema))[names]


def _to_pandas(table: Any) -> Any:
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
