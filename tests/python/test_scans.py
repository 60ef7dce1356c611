"""LazyFrames, datasets and DuckDB relations: what is read of them, and that it changes no result.

What must not be read is made unreadable, so a call that reads it fails.
"""

import datetime as dt
import random
from decimal import Decimal

import condjoin as cj
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

NAN = float("nan")
EVENTS = pa.table({"note": list("abcd"), "t": [1, 12, 25, 99], "size": [4, 3, 2, 1]})
SPANS = pa.table({"start": [0, 10, 11], "note": list("xyz"), "end": [5, 20, 30], "size": [7, 8, 9]})
WITHIN = "l.t between r.start and r.end"


def spoil(path, columns=None, groups=None):
    """Overwrites the pages of these columns in these row groups, by default all. The statistics stay."""
    metadata = pq.read_metadata(path)
    with open(path, "r+b") as file:
        for number in range(metadata.num_row_groups) if groups is None else groups:
            for at in range(metadata.num_columns):
                chunk = metadata.row_group(number).column(at)
                if columns is None or chunk.path_in_schema in columns:
                    file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
                    file.write(b"\xff" * chunk.total_compressed_size)


OPENERS = {
    "polars": pl.scan_parquet,
    "dataset": ds.dataset,
    "duckdb": lambda path: duckdb.connect().read_parquet(str(path)),
}


@pytest.fixture(params=OPENERS.values(), ids=OPENERS)
def sides(request, tmp_path):
    """EVENTS and SPANS, neither with a readable `note`."""
    for name, table in (("left", EVENTS), ("right", SPANS)):
        pq.write_table(table, tmp_path / f"{name}.parquet")
        spoil(tmp_path / f"{name}.parquet", ["note"])
    return request.param(tmp_path / "left.parquet"), request.param(tmp_path / "right.parquet")


def columns_of(table):
    return pa.table(table).to_pydict()


def test_only_the_needed_columns_are_read(sides):
    chosen = {"left_columns": ["size", "t"], "right_columns": ["size"]}
    joined = {"size": [4, 3, 3, 2], "t": [1, 12, 12, 25], "size_right": [7, 8, 9, 9]}
    assert columns_of(cj.join(*sides, WITHIN, **chosen)) == joined
    assert columns_of(cj.join_batches(*sides, WITHIN, batch_rows=1, **chosen)) == joined
    assert columns_of(cj.Index(SPANS, WITHIN).join(sides[0], **chosen)) == joined
    assert columns_of(cj.join(*sides, WITHIN, how="anti", left_columns="t")) == {"t": [99]}
    totals = cj.join_agg(*sides, WITHIN, {"total": ("size", "sum"), "last": ("size", "last")}, columns=[])
    assert columns_of(totals)["last"] == [7, 9, 9, None]
    assert cj.count(*sides, WITHIN) == 4
    assert cj.matches(*sides, WITHIN, keep="largest(r.size)").pairs()[1].tolist() == [0, 2, 2]
    with pytest.raises(Exception, match=r"(?i)thrift|parquet|header|type"):
        cj.join(*sides, WITHIN)


def test_a_missing_column_is_sought_among_all(sides):
    with pytest.raises(KeyError, match=r"(?s)column-missing.*'note'"):
        cj.join(*sides, WITHIN, left_columns="t", right_columns="notes")


def test_a_lazy_query_reads_only_its_columns(sides):
    joined = cj.join(*sides, WITHIN, how="left", lazy=True)
    assert joined.collect_schema().names() == [
        "note",
        "t",
        "size",
        "start",
        "note_right",
        "end",
        "size_right",
    ]
    assert joined.select("size_right").collect()["size_right"].to_list() == [7, 8, 9, 9, None]
    assert joined.filter(pl.col("size") < 3).select("t").collect()["t"].to_list() == [25, 99]
    totals = cj.join_agg(*sides, WITHIN, {"n": "count", "first": ("note", "first")}, lazy=True)
    assert totals.select("n").collect()["n"].to_list() == [1, 2, 1, 0]
    for kept in (
        cj.filter_in(sides[0], "t", [12, 99], lazy=True),
        cj.filter_rows(sides[0], "t == 12 or t > 50", lazy=True),
        cj.filter_rows(
            sides[0], [{"column": "B", "comparison": "join", "comparator": ["12", "99"]}], lazy=True
        ),
    ):
        assert kept.select("size").collect()["size"].to_list() == [3, 1]


def test_odd_column_names():
    table = pa.table({"^a.*$": [1, 2], "a.b": [3, 4], 'say "A"': [5, 6], "*": [7, 8]})
    for source in (pl.from_arrow(table).lazy(), ds.dataset(table), duckdb.connect().from_arrow(table)):
        for name in table.column_names:
            got = cj.join(source, table, by=name, how="semi", left_columns=[name])
            assert columns_of(got) == {name: table[name].to_pylist()}


@pytest.fixture
def middle(tmp_path):
    """The numbers below 30 in three row groups, of which only the second can be read."""
    pq.write_table(
        pa.table({"x": range(30), "id": [f"k{i:02}" for i in range(30)]}), tmp_path / "x.parquet", 10
    )
    spoil(tmp_path / "x.parquet", groups=[0, 2])
    return ds.dataset(tmp_path / "x.parquet")


def test_row_groups_that_cannot_match_are_not_read(middle):
    probes, expected = pa.table({"low": [11.5], "high": [13]}), [12, 13]
    assert cj.join(middle, probes, "l.x between r.low and r.high")["x"].to_pylist() == expected
    for left in (probes, ds.dataset(probes), pl.from_arrow(probes).lazy()):
        assert (
            list(columns_of(cj.join(left, middle, "r.x between l.low and l.high", how="left"))["x"])
            == expected
        )
    assert (
        cj.join_batches(probes, middle, "r.x > l.low and r.x < l.high + 1").read_all()["x"].to_pylist()
        == expected
    )
    assert (
        cj.join(middle, probes, "l.x between r.low and r.high", lazy=True).collect()["x"].to_list()
        == expected
    )
    assert cj.count(middle, pa.table({"id": ["k10", "k19", "zz"]}), by="id") == 2
    for column, values in (("x", [12, 13, 77]), ("x", ["12", "13", "two"]), ("id", ["k12", "k13"])):
        assert cj.filter_in(middle, column, values)["x"].to_pylist() == expected
    assert cj.filter_rows(middle, "x > $low and x <= 13", params={"low": 11})["x"].to_pylist() == expected


def test_files_of_other_partitions_are_not_opened(tmp_path):
    table = pa.table({"zone": ["a", "b", None, "c"], "v": [1, 2, 3, 4]})
    ds.write_dataset(table, tmp_path, format="parquet", partitioning=["zone"], partitioning_flavor="hive")
    dataset = ds.dataset(tmp_path, partitioning="hive")
    assert cj.count(dataset, table.slice(1, 2), by="zone", nulls_equal=True) == 2
    next((tmp_path / "zone=c").iterdir()).unlink()
    assert cj.join(dataset, table.slice(1, 2), by=["zone", "v"]).to_pydict() == {"v": [2], "zone": ["b"]}
    assert cj.filter_in(dataset, "zone", ["a"])["v"].to_pylist() == [1]


def test_row_numbers_count_the_whole_table(tmp_path):
    pq.write_table(pa.table({"x": [*range(30), 29]}), tmp_path / "x.parquet", 10)
    dataset, late = ds.dataset(tmp_path / "x.parquet"), pa.table({"x": [25, 25]})
    assert cj.join(late, dataset, by="x", positions=True)["right_row"].to_pylist() == [25, 25]
    assert cj.matches(dataset, late, by="x").pairs()[0].tolist() == [25, 25]
    with pytest.raises(ValueError, match="Left row 25 "):
        cj.join(dataset, late, by="x", validate="m:1")
    with pytest.raises(OverflowError, match="left row 25"):
        cj.join_agg(
            dataset, late.append_column("v", [[2**63 - 1] * 2]), "x", {"s": ("v", "sum")}, how="inner"
        )
    with pytest.warns(cj.CondjoinWarning, match="membership-no-match"):
        assert cj.filter_in(dataset, "x", [77]).num_rows == 0


def test_a_filtered_dataset_keeps_its_filter(tmp_path):
    pq.write_table(pa.table({"x": range(30)}), tmp_path / "x.parquet", 10)
    dataset = ds.dataset(tmp_path / "x.parquet").filter(ds.field("x") != 12)
    assert cj.filter_in(dataset, "x", [12, 13])["x"].to_pylist() == [13]


DAY = dt.datetime(2024, 1, 1)
KINDS = {
    "int8": (pa.int8(), lambda n: n - 10),
    "uint64": (pa.uint64(), lambda n: 2**63 - 10 + n),
    "float32": (pa.float32(), lambda n: NAN if n % 4 == 0 else n / 10 - 1),
    "float64": (
        pa.float64(),
        lambda n: NAN if n < 6 else float("inf") if n > 18 else -0.0 if n < 9 else n / 3,
    ),
    "decimal": (pa.decimal128(30, 2), lambda n: Decimal(n - 10) / 4),
    "date": (pa.date32(), lambda n: DAY.date() + dt.timedelta(n)),
    "seconds": (pa.timestamp("s"), lambda n: n),
    "nanoseconds": (pa.timestamp("ns", "UTC"), lambda n: n - 10),
    "text": (pa.string(), lambda n: "aZzé\U0001f600"[n % 5] * (n // 5)),
}
TESTS = {
    "==": lambda a, b: a == b,
    "<": lambda a, b: a < b,
    ">=": lambda a, b: a >= b,
    "!=": lambda a, b: a != b,
}
WRITERS = [{}, {"write_statistics": False}, {"use_deprecated_int96_timestamps": True}]


@pytest.mark.parametrize("kind", KINDS)
def test_skipping_changes_no_result(kind, tmp_path):
    """Against a loop over all pairs, with nulls, NaN, and a file for each way of writing statistics."""
    arrow_type, value_of = KINDS[kind]
    generator = random.Random(kind)

    def cells(numbers):
        values = [None if generator.random() < 0.2 else value_of(n) for n in numbers]
        array = pa.array(values, arrow_type)
        return array, array.to_pylist() if pa.types.is_floating(arrow_type) else values

    stored = []
    for number, settings in enumerate(WRITERS):
        array, values = cells(range(21))
        rows = pa.table({"x": array, "row": range(len(stored), len(stored) + 21)})
        pq.write_table(rows, tmp_path / f"{number}.parquet", 3, **settings)
        stored += values
    dataset = ds.dataset(sorted(map(str, tmp_path.iterdir())), schema=rows.schema)

    def is_missing(value):
        return value is None or value != value

    for _ in range(4):
        array, probes = cells(generator.sample(range(21), 2))
        other = pa.table({"x": array})
        for op, test in TESTS.items():
            expected = [
                row
                for row, value in enumerate(stored)
                for probe in probes
                if not is_missing(value) and not is_missing(probe) and test(value, probe)
            ]
            assert cj.join(dataset, other, f"l.x {op} r.x")["row"].to_pylist() == expected
            assert sorted(cj.join(other, dataset, f"r.x {op} l.x")["row"].to_pylist()) == expected
        for how in ("left", "right", "outer", "semi", "anti"):
            for nulls_equal in (False, True):
                got, whole = (
                    cj.join(left, other, by="x", how=how, nulls_equal=nulls_equal)["row"]
                    for left in (dataset, dataset.to_table())
                )
                assert got.to_pylist() == whole.to_pylist()


def test_ordered_categories_do_not_compare_as_the_statistics_do(tmp_path):
    pq.write_table(pa.table({"x": ["a", "b", "c", "d"]}), tmp_path / "x.parquet", 2)
    backwards = pa.DictionaryArray.from_arrays([0], ["d", "c", "b", "a"], ordered=True)
    assert cj.count(ds.dataset(tmp_path / "x.parquet"), pa.table({"x": backwards}), by="x") == 1
