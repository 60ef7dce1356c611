"""What a text cell is read as in a join: its one sensible value, or an error that names the option."""

import csv
import datetime as dt
import io
import ipaddress
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def table(delimiter=",", **columns):
    text = io.StringIO()
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


@pytest.fixture
def ranks(put, cli):
    """For each cell, how many of the column's cells are less."""

    def ranks(cells, options=""):
        put("t.csv", table(id=range(len(cells)), x=cells))
        result = cli(f"agg t.csv t.csv --on 'r.x < l.x' --agg n=count --select n {options}")
        assert result.status == 0 and "warning" not in result.err, result.err
        return [int(n) for n in result.out.split()[1:]]

    return ranks


@pytest.fixture
def total(put, cli):
    def total(text, options="", name="r.csv"):
        put("l.csv", "k\n1\n")
        return cli(f"agg l.csv {put(name, text)} --by k --agg 's=sum(x)' --select s {options}")

    return total


ASCENDING = {
    "dollars": ["($1,200.00)", "-$5", " $-   ", "$9.50 ", "$11,600.00"],
    "euros": ["40,00-", "- €", "9,50 €", "11.600,00 €"],
    "lakhs": ["99,999", "3,00,001", "1,00,00,000"],
    "percentages": ["-5%", "9%", "0.5", "59 %", "100%"],
    "long integers": ["-inf", "1700000000000000001", "1700000000000000002", "Infinity"],
    "long fractions": ["0.10000000000000001", "0.10000000000000002", "inf"],
    "months": ["Dec-2023", "Jan-2024", "Feb-2024", "April 2024"],
    "numbered months": ["12/2023", "01/2024"],
    "open dates": ["-infinity", "0001-01-01", "2024.01.31", "9999-12-31", "infinity"],
    "ticks": [
        "2020-01-01 10:00:00.1234567",
        "2020-01-01 10:00:00.1234568",
        "9999-12-31 23:59:59.9999999",
        "inf",
    ],
    "nanoseconds": ["-inf", "2020-01-01 10:00:00.123456788", "2020-01-01 10:00:00.123456789", "inf"],
    "timetable": ["8:15", "22:40:00", "24:00", "28:00:00", "100:00:00", "inf"],
    "durations": ["-PT1.5S", "0:00:01.5", "1 day, 0:00:00", "P2D"],
    "ipv4": ["9.255.255.255", "10.0.0.7", "10.0.0.20", "192.168.100.200"],
    "ipv4 like numbers": ["99.168.100.200", "192.168.100.200"],
    "ipv6": ["::1", "10.0.0.7", "2001:db8::9", "2001:db8::10", "ffff::"],
}


@pytest.mark.parametrize("cells", ASCENDING.values(), ids=ASCENDING)
def test_cells_are_ordered_by_value(cells, ranks):
    assert ranks(cells) == list(range(len(cells)))


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1/15/50", "12/25/85", "1/1/29"], "--first-year 1930"),
        (["12/25/85", "1/1/29", "1/15/50"], "--first-year 1969"),
        (["03.04.2024", "04.03.2024"], "--dates month-first"),
        (["03-04-24", "04-03-24"], "--dates month-first"),
        (["Dec-23", "Jan-24"], "--type x=date"),
        (["10B", "9A"], "--type x=text"),
    ],
)
def test_option_gives_the_order(cells, options, ranks):
    assert ranks(cells, options) == list(range(len(cells)))


def test_sums_of_money_equal_pythons_decimals(total):
    rng = random.Random(1)
    values = [Decimal(rng.randrange(-(10**9), 10**9)) / 100 for _ in range(300)]
    styles = ["{:.2f}", "${:,.2f}", " $ {:,.2f} "]
    cells = [rng.choice(styles).format(abs(value)) for value in values]
    cells = [f"({cell})" if value < 0 else cell for cell, value in zip(cells, values, strict=True)]
    assert total(table(k=[1] * 300, x=cells)).out == f"s\n{sum(values):.2f}\n"


def test_sum_with_infinity_is_infinite(total):
    assert total(table(k=[1, 1], x=["0.10", "inf"])).out == "s\ninf\n"


def test_addresses_fall_in_the_networks_that_python_finds(put, cli):
    rng = random.Random(2)
    networks = [ipaddress.ip_network(text) for text in ("9.0.0.0/8", "10.1.0.0/16", "2001:db8::/120")]
    hits = [network[rng.randrange(network.num_addresses)] for network in networks * 10]
    put("l.csv", table(ip=[*hits, "8.8.8.8"]))
    put("r.csv", table(lo=[n[0] for n in networks], hi=[n[-1] for n in networks], net=networks))
    result = cli("join l.csv r.csv --on 'l.ip between r.lo and r.hi' --select net")
    assert result.out.split()[1:] == [str(network) for network in networks * 10]
    result = cli("""join l.csv r.csv --on "l.ip between r.lo and r.hi and l.ip < '10.0.0.0'" --select net""")
    assert result.out.split()[1:] == ["9.0.0.0/8"] * 10


@pytest.mark.parametrize(
    ("cell", "stored"),
    [
        ("19.99", pa.array([Decimal("19.99")])),
        ("19.99", pa.array([19.99])),
        ("19.99", pa.array([19.99], pa.float32())),
        ("59%", pa.array([0.59])),
        ("inf", pa.array([float("inf")])),
        ("20240131", pa.array([dt.date(2024, 1, 31)])),
        ("20240131143005", pa.array([dt.datetime(2024, 1, 31, 14, 30, 5)])),
        ("25:00", pa.array([dt.timedelta(hours=25)])),
        ("1:30", pa.array([dt.timedelta(minutes=90)])),
        ("1:30", pa.array([dt.time(1, 30)])),
        ("10.0.0.7", pa.array([167772167])),
    ],
)
def test_cell_equals_the_stored_value(cell, stored, put, cli):
    pq.write_table(pa.table({"x": stored, "hit": ["yes"]}), "r.parquet")
    assert cli(f"join {put('l.csv', table(x=[cell]))} r.parquet --by x --select hit").out == "hit\nyes\n"


def test_fraction_takes_the_type_of_a_text_column_of_floats(put, cli):
    put("l.csv", table(x=["0.1"]))
    put("r.csv", table(y=["0.1", "5e-8"]))
    assert cli("join l.csv r.csv --on 'l.x <= r.y and l.x >= r.y' --select y").out == "y\n0.1\n"


def test_infinities_of_two_columns_are_equal(put, cli):
    put("l.csv", table(x=["inf", "1"], day=["inf", "2024-01-01"]))
    put("r.csv", table(y=["inf", "0.25"], at=["inf", "2020-01-01 10:30"]))
    on = "l.x <= r.y and l.x >= r.y and l.day <= r.at and l.day >= r.at"
    assert cli(f"join l.csv r.csv --on '{on}' --select x,y").out == "x,y\ninf,inf\n"


def test_durations_compare_with_a_time_of_day(put, cli):
    put("l.csv", table(at=["22:00", "25:05"]))
    put("r.csv", "k\n1\n")
    assert cli("""join l.csv r.csv --on "l.at > '23:00'" --select at""").out == "at\n25:05\n"


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("k,x\n1,1.234\n", "r.csv", "1.234"),
        ("k;x\n1;1,234\n", "r.csv", "1.234"),
        ("k\tx\n1\t1.234\n1\t0.5\n", "r.tsv", "1.734"),
        ("k\tx\tunused\n1\t1.234\t0,5\n", "r.tsv", "1234"),
        ("k;x;unused\n1;1,234;0.5\n", "r.csv", "1234"),
        ('k,x,note\n1,1.234,"0,5"\n2,1,words\n', "r.csv", "1.234"),
    ],
)
def test_the_file_alone_settles_the_mark(text, name, expected, total):
    assert total(text, name=name).out == f"s\n{expected}\n"


REFUSED = {
    "mark between tabs": ("k\tx\n1\t1.234\n", "--right-decimal"),
    "marks that disagree": ('k,x\n1,"1,5"\n1,1.5\n', "--right-decimal"),
    "two currencies": ("k,x\n1,$5\n1,€6\n", "two currencies"),
    "total": ("k,x\n1,5\n1,6\n1,Total\n", "--right-where"),
    "placeholder": ("k,x\n1,5\n1,6\n1,tbd\n", "--right-missing"),
}


@pytest.mark.parametrize(("text", "mention"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_option_for_that_side(text, mention, total):
    result = total(text)
    assert (
        result.status == 1 and mention in result.err and "r.csv" in result.err and "=text" not in result.err
    )


@pytest.mark.parametrize(
    ("cells", "on", "mention", "advises_text"),
    [
        (["9 kg", "10 kg"], "l.x < r.x", "9 kg", False),
        (["9A", "10B"], "l.x < r.x", "9A", True),
        (["Jan-24", "Feb-24"], "l.x < r.x", "x=date", False),
        (["1/15/50", "1/15/85"], "l.x < r.x", "--left-first-year", False),
        (["20", "99"], "l.x < '100'", "without quotes", False),
    ],
)
def test_order_that_would_be_wrong_is_refused(cells, on, mention, advises_text, put, cli):
    result = cli(f'join {put("l.csv", table(x=cells))} {put("r.csv", table(x=cells))} --on "{on}"')
    assert result.status == 1 and mention in result.err and ("=text" in result.err) == advises_text


def test_day_numbers_against_dates_name_the_cell(put, cli):
    put("l.csv", table(x=[45306]))
    put("r.csv", table(x=["2024-01-01"]))
    err = cli("join l.csv r.csv --on 'l.x > r.x'").err
    assert "45306" in err and "l.csv" in err and "day number" in err


def test_codes_of_one_width_are_ordered_by_bytes_with_one_warning(put, cli):
    put("t.csv", table(x=["2024Q1", "2023Q4"], y=["2024Q2", "2024Q1"]))
    result = cli("join t.csv t.csv --on 'l.x between r.x and r.y' --select x")
    assert (
        result.out.split()[1:] == ["2024Q1", "2024Q1", "2023Q4"]
        and result.err.count("[ordered-as-text]") == 1
    )


@pytest.mark.parametrize(
    ("keys", "options", "matched"),
    [
        (["1", "NA", "n/a"], "", ["1"]),
        (["2024-01-01", "NULL"], "", ["2024-01-01"]),
        (["DE", "NA"], "", ["DE", "NA"]),
        (["DE", "NA"], "--missing NA", ["DE"]),
        (["1", "NA"], "--type k=text", ["1", "NA"]),
        (["1", "-999.0"], "--missing=-999", ["1"]),
    ],
)
def test_missing_keys_match_nothing(keys, options, matched, put, cli):
    put("t.csv", table(k=keys, n=range(len(keys))))
    assert cli(f"join t.csv t.csv --by k --select k {options}").out.split()[1:] == matched


def test_missing_keys_are_written_as_they_were(put, cli):
    put("l.csv", "k,a\n1,x\nNA,y\n")
    put("r.csv", "k,b\n1,p\nn/a,q\n")
    assert cli("join l.csv r.csv --by k --how outer").out == "k,a,b\n1,x,p\nNA,y,\nn/a,,q\n"


@pytest.mark.parametrize(
    ("left", "right", "on", "warning"),
    [
        ("A1 ", "A1", "==", "trim(l.k) == trim(r.k)"),
        ("ab", " AB", "==", "lower(trim(l.k))"),
        ("ab", "AB", "!=", "keys-nearly-match"),
        ("Inc.", "Inc", "==", "Spell them alike"),
        ("\uff21\uff11", "A1", "==", "Spell them alike"),
        ("5.0", "5", "!=", "keys-matched-as-text"),
        ("Ab", "Ac", "==", None),
    ],
)
def test_keys_that_nearly_match_are_reported(left, right, on, warning, put, cli):
    put("l.csv", table(n=[1, 2], k=[left, "Z"]))
    put("r.csv", table(n=[1, 2], k=[right, "Z"]))
    err = cli(f"join l.csv r.csv --on 'l.k {on} r.k'").err
    assert warning in err if warning else "warning" not in err
    assert ("1 of 2 left rows had no match" in err) == (on == "==")


def test_where_tests_text_first_and_types_only_the_rows_it_keeps(total):
    text = "k,x,unit\n1,$5.10,usd\n1,$0.20,usd\n1,€7,eur\n1,see note,\n"
    result = total(text, """--right-where "X > 1 and unit == 'usd'" """)
    assert result.out == "s\n5.10\n" and "Dropped 3 row(s)" in result.err


def test_where_follows_the_slice_and_the_types(put, run_section):
    put("a.csv", "code,n\n9A,1\n10B,2\n9C,3\nend,many\n")
    source = {"local": "a.csv", "header": True, "row_slice": [1, 3], "where": ["r.n >= 1", "code < '9'"]}
    assert run_section(source, types={"code": "text"}).rows_out == 1


def test_missing_words_are_left_out_of_a_sum(total):
    assert total("k,x\n1,5\n1,tbd\n1,-999\n", "--right-missing=tbd,-999").out == "s\n5\n"


def test_fill_down_crosses_batches(total):
    text = "k,x\n,7\n1,1\n" + ",1\n" * 1_500_000 + "2,1\n ,1\n"
    assert total(text, "--right-fill-down k").out == "s\n1500001\n"
