"""Times file-to-file work beside DuckDB and polars, and prints a Markdown table.

    python -m benchmarks.files [--rows 5000000] [--runs 5] [--out table.md]

Each time is a whole process, start-up included. All engines write the same columns, and Snappy in Parquet.
Only condjoin has to keep the rows in order. The exit status is 1 if the answers differ.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from benchmarks import report

SEED = 20240115
GENES = 1_000_000
WIDE_COLUMNS, WIDE_GROUPS = 22, 40

DUCKDB = """
import duckdb
duckdb.sql("copy ({query}) to 'out.{format}'")
"""
POLARS = """
import polars as pl
events = pl.scan_{format}("events.{format}")
result = {query}
options = {{"compression": "snappy"}} if "{format}" == "parquet" else {{}}
{finish}
"""
POLARS_ENGINES = (
    'result.sink_{format}("out.{format}", **options)',
    'result.collect(engine="in-memory").write_{format}("out.{format}", **options)',
)
# For each workload: condjoin's arguments, DuckDB's query and polars' expression.
WORKLOADS = {
    "range join": (
        ["join", "events.{format}", "bands.{format}", "--on", "l.x >= r.lo and l.x < r.hi"],
        "select * from 'events.{format}' l join 'bands.{format}' r on l.x >= r.lo and l.x < r.hi",
        'events.join_where(pl.scan_{format}("bands.{format}"), pl.col.x >= pl.col.lo, pl.col.x < pl.col.hi)',
    ),
    "list filter": (
        ["filter", "events.{format}", "--column", "gene", "--in", "wanted.txt"],
        "select * from 'events.{format}' where gene in (from read_csv('wanted.txt', header = false))",
        'events.filter(pl.col.gene.is_in(pl.read_csv("wanted.txt", has_header=False).to_series().implode()))',
    ),
}
# These two are about what need not be read, so they have no CSV form.
PARQUET_WORKLOADS = {
    "parquet_few_columns": (
        [
            "join",
            "wide.parquet",
            "bands.parquet",
            "--on",
            "l.x >= r.lo and l.x < r.hi",
            "--select",
            "id,band",
        ],
        "select id, band from 'wide.parquet' l join 'bands.parquet' r on l.x >= r.lo and l.x < r.hi",
        'pl.scan_parquet("wide.parquet")'
        '.join_where(pl.scan_parquet("bands.parquet"), pl.col.x >= pl.col.lo, pl.col.x < pl.col.hi)'
        '.select("id", "band")',
    ),
    "parquet_few_rows": (
        ["filter", "wide.parquet", "--column", "id", "--in", "ids.txt"],
        "select * from 'wide.parquet' where id in (from read_csv('ids.txt', header = false))",
        'pl.scan_parquet("wide.parquet")'
        '.filter(pl.col.id.is_in(pl.read_csv("ids.txt", has_header=False).to_series().implode()))',
    ),
}
CASES = [
    *((workload, format) for workload in WORKLOADS for format in ("parquet", "csv")),
    *((workload, "parquet") for workload in PARQUET_WORKLOADS),
]


def write_wide_inputs(folder, events, rng):
    """Four fifths of the events with 22 columns in 40 row groups, and a list of ids from two of them."""
    group_rows = len(events["id"]) * 4 // 5 // WIDE_GROUPS
    wide = pl.DataFrame(events).head(group_rows * WIDE_GROUPS)
    fillers = {f"f{n}": rng.integers(0, 10**6, wide.height) for n in range(WIDE_COLUMNS - wide.width)}
    wide.hstack(pl.DataFrame(fillers)).write_parquet(
        folder / "wide.parquet", compression="snappy", row_group_size=group_rows
    )
    ids = WIDE_GROUPS // 2 * group_rows + rng.permutation(2 * group_rows)[:1000]
    (folder / "ids.txt").write_text("".join(f"{n}\n" for n in ids))


def write_inputs(folder, rows):
    """Each event falls in one band on average, and a tenth of them have a wanted gene."""
    rng = np.random.default_rng(SEED)
    bands = rows // 50
    starts = rng.integers(0, 10**9, bands)
    events = {
        "id": np.arange(rows),
        "gene": "HGNC:" + pl.Series(rng.integers(0, GENES, rows)).cast(pl.String),
        "x": rng.integers(0, 10**9, rows),
        "amount": rng.integers(0, 10**6, rows) / 100,
    }
    ranges = {
        "band": np.arange(bands),
        "lo": starts,
        "hi": starts + rng.integers(1, 2 * 10**9 // bands, bands),
    }
    for name, columns in (("events", events), ("bands", ranges)):
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")
        pl.DataFrame(columns).write_parquet(folder / f"{name}.parquet", compression="snappy")
    (folder / "wanted.txt").write_text("".join(f"HGNC:{n}\n" for n in rng.permutation(GENES)[: GENES // 10]))
    write_wide_inputs(folder, events, rng)


def commands(workload, format):
    """(engine, arguments of Python) for each way to do the work."""
    ours, sql, expression = (WORKLOADS | PARQUET_WORKLOADS)[workload]
    yield (
        "condjoin",
        ["-m", "condjoin", *(word.format(format=format) for word in ours), "-o", f"out.{format}"],
    )
    yield "DuckDB", ["-c", DUCKDB.format(query=sql.format(format=format), format=format)]
    for finish in POLARS_ENGINES:
        parts = {"query": expression.format(format=format), "finish": finish.format(format=format)}
        yield "polars", ["-c", POLARS.format(format=format, **parts)]


def run_once(arguments, folder, clock):
    # Every engine gets compiled bytecode, as an installation has.
    environment = {
        **os.environ,
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    start = clock()
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
    return clock() - start


def fingerprint(path):
    """The number of rows and a sum of their hashes, which ignores their order."""
    table = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path)
    return table.height, table.columns, table.hash_rows().sum()


def measure(workload, format, folder, options):
    """Each engine's median time in its best formulation, and the distinct answers."""
    ways, output = list(commands(workload, format)), folder / f"out.{format}"
    clock = (
        (lambda: os.times().children_user + os.times().children_system) if options.cpu else time.perf_counter
    )
    times, answers = [[] for _ in ways], set()
    for run in range(options.runs + 1):
        for (_, arguments), taken in zip(ways, times, strict=True):
            seconds = run_once(arguments, folder, clock)
            answers.add(repr(fingerprint(output))) if run == 0 else taken.append(seconds)
            output.unlink()
    best = {}
    for (engine, _), taken in zip(ways, times, strict=True):
        best[engine] = min(best.get(engine, float("inf")), statistics.median(taken))
    return best, answers


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=9, help="timed runs, after one that checks the answer")
    parser.add_argument("--cpu", action="store_true", help="measure processor time, for a busy machine")

    options = parser.parse_args()
    lines = [
        f"{options.rows:,} rows, {os.cpu_count()} cores, median {'processor ' * options.cpu}seconds of "
        f"{options.runs} whole processes.\n",
        f"| Workload | Files | condjoin | DuckDB {duckdb.__version__} | polars {pl.__version__} "
        "| Against the faster |",
        "|---|---|--:|--:|--:|--:|",
    ]
    status = 0
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name), options.rows)
        for workload, format in CASES:
            best, answers = measure(workload, format, Path(name), options)
            ratio = min(best["DuckDB"], best["polars"]) / best["condjoin"]
            verdict = f"{ratio:.1f}x" if len(answers) == 1 else "answers differ"
            status |= len(answers) != 1
            seconds = " | ".join(f"{value:.2f}" for value in best.values())
            lines.append(f"| {workload} | {format} | {seconds} | {verdict} |")
    print(table := "\n".join(lines))
    if options == parser.parse_args([]):
        report.rewrite("files", table, report.PAGE.with_stem("files"))
    return status


if __name__ == "__main__":
    sys.exit(main())
