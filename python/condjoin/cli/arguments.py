"""The commands' arguments and help."""

from __future__ import annotations

import argparse
import os
from typing import Any, NoReturn

import condjoin
from condjoin import _core
from condjoin.errors import printable

# The source keys that `join`, `agg` and `filter` take for their files.
READING = {
    "kind": ("KIND", "text, excel, parquet, ipc or ndjson (default: by extension)"),
    "delimiter": ("CHAR", "of a text file, such as ';' or tab (default: detected)"),
    "encoding": ("NAME", "of a text file, such as cp1252 or utf-16 (default: utf-8)"),
    "compression": ("NAME", "gzip, zstd, bz2, xz, zip or none (default: by extension)"),
    "quote": ("HOW", "none if quotes are part of the cells, or double if they enclose cells"),
    "sheet": ("NAME", "of a workbook (default: Sheet1, else the first that is visible)"),
    "skip": ("N", "rows above the header (default: detected)"),
    "decimal": ("MARK", "point or comma, where 1,234 could be either"),
    "dates": ("ORDER", "day-first or month-first, where 03/04/2024 could be either"),
    "first_year": ("YEAR", "the earliest year that two digits stand for, such as 1930"),
}
# Those that may be repeated.
READING_LISTS = {
    "where": ("CONDITION", "keep only these rows, such as those with day != 'Total'"),
    "missing": ("A,B", "more words that mean a missing value"),
    "fill_down": ("A,B", "columns whose blank cells repeat the cell above"),
}
_FILE_NAMES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes the arguments as they were given."""
        words = (_core.without_secrets(os.fsencode(word)) for word in message.split(" "))
        super().error(printable(" ".join(words)))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="condjoin",
        description="Join files on ranges and inequalities, and filter them by lists of identifiers.\n"
        "Reads and writes CSV, TSV, Excel, Parquet, Arrow and NDJSON.",
        epilog=_examples(
            'join orders.csv rates.xlsx --on "l.weight between r.lo and r.hi" -o priced.csv',
            "filter genes.tsv --column id --in wanted.txt",
            "help join",
            "help column-missing",
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"condjoin {condjoin.__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")

    def add(name: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            epilog=_examples(*(f"{name} {example}" for example in examples)),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    _join_arguments(
        add(
            "join",
            "pair the rows of two files that meet conditions",
            'orders.csv rates.csv --on "l.weight >= r.lo and l.weight < r.hi" --how left',
            'trades.parquet quotes.parquet --by symbol --on "r.t <= l.t" --keep "largest(r.t)" '
            "-o out.parquet",
        )
    )
    _agg_arguments(
        add(
            "agg",
            "add counts and sums of each left row's matches",
            'tx.csv tx.csv --by customer --on "r.day > l.day - 30d and r.day <= l.day" --agg '
            '"spend=sum(amount)"',
        )
    )
    _filter_arguments(
        add(
            "filter",
            "keep the rows that meet a condition, or whose cell is in a list",
            "results.csv --where 'p < $limit' --param limit=0.05",
            "genes.tsv --column id --in wanted.txt -o wanted.xlsx",
            "- --column email --not-in optouts.csv --list-column email < people.csv",
        )
    )
    run = add("run", "run a job file", "job.yaml --out-dir results")
    check = add("check", "validate a job file without reading its data", "job.yaml --explain")
    for command in (run, check):
        _path(command, "job", help="a YAML file")
        _path(command, "--out-dir", default="", metavar="D", help="where relative outputs go")
        _parameter_argument(command)
    run.add_argument("--no-cache", action="store_true", help="neither use nor fill the run cache")
    run.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")
    check.add_argument("--explain", action="store_true", help="print each section's steps")
    add("cache", "show or empty the run cache", "info").add_argument("action", choices=["info", "clear"])
    completion = add("completion", "print a shell's completion script", "bash >> ~/.bash_completion")
    completion.add_argument("shell", choices=list(_FILE_NAMES))
    add("help", "explain a command or an error code", "join", "column-missing").add_argument(
        "topic", nargs="?", metavar="COMMAND|CODE", help="default: list the commands and the codes"
    )
    return parser


def _examples(*commands: str) -> str:
    return "examples:\n" + "\n".join(f"  condjoin {command}" for command in commands)


def _path(parser: Any, *names: str, **options: Any) -> None:
    parser.add_argument(*names, **options).complete = _FILE_NAMES


def _parameter_argument(parser: argparse.ArgumentParser) -> None:
    summary = "the value of $NAME in a condition; repeat a name to make a list"
    parser.add_argument("--param", action="append", metavar="NAME=VALUE", help=summary)


def _matching_arguments(parser: argparse.ArgumentParser) -> None:
    _path(parser, "left", help="a file, folder, pattern or URL, or - for standard input")
    _path(parser, "right", help="likewise; one side is streamed, and the other held in memory")
    many: dict[str, Any] = {"action": "append"}
    parser.add_argument("--on", metavar="CONDITIONS", help='such as "l.x >= r.lo and l.x < r.hi"', **many)
    parser.add_argument("--by", metavar="K", help="columns that must be equal: a,b or left=right", **many)
    parser.add_argument("--nulls-equal", action="store_true", help="missing equals missing under == and --by")


def _join_arguments(parser: argparse.ArgumentParser) -> None:
    _matching_arguments(parser)
    for name, kind, placeholder, summary in _core.join_options():
        flag = "--" + name.replace("_", "-")
        if kind == "flag":
            parser.add_argument(flag, action="store_true", help=summary)
        elif kind == "flag that is on":
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=summary)
        else:
            parser.add_argument(
                flag,
                action="append" if kind in ("names", "expressions") else "store",
                metavar=placeholder,
                help=summary,
            )
    _file_arguments(parser, has_right=True)
    _cluster_arguments(parser)


def _agg_arguments(parser: argparse.ArgumentParser) -> None:
    _matching_arguments(parser)
    functions = "count, sum(amount), median(price), sum(price * size) / sum(size) and so on; may be repeated"
    parser.add_argument("--agg", action="append", required=True, metavar="NAME=TEXT", help=functions)
    parser.add_argument("--how", help="left (default), or inner to drop rows without a match")
    _file_arguments(parser, has_right=True)
    _cluster_arguments(parser)


def _cluster_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "For joins in which neither side fits in memory, and to share out the work."
    either = parser.add_argument_group("cluster", summary).add_mutually_exclusive_group()
    either.add_argument("--workers", type=int, metavar="N", help="use this many Dask workers on this machine")
    either.add_argument("--scheduler", metavar="ADDRESS", help="use the Dask cluster at this address")


def _filter_arguments(parser: argparse.ArgumentParser) -> None:
    _path(parser, "left", metavar="file", help="a file, folder, pattern or URL, or - for standard input")
    parser.add_argument("--column", metavar="NAME", help="the column to look up")
    lists = parser.add_mutually_exclusive_group()
    _path(
        lists, "--in", dest="allowed", metavar="LIST", help="keep these: a file or URL, one identifier a line"
    )
    _path(lists, "--not-in", dest="denied", metavar="LIST", help="drop these")
    parser.add_argument("--list-column", metavar="NAME", help="the list is a table, and this its column")
    _file_arguments(parser, has_right=False)
    _cluster_arguments(parser)


def _file_arguments(parser: argparse.ArgumentParser, has_right: bool) -> None:
    _parameter_argument(parser)
    output = parser.add_argument_group("output")
    _path(
        output,
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help="default: CSV to a pipe, a table to a terminal",
    )
    output.add_argument("--format", help="csv, tsv, parquet, arrow, ndjson or xlsx (default: by extension)")
    output.add_argument("--select", action="append", metavar="A,B", help="write only these columns")
    output.add_argument("--explain", action="store_true", help="print the plan, and write nothing")
    output.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")
    both = "These apply to both files. For one file, write --left-sheet, --right-dates and so on."
    reading = parser.add_argument_group("reading", both if has_right else None)
    types = "text, number, integer, float, decimal, date, timestamp, time, duration or boolean"
    reading.add_argument("--type", action="append", metavar="COLUMN=TYPE", help=types)

    def add(key: str, summary: str, **options: Any) -> None:
        flag = key.replace("_", "-")
        reading.add_argument(f"--{flag}", help=summary, **options)
        for side in ("left", "right") if has_right else ():
            reading.add_argument(f"--{side}-{flag}", help=argparse.SUPPRESS, **options)

    add("no_header", "the first row is data, and the columns are A, B and so on", action="store_true")
    for key, (metavar, summary) in READING.items():
        add(key, summary, metavar=metavar)
    for key, (metavar, summary) in READING_LISTS.items():
        add(key, summary, metavar=metavar, action="append")
