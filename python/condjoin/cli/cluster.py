"""`join` and `agg` with --workers or --scheduler: Parquet in and out, through `condjoin.dask`."""

from __future__ import annotations

import contextlib
import logging
import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from condjoin._options import whole_number
from condjoin.cli.display import tell
from condjoin.errors import Error, FileError, InvalidValueError, printable
from condjoin.files.outputs import is_stream, writing
from condjoin.files.pending import PendingFile

# Of encoded Parquet. A task holds several copies of a partition, each a few times this size.
_PARTITION_BYTES = 32 << 20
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


class ClusterJoin:
    def __init__(self, options: Namespace, section: dict[str, Any]) -> None:
        """Checks everything that the files' schemas tell, before any worker is started."""
        _import_dask()
        import condjoin.dask

        self._options, self._output = options, Path(options.output).resolve()
        if options.workers is not None:
            whole_number("--workers", options.workers, 1)
        arguments = {key: value for key, value in section["joins"][0].items() if value is not None}
        self._sides = [_read(section["source"]), _read(arguments.pop("with"))]
        if options.type:
            raise InvalidValueError("option-invalid", "--type is not available on a cluster. Leave it out.")
        if not options.explain:
            self._check_output()
        if (limit := arguments.get("max_rows", "")).isdecimal():
            arguments["max_rows"] = int(limit)
        function: Any = condjoin.dask.join_agg if "aggs" in arguments else condjoin.dask.join
        self._result = function(*self._sides, **{"on": None, "params": section["params"], **arguments})
        if section["select"]:
            names = list(self._result.columns)
            places = [condjoin._core.find_column(names, name, "the result") for name in section["select"]]
            self._result = self._result[[names[at] for at in dict.fromkeys(places)]]

    def _check_output(self) -> None:
        options, output = self._options, self._output
        self._is_file = output.suffix.lower() == ".parquet" and not options.output.endswith(os.sep)
        if self._is_file:
            usable = not is_stream(str(output))
        else:
            named = options.output.endswith(os.sep) or not (output.suffix or options.output == "-")
            usable = named and (not output.exists() or (output.is_dir() and not any(output.iterdir())))
        if not usable or options.format not in (None, "parquet"):
            detail = (
                "A cluster writes Parquet. Give -o a .parquet file, or a new folder for a file a partition."
            )
            raise InvalidValueError("option-invalid", detail)
        for source in (options.left, options.right):
            if output.is_relative_to(Path(source).resolve()):
                detail = f"The output {options.output} would change the input {source}. Choose another path."
                raise InvalidValueError("option-invalid", detail)

    def run(self) -> None:
        if self._options.explain:
            left, right = (side.npartitions for side in self._sides)
            plan = (
                "broadcast the right side" if right == 1 else f"shuffle both sides into {left + right} shards"
            )
            print(printable(f"{left} left and {right} right partitions: {plan}"))
            return
        with writing(self._options.output):
            self._output.parent.mkdir(parents=True, exist_ok=True)
            staging = tempfile.TemporaryDirectory(".partial", ".condjoin-", self._output.parent)
        with staging:
            (parts := Path(staging.name, "parts")).mkdir()
            with self._connected():
                written = self._result.map_partitions(_write_part, parts, self._options.output, meta=(0, int))
                rows = int(written.sum().compute())
            with writing(self._options.output):
                _concatenate(parts, self._output) if self._is_file else os.replace(parts, self._output)
        if not self._options.quiet:
            tell(f"{rows:,} rows out -> {self._options.output}")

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


def _read(source: dict[str, Any]) -> Any:
    import dask
    import dask.dataframe as dd
    import pandas as pd

    path = source["local"]
    try:
        if source["kind"] not in (None, "parquet") or not Path(path).exists():
            raise ValueError("there is no such Parquet file or folder")
        with dask.config.set({"dataframe.convert-string": False}):
            frame = dd.read_parquet(
                str(Path(path).resolve()),
                index=False,
                dtype_backend="pyarrow",
                arrow_to_pandas={"types_mapper": pd.ArrowDtype, "ignore_metadata": True},
                split_row_groups="adaptive",
                blocksize=_PARTITION_BYTES,
            )
            if not (frame.npartitions and len(frame.columns)):
                raise ValueError("it has no .parquet file")
            return frame
    except (OSError, ValueError) as error:
        detail = f"{path} cannot be read: {error}. A cluster reads a Parquet file, or a folder of them."
        raise FileError("source-file-unreadable", detail) from error


def _write_part(part: Any, folder: Path, label: str, partition_info: Any = None) -> Any:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.Table.from_pandas(part, preserve_index=False).replace_schema_metadata()
    with writing(label):
        pq.write_table(table, folder / f"part-{partition_info['number']:07}.parquet")
    return pd.Series([len(table)])


def _concatenate(parts: Path, output: Path) -> None:
    import pyarrow.parquet as pq

    paths = sorted(parts.iterdir())
    with contextlib.closing(PendingFile(str(output))) as pending:
        with pq.ParquetWriter(pending.file, pq.read_schema(paths[0])) as writer:
            for path in paths:
                writer.write_table(pq.ParquetFile(path).read().cast(writer.schema))
                path.unlink()
        pending.commit()
