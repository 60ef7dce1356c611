"""Parquet and Arrow files: values keep their meaning, and dropped rows leave no trace."""

import datetime as dt
import uuid
from pathlib import Path

import condjoin as cj
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.files import columnar_reader, columnar_writer

KEPT, SECRET = "a label that is kept", "erased@example.org, at some length"


def read_file(path):
    return pq.read_table(path) if path.endswith(".parquet") else pa.ipc.open_file(path).read_all()


def write_file(table, path):
    if path.endswith(".parquet"):
        return pq.write_table(table, path)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)


def write_int96(**columns):
    pq.write_table(pa.table(columns), "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    return "a.parquet"


def test_int96_keeps_far_years_or_nanoseconds(run_section):
    far = [dt.datetime(9999, 12, 31, 23, 59, 59, 999999), dt.datetime(1, 1, 1), None]
    fine = pa.array([-1, 1_700_000_000_123_456_789, None], pa.timestamp("ns"))
    for columns in ({"t": far}, {"t": [[{"at": time}] for time in far]}, {"t": fine}):
        run_section(write_int96(**columns), "out.parquet")
        assert pq.read_table("out.parquet")["t"].to_pylist() == pa.table(columns)["t"].to_pylist()
    with pytest.raises(cj.Error, match="INT96"):
        run_section(write_int96(far=far, fine=fine))


def test_page_that_fails_its_checksum_is_refused(put, run_section):
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table({"v": ["abcdef"]}), "a.parquet", **options)
    with pytest.raises(cj.Error, match=r"source-file-unreadable.*checksum"):
        run_section(put("a.parquet", Path("a.parquet").read_bytes().replace(b"abcdef", b"abcxef")))


def test_uuid_is_printed_and_compared_as_one(put, cli):
    key = uuid.UUID(int=0x0123456789ABCDEF0123456789ABCDEF)
    table = pa.table({"id": pa.array([key.bytes], pa.uuid())})
    write_file(table, "a.arrow")
    assert cli("join a.arrow a.arrow --by id").out == f"id\n{key}\n"
    with pytest.raises(cj.Error, match=r"types-incomparable.*UUID"):
        cj.count(table, pa.table({"id": [str(key)]}), by="id")


def test_period_is_carried_but_its_ordinal_is_never_used(cli):
    table = pa.table(pd.DataFrame({"k": [1], "p": pd.PeriodIndex(["2024-01"], freq="M")}))
    write_file(table, "a.parquet")
    assert cj.join(table, table, by="k")["p_right"].equals(table["p"])
    for command in ("--by p -o out.parquet", "--by k"):
        result = cli(f"join a.parquet a.parquet {command}")
        assert result.status == 1 and "pandas.period" in result.err


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
@pytest.mark.parametrize("source", ["a.parquet", "a.arrow"])
def test_metadata_survives_a_filter(source, output, put, cli):
    fields = [
        pa.field(name, kind, metadata={"unit": name})
        for name, kind in [("k", pa.string()), ("label", pa.dictionary(pa.int32(), pa.string()))]
    ]
    write_file(pa.table({"k": ["a", "b"], "label": ["x", "y"]}, pa.schema(fields, {"geo": "{}"})), source)
    cli(f"filter {source} --column k --in {put('ids.txt', 'a')} -o {output}")
    schema = read_file(output).schema
    assert [schema.metadata, *(field.metadata for field in schema)] == [
        {b"geo": b"{}"},
        {b"unit": b"k"},
        {b"unit": b"label"},
    ]
    cli(f"join {source} {source} --by k -o {output}")
    assert not read_file(output).schema.metadata


def columns_that_share_memory():
    texts = [SECRET, KEPT, SECRET]
    labels = pa.array(texts).dictionary_encode()
    views = pa.array(texts, pa.string_view())
    return {
        "plain": pa.array(texts),
        "labels": labels,
        "ordered": pa.DictionaryArray.from_arrays(labels.indices, labels.dictionary, ordered=True),
        "views": views,
        "binary views": pa.array([text.encode() for text in texts], pa.binary_view()),
        "struct": pa.StructArray.from_arrays([labels, views], ["labels", "views"]),
        "list": pa.array([[text] for text in texts]),
        "list of labels": pa.ListArray.from_arrays([0, 1, 2, 3], labels),
        "map": pa.array([[(text, text)] for text in texts], pa.map_(pa.string(), pa.string())),
    }


SELECTIONS = {
    "entry": {"reindex": [{"name": "k", "comparison": "eq", "comparator": "1"}]},
    "slice": {"row_slice": [1, 2]},
    "nothing": {"row_slice": [1, 1]},
}


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
@pytest.mark.parametrize("selection", SELECTIONS)
def test_dropped_row_leaves_no_trace(selection, output, run_section, monkeypatch):
    writer = pq.ParquetWriter
    monkeypatch.setattr(
        pq, "ParquetWriter", lambda *given, **named: writer(*given, **named, compression="none")
    )
    table = pa.table({"k": [0, 1, 2], **columns_that_share_memory()})
    write_file(table, "a.arrow")
    run_section({"local": "a.arrow", **SELECTIONS[selection]}, output)
    assert read_file(output).to_pylist() == table[1:2].to_pylist() * (selection != "nothing")
    assert b"erased" not in Path(output).read_bytes()


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
def test_polars_types_keep_only_the_labels_in_use(output, run_section):
    texts = [KEPT, SECRET]
    kinds = {"enum": pl.Enum(texts), "categorical": pl.Categorical}
    pl.DataFrame(dict.fromkeys(kinds, texts), schema=kinds).write_ipc("a.arrow")
    run_section({"local": "a.arrow", "row_slice": [0, 1]}, output)
    assert "erased" not in str([field.metadata for field in read_file(output).schema])
    assert (pl.read_ipc if output.endswith("arrow") else pl.read_parquet)(output).rows() == [(KEPT, KEPT)]


def test_padding_hides_no_value_of_an_unmatched_row(put, cli):
    write_file(pa.table({"k": [1, 2], "v": [0x1122334455667788, 5]}), "r.arrow")
    put("l.csv", "k\n2\n3\n")
    cli("join l.csv r.arrow --by k --how left -o out.arrow")
    assert read_file("out.arrow")["v"].to_pylist() == [5, None]
    assert (0x1122334455667788).to_bytes(8, "little") not in Path("out.arrow").read_bytes()


def test_labels_keep_their_order_across_row_groups(run_section, monkeypatch):
    monkeypatch.setattr(columnar_reader, "_MOST_BATCH_ROWS", 2)
    monkeypatch.setattr(columnar_writer, "_GROUP_ROWS", 2)
    sizes = pd.Categorical(["L", "S", None, "M", "XL"], ["S", "M", "L", "XL"], ordered=True)
    pd.DataFrame({"size": sizes}).to_parquet("a.parquet")
    run_section({"local": "a.parquet", "row_slice": [0, 4]}, "out.parquet")
    assert pd.read_parquet("out.parquet")["size"].array.equals(sizes[:4].remove_unused_categories())


def test_nested_labels_may_differ_between_row_groups(run_section):
    parts = [
        pa.table({"s": pa.StructArray.from_arrays([pa.array([label]).dictionary_encode()], ["c"])})
        for label in "xy"
    ]
    with pa.ipc.new_stream("a.arrows", parts[0].schema) as writer:
        writer.write_table(pa.concat_tables(parts))
    for output in ("out.arrow", "out.parquet"):
        run_section("a.arrows", output)
        assert read_file(output)["s"].to_pylist() == [{"c": "x"}, {"c": "y"}]
