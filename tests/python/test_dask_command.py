"""--workers and --scheduler against the same commands without them."""

import datetime as dt
import gzip
import shlex
import socket
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.cli import main
from condjoin.cli.cluster import LOOPBACK

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

JOIN = ["--on", "l.t between r.t and r.t + 9", "--by", "k", "--how", "outer", "--positions", "--indicator"]
AGG = ["--on", "r.t < l.t", "--agg", "n=count", "--agg", "total=sum(r.price)", "--agg", "top=max(name)"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Each side as one file and as a folder of three."""
    monkeypatch.chdir(tmp_path)
    for seed, side in enumerate(("left", "right")):
        random = np.random.default_rng(seed)
        t = random.integers(0, 500, 300).tolist()
        table = pa.table(
            {
                "t": t,
                "k": pa.array([v % 3 or None for v in t], pa.int16()),
                "big": [2**62 + v if v % 7 else None for v in t],
                "price": pa.array([Decimal(v) / 100 for v in t], pa.decimal128(9, 2)),
                "name": [f"n{v}" for v in t],
                "day": [dt.date(2024, 1, 1 + v % 28) for v in t],
                "tags": [[v] * (v % 3) for v in t],
                "kind": pa.array([f"k{v % 5}" for v in t]).dictionary_encode(),
            }
        )
        pq.write_table(table, f"{side}.parquet")
        (tmp_path / side).mkdir()
        for part in range(3):
            pq.write_table(table[100 * part : 100 * part + 100], f"{side}/{part}.parquet")


def assert_as_without_cluster(output, command, *arguments):
    assert main([command, "left.parquet", "right.parquet", *arguments, "-o", "expected.parquet", "-q"]) == 0
    got, expected = pq.read_table(output), pq.read_table("expected.parquet")
    plain = [[getattr(kind, "value_type", kind) for kind in t.schema.types] for t in (got, expected)]
    assert (got.column_names, plain[0]) == (expected.column_names, plain[1])
    assert sorted(map(repr, got.to_pylist())) == sorted(map(repr, expected.to_pylist()))


def test_workers_on_this_machine(tmp_path):
    command = [sys.executable, "-m", "condjoin", "join", "left", "right", *JOIN, "--workers", "2"]
    done = subprocess.run([*command, "-o", "out.parquet"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        0,
        f"{len(pq.read_table('out.parquet')):,} rows out -> out.parquet\n",
    )
    assert_as_without_cluster("out.parquet", "join", *JOIN)
    assert not list(tmp_path.glob(".*"))


def test_a_running_scheduler(tmp_path, capsys):
    settings = {"n_workers": 1, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(**settings, **LOOPBACK) as cluster:
        there = ["--scheduler", cluster.scheduler_address]
        assert main(["agg", "left", "right", *AGG, *there, "-o", "totals"]) == 0
        assert_as_without_cluster("totals", "agg", *AGG)
        narrow = [*JOIN, "--select", "big_right,kind", "--max-rows", "9999"]
        assert main(["join", "left", "right.parquet", *narrow, *there, "-o", "narrow.parquet"]) == 0
        assert_as_without_cluster("narrow.parquet", "join", *narrow)
        assert main(["join", "left", "right", *JOIN, "--validate", "1:1", *there, "-o", "never"]) == 1
    assert "[validation-failed]" in capsys.readouterr().err
    assert not [*tmp_path.glob(".*"), *tmp_path.glob("never")]


@pytest.mark.parametrize(
    "command",
    [
        "join orders.csv.gz rates.json --on 'l.AMOUNT between r.lo and r.Hi' --by Zip --select ID,zip,rate",
        "agg left orders.csv.gz --on 'l.T < r.amount' --right-where 'id > 1' --agg 'n=sum(ID)' --select t,n",
        "filter left --column NAME --in names.txt --where 't > 5' --select name,big",
        "filter orders.csv.gz --column zip --not-in names.txt",
    ],
)
def test_formats_and_names_as_without_a_cluster(command, tmp_path, capfd):
    (tmp_path / "orders.csv.gz").write_bytes(
        gzip.compress(b"id,zip,amount\n1,007,9.50\n2,7,$100\n3,007,20\n")
    )
    (tmp_path / "rates.json").write_text('[{"zip": "007", "lo": 2, "hi": 10, "rate": "a"}]')
    (tmp_path / "names.txt").write_text("7\n" + "".join(f"n{v}\n" for v in range(50)))
    assert main([*shlex.split(command), "-q"]) == 0
    expected = capfd.readouterr().out.splitlines()
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        assert main([*shlex.split(command), "--scheduler", cluster.scheduler_address]) == 0
    assert len(expected) > 1
    assert sorted(capfd.readouterr().out.splitlines()) == sorted(expected)


def test_a_scheduler_that_does_not_answer(capsys):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["join", "left", "right", "--by", "k", "--scheduler", address, "-o", "out"]) == 1
    assert "[cluster-unreachable]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        ("output-replaces-input", "left right -o left/out.parquet"),
        ("output-replaces-input", "left right.parquet -o right.parquet"),
        ("output-replaces-input", "left right -o right"),
        ("option-invalid", "left right -o out --workers 0"),
        ("config-value-invalid", "left right -o out --max-rows many"),
        ("column-missing", "left right -o out --select nope"),
        ("source-file-unreadable", "left nowhere -o out"),
        ("source-file-unreadable", "left empty -o out"),
    ],
)
def test_mistakes_are_found_before_any_worker_starts(code, arguments, tmp_path, capsys, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.delattr(distributed, "LocalCluster")
    assert main(["join", "--by", "k", "--workers", "2", *arguments.split()]) == 2
    assert f"[{code}]" in capsys.readouterr().err


def test_explain_names_the_plan(capsys):
    assert main(["join", "left", "right", "--by", "k", "--workers", "2", "--explain"]) == 0
    assert capsys.readouterr().out == "3 left and 3 right partitions: shuffle both sides into 6 shards\n"
