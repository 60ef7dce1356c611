"""What a pandas frame has besides plain columns: its index, its class, its attrs and its extension types."""

import datetime as dt
import warnings

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

BIG = 2**53 + 1
RATES = pd.DataFrame({"lo": [0, 20], "rate": [0.1, 0.2]})
ORDERS = pd.DataFrame({"shop": [7, 8], "order": ["a", "b"], "t": [5, 25]})


@pytest.mark.parametrize(
    "options",
    [{}, {"keep": "first"}, {"how": "left"}, {"how": "right"}, {"how": "outer", "keep": "any"}],
    ids=str,
)
def test_named_levels_become_columns(options):
    got = cj.join(ORDERS.set_index(["shop", "order"]), RATES.set_index("lo"), "r.lo <= l.t", **options)
    assert_frame_equal(got, cj.join(ORDERS, RATES, "r.lo <= l.t", **options))


def test_levels_become_columns_of_a_result_that_has_no_index():
    indexed = ORDERS.set_index("shop")
    batches = cj.join_batches(indexed, RATES, "r.lo <= l.t", how="left", keep="first")
    assert batches.read_all()["shop"].to_pylist() == [7, 8]
    assert cj.join(pl.DataFrame({"t": [25]}), indexed, by="t")["shop"].to_list() == [8]


def test_levels_are_picked_like_columns():
    got = cj.join(ORDERS.set_index("shop"), RATES, "r.lo <= l.t", left_columns=["t"], right_columns=[])
    assert list(got) == ["t"]
    got = cj.join(ORDERS, RATES.set_index("lo"), "r.lo <= l.t", how="left", keep="last", right_columns="lo")
    assert got["lo"].tolist() == [0, 20]


def test_a_level_with_the_name_of_a_column():
    repeated = ORDERS.set_index("shop", drop=False)
    assert list(cj.join(repeated, RATES, "r.lo <= l.t")) == [*ORDERS, *RATES]
    got = cj.join(repeated.assign(shop=0), RATES, "r.lo <= l.t")
    assert (got["shop_index"].tolist(), got["shop"].tolist()) == ([7, 8, 8], [0, 0, 0])


class Survey(pd.DataFrame):
    _metadata = ("site",)

    @property
    def _constructor(self):
        return Survey


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: cj.filter_in(frame, "t", [5]),
        lambda frame: cj.filter_rows(frame, [{"name": "t", "comparison": "lt", "comparator": 9}]),
        lambda frame: cj.join(frame, RATES, "r.lo <= l.t"),
        lambda frame: cj.join(frame, RATES, "r.lo <= l.t", how="semi"),
        lambda frame: cj.join_agg(frame, RATES, "r.lo <= l.t", {"n": "count"}),
    ],
)
def test_a_subclass_and_attrs_survive(call):
    survey = Survey(ORDERS)
    survey.site, survey.attrs["unit"] = "north", "kg"
    result = call(survey)
    assert (type(result), result.site, result.attrs) == (Survey, "north", {"unit": "kg"})
    result.attrs.clear()
    assert survey.attrs == {"unit": "kg"}


@pytest.mark.parametrize(
    "array",
    [
        pd.arrays.SparseArray([BIG, 0]),
        pd.arrays.SparseArray([BIG, 1], fill_value=np.nan),
        pd.arrays.SparseArray([True, False]),
        pd.arrays.IntervalArray.from_breaks([0, BIG, BIG + 2]),
        np.array([BIG, 1], ">i8"),
    ],
    ids=lambda array: str(array.dtype),
)
def test_padding_rounds_no_integer(array):
    right = pd.DataFrame({"k": [0, 1], "v": array})
    padded = cj.join(pd.DataFrame({"k": [0, 9, 1]}), right, by="k", how="left")["v"]
    assert padded.isna().tolist() == [False, True, False]
    assert [str(padded[0]), str(padded[2])] == [str(array[0]), str(array[1])]
    assert cj.join(right[["k"]], right, by="k", how="left")["v"].dtype == array.dtype


ZONED = pd.DatetimeIndex(["2024-03-30", "2024-03-31", "2024-04-02"], tz="Europe/Paris")
MONTHS = pd.period_range("2024-01", periods=3, freq="M")


@pytest.mark.parametrize(
    "values", [ZONED, MONTHS, pd.Index(list("abc"), dtype="string")], ids=["zoned", "period", "string"]
)
@pytest.mark.parametrize("shared", [False, True])
def test_the_categories_of_an_outer_by_column_keep_their_dtype(values, shared):
    left, right = (
        pd.DataFrame({"k": pd.Categorical(part, values if shared else part)})
        for part in (values[:2], values[1:])
    )
    got = cj.join(left, right, by="k", how="outer")["k"]
    assert (got.tolist(), got.cat.categories.dtype) == (values.tolist(), values.dtype)


@pytest.mark.parametrize(
    "array",
    [pd.Categorical(ZONED), MONTHS.array, pd.interval_range(0, 3).array],
    ids=["zoned categorical", "period", "interval"],
)
def test_pandas_types_come_back_from_arrow(array):
    keys = pd.DataFrame({"k": [0, 1, 2]})
    in_arrow = cj.join(pa.table(keys), keys.assign(v=array), by="k")
    assert_series_equal(cj.join(keys, in_arrow, by="k")["v"], pd.Series(array, name="v"))


def test_an_arrow_extension_over_integers_is_not_read_as_integers():
    flags = pa.array([1, 0], pa.int8()).cast(pa.bool8())
    got = cj.join(pd.DataFrame({"k": [0, 1]}), pa.table({"k": [0, 1], "v": flags}), by="k")
    assert got["v"].dtype == pd.ArrowDtype(pa.bool8())


@pytest.mark.parametrize(
    ("dtype", "wanted"), [("Int64", "Int64"), ("Int32", "Int64"), ("int32[pyarrow]", "int64[pyarrow]")]
)
@pytest.mark.parametrize("on", [None, "k", "l.k == r.k"])
def test_an_outer_by_column_stays_nullable(dtype, wanted, on):
    left, right = pd.DataFrame({"k": [1, 2]}, dtype=dtype), pd.DataFrame({"k": [2, 3]}, dtype=wanted)
    assert_frame_equal(
        cj.join(left, right, on, by="k", how="outer"), pd.DataFrame({"k": [1, 2, 3]}, dtype=wanted)
    )


@pytest.mark.parametrize(
    "values",
    [MONTHS, pd.arrays.SparseArray([BIG, 0, 1]), pd.Categorical(MONTHS), pd.Categorical(ZONED)],
    ids=["period", "sparse", "categorical of periods", "categorical of zoned times"],
)
def test_a_filter_takes_the_values_that_a_join_takes_as_keys(values):
    frame = pd.DataFrame({"k": values})
    for listed in (frame["k"][1:], frame["k"].array[1:], frame["k"][1:].tolist()):
        assert cj.filter_in(frame, "k", listed).index.tolist() == [1, 2]


def test_a_list_and_a_column_read_mixed_time_objects_alike():
    noon = dt.datetime(2020, 1, 1, 12)
    objects = [noon.date(), noon, pd.Timestamp(noon) + pd.Timedelta(1)]
    frame = pd.DataFrame({"t": pd.Series(objects, dtype=object)})
    for row, value in enumerate(objects):
        assert cj.filter_in(frame, "t", [dt.date(1999, 1, 1), value]).index.tolist() == [row]


def test_a_duration_that_pandas_would_show_as_missing_is_refused():
    spans = pd.DataFrame({"k": [0, 0], "span": np.array([-(2**62)] * 2, "m8[ns]")})
    with pytest.raises(OverflowError, match="aggregate-overflow"):
        cj.join_agg(spans[["k"]], spans, "k", {"total": ("span", "sum")})


def test_a_label_need_not_be_valid_unicode():
    label = "caf\udce9"  # as os.fsdecode reads Latin-1
    frame = pd.DataFrame([[1, 2]], columns=pd.Index(["k", label], dtype=object))
    assert list(cj.join(frame, frame, by="k")) == ["k", label, f"{label}_right"]
    assert cj.count(frame, frame, (label, "k", ">")) == cj.count(frame, frame, by=label) == 1
    assert_frame_equal(cj.filter_in(frame, label, [2]), frame)
    assert cj.join_agg(frame, frame, "k", {"top": (label, "max")})["top"].tolist() == [2]


def test_a_warning_points_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cj.filter_in(ORDERS, "order", ["A"])
    assert [warning.filename for warning in caught] == [__file__]
