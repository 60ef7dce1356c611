"""Computed and renamed result columns, and picks through every interface."""

import json
import subprocess
import sys
from datetime import date, timedelta

import condjoin as cj
import condjoin.dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest

LEFT = pa.table({"k": [1, 2, 3], "day": [date(2024, 1, d) for d in (5, 6, 7)], "name": ["a", "b", None]})
RIGHT = pa.table({"k": [2, 2, 4], "day": [date(2024, 1, d) for d in (1, 4, 9)], "temp": [1.5, None, 3.0]})


@pytest.mark.parametrize("convert", [pa.table, pl.from_arrow, pa.Table.to_pandas])
def test_added_columns_come_last_and_are_null_beside_padding(convert):
    add = {
        "age": "l.day - r.day",
        "warm": "coalesce(r.temp, 0) + 1",
        "tag": "upper(l.name)",
        "one": "1",
        "t": "r.temp",
    }
    result = cj.join(
        convert(LEFT), convert(RIGHT), by="k", how="outer", right_columns=[], positions=True, add=add
    )
    result = pa.table(result).to_pydict()
    assert list(result) == ["k", "day", "name", "left_row", "right_row", *add]
    assert result["age"] == [None, timedelta(5), timedelta(2), None, None]
    assert result["warm"] == [1, 2.5, 1, 1, 4]
    assert result["tag"] == ["A", "B", "B", None, None]
    assert result["one"] == [1] * 5
    assert result["t"] == [None, 1.5, None, None, 3]


@pytest.mark.parametrize("how", ["inner", "left", "right"])
@pytest.mark.parametrize("keep", ["all", "largest(r.t)"])
def test_added_columns_in_large_results_and_batches(how, keep):
    left, right = pa.table({"t": np.arange(5000)}), pa.table({"t": np.arange(0, 5000, 2)})
    arguments = {"on": "l.t - 3 < r.t <= l.t", "how": how, "keep": keep, "add": {"lag": "l.t - r.t"}}
    result = cj.join(left, right, **arguments)
    assert (result["lag"].to_numpy() == result["t"].to_numpy() - result["t_right"].to_numpy()).all()
    assert cj.join_batches(left, right, **arguments, batch_rows=700).read_all() == result


def test_a_lazy_result_reads_what_its_added_and_renamed_columns_need():
    options = {"keep": "nearest(l.day, r.day)", "right_columns": {"temp": "now"}, "add": {"x": "r.k * $n"}}
    joined = cj.join(
        pl.from_arrow(LEFT).lazy(), pl.from_arrow(RIGHT).lazy(), **options, params={"n": 10}, lazy=True
    )
    assert joined.select("x").collect().rows() == [(20,), (20,), (40,)]
    assert joined.select("now").collect().rows() == [(None,), (None,), (3,)]


def test_a_semi_join_adds_from_the_left():
    assert cj.join(LEFT, RIGHT, by="k", how="anti", add={"twice": "2 * l.k"})["twice"].to_pylist() == [2, 6]


@pytest.mark.parametrize("convert", [pa.table, pl.from_arrow, pa.Table.to_pandas])
def test_a_map_selects_and_renames(convert):
    def joined(**options):
        return pa.table(cj.join(convert(LEFT), convert(RIGHT), by="k", how="outer", **options)).to_pydict()

    result = joined(
        left_columns={"name": "who", "k": "key"}, right_columns={"k": "k", "temp": "now", "day": "who"}
    )
    assert list(result) == ["who", "key", "now", "who_right"]
    assert result["key"] == [1, 2, 2, 3, 4]
    assert result["now"] == [None, 1.5, None, None, 3]
    assert joined(left_columns=["k"], right_columns={"k": "own"}) == {
        "k": [1, 2, 2, 3, 4],
        "own": [None, 2, 2, None, 4],
    }


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("column-clash", {"add": {"temp": "1"}}),
        ("column-clash", {"add": {"left_row": "1"}, "positions": True}),
        ("column-clash", {"right_columns": {"temp": "x", "day": "x"}}),
        ("column-missing", {"add": {"x": "r.none"}}),
        ("column-missing", {"right_columns": {"none": "x"}}),
        ("condition-syntax", {"add": {"x": "temp + 1"}}),
        ("types-incomparable", {"add": {"x": "l.name + 1"}}),
        ("option-invalid", {"add": "l.k"}),
        ("option-invalid", {"add": {"x": 1}}),
        ("option-invalid", {"add": {"x": "r.temp"}, "how": "semi"}),
        ("option-invalid", {"right_columns": {"temp": None}}),
    ],
    ids=str,
)
def test_bad_columns_get_coded_errors(code, options):
    with pytest.raises(cj.Error) as raised:
        cj.join(LEFT, RIGHT, by="k", **options)
    assert raised.value.code == code


def frames():
    random = np.random.default_rng(5)
    groups = np.array(["big"] * 5 + list("abc"))
    return [
        pd.DataFrame(
            {"id": np.arange(n), "g": random.choice(groups, n), "t": random.integers(0, 120, n)}
        ).convert_dtypes()
        for n in (150, 200)
    ]


SHAPE = {"right_columns": {"id": "picked", "g": "g"}, "add": {"lag": "l.t - r.t"}}
PICKS = [
    {"by": "g", "on": "r.t <= l.t", "keep": "largest(r.t, r.id asc)", "k": 3, "how": "outer"},
    {"on": "abs(l.t - r.t) <= 4", "keep": "nearest(l.t, r.t)", "ties": "all", "how": "left"},
    {"keep": "smallest(abs(l.t - r.t))", "k": 2},
    {"by": "g", "keep": "nearest(l.t, r.t)", "reuse": False, "how": "left"},
    {"by": "g", "on": "r.t <= l.t", "keep": "largest(r.t)", "reuse": False, "ties": "all", "how": "outer"},
    {"by": "g", "keep": "first", "reuse": False, "k": 2, "how": "anti", "add": {}},
]


def in_order(frame):
    return frame.sort_values([name for name in ("id", "picked") if name in frame], ignore_index=True)


@pytest.mark.parametrize("options", PICKS, ids=str)
@pytest.mark.parametrize("broadcast", [True, False])
def test_dask_gives_the_local_rows(options, broadcast):
    left, right = frames()
    lazy = condjoin.dask.join(
        dd.from_pandas(left, 3), dd.from_pandas(right, 2), **SHAPE | options, broadcast=broadcast
    )
    expected = cj.join(left, right, **SHAPE | options)
    pd.testing.assert_frame_equal(
        in_order(lazy.compute(scheduler="sync")), in_order(expected), check_dtype=False
    )


@pytest.mark.parametrize("by", ["g", None])
@pytest.mark.parametrize("broadcast", [True, False])
def test_dask_draws_afresh_for_each_row(by, broadcast):
    left, right = pd.DataFrame({"g": 1, "t": [0] * 600}), pd.DataFrame({"g": 1, "u": range(6)})
    sides = dd.from_pandas(left, 3), dd.from_pandas(right, 2)
    lazy = condjoin.dask.join(*sides, "r.u >= l.t", by=by, keep="random", k=2, broadcast=broadcast)
    picks = lazy.compute(scheduler="sync")["u"].to_numpy().reshape(3, 200, 2)
    assert (picks[..., 0] != picks[..., 1]).all()
    assert (picks[0] != picks[1]).any()
    assert np.bincount(picks.ravel()) == pytest.approx([200] * 6, abs=50)


def test_dask_uses_rows_once_only_within_groups():
    left, right = (dd.from_pandas(frame, 2) for frame in frames())
    with pytest.raises(cj.Error, match="needs `by`"):
        condjoin.dask.join(left, right, "l.t < r.t", keep="first", reuse=False)


def flags_of(options):
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, dict):
            yield from (f"--{flag}={key}={text}" for key, text in value.items())
        else:
            yield f"--no-{flag}" if value is False else f"--{flag}={value}"


def run(folder, *arguments):
    subprocess.run(
        [sys.executable, "-m", "condjoin", *arguments], cwd=folder, check=True, capture_output=True
    )
    return pyarrow.csv.read_csv(
        folder / "out.csv", convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    ).to_pylist()


@pytest.fixture
def files(tmp_path):
    for name, frame in zip(("left.csv", "right.csv"), frames(), strict=True):
        frame.to_csv(tmp_path / name, index=False)
    return tmp_path


@pytest.mark.parametrize(
    "options", [*PICKS, {"by": "g", "on": "r.t < l.t", "keep": "random", "seed": 9}], ids=str
)
def test_the_command_line_reads_text_as_numbers_and_gives_the_same_rows(files, options):
    written = run(files, "join", "left.csv", "right.csv", "-o", "out.csv", *flags_of(SHAPE | options))
    assert written == cj.join(*map(pa.table, frames()), **SHAPE | options).to_pylist()


def test_text_functions_in_rankings_and_added_columns_see_cells_as_written(files):
    (files / "left.csv").write_text("n\n9\n")
    (files / "right.csv").write_text("n\n007\n08\n")
    flags = flags_of({"on": "r.n < l.n", "keep": "largest(length(r.n))", "add": {"width": "length(r.n)"}})
    written = run(files, "join", "left.csv", "right.csv", "-o", "out.csv", *flags)
    assert written == [{"n": 9, "n_right": 7, "width": 3}]


def test_each_option_is_part_of_the_cache_key(files, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(files / "cache"))
    options = {"by": "g", "keep": "nearest(l.t, r.t)", "right_columns": {"id": "picked"}}
    changes = [{}, {"k": 2}, {"ties": "all"}, {"reuse": False}, {"right_columns": {"id": "other"}}]
    changes += [
        {"add": {"x": "r.t + 1"}},
        {"add": {"x": "r.t + 2"}},
        {"ties": "broken", "keep": "random"},
        {"seed": 1},
    ]
    for change in changes:
        options |= change
        join = {"with": {"local": "right.csv", "header": True}, **options}
        section = {"source": {"local": "left.csv", "header": True}, "joins": [join], "output": "out.csv"}
        (files / "job.yaml").write_text(json.dumps({"template": section}))
        assert run(files, "run", "job.yaml") == cj.join(*map(pa.table, frames()), **options).to_pylist()


@pytest.mark.parametrize("chunk_rows", [5, 3000, 10**6])
@pytest.mark.parametrize("right_rows", [900, 400_000])
def test_large_results_are_gathered_from_any_chunks(right_rows, chunk_rows):
    """Large enough to be written past the cache, and to have a few chunks put together first."""
    random = np.random.default_rng(right_rows)

    def side(rows, keys, prefix):
        values = pa.array(
            random.integers(0, 10 ** random.integers(1, 18, rows)), mask=random.random(rows) < 0.1
        )
        texts = pc.binary_repeat(values.cast("string"), pa.array(np.arange(rows) * 6 // rows))
        columns = {
            "k": keys,
            prefix: values,
            f"{prefix}_text": texts,
            f"{prefix}_flag": pc.less(values, 10**9),
        }
        whole = pa.table(columns)
        return whole, pa.Table.from_batches(whole.to_batches(max(chunk_rows, rows // 400)))

    keys = random.integers(0, right_rows * 5 // 4, 600_000)
    (left, left_chunks), (right, right_chunks) = (
        side(len(keys), keys, "a"),
        side(right_rows, np.arange(right_rows), "b"),
    )
    rows = pa.array(keys, mask=keys >= right_rows)
    padded = cj.join(left_chunks, right_chunks, by="k", how="left")
    assert padded.drop_columns(left.column_names).equals(right.drop_columns("k").take(rows))
    assert (
        cj.join(left_chunks, right_chunks, by="k")
        .select(left.column_names)
        .equals(left.filter(keys < right_rows))
    )


@pytest.mark.parametrize("kind", [pa.string(), pa.large_binary()], ids=str)
def test_texts_of_one_length_are_repeated(kind):
    random = np.random.default_rng(0)
    keys = random.integers(0, 99, 9000)
    for length in (1, 2, 3, 7, 8, 13, 31, 32, 63, 64, 65):
        texts = pa.array([random.bytes(length).hex()[:length] for _ in range(100)]).cast(kind).slice(1)
        result = cj.join(pa.table({"k": keys}), pa.table({"k": np.arange(99), "text": texts}), by="k")
        assert result["text"].combine_chunks().equals(texts.take(keys)), length
