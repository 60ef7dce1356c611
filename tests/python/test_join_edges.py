"""Inputs that the generated join cases do not reach."""

import re

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from condjoin.testing import forced


@pytest.mark.parametrize("types", [(int, float), (float, int)])
def test_an_index_takes_left_tables_of_different_types(types):
    index = cj.Index(pa.table({"y": [1, 2, 3, 4]}), "abs(l.a - l.b) <= 1 and l.c < r.y")
    for kind in types:
        assert index.count(pa.table({"a": [kind(0)], "b": [kind(1)], "c": [3]})) == 1


@pytest.mark.parametrize("strategy", [None, "swapped"])
@pytest.mark.parametrize(
    ("kind", "five"), [(pa.float64(), "5"), (pa.int64(), "5"), (pa.timestamp("ns"), "5s")], ids=str
)
def test_infinities_in_a_band(kind, five, strategy):
    table = pa.table({"x": pa.array([None, 1], kind)})

    def pairs(limit):
        found = cj.matches(table, table, f"abs(coalesce(l.x, inf) - coalesce(r.x, inf)) {limit}")
        return list(zip(*found.pairs(), strict=True))

    with forced(strategy):
        assert pairs(f"<= {five}") == pairs("< inf") == [(1, 1)]
        assert pairs("<= inf") == [(0, 1), (1, 0), (1, 1)]
        assert pairs("<= -inf") == []


def labelled(first, last):
    codes = pa.array(range(last - first), pa.int8())
    return pa.table({"k": pa.DictionaryArray.from_arrays(codes, [str(i) for i in range(first, last)])})


def test_batches_of_left_rows_do_not_carry_the_labels_of_the_right_key():
    reader = cj.join_batches(labelled(0, 2).to_reader(), labelled(1, 100), by="k", how="outer")
    batches = [batch["k"] for batch in reader]
    assert [key for batch in batches for key in batch.to_pylist()] == [str(i) for i in range(100)]
    assert len(batches[0].dictionary) == 2


@pytest.mark.parametrize("how", ["inner", "left", "right", "outer"])
@pytest.mark.parametrize("left_columns", [None, []])
def test_batches_of_dictionary_chunks_that_outgrow_their_indices(how, left_columns):
    left, right = pa.concat_tables([labelled(0, 100), labelled(100, 200)]), labelled(150, 250)
    options = {"by": "k", "how": how, "left_columns": left_columns}
    streamed = cj.join_batches(left, right, **options).read_all()
    assert streamed.to_pydict() == cj.join(left, right, **options).to_pydict()


def test_probes_of_an_index_share_one_dictionary():
    right = pa.concat_tables([labelled(0, 3), labelled(3, 6)]).append_column("x", pa.array(range(6)))
    index = cj.Index(right, by="x")
    first, second = (index.join(pa.table({"x": [x]}))["k"].chunk(0) for x in (1, 4))
    assert first.to_pylist() + second.to_pylist() == ["1", "4"]
    assert first.dictionary.buffers()[2].address == second.dictionary.buffers()[2].address


@pytest.mark.parametrize(("op", "expected"), [("==", [1, 0, 0]), ("!=", [1, 0, 2]), ("<", [1, 0, 2])])
def test_a_dictionary_with_more_labels_than_rows(op, expected):
    left = pa.table({"k": pa.array(["p", "q", "b", None, "a", "r"]).dictionary_encode()}).slice(2, 3)
    assert cj.matches(left, pa.table({"k": ["b", "c"]}), ("k", "k", op)).counts().tolist() == expected


def test_aggregates_skip_missing_polars_objects():
    thing = object()
    right = pl.DataFrame([pl.Series("k", [1, 1]), pl.Series("o", [None, thing], dtype=pl.Object)])
    result = cj.join_agg(pl.DataFrame({"k": [1]}), right, "k", {"n": ("o", "count"), "f": ("o", "first")})
    assert result.rows() == [(1, 1, thing)]


@pytest.mark.parametrize("function", ["count", "first"])
def test_aggregates_refuse_layouts_without_null_flags(function):
    values = pa.array([None, 2])
    for column in pc.run_end_encode(values), pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [values]):
        with pytest.raises(cj.Error, match="type-unsupported"):
            cj.join_agg(
                pa.table({"k": [1]}), pa.table({"k": [1, 1], "v": column}), "k", {"a": ("v", function)}
            )


def test_naming_the_axes_of_a_result_leaves_the_input_alone():
    frame = pd.DataFrame({"k": [1, 2]}, index=[7, 8])
    for result in cj.join(frame, frame, by="k", how="semi"), cj.join_agg(frame, frame, "k", {"n": "count"}):
        result.index.name = result.columns.name = "named"
    assert frame.index.name is None
    assert frame.columns.name is None


MONTHS = pd.PeriodIndex(["2020-01", None], freq="M")


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (
            MONTHS,
            pd.PeriodIndex(["2020-02"], freq="M"),
            pd.PeriodIndex(["2020-01", None, "2020-02"], freq="M"),
        ),
        (
            MONTHS,
            pd.PeriodIndex(["2020-01-05"], freq="D"),
            pd.to_datetime(["2020-01-01", None, "2020-01-05"]),
        ),
        (pd.Categorical(MONTHS), pd.Categorical(MONTHS[:1]), pd.Categorical(MONTHS)),
        (pd.Categorical(["a", "b"]), pd.Categorical(["b"]), pd.Categorical(["a", "b"])),
        (pd.arrays.SparseArray([2, 0]), pd.array([None], "Int64"), pd.array([2, 0, None], "Int64")),
    ],
)
def test_a_merged_pandas_key_loses_nothing_and_can_be_written(left, right, expected):
    result = cj.join(pd.DataFrame({"k": left}), pd.DataFrame({"k": right}), by="k", how="outer")
    assert result["k"].dtype.kind == expected.dtype.kind
    assert result["k"].astype(expected.dtype).equals(pd.Series(expected))
    result.iloc[0, 0] = result.iloc[1, 0]


def test_the_estimate_sees_keys_that_go_with_their_group():
    random = np.random.default_rng(0)
    day = random.integers(0, 10, 50_000)
    table = pa.table({"day": day, "t": 1000 * day + random.integers(0, 1000, len(day))})
    on = "day and r.t between l.t - 500 and l.t"
    estimate = re.search(r"from ([\d,]+) pairs", cj.explain(table, table, on))[1]
    assert 0.5 < int(estimate.replace(",", "")) / cj.count(table, table, on) < 2


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["a", None], ["a", None]),
        (["a", "a"], ["a", "a"]),
        ([np.nan, 1.5], [None, 1.5]),
        ([None, None], [None, None]),
    ],
)
def test_any_dictionary_reaches_a_pandas_result(labels, expected):
    right = pa.table({"k": [1, 2], "c": pa.DictionaryArray.from_arrays([0, 1], labels)})
    column = cj.join(pd.DataFrame({"k": [1, 2, 3]}), right, by="k", how="left")["c"]
    assert [None if pd.isna(value) else value for value in column] == [*expected, None]


def test_an_ordered_by_column_keeps_its_order_against_no_rows():
    sizes = pa.table(
        {"k": pa.DictionaryArray.from_arrays(pa.array([1, 0], pa.int8()), ["S", "M"], ordered=True)}
    )
    assert cj.join(sizes.schema.empty_table(), sizes, by="k", how="outer").equals(sizes)
