import io
import os
import pty
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from condjoin.cli import display
from condjoin.testing import forced


@pytest.fixture(autouse=True)
def files(folder, put):
    put("l.csv", "id,x\n007,5\n008,15\n009,25\n")
    put("r.csv", "lo,hi,amount\n0,20,1\n10,20,2\n")
    put("ids.txt", "\ufeff007\r\n\r\n009\r\nnever")


ON = "l.csv r.csv --on 'l.x between r.lo and r.hi'"


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        (f"join {ON} --select id,amount", "id,amount 007,1 008,1 008,2"),
        (
            f"join {ON} --keep last --how left --indicator --select amount,_merge",
            "amount,_merge 1,both 2,both ,left_only",
        ),
        (f"agg {ON} --agg n=count --agg 'spend=sum(amount)'", "id,x,n,spend 007,5,1,1 008,15,2,3 009,25,0,0"),
        ("join l.csv l.csv --by id=x --type l.id=text --how anti --select id", "id 007 008 009"),
        ("filter l.csv --column id --in ids.txt", "id,x 007,5 009,25"),
        ("filter l.csv --column id --not-in ids.txt --format ndjson", '{"id":"008","x":15}'),
        ("filter l.csv --column x --in l.csv --list-column x --select x", "x 5 15 25"),
    ],
)
def test_command(command, rows, cli):
    result = cli(command)
    assert (result.status, result.out.split()) == (0, rows.split()), result.err


def test_summary_goes_to_standard_error(cli):
    result = cli("filter l.csv --column id --in ids.txt -o new/out.tsv")
    assert result.err.splitlines() == [
        "1 of 3 identifiers never seen in column id: 'never'",
        "3 rows in, 2 rows out -> new/out.tsv",
    ]
    assert (result.out, Path("new/out.tsv").read_text()) == ("", "id\tx\n007\t5\n009\t25\n")
    assert cli("filter l.csv --column id --in ids.txt -q").err == ""


@pytest.mark.parametrize(
    ("command", "status", "mention"),
    [
        ("join l.csv", 2, "required"),
        ("join l.csv r.csv", 2, "--on"),
        ("join l.csv r.csv --on 'l.x <'", 2, "condition-syntax"),
        ("join l.csv r.csv --on 'l.x < r.low'", 2, "Did you mean 'lo'"),
        ("join l.csv none.csv --by x", 2, "source-file-unreadable"),
        (f"join {ON} -o ./r.csv", 2, "output-replaces-input"),
        (f"join {ON} --type y=text", 2, "column-missing"),
        (f"join {ON} --encoding klingon", 2, "option-invalid"),
        (f"agg {ON} --agg count", 2, "NAME=VALUE"),
        (f"join {ON} --validate m:1", 1, "validation-failed"),
        (f"join {ON} --max-rows 2", 1, "result-too-large"),
        (f"join {ON} -o l.csv/out.csv", 1, "output-unwritable"),
        ("filter l.csv --column id --in /dev/null", 1, "comparison-membership-empty"),
        ("run none.yaml", 2, "source-file-unreadable"),
    ],
)
def test_exit_status(command, status, mention, cli):
    result = cli(command)
    assert result.status == status and mention in result.err


def test_check_and_explain_write_nothing(put, cli):
    put("job.yaml", "template: {source: {local: l.csv, url: [x]}, provenance: {}}")
    before = sorted(os.listdir())
    result = cli("check job.yaml --explain")
    assert "write job-1.parquet" in result.out and "is valid" in result.out
    assert result.err == "Ignored Tablassert's knowledge-graph keys: provenance, url.\n"
    assert "l.x >= r.lo" in cli(f"join {ON} --explain -o out.csv").out
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize("strategy", ["scan", "tree"])
def test_a_forced_strategy_reaches_the_joins_of_a_job(strategy, cli):
    with forced(strategy):
        assert f"strategy: {strategy}" in cli(f"join {ON} --explain").out


def test_output_keeps_the_permissions_of_the_file_that_it_replaces(put, cli):
    os.chmod(put("out.csv", "old"), 0o600)
    os.symlink("out.csv", "link.csv")
    assert cli(f"join {ON} -o link.csv").status == 0
    assert os.stat("out.csv").st_mode & 0o777 == 0o600 and Path("out.csv").read_text().startswith("id,")


def test_pipes(spawn):
    run = spawn("filter - --column id --in ids.txt --format parquet", stdin=subprocess.PIPE)
    written = run.communicate(Path("l.csv").read_bytes())[0]
    assert pq.read_table(io.BytesIO(written)).to_pydict() == {"id": ["007", "009"], "x": [5, 25]}


def test_reader_that_stops_early_is_no_error(put, spawn):
    with spawn(
        f"filter {put('big.csv', 'id' + chr(10) + ('007' + chr(10)) * 500_000)} --column id --in ids.txt"
    ) as run:
        assert run.stdout.readline() == b"id\n"
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


def test_terminal_gets_a_table_whose_cells_stay_text(put, spawn):
    put("a.csv", "id,note\n" + "007,[red]\x1b[2J\n" * 50)
    ours, theirs = pty.openpty()
    errors = spawn("filter a.csv --column id --in ids.txt", stdout=theirs).communicate()[1]
    shown = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    assert "[red]\\x1b[2J" in shown and "\x1b[2J" not in shown and b"Showing 40 of 50 rows" in errors


def write_wide(put, name, lead, middle):
    """One row, with the columns `middle` amid twenty others."""
    padding = [(f"{lead}_padding{number}", "some text") for number in range(20)]
    names, cells = zip(*padding[:10], *middle.items(), *padding[10:], strict=True)
    return put(name, f"{','.join(names)}\n{','.join(cells)}\n")


@pytest.mark.parametrize(
    ("command", "options", "in_view"),
    [
        ("join", "--on 'l.x between r.lo and r.hi'", "a_padding0 x lo hi b_padding19"),
        ("join", "--on 'l.x < r.x' --add 'gap=r.x - l.x' --add 'two=2 * l.x'", "x x_right gap two"),
        ("agg", "--on 'l.x > r.lo' --agg n=count --agg 'top=max(hi)' --agg 'low=min(hi)'", "x n top low"),
    ],
)
def test_a_wide_table_keeps_the_joined_columns_in_view(command, options, in_view, put, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    write_wide(put, "a.csv", "a", {"x": "5"})
    write_wide(put, "b.csv", "b", {"lo": "0", "hi": "9", "x": "7"})
    result = cli(f"{command} a.csv b.csv {options} --format table")
    header, _, row = result.out.splitlines()
    assert [name for name in header.split() if name in in_view.split()] == in_view.split()
    assert "..." in header and "…" not in result.out and len(header) == len(row) <= 80
    assert "columns. Use -o or a pipe for all." in result.err


def test_a_table_that_fits_is_shown_whole(put, cli):
    result = cli(f"join {ON} --format table")
    assert result.out.split()[:5] == ["id", "x", "lo", "hi", "amount"] and "Showing" not in result.err
    put("one.csv", "id\n1\n\n2\n")
    assert len(cli("filter one.csv --where 'id is null or id > 0' --format table").out.splitlines()) == 5


def test_slow_run_shows_progress(cli, monkeypatch):
    monkeypatch.setattr(display, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    result = cli(f"join {ON}")
    assert ".csv" in result.err and "%" in result.err and result.out.startswith("id,x")


def test_completion(cli):
    assert "--not-in" in cli("completion bash").out


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "pyarrow numpy"),
        ("filter l.csv --column id --in ids.txt", "pyarrow numpy"),
        ("join l.csv l.csv --by id -o o.parquet", ""),
    ],
)
def test_imports_little(command, unwanted, spawn):
    run = spawn(command, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in run.communicate()[1].decode().splitlines()}
    assert run.returncode == 0 and "argparse" in imported
    assert not imported & {"pandas", "polars", "rich", "dask", *unwanted.split()}
