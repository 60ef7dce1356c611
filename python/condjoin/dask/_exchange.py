"""Sends objects between partitions through Dask's own shuffle.

What one task has for one receiver is pickled into one row of a frame, so every dtype arrives unchanged.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa


def pack(sender: int, parcels: Iterable[tuple[int, Any]]) -> Any:
    """A frame of packets, from (receiver, object) pairs."""
    bodies = {receiver: pickle.dumps(parcel, protocol=5) for receiver, parcel in parcels}
    return pd.DataFrame(
        {
            "receiver": np.array(list(bodies), "int64"),
            "sender": np.full(len(bodies), sender, "int64"),
            "body": pd.arrays.ArrowExtensionArray(pa.array(bodies.values(), pa.large_binary())),
        }
    )


def unpack(packets: Any) -> list[Any]:
    """The objects in order of sender, however they arrived."""
    bodies = pa.array(packets["body"])
    return [pickle.loads(bodies[int(at)].as_buffer()) for at in np.argsort(packets["sender"].to_numpy())]


def runs(bounds: Any) -> Iterator[tuple[int, slice]]:
    """The number and the positions of each run between `bounds` that is not empty."""
    return ((i, slice(begin, end)) for i, (begin, end) in enumerate(pairwise(bounds.tolist())) if begin < end)


def exchange(sent: Sequence[Any], receivers: int) -> list[Any]:
    """From each sender's delayed packets, each receiver's."""
    if receivers == 1:
        return [later(pd.concat, list(sent))]
    packets = to_frame(sent, pack(0, [])).set_index("receiver", divisions=list(range(receivers + 1)))
    return list(packets.to_delayed())


def later(function: Any, *arguments: Any) -> Any:
    return dask.delayed(function, pure=False)(*arguments)


def to_frame(parts: Sequence[Any], meta: Any, divisions: Any = None) -> Any:
    # Dask would otherwise turn every object column into strings.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(parts), meta=meta, divisions=divisions, verify_meta=False)


def constant(value: Any) -> Any:
    """One task that all others share, so that the graph holds the value once."""
    return dask.delayed(value, pure=False, traverse=False)
