"""Skipping row groups, and streaming the right side, against the same jobs on Arrow files and in memory."""

import datetime as dt
import subprocess
import sys
from pathlib import Path

import condjoin as cj
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from condjoin.files.inputs import Inputs

GROUP_ROWS, GROUPS = 10, 12


@pytest.fixture
def parts_read(monkeypatch):
    """For each pass over a source, the row groups that were asked for, or None for all."""
    asked, open_tables = [], Inputs.open_tables

    def spy(self, source, columns, parts):
        asked.append((source.path, parts))
        return open_tables(self, source, columns, parts)

    monkeypatch.setattr(Inputs, "open_tables", spy)
    return asked


@pytest.fixture
def ordered():
    """A folder in order, with nulls, NaN and a file without statistics, and its rows as one Arrow file."""
    n = range(GROUP_ROWS * GROUPS)
    table = pa.table(
        {
            "i": [None if v % 7 == 0 or 30 <= v < 40 else v for v in n],
            "x": [float("nan") if v % 10 == 0 else v / 2 for v in n],
            "s": [f"id{v:03}" for v in n],
            "digits": [str(v) for v in n],
            "day": [dt.date(2024, 1, 1) + dt.timedelta(v) for v in n],
        }
    )
    for part in range(3):
        Path(f"t/p={part}").mkdir(parents=True)
        pq.write_table(
            table[40 * part :][:40], f"t/p={part}/a.parquet", GROUP_ROWS, write_statistics=part != 2
        )
    pyarrow.feather.write_feather(table.append_column("p", pa.array(v // 40 for v in n)), "t.arrow")
    pq.write_table(
        pa.table({"lo": [11, 55, None], "hi": [13, 61, 5], "name": ["id012", "id056", None]}), "r.parquet"
    )
    Path("numbers.txt").write_text("12\n56\n007\n")
    Path("names.txt").write_text("id012\nid100\nid999\n")


@pytest.mark.parametrize(
    ("command", "skips"),
    [
        ("filter {} --column i --in numbers.txt", True),
        ("filter {} --column s --in names.txt", True),
        ("filter {} --column i --not-in numbers.txt", False),
        ("filter {} --where 'x >= 30 and x < 50.5'", True),
        ("filter {} --where 'x > 1000'", True),
        ("filter {} --where 'p == 1'", True),
        ("filter {} --where 'i in (12, 56) or i > 200'", False),
        ("filter {} --where 'i in (12, 56)'", True),
        ("filter {} --where 'i < 3 or i is null'", False),
        ("filter {} --where \"day < '2024-01-05' or s == 'id061'\"", True),
        ("filter {} --where 'digits < 12'", False),
        ("filter {} --where 'x != 3'", False),
        ("join {} r.parquet --on 'l.i between r.lo and r.hi'", True),
        ("join {} r.parquet --on 'l.x > r.lo - 1 and l.x < r.hi' --how right", True),
        ("join {} r.parquet --by s=name --how semi", True),
        ("join {} r.parquet --by i=lo --nulls-equal", False),
        ("join {} r.parquet --by i=lo --how left", False),
        ("join {} r.parquet --by i=lo --how anti", False),
        ("join {} r.parquet --by i=lo --positions", False),
        ("join {} r.parquet --by digits=lo", False),
    ],
)
@pytest.mark.usefixtures("ordered")
def test_skipping_changes_neither_rows_nor_summary(command, skips, cli, parts_read):
    expected = cli(command.format("t.arrow"))
    assert expected.status == 0
    assert cli(command.format("t")) == expected
    assert any(parts is not None for path, parts in parts_read if path == "t") == skips


@pytest.mark.usefixtures("ordered")
def test_a_list_outside_every_range_still_gets_its_warning(cli):
    assert (
        'The list has "12", and the column has "id000"' in cli("filter t/p=0 --column s --in numbers.txt").err
    )


@pytest.mark.usefixtures("ordered")
def test_a_message_counts_the_rows_that_were_skipped(run_section, parts_read):
    entries = [
        {"name": "i", "comparison": "join", "comparator": ["12", "57"]},
        {"name": "s", "comparison": "ne", "comparator": "id012"},
        {"name": "s", "comparison": "lt", "comparator": 5},
    ]
    with pytest.raises(cj.Error, match="Row 57 "):
        run_section({"local": "t", "reindex": entries})
    assert parts_read[-1] == ("t", [1, 3, 5, 8, 9, 10, 11])


@pytest.mark.parametrize(
    "join",
    [
        {"on": "r.t between l.t and l.t + 3"},
        {"on": "r.t between l.t and l.t + 30", "by": "k", "how": "left"},
        {"on": "r.t <= l.t", "by": "k", "keep": "largest(r.t)", "how": "left"},
        {"on": "r.t > l.t", "keep": "last", "positions": True, "how": "left"},
        {"on": "r.t between l.t and l.t + 30", "by": "k", "how": "outer", "positions": True},
        {"by": "t", "how": "right", "indicator": True},
        {"on": "r.row == l.t", "how": "left", "validate": "1:1"},
        {"on": "r.t <= l.t", "keep": "largest(r.t)", "k": 3, "ties": "all", "add": {"gap": "l.t - r.row"}},
        {"by": "k", "keep": "first", "reuse": False},
        {"by": "k", "keep": "nearest(l.t, r.t)", "reuse": False},
        {"by": "k", "keep": "nearest(l.t, r.t)"},
        {"on": "r.t > l.t + 90000", "how": "semi"},
        {"on": "r.t > l.t + 90000", "how": "anti"},
        {"on": "r.t between l.t and l.t + 300", "aggs": {"n": "count", "total": "sum(row)"}},
    ],
)
def test_a_streamed_right_side_gives_the_same_rows_in_order(join, run_section, monkeypatch, parts_read):
    random, rows = np.random.default_rng(5), 300_000
    left = pa.table({"t": random.integers(-50, 100_000, 40), "k": random.integers(0, 6, 40)})
    right = pa.table(
        {"t": random.integers(0, 100_000, rows), "k": np.arange(rows) % 5, "row": np.arange(rows)}
    )
    pq.write_table(left, "l.parquet")
    pq.write_table(right, "r.parquet", 50_000)
    monkeypatch.setattr(
        Inputs, "estimated_bytes", lambda self, source: 1 << 30 * (source.path == "r.parquet")
    )
    run_section("l.parquet", "out.parquet", joins=[{"with": "r.parquet", **join}])
    assert [path for path, _ in parts_read[:3]] == ["l.parquet", "r.parquet", "l.parquet"]
    expected = (cj.join_agg if "aggs" in join else cj.join)(left, right, **join)
    assert pq.read_table("out.parquet").to_pydict() == expected.to_pydict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--validate 1:m", "Right row 3 "),
        ("--validate m:1", "Left row 2 "),
        ("--validate m:1 --keep first", "Left row 2 "),
    ],
)
def test_validate_names_the_rows_of_a_streamed_right_side(options, message, cli, put, monkeypatch):
    put("l.csv", "k\n7\n7\n8\n")
    put("r.csv", "k\n1\n8\n2\n7\n8\n")
    assert message in cli(f"join l.csv r.csv --by k {options}").err
    monkeypatch.setattr(Inputs, "estimated_bytes", lambda self, source: 1 << 30 * (source.path == "r.csv"))
    assert message in cli(f"join l.csv r.csv --by k {options}").err


@pytest.mark.parametrize(("copies", "groups_read"), [(2, [1]), (200_000, None)])
def test_a_later_join_streams_its_right_side_unless_its_left_has_grown(
    copies, groups_read, run_section, monkeypatch, parts_read
):
    left = pa.table({"k": [1, 2, 3, 1, 2]})
    middle = pa.table({"k": np.arange(3 * copies) % 3, "t": np.arange(3 * copies) % 4 + 12})
    right = pa.table({"t": range(30), "v": range(100, 130)})
    for name, table in (("l", left), ("m", middle), ("r", right)):
        pq.write_table(table, f"{name}.parquet", GROUP_ROWS if name == "r" else None)
    monkeypatch.setattr(
        Inputs, "estimated_bytes", lambda self, source: 1 << 25 * (source.path == "r.parquet")
    )
    last = {"by": "t", "how": "left", "positions": True}
    joins = [{"with": "m.parquet", "by": "k"}, {"with": "r.parquet", **last}]
    run_section("l.parquet", "out.parquet", joins=joins)
    assert dict(parts_read)["r.parquet"] == groups_read
    assert pq.read_table("out.parquet") == cj.join(cj.join(left, middle, by="k"), right, **last)


def test_a_streamed_right_side_of_text_keeps_its_cells(cli, put, monkeypatch):
    put("l.csv", "k,a\n007,x\nNA,y\n5,z\n")
    put("r.csv", "k,b\n1,p\nNA,q\n007,r\n2,s\n9,t\n")
    command = "join l.csv r.csv --by k --how outer --positions --right-where \"b != 's'\""
    held = cli(command)
    monkeypatch.setattr(Inputs, "estimated_bytes", lambda self, source: 1 << 30 * (source.path == "r.csv"))
    assert (cli(command), held.out.count("\n")) == (held, 7)


@pytest.mark.heavy
@pytest.mark.parametrize("how", [["--on", "r.t == l.t"], ["--on", "r.t <= l.t", "--keep", "largest(r.t)"]])
def test_a_large_right_side_streams_in_little_memory(how):
    rows, step = 40_000_000, 1_000_000
    pq.write_table(pa.table({"t": np.arange(1000) * 40_000}), "l.parquet")
    with pq.ParquetWriter(
        "r.parquet", pa.schema({"t": pa.int64(), "v": pa.int64()}), use_dictionary=False
    ) as writer:
        for first in range(0, rows, step):
            numbers = np.arange(first, first + step)
            writer.write_table(pa.table({"t": numbers * 7 % rows, "v": numbers}))
    command = ["join", "l.parquet", "r.parquet", *how, "-o", "out.parquet"]
    script = f"from condjoin.cli import main; main({command}); print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert pq.read_table("out.parquet")["t_right"].to_pylist() == list(range(0, rows, 40_000))
    assert int(status[status.index("VmHWM:") + 1]) < 300 << 10


def test_rows_that_do_not_fit_name_workers(cli, put, monkeypatch):
    def exhausted(*given):
        raise MemoryError

    monkeypatch.setattr(Inputs, "open_text", exhausted)
    message = cli(f"join {put('l.csv', 'k')} l.csv --by k").err
    assert "[out-of-memory]" in message
    assert "--workers" in message


def test_a_parquet_filter_imports_no_slow_module_that_it_can_do_without(put):
    pq.write_table(pa.table({"k": range(100)}), "t.parquet", GROUP_ROWS)
    command = ["filter", "t.parquet", "--column", "k", "--in", put("ids.txt", "5"), "-o", "out.parquet"]
    script = f"import sys; from condjoin.cli import main; main({command}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert pq.read_table("out.parquet").num_rows == 1
    assert not loaded & {"pandas", "pyarrow.compute", "pyarrow.dataset", "rich", "http.client"}


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow", "out.xlsx", "out.csv.zst"])
def test_the_command_does_without_numpy_and_pandas(output, cli, put):
    table = pa.table(
        {
            "k": range(100),
            "share": [k / 7 for k in range(100)],
            "at": pa.array(range(100), pa.timestamp("ns")),
            "size": pa.DictionaryArray.from_arrays([0, 1] * 50, ["S", "L"], ordered=True),
        }
    )
    for day, columns in (("2024-01-01", table), ("2024-01-02", table.drop_columns("at"))):
        Path(f"t/day={day}").mkdir(parents=True)
        pq.write_table(columns, f"t/day={day}/a.parquet", GROUP_ROWS, use_deprecated_int96_timestamps=True)
    command = ["filter", "t", "--column", "k", "--in", put("ids.txt", "5"), "--where", "share<3", "-o"]
    done = subprocess.run(
        [sys.executable, "-vm", "condjoin", *command, output], capture_output=True, check=True
    )
    assert b"import 'pyarrow'" in done.stderr
    assert b"import 'numpy'" not in done.stderr
    assert cli(" ".join([*command, f"with-{output}"])).status == 0
    without, expected = (cli(f"filter {name} --where k>0").out for name in (output, f"with-{output}"))
    assert (without, without.count("\n")) == (expected, 3)


@pytest.mark.parametrize(
    "options",
    ["--keep 'smallest(abs(l.x - r.x))'", "--on 'l.x < r.x' --keep random --seed 1"],
)
def test_joins_that_need_all_of_a_large_right_side(options, cli, put, monkeypatch):
    put("l.csv", "x\n5\n")
    put("r.csv", "x\n1\n4\n6\n7\n8\n9\n")
    command = f"join l.csv r.csv {options}"
    held = cli(command)
    monkeypatch.setattr(Inputs, "estimated_bytes", lambda self, source: 1 << 30 * (source.path == "r.csv"))
    assert (cli(command), held.status) == (held, 0)
