"""Placement and routing, on Arrow tables of every key type and without a scheduler."""

from collections import Counter
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from condjoin import _core, _request
from condjoin.frames.arrow import read
from join_generator import Generator


def placed(left, right, shards, on=None, by=None, nulls_equal=False, sampled=None):
    """For each side, each shard's (rows, repeated)."""
    conditions = _request.conditions(on, by, nulls_equal, right.column_names)
    samples = []
    for table in (left, right):
        rows = _core.rows_to_sample(len(table), 1, shards)
        sample = table.take(rows) if len(rows) < len(table) else table[:sampled]
        samples += [read(sample), np.full(len(sample), len(table) / max(len(sample), 1))]
    placement = _core.plan_placement(conditions, *samples, shards)
    sides = []
    for side, table in enumerate((left, right)):
        bounds, rows, repeated = _core.route(conditions, *placement, side, read(table), 0, 1)
        sides.append(list(zip(np.split(rows, bounds[1:-1]), np.split(repeated, bounds[1:-1]), strict=True)))
    return sides


def check_pairs_meet_once(seed):
    generator = Generator(f"shards/{seed}", rows=(30, 40) if seed % 4 else None)
    case = generator.case(call="count")
    sides = placed(
        case.arrow("l"),
        case.arrow("r"),
        generator.pick((1, 2, 3, 7, 16, 64)),
        sampled=generator.pick((None, None, 10, 3)),
        **case.condition_arguments(),
    )
    met = Counter(
        (i, j)
        for left, right in zip(*sides, strict=True)
        for i, again in zip(*(part.tolist() for part in left), strict=True)
        for j, also in zip(*(part.tolist() for part in right), strict=True)
        if not (again and also)
    )
    wrong = [(i, j) for i, rows in enumerate(case.expected_matches()) for j in rows if met[i, j] != 1]
    assert not wrong, f"seed {seed}: {wrong[:5]}\n{case}"


def test_every_matching_pair_meets_in_exactly_one_shard():
    for seed in range(400):
        check_pairs_meet_once(seed)


def shard_of_each_row(shards):
    return {row: shard for shard, (rows, _) in enumerate(shards) for row in rows.tolist()}


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (pa.array([0, -3, 2**53, 2**62]), pa.array([-0.0, -3.0, 2.0**53, 2.0**62])),
        (pa.array([2**63, 1], pa.uint64()), pa.array([Decimal(2**63), Decimal("1.000")])),
        (
            pa.array([0.125, -1.5, 2.0**100], pa.float32()),
            pa.array([Decimal("0.125"), Decimal("-1.5"), Decimal(2**100)]),
        ),
        (
            pa.array([1, 20000], pa.date32()),
            pa.array([86_400 * 10**9, 20000 * 86_400 * 10**9], pa.timestamp("ns")),
        ),
        (
            pa.array([5, 6], pa.timestamp("s", "UTC")),
            pa.array([5000, 6000], pa.timestamp("ms", "Asia/Tokyo")),
        ),
        (pa.array(["", "a" * 40]).dictionary_encode(), pa.array(["", "a" * 40], pa.string_view())),
    ],
)
def test_equal_values_of_different_types_share_a_shard(left, right):
    sides = placed(pa.table({"k": left}), pa.table({"k": right}), 1009, by="k", sampled=0)
    assert shard_of_each_row(sides[0]) == shard_of_each_row(sides[1])
    assert len(set(shard_of_each_row(sides[0]).values())) == len(left)


ROWS, SHARDS = 100_000, 64


def spans(seed):
    random = np.random.default_rng(seed)
    start = random.integers(0, 10**8, ROWS)
    length = np.where(random.random(ROWS) < 0.0002, 10**8, random.integers(1, 2000, ROWS))
    return pa.table(
        {
            "a": start,
            "b": start + length,
            "even": random.integers(0, 10**4, ROWS),
            "skewed": np.where(random.random(ROWS) < 0.6, 7, random.integers(0, 10**4, ROWS)),
        }
    )


@pytest.mark.parametrize(
    ("on", "by", "most_copies"),
    [
        (None, "even", 1.0),
        ("abs(l.a - r.a) < 1000", "skewed", 1.01),
        ("l.a between r.a and r.b", None, 1.05),
        ("r.a between l.a and l.b", None, 1.05),
        ("[l.a, l.b) overlaps [r.a, r.b)", None, 1.1),
        ("l.a < r.a", None, 0.8 * SHARDS**0.5),
        ("l.a != r.a", None, SHARDS**0.5),
        (None, "skewed", 0.75 * SHARDS**0.5),
    ],
)
def test_shards_are_even_and_few_rows_are_copied(on, by, most_copies):
    sizes = sum(
        np.array([len(rows) for rows, _ in side]) for side in placed(spans(1), spans(2), SHARDS, on, by)
    )
    assert sizes.sum() <= most_copies * 2 * ROWS
    assert sizes.max() <= 1.6 * sizes.mean()


def test_rows_that_can_match_nothing_are_not_sent():
    table = pa.table({"k": [1, None, 2, 3], "x": [1.0, 1.0, 1.0, -1.0]})
    left, right = placed(table, table, 4, "l.x > 0", "k")
    assert sorted(shard_of_each_row(left)) == [0, 2]
    assert sorted(shard_of_each_row(right)) == [0, 2, 3]
