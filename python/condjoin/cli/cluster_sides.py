"""The sources of a command as Dask frames, read through the same classes as a local run."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from condjoin import _core
from condjoin.files.columnar_table import ColumnarTable, Stretch
from condjoin.files.inputs import Inputs
from condjoin.files.outputs import Outputs

# As ColumnarFile estimates them. A task holds several copies of a partition.
_PARTITION_BYTES = 64 << 20


def staged_sides(
    job: _core.Job, inputs: Inputs, sources: list[_core.Source], are_plain: list[bool], folder: Path
) -> tuple[_core.StagedJoin, list[ColumnarTable]]:
    """The job's join and its two tables. The engine writes a side to `folder` unless it can stay as it is."""
    paths = [str(folder / f"{side}.parquet") for side in ("left", "right")]
    with closing(_StagedOutputs(paths)) as outputs:
        join = job.stage_join(inputs, outputs, not are_plain[0], not are_plain[1])
        outputs.finish()
        for output in outputs.by_section.values():
            output.commit()
    staged = {side: _section(paths[side], "-").sources()[0] for side in outputs.by_section}
    return join, [inputs.columnar_table(staged.get(side, source)) for side, source in enumerate(sources)]


class _StagedOutputs(Outputs):
    """Opens a side's file when its first rows come."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__(lambda source: None)
        self._paths = paths

    def write(self, number: int, rows: _core.Table | _core.TextBlocks) -> None:
        if number not in self.by_section:
            self.add(number, _section("-", self._paths[number]))
        super().write(number, rows)


def _section(source: str, output: str) -> _core.Section:
    return _core.Job.from_tree({"template": {"source": source, "output": output}}).sections[0]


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
