"""What the drop-in does where pyjanitor refuses or errs. Needs no pyjanitor."""

from datetime import date
from decimal import Decimal
from uuid import UUID

import condjoin as cj
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from condjoin.janitor import conditional_join, get_join_indices, join_agg, register
from pandas.testing import assert_frame_equal

LESS = ("a", "b", "<")


def frame(**columns):
    return pd.DataFrame(columns)


def pairs(a, b, op, **options):
    found = get_join_indices(frame(a=a), frame(b=b), ("a", "b", op), **options)
    return list(zip(found["left_index"].tolist(), found["right_index"].tolist(), strict=True))


def total(values, function):
    return join_agg(frame(a=[0]), frame(b=1, v=values), LESS, aggfunc=[("v", function)])["v", function]


def test_unmatched_rows_get_no_invented_minimum():
    right = frame(b=[1, 2, 3], c=[9, 1, 5], v=[7, 8, 9])
    result = join_agg(
        frame(a=[4, 2, 0], d=[6, 99, 0]), right, ("a", "b", ">"), ("d", "c", "<"), aggfunc=[("v", "min")]
    )
    assert result.index.tolist() == [(0, True), (1, False), (2, False)]
    assert result["v", "min"].tolist() == [7, pd.NA, pd.NA]


@pytest.mark.parametrize("function", ["sum", "prod"])
def test_totals_past_64_bits_raise(function):
    with pytest.raises(OverflowError, match="aggregate-overflow"):
        total([2**62] * 3, function)


def test_sum_with_infinity():
    assert total([np.inf, 1, 1], "sum").tolist() == [np.inf]


@pytest.mark.parametrize(
    ("value", "source", "dtype"),
    [
        (2**53 + 1, "int64", "Int64"),
        (-(2**53) - 1, "int64", "Int64"),
        (2**63 - 1, "int64", "Int64"),
        (2**64 - 1, "uint64", "UInt64"),
        (2**53, "int64", "float64"),
        (2**60, "int64", "float64"),
        (-(2**63), "int64", "float64"),
    ],
)
def test_padded_integers_are_floats_unless_they_would_round(value, source, dtype):
    result = conditional_join(frame(a=[0, 5]), frame(b=[1], v=np.array([value], source)), LESS, how="left")[
        "v"
    ]
    assert (result.dtype, int(result[0]), result.isna().tolist()) == (dtype, value, [False, True])


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "int64[pyarrow]"])
def test_na_is_not_unequal(dtype):
    assert pairs(pd.array([1, None], dtype), pd.array([None, 2], dtype), "!=") == [(0, 1)]


def test_nan_is_unequal_to_all_but_na():
    assert pairs([np.nan], [np.nan, 2], "!=") == [(0, 1), (0, 0)]
    assert pairs([np.nan], pd.array([None, 2], "Int64"), "!=") == [(0, 1)]


@pytest.mark.parametrize(("op", "expected"), [("<", [(0, 2)]), (">=", [(0, 1)]), ("!=", [(0, 1), (0, 2)])])
def test_nan_in_an_arrow_column_is_missing(op, expected):
    a, b = (pd.arrays.ArrowExtensionArray(pa.array(values)) for values in ([1, np.nan], [np.nan, 0, 2]))
    assert pairs(a, b, op) == expected


def test_columns_with_one_label_both_stay():
    result = conditional_join(pd.DataFrame([[0, 1, 2]], columns=["a", "p", "p"]), frame(b=[5]), LESS)
    assert_frame_equal(result, pd.DataFrame([[0, 1, 2, 5]], columns=["a", "p", "p", "b"]))


def test_labels_that_print_alike_are_different_columns():
    left = pd.DataFrame({1: [0], "1": [9]})
    assert [len(conditional_join(left, frame(b=[5]), (label, "b", "<"))) for label in (1, "1")] == [1, 0]


def test_a_condition_on_a_repeated_label_is_refused():
    with pytest.raises(ValueError, match="column-ambiguous"):
        conditional_join(pd.DataFrame([[0, 1]], columns=["a", "a"]), frame(b=[5]), LESS)


def test_last_of_two_inequalities():
    result = conditional_join(
        frame(a=[1], c=[1]), frame(b=[5, 2, 3], d=[4, 6, 0]), LESS, ("c", "d", "<"), keep="last"
    )
    assert result.to_numpy().tolist() == [[1, 1, 2, 6]]


def test_first_in_an_outer_join_with_an_unsorted_right_side():
    result = conditional_join(frame(a=[9, 1]), frame(b=[5, 0, 3]), LESS, keep="first", how="outer")
    assert_frame_equal(result, frame(a=[1, 9, np.nan, np.nan], b=[5, np.nan, 0, 3]))


def test_reverse_float_sums():
    result = join_agg(
        frame(a=[1, 2], v=[0.5, 0.25]), frame(b=[3, 2]), LESS, aggfunc=[("v", "sum")], reverse=True
    )
    assert result["v", "sum"].tolist() == [0.75, 0.5]


def test_force_with_string_keys():
    left, right = frame(k=["x", "y"], a=0), frame(j=["y"], b=1)
    assert conditional_join(left, right, ("k", "j", "=="), LESS, force=True)["k"].tolist() == ["y"]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (
            pd.to_datetime(["2024-01-01 12:00"], utc=True),
            pd.DatetimeIndex(["2024-01-01 15:00", "2024-01-01 12:30", "2024-01-01 14:00"], tz="Europe/Paris"),
        ),
        ([date(2024, 1, 2)], [date(2024, 1, day) for day in (4, 1, 3)]),
        ([Decimal("1.5")], [Decimal("2.5"), Decimal("1.50"), Decimal("1.51")]),
        (["b"], ["d", "a", "c"]),
        ([2.0**53], [2**53 + 2, 2**53, 2**53 + 1]),
        (np.array([1], "int8"), np.array([2**64 - 1, 0, 2], "uint64")),
        (np.array([1], "m8[us]"), np.array([1002, 1000, 1001], "m8[ns]")),
        (pd.Categorical(["y"], list("zyxw"), True), pd.Categorical(list("wzx"), list("zyxw"), True)),
    ],
)
def test_more_types_are_ordered(a, b):
    assert pairs(a, b, "<") == [(0, 2), (0, 0)]


@pytest.mark.parametrize(
    "values",
    [
        [1, "1", None],
        [(1, 2), (1, 3), None],
        np.array([2**70, 2**70 + 1, None], object),
        [UUID(int=1), UUID(int=2), None],
        pd.PeriodIndex(["2024", "2025", None], freq="Y"),
        pd.cut([1, 9, np.nan], [0, 5, 10]),
    ],
)
def test_equality_on_any_hashable_values(values):
    assert pairs(values, values[::-1], "==") == [(0, 2), (1, 1)]
    assert total(values, "count").tolist() == [2]


@pytest.mark.parametrize(
    ("values", "function", "expected"),
    [
        (["b", "a"], "min", "a"),
        ([Decimal("0.1"), Decimal("0.2")], "sum", Decimal("0.3")),
        (pd.to_timedelta([1, 2], "s"), "sum", pd.Timedelta(3, "s")),
        (pd.to_datetime([1, 2], utc=True), "max", pd.Timestamp(2, tz="UTC")),
        (pd.arrays.ArrowExtensionArray(pa.array([Decimal("0.5"), None])), "sum", Decimal("0.5")),
        ([True, True, False], "sum", 2),
        ([True, False], "min", False),
        (pd.array([True, None], "boolean"), "sum", 1),
    ],
)
def test_more_types_are_aggregated(values, function, expected):
    assert total(values, function).tolist() == [expected]


def test_a_named_series_is_a_right_side():
    assert_frame_equal(conditional_join(frame(a=[1]), pd.Series([0, 2], name="b"), LESS), frame(a=[1], b=[2]))


def test_results_share_no_memory_with_the_inputs():
    left, right = frame(a=[1, 2]), frame(b=[3])
    result = conditional_join(left, right, LESS)
    result.iloc[:, :] = 0
    assert (left["a"].tolist(), right["b"].tolist()) == ([1, 2], [3])


def test_a_result_past_memory_is_refused_and_its_blocks_are_small():
    left, right = frame(a=np.arange(10**6)), frame(b=np.arange(10**6))
    with pytest.raises(cj.Error, match="result-too-large"):
        conditional_join(left, right, LESS)
    blocks = get_join_indices(left, right, LESS, return_building_blocks=True)
    assert (blocks["ends"] - blocks["starts"]).sum() == 10**6 * (10**6 - 1) // 2
    assert len(blocks["right_index"]) < 2 * 10**6


def test_register(monkeypatch):
    for name in ("conditional_join", "join_agg"):
        monkeypatch.setattr(pd.DataFrame, name, None, raising=False)
    register()
    assert len(frame(a=[1]).conditional_join(frame(b=[1]), ("a", "b", "=="))) == 1
    assert frame(a=[1]).join_agg(frame(b=[2, 3]), LESS, aggfunc=[("b", "sum")]).iloc[0, 0] == 5
