"""Inputs that the generated join cases do not reach."""

import re

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from condjoin.testing import forced


@pytest.mark.parametrize("types", [(int, float), (float, int)])
def test_an_index_takes_left_tables_of_different_types(types):
    index = cj.Index(pa.table({"y": [1, 2, 3, 4]}), "abs(l.a - l.b) <= 1 and l.c < r.y")
    for kind in types:
        assert index.count(pa.table({"a": [kind(0)], "b": [kind(1)], "c": [3]})) == 1
