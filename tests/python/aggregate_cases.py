"""Aggregates as text, each with what it must give, in plain Python over the list of a left row's matches."""

import math
import statistics
from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np
import pyarrow as pa

START = datetime(2024, 1, 1)

# Each condition as text, which DuckDB can read too, and as a function of a left and a right row.
CONDITIONS = {
    "window": (
        "l.k = r.k and l.t - 40 < r.t and r.t <= l.t",
        lambda own, r: own.k == r.k and own.t - 40 < r.t <= own.t,
    ),
    "so far": ("r.t <= l.t", lambda own, r: r.t <= own.t),
    "equality": ("l.k = r.k", lambda own, r: own.k == r.k),
    "overlap": ("l.t < r.u and r.t < l.u", lambda own, r: own.t < r.u and r.t < own.u),
    "all but one": ("l.k = r.k and l.t != r.t", lambda own, r: own.k == r.k and own.t != r.t),
}


def tables(seed, order="shuffled", left_rows=70, right_rows=260):
    random = np.random.default_rng(seed)

    def side(rows):
        t = random.integers(0, 200, rows)
        t = {"ascending": np.sort(t), "descending": np.sort(t)[::-1]}.get(order, t)
        return {"k": random.integers(0, 3, rows), "t": t, "u": t + random.integers(1, 15, rows)}

    def with_nulls(values):
        return pa.array(values, mask=random.random(len(values)) < 0.2)

    left = side(left_rows) | {"limit_": with_nulls(random.integers(0, 12, left_rows))}
    left["k"][:2] = 9
    right = side(right_rows) | {
        "id": np.arange(right_rows),
        "x": with_nulls(random.integers(-400, 400, right_rows) / 8),
        "n": with_nulls(random.integers(0, 12, right_rows)),
        "s": with_nulls(random.choice(["a", "b", "", "dé"], right_rows)),
        "moment": with_nulls(
            [START + timedelta(seconds=int(s)) for s in random.integers(0, 999, right_rows)]
        ),
    }
    return pa.table(left | {"id": np.arange(left_rows)}), pa.table(right)


def present(values):
    return [value for value in values if value is not None]


def of(function, name, least=1):
    def compute(_, matches):
        values = present(getattr(match, name) for match in matches)
        return function(values) if len(values) >= least else None

    return compute


def quantile(fraction):
    def compute(values):
        values = sorted(values)
        place = Fraction(fraction) * (len(values) - 1)
        low, high = values[math.floor(place)], values[math.ceil(place)]
        return low + (high - low) * float(place % 1)

    return compute


def where(test, aggregate):
    return lambda own, matches: aggregate(own, [r for r in matches if test(own, r)])


def ordered(key, aggregate):
    return lambda own, matches: aggregate(own, sorted(matches, key=lambda r: key(own, r)))


def nulls_last(value, sign=1):
    return (1, 0) if value is None else (0, sign * value)


def count(_, matches):
    return len(matches)


def products(_, matches):
    return sum(r.x * r.n for r in matches if r.x is not None and r.n is not None)


def shared(own, r):
    return set(range(own.t, own.u)) & set(range(r.t, r.u))


def first(name):
    return of(lambda values: values[0], name)


def last(name):
    return of(lambda values: values[-1], name)


def distinct(name):
    return of(lambda values: len(set(values)), name, 0)


def spread_per_limit(own, matches):
    values = present(r.n for r in matches)
    return (max(values) - min(values)) / (own.limit_ + 1) if values and own.limit_ is not None else None


def is_below_limit(own, r):
    return r.n is not None and own.limit_ is not None and r.n < own.limit_


# These read only the right side and are folded, so they can take a sweep, and a cluster merges them.
FOLDED = {
    "count(*)": count,
    "avg(x)": of(statistics.fmean, "x"),
    "sum(r.x * r.n)": products,
    "max(abs(r.x))": of(lambda values: max(map(abs, values)), "x"),
    "min(upper(r.s))": of(lambda values: min(map(str.upper, values)), "s"),
    "var(r.x)": of(statistics.variance, "x", 2),
    "std(r.n)": of(statistics.stdev, "n", 2),
    "sum(r.x * r.n) / (1 + count(r.n))": lambda own, m: products(own, m) / (1 + of(len, "n", 0)(own, m)),
    "count(*) filter (where r.s = 'a')": where(lambda own, r: r.s == "a", count),
    "max(r.x) filter (where r.n > 6)": where(lambda own, r: (r.n or 0) > 6, of(max, "x")),
    "last(r.s) filter (where r.n > 6)": where(lambda own, r: (r.n or 0) > 6, last("s")),
    "sum(r.n * 2) filter (where r.x < 0)": where(
        lambda own, r: (r.x or 0) < 0, of(lambda v: 2 * sum(v), "n", 0)
    ),
    "last(r.id order by r.t)": ordered(lambda own, r: r.t, last("id")),
    "first(r.id order by r.t desc)": ordered(lambda own, r: -r.t, first("id")),
    "last(r.s order by r.n desc, r.x)": ordered(
        lambda own, r: (nulls_last(r.n, -1), nulls_last(r.x)), last("s")
    ),
    "first(r.x order by r.n)": ordered(lambda own, r: nulls_last(r.n), first("x")),
}

OTHERS = {
    "median(r.x)": of(statistics.median, "x"),
    "quantile(r.n, 0.9)": of(quantile("0.9"), "n"),
    "quantile(r.x, 0)": of(min, "x"),
    "quantile(r.x, 1)": of(max, "x"),
    "median(r.moment)": of(quantile("0.5"), "moment"),
    "count(distinct r.n)": distinct("n"),
    "count(distinct r.s)": distinct("s"),
    "count(distinct r.x) filter (where r.n > 3)": where(lambda own, r: (r.n or 0) > 3, distinct("x")),
    "sum(distinct r.n)": of(lambda values: sum(set(values)), "n", 0),
    "list(r.n)": of(list, "n", 0),
    "list(r.s order by r.t desc)": ordered(lambda own, r: -r.t, of(list, "s", 0)),
    "list(distinct r.s order by r.s)": of(lambda values: sorted(set(values)), "s", 0),
    "string_agg(r.s, '; ')": of("; ".join, "s"),
    "string_agg(r.n, '' order by r.n)": of(lambda values: "".join(map(str, sorted(values))), "n"),
    "covered([l.t, l.u), [r.t, r.u))": lambda own, m: len(set().union(*(shared(own, r) for r in m))),
    "sum(overlap([l.t, l.u), [r.t, r.u)))": lambda own, m: sum(len(shared(own, r)) for r in m),
    "sum(l.t)": lambda own, m: own.t * len(m),
    "min(abs(l.t - r.t))": lambda own, m: min((abs(own.t - r.t) for r in m), default=None),
    "median(l.t - r.u)": lambda own, m: statistics.median(own.t - r.u for r in m) if m else None,
    "count(distinct l.t - r.t)": distinct("t"),
    "first(r.s order by abs(l.t - r.u))": ordered(lambda own, r: abs(own.t - r.u), first("s")),
    "(max(r.n) - min(r.n)) / (l.limit_ + 1)": spread_per_limit,
    "count(*) filter (where r.t > l.t - 10)": where(lambda own, r: r.t > own.t - 10, count),
    "sum(r.n) filter (where l.t - r.t between 5 and 20 and r.s != 'a')": where(
        lambda own, r: 5 <= own.t - r.t <= 20 and r.s not in ("a", None), of(sum, "n", 0)
    ),
    "median(r.x) filter (where r.t < l.t - 3)": where(
        lambda own, r: r.t < own.t - 3, of(statistics.median, "x")
    ),
    "count(*) filter (where -r.t <= 12 - l.t)": where(lambda own, r: r.t >= own.t - 12, count),
    "max(r.x) filter (where r.n < l.limit_)": where(is_below_limit, of(max, "x")),
    "count(*) filter (where l.limit_ > 5)": where(lambda own, r: (own.limit_ or 0) > 5, count),
    "list(r.id) filter (where r.t > l.t - 25 and (r.n < l.limit_ or r.s = 'b'))": where(
        lambda own, r: r.t > own.t - 25 and (is_below_limit(own, r) or r.s == "b"), of(list, "id", 0)
    ),
}


def agrees(found, expected):
    if isinstance(expected, float) and found is not None:
        return math.isclose(found, expected, rel_tol=1e-12, abs_tol=1e-12)
    return found == expected
