"""Seeded configs select the rows that Tablassert selects."""

import random
import sys
from importlib import import_module
from pathlib import Path

import condjoin as cj
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

if not (3, 11) <= sys.version_info < (3, 15):
    pytest.skip("Tablassert has wheels for Python 3.11 to 3.14", allow_module_level=True)
lib, ingests = import_module("tablassert.lib"), import_module("tablassert.ingests")
pytestmark = pytest.mark.filterwarnings("ignore")

GRAPH_KEYS = {
    "statement": {"subject": {"encoding": "x"}, "object": {"encoding": "y"}},
    "provenance": {"repo": "PMC", "publication": "PMC0000001"},
}
GENES = ["HGNC:5", "HGNC:7", "hgnc:7", "SEPT2", "NA", 'a "b", c', " x", "007"]
ROWS = 30


def write_source(kind, rng):
    """The first column names each row."""
    rows = [
        [
            f"r{n}",
            rng.choice([*GENES, None]),
            rng.choice([None, 0.01, 0.05, 0.5, 2e-8]),
            rng.choice([None, 1, 2, 30]),
        ]
        for n in range(ROWS)
    ]
    if kind == "parquet":
        pq.write_table(pa.table(dict(zip("wxyz", zip(*rows, strict=True), strict=True))), "a.parquet")
        return {"local": "a.parquet"}
    rows.insert(0, ["row", "gene", "p", "n"])
    for _ in range(3):
        rows.insert(rng.randint(1, len(rows)), [])
    if kind == "excel":
        with xlsxwriter.Workbook("a.xlsx") as book:
            sheet, top, margin = book.add_worksheet("Data"), rng.randrange(3), rng.randrange(3)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, margin, row)
        return {"local": "a.xlsx", "sheet": "Data"}
    delimiter, line_end = rng.choice(",\t|"), rng.choice(["\n", "\r\n"])

    def spell(cell):
        return "" if cell is None else '"' + cell.replace('"', '""') + '"' if '"' in str(cell) else str(cell)

    Path("a.txt").write_bytes("".join(delimiter.join(map(spell, row)) + line_end for row in rows).encode())
    return {"local": "a.txt", "delimiter": delimiter}


def random_entry(rng):
    options = [
        ("B", ["eq", "ne"], rng.choice(GENES)),
        ("B", ["join", "antijoin"], rng.choices(GENES, k=4)),
        ("D", ["join", "antijoin"], rng.sample(["1", "2", "30", "1.0"], 2)),
        ("C", ["lt", "le", "gt", "ge"], rng.choice([0.05, 0.3, 0.001])),
        ("D", ["lt", "le", "gt", "ge"], rng.choice([1, 2, 10.5])),
    ]
    if rng.random() < 0.15:
        return {
            "column": "B",
            "comparison": rng.choice(["eq", "ne"]),
            "comparator": "^HGNC|T2",
            "regex": True,
        }
    column, comparisons, comparator = rng.choice(options)
    return {"column": column, "comparison": rng.choice(comparisons), "comparator": comparator}


def random_section(rng):
    """Row 0 is left out, since Tablassert cannot compare a header as a number."""
    source = {"reindex": [random_entry(rng) for _ in range(rng.randrange(3))]}
    if rng.random() < 0.3:
        return {"source": {**source, "rows": rng.choices(range(1, ROWS), k=12)}}
    return {"source": {**source, "row_slice": [rng.randint(1, 5), rng.choice(["auto", 20, 99])]}}


def their_rows(section):
    operations = lib.Tcode.model_validate({**section, "store": "unused"})
    (read, arguments), *steps = operations.clean(operations._source_ops())
    table = read(*arguments)
    for step, arguments in steps:
        if step.__name__.startswith(("crop", "pick", "reindex")):
            table = step(table, *arguments)
    return table.collect()["column_1"].to_list()


@pytest.mark.parametrize("kind", ["text", "excel", "parquet"])
@pytest.mark.parametrize("seed", range(25))
def test_same_rows(kind, seed):
    rng = random.Random(seed)
    source = {"kind": kind, "url": ["https://a.example/t"], **write_source(kind, rng)}
    source["reindex"] = [random_entry(rng) for _ in range(rng.randrange(2))]
    job = {"template": {"source": source, **GRAPH_KEYS}, "sections": [random_section(rng) for _ in range(8)]}
    ingests.to_yaml(Path("job.yaml"), job)
    ours = [pq.read_table(report.output).column(0).to_pylist() for report in cj.run("job.yaml")]
    sections = ingests.to_sections(ingests.from_yaml(Path("job.yaml")), Path("job.yaml"))
    assert ours == [their_rows(section) for section in sections]
