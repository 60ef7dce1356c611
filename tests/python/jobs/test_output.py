"""Text output, and what fails a run before it replaces an output."""

import datetime as dt
import gzip
import json
import os
from pathlib import Path

import condjoin as cj
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.jobs.runner import load, run_job


def save(**columns):
    pq.write_table(pa.table(columns), "a.parquet")
    return "a.parquet"


def test_time_keeps_its_fraction(run_section):
    nanos = pa.array([34215_000000001, 34215_000000000], pa.time64("ns"))
    millis = pa.array([dt.time(9, 30, 15, 250000), None], pa.time32("ms"))
    source = save(nanos=nanos, millis=millis, nested=pa.ListArray.from_arrays([0, 1, 1], millis))
    run_section(source)
    assert Path("out.csv").read_text().splitlines()[1:] == [
        '09:30:15.000000001,09:30:15.25,"[""09:30:15.25""]"',
        "09:30:15,,[]",
    ]
    run_section(source, "out.xlsx")
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[1][:2] == (
        "09:30:15.000000001",
        dt.time(9, 30, 15, 250000),
    )


def test_zoned_time_is_the_same_instant_when_read_back(run_section):
    instants = [dt.datetime(year, 1, 1, 12, tzinfo=dt.timezone.utc) for year in (1880, 2024)]
    run_section(save(t=pa.array(instants, pa.timestamp("ms", "America/New_York"))))
    assert [
        dt.datetime.fromisoformat(line) for line in Path("out.csv").read_text().splitlines()[1:]
    ] == instants


def test_tsv_quotes_only_what_it_must(run_section):
    cells = ['id "G1";', "a,b", '"first', "a\tb", "a\nb", "", None]
    run_section(save(n=range(7), text=cells), "out.tsv")
    written = 'n\ttext\n0\tid "G1";\n1\ta,b\n2\t"""first"\n3\t"a\tb"\n4\t"a\nb"\n5\t""\n6\t\n'
    assert Path("out.tsv").read_text() == written
    run_section({"local": "out.tsv", "header": True}, "back.parquet")
    assert pq.read_table("back.parquet")["text"].to_pylist() == cells


def test_null_rows_of_one_column_survive(run_section):
    cells = [None, 1, None, 3, None]
    run_section(save(x=cells))
    run_section({"local": "out.csv", "header": True}, "back.parquet")
    assert pq.read_table("back.parquet")["x"].to_pylist() == cells


GENOME_FILES = {
    "a.gtf": '#!genome-build x\nchr1\tsrc\tgene\t10\t90\t.\t+\t.\t"odd" gene_id "G1";\n',
    "a.bed": "chr1\t10\t90\n",
    "a.vcf": "##fileformat=VCFv4.3\n" + "##contig=<ID=1>\n" * 9000 + "#CHROM\tPOS\tID\n1\t10\t.\n",
}


@pytest.mark.parametrize("name", GENOME_FILES)
def test_genome_file_comes_out_as_it_went_in(name, put, cli):
    put(name, GENOME_FILES[name])
    put("job.yaml", json.dumps({"template": {"source": name, "output": "out" + name}}))
    assert cli("run job.yaml").status == 0
    assert Path("out" + name).read_text() == GENOME_FILES[name]


def test_genome_file_cannot_hold_a_tab(run_section):
    with pytest.raises(cj.Error, match="has a tab or a line break"):
        run_section(save(name=["a\tb"]), "out.bed")


def test_gzip_output_is_the_same_every_time(put, run_section):
    run_section(put("a.csv", "a,1\n"), "one.csv.gz")
    run_section({"local": "a.csv", "row_slice": [0, 1]}, "two.csv.gz")
    assert Path("one.csv.gz").read_bytes() == Path("two.csv.gz").read_bytes()
    assert gzip.decompress(Path("one.csv.gz").read_bytes()) == b"a,1\n"


CHANGES = {
    "emptied": lambda path: os.truncate(path, 0),
    "cut in a row": lambda path: os.truncate(path, 13),
    "appended to": lambda path: Path(path).write_bytes(Path(path).read_bytes() * 2),
    "deleted": os.unlink,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_input_that_changes_fails_the_run(name, change, put):
    put(name, '{"a": "first"}\n' * 3)
    put("out.csv", "previous\n")
    job = load(put("job.yaml", json.dumps({"template": {"source": name, "output": "out.csv"}})))
    changes = [CHANGES[change]]
    with pytest.raises(cj.Error, match="source-changed"):
        run_job(job, False, progress=lambda label, share: changes and changes.pop()(name))
    assert Path("out.csv").read_text() == "previous\n"


def test_control_characters_in_messages_are_escaped(cli):
    with pytest.raises(cj.Error) as caught:
        cj.count(pa.table({"\x1b[2J\u202e": [1]}), pa.table({"a": [1]}), "l.missing < r.a")
    assert r"\x1b[2J\u202e" in str(caught.value) and r"\x1b[2J" in caught.value.detail
    assert r"\x1b[2J" in cli("cache info '\x1b[2J'").err
