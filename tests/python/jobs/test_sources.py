"""Folders, patterns, lists, partitions, compressions and folders as output."""

import bz2
import datetime as dt
import json
import lzma
import zipfile
from pathlib import Path

import condjoin as cj
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from condjoin.files import folder_output
from condjoin.files.inputs import Inputs


def save(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table, extension = pa.table(columns), Path(path).suffix
    rows = [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    if extension == ".parquet":
        pq.write_table(table, path)
    elif extension == ".arrow":
        pyarrow.feather.write_feather(table, path)
    elif extension == ".csv":
        Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    elif extension == ".json":
        Path(path).write_text(json.dumps(table.to_pylist(), indent=2))
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)


@pytest.fixture
def read(run_section):
    def read(local, **keys):
        run_section({"local": local, "header": True}, "out.parquet", **keys)
        return pq.read_table("out.parquet").to_pydict()

    return read


@pytest.mark.parametrize("extension", ["parquet", "arrow", "csv", "json", "xlsx"])
def test_a_partitioned_folder_is_one_table(extension, read, put):
    save(f"t/zip=02134/year=2024/part-10.{extension}", name=["c"], k=[3], extra=["x"])
    save(f"t/zip=02134/year=2024/part-2.{extension}", k=[1, 2], name=["a", "b"])
    save(f"t/zip=__HIVE_DEFAULT_PARTITION__/year=2025/part.{extension}", k=[4])
    save(f"t/zip=a%2Fb/part.{extension}", k=[5])
    save(f"t/_temporary/part.{extension}", k=[6])
    put("t/_SUCCESS", "")
    put(f"t/zip=02134/empty.{extension}", "")
    assert read("t") == {
        "k": [1, 2, 3, 4, 5],
        "name": ["a", "b", "c", None, None],
        "extra": [None, None, "x", None, None],
        "zip": ["02134", "02134", "02134", None, "a/b"],
        "year": [2024, 2024, 2024, 2025, None],
    }
    assert read("t", select=["year"]) == {"year": [2024, 2024, 2024, 2025, None]}


@pytest.mark.parametrize(
    ("local", "expected"),
    [
        ("t/*.csv", {"k": [1]}),
        ("t/**/*.csv", {"k": [1, 2, 3], "m": [None, 1, 2]}),
        ("t/m=[2-9]", {"k": [3], "m": [2]}),
        ("t/m=1/?.csv", {"k": [2]}),
        (["t/m=2/c.csv", "t/m=1"], {"k": [3, 2], "m": [2, 1]}),
        ("odd[1].csv", {"k": [4]}),
    ],
)
def test_patterns_and_lists(local, expected, read):
    for k, path in enumerate(["t/a.csv", "t/m=1/b.csv", "t/m=2/c.csv", "odd[1].csv"], 1):
        save(path, k=[k])
    assert read(local) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (pa.array([1], pa.int8()), pa.array([2**40])),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string())),
        (pa.nulls(1), pa.array([[1]])),
        (pa.array([1000], pa.timestamp("ms")), pa.array([1], pa.timestamp("us"))),
    ],
)
def test_types_widen(one, other, read):
    save("t/a.parquet", v=one)
    save("t/b.parquet", v=other)
    assert read("t") == {"v": one.to_pylist() + other.to_pylist()}


@pytest.mark.parametrize(
    "files",
    [
        {"a.parquet": [2**60 + 1], "b.parquet": [0.5]},
        {"a.parquet": [dt.date(2024, 1, 1)], "b.parquet": [dt.datetime(2024, 1, 1, 12)]},
        {"a.parquet": [1], "b.parquet": ["1"]},
        {"a.parquet": [1], "b.csv": [1]},
    ],
)
def test_files_that_differ_are_refused(files, read):
    for name, values in files.items():
        save(f"t/{name}", v=values)
    with pytest.raises(cj.Error, match="source-files-differ"):
        read("t")


def test_one_far_int96_date_sets_the_unit_of_all_files(read):
    times = [dt.datetime(2020, 1, 1), dt.datetime(9999, 12, 31)]
    Path("t").mkdir()
    for name, time in zip("ab", times, strict=True):
        options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
        pq.write_table(pa.table({"t": [time]}), f"t/{name}.parquet", **options)
    assert read("t") == {"t": times}


def test_the_cache_sees_every_file_and_partition(run_section):
    save("t/p=1/a.parquet", k=[1])
    assert [run_section("t").cached for _ in range(2)] == [False, True]
    save("t/p=1/b.parquet", k=[2])
    assert run_section("t").rows_out == 2
    Path("t/p=1").rename("t/p=2")
    assert not run_section("t").cached
    assert Path("out.csv").read_text() == "k,p\n1,2\n2,2\n"


def test_a_file_that_appears_during_a_run_fails_it(run_section, monkeypatch):
    save("t/a.parquet", k=[1])
    open_tables = Inputs.open_tables
    monkeypatch.setattr(
        Inputs, "open_tables", lambda *given: save("t/b.parquet", k=[2]) or open_tables(*given)
    )
    with pytest.raises(cj.Error, match="source-changed"):
        run_section("t")
    assert not Path("out.csv").exists()


def unzip(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read(Path(path).stem)


@pytest.mark.parametrize(
    ("ending", "unpack"),
    [
        ("bz2", lambda path: bz2.decompress(Path(path).read_bytes())),
        ("xz", lambda path: lzma.decompress(Path(path).read_bytes())),
        ("zip", unzip),
    ],
)
def test_compressions(ending, unpack, run_section, put):
    packed = run_section(put("in.csv", "k\n007\n"), f"packed.csv.{ending}").output
    assert unpack(packed) == b"k\n007\n"
    run_section(packed)
    assert Path("out.csv").read_text() == "k\n007\n"
    with pytest.raises(cj.Error, match="source-file-unreadable"):
        run_section(put(packed, Path(packed).read_bytes()[:-12]))


def test_a_json_array_keeps_its_spellings(run_section, put):
    run_section(put("in.json", '[\n {"a": 1.10, "b": "x,]\\n"},\n {"a": 12345678901234567890123}\n]\n'))
    assert Path("out.csv").read_text() == 'a,b\n1.10,"x,]\n"\n12345678901234567890123,\n'
    for broken in ('[{"a": 1}', '[{"a": 1},]', '[{"a": 1}] {"a": 2}'):
        with pytest.raises(cj.Error, match="source-file-unreadable"):
            run_section(put("in.json", broken))


def test_a_folder_as_output(run_section, read, put, monkeypatch):
    monkeypatch.setattr(folder_output, "_PART_ROWS", 2)
    for part in range(5):
        save(f"t/{part}.parquet", k=[2 * part, 2 * part + 1])
    run_section("t", "parts/")
    assert (len(list(Path("parts").iterdir())), read("parts")) == (5, {"k": list(range(10))})
    run_section("t/0.parquet", "parts/", format="csv")
    assert {path.name: path.read_text() for path in Path("parts").iterdir()} == {
        "part-00000.csv": "k\n0\n1\n"
    }
    put("parts/notes.txt", "mine")
    with pytest.raises(cj.Error, match=r"notes\.txt, which would be lost"):
        run_section("t", "parts/")
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(("source", "output"), [("t", "t/out.parquet"), ("t/*.parquet", "t/"), ("t", "t/o/")])
def test_an_output_among_a_sources_files_is_refused(source, output, run_section):
    save("t/part-00000.parquet", k=[1])
    with pytest.raises(cj.Error, match="output-replaces-input"):
        run_section(source, output)


def test_only_the_needed_columns_are_read(cli, monkeypatch):
    save("l.parquet", unused=[0], k=[1], v=["l"], w=[5])
    save("r.parquet", other=[0], v=["r"], k=[1])
    asked, batches = set(), pq.ParquetFile.iter_batches
    monkeypatch.setattr(
        pq.ParquetFile, "iter_batches", lambda *given: asked.update(given[3]) or batches(*given)
    )
    assert cli("join l.parquet r.parquet --by k --select v_right --left-where 'w > 1'").out == "v_right\nr\n"
    assert asked == {"k", "v", "w"}
    assert cli("join l.parquet r.parquet --by k --select E").out == "other\n0\n"


def test_a_column_whose_name_looks_like_arithmetic_is_read(cli):
    save("t.parquet", **{"k": [1], "p-value": [5]})
    assert cli("agg t.parquet t.parquet --by k --agg 's=sum(p-value)' --select s").out == "s\n5\n"


def test_a_value_that_the_wider_type_cannot_hold_names_its_file(cli):
    Path("t").mkdir()
    pq.write_table(pa.table({"v": [-1]}), "t/signed.parquet")
    pq.write_table(pa.table({"v": pa.array([2**64 - 1], pa.uint64())}), "t/unsigned.parquet")
    done = cli("filter t --where 'v != 0' -o out.csv")
    assert "[source-files-differ] Column 'v' is uint64 in t/unsigned.parquet" in done.err
