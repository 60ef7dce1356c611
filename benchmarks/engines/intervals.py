"""An interval join's tables as the genomics libraries take them."""

import pyarrow as pa
import pyarrow.compute as pc


def _coordinates(column):
    return column.cast("int32") if pc.max(pc.abs(column)).as_py() < 2**31 else column


def _side(table, key, start, end, op, outputs):
    columns = {
        "Chromosome": table[key].cast("string") if key else pa.repeat("1", len(table)),
        "Start": _coordinates(table[start].cast("int64")),
        "End": _coordinates(pc.add(table[end].cast("int64"), int("=" in op))),
    }
    return pa.table(columns | {name: table[name] for name in outputs})


def half_open(query, left, right):
    """Each side as Chromosome, Start, End and its outputs."""
    (before, after), outputs = query.ranges, query.outputs(left, right)
    key = next(iter(query.equalities), None)
    return (
        _side(left, key and key.left, before.left, after.left, after.op, outputs[0]),
        _side(right, key and key.right, after.right, before.right, before.op, outputs[1]),
    )
