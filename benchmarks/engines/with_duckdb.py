"""DuckDB, from its own tables into its own table, in any row order."""

from functools import partial

import duckdb

from benchmarks.queries import Filter, Question

VERSION = duckdb.__version__
MOST_KEYS = 32  # for a join per key


def _filters(query, right):
    if query.test not in ("in", "not in"):
        test = {"lt": "key < {!r}", "eq": "key = {!r}", "regex": "regexp_matches(key, {!r})"}[query.test]
        yield "where", f"SELECT * FROM l WHERE {test.format(query.value)}"
        return
    kind = "SEMI" if query.test == "in" else "ANTI"
    yield "join", f"SELECT * FROM l {kind} JOIN r ON key = cast_to_type(listed, key)"
    if len(right) <= 10:
        yield "list", f"SELECT * FROM l WHERE key {query.test} ({str(right['listed'].to_pylist())[1:-1]})"


def _select(query, columns, conditions, left="l", right="r"):
    on = " AND ".join(c.text("INTERVAL {} SECOND") for c in conditions)
    source = f"FROM {left} l {'FULL' if query.how == 'outer' else query.how} JOIN {right} r ON {on}"
    if query.aggregate:
        return f"SELECT lid, count(*) AS n, sum(value) AS total {source} GROUP BY lid"
    if query.keep == "all":
        return f"SELECT {columns} {source}"
    last = query.on[-1]
    pick = {
        "first": "min(rid)",
        "last": "max(rid)",
        "any": "any_value(rid)",
        "smallest": f"arg_min(rid, r.{last.right})",
        "largest": f"arg_max(rid, r.{last.right})",
        "nearest": f"arg_min(rid, abs(l.{last.left} - r.{last.right}))",
    }[query.keep]
    return f"SELECT lid, {pick} AS rid {source} GROUP BY lid"


def _joins(query, left, right):
    columns = ", ".join(name for side in query.outputs(left, right) for name in side)
    if query.as_of:
        on = " AND ".join(c.text() for c in query.on)
        yield "asof", f"SELECT {columns} FROM l ASOF {query.how} JOIN r ON {on}"
        return
    if query.rolling:
        key, time, window = query.on
        frame = f"to_microseconds({int(window.back.total_seconds()) * 10**6 - 1}) PRECEDING"
        over = f"PARTITION BY {key.right} ORDER BY {time.right} RANGE {frame}"
        totals = "count(*) OVER w AS n, sum(value) OVER w AS total"
        yield "window", f"SELECT rid AS lid, {totals} FROM r WINDOW w AS ({over})"
        return
    if len(query.equalities) == 1 and len(query.ranges) > 1 and query.how == "inner":
        key = query.equalities[0]
        if 0 < len(keys := left[key.left].drop_null().unique()) <= MOST_KEYS:
            rest = [c for c in query.on if c is not key]
            parts = [
                (f"(FROM l WHERE {key.left} = {k!r})", f"(FROM r WHERE {key.right} = {k!r})")
                for k in keys.to_pylist()
            ]
            yield "a join per key", " UNION ALL ".join(_select(query, columns, rest, *part) for part in parts)
    yield "join", _select(query, columns, query.on)


def _selects(query, left, right):
    if isinstance(query, Question):
        return [("sql", query.sql)]
    return _filters(query, right) if isinstance(query, Filter) else _joins(query, left, right)


def formulations(query, left, right):
    database = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": ""})
    database.execute("SET enable_progress_bar = false")
    database.from_arrow(left).create("l")
    database.from_arrow(right).create("r")
    for name, select in _selects(query, left, right):
        yield name, partial(database.execute, f"CREATE OR REPLACE TEMP TABLE result AS {select}")


def export(database):
    return database.table("result").to_arrow_table()
