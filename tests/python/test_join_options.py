"""Ways to write a condition, the result's columns, checks and errors."""

from concurrent.futures import ThreadPoolExecutor

import condjoin as cj
import numpy as np
import pyarrow as pa
import pytest

LEFT = pa.table({"k": ["a", "b", "c"], "x": [1, 5, 9], "note": ["p", "q", "r"]})
RIGHT = pa.table({"k": ["a", "a", "b", "d"], "y": [2, 3, 4, 7], "note": ["s", "t", "u", "v"]})
ON = "l.x < r.y"


def pairs(*arguments, **options):
    result = cj.join(*arguments, positions=True, **options)
    return list(zip(result["left_row"].to_pylist(), result["right_row"].to_pylist(), strict=True))


def refusal(builtin, call, *arguments, **options):
    with pytest.raises(cj.Error) as caught:
        call(*arguments, **options)
    assert isinstance(caught.value, builtin)
    assert caught.value.code in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    ("on", "by"),
    [
        ("l.k == r.k and l.x < r.y", None),
        ("r.y>l.x AND r.k=l.k", None),
        ('l."x" < r."y"\n\tAnd l.k = r.k and l.x <> r.y', None),
        ("l.x BETWEEN r.y - 2 AND r.y - 1", "k"),
        ("k and l.x < r.y", None),
        (["k", ON], None),
        ([("k", "k", "=="), ("x", "y", "<")], None),
        (("x", "y", "<"), "k"),
        (ON, ["k"]),
        (ON, {"k": "k"}),
    ],
)
def test_spellings_of_one_condition(on, by):
    assert pairs(LEFT, RIGHT, on, by=by) == [(0, 0), (0, 1)]


def test_equality_alone():
    assert pairs(LEFT, RIGHT, by="k") == pairs(LEFT, RIGHT, "k") == [(0, 0), (0, 1), (1, 2)]


def test_a_one_sided_condition_removes_no_row_from_an_outer_join():
    wanted = [(0, 1), (1, None), (2, None), (None, 0), (None, 2), (None, 3)]
    assert pairs(LEFT, RIGHT, "r.note == 't' and l.x < 3", by="k", how="full") == wanted


def test_every_column_of_an_outer_join():
    result = cj.join(LEFT, RIGHT, ON, by="k", how="outer", indicator=True, positions=True)
    assert result.column_names[:5] == ["k", "x", "note", "y", "note_right"]
    assert result.to_pydict() == {
        "k": ["a", "a", "b", "c", "b", "d"],
        "x": [1, 1, 5, 9, None, None],
        "note": ["p", "p", "q", "r", None, None],
        "y": [2, 3, None, None, 4, 7],
        "note_right": ["s", "t", None, None, "u", "v"],
        "_merge": ["both", "both", "left_only", "left_only", "right_only", "right_only"],
        "left_row": [0, 0, 1, 2, None, None],
        "right_row": [0, 1, None, None, 2, 3],
    }


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["k", "x", "note", "k_right", "y", "note_right"]),
        ({"suffix": "2", "by": "k"}, ["k", "x", "note", "y", "note2"]),
        ({"left_columns": ["note", "x"], "right_columns": ["y"]}, ["note", "x", "y"]),
        ({"left_columns": ["x"], "right_columns": ["note"]}, ["x", "note"]),
        ({"left_columns": [], "right_columns": ["y"]}, ["y"]),
        ({"how": "semi"}, ["k", "x", "note"]),
        ({"how": "anti"}, ["k", "x", "note"]),
    ],
)
def test_column_names(options, names):
    assert cj.join(LEFT, RIGHT, ON, **options).column_names == names
    assert cj.join_batches(LEFT, RIGHT, ON, batch_rows=2, **options).schema.names == names


def test_a_clash_after_the_suffix_is_refused():
    left = LEFT.append_column("note_right", LEFT["x"])
    assert "note_right" in str(refusal(ValueError, cj.join, left, RIGHT, ON))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.array([1], pa.int8()), pa.array([70_000], pa.int32())),
        (pa.array([2**64 - 1], pa.uint64()), pa.array([-1])),
        (pa.array([0.5], pa.float32()), pa.array([0.1])),
        (pa.array([1], pa.timestamp("s")), pa.array([1500], pa.timestamp("ms"))),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"]).dictionary_encode()),
        (pa.array(["a"]), pa.array(["b"], pa.string_view())),
        (pa.array([None]), pa.array([3])),
    ],
    ids=lambda array: str(array.type),
)
def test_a_by_column_loses_nothing(left, right):
    result = cj.join(pa.table({"k": left}), pa.table({"j": right}), by={"k": "j"}, how="outer")
    assert result.to_pydict() == {"k": left.to_pylist() + right.to_pylist()}


@pytest.mark.parametrize("keep", ["all", "first"])
@pytest.mark.parametrize("validate", ["1:1", "m:1", "1:m"])
@pytest.mark.parametrize(
    ("left", "right", "passes"),
    [
        ([1, 2, 8, 8], [1, 2, 9, 9], ["1:1", "m:1", "1:m"]),
        ([0, 1, 1], [1, 2], ["m:1"]),
        ([0, 1], [2, 1, 1], ["1:m"]),
        ([1, 1], [1, 1], []),
    ],
)
def test_validate_judges_the_matches_before_keep(left, right, passes, validate, keep):
    arguments = (pa.table({"x": left}), pa.table({"y": right}), "abs(l.x - r.y) < 1")
    if validate in passes:
        assert cj.join(*arguments, keep=keep, validate=validate).equals(cj.join(*arguments, keep=keep))
    else:
        error = refusal(ValueError, cj.join, *arguments, keep=keep, validate=validate)
        assert error.code == "validation-failed"
        assert "row" in str(error)


@pytest.mark.parametrize(("how", "rows"), [("inner", 5), ("left", 6), ("semi", 2)])
def test_max_rows(how, rows):
    assert len(cj.join(LEFT, RIGHT, ON, how=how, max_rows=rows)) == rows
    assert (
        refusal(MemoryError, cj.join, LEFT, RIGHT, ON, how=how, max_rows=rows - 1).code == "result-too-large"
    )


def test_a_result_too_large_for_memory_is_refused_and_can_be_streamed():
    table = pa.table({"x": np.arange(1_000_000)})
    error = refusal(MemoryError, cj.join, table, table, "l.x < r.x")
    assert error.code == "result-too-large"
    assert all(way in str(error) for way in ("join_batches", "keep", "join_agg"))
    batch = cj.join_batches(table, table, "l.x < r.x", batch_rows=1000).read_next_batch()
    assert batch["x_right"].to_pylist() == list(range(1, len(batch) + 1))


@pytest.mark.parametrize(
    "on",
    [
        "l.x <",
        "l.x < r.y and",
        "l.x ? r.y",
        "l.x between r.y",
        "abs(l.x - r.y <= 1",
        'l."x < r.y',
        "l.x < r.y + 3q",
    ],
)
def test_a_syntax_error_shows_a_caret(on):
    error = refusal(ValueError, cj.join, LEFT, RIGHT, on)
    assert error.code == "condition-syntax"
    assert on in str(error)
    assert "^" in str(error)


@pytest.mark.parametrize(
    "options",
    [
        {"on": "l.nots < r.k"},
        {"on": ("k", "nots", "<")},
        {"by": "nots"},
        {"on": ON, "keep": "largest(r.nots)"},
        {"on": ON, "left_columns": ["nots"]},
        {"on": ON, "right_columns": ["nots"]},
    ],
)
def test_an_unknown_column_suggests_the_nearest(options):
    error = refusal(KeyError, cj.join, LEFT, RIGHT, **options)
    assert error.code == "column-missing"
    assert "note" in str(error)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.string(), pa.int64()),
        (pa.timestamp("us"), pa.timestamp("us", "UTC")),
        (pa.timestamp("us"), pa.int64()),
        (pa.duration("s"), pa.date32()),
    ],
)
@pytest.mark.parametrize("op", ["==", "<"])
def test_incomparable_types_are_refused_even_without_rows(left, right, op):
    tables = (pa.table({"a": pa.array([], kind)}) for kind in (left, right))
    assert refusal(TypeError, cj.join, *tables, f"l.a {op} r.a").code == "types-incomparable"


@pytest.mark.parametrize(
    "options",
    [
        {"on": None},
        {"on": ""},
        {"on": 3},
        {"on": ("x", "y", "~")},
        {"how": "sideways"},
        {"how": None},
        {"keep": "best"},
        {"keep": "largest(l.x)"},
        {"keep": "nearest(l.k, r.k)"},
        {"validate": "2:1"},
        {"max_rows": -1},
        {"threads": 0},
        {"threads": "2"},
        {"suffix": None},
        {"right": [1, 2]},
    ],
    ids=str,
)
def test_bad_options_get_coded_errors(options):
    refusal((ValueError, TypeError), cj.join, **{"left": LEFT, "right": RIGHT, "on": ON, **options})


@pytest.mark.parametrize(
    "aggs",
    [{"s": ("y", "mode")}, {"s": ("note", "sum")}, {"s": ("z", "sum")}, {"s": "sum"}, {"x": "count"}, 3],
    ids=str,
)
def test_bad_aggregates_get_coded_errors(aggs):
    refusal((ValueError, TypeError, KeyError), cj.join_agg, LEFT, RIGHT, ON, aggs)


def test_aggregates_of_nothing():
    functions = ("count", "sum", "prod", "mean", "min", "max", "first", "last")
    result = cj.join_agg(LEFT, RIGHT, ON, {name: ("y", name) for name in functions})
    assert result.column_names == [*LEFT.column_names, *functions]
    assert [[result[name][row].as_py() for name in functions] for row in (0, 2)] == [
        [4, 16, 168, 4.0, 2, 7, 2, 7],
        [0, 0, 1, None, None, None, None, None],
    ]


def test_explain_reports_real_counts_with_analyze():
    table = pa.table({"x": np.arange(40)})
    assert "strategy: " in cj.explain(table, table, "l.x < r.x")
    assert "780" in cj.explain(table, table, "l.x < r.x", analyze=True)


def test_an_index_is_shared_between_threads():
    random = np.random.default_rng(0)
    right = pa.table({"y": random.integers(0, 9000, 5000), "k": random.integers(0, 4, 5000)})
    lefts = [
        pa.table({"x": random.integers(0, 9000, n), "k": random.integers(0, 5, n)}) for n in range(0, 900, 30)
    ]
    on = "l.x between r.y and r.y + 9"
    index = cj.Index(right, on, by="k")
    with ThreadPoolExecutor(4) as pool:
        for left, result in zip(lefts, pool.map(index.join, lefts), strict=True):
            assert result.equals(cj.join(left, right, on, by="k"))


def test_join_batches_reads_the_left_side_as_it_goes():
    read = []

    def batches():
        for number in range(200):
            read.append(number)
            yield pa.record_batch({"x": np.zeros(10_000, "int64")})

    left = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    assert len(cj.join_batches(left, RIGHT, ON, batch_rows=100).read_next_batch()) > 0
    assert len(read) < 200
