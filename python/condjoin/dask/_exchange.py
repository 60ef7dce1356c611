"""Sends objects between partitions through Dask's own shuffle.

What one task has for one receiver is pickled into one row of a frame, so every dtype arrives unchanged.
"""

from __future__ import annotations

import io
import pickle
import uuid
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef

from condjoin.errors import coding_memory_errors


def pack(sender: int, parcels: Iterable[tuple[int, Any]]) -> Any:
    """A frame of packets, from (receiver, object) pairs."""
    sink, receivers, ends = io.BytesIO(), [], [0]
    for receiver, parcel in parcels:
        pickle.dump(parcel, sink, protocol=5)
        receivers.append(receiver)
        ends.append(sink.tell())
    buffers = [None, pa.py_buffer(np.array(ends, "int64")), pa.py_buffer(sink.getvalue())]
    bodies = pd.arrays.ArrowExtensionArray(pa.Array.from_buffers(pa.large_binary(), len(receivers), buffers))
    return pd.DataFrame({"receiver": np.array(receivers, "int64"), "sender": sender, "body": bodies})


def unpack(packets: Any) -> list[Any]:
    """The objects in order of sender, however they arrived."""
    bodies = pa.array(packets["body"])
    return [pickle.loads(bodies[int(at)].as_buffer()) for at in np.argsort(packets["sender"].to_numpy())]


def runs(bounds: Any) -> Iterator[tuple[int, slice]]:
    """The number and the positions of each run between `bounds` that is not empty."""
    return ((i, slice(begin, end)) for i, (begin, end) in enumerate(pairwise(bounds.tolist())) if begin < end)


class Tasks:
    """A Dask graph under construction. `dask.delayed` would take time quadratic in the partitions."""

    def __init__(self) -> None:
        self._graph: dict[Any, Any] = {}
        self._token = uuid.uuid4().hex

    def add(self, function: Any, *arguments: Any) -> Any:
        """A reference to the call's result. References among the arguments, and in lists, are resolved."""
        key = (f"{function.__name__}-{self._token}", len(self._graph))
        self._graph[key] = Task(key, _run, function, *map(_nested, arguments))
        return TaskRef(key)

    def constant(self, value: Any) -> Any:
        """For a value that many tasks need, so that the graph holds it once."""
        key = (f"constant-{self._token}", len(self._graph))
        self._graph[key] = DataNode(key, value)
        return TaskRef(key)

    def partitions(self, frame: Any) -> list[Any]:
        parts = frame.to_delayed()
        self._graph = {**parts[0].dask, **self._graph}
        return [TaskRef(part.key) for part in parts]

    def delayed(self, results: Sequence[Any]) -> list[Any]:
        name = f"condjoin-{uuid.uuid4().hex}"
        graph = HighLevelGraph.from_collections(name, dict(self._graph))
        return [Delayed(result.key, graph, layer=name) for result in results]

    def frame(self, parts: Sequence[Any], meta: Any, divisions: Any = None) -> Any:
        # Dask would otherwise turn every object column into strings.
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_delayed(self.delayed(parts), meta=meta, divisions=divisions, verify_meta=False)

    def exchange(self, sent: list[Any], receivers: int) -> list[Any]:
        """From each sender's packets, each receiver's."""
        if receivers == 1:
            return [self.add(pd.concat, sent)]
        # With these divisions, setting the index shuffles each receiver's packets into its own partition.
        divisions = list(range(receivers + 1))
        return self.partitions(self.frame(sent, pack(0, [])).set_index("receiver", divisions=divisions))


def _run(function: Any, *arguments: Any) -> Any:
    with coding_memory_errors():
        return function(*arguments)


def _nested(argument: Any) -> Any:
    return List(*map(_nested, argument)) if isinstance(argument, list) and argument else argument
