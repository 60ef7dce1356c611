"""Builds a Dask graph, and sends parcels between its tasks. A parcel is what one task has for one receiver.

A small exchange hands each parcel over in a task of its own, with no conversion and no disk. A large one
would need too many tasks, so it goes through Dask's shuffle. There a parcel is pickled into one row of a
frame, so that every dtype arrives unchanged.
"""

from __future__ import annotations

import io
import pickle
import uuid
from collections.abc import Iterator, Sequence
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

# What a sender returns: its parcels by receiver.
Outbox = dict[int, Any]
# What a receiver gets: its parcels in order of sender.
Inbox = tuple[Any, ...]

# Senders times receivers. A task costs the scheduler about a millisecond.
MOST_DIRECT_PARCELS = 256
# Dask knows tasks of this name as taking no time, and so leaves them on the worker that has their input.
_STAYS_WITH_INPUT = "split-shuffle"


def _pack(sender: int, outbox: Outbox) -> Any:
    """A frame with a row for each parcel."""
    sink, receivers, ends = io.BytesIO(), [], [0]
    for receiver, parcel in outbox.items():
        pickle.dump(parcel, sink, protocol=5)
        receivers.append(receiver)
        ends.append(sink.tell())
    buffers = [None, pa.py_buffer(np.array(ends, "int64")), pa.py_buffer(sink.getvalue())]
    bodies = pd.arrays.ArrowExtensionArray(pa.Array.from_buffers(pa.large_binary(), len(receivers), buffers))
    return pd.DataFrame({"receiver": np.array(receivers, "int64"), "sender": sender, "body": bodies})


def _unpack(packets: Any) -> Inbox:
    bodies, order = pa.array(packets["body"]), np.argsort(packets["sender"].to_numpy())
    return tuple(pickle.loads(bodies[int(at)].as_buffer()) for at in order)


def _inbox(parcels: Sequence[Any]) -> Inbox:
    return tuple(parcel for parcel in parcels if parcel is not None)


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

    def select(self, function: Any, whole: Any, *arguments: Any) -> Any:
        """As `add`, for a call that only picks a piece of `whole`, so that only the piece has to travel."""
        key = (f"{_STAYS_WITH_INPUT}-{self._token}", len(self._graph))
        self._graph[key] = Task(key, function, whole, *arguments)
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
        """From each sender's `Outbox`, each receiver's `Inbox`, as an argument for its tasks."""
        if receivers == 1 or len(sent) * receivers <= MOST_DIRECT_PARCELS:
            return [
                Task(None, _inbox, List(*(self.select(dict.get, outbox, receiver) for outbox in sent)))
                for receiver in range(receivers)
            ]
        packets = self.frame([self.add(_pack, *sender) for sender in enumerate(sent)], _pack(0, {}))
        # With these divisions, setting the index shuffles each receiver's packets into its own partition.
        shuffled = packets.set_index("receiver", divisions=list(range(receivers + 1)))
        return [Task(None, _run, _unpack, part) for part in self.partitions(shuffled)]


def _run(function: Any, *arguments: Any) -> Any:
    with coding_memory_errors():
        return function(*arguments)


def _nested(argument: Any) -> Any:
    return List(*map(_nested, argument)) if isinstance(argument, list) and argument else argument
