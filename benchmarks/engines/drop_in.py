"""`condjoin.janitor`."""

import condjoin as cj
from condjoin.janitor import register

from benchmarks.engines import janitor_calls

VERSION = cj.__version__

export = janitor_calls.export


def formulations(query, left, right):
    register()
    yield "default", janitor_calls.call(query, left, right)
