"""condjoin.dask against the local calls, on the scheduler that runs in this process."""

import datetime as dt
import warnings
from decimal import Decimal

import condjoin as cj
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

dask = pytest.importorskip("dask")

import condjoin.dask as cjd  # noqa: E402
import dask.dataframe as dd  # noqa: E402
from condjoin.dask import _tasks  # noqa: E402
from dask_cases import AGGS, HOWS, PLANS, check_aggregates, check_joins, frame, local, split  # noqa: E402
from join_generator import Generator  # noqa: E402

LEFT, RIGHT = frame(1, 120), frame(2, 150)
SIDES = LEFT, RIGHT, split(LEFT, 0, 50, 50), split(RIGHT, 90, 150)
each_plan = pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)


@pytest.fixture(autouse=True)
def in_process():
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        yield


def code_of(call):
    with pytest.raises(cj.Error) as raised:
        call()
    return raised.value.code


@each_plan
def test_every_column_keeps_its_dtype(plan):
    check_joins(*SIDES, [plan | {"how": how, "indicator": True} for how in ("inner", "outer", "anti")])


@each_plan
@pytest.mark.parametrize("how", ["left", "inner"])
def test_aggregates(plan, how):
    check_aggregates(*SIDES, aggs=AGGS, how=how, **plan)


def check_generated(seed):
    generator = Generator(f"dask/{seed}", rows=(20, 25) if seed % 3 else None)
    case = generator.case(call=generator.pick(("join", "join_agg")))
    left, right = (case.arrow(side).combine_chunks().to_pandas(types_mapper=pd.ArrowDtype) for side in "lr")
    if any("view" in str(kind) for table in (left, right) for kind in table.dtypes):
        return  # pandas cannot take rows of these
    sides = left, right, split(left, len(left) // 3), split(right, len(right) // 2)
    arguments = case.condition_arguments() | case.options() | {"npartitions": generator.pick((1, 3, 6))}
    if case.call == "join":
        return check_joins(*sides, [arguments])
    try:
        local("join_agg", left, right, **arguments)
    except OverflowError:
        assert code_of(cjd.join_agg(*sides[2:], **arguments).compute) == "aggregate-overflow"
    else:
        check_aggregates(*sides, **arguments)


@pytest.mark.parametrize("seed", range(20))
def test_generated_calls(seed):
    check_generated(seed)


def test_missing_keys_can_equal_each_other():
    check_joins(*SIDES, [PLANS["hash"] | {"nulls_equal": True, "how": "left"}, {"by": ["k", "text"]}])


def test_object_and_categorical_keys():
    on = "l.day <= r.day and l.kind < r.kind and l.a < 100"
    check_joins(
        *SIDES, [{"on": on, "how": "right"}, {"on": "l.a < r.a - 900", "by": ["day", "kind"], "how": "outer"}]
    )


@pytest.mark.parametrize("ordered", [False, True])
def test_an_outer_by_column_holds_the_categories_of_both_sides(ordered):
    left, right = (
        pd.DataFrame({"k": pd.Categorical(list(keys), ordered=ordered)}) for keys in ("abb", "bcd")
    )
    check_joins(left, right, split(left, 1), split(right, 2), [{"by": "k", "how": "outer"}])


def test_partitions_may_have_their_own_categories():
    left, right = (table[["text", "a"]] for table in (LEFT, RIGHT.sort_values("text")))
    lazy = cjd.join(
        *(split(t, 30).astype({"text": "category"}) for t in (left, right)), "l.a == r.a", by="text"
    )
    expected = cj.join(left, right, "l.a == r.a", by="text")
    assert lazy.dtypes["text"] == "category"
    assert sorted(lazy.compute().values.tolist()) == sorted(expected.values.tolist())


@pytest.mark.parametrize("rows", [(0, 20), (20, 0), (0, 0)])
def test_empty_sides(rows):
    left, right = LEFT[: rows[0]], RIGHT[: rows[1]]
    sides = left, right, split(left, 0), split(right, 0)
    check_joins(*sides, [PLANS[name] | {"how": "outer"} for name in ("broadcast", "interval")])
    check_aggregates(*sides, aggs=AGGS, **PLANS["broad"])


@pytest.mark.parametrize("convert", [pa.table, pl.from_pandas, pd.DataFrame])
def test_the_right_side_may_be_local(convert):
    right = convert(RIGHT.reset_index(drop=True))
    calls = [PLANS["broadcast"] | {"how": "outer"}, PLANS["hash"] | {"keep": "last"}]
    check_joins(LEFT, right, SIDES[2], right, calls)


def test_sums_are_exact_across_shards():
    big = 2**63 - 1
    right = pd.DataFrame(
        {
            "x": range(41),
            "i": [big] * 20 + [-big] * 20 + [5],
            "f": [1e30, 1.0] * 10 + [-1e30] * 10 + [0.0] * 10 + [1.0],
        }
    )
    right["d"] = pd.array(
        [Decimal(10**37 * 9 * (v // big)) for v in right["i"]], pd.ArrowDtype(pa.decimal128(38))
    )
    left = pd.DataFrame({"x": [99] * 40})
    aggs = {name: (name, "sum") for name in "ifd"}
    got = cjd.join_agg(split(left, 9), split(right, 10, 20), "r.x < l.x", aggs, npartitions=9).compute()
    assert got[["i", "f", "d"]].drop_duplicates().values.tolist() == [[5, 11.0, 0]]
    overflowing = cjd.join_agg(split(left, 9), split(right, 10, 20), "r.x < l.x - 90", aggs, npartitions=9)
    assert code_of(overflowing.compute) == "aggregate-overflow"


@pytest.mark.parametrize("broadcast", [True, False])
def test_validate_sees_matches_in_different_partitions(broadcast):
    once, twice = pd.DataFrame({"x": range(40)}), pd.DataFrame({"x": [*range(40), 33]})

    def run(left, right, validate):
        lazy = cjd.join(
            split(left, 20, 35),
            split(right, 36),
            by="x",
            keep="first",
            validate=validate,
            broadcast=broadcast,
        )
        return len(lazy.compute())

    assert (run(once, once, "1:1"), run(twice, once, "m:1"), run(once, twice, "1:m")) == (40, 41, 40)
    with pytest.raises(ValueError, match=r"validation-failed.*Left row 33 "):
        run(once, twice, "m:1")
    with pytest.raises(ValueError, match=r"validation-failed.*Right row 33 "):
        run(twice, once, "1:m")


@pytest.mark.parametrize(
    "options", [{}, {"how": "outer"}, {"keep": "first"}, {"how": "left", "broadcast": True}]
)
def test_max_rows_limits_the_whole_result(options):
    arguments = {"on": PLANS["interval"]["on"], "left_columns": "a", "right_columns": "a"} | options
    rows = len(local("join", LEFT, RIGHT, **arguments))
    assert len(cjd.join(*SIDES[2:], max_rows=rows, **arguments).compute()) == rows
    assert code_of(cjd.join(*SIDES[2:], max_rows=rows - 1, **arguments).compute) == "result-too-large"


def test_a_by_column_is_never_rounded():
    left, right = pd.DataFrame({"k": [1, 2**53 + 1]}), pd.DataFrame({"k": [1.0, 2.0]})
    assert (
        code_of(cjd.join(split(left, 1), split(right, 1), by="k", how="outer").compute)
        == "types-incomparable"
    )


def never_read(table):
    def fail(_):
        raise AssertionError("a partition was read")

    return dd.from_map(fail, range(3), meta=table.iloc[:0].drop(columns="day"))


@pytest.mark.parametrize("how", HOWS)
def test_calls_read_nothing(how):
    lazy = cjd.join(never_read(LEFT), never_read(RIGHT), "l.a < r.b", how=how, validate="1:1", max_rows=5)
    assert list(lazy.columns)[:2] == ["k", "a"]


@pytest.mark.parametrize(
    ("code", "function", "arguments"),
    [
        ("condition-syntax", "join", {"on": "l.a <"}),
        ("column-missing", "join", {"on": "l.a < r.bb"}),
        ("column-missing", "join", {"by": "k", "keep": "largest(r.no)"}),
        ("column-missing", "join_agg", {"on": "k", "aggs": {"s": ("no", "sum")}}),
        ("types-incomparable", "count", {"on": "l.a < r.text"}),
        ("type-unsupported", "join_agg", {"on": "k", "aggs": {"s": ("text", "sum")}}),
        ("column-clash", "join_agg", {"on": "k", "aggs": {"a": "count"}}),
        ("option-invalid", "join_agg", {"on": "k", "aggs": {"n": "count"}, "how": "outer"}),
        ("option-invalid", "join", {"by": "k", "how": "sideways"}),
        ("option-invalid", "join", {"by": "k", "npartitions": 0}),
        ("option-invalid", "join", {"by": "k", "broadcast": "yes"}),
    ],
)
def test_bad_arguments_fail_at_the_call(code, function, arguments):
    assert code_of(lambda: getattr(cjd, function)(never_read(LEFT), never_read(RIGHT), **arguments)) == code


def test_the_left_side_must_be_a_dask_frame():
    assert code_of(lambda: cjd.join(LEFT, SIDES[3], by="k")) == "table-unsupported"
    assert code_of(lambda: cjd.join(SIDES[2], [1], by="k")) == "table-unsupported"


def test_a_summed_column_needs_a_known_dtype():
    wrong = SIDES[3].map_partitions(lambda part: part.assign(a=part["a"] + 0.5), meta=RIGHT.iloc[:0])
    assert code_of(cjd.join_agg(SIDES[2], wrong, "k", {"s": ("a", "sum")}).compute) == "type-unsupported"
    assert code_of(lambda: cjd.join_agg(*SIDES[2:], "k", {"s": ("day", "sum")})) == "type-unsupported"


def test_results_by_left_row_keep_the_divisions():
    left = dd.from_pandas(LEFT[["a"]], npartitions=3)
    lazy = cjd.join_agg(left, SIDES[3], "l.a < r.a", {"n": "count"}, columns=[])
    assert lazy.divisions == left.divisions
    expected = cj.join_agg(LEFT[["a"]], RIGHT, "l.a < r.a", {"n": "count"})
    pd.testing.assert_frame_equal(left.assign(n=lazy["n"]).compute(), expected)


def test_a_broadcast_builds_one_index(monkeypatch):
    built = []
    monkeypatch.setattr(
        _tasks, "OneStream", lambda *args, **kwargs: built.append(1) or cj.Index(*args, **kwargs)
    )
    assert cjd.count(SIDES[2], RIGHT, "l.a < r.a").compute(scheduler="threads") == cj.count(
        LEFT, RIGHT, "l.a < r.a"
    )
    assert built == [1]


@pytest.mark.parametrize(
    ("column", "values"), [("text", ["q"]), ("a", range(300)), ("day", [dt.date(2024, 1, 2)])]
)
@pytest.mark.parametrize("anti", [False, True])
def test_filter_in(column, values, anti):
    with warnings.catch_warnings():
        warnings.simplefilter("error", cj.CondjoinWarning)
        got = cjd.filter_in(SIDES[2], column, values, anti=anti).compute()
    pd.testing.assert_frame_equal(got, cj.filter_in(LEFT, column, values, anti=anti))
    assert code_of(lambda: cjd.filter_in(never_read(LEFT), "nope", values)) == "column-missing"


@pytest.mark.parametrize("plan", [{"broadcast": True}, {"npartitions": 3}], ids=["broadcast", "shuffle"])
@pytest.mark.parametrize(
    "options",
    [{"how": "left", "keep": "last"}, {"how": "left", "validate": "m:1"}, {"how": "outer"}],
    ids=str,
)
def test_the_index_is_kept_or_becomes_a_column_as_in_a_local_join(plan, options):
    left = pd.DataFrame({"k": [3, 1, 2, 9]}, index=pd.Index([10, 20, 30, 40], name="order"))
    right = pd.DataFrame({"k": [1, 2, 3, 4], "v": [0.1, 0.2, 0.3, 0.4]}, pd.Index([5, 6, 7, 8], name="rate"))
    lazy = cjd.join(
        *(dd.from_pandas(side, npartitions=2) for side in (left, right)), by="k", **options, **plan
    )
    got, expected = lazy.compute(), cj.join(left, right, by="k", **options)
    assert lazy.known_divisions == (options["how"] == "left")
    if options["how"] == "outer":
        got, expected = (rows.sort_values("k", ignore_index=True) for rows in (got, expected))
    pd.testing.assert_frame_equal(got, expected)


@pytest.mark.parametrize("keys", [list("abcd"), [1, 2, 3, 4]], ids=["text", "numbers"])
@pytest.mark.parametrize("right_is_categorical", [False, True])
def test_an_outer_join_by_unknown_categories(keys, right_is_categorical):
    left, right = (dd.from_pandas(pd.DataFrame({"k": k}), npartitions=2) for k in (keys[:3], keys[1:]))
    right = right.astype("category") if right_is_categorical else right
    assert sorted(cjd.join(left.astype("category"), right, by="k", how="outer").compute()["k"]) == keys


def test_an_outer_join_by_text_that_is_stored_otherwise_than_the_meta_says():
    def side(keys):
        rows = pd.DataFrame({"k": pd.array(keys, "string[python]")})
        with dask.config.set({"dataframe.convert-string": False}):
            lazy = dd.from_pandas(rows, npartitions=2)
        return lazy.map_partitions(lambda part: part, meta={"k": "string[pyarrow]"}, enforce_metadata=False)

    joined = cjd.join(side(["a", "b"]), side(["b", "c"]), by="k", how="outer")
    assert sorted(joined.compute()["k"]) == ["a", "b", "c"]
