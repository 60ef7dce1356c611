"""pandas, polars and pyarrow in every pairing, with every kind of payload."""

import datetime as dt
import itertools
from decimal import Decimal

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from key_types import TYPES, Column
from polars.testing import assert_frame_equal

LEFT, RIGHT, ON = {"x": [5, 1, 9]}, {"y": [6, 0, 2]}, "l.x < r.y"
LEFT_ROWS, RIGHT_ROWS = [0, 1, 1, 2, None], [0, 0, 2, None, 1]  # of the outer join
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}


def taken(values, rows):
    return [None if row is None else values[row] for row in rows]


@pytest.mark.parametrize(("left_library", "right_library"), list(itertools.product(LIBRARIES, repeat=2)))
def test_every_pairing(left_library, right_library):
    payload = {
        "k": ["g", "g", "g"],
        "text": ["a", None, "a text longer than twelve bytes"],
        "number": [0.5, 1.5, -2.0],
        "big": [2**62 + 1, 2, 3],
        "flag": [True, False, True],
        "time": [dt.datetime(2024, 1, day) for day in (1, 2, 3)],
        "list": [[1], [], [2, 3]],
    }
    left, right = LIBRARIES[left_library](LEFT | payload), LIBRARIES[right_library](RIGHT | payload)
    result = cj.join(left, right, ON, by="k", how="outer")
    assert type(result) is type(left)
    cells = pa.table(result).to_pydict()
    assert cells.pop("k") == ["g"] * 5
    for name in payload.keys() - {"k"}:
        assert cells[name] == taken(payload[name], LEFT_ROWS), name
        assert cells[f"{name}_right"] == taken(payload[name], RIGHT_ROWS), name
    totals = cj.join_agg(left, right, ON, {"s": ("big", "max"), "t": ("text", "last")})
    assert type(totals) is type(left)
    assert pa.table(totals).select(["s", "t"]).to_pydict() == {
        "s": [2**62 + 1, 2**62 + 1, None],
        "t": ["a", payload["text"][2], None],
    }
    assert cj.count(left, right, ON) == 3
    assert cj.join_batches(left, right, ON, batch_rows=2).read_all()["y"].to_pylist() == [6, 6, 2]
    for frame, library, keys in ((left, left_library, LEFT), (right, right_library, RIGHT)):
        assert pa.table(frame).equals(pa.table(LIBRARIES[library](keys | payload)))


ARROW_PAYLOADS = [
    *(
        Column(kind, [kind.ordinary[0], None, kind.ordinary[-1]], "chunked").arrow()
        for kind in TYPES.values()
    ),
    pa.array([b"ab", None, b"cd"], pa.binary(2)),
    pa.array([[1, None], None, []]),
    pa.array([[["a"]], None, [[], None]], pa.large_list(pa.list_(pa.string()))),
    pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)),
    pa.array([[1], None, [2, 3]], pa.list_view(pa.int32())),
    pa.array([{"a": 1, "b": "x"}, None, {"a": None, "b": "y"}]),
    pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.int64())),
    pa.array([(1, 2, 3), None, (4, 5, 6)], pa.month_day_nano_interval()),
    pa.array([b"0" * 16, None, b"1" * 16], pa.uuid()),
    pa.UnionArray.from_sparse(
        pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(["a", "b", "c"])]
    ),
    pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"]),
]


@pytest.mark.parametrize("payload", ARROW_PAYLOADS, ids=lambda array: str(array.type))
def test_arrow_payloads_keep_their_type(payload):
    result = cj.join(pa.table(LEFT | {"p": payload}), pa.table(RIGHT | {"q": payload}), ON, how="outer")
    result.validate(full=True)
    for name, rows in (("p", LEFT_ROWS), ("q", RIGHT_ROWS)):
        assert result[name].type == payload.type
        assert result[name].to_pylist() == taken(payload.to_pylist(), rows)


POLARS_PAYLOADS = [
    pl.Series(["b", None, "a"], dtype=pl.Categorical),
    pl.Series(["b", None, "a"], dtype=pl.Enum(["c", "b", "a"])),
    pl.Series([Decimal("1.50"), None, Decimal("2.25")], dtype=pl.Decimal(38, 2)),
    pl.Series([1, None, 2**100], dtype=pl.Int128),
    pl.Series([1, None, 2], dtype=pl.Datetime("ms", "Asia/Tokyo")),
    pl.Series([dt.time(1), None, dt.time(2)]),
    pl.Series([b"a", None, b"b" * 20]),
    pl.Series([["a"], None, []]),
    pl.Series([[1, 2], None, [3, 4]], dtype=pl.Array(pl.Int8, 2)),
    pl.Series([{"a": 1, "b": ["x"]}, None, {"a": 2, "b": None}]),
    pl.Series([None] * 3),
    pl.Series([{1}, "a", 2.5], dtype=pl.Object),
]
if hasattr(pl, "Extension"):
    POLARS_PAYLOADS += [
        series.ext.to(pl.Extension("example.point", series.dtype))
        for series in (pl.Series([{"x": 1, "y": 2}, None, {"x": 3, "y": 4}]), pl.Series([1, None, 2]))
    ]


@pytest.mark.parametrize("payload", POLARS_PAYLOADS, ids=lambda series: str(series.dtype))
def test_polars_payloads_keep_their_type(payload):
    result = cj.join(
        pl.DataFrame(LEFT | {"p": payload}), pl.DataFrame(RIGHT | {"q": payload}), ON, how="outer"
    )
    for name, rows in (("p", LEFT_ROWS), ("q", RIGHT_ROWS)):
        assert result[name].dtype == payload.dtype
        assert result[name].to_list() == taken(payload.to_list(), rows)


def test_a_lazy_frame_is_collected():
    result = cj.join(pl.LazyFrame(LEFT), pl.LazyFrame(RIGHT), ON)
    assert_frame_equal(result, pl.DataFrame({"x": [5, 1, 1], "y": [6, 6, 2]}))


def test_any_arrow_stream_gives_a_pyarrow_table():
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return pa.table(LEFT).__arrow_c_stream__(requested_schema)

    assert cj.join(Stream(), pa.table(RIGHT).to_reader(), ON).equals(
        pa.table({"x": [5, 1, 1], "y": [6, 6, 2]})
    )


PANDAS_PAYLOADS = [
    *(pd.Series([1, 0, 1], dtype=name) for name in ("int8", "uint64", "bool", "float32", "complex128")),
    *(pd.Series([1, None, 0], dtype=name) for name in ("Int16", "Float64", "boolean", "int32[pyarrow]")),
    *(pd.Series(["b", None, "a"], dtype=name) for name in ("str", "string[python]", "category", "object")),
    *(pd.Series([1, None, 2], dtype=name) for name in ("M8[s]", "m8[ns]", "datetime64[us, Asia/Tokyo]")),
    pd.Series(pd.Categorical(["b", "a", None], categories=["c", "b", "a"], ordered=True)),
    pd.Series([{1}, "a", 2.5]),
    pd.Series(pd.period_range("2024-01", periods=3, freq="M")),
    pd.Series(pd.interval_range(0.0, 3.0)),
    pd.Series([1.0, np.nan, 2.0], dtype="Sparse[float]"),
    pd.Series([[1], None, []], dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
]


@pytest.mark.parametrize("payload", PANDAS_PAYLOADS, ids=lambda series: str(series.dtype))
def test_pandas_payloads_keep_their_type_and_are_writable(payload):
    left, right = pd.DataFrame(LEFT | {"p": payload}), pd.DataFrame(RIGHT | {"q": payload})
    before = left.copy(deep=True)
    nullable = {"int8": "Int8", "uint64": "UInt64", "bool": "boolean"}.get(str(payload.dtype), payload.dtype)
    outer = cj.join(left, right, ON, how="outer")
    for name, rows in (("p", LEFT_ROWS), ("q", RIGHT_ROWS)):
        wanted = payload.astype(nullable).reindex([-1 if row is None else row for row in rows])
        pd.testing.assert_series_equal(outer[name], wanted.reset_index(drop=True), check_names=False)
    inner = cj.join(left, right, ON)
    assert inner["p"].dtype == inner["q"].dtype == payload.dtype
    whole = (cj.join(left, right, ON, how="left", keep="first"), cj.join_agg(left, right, ON, {"n": "count"}))
    for result in (inner, outer, *whole):
        result.loc[0, "x"] = 77
        if not isinstance(payload.dtype, pd.SparseDtype):
            result.loc[:0, "p"] = result["p"].array[2:3]
        assert result["x"][0] == 77
    pd.testing.assert_frame_equal(left, before)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["c", "a", "a"], name="n"),
        pd.RangeIndex(9, 0, -3),
        pd.MultiIndex.from_tuples([(1, 2), (1, 3), (0, 0)]),
    ],
)
def test_pandas_index(index):
    left, right = pd.DataFrame(LEFT, index=index), pd.DataFrame(RIGHT, index=index)
    pairs = pd.DataFrame({"x": [5, 1, 1], "y": [6, 6, 2]})
    if index.name:
        pairs = pairs.assign(n=["c", "a", "a"], n_right=["c", "c", "a"])[["n", "x", "n_right", "y"]]
    pd.testing.assert_frame_equal(cj.join(left, right, ON), pairs)
    picked = left.assign(y=pd.array([6, 6, None], "Int64"))
    pd.testing.assert_frame_equal(cj.join(left, right, ON, how="left", keep="first"), picked)
    for validate in ("m:1", "1:1"):
        one_each = cj.join(left, right[:1], "l.x == r.y - 1", how="left", validate=validate)
        pd.testing.assert_frame_equal(one_each, left.assign(y=pd.array([6, None, None], "Int64")))
    pd.testing.assert_frame_equal(cj.join(left, right, ON, how="semi"), left.iloc[:2])
    pd.testing.assert_frame_equal(cj.join(left, right, ON, how="anti"), left.iloc[2:])
    pd.testing.assert_frame_equal(cj.join_agg(left, right, ON, {"n": "count"}), left.assign(n=[1, 2, 0]))


@pytest.mark.parametrize("dtype", ["float64", "Float64", "Int64", "M8[ns]", "m8[s]", "category", "object"])
def test_missing_pandas_keys(dtype):
    frame = pd.DataFrame({"k": pd.Series([10**9, None, 2 * 10**9], dtype=dtype)})
    assert cj.count(frame, frame, by="k") == cj.count(frame, frame, "l.k != r.k") == 2
    assert cj.count(frame, frame, by="k", nulls_equal=True) == 3


@pytest.mark.parametrize(
    "ordered",
    [
        lambda cells, order: pd.DataFrame({"size": pd.Categorical(cells, categories=order, ordered=True)}),
        lambda cells, order: pl.DataFrame({"size": pl.Series(cells, dtype=pl.Enum(order))}),
    ],
    ids=["pandas", "polars"],
)
def test_ordered_categoricals_compare_in_their_own_order(ordered):
    order = ["small", "medium", "large"]
    left, right = ordered(["large", "small"], order), ordered(["medium", "large"], order)
    assert [side.tolist() for side in cj.matches(left, right, "l.size < r.size").pairs()] == [[1, 1], [0, 1]]
    other = ordered(["medium", "large"], order[::-1])
    assert cj.count(left, other, by="size") == 1
    with pytest.raises(TypeError, match="types-incomparable"):
        cj.count(left, other, "l.size < r.size")


NOON = dt.datetime(2020, 1, 1, 12)


@pytest.mark.parametrize(
    ("left", "right", "pairs"),
    [
        ([NOON.date(), NOON], [NOON - dt.timedelta(hours=1)], [1]),
        ([NOON, pd.Timestamp(NOON) + pd.Timedelta(1)], [NOON], [1]),
        ([dt.timedelta(0), pd.Timedelta(1)], [dt.timedelta(0)], [1]),
        ([dt.datetime(9999, 12, 31), None], [NOON], [0]),
    ],
)
def test_time_objects_of_mixed_classes_compare_exactly(left, right, pairs):
    frames = (pd.DataFrame({"t": pd.Series(values, dtype=object)}) for values in (left, right))
    assert cj.matches(*frames, "l.t > r.t").pairs()[0].tolist() == pairs


def test_time_objects_with_and_without_a_zone_are_refused():
    mixed = pd.DataFrame({"t": pd.Series([NOON, NOON.replace(tzinfo=dt.timezone.utc)], dtype=object)})
    with pytest.raises(cj.Error, match="type-unsupported"):
        cj.count(mixed, mixed, "l.t < r.t")


def test_periods_compare_by_their_start():
    months = pd.DataFrame({"p": pd.period_range("2020-01", periods=2, freq="M")})
    days = pd.DataFrame({"p": pd.period_range("2020-01-01", periods=2, freq="D")})
    assert cj.count(months, days, "l.p < r.p") == 1
    assert cj.join(months[:1], months[1:], by="p", how="outer").equals(months)


def test_a_stream_joined_to_itself_is_read_once():
    for call in (cj.join, lambda *arguments: cj.join_batches(*arguments).read_all()):
        stream = pa.table({"a": [1, 2]}).to_reader()
        assert call(stream, stream, "l.a < r.a").to_pydict() == {"a": [1], "a_right": [2]}


def test_a_series_is_a_table_of_one_column():
    result = cj.join(pd.Series([1, 3], name="a"), pl.Series("b", [2]), "l.a < r.b")
    assert result.to_dict("list") == {"a": [1], "b": [2]}


def test_a_polars_input_is_not_rechunked():
    frame = pl.concat([pl.DataFrame({"a": range(5000), "s": [{"x": 1}] * 5000})] * 3, rechunk=False)
    assert cj.join(frame, frame, by="a").height == 9 * 5000
    assert frame.n_chunks("all") == [3, 3]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pd.DataFrame({"a": [1]}), pl.DataFrame({"a": pl.Series([1], dtype=pl.Int128)}).with_columns(b="a")),
        (pl.DataFrame({"a": [1]}), pa.table({"a": [1], "b": pa.array([3], pa.decimal256(50, 0))})),
        (pl.DataFrame({"a": [1]}), pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"])),
        (
            pl.DataFrame({"a": [1]}),
            pa.table({"a": [1], "b": pa.array([[3]], pa.list_(pa.decimal256(50, 0)))}),
        ),
        (pl.DataFrame({"a": [1]}), pa.table({"a": [1], "b": pa.array([300], pa.decimal128(5, -2))})),
        (pl.DataFrame({"a": [1]}), pa.table({"a": [1], "b": pa.array([2**62], pa.timestamp("s"))})),
        (pd.DataFrame({"a": [1]}), pa.table({"a": [1], "b": pa.array([0], pa.timestamp("s", "No/Where"))})),
        (pa.table({"a": [1]}), pl.DataFrame({"a": [1], "b": pl.Series([[1]], dtype=pl.List(pl.Int128))})),
    ],
)
def test_a_column_that_the_result_cannot_hold_has_a_code(left, right):
    with pytest.raises(cj.Error, match="type-unsupported"):
        cj.join(left, right, by="a")


def test_an_arrow_filter_keeps_the_metadata_of_the_table_and_its_columns():
    schema = pa.schema([pa.field("k", pa.int64(), metadata={"unit": "kg"})], metadata={"source": "scale"})
    table = pa.table({"k": [1, 2]}, schema)
    for source in (table, table.to_reader()):
        assert cj.filter_in(source, "k", [2]).equals(table[1:], check_metadata=True)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda array: pa.table({"k": array}),
        lambda array: pl.DataFrame({"k": array}),
        lambda array: pd.DataFrame({"k": array}, copy=False),
        lambda array: pd.DataFrame({"k": pd.arrays.ArrowExtensionArray(pa.array(array))}),
        lambda array: pd.DataFrame(index=pd.Index(array, name="k", copy=False)),
    ],
    ids=["pyarrow", "polars", "pandas", "pandas over Arrow", "pandas index"],
)
@pytest.mark.parametrize("built_first", [False, True])
def test_an_index_does_not_see_changes_to_an_array_that_its_table_shares(wrap, built_first):
    array, left = np.arange(100), pa.table({"x": [7]})
    index = cj.Index(wrap(array), "l.x == r.k")
    if built_first:
        assert index.count(left) == 1
    array += 1000
    assert index.join(left).to_pydict() == {"x": [7], "k": [7]}
