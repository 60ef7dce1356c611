"""Conditions beyond comparisons: `or`, wildcards, relative tolerances and distances."""

import itertools

import condjoin as cj
import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.queries import Question
from benchmarks.workloads import labels, scaled, sides, workload

PAIR = ("lid", "rid")
EARTH_RADIUS = 6_371_008.8
RULE_KEYS = ("region", "channel", "product")
PPM = 5e-6
RADIUS = 1000


def _pairs(left, right, on, **options):
    return cj.join(left, right, on, left_columns="lid", right_columns="rid", **options)


def our_either_key(left, right, **options):
    return _pairs(left, right, "l.mail = r.mail or l.phone = r.phone", **options)


def polars_either_key(left, right):
    def union():
        parts = [left.lazy().join(right.lazy(), on=key).select(PAIR) for key in ("mail", "phone")]
        return pl.concat(parts).unique()

    yield "two joins, unique", union


EITHER_KEY = Question(our_either_key, PAIR, polars_either_key)


@workload("either_key", "1M x 1M, a string key or an integer key", EITHER_KEY, 3)
def people(random, scale):
    (n,) = scaled(scale, 1e6)

    def table():
        person = random.permutation(2 * n)[:n]
        phone = np.where(random.random(n) < 0.5, person, random.integers(0, 2 * n, n))
        return {"mail": labels("user@example.org/", person), "phone": 4_000_000_000 + 7919 * phone}

    return sides(table(), table())


def our_rules(left, right, **options):
    wildcards = [f"(r.{key} is null or r.{key} = l.{key})" for key in RULE_KEYS]
    return _pairs(
        left, right, [*wildcards, "l.amount in [r.lo, r.hi)"], keep="smallest(r.priority)", **options
    )


def polars_rules(left, right):
    def matches(keys):
        has_these_keys = [pl.col(key).is_null() != (key in keys) for key in RULE_KEYS]
        rules = right.lazy().filter(*has_these_keys).select(*keys, "lo", "hi", "priority", "rid")
        inside = pl.col("amount") >= pl.col("lo"), pl.col("amount") < pl.col("hi")
        pairs = (
            left.lazy().join(rules, on=keys).filter(*inside)
            if keys
            else left.lazy().join_where(rules, *inside)
        )
        return pairs.select(*PAIR, "priority")

    def best():
        subsets = [list(keys) for size in range(4) for keys in itertools.combinations(RULE_KEYS, size)]
        found = pl.concat([matches(keys) for keys in subsets])
        return found.group_by("lid").agg(pl.col("rid").get(pl.col("priority").arg_min()))

    yield "eight joins", best


RULES = Question(our_rules, PAIR, polars_rules, terms=5)


@workload("wildcard_rules", "1M x 5k rules, three keys a fifth null, a range, best priority", RULES, 3)
def orders_and_rules(random, scale):
    n, m = scaled(scale, 1e6, 5e3)
    sizes = dict(zip(RULE_KEYS, (20, 5, 200), strict=True))
    orders = {key: random.integers(0, size, n) for key, size in sizes.items()}
    rules = {
        key: pa.array(random.integers(0, size, m), mask=random.random(m) < 0.2) for key, size in sizes.items()
    }
    lo = random.integers(0, 10_000, m)
    rules |= {"lo": lo, "hi": lo + random.integers(1, 1000, m), "priority": random.permutation(m)}
    return sides(orders | {"amount": random.integers(0, 10_000, n)}, rules)


def our_tolerance(left, right, **options):
    return _pairs(left, right, "abs(l.mz - r.mz) <= $ppm * r.mz", params={"ppm": PPM}, **options)


def polars_tolerance(left, right):
    mz, target = pl.col("mz"), pl.col("target")

    def within():
        # The bounds are a little wide, so that the condition as written decides.
        reach = target * (PPM * 1.000001)
        bounds = right.lazy().rename({"mz": "target"}).with_columns(lo=target - reach, hi=target + reach)
        near = left.lazy().join_where(bounds, mz >= pl.col("lo"), mz <= pl.col("hi"))
        return near.filter((mz - target).abs() <= PPM * target).select(PAIR)

    yield "bounds, join_where", within


TOLERANCE = Question(our_tolerance, PAIR, polars_tolerance)


@workload("relative_tolerance", "1M x 500k masses within 5 ppm", TOLERANCE, 4)
def masses(random, scale):
    return sides(*({"mz": random.uniform(100, 2000, n)} for n in scaled(scale, 1e6, 5e5)))


def our_radius(left, right, **options):
    return _pairs(left, right, f"haversine(l.lat, l.lon, r.lat, r.lon) <= {RADIUS}", **options)


def on_unit_sphere(table):
    lat, lon = np.radians(table["lat"]), np.radians(table["lon"])
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def scipy_radius(left, right):
    from scipy.spatial import cKDTree

    def within():
        points, places = (cKDTree(on_unit_sphere(table), balanced_tree=False) for table in (left, right))
        chord = 2 * np.sin(RADIUS / EARTH_RADIUS / 2)
        found = points.sparse_distance_matrix(places, chord, output_type="ndarray")
        return {"lid": found["i"], "rid": found["j"]}

    yield "cKDTree", within


WITHIN_RADIUS = Question(our_radius, PAIR, scipy=scipy_radius)


@workload("within_radius", "1M points, 50k clustered places, 1 km", WITHIN_RADIUS, 5)
def points_and_places(random, scale):
    n, m, cities = scaled(scale, 1e6, 5e4, 200)
    centres = np.column_stack([random.uniform(-55, 65, cities), random.uniform(-180, 180, cities)])

    def around_cities(count):
        degrees = centres[random.integers(0, cities, count)] + random.normal(0, 0.08, (count, 2))
        return {"lat": degrees[:, 0], "lon": degrees[:, 1]}

    return sides(around_cities(n), around_cities(m))
