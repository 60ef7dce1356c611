"""SciPy and NumPy, on arrays."""

import pyarrow as pa
import scipy

VERSION = scipy.__version__


def formulations(query, left, right):
    sides = [{name: table[name].to_numpy() for name in table.column_names} for table in (left, right)]
    yield from query.scipy(*sides)


def export(result):
    return pa.table(result)
