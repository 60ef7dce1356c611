"""`join`, `agg` and `filter` with --workers or --scheduler, through `condjoin.dask`.

The workers write the result in parts, from which a local job makes the output in any format.
"""

from __future__ import annotations

import contextlib
import logging
import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from condjoin import _core
from condjoin._options import whole_number
from condjoin.cli.display import tell
from condjoin.errors import CondjoinWarning, Error, FileError, printable
from condjoin.files.listing import check_outputs_apart, is_read_once
from condjoin.files.outputs import is_folder, is_stream, writing
from condjoin.jobs.runner import opened_inputs, read_list

_PART_BATCH_ROWS = 1 << 16
# Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


def worker_settings(memory: int) -> dict[str, Any]:
    """For workers of `memory` bytes. Dask cannot spill its shuffle buffers, or what an allocator keeps."""
    import dask

    environment = "distributed.nanny.pre-spawn-environ"
    return {
        environment: {**dask.config.get(environment), "ARROW_DEFAULT_MEMORY_POOL": "system"},
        "distributed.p2p.comm.buffer": memory // 32,
        "distributed.p2p.storage.buffer": memory // 32,
        # Spilling early leaves room for the copies that a shuffle makes of a partition.
        "distributed.worker.memory.target": 0.3,
        "distributed.worker.memory.spill": 0.5,
    }


class ClusterRun:
    """A command's one section, given as `tree`."""

    def __init__(self, options: Namespace, tree: dict[str, Any]) -> None:
        """Checks all that can be checked without reading."""
        _import_dask()
        if options.workers is not None:
            whole_number("--workers", options.workers, 1)
        output = tree["output"]
        if (
            output != "-"
            and not Path(output).suffix
            and (os.path.isdir(output) or not os.path.exists(output))
        ):
            tree = {**tree, "output": output.rstrip("/") + "/"}
        self._options, self._tree = options, tree
        self.job = _core.Job.from_tree({"template": tree})
        self._section = self.job.sections[0]
        paths = [path for source in self._section.sources() for path in source.paths]
        check_outputs_apart([self._section.output], paths)

    def needs_workers(self) -> bool:
        """A filter needs none if the command has to read its source itself."""
        return "joins" in self._tree or self._is_plain(self._section.sources()[0], self._tree["source"])

    def _is_plain(self, source: _core.Source, keys: dict[str, Any]) -> bool:
        """Whether workers can read it where it lies. `keys` are its part of the tree."""
        if source.kind != "parquet" or source.compression or self._tree["types"]:
            return False
        is_edited = any(keys[option] for option in ("types", "where", "missing", "fill_down"))
        return not is_edited and not is_read_once(source.path)

    @contextlib.contextmanager
    def computed(self) -> Iterator[_core.Job | None]:
        """Gives the job that writes the output, unless the plan was all that was asked for."""
        with opened_inputs(lambda label, share: None) as self._inputs, self._staging() as folder:
            self._staged = Path(folder)
            result, plan = self._join() if "joins" in self._tree else self._filter()
            if selected := self._tree["select"]:
                source, names = self._section.sources()[0], list(result.columns)
                result = result[list(dict.fromkeys(source.find_column(names, name) for name in selected))]
            if self._options.explain:
                print(printable(plan))
                yield None
                return
            (parts := self._staged / "parts").mkdir()
            with self._connected():
                result.map_partitions(_write_part, parts, self._section.output, meta=(0, int)).sum().compute()
            self._inputs.check_unchanged()
            last = {"source": str(parts), "output": self._tree["output"], "format": self._tree["format"]}
            yield _core.Job.from_tree({"template": last})

    def _staging(self) -> tempfile.TemporaryDirectory[str]:
        """Beside the output, where a cluster's workers can see it."""
        output = self._section.output
        if is_stream(output) and not is_folder(output):
            return tempfile.TemporaryDirectory(prefix="condjoin-")
        with writing(output):
            (folder := Path(output).resolve().parent).mkdir(parents=True, exist_ok=True)
            return tempfile.TemporaryDirectory(".partial", ".condjoin-", folder)

    def _filter(self) -> tuple[Any, str]:
        import condjoin.dask
        from condjoin.cli.cluster_sides import frame_of

        source = self._section.sources()[0]
        frame = frame_of(self._inputs.columnar_table(source))
        (entry,) = self._tree["source"]["reindex"]
        column = source.find_column(list(frame.columns), self._options.column)
        identifiers = read_list(entry["comparator_file"])
        frame = condjoin.dask.filter_in(frame, column, identifiers, anti=entry["comparison"] == "antijoin")
        return frame, f"{frame.npartitions} partitions: filter each"

    def _join(self) -> tuple[Any, str]:
        import condjoin.dask
        from condjoin.cli.cluster_sides import frame_of, staged_sides

        given = {key: value for key, value in self._tree["joins"][0].items() if value is not None}
        sources = [self._section.sources()[0], self._section.right_source()]
        are_plain = list(map(self._is_plain, sources, [self._tree["source"], given.pop("with")]))
        join, tables = staged_sides(self.job, self._inputs, sources, are_plain, self._staged)
        for warning in join.warnings:
            tell(f"warning: {CondjoinWarning(*warning)}")
        frames = list(map(frame_of, tables))
        function: Any = condjoin.dask.join_agg if join.aggregates else condjoin.dask.join
        result = function(*frames, params=self._tree["params"], **_dask_arguments(given, join))
        for shown, merged in join.replaced:
            result = result.assign(**{shown: result[merged]}).drop(columns=merged)
        left, right = (frame.npartitions for frame in frames)
        plan = "broadcast the right side" if right == 1 else f"shuffle both sides into {left + right} shards"
        return result, f"{left} left and {right} right partitions: {plan}"

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        import dask
        import distributed

        address, workers = self._options.scheduler, self._options.workers
        with contextlib.ExitStack() as stack:
            if workers:
                memory = distributed.system.MEMORY_LIMIT // workers
                stack.enter_context(dask.config.set(worker_settings(memory)))
                local = {**LOOPBACK, "silence_logs": logging.CRITICAL}
                cluster = distributed.LocalCluster(
                    n_workers=workers, threads_per_worker=1, memory_limit=memory, **local
                )
                address = stack.enter_context(cluster)
            try:
                stack.enter_context(distributed.Client(address))
            except (OSError, ValueError) as error:
                detail = f"No scheduler answers at {address}: {error}. Check the address and its port."
                raise FileError("cluster-unreachable", detail) from error
            try:
                yield
            except distributed.KilledWorker as error:
                detail = (
                    "Workers died again and again on one task, most likely out of memory. Give each more."
                )
                raise FileError("cluster-failed", detail) from error


def _import_dask() -> None:
    try:
        import distributed  # noqa: F401

        import condjoin.dask  # noqa: F401
    except ImportError as error:
        raise Error("cluster-unavailable", f"{error}. Run: pip install 'condjoin[dask]'") from error


def _dask_arguments(given: dict[str, Any], join: _core.StagedJoin) -> dict[str, Any]:
    """From a join as a job file would have it."""
    arguments = {**given, "on": join.on, "by": dict(join.by)}
    if join.aggregates:
        return arguments | {"aggs": dict(join.aggregates), "columns": [name for name, _ in join.left_columns]}
    arguments |= {"left_columns": dict(join.left_columns), "right_columns": dict(join.right_columns)}
    if join.keep:
        arguments["keep"] = join.keep
    if join.added:
        arguments["add"] = dict(join.added)
    for name, kind, _, _ in _core.join_options():
        if kind == "count" and name in arguments:
            arguments[name] = int(arguments[name])
    return arguments


def _write_part(part: Any, folder: Path, label: str, partition_info: Any = None) -> Any:
    import pandas as pd
    import pyarrow as pa

    table = pa.Table.from_pandas(part, preserve_index=False).replace_schema_metadata()
    path, options = (
        folder / f"part-{partition_info['number']}.arrows",
        pa.ipc.IpcWriteOptions(compression="lz4"),
    )
    with writing(label), pa.ipc.new_stream(str(path), table.schema, options=options) as writer:
        writer.write_table(table, _PART_BATCH_ROWS)
    return pd.Series([len(table)])
