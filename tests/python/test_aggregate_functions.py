"""Every aggregate function and clause, against nested loops, NumPy and DuckDB."""

import functools
import re
import subprocess
import sys
from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from aggregate_cases import CONDITIONS, FOLDED, OTHERS, agrees, tables
from condjoin.testing import STRATEGIES, forced

ALL = FOLDED | OTHERS


@functools.cache
def expected(condition, order):
    left, right = ([SimpleNamespace(**row) for row in table.to_pylist()] for table in tables(1, order))
    matches = [[r for r in right if CONDITIONS[condition][1](own, r)] for own in left]
    columns = {text: list(map(compute, left, matches)) for text, compute in ALL.items()}
    return columns, [len(some) > 0 for some in matches]


def assert_columns(result, columns, rows=None):
    for text in result.column_names:
        wanted = [value for row, value in enumerate(columns[text]) if rows is None or rows[row]]
        wrong = [pair for pair in zip(result[text].to_pylist(), wanted, strict=True) if not agrees(*pair)]
        assert not wrong, text


@pytest.mark.parametrize("strategy", [None, *STRATEGIES])
@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("order", ["shuffled", "ascending", "descending"])
def test_each_agrees_with_nested_loops(order, condition, strategy):
    columns, _ = expected(condition, order)
    for texts in (FOLDED, OTHERS):
        with forced(strategy):
            result = cj.join_agg(
                *tables(1, order), CONDITIONS[condition][0], {t: t for t in texts}, columns=[]
            )
        assert_columns(result, columns)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_an_index_gives_the_same_for_each_batch_and_instruction_set(condition):
    left, right = tables(1)
    columns, is_matched = expected(condition, "shuffled")
    index, aggs = cj.Index(right, CONDITIONS[condition][0]), {text: text for text in ALL}
    with forced(baseline=True):
        batches = [
            index.join_agg(left[first : first + 30], aggs, how="inner", columns=[])
            for first in range(0, 120, 30)
        ]
    assert_columns(pa.concat_tables(batches), columns, is_matched)


def test_no_right_rows_give_each_function_without_values():
    left, right = tables(1)
    result = cj.join_agg(left, right[:0], "r.t <= l.t", {text: text for text in ALL}, columns=[])
    rows = [SimpleNamespace(**row) for row in left.to_pylist()]
    assert_columns(result, {text: [compute(row, []) for row in rows] for text, compute in ALL.items()})


IN_DUCKDB = {
    "var(r.x)": "var_samp(r.x)",
    "std(r.n)": "stddev_samp(r.n)",
    "median(r.x)": "median(r.x)",
    "median(r.moment)": "median(r.moment)",
    "quantile(r.n, 0.9)": "quantile_cont(r.n, 0.9)",
    "count(distinct r.s)": "count(distinct r.s)",
    "avg(r.x * l.t) filter (where r.t > l.t - 9)": "avg(r.x * l.t) filter (where r.t > l.t - 9)",
    "last(r.id order by r.n desc, r.id)": "last(r.id order by r.n desc, r.id)",
    "string_agg(r.s, '|' order by r.x, r.id)": "string_agg(r.s, '|' order by r.x, r.id)",
    "list(r.id order by r.s desc, r.id)": "list(r.id order by r.s desc, r.id)",
    "max(r.x) - min(r.x) + count(*)": "max(r.x) - min(r.x) + count(*)",
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_each_agrees_with_duckdb(condition):
    database = pytest.importorskip("duckdb").connect()
    left, right = tables(2, left_rows=1500, right_rows=300)
    for name, table in (("l", left), ("r", right)):
        database.register("given", table)
        database.execute(f"CREATE TABLE {name} AS FROM given")
    on = CONDITIONS[condition][0]
    rows = database.sql(
        f"SELECT {', '.join(IN_DUCKDB.values())} FROM l JOIN r ON {on} GROUP BY l.id ORDER BY l.id"
    )
    result = cj.join_agg(
        left, right, on, {text: text for text in IN_DUCKDB}, how="inner", columns=[], threads=3
    )
    assert_columns(result, dict(zip(IN_DUCKDB, zip(*rows.fetchall(), strict=True), strict=True)))


@pytest.mark.parametrize("shuffled", [False, True])
def test_long_windows_agree_with_numpy(shuffled):
    """They hold three billion pairs, so this also shows that the cost does not follow those."""
    random, rows, span = np.random.default_rng(3), 98_304, 40_000
    t = random.permutation(rows) if shuffled else np.arange(rows)
    values, kinds = 1e9 + random.normal(size=rows), random.integers(0, 50_000, rows)
    table = pa.table({"t": t, "v": values, "kind": kinds})
    aggs = {
        "var": "var(v)",
        "median": "median(v)",
        "tenth": "quantile(v, 0.1) filter (where r.t > l.t - 20000)",
        "kinds": "count(distinct kind)",
    }
    result = cj.join_agg(table, table, f"l.t - {span} < r.t <= l.t", aggs, threads=3)
    assert result.equals(cj.join_agg(table, table, f"l.t - {span} < r.t <= l.t", aggs, threads=1))
    for row in result.take(np.linspace(5, rows - 1, 25).astype(int)).to_pylist():
        inside = (row["t"] - span < t) & (t <= row["t"])
        assert row["var"] == pytest.approx(np.var(values[inside] - 1e9, ddof=1), rel=1e-12)
        assert row["median"] == pytest.approx(np.median(values[inside]), rel=1e-15)
        assert row["tenth"] == pytest.approx(
            np.quantile(values[inside & (t > row["t"] - 20_000)], 0.1), rel=1e-15
        )
        assert row["kinds"] == len(np.unique(kinds[inside]))


def one_row(aggregate, **columns):
    right = pa.table(columns)
    right = right.append_column("k", pa.array([0] * len(right)))
    return cj.join_agg(pa.table({"k": [0]}), right, "k", {"a": aggregate})["a"]


@pytest.mark.parametrize(
    ("aggregate", "values", "result", "kind"),
    [
        ("var(v)", [0.1] * 7, 0.0, pa.float64()),
        ("std(v)", [5.0, None, np.nan], None, pa.float64()),
        ("var(v)", [1.0, np.inf], None, pa.float64()),
        ("median(v)", [-np.inf, 1.0], -np.inf, pa.float64()),
        ("median(v)", [1, 2], 1.5, pa.float64()),
        ("median(v)", [Decimal("0.25"), Decimal("0.50")], 0.375, pa.float64()),
        ("median(v)", pa.array([-1, -2], pa.duration("s")), timedelta(seconds=-1), pa.duration("s")),
        ("median(v)", pd.Categorical([1, 2, 3], [3, 1, 2], ordered=True), 2.0, pa.float64()),
        ("quantile(v, 0.3)", pa.array([0, 10], pa.duration("s")), timedelta(seconds=3), pa.duration("s")),
        (
            "quantile(v, 0.29)",
            pa.array(range(101), pa.duration("s")),
            timedelta(seconds=29),
            pa.duration("s"),
        ),
        ("count(distinct v)", [0.0, -0.0, np.nan, None], 1, pa.int64()),
        ("count(distinct v)", pa.array(["a", "b", "a"]).dictionary_encode(), 2, pa.int64()),
        ("list(v)", [1.0, np.nan, None], [1.0], pa.large_list(pa.float64())),
        ("list(v)", [[1], None, []], [[1], []], pa.large_list(pa.list_(pa.int64()))),
        ("list(v)", pa.array(["b", "a"]).dictionary_encode(), ["b", "a"], pa.large_list(pa.string())),
        ("string_agg(v)", ["", ""], ",", pa.large_string()),
        ("sum(v * v) filter (where v < 10)", [3, 2**62], 9, pa.int64()),
        ("COUNT()", [1, None], 2, pa.int64()),
    ],
)
def test_edge_values_and_types(aggregate, values, result, kind):
    column = one_row(aggregate, v=values)
    assert (column.to_pylist(), column.type) == ([result], kind)


@pytest.mark.parametrize("name", ["unit price", "p-value", "2020", "Amount ($)", "Sales (USD)", "order"])
def test_a_lone_column_needs_no_quotes(name):
    assert one_row(f"sum({name})", **{name: [1, 2]}).to_pylist() == [3]


def test_an_index_keeps_the_summaries_of_recent_expressions_only():
    values = np.arange(2000)
    index, left = cj.Index(pa.table({"v": values}), "r.v < l.x"), pa.table({"x": values + 1})

    def held_after(factors):
        for factor in factors:
            sums = index.join_agg(left, {"a": f"sum(r.v * {factor})"})["a"]
            assert np.array_equal(sums, values.cumsum() * factor)
        return cj._core.held_bytes()

    assert held_after(range(100)) >= held_after([*range(100, 200), 1])


def test_covered_measures_times():
    day = np.datetime64("2024-01-01", "s") + np.arange(10) * np.timedelta64(1, "D")
    left = pa.table({"a": day[[1, 8]], "b": day[[7, 9]]})
    right = pa.table(
        {"c": day[[0, 2, 5]], "d": pa.array(day[[3, 4, 6]], mask=np.array([False, False, True]))}
    )
    aggs = {
        "known": "covered([l.a, l.b), [r.c, r.d))",
        "open": "covered([l.a, l.b), [r.c, coalesce(r.d, inf)))",
    }
    result = cj.join_agg(left, right, "r.c < l.b", aggs).to_pydict()
    assert [[each.days for each in result[name]] for name in aggs] == [[3, 0], [5, 1]]


@pytest.mark.parametrize("convert", [pa.Table.to_pandas, pl.from_arrow])
def test_frames_get_the_same_values(convert):
    left, right = tables(1)
    texts = [
        "median(r.x)",
        "list(r.n)",
        "string_agg(r.s, '; ')",
        "last(r.s) filter (where r.n > 6)",
        "sum(l.t)",
    ]
    result = cj.join_agg(
        convert(left), convert(right), CONDITIONS["window"][0], {t: t for t in texts}, columns=[]
    )
    table = pa.Table.from_pandas(result) if isinstance(result, pd.DataFrame) else result.to_arrow()
    assert_columns(table, expected("window", "shuffled")[0])


@pytest.mark.parametrize(
    ("aggregate", "code", "words"),
    [
        ("mediann(r.x)", "option-invalid", "Did you mean 'median'?"),
        ("sum(r.x) / r.n", "option-invalid", "reads r.n outside any aggregate function"),
        ("l.t + 1", "option-invalid", "has no aggregate function"),
        ("sum", "option-invalid", "needs a right column"),
        ("sum(max(r.x))", "option-invalid", "cannot be nested"),
        ("sum(*)", "option-invalid", "sum(x)"),
        ("quantile(r.x)", "option-invalid", "quantile(x, 0.9)"),
        ("quantile(r.x, r.n)", "option-invalid", "quantile(x, 0.9)"),
        ("quantile(r.x, 90)", "option-invalid", "from 0 to 1"),
        ("string_agg(r.s, 1)", "option-invalid", "text as its separator"),
        ("covered(l.t, r.t)", "option-invalid", "covered([l.a, l.b), [r.c, r.d))"),
        ("sum(r.x +)", "condition-syntax", ""),
        ("std(r.s)", "type-unsupported", "column 's'"),
        ("median(lower(r.s))", "type-unsupported", "lower(r.s)"),
        ("count(*) filter (where r.s > l.t)", "types-incomparable", ""),
        ("sum(r.y * 2)", "column-missing", "'y'"),
    ],
)
def test_mistakes_are_named_before_any_work(aggregate, code, words):
    with pytest.raises(cj.Error, match=re.escape(words) or None) as caught:
        cj.explain(*tables(1), "r.t <= l.t", aggs={"a": aggregate})
    assert caught.value.code == code


def test_an_overflow_over_both_sides_names_its_left_row():
    left = pa.table({"k": [0] * 3000, "a": [0] * 2999 + [2**62]})
    with pytest.raises(cj.Error, match="at left row 2999"):
        cj.join_agg(left, pa.table({"k": [0, 0], "b": [1, 1]}), "k", {"s": "sum(l.a * r.b)"})


@pytest.mark.parametrize(
    ("condition", "aggregate", "follows_pairs"),
    [
        ("window", "std(r.x)", False),
        ("overlap", "std(r.x * r.n) filter (where r.n > 1)", False),
        ("window", "median(r.x)", False),
        ("window", "count(distinct r.n) filter (where r.t > l.t - 5)", False),
        ("overlap", "median(r.x)", True),
        ("window", "count(*) filter (where r.n < l.limit_)", True),
        ("window", "sum(l.t * r.x)", True),
        ("window", "list(r.x)", True),
    ],
)
def test_explain_says_when_cost_follows_the_pairs(condition, aggregate, follows_pairs):
    left, right = tables(1, left_rows=20_000, right_rows=20_000)
    plan = cj.explain(left, right, CONDITIONS[condition][0], aggs={"a": aggregate})
    assert ("cost follows the pairs" in plan) == follows_pairs, plan


@pytest.mark.parametrize("on", ["l.k = r.k or l.t = r.t", "l.k = r.k and r.x * l.t > 100"])
def test_conditions_beyond_the_index_feed_every_function(on):
    left, right = tables(1)
    rows = [[SimpleNamespace(**row) for row in table.to_pylist()] for table in (left, right)]
    matches = [[] for _ in rows[0]]
    for left_row, right_row in zip(*cj.matches(left, right, on).pairs(), strict=True):
        matches[left_row].append(rows[1][right_row])
    result = cj.join_agg(left, right, on, {text: text for text in ALL}, columns=[])
    assert_columns(result, {text: list(map(compute, rows[0], matches)) for text, compute in ALL.items()})


def test_parameters_reach_aggregates():
    left, right = pa.table({"k": [0]}), pa.table({"k": [0] * 4, "v": [1, 2, 3, 9]})
    aggs = {"q": "quantile(v, $q) filter (where v in $kept)"}
    assert cj.join_agg(left, right, "k", aggs, params={"q": 0.5, "kept": [1, 3, 9]})["q"].to_pylist() == [3]


@pytest.mark.parametrize("texts", [FOLDED, OTHERS], ids=["merged", "sent home"])
@pytest.mark.parametrize(("condition", "how"), [("window", "inner"), ("so far", "left"), ("overlap", "left")])
def test_dask_gives_the_local_rows(texts, condition, how):
    dask = pytest.importorskip("dask")
    import condjoin.dask as cjd
    import dask.dataframe as dd

    left, right = (table.to_pandas(types_mapper=pd.ArrowDtype) for table in tables(1))
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        sides = dd.from_pandas(left, npartitions=3), dd.from_pandas(right, npartitions=2)
        aggs = {text: text for text in texts}
        result = cjd.join_agg(
            *sides, CONDITIONS[condition][0], aggs, how=how, columns=[], npartitions=6
        ).compute()
    columns, is_matched = expected(condition, "shuffled")
    assert_columns(
        pa.Table.from_pandas(result, preserve_index=False), columns, is_matched if how == "inner" else None
    )


def test_the_command_line_types_the_cells_that_aggregates_read(tmp_path):
    (tmp_path / "months.csv").write_text("first,next\n2024-01-01,2024-02-01\n2024-02-01,2024-03-01\n")
    (tmp_path / "bills.csv").write_text(
        "zip,start,end,net-cost,kind\n007,2024-01-22,2024-02-11,100,Gas\n7,2024-01-01,2024-01-05,9,tv\n"
    )
    aggs = {
        "share": 'sum(r."net-cost" * (overlap([l.first, l.next), [r.start, r.end)) / (r.end - r.start)))',
        "middle": "median(net-cost)",
        "zips": "string_agg(zip, ' ' order by start)",
        "distinct": "count(distinct zip)",
        "gas": "count(*) filter (where lower(kind) = $kind and start < l.first)",
        "days": "covered([l.first, l.next), [r.start, r.end)) / 1d",
    }
    command = ["agg", "months.csv", "bills.csv", "--on", "[l.first, l.next) overlaps [r.start, r.end)"]
    command += [word for name, text in aggs.items() for word in ("--agg", f"{name}={text}")]
    command += ["--param", "kind=gas", "-o", "out.parquet"]
    subprocess.run([sys.executable, "-m", "condjoin", *command], cwd=tmp_path, check=True)
    assert pl.read_parquet(tmp_path / "out.parquet").select(*aggs).rows() == [
        (59, 54.5, "7 007", 2, 0, 14),
        (50, 100, "007", 1, 1, 10),
    ]


def test_a_file_of_many_batches_is_swept_in_order(tmp_path):
    random = np.random.default_rng(4)
    start = random.integers(0, 10**6, 150_000)
    right = pl.DataFrame({"start": start, "end": start + random.integers(0, 10**5, len(start))})
    left = pl.DataFrame({"t": random.integers(0, 10**6, 400_000)})
    left.write_parquet(tmp_path / "left.parquet", row_group_size=30_000)
    right.write_parquet(tmp_path / "right.parquet")
    command = ["agg", "left.parquet", "right.parquet", "--on", "l.t between r.start and r.end"]
    command += ["--agg", "n=count", "-o", "out.parquet"]
    subprocess.run([sys.executable, "-m", "condjoin", *command], cwd=tmp_path, check=True)
    begun, ended = (
        right["start"].sort().search_sorted(left["t"], "right"),
        right["end"].sort().search_sorted(left["t"], "left"),
    )
    assert pl.read_parquet(tmp_path / "out.parquet").equals(
        left.with_columns(n=(begun - ended).cast(pl.Int64))
    )


def test_a_spread_too_large_for_a_float_is_infinite():
    left = pa.table({"k": [0, 1]})
    right = pa.table({"k": [0, 0, 1, 1], "v": [1e200, 3e200, 1.0, float("inf")]})
    assert cj.join_agg(left, right, "k", {"var": "var(v)"})["var"].to_pylist() == [float("inf"), None]
