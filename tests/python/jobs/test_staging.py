"""Joins of text on a cluster, against the same commands without one."""

import datetime as dt
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.files.columnar_reader import ColumnarFile

ORDERS = """id,zip,amount,ip,day,code,n
1,007,"$1,200.00",10.0.0.7,Jan-2024,12,1
2,7,$9.50,10.0.1.9,Mar-2024,n/a,NA
3,02134,(40.00),2001:db8::1,,120,3
4,,$20,,Feb-2024,012,4
"""
RATES = """zip,lo,hi,first,last,code,n,name
007,0,10,10.0.0.0,10.0.0.255,12,1,a
2134,10,inf,10.0.1.0,10.0.1.255,n/a,NA,b
009,-100,0,2001:db8::,2001:db8::ff,5,9,c
"""


@pytest.fixture(autouse=True)
def tables(put):
    put("orders.csv", ORDERS)
    put("rates.csv", RATES)
    typed = {"id": [2, 4, 9], "zip": [7, 2134, 5], "since": [dt.date(2024, 2, 1)] * 3, "note": list("xyz")}
    Path("typed").mkdir()
    for part in range(2):  # two partitions, so that the join shuffles
        pq.write_table(pa.table(typed)[2 * part :][:2], f"typed/{part}.parquet")


@pytest.mark.parametrize(
    "command",
    [
        "join orders.csv rates.csv --on 'l.amount between r.lo and r.hi' --how left",
        "join orders.csv rates.csv --on 'l.IP between r.first and r.last' --select id,ip,name",
        "join orders.csv rates.csv --on \"l.ip > '10.0.0.9' and l.ip >= r.first\" "
        "--keep 'largest(r.lo, r.name asc)'",
        "join orders.csv rates.csv --by code --missing n/a --how outer",
        "join orders.csv rates.csv --by n --how outer --indicator",
        "join orders.csv rates.csv --by zip --type zip=integer --how right",
        "join orders.csv rates.csv --by zip --how anti",
        "join orders.csv rates.csv --on \"l.zip like '0%' and l.zip < r.zip\" --add 'twice=2 * l.amount'",
        "join orders.csv rates.csv --on 'starts_with(l.id, r.n)' --right-columns name=rate,n",
        "join orders.csv rates.csv --keep 'nearest(l.amount, r.lo)' --left-where 'id > $n' --param n=1",
        "join orders.csv typed --by zip --how outer",
        "join orders.csv typed --by id --how outer --positions",
        "join typed orders.csv --by id --on 'r.day >= l.since' --how left --left-columns note",
        "agg typed orders.csv --on 'r.day >= l.since' --agg 'total=sum(amount)' --agg 'one=first(code)'",
        "agg orders.csv rates.csv --on 'l.amount >= r.lo' --missing n/a --agg 'codes=count(code)'",
        "filter orders.csv --column zip --in rates.csv --list-column zip --type zip=integer",
    ],
)
def test_cells_and_matches_as_without_a_cluster(command, cli, scheduler):
    expected, got = cli(f"{command} -q"), cli(f"{command} -q --scheduler {scheduler}")
    assert (got.status, expected.status) == (0, 0), got.err + expected.err
    (header, *rows), (expected_header, *expected_rows) = got.out.splitlines(), expected.out.splitlines()
    assert expected_rows
    assert (header, sorted(rows)) == (expected_header, sorted(expected_rows))


def test_types_as_without_a_cluster(cli, scheduler):
    command = (
        "join orders.csv rates.csv --by id=code --on 'l.amount > r.lo' --how left --type amount=decimal -o"
    )
    assert cli(f"{command} local.parquet").status == 0
    assert cli(f"{command} cluster.parquet --scheduler {scheduler}").status == 0
    assert pq.read_table("cluster.parquet") == pq.read_table("local.parquet")


def test_a_pick_of_addresses_is_refused(cli, scheduler):
    done = cli(f"agg typed orders.csv --by id --agg 'top=max(ip)' --scheduler {scheduler}")
    assert "[type-unsupported]" in done.err


def test_workers_read_only_the_columns_that_are_needed(cli, scheduler, monkeypatch):
    read, batches = set(), ColumnarFile.batches

    def spy(self, columns, row_groups):
        read.update(self.schema.names[column] for column in columns if self.label.startswith("typed"))
        return batches(self, columns, row_groups)

    monkeypatch.setattr(ColumnarFile, "batches", spy)
    done = cli(f"join typed typed --by id --select note_right -q --scheduler {scheduler}")
    assert (sorted(done.out.split()), read) == (["note_right", "x", "y", "z"], {"id", "note"})
