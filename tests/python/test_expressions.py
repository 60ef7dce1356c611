"""What random trees do not reach: time, places, addresses, parameters."""

import datetime as dt
import ipaddress
import math
import random
import re
from decimal import Decimal

import condjoin as cj
import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from condjoin.testing import STRATEGIES, forced

ONE_ROW = pa.table({"one": [1]})


def holds(condition, **params):
    return cj.filter_rows(ONE_ROW, condition, params=params).num_rows == 1


def pairs(left, right, on, **options):
    result = cj.join(left, right, on, positions=True, **options)
    result = result if isinstance(result, pa.Table) else pa.table(result[["left_row", "right_row"]])
    return list(zip(result["left_row"].to_pylist(), result["right_row"].to_pylist(), strict=True))


def pairs_where(left, right, test):
    return [(i, j) for i, a in enumerate(left) for j, b in enumerate(right) if test(a, b)]


@pytest.mark.parametrize(
    "condition",
    [
        "1h30m = 90min and 1y = 12mo and 1h / 30min = 2 and 1h / 3 = 20min and 0.1 * 1h = 6min",
        "date('2024-01-31') + 1mo = '2024-02-29' and date('2024-02-29') + 1y = '2025-02-28'",
        "date('2024-01-31') + 1mo15d = '2024-03-15' and date('2024-03-31') - 1mo = '2024-02-29'",
        "date('2024-03-01') - date('2024-02-28') = 2d and time('2024-03-01 14:30:05.25') = '14:30:05.25'",
        "9223372036854775807 * 9223372036854775807 * one + 1 > 9223372036854775807 * 9223372036854775807",
        "round(2.5) = 3 and round(-2.5) = -3 and round(1.005, 2) = 1.01 and round(1250, -2) = 1300",
        "floor(-0.5) = -1 and ceil(0.1) = 1 and sqrt(-one) is null and 0 / 0 is null and one / 0 = inf",
        "pow(2, 10) = 1024 and pow(null, 0) is null and ln(exp(0)) = 0",
        "upper('ǆé') = 'ǄÉ' and lower('ЖÑ') = 'жñ' and length('né') = 2 and trim('\u00a0 a b ') = 'a b'",
        "'é' like '_' and 'abc' not like 'b%' and regexp_matches(lower('AB'), '^ab$')",
        "(one not in (2, null)) is null and one in (1, null) and not (null and false)",
        "prefix_length('10.0.0.0/8') = 8 and ip('::1') not in cidr('0.0.0.0/0')",
    ],
)
def test_facts(condition):
    assert holds(condition)
    assert not holds(f"not ({condition})")


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kolkata"])
def test_calendar_functions_agree_with_duckdb(zone):
    draw = random.Random(1)
    # Around the changes of the clocks, a month before them, the ends of months, and 1970.
    starts = ["2024-03-30", "2024-10-26", "2024-09-26", "2024-02-28", "2023-12-30", "1969-12-30"]
    times = [
        dt.datetime.fromisoformat(draw.choice(starts)) + dt.timedelta(minutes=15 * draw.randrange(300))
        for _ in range(2000)
    ]
    table = pa.table({"t": pa.array(times, pa.timestamp("us")).cast(pa.timestamp("us", zone))})
    forms = {f"{name}(t)": f"{name}(t)" for name in ("year", "month", "day", "hour", "isodow")}
    forms |= {
        f"date_trunc('{p}', t)": f"date_trunc('{p}', t)" for p in ("year", "quarter", "month", "week", "day")
    }
    forms |= {"date(t)": "t::date", "t + 1mo": "t + interval 1 month", "t - 1y": "t - interval 1 year"}
    connection = duckdb.connect().execute(f"set TimeZone = '{zone or 'UTC'}'").register("times", table)
    for ours, theirs in forms.items():
        both = pa.table(connection.sql(f"select {theirs} as expected from times").arrow()).append_column(
            "t", table["t"]
        )
        assert cj.filter_rows(both, f"{ours} is distinct from expected").to_pylist() == [], ours


def metres_between(a, b):
    lat1, lon1, lat2, lon2 = map(math.radians, (a["lat"], a["lon"], b["lat"], b["lon"]))
    half = (
        math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * 6_371_008.8 * math.asin(min(1, math.sqrt(half)))


@pytest.mark.parametrize("strategy", [None, *STRATEGIES])
def test_places_at_the_poles_and_across_the_date_line(strategy):
    draw = random.Random(2)

    def place():
        lat, lon = draw.choice([(89.99, 0), (-89.99, 0), (10, 180), (10, -180), (0, 0)])
        spread = 180 if abs(lat) > 89 else 0.02
        return {
            "lat": lat + draw.uniform(-0.01, 0.01),
            "lon": lon + draw.uniform(-spread, spread),
            "reach": draw.choice([0, 300, 2000, 1.1e7, 3e7]),
        }

    left, right = ([place() for _ in range(120)] for _ in "lr")
    tables = pa.Table.from_pylist(left), pa.Table.from_pylist(right)
    for limit, reach in [
        ("r.reach", lambda a, b: b["reach"]),
        ("l.reach", lambda a, b: a["reach"]),
        ("900", lambda a, b: 900),
    ]:
        with forced(strategy):
            found = pairs(*tables, f"haversine(l.lat, l.lon, r.lat, r.lon) <= {limit}")
        assert found == pairs_where(
            left, right, lambda a, b, reach=reach: metres_between(a, b) <= reach(a, b)
        )
    assert cj.count(tables[0], tables[0], "haversine(l.lat, l.lon, r.lat, r.lon) <= 0") == len(left)


def test_networks_agree_with_ipaddress():
    draw = random.Random(3)
    bases = [
        ipaddress.ip_address(text)
        for text in ("0.0.0.0", "10.0.0.0", "255.255.254.0", "::", "2001:db8::", "fe80::")
    ]
    addresses = [draw.choice(bases) + draw.randrange(512) for _ in range(200)]
    networks = [
        ipaddress.ip_network((a, draw.choice([0, a.max_prefixlen - draw.randrange(9)])), strict=False)
        for a in addresses[:60]
    ]
    left, right = (
        pa.table({"a": [*map(str, addresses), None]}),
        pa.table({"net": [*map(str, networks), None]}),
    )
    assert pairs(left, right, "ip(l.a) in cidr(r.net)") == pairs_where(
        addresses, networks, lambda a, net: a in net
    )


@pytest.mark.parametrize("closed", ["left", "right", "both", "neither"])
def test_pandas_intervals(closed):
    spans = pd.IntervalIndex.from_tuples([(0, 2), None, (2, 4), (3, 9)], closed=closed, name="span")
    points, table = pd.DataFrame({"x": range(6)}), pd.DataFrame({"n": range(4)}, index=spans)
    inside = pairs_where(points["x"], spans, lambda x, span: span == span and x in span)
    assert pairs(points, table, "l.x in r.span") == inside
    meeting = pairs_where(spans, spans, lambda a, b: a == a and b == b and a.overlaps(b))
    assert pairs(table.reset_index(), table, "l.span overlaps r.span") == meeting


def test_a_parameter_is_a_value_and_never_a_condition():
    assert holds("$a = 'x'' or true' and $b is null and $c", a="x' or true", b=None, c=True)
    assert holds("$day + $span = '2024-01-02 01:00'", day=dt.date(2024, 1, 1), span=dt.timedelta(hours=25))
    assert holds("$price * 3 = 0.3 and $big - 1 = 99999999999999999999", price=Decimal("0.1"), big=10**20)
    assert holds("one in $a and one + 1 in $b and one / 2 in $c", a=cj.KeySet([1.0]), b=[2, None], c=[0.5])
    assert holds(
        "one not in $a and one in $b and upper('a') in $c and one not in $d",
        a=[2, None],
        b=["1"],
        c={"A"},
        d=[],
    )
    with pytest.raises(cj.Error, match="one value"):
        holds("one = $a", a={"b": 1})
    narrow = pa.table({"p": pa.array([0.05], pa.float32())})
    assert cj.filter_rows(narrow, "p <= $p", params={"p": 0.05}).num_rows == 1


@pytest.mark.parametrize(
    ("condition", "code", "mention"),
    [
        ("lowr(l.s) = r.s", "function-unknown", "'lower'"),
        ("l.d + 3m < r.d", "condition-syntax", "3min or 3mo"),
        ("l.d + 1y6m < r.d", "condition-syntax", "6min or 6mo"),
        ("l.d + 3m15d < r.d", "condition-syntax", "3min or 3mo"),
        ("l.x in [1, 2]", "condition-syntax", "between 1 and 2"),
        ("l.x < $limit", "parameter-missing", "$limit"),
        ("l.d - r.d < 3mo", "types-incomparable", "add them to a date"),
        ("l.x + r.x", "types-incomparable", "true or false"),
        ("ip(l.s) in cidr('::/0')", "address-invalid", '"-"'),
        ("regexp_matches(l.s, r.s)", "condition-syntax", "pattern"),
        ("l.x = 1 || r.x = 2", "condition-syntax", "`or`"),
    ],
)
def test_errors_say_what_to_write(condition, code, mention):
    table = pa.table({"x": [1], "s": ["-"], "d": [dt.date(2024, 1, 1)]})
    with pytest.raises(cj.Error) as caught:
        cj.count(table, table, condition)
    assert caught.value.code == code
    assert mention in str(caught.value)


@pytest.mark.parametrize(
    "pattern", ["^a", "b$", "^$", r"\ba\b", "a[^b]", r"a\sb", "(?s)a.b", "ab", r"\Aa", "a*"]
)
@pytest.mark.parametrize("letters", ["ab ", "ab \n", "aaaaaaab cdefg"])
def test_cells_that_are_searched_together_stay_apart(pattern, letters):
    draw = random.Random(4)
    cells = ["".join(draw.choices(letters, k=draw.randrange(4))) for _ in range(3000)]
    kept = cj.filter_rows(pa.table({"s": cells}), "regexp_matches(s, $p)", params={"p": pattern})
    assert kept["s"].to_pylist() == [cell for cell in cells if re.search(pattern.replace("$", r"\Z"), cell)]


@pytest.mark.parametrize(("groups", "is_union"), [(2, True), (100, False)])
def test_an_or_within_groups_is_split_only_if_they_are_large(groups, is_union):
    rows = [{"g": i % groups, "a": i % 7, "b": i % 11} for i in range(200)]
    table, on = pa.Table.from_pylist(rows), "l.a = r.a or l.b > r.b + 8"
    assert ("strategy: union" in cj.explain(table, table, on, by="g")) == is_union
    expected = pairs_where(
        rows, rows, lambda x, y: x["g"] == y["g"] and (x["a"] == y["a"] or x["b"] > y["b"] + 8)
    )
    assert pairs(table, table, on, by="g") == expected


def test_a_broad_or_is_counted_and_picked_without_its_pairs():
    n = 200_000
    table = pa.table({"a": range(n), "b": range(n, 0, -1)})
    assert cj.count(table, table, "l.a < r.a or l.b < r.b or l.a + 1 < r.a") == n * (n - 1)
    assert cj.join(table, table, "l.a < r.a or l.b < r.b", keep="first")["a_right"].to_pylist() == [1] + [
        0
    ] * (n - 1)
    assert cj.join(table, table, "l.a * r.a + l.b * r.b > 0", how="semi").num_rows == n


@pytest.mark.parametrize(
    ("condition", "tests_pairs"),
    [
        ("l.a + r.a > 10", False),
        ("abs(l.x - r.x) <= 5e-6 * r.x", False),
        ("overlap([l.a, l.a + 9), [r.a, r.b)) >= 0.5 * l.b", False),
        ("gap([l.a, l.b), [r.a, r.b)) <= 3", False),
        ("starts_with(l.s, r.s)", False),
        ("l.a = r.a or l.s = r.s", False),
        ("distance((l.x, l.a), (r.x, r.a)) <= r.b", True),
    ],
)
def test_explain_says_what_is_indexed(condition, tests_pairs):
    table = pa.table(
        {"a": range(50), "b": range(5, 55), "x": [i / 2 for i in range(50)], "s": list(map(str, range(50)))}
    )
    plan = cj.explain(table, table, condition)
    assert re.search("(indexed|tested as keys|groups): ", plan)
    assert ("tested on each pair" in plan) == tests_pairs
