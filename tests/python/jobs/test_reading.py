"""Files as people save them give the clean file's rows, or a message that names the cause."""

import csv
import datetime as dt
import gzip
import io
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.files import columnar_reader, columnar_writer

CLEAN = "id,day,kg\n007,2024-01-15,1.5\n008,2024-02-03,12\n009,2024-03-20,1200.25\n"
RATES = "from,lo,hi,rate\n2024-01-01,0,10,a\n2024-02-01,10,100,b\n2024-03-01,1000,2000,c\n"
JOIN = "join {} rates.csv --on 'l.kg between r.lo and r.hi and l.day >= r.from' --select id,rate"
MATCHED = "id,rate\n007,a\n008,b\n009,c\n"


def with_days(*days):
    return "id,day,kg\n007,{},1.5\n008,{},12\n009,{},1200.25\n".format(*days)


SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "grouped": CLEAN.replace("1200.25", '"1,200.25"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "padded": CLEAN.replace(",", ", "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "title": "Parcels, spring\n\n" + CLEAN,
    "wide title": "Parcels,spring,2024,all\n\n" + CLEAN,
    "padded title": "Parcels,,\n,,\n" + CLEAN,
    "title and semicolons": "Parcels, spring, all\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "short rows": CLEAN.replace("kg\n", "kg,note\n"),
    "quoted line break": CLEAN.replace("kg\n", "kg,note\n").replace("1.5", '1.5,"two\nlines, ""quoted"""'),
    "stray quote": CLEAN.replace("kg\n", "kg,note\n").replace("1.5", '1.5,5" nail'),
    "header case": CLEAN.replace("day,kg", "Day ,KG"),
    "missing values": CLEAN + "010,NA,n/a\n",
    "day first": with_days("15/01/2024", "03/02/2024", "20/03/2024"),
    "month first": with_days("1/15/2024", "2/3/2024", "3/20/24"),
    "dotted": with_days("15.01.2024", "3.2.2024", "20.03.2024"),
    "month names": with_days("15-Jan-24", '"February 3, 2024"', "20 Mar 2024"),
    "clock times": with_days("2024/01/15 9:30 PM", "2024-02-03T00:00:00.5", "2024-03-20"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_saved_form_gives_the_clean_rows(text, put, cli):
    put("rates.csv", RATES)
    result = cli(JOIN.format(put("a.csv", text)))
    assert (result.status, result.out) == (0, MATCHED), result.err


AMBIGUOUS_DAYS = with_days("05/01/2024", "03/02/2024", "04/03/2024")
REFUSED = {
    "long row": (CLEAN + "010,2024-01-01,1,5\n", "text-row-too-long", "Line 5"),
    "open quote": (CLEAN + '010,"2024-01-01,1\n011,2024-01-01,1\n', "text-quote-unclosed", "line 5"),
    "quotes that swallow rows": (CLEAN + '"010,,\n"011,,\n', "text-quote-unclosed", "line 5"),
    "latin-1": ((CLEAN + "caf\xe9,,\n").encode("cp1252"), "text-encoding", "Line 5"),
    "utf-16": (CLEAN.encode("utf-16"), "text-encoding", "--left-encoding"),
    "utf-16 without a mark": (CLEAN.encode("utf-16-le"), "text-encoding", "--left-encoding"),
    "day or month": (AMBIGUOUS_DAYS, "cell-ambiguous", "--left-dates"),
    "both orders": (with_days("15/01/2024", "2/13/2024", "3/3/2024"), "cell-ambiguous", "2/13/2024"),
    "group or fraction": ('id,day,kg\n1,2024-01-01,"1,200"\n', "cell-ambiguous", "--left-decimal"),
    "unit": (CLEAN.replace(",12\n", ",12 kg\n"), "cell-unparsable", "Row 1"),
    "no such day": (CLEAN.replace("02-03", "02-30"), "cell-unparsable", "2024-02-30"),
    "zoned and not": (with_days("2024-01-15 00:00Z", "2024-02-03 00:00", ""), "cell-unparsable", "offset"),
    "empty": ("", "source-empty", "a.csv"),
}


@pytest.mark.parametrize(("text", "code", "mention"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_cause(text, code, mention, put, cli):
    put("rates.csv", RATES)
    result = cli(JOIN.format(put("a.csv", text)) + " -o out.csv")
    assert result.status == 1 and f"[{code}]" in result.err and mention in result.err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("name", "contents", "options"),
    [
        ("a.csv", AMBIGUOUS_DAYS, "--dates day-first"),
        ("a.csv", CLEAN.encode("utf-16"), "--left-encoding utf-16"),
        ("a.csv", "id,made,by\n" + CLEAN, "--left-skip 1"),
        ("a.dat", CLEAN.replace(",", " "), "--left-delimiter ' '"),
        ("a.CSV.gz", gzip.compress(CLEAN.encode()), ""),
        ("a.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True), ""),
    ],
    ids=["dates", "encoding", "skip", "delimiter", "gzip", "zstd"],
)
def test_option_settles_it(name, contents, options, put, cli):
    put("rates.csv", RATES)
    assert cli(JOIN.format(put(name, contents)) + " " + options).out == MATCHED


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.xlsx", "a.csv.gz", "a.ndjson"])
def test_file_of_another_kind_is_a_coded_error(name, put, cli):
    put("rates.csv", RATES)
    result = cli(JOIN.format(put(name, CLEAN)))
    assert result.status == 1 and (
        "[source-file-unreadable]" in result.err or "[json-line-invalid]" in result.err
    )


def save_workbook(rows, sheet="Data"):
    book = openpyxl.Workbook()
    book.active.title = sheet
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def test_workbook_with_title_margin_and_mixed_cells(put, cli):
    put("rates.csv", RATES)
    rows = [["Parcels"], [], ["id", "day", "kg"], ["007", dt.date(2024, 1, 15), 1.5], []]
    rows += [["008", "2024-02-03", "12"], ["009", dt.datetime(2024, 3, 20, 8), 1200.25]]
    assert cli(JOIN.format(save_workbook([None, *row] for row in rows))).out == MATCHED
    assert "Did you mean 'Data'" in cli(JOIN.format("a.xlsx") + " --sheet data").err


def test_workbook_values_keep_their_types(run_section):
    rows = [
        ["p", "n", "at", "code"],
        [1e-12, 3, dt.datetime(2024, 1, 2, 3, 4), "12"],
        [2, 4, dt.date(2024, 1, 3), "13"],
    ]
    run_section({"local": save_workbook(rows), "header": True}, "out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {
        "p": [1e-12, 2.0],
        "n": [3, 4],
        "at": [dt.datetime(2024, 1, 2, 3, 4), dt.datetime(2024, 1, 3)],
        "code": ["12", "13"],
    }
    run_section({"local": "a.xlsx", "row_slice": [1, "auto"]})
    assert Path("out.csv").read_text() == "1e-12,3,2024-01-02 03:04:00,12\n2,4,2024-01-03,13\n"


FRAGILE = (
    "zip,price,long,big,flag,gene,formula,n,x,day,note\n"
    "007,1.10,12345678901234567890,9007199254740993,NA,SEPT2,=1+1,1,0.30000000000000004,2024-01-15,<r>a</r>\n"
    '12,2.5,5,1,true,MARCH1,@a,-2,1e-12,1899-01-01,"a,""b""\n\u00e9"\n'
    "3,3,6,2,,x,http://a.example,,2.5,, a \n"
)


@pytest.mark.parametrize(
    "name", ["b.tsv", "b.parquet", "b.arrow", "b.ndjson", "b.xlsx", "b.csv.gz", "b.ndjson.zst"]
)
def test_cells_survive_every_format(name, put, run_section):
    run_section({"local": put("a.csv", FRAGILE), "header": True}, name)
    run_section({"local": name, "header": True})
    assert Path("out.csv").read_text() == FRAGILE


def test_formula_stays_text_in_a_workbook(put, run_section):
    run_section({"local": put("a.csv", FRAGILE), "header": True}, "b.xlsx")
    sheet = openpyxl.load_workbook("b.xlsx").active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("G2", "H2")] == [("=1+1", "s"), (1, "n")]


def test_type_is_chosen_from_the_whole_file(put, run_section):
    text = "late,n,x,empty\n" + '1,2,0.5,""\n' * 600_000 + "01,,1e-7,\n"
    run_section({"local": put("a.csv", text), "header": True}, "out.parquet")
    table = pq.read_table("out.parquet")
    assert table.schema.types == [pa.string(), pa.int64(), pa.float64(), pa.string()]
    assert table[-2:].to_pydict() == {
        "late": ["1", "01"],
        "n": [2, None],
        "x": [0.5, 1e-7],
        "empty": ["", None],
    }


def test_parquet_of_many_row_groups_reads_the_same_everywhere(run_section, monkeypatch):
    duckdb, pl = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    monkeypatch.setattr(columnar_reader, "_MOST_BATCH_ROWS", 100)
    monkeypatch.setattr(columnar_writer, "_GROUP_ROWS", 100)
    rows = [
        {
            "label": "ab"[n % 2],
            "tags": [n] * (n % 3),
            "x": n / 7 if n % 5 else None,
            **dict.fromkeys("abcdefghijklm", n),
        }
        for n in range(2050)
    ]
    pq.write_table(pa.Table.from_pylist(rows), "a.parquet")
    run_section("a.parquet", "out.parquet")
    assert pq.read_metadata("out.parquet").num_row_groups == 21
    assert pq.read_table("out.parquet").to_pylist() == pl.read_parquet("out.parquet").to_dicts() == rows
    assert duckdb.sql("from 'out.parquet' where a >= 777").fetchall() == [
        tuple(row.values()) for row in rows[777:]
    ]


def test_types_override_the_output(put, run_section):
    types = {"price": "decimal", "n": "text"}
    run_section(
        {"local": put("a.csv", "price,n\n1.10,1\n3,2\n"), "header": True, "types": types}, "out.parquet"
    )
    assert pq.read_table("out.parquet").to_pydict() == {
        "price": [Decimal("1.10"), Decimal(3)],
        "n": ["1", "2"],
    }


def test_json_lines_pass_through(put, run_section):
    lines = '{"a":1.10,"b":"1","c":{"k":[1.0,null,"\\""]}}\n\n{"b":"","a":12345678901234567890,"d":true}\n'
    run_section({"local": put("a.jsonl", lines)}, "out.ndjson")
    assert Path("out.ndjson").read_text() == (
        '{"a":1.10,"b":"1","c":{"k":[1.0,null,"\\""]},"d":null}\n{"a":12345678901234567890,"b":"","c":null,"d":true}\n'
    )


def test_typed_columns_keep_their_types_and_have_a_text(run_section):
    table = pa.table(
        {
            "list": [[1, None], None],
            "struct": [{"s": 'a"'}, None],
            "bytes": [b"\x00\xff", None],
            "span": [dt.timedelta(seconds=-1.5), None],
            "label": pa.array(["x", None]).dictionary_encode(),
            "money": [Decimal("1.50"), None],
            "x": [float("inf"), None],
        }
    )
    pq.write_table(table, "a.parquet", row_group_size=1)
    run_section({"local": "a.parquet"}, "out.parquet")
    assert pq.read_table("out.parquet").schema.types == pq.read_table("a.parquet").schema.types
    assert pq.read_table("out.parquet").to_pydict() == table.to_pydict()
    run_section({"local": "a.parquet"})
    first = list(csv.reader(io.StringIO(Path("out.csv").read_text())))[1]
    assert first == ["[1,null]", '{"s":"a\\""}', "00ff", "-PT1.5S", "x", "1.50", "inf"]
    run_section({"local": "a.parquet", "rows": [0]}, "out.ndjson")
    assert list(json.loads(Path("out.ndjson").read_text()).values()) == [
        [1, None],
        {"s": 'a"'},
        "00ff",
        "-PT1.5S",
        "x",
        1.5,
        "inf",
    ]


@pytest.mark.parametrize("name", ["b.csv", "b.parquet", "b.arrow", "b.xlsx"])
def test_file_without_rows(name, put, run_section, cli):
    run_section({"local": put("a.csv", "id,day,kg\n"), "header": True}, name)
    put("rates.csv", RATES)
    assert cli(JOIN.format(name)).out == "id,rate\n"
