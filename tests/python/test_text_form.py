"""A string matches a typed cell exactly where polars' cast to String gives that string."""

import decimal
import random

import condjoin as cj
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::condjoin.CondjoinWarning")
ROWS = 1500


def integers(rng, dtype):
    info = np.iinfo(dtype)
    values = rng.integers(info.min, info.max, ROWS, dtype, endpoint=True) >> rng.integers(
        0, info.bits, ROWS
    ).astype(dtype)
    return pa.array(np.append(values, np.array([info.min, info.max, 0], dtype)))


def floats(rng, dtype):
    size = np.dtype(dtype).itemsize
    with np.errstate(over="ignore"):
        usual = (rng.integers(-999, 999, ROWS) * 10.0 ** rng.integers(-10, 18, ROWS)).astype(dtype)
    special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan], dtype)
    return pa.array(np.concatenate([np.frombuffer(rng.bytes(ROWS * size), dtype), usual, special]))


def decimals(rng, kind):
    digits = [rng.integers(0, 10, rng.integers(1, kind.precision + 1)).tolist() for _ in range(400)]
    return pa.array([decimal.Decimal((i % 2, some, -kind.scale)) for i, some in enumerate(digits)], kind)


def ticks(rng, kind, least, most):
    return pa.array(rng.integers(least, most, ROWS, f"i{kind.byte_width}")).view(kind)


def columns():
    rng = np.random.default_rng(4)
    yield from (integers(rng, dtype) for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"))
    yield from (floats(rng, dtype) for dtype in ("f2", "f4", "f8"))
    yield from (decimals(rng, pa.decimal128(*shape)) for shape in ((10, 2), (38, 0), (38, 20), (5, 5)))
    yield pa.array([True, False, True])
    yield ticks(rng, pa.date32(), -1_000_000, 4_000_000)
    yield ticks(rng, pa.time64("ns"), 0, 86_400 * 10**9)
    yield ticks(rng, pa.time32("ms"), 0, 600_000)
    for unit, second in (("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)):
        for zone in (None, "UTC", "America/New_York", "Asia/Kolkata", "+01:00"):
            yield ticks(rng, pa.timestamp(unit, zone), -4 * 10**9 * second, 4 * 10**9 * second)
    # Around the hour that New York repeated in November 2024.
    yield ticks(rng, pa.timestamp("s", "America/New_York"), 1_730_606_400, 1_730_620_800)


def kept(column, values):
    table = pa.table({"x": column, "row": np.arange(len(column))})
    return cj.filter_in(table, "x", values)["row"].to_pylist()


def garble(text, rng):
    at = rng.randrange(len(text) + 1)
    return (
        text[:at]
        + rng.choice(["", "0", "9", "-", "+", ".", " ", "e", ":", "9" * 30])
        + text[at + rng.randrange(2) :]
    )


@pytest.mark.parametrize("column", list(columns()), ids=lambda column: str(column.type))
def test_matches_where_polars_writes_the_same_text(column):
    rng = random.Random(1)
    texts = pl.Series(column).cast(pl.String)
    if pa.types.is_floating(column.type):
        texts = texts.str.replace(
            r"e(\d)", "e+$1"
        )  # older versions of polars leave out an exponent's plus sign
    forms = texts.to_list()
    assert kept(column, forms) == list(range(len(column)))
    for listed in (forms[::3], forms[-2:], [garble(form, rng) for form in forms * 4]):
        members = set(listed)
        assert kept(column, listed) == [i for i, form in enumerate(forms) if form in members]
    by_ending = {"name": "x", "comparison": "eq", "comparator": "^.{0,3}$|1$", "regex": True} | {
        "comparator": "[1e]$"
    }
    assert len(cj.filter_rows(pa.table({"x": column}), [by_ending])) == sum(
        form[-1] in "1e" for form in forms
    )


@pytest.mark.parametrize(
    ("column", "form", "near_misses"),
    [
        (pa.array([3]), "3", ["03", "3.0", "+3", " 3", "3 ", "", "3e0"]),
        (pa.array([0]), "0", ["-0", "00", "-"]),
        (pa.array([3], pa.uint8()), "3", ["259", "-253"]),
        (pa.array([3.0]), "3.0", ["3", "3.00", "3e0"]),
        (pa.array([0.0]), "0.0", ["-0.0"]),
        (pa.array([1e16]), "1e+16", ["1e16", "10000000000000000.0"]),
        (pa.array([True]), "true", ["True", "1"]),
        (pa.array([decimal.Decimal("1.50")]), "1.50", ["1.5", "01.50", "150"]),
        (pa.array([decimal.Decimal("-1.50")], pa.decimal256(70, 2)), "-1.50", ["-1.5", "1.50"]),
        (pa.array([decimal.Decimal("1500")], pa.decimal128(5, -2)), "1500", ["15", "1501"]),
        (pa.array([19_783], pa.date32()), "2024-03-01", ["2024-02-30", "2024-3-1", "2024-03-01 00:00:00"]),
        (
            pa.array([0], pa.timestamp("ms", "-03:30")),
            "1969-12-31 20:30:00.000-03:30",
            ["1970-01-01 00:00:00.000+00:00"],
        ),
        (pa.array([7, 7]).dictionary_encode()[:1], "7", ["0", "7.0"]),
    ],
)
def test_near_misses_do_not_match(column, form, near_misses):
    assert kept(column, [form]) == [0]
    assert kept(column, near_misses) == []


def test_128_bit_integers():
    frame = pl.DataFrame({"x": pl.Series([-(2**127), 2**100, 5], dtype=pl.Int128)})
    assert cj.filter_in(frame, "x", [str(-(2**127)), "5", str(2**128 + 2**100)])["x"].to_list() == [
        -(2**127),
        5,
    ]


def test_unknown_time_zone():
    with pytest.raises(cj.Error, match=r"time-zone-unknown.*Mars/Olympus"):
        kept(pa.array([0], pa.timestamp("s", "Mars/Olympus")), ["x"])
