"""lazy=True against the same query on the eager result."""

import condjoin as cj
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from condjoin.frames import polars_scan
from polars.io.plugins import register_io_source
from polars.testing import assert_frame_equal

LEFT = pl.DataFrame(
    {
        "k": [1, 2, 2, None, 3, 1],
        "t": [5, 1, 9, 4, 2, 7],
        "kind": pl.Series(list("abbacc"), dtype=pl.Categorical),
        "level": pl.Series(list("xyxyxy"), dtype=pl.Enum(["y", "x"])),
    }
)
RIGHT = pl.DataFrame({"k": [2, 1, 1, 7], "t": [3, 0, 6, 1], "name": ["p", "q", None, "r"]})
QUERIES = {
    "all": lambda rows: rows,
    "last column": lambda rows: rows.select(pl.last()),
    "count": lambda rows: rows.select(pl.len()),
    "limit": lambda rows: rows.head(3),
    "no rows": lambda rows: rows.head(0),
    "slice": lambda rows: rows.slice(1, 2),
    "filter, limit": lambda rows: rows.filter(pl.col("t") > 4).head(2).select("kind"),
    "limit, filter": lambda rows: rows.head(2).filter(pl.col("t") > 4),
    "twice": lambda rows: pl.concat([rows.select("level"), rows.tail(1).select("level")]),
}
AS_OF = {"on": "r.t <= l.t", "by": "k"}
CALLS = {
    **{
        how: lambda left, right, how=how, **lazy: cj.join(left, right, **AS_OF, how=how, **lazy)
        for how in ("inner", "outer", "anti")
    },
    "pick": lambda left, right, **lazy: cj.join(
        left, right, **AS_OF, keep="largest(r.t)", positions=True, indicator=True, **lazy
    ),
    "aggregates": lambda left, right, **lazy: cj.join_agg(
        left, right, **AS_OF, aggs={"n": "count", "name": ("name", "max")}, how="inner", **lazy
    ),
    "list": lambda left, _, **lazy: cj.filter_in(left, "kind", ["a", "c"], **lazy),
    "condition": lambda left, _, **lazy: cj.filter_rows(left, "k < 3", **lazy),
}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(polars_scan, "PART_ROWS", 2)


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_queries(call, engine):
    eager, lazy = call(LEFT, RIGHT), call(LEFT.lazy(), RIGHT.lazy(), lazy=True)
    assert lazy.collect_schema() == eager.schema
    for query in QUERIES.values():
        assert_frame_equal(query(lazy).collect(engine=engine), query(eager.lazy()).collect())


@pytest.mark.parametrize("convert", [pl.DataFrame, pd.DataFrame, pa.table, lambda c: pa.table(c).to_reader()])
def test_any_table_gives_a_lazy_frame_that_can_be_collected_again(convert):
    columns = {"k": [1, 2, 7], "word": ["a", "b", "c"]}
    joined = cj.join(convert(columns), convert(columns), "l.k < r.k", lazy=True)
    kept = cj.filter_in(convert(columns), "k", [7], lazy=True)
    for _ in range(2):
        assert joined.collect().rows() == [(1, "a", 2, "b"), (1, "a", 7, "c"), (2, "b", 7, "c")]
        assert kept.collect().rows() == [(7, "c")]


def test_nothing_is_read_at_the_call_and_a_limit_ends_the_reading():
    read = []

    def numbers(*_):
        for number in range(10_000):
            read.append(number)
            yield pl.DataFrame({"k": [1, 2]})

    source = register_io_source(numbers, schema={"k": pl.Int64})
    joined = cj.join(source, RIGHT, by="k", lazy=True)
    assert not read
    assert joined.head(4).collect()["t"].to_list() == [0, 6, 3, 0]
    assert len(read) < 1000


def test_bad_arguments_fail_at_the_call():
    with pytest.raises(TypeError, match="types-incomparable"):
        cj.join(LEFT.lazy(), RIGHT.lazy(), "l.t < r.name", lazy=True)
    with pytest.raises(KeyError, match="column-missing"):
        cj.filter_in(LEFT.lazy(), "knid", ["a"], lazy=True)
    with pytest.raises(TypeError, match="option-invalid"):
        cj.join(LEFT, RIGHT, by="k", lazy="yes")


def test_errors_count_the_rows_of_all_batches():
    """polars may wrap an error in one of its own."""
    failure = (cj.Error, pl.exceptions.ComputeError)
    with pytest.raises(failure, match=r"validation-failed.*Left row 5 "):
        cj.join(LEFT.lazy(), RIGHT, **AS_OF, validate="m:1", lazy=True).collect()
    cells = pl.DataFrame({"p": ["1", "2", "3", "4", "five"]})
    entries = [{"name": "p", "comparison": "lt", "comparator": 3}]
    with pytest.raises(cj.Error) as eager:
        cj.filter_rows(cells, entries)
    with pytest.raises(failure) as lazy:
        cj.filter_rows(cells.lazy(), entries, lazy=True).collect()
    assert eager.value.detail in str(lazy.value)
