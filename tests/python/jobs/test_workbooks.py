"""Workbooks as spreadsheet programs and libraries save them."""

import datetime as dt
import json
import zipfile
from pathlib import Path

import condjoin as cj
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

RANGE_JOIN = "join l.csv r.xlsx --on 'l.t >= r.lo and l.t < coalesce(r.hi, inf)' --select t,rate"


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def cells_of(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_default_sheet_is_visible_and_named(state, put, cli):
    book = book_of([["k", "rate"], [1, 5]])
    book.active.title = "Rates"
    old = book.create_sheet("Sheet1", 0)
    old.append(["k", "rate"])
    old.append([1, 999])
    old.sheet_state, book.active = state, 1
    book.save("r.xlsx")
    put("l.csv", "k\n1\n")
    result = cli("join l.csv r.xlsx --by k")
    assert result.out == "k,rate\n1,5\n" and "Rates" in result.err
    assert cli("join l.csv r.xlsx --by k --right-sheet Sheet1").out == "k,rate\n1,999\n"
    assert "--right-sheet" in cli("join l.csv r.xlsx --by k=other").err
    assert "--left-sheet" in cli("join r.xlsx l.csv --by other=k").err


def test_merged_cell_holds_in_its_rows_and_a_title_stays_one_cell(run_section):
    book = book_of(
        [["Prices"], ["sku", "min", "price"], ["A", 1, 3], [None, 10, 2], ["B", 1, 5], [], [None, 7, 4]]
    )
    for merged in ("A1:C1", "A3:A4", "A5:A6", "B5:B6"):
        book.active.merge_cells(merged)
    book.save("a.xlsx")
    run_section({"local": "a.xlsx", "header": True})
    assert Path("out.csv").read_text() == "sku,min,price\nA,1,3\nA,10,2\nB,1,5\n,7,4\n"


@pytest.mark.parametrize(("cell", "named"), [("#REF!", "#REF!"), ("#N/A", "#N/A"), ("=A3+5", "formula")])
def test_broken_cell_is_an_error_only_where_a_join_needs_it(cell, named, put, cli, run_section):
    book_of([["lo", "hi", "rate", "note"], [0, 10, "a", cell], [10, cell, "b"], [20, cell, "c"]]).save(
        "r.xlsx"
    )
    put("l.csv", "t\n5\n")
    refused = cli(RANGE_JOIN)
    assert refused.status == 1 and all(word in refused.err for word in ("[cell-broken]", "B3", named))

    def join_without(rate):
        entries = [{"name": "rate", "comparison": "antijoin", "comparator": rate}]
        right = {"local": "r.xlsx", "header": True, "reindex": entries}
        join = {"with": right, "on": "l.t between r.lo and r.hi"}
        return run_section({"local": "l.csv", "header": True}, joins=[join])

    with pytest.raises(ValueError, match="B4"):
        join_without(["b"])
    with pytest.warns(cj.CondjoinWarning, match="D2"):
        assert "3 cell(s) without a value" in join_without(["b", "c"]).notes[0]
    assert Path("out.csv").read_text() == "t,lo,hi,rate,note\n5,0,10,a,\n"
    assert "[cell-broken]" in cli("filter l.csv --column t --not-in r.xlsx --list-column hi").err


def test_fill_down_does_not_repeat_a_broken_cell(run_section):
    source = {"local": "r.xlsx", "header": True, "fill_down": ["group"]}
    book_of([["id", "group"], [1, "a"], [2, None], [3, "#REF!"], [4, None]]).save("r.xlsx")
    with pytest.raises(cj.Error, match=r"cell-broken.*fill_down.*group"):
        run_section(source)
    book_of([["id", "group"], [1, "a"], [2, None], [3, "#REF!"], [4, "b"]]).save("r.xlsx")
    with pytest.warns(cj.CondjoinWarning, match="B4"):
        run_section(source)
    assert Path("out.csv").read_text() == "id,group\n1,a\n2,a\n3,\n4,b\n"


def test_column_of_formulas_alone_is_not_blank(put, cli):
    book_of([["k"], ["=1+0"], ["=2+0"]]).save("r.xlsx")
    assert "A2 is a formula" in cli(f"join r.xlsx {put('l.csv', 'k,v')} --by k").err


@pytest.mark.parametrize(("stored", "status"), [(0, 1), (10, 0)])
def test_placeholder_of_a_formula_is_no_value(stored, status, put, cli):
    with xlsxwriter.Workbook("r.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["lo", "hi", "rate"])
        sheet.write_row(1, 0, [0, None, "a"])
        sheet.write_formula(1, 1, "=A2+10", value=stored)
    put("l.csv", "t\n5\n")
    assert cli(RANGE_JOIN).status == status


def test_skip_counts_leading_blank_rows(run_section):
    book_of([[], [], [None, "id", "v"], [None, "a", "x"], [None, "b", "y"]]).save("a.xlsx")
    run_section({"local": "a.xlsx", "header": True, "skip": 2})
    assert Path("out.csv").read_text() == "id,v\na,x\nb,y\n"


MIXED = [
    ["mixed", "spent", "at"],
    [0.1, dt.timedelta(hours=50), dt.time(9, 30, 15, 250000)],
    ["007", dt.timedelta(hours=250, seconds=1), dt.time(1, 2)],
    [True, dt.timedelta(hours=1), None],
    [dt.datetime(2024, 1, 2, 3, 4), None, None],
    ["12", None, None],
    [13, None, None],
]


def test_each_cell_keeps_its_type(run_section):
    book_of(MIXED).save("a.xlsx")
    source = {"local": "a.xlsx", "header": True}
    run_section(source, "out.xlsx")
    assert cells_of("out.xlsx") == MIXED
    run_section(source, "out.ndjson")
    mixed = [json.loads(line)["mixed"] for line in Path("out.ndjson").read_text().splitlines()]
    assert mixed == [0.1, "007", True, "2024-01-02 03:04:00", "12", 13]
    run_section(source, "out.parquet")
    table = pq.read_table("out.parquet")
    assert table.schema.types == [pa.string(), pa.duration("us"), pa.time64("us")]
    assert table["spent"].to_pylist() == [row[1] for row in MIXED[1:]]


def test_durations_are_ordered_by_length(put, cli):
    book_of([["k", "spent"], *([1, dt.timedelta(hours=hours)] for hours in (50, 250, 9))]).save("r.xlsx")
    put("l.csv", "k\n1\n")
    cli("agg l.csv r.xlsx --by k --agg 'most=max(spent)' -o out.parquet")
    assert pq.read_table("out.parquet")["most"].to_pylist() == [dt.timedelta(hours=250)]


def replace_part(path, name, change):
    with zipfile.ZipFile(path) as old:
        parts = {part: old.read(part) for part in old.namelist()}
    parts[name] = change(parts[name].decode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for part, contents in parts.items():
            new.writestr(part, contents)


@pytest.mark.parametrize(
    ("rows", "mention"),
    [
        ('<row><c t="s"><v>0</v></c></row>' * 20_000, "of text"),
        ('<row r="9000"><c r="XFD9000"><v>1</v></c></row>', "blank"),
    ],
    ids=["one long string in many cells", "a stray cell"],
)
def test_small_file_that_expands_is_refused(rows, mention, run_section):
    with xlsxwriter.Workbook("a.xlsx") as book:
        book.add_worksheet().write(0, 0, "x" * 32_000)
    replace_part(
        "a.xlsx", "xl/worksheets/sheet1.xml", lambda xml: xml.replace("</sheetData>", rows + "</sheetData>")
    )
    with pytest.raises(ValueError, match=f"limit-exceeded.*{mention}"):
        run_section("a.xlsx")


def save_ods(*rows):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text", "calcext"))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return "a.ods"


def ods_text(text, attributes=""):
    shown = f"<text:p>{text}</text:p>"
    return f'<table:table-cell office:value-type="string" {attributes}>{shown}</table:table-cell>'


def test_ods_has_merged_and_error_cells_too(put, cli):
    save_ods(
        ods_text("k") + ods_text("v"),
        ods_text("a", 'table:number-rows-spanned="2"') + ods_text("x"),
        "<table:covered-table-cell/>" + ods_text("#DIV/0!", 'calcext:value-type="error"'),
    )
    put("l.csv", "k,w\na,x\n")
    assert cli("join l.csv a.ods --by k --select k,v").out == "k,v\na,x\na,\n"
    assert "B3 is the error #DIV/0!" in cli("join l.csv a.ods --by w=v").err
    save_ods(ods_text("x" * 1000, 'table:number-columns-repeated="1000000"'))
    assert "[limit-exceeded]" in cli("join l.csv a.ods --by k").err
