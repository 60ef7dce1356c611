"""Random joins against the oracle, and a share of them against DuckDB too.

    python tests/python/differential.py --cases 1000000 --seed 1

Case numbers run from --start, and each is drawn from the seed and its number alone.
"""

import argparse
import faulthandler
import functools
import sys
import time
from dataclasses import replace

import duckdb
import oracle
from join_cases import check
from join_generator import Generator
from key_types import STRING

DUCKDB_EVERY = 50


def draw(seed, number):
    """A case and its matches. One that matches nothing is drawn again, once."""
    for attempt in range(2):
        case = Generator(f"{seed}/{number}/{attempt}", plain=number % DUCKDB_EVERY == 0).case()
        if any(found := case.expected_matches()):
            break
    return case, found


@functools.cache
def _database():
    return duckdb.connect(config={"threads": 1})


def _sql_table(table):
    def column(name, column):
        cells = ", ".join("NULL" if cell is None else repr(cell) for cell in column.cells)
        return f'unnest([{cells}]::{"VARCHAR" if column.kind is STRING else "DOUBLE"}[]) AS "{name}"'

    return "SELECT " + ", ".join(column(name, c) for name, c in table.items())


def duckdb_matches(case):
    parts = [part for condition in case.all_conditions() for part in condition.parts()]
    on = " AND ".join(map(str, parts)).replace("==", "IS NOT DISTINCT FROM" if case.nulls_equal else "=")
    used = {
        side: {name: c for name, c in table.items() if name == "row" or str(oracle.Term(side, name)) in on}
        for side, table in case.tables.items()
    }
    query = f"""SELECT l.row::INT, r.row::INT FROM ({_sql_table(used["l"])}) l
                JOIN ({_sql_table(used["r"])}) r ON {on} ORDER BY ALL"""
    return _database().execute(query).fetchall()


def failure(case):
    try:
        check(case)
    except Exception as error:
        return error
    return None


def _without_rows(case, side, start, stop):
    table = {
        name: replace(c, cells=c.cells[:start] + c.cells[stop:]) for name, c in case.tables[side].items()
    }
    return replace(case, tables=case.tables | {side: table})


def _simpler(case):
    parts = [part for condition in case.conditions for part in condition.parts()]
    for at in range(len(parts) if len(parts) + len(case.by) > 1 else 0):
        yield replace(case, conditions=parts[:at] + parts[at + 1 :])
    if case.by and case.conditions:
        yield replace(case, by={})
    if len(case.aggs) > 1:
        yield from (replace(case, aggs={name: request}) for name, request in case.aggs.items())
    defaults = {"nulls_equal": False, "indexed": False, "baseline": False, "threads": 1, "strategy": None}
    for name, value in (defaults | {"how": "inner", "keep": oracle.Keep()}).items():
        if getattr(case, name) != value:
            yield replace(case, **{name: value})
    for side, table in case.tables.items():
        rows = step = oracle.row_count(table)
        while step > rows // 64:
            yield from (_without_rows(case, side, at, at + step) for at in range(0, rows, step))
            step //= 2
        for name, column in table.items():
            if column.layout != "plain":
                yield replace(
                    case, tables=case.tables | {side: table | {name: replace(column, layout="plain")}}
                )
            if len(table) > 1:
                yield replace(
                    case, tables=case.tables | {side: {n: c for n, c in table.items() if n != name}}
                )


def reproducer(case, error):
    """The smallest case found that fails in the same way, as text."""

    def signature(error):
        return type(error), getattr(error, "code", None)

    while smaller := next((c for c in _simpler(case) if signature(failure(c)) == signature(error)), None):
        case = smaller
    return f"{case}\n{type(error).__name__}: {failure(case) or error}"


def verify(case, found=None):
    """`check` for tests: a failure shows its reproducer."""
    try:
        check(case, found)
    except Exception as error:
        raise AssertionError(reproducer(case, error)) from None


def run_case(seed, number):
    case, found = draw(seed, number)
    if number % DUCKDB_EVERY == 0:
        assert duckdb_matches(case) == oracle.joined(found, 0, "inner"), f"DuckDB disagrees on\n{case}"
    verify(case, found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--max-failures", type=int, default=10)
    parser.add_argument("--verbose", action="store_true", help="print each case first, to find a crash")
    options = parser.parse_args()
    faulthandler.enable()
    failures, done, began = 0, 0, time.perf_counter()
    while done < options.cases and failures < options.max_failures:
        number = options.start + done
        done += 1
        if options.verbose:
            print(f"case {number}\n{draw(options.seed, number)[0]}", flush=True)
        try:
            run_case(options.seed, number)
        except AssertionError as error:
            failures += 1
            print(f"FAILED --seed {options.seed} --start {number} --cases 1\n{error}\n", flush=True)
    print(f"{done} cases, {failures} failures, {done / (time.perf_counter() - began):.0f} cases a second")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
