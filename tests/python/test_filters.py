import datetime as dt
import gzip
import itertools
import math
import operator
import pickle
import random
import re
from decimal import Decimal
from fractions import Fraction

import condjoin as cj
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from condjoin import _core

pytestmark = pytest.mark.filterwarnings("ignore::condjoin.CondjoinWarning")
ORDERINGS = ("lt", "le", "gt", "ge")
LAYOUTS = {
    "string": lambda cells: pa.array(cells, pa.string()),
    "large": lambda cells: pa.array(cells, pa.large_string()),
    "view": lambda cells: pa.array(cells, pa.string_view()),
    "dictionary": lambda cells: pa.array(cells, pa.string()).dictionary_encode(),
    "null label": lambda cells: pa.array(cells, pa.string()).dictionary_encode("encode"),
}


@pytest.fixture(params=[False, True], ids=["vector", "baseline"])
def instructions(request):
    _core.use_baseline_instructions(request.param)
    yield
    _core.use_baseline_instructions(False)


def numbered(**columns):
    return pa.table({**columns, "row": np.arange(len(next(iter(columns.values()))))})


def rows(table):
    return table["row"].to_pylist()


def entry(comparison, comparator, name="x", **more):
    return {"name": name, "comparison": comparison, "comparator": comparator, **more}


def passing(column, *entries):
    return rows(cj.filter_rows(numbered(x=column), entries))


def in_pieces(cells, make, rng):
    cuts = [0, *sorted(rng.randrange(len(cells) + 1) for _ in range(rng.choice([0, 1, 30]))), len(cells)]
    return pa.chunked_array(
        [make(cells[:3] + cells[a:b])[len(cells[:3]) :] for a, b in itertools.pairwise(cuts)]
    )


def check_partition(cells, column, listed):
    table, members = numbered(x=column), set(listed) - {None}
    for anti in (False, True):
        result = cj.filter_in(table, "x", listed, anti=anti)
        expected = [i for i, cell in enumerate(cells) if (cell in members) != anti]
        assert rows(result) == expected
        assert result["x"].to_pylist() == [cells[i] for i in expected]
        assert result.schema == table.schema


@pytest.mark.parametrize("layout", LAYOUTS)
def test_keeping_and_dropping_strings_partition_the_table(layout, instructions):
    rng = random.Random(layout)
    for size, listed in itertools.product((0, 1, 65, 3000, 3000), (1, 1, 1, 2, 40, 2000)):
        letters, longest = rng.choice([("ab\0", 11), ("ab", 12), ("ab\0é", 30)])
        pool = [
            None,
            *("".join(rng.choices(letters, k=rng.randint(0, longest))) for _ in range(2 * listed + 5)),
        ]
        cells = rng.choices(pool, k=size)
        check_partition(cells, in_pieces(cells, LAYOUTS[layout], rng), rng.choices(pool, k=listed))


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64"])
def test_keeping_and_dropping_integers_partition_the_table(dtype, instructions):
    rng, info = random.Random(dtype), np.iinfo(dtype)
    for size, listed, spread in itertools.product((64, 2500), (1, 4, 5, 900), (100, 2**63)):
        pool = [
            None,
            *(rng.randrange(max(info.min, -spread), min(info.max, spread)) for _ in range(2 * listed)),
        ]
        cells = rng.choices(pool, k=size)
        column = in_pieces(cells, lambda part: pa.array(part, dtype), rng)
        check_partition(cells, column, [*rng.choices(pool, k=listed), -spread])


@pytest.mark.parametrize("share", [0.001, 0.02, 0.5, 0.97, 0.9999])
def test_every_payload_type_at_every_density(share):
    rng = np.random.default_rng(1)
    ids = rng.permutation(70_001)
    nulls = rng.random(len(ids)) < 0.1
    text = pa.array(ids * 10 ** (ids % 14), mask=nulls).cast("string")
    whole = pa.table(
        {
            "x": ids,
            "int16": pa.array(ids.astype("i2"), mask=nulls),
            "float32": ids.astype("f4"),
            "bool": ids % 3 == 0,
            "string": text,
            "large": pa.array(ids).cast("large_string"),
            "no nulls": text.fill_null(""),
            "decimal": pa.array(ids).cast(pa.decimal128(30, 2)),
            "dictionary": pa.array(ids % 7, mask=nulls).dictionary_encode(),
            "list": pa.FixedSizeListArray.from_arrays(ids, 1),
        }
    )
    listed = np.flatnonzero(rng.random(len(ids)) < share)
    for table in (whole, pa.Table.from_batches(whole.to_batches(9_999))[5:]):
        expected = table.filter(np.isin(table["x"], listed))
        for threads in (1, 2):
            result = cj.filter_in(table, "x", listed, threads=threads)
            result.validate(full=True)
            assert result.equals(expected)
        assert cj.filter_in(pl.DataFrame(table), "x", listed).equals(pl.DataFrame(expected))


def test_pandas_keeps_its_index_and_types():
    frame = pd.DataFrame(
        {"x": [1.0, np.nan, 3.0], "c": pd.Categorical(["b", None, "a"]), 7: [{}, 1, "s"]},
        index=["p", "q", "r"],
    )
    pd.testing.assert_frame_equal(cj.filter_in(frame, "c", ["a"], anti=True), frame.iloc[:2])
    pd.testing.assert_frame_equal(
        cj.filter_rows(frame, [{"column": "A", "comparator": "3.0"}]), frame.iloc[:1]
    )
    pd.testing.assert_frame_equal(cj.filter_rows(frame, []), frame)
    assert cj.filter_in(frame, "x", ["NaN"]).empty


@pytest.mark.parametrize("repeats", [1, 500])
def test_polars_categories(repeats):
    frame = pl.DataFrame(
        {
            "c": ["b", None, "a", "b"] * repeats,
            "e": ["y", "x", None, "x"] * repeats,
            "n": [1, 2, 3, 4] * repeats,
        },
        schema={"c": pl.Categorical, "e": pl.Enum(["y", "x", "unused"]), "n": pl.Int128},
    )
    for result, expected in (
        (cj.filter_in(frame, "c", ["b"], anti=True), [2, 3]),
        (cj.filter_in(frame, "e", frame["e"][:1]), [1]),
        (cj.filter_rows(frame.lazy(), [entry("ne", "y", "e"), entry("eq", "^b", "c", regex=True)]), [4]),
        (cj.filter_rows(frame, [entry("gt", 2, "n"), entry("lt", 4, "n")]), [3]),
        (cj.filter_rows(frame, []), [1, 2, 3, 4]),
    ):
        assert result.schema == frame.schema
        assert result.equals(frame.filter(pl.col("n").cast(pl.Int64).is_in(expected)))


@pytest.mark.parametrize(
    "make",
    [
        tuple,
        set,
        iter,
        np.array,
        pa.array,
        pd.Series,
        pd.Index,
        pd.Categorical,
        pl.Series,
        cj.KeySet,
        lambda values: pickle.loads(pickle.dumps(cj.KeySet(values))),
        lambda values: np.array([*values, None], object),
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: pa.array([*values, values[0] * 2]).dictionary_encode()[:2],
        lambda values: dict.fromkeys(values).keys(),
        lambda values: [*values, math.nan, None],
    ],
)
def test_kinds_of_list(make):
    table = numbered(x=[1, 2, 3, 4, 33, 6])
    for values in (["3", "1"], [3, 1]):
        assert rows(cj.filter_in(table, "x", make(values))) == [0, 2]


def test_a_key_set_is_a_copy_and_serves_any_type():
    values = np.array([1, 2, 2])
    keys = cj.KeySet(values)
    values[:] = 9
    assert len(keys) == 2
    for column in (
        [9, 2],
        [1.5, 2.0],
        [9.0, 2.0, 0.5],
        [Decimal("1.5"), Decimal(2)],
        np.array([9, 2, 0], "u8"),
    ):
        assert rows(cj.filter_in(numbered(x=column), "x", keys)) == [1]
    text = cj.KeySet(["1", "2.0"])
    for column, expected in (([1, 2], [0]), ([1.0, 2.0], [1]), (["2.0", "1"], [0, 1])):
        assert passing(column, entry("join", text)) == expected


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        (pa.array([2**64 - 1, 5], pa.uint64()), [-1, 5], [1]),
        (pa.array([2**64 - 1, 5], pa.uint64()), [2**64 - 1], [0]),
        (pa.array([-1, 5]), np.array([2**64 - 1, 5], "u8"), [1]),
        (pa.array([2**53 + 1, 3, 4]), [2.0**53, 3.0, 4.5], [1]),
        (pa.array([2**53 + 1, 2**53]), [2**53 + 1, 0.5], [0]),
        (pa.array([-0.0, math.nan, 2.0**53, 1.0]), [0, 2**53 + 1], [0]),
        (pa.array([-0.0, math.nan]), pa.array([0.0, math.nan]), [0]),
        (pa.array([Decimal("1.50"), Decimal("2.00")]), [Decimal("1.5")], [0]),
        (pa.array([Decimal("1.50"), Decimal("2.00")]), [Decimal("2.00"), Decimal("3.00")], [1]),
        (pa.array([dt.date(2024, 1, 1), dt.date(2024, 1, 2)]), [dt.date(2024, 1, 2)], [1]),
        (
            pa.array([dt.date(2024, 1, 1), dt.date(2024, 1, 2)]),
            [dt.date(2024, 1, 2), dt.datetime(2024, 1, 1, 5)],
            [1],
        ),
        (pa.array([1000, 1001], pa.timestamp("ns")), [pd.Timestamp(1001)], [1]),
        (pa.array([1, 2], pa.duration("s")), [dt.timedelta(seconds=2)], [1]),
        (
            pa.array([0, 1], pa.timestamp("ns", "UTC")),
            [pd.Timestamp(1, tz="Asia/Tokyo"), pd.Timestamp(5, tz="UTC"), pd.NaT],
            [1],
        ),
        (pa.array([1000, 1001], pa.duration("ns")), [pd.Timedelta(1001)], [1]),
        (pa.array([0, 1], pa.date32()), [np.datetime64("1970-01-02")], [1]),
        (pa.array([0.0, math.nan, 2.0, -0.0], "f4"), pa.array([-0.0, math.nan], "f4"), [0, 3]),
        (pa.array([2.0**24, 3.0], "f4"), [2**24 + 1, 3], [1]),
        (pa.array([0, 1], pa.timestamp("s")), pa.array([999, 1000], pa.timestamp("ms")), [1]),
        (pa.array([0], pa.timestamp("ns")), pa.array([2**61], pa.timestamp("us")), []),
        (pa.array([1, 2, 3]), [Decimal(1), 2.0], [0, 1]),
        (pa.array([True, None, False]), [False], [2]),
        (pa.array([b"a\0", b"a"], pa.binary_view()), [b"a\0"], [0]),
        (pa.nulls(2), [1], []),
    ],
)
@pytest.mark.parametrize("repeats", [1, 5])
def test_typed_values_match_by_value(column, values, expected, repeats):
    expected = [i for i in range(repeats * len(column)) if i % len(column) in expected]
    column = pa.concat_arrays([column] * repeats)
    table = numbered(x=column)
    assert rows(cj.filter_in(table, "x", values)) == expected
    assert rows(cj.filter_in(table, "x", values, anti=True)) == sorted(
        set(range(len(column))) - set(expected)
    )


def test_list_files(tmp_path):
    table = numbered(x=["007", "7", "a b", "", "é"])
    content = "\ufeff007\r\n\r\na b\né".encode()
    (tmp_path / "ids.txt").write_bytes(content)
    (tmp_path / "ids.txt.gz").write_bytes(gzip.compress(content))
    for path in tmp_path.iterdir():
        assert rows(cj.filter_in(table, "x", path)) == [0, 2, 4]
        dropping = {"column": "A", "comparison": "antijoin", "comparator_file": str(path)}
        assert rows(cj.filter_rows(table, [dropping])) == [1, 3]
    (tmp_path / "empty.txt").write_text("\n")
    for name, code in (
        ("empty.txt", "comparison-membership-empty"),
        ("absent.txt", "source-file-unreadable"),
    ):
        with pytest.raises(cj.Error, match=code):
            cj.filter_rows(table, [{"column": "A", "comparison": "join", "comparator_file": tmp_path / name}])


@pytest.mark.parametrize(
    "column",
    [
        pa.array([-128, -1, 0, 1, None, 127], pa.int8()),
        pa.array([-(2**63), 2**53, 2**53 + 1, None, 2**63 - 1]),
        pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
        pa.array([Decimal("0.05"), Decimal("-0.5"), None, Decimal(10**30)], pa.decimal128(38, 2)),
        pa.array([Decimal("0.05"), Decimal("-0.5"), Decimal(10**60)], pa.decimal256(70, 2)),
        pa.array(["0.050", "5e-2", " -.5", "+1", None, "9007199254740993", "1e-400", "-0", "1e400"]),
        pa.array([1, None, 0, 1]).dictionary_encode(),
    ],
    ids=lambda column: str(column.type),
)
def test_thresholds_are_exact(column, instructions):
    numbers = (0, 1, -0.5, 0.05, 5e-8, 127, 127.5, -129, 2**53, 2**63, 2**64 - 1, -1e300, Decimal("0.051"))
    for comparison, number in itertools.product(ORDERINGS, numbers):
        holds, cells = getattr(operator, comparison), enumerate(column.to_pylist())
        expected = [
            i for i, cell in cells if cell is not None and holds(Fraction(cell), Fraction(str(number)))
        ]
        assert passing(column, entry(comparison, number)) == expected, (comparison, number)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_fraction_takes_the_type_of_a_float_column(dtype, instructions):
    cells = np.array([0.05, 0.0499, 0.0501, -0.0, np.nan, np.inf, -np.inf, 2048], dtype)
    for comparison, number in itertools.product(ORDERINGS, (0.05, 0, 2049, math.inf, -math.inf, 10**400)):
        bound = float(dtype(number)) if isinstance(number, float) else number
        expected = [i for i, cell in enumerate(cells.tolist()) if getattr(operator, comparison)(cell, bound)]
        assert passing(cells, entry(comparison, number)) == expected, (comparison, number)


def test_entries_together_equal_each_in_turn():
    rng = random.Random(5)
    cells = rng.choices([None, "NA", "", "nan", "0.01", "3", "12", "a long cell that is no number"], k=5000)
    numbers = [rng.choice([None, *range(9)]) for _ in cells]
    checks = [
        (entry("ne", "NA"), lambda x, n: x not in (None, "NA")),
        (entry("antijoin", ["3", ""]), lambda x, n: x not in ("3", "")),
        (entry("eq", r"\d", regex=True), lambda x, n: x and re.search(r"\d", x)),
        (entry("ne", "^1", regex=True), lambda x, n: x is not None and not x.startswith("1")),
        (entry("join", ["1", "2", "7", "x"], "n"), lambda x, n: n in (1, 2, 7)),
        (entry("ge", 2, "n"), lambda x, n: n is not None and n >= 2),
        ({"column": "b", "comparator": "7"}, lambda x, n: n not in (None, 7)),
    ]
    for make in LAYOUTS.values():
        table = numbered(x=in_pieces(cells, make, rng), n=numbers)
        for _ in range(15):
            entries, tests = zip(*rng.sample(checks, rng.randint(1, 4)), strict=True)
            expected = [i for i in range(len(cells)) if all(test(cells[i], numbers[i]) for test in tests)]
            assert rows(cj.filter_rows(table, entries)) == expected


@pytest.mark.parametrize(
    "pattern",
    ["x1", "x1a+ ", "aaaaax", "é", r"^a.*1$", r"\bx\d{2}", r"\Bx", "(?i)É1|XX", r"(?P<n>x)\x31", "[^a ]{3}"],
)
def test_patterns_on_short_and_long_cells(pattern, instructions):
    rng = random.Random(pattern)
    cells = [
        "".join(rng.choices("a x1é", (size, 2, 2, 2, 1), k=rng.randint(size // 2, size)))
        for size in (6, 30, 300)
        for _ in range(700)
    ]
    # RE2's word characters are ASCII, and its letter cases are not.
    flags = 0 if pattern.startswith("(?i)") else re.ASCII
    for comparison, found in (("eq", True), ("ne", False)):
        expected = [i for i, cell in enumerate(cells) if bool(re.search(pattern, cell, flags)) == found]
        assert passing([*cells, None], entry(comparison, pattern, regex=True)) == expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cell_that_is_no_number_is_an_error_only_if_its_row_is_kept(layout):
    column = LAYOUTS[layout](["0.5"] * 2000 + ["NA", "0.01", "NaN", None, "n/a"])
    for entries in itertools.permutations(
        [entry("lt", 0.05), entry("ne", "NA"), entry("ne", "/", regex=True)]
    ):
        assert passing(column, *entries) == [2001]
    with pytest.raises(ValueError, match=r'comparison-nonnumeric-cell.*Row 2004 .*"n/a"'):
        passing(column, entry("lt", 0.05), entry("ne", "NA"))


@pytest.mark.parametrize(
    ("given", "code", "words"),
    [
        (entry("join", ["3", 4.50]), "comparison-membership-member-not-a-string", 'Quote it: "4.5"'),
        (entry("antijoin", "a"), "comparison-membership-comparator-required", '"a"'),
        (entry("join", []), "comparison-membership-empty", "empty"),
        (entry("join", ["a"], regex=True), "comparison-regex-requires-eq-ne", "join"),
        (entry("eq", 3), "comparison-bad-comparator-type", 'Quote it: "3"'),
        (entry("ne", ["a"]), "comparison-bad-comparator-type", "antijoin"),
        (entry("lt", "0.05"), "comparison-nonnumeric-comparator", "Remove the quotes"),
        (entry("lt", True), "comparison-nonnumeric-comparator", "True"),
        (entry("ge", math.nan), "comparison-nonnumeric-comparator", "nan"),
        (entry("eq", " ", regex=True), "regex-bad-pattern", "blank"),
        (entry("eq", "(?=a)", regex=True), "regex-bad-pattern", "not valid"),
        (entry("eq", "a*", regex=True), "regex-bad-pattern", "empty string"),
        (entry("join", ["a"], "y"), "reindex-membership-column-missing", "Did you mean 'x'"),
        (entry("eq", "a", "y"), "column-missing", "'y'"),
        ({"column": "AA", "comparator": "a"}, "column-missing", "A to C"),
        ({"column": "B", "comparator": "a"}, "column-ambiguous", "name: 'B'"),
        ({"column": "gene", "comparator": "a"}, "entry-invalid", "name: "),
        ({"comparator": "a"}, "entry-invalid", "neither"),
        ({"name": "x", "comparater": "a"}, "entry-invalid", "Did you mean 'comparator'"),
        ("x", "entry-invalid", "dict"),
        (
            {"name": "x", "comparison": "join", "comparator_file": {"local": "a.csv"}},
            "source-file-unreadable",
            "a.csv",
        ),
        (entry("in", ["a"]), "option-invalid", "antijoin"),
        (entry("eq", "\ud800"), "option-invalid", "Unicode"),
    ],
)
def test_bad_entries(given, code, words):
    with pytest.raises(cj.Error, match=re.escape(words)) as raised:
        cj.filter_rows(pa.table({"x": ["a"], "p": [1], "B": [2]}), [given])
    assert raised.value.code == code


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ("a", "comparison-membership-comparator-required"),
        (3, "comparison-membership-comparator-required"),
        (["a", 3], "comparison-membership-member-not-a-string"),
        ([3], "types-incomparable"),
        ([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)], "types-incomparable"),
        ([[1]], "type-unsupported"),
        ([10**400], "type-unsupported"),
        ([dt.date(2024, 1, 2), 19723], "type-unsupported"),
        (pd.MultiIndex.from_tuples([(1, 2)]), "type-unsupported"),
        ([object()], "type-unsupported"),
        (np.zeros((2, 2)), "type-unsupported"),
        (pl.DataFrame({"a": [1], "b": [2]}), "type-unsupported"),
    ],
)
def test_bad_values(values, code):
    with pytest.raises(cj.Error) as raised:
        cj.filter_in(numbered(x=["a"]), "x", values)
    assert raised.value.code == code


def test_zoned_and_plain_times_do_not_compare():
    table = numbered(x=pa.array([0, 1], pa.timestamp("s", "UTC")))
    with pytest.raises(TypeError, match="types-incomparable"):
        cj.filter_in(table, "x", [dt.datetime(1970, 1, 1)])


@pytest.mark.parametrize(
    "table",
    [
        *(pa.table({"x": [cell]}) for cell in ([1], {"a": 1}, b"a", dt.timedelta(1))),
        pl.DataFrame({"x": pl.Series([object()], dtype=pl.Object)}),
        pd.DataFrame({"x": [object()]}),
    ],
)
def test_types_without_a_text_form(table):
    for call in (
        lambda: cj.filter_in(table, "x", ["a"]),
        lambda: cj.filter_rows(table, [entry("join", ["a"])]),
    ):
        with pytest.raises(TypeError, match=r"reindex-membership-column-dtype-unsupported.*'x'"):
            call()


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [
        (["TP53", "BRCA1"], ["tp53"], "letter case"),
        (["HGNC:1", "HGNC:2"], ["hgnc:77"], "letter case"),
        (["TP53 ", "BRCA1"], ["TP53"], "spaces"),
        ([3.0, 4.5], ["3"], 'The list has "3", and the column has "3.0"'),
        ([1, 2], ["007"], "how numbers are written"),
        (["a"], ["\x1b[0m"], r'"\x1b[0m"'),
        ([1], [2], "No cell of column 'x'"),
    ],
)
def test_a_list_that_matches_nothing_warns(column, values, words):
    with pytest.warns(cj.CondjoinWarning, match=re.escape(words)) as caught:
        assert len(cj.filter_in(numbered(x=column), "x", values, anti=True)) == len(column)
    assert [(w.message.code, w.filename) for w in caught] == [("membership-no-match", __file__)]


def test_an_empty_list_only_warns():
    with pytest.warns(cj.CondjoinWarning, match="comparison-membership-empty"):
        assert rows(cj.filter_in(numbered(x=[1, None]), "x", [], anti=True)) == [0, 1]


@pytest.mark.filterwarnings("error")
def test_a_match_that_another_entry_drops_is_still_a_match():
    assert passing(["a", "b"], entry("ne", "a"), entry("join", ["a"])) == []
