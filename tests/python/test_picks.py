"""The best k, ties, random samples and one-to-one matching, against a nested loop, DuckDB and SciPy."""

from collections import Counter

import condjoin as cj
import duckdb
import numpy as np
import oracle
import pyarrow as pa
import pytest
from condjoin.testing import STRATEGIES, forced
from join_cases import HOWS
from pick_cases import draw_case
from scipy.spatial import cKDTree
from scipy.stats import chisquare

POSITIONS = {"left_columns": [], "right_columns": [], "positions": True}


def lists_of(matches):
    return [part.tolist() for part in np.split(matches.pairs()[1], np.cumsum(matches.counts()))[:-1]]


def pairs_of(result):
    right = result["right_row"].to_pylist() if "right_row" in result.column_names else [None] * len(result)
    return list(zip(result["left_row"].to_pylist(), right, strict=True))


def assert_is_a_sample(case, matches, picks):
    taken = set()
    for ranked, picked in zip(matches, picks, strict=True):
        free = {row for _, row in ranked} - taken
        assert set(picked) <= free
        assert len(set(picked)) == len(picked) == min(case.options.get("k", 1), len(free))
        if not case.options["reuse"]:
            taken.update(picked)


def check(seed):
    case = draw_case(seed)
    arguments, matches, rule = case.arguments(), case.matches(), case.options["keep"]
    expected = case.picks(matches)
    if rule == "random":
        expected = lists_of(cj.matches(case.left, case.right, **arguments))
    for strategy in (None, *STRATEGIES):
        with forced(strategy, baseline=seed % 4 == 0):
            picks = lists_of(cj.matches(case.left, case.right, **arguments))
        if rule in ("any", "random"):
            assert_is_a_sample(case, matches, picks)
        assert rule == "any" or picks == expected, f"seed {seed} under {strategy}: {arguments}"
    if rule == "any":
        return
    how = HOWS[seed % len(HOWS)]
    rows = oracle.joined(expected, len(case.right), how)
    index = cj.Index(case.right, arguments["on"], by=case.by)
    stream = pa.RecordBatchReader.from_batches(case.left.schema, case.left.to_batches(7))
    options = {"how": how, **case.options, **POSITIONS}
    with forced([None, "tree"][seed // len(HOWS) % 2]):
        assert pairs_of(index.join(case.left, **options)) == rows, f"seed {seed}: {arguments}"
        assert pairs_of(index.join_batches(stream, batch_rows=5, **options).read_all()) == rows, (
            f"seed {seed}"
        )


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_picks_agree_with_a_nested_loop(first_seed):
    for seed in range(first_seed, first_seed + 100):
        check(seed)


def ticks(seed, rows):
    random = np.random.default_rng(seed)
    columns = {"g": 20, "t": 5000, "v": 50}
    return pa.table(
        {"id": np.arange(rows)} | {name: random.integers(0, top, rows) for name, top in columns.items()}
    )


@pytest.mark.parametrize(
    ("on", "keep", "order"),
    [
        ("r.t <= l.t", "largest(r.t)", "r.t desc"),
        ("r.t <= l.t", "largest(r.t, r.v asc)", "r.t desc, r.v"),
        ("r.t <= l.t and r.v > l.v", "largest(r.v * 2 + r.t)", "r.v * 2 + r.t desc"),
        ("r.v != l.v", "smallest(abs(l.t - r.t), r.v)", "abs(l.t - r.t), r.v"),
        ("r.t > l.t", "smallest(l.v * r.v)", "l.v * r.v"),
    ],
)
@pytest.mark.parametrize("ties", [None, "all"])
def test_the_best_few_agree_with_duckdb(on, keep, order, ties):
    left, right = ticks(1, 2500), ticks(2, 4000)
    whole_order = f"{order}, r.id {'desc' if keep.startswith('largest') else 'asc'}"
    database = duckdb.connect()
    database.register("l", left)
    database.register("r", right)
    expected = database.sql(
        f"select l.id, r.id from l join r on l.g = r.g and {on} "
        f"qualify rank() over (partition by l.id order by {order if ties else whole_order}) <= 3 "
        f"order by l.id, {whole_order}"
    ).fetchall()
    assert pairs_of(cj.join(left, right, on, by="g", keep=keep, k=3, ties=ties, **POSITIONS)) == expected


def places(seed, rows):
    """All over the globe, so that the poles and 180 degrees are crossed."""
    random = np.random.default_rng(seed)
    lat, lon = np.arcsin(random.uniform(-1, 1, rows)), random.uniform(-np.pi, np.pi, rows)
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return pa.table({"lat": np.degrees(lat), "lon": np.degrees(lon)}), points


@pytest.mark.parametrize(("k", "metres"), [(3, None), (50, None), (3, 150_000)])
def test_the_nearest_places_agree_with_scipy(k, metres):
    (left, left_points), (right, right_points) = places(1, 3000), places(2, 20_000)
    length = "haversine(l.lat, l.lon, r.lat, r.lon)"
    on = metres and f"{length} <= {metres}"
    with forced("tree"):
        result = cj.join(left, right, on, keep=f"smallest({length})", k=k, add={"m": length}, **POSITIONS)
    chords, rows = cKDTree(right_points).query(left_points, k)
    arcs = 2 * 6_371_008.8 * np.arcsin(chords / 2)
    within = arcs <= (metres or np.inf)
    assert result["right_row"].to_pylist() == rows[within].tolist()
    assert result["m"].to_numpy() == pytest.approx(arcs[within], rel=1e-9)


def test_places_at_the_same_distance_tie_under_every_strategy():
    grid = pa.table({"lat": np.repeat(np.arange(30) / 10, 30) + 48, "lon": np.tile(np.arange(30) / 10, 30)})
    keep = "smallest(haversine(l.lat, l.lon, r.lat, r.lon))"
    for options in ({"k": 2}, {"k": 2, "ties": "all"}, {"reuse": False, "k": 2}):
        with forced("scan"):
            visited = lists_of(cj.matches(grid, grid, keep=keep, **options))
        assert lists_of(cj.matches(grid, grid, keep=keep, **options)) == visited


RANDOM_CONDITIONS = ["r.a >= l.a", "r.a >= l.a and r.b <= l.b", "r.a != l.b", "r.a * l.b >= l.a"]


@pytest.mark.parametrize("on", RANDOM_CONDITIONS)
def test_random_picks_are_uniform(on):
    left = pa.table({"a": [30] * 20_000, "b": [70] * 20_000})
    right = pa.table({"a": np.arange(100), "b": np.random.default_rng(0).permutation(100)})
    matches = cj.matches(left[:1], right, on).pairs()[1]
    picks = cj.matches(left, right, on, keep="random", k=2, seed=7).pairs()[1].reshape(-1, 2)
    for place in picks.T:
        assert chisquare(np.bincount(place, minlength=100)[matches]).pvalue > 0.001
    assert chisquare(list(Counter(zip(*(np.median(matches) > picks.T), strict=True)).values())).statistic < 60


def test_random_picks_without_reuse_are_uniform():
    groups = 6000
    left = pa.table({"g": np.tile(np.arange(groups), 2)})
    right = pa.table({"g": np.repeat(np.arange(groups), 4)})
    first, second = cj.matches(left, right, by="g", keep="random", reuse=False).pairs()[1].reshape(2, -1) % 4
    counts = Counter(zip(first, second, strict=True))
    assert len(counts) == 12
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("on", [None, "r.t <= l.t", "r.t <= l.t and r.v > l.v", "r.t * l.v >= l.t"])
@pytest.mark.parametrize("reuse", [True, False])
def test_a_seed_gives_one_sample_on_any_threads(on, reuse):
    left, right = (
        t.set_column(1, "g", pa.array(t["t"].to_numpy() % 97 * 10**12).cast(pa.string()))
        for t in (ticks(1, 9000), ticks(2, 70_000))
    )

    def sample(rows=left, seed=3, threads=1):
        found = cj.matches(
            rows, right, on, by="g", keep="random", k=2, reuse=reuse, seed=seed, threads=threads
        )
        return found.pairs()[1].tolist()

    assert sample() == sample(threads=2) == sample(threads=5) != sample(seed=4)
    start = sample(left[:50])
    assert start == sample()[: len(start)]


@pytest.mark.parametrize(
    ("on", "keep"),
    [
        ("r.t >= l.zero", "first"),
        ("r.t >= l.zero", "largest(r.t)"),
        ("r.t >= l.zero and r.v >= l.zero", "smallest(r.v)"),
        ("r.t >= l.zero and r.v >= l.zero", "last"),
        (None, "nearest(l.zero, r.t)"),
        ("r.t >= l.zero", "nearest(l.zero, r.v)"),
        (None, "largest(gap([l.zero, l.zero + 9000), [r.t, r.t + 1)) asc)"),
        (None, "smallest(distance((l.zero, l.zero), (r.zero, r.v)))"),
        ("r.t >= l.zero", "random"),
    ],
)
def test_matching_one_to_one_does_not_visit_the_pairs(on, keep):
    """Every left row wants the same rows, most of which tie, and there are 10 billion pairs."""
    table = ticks(1, 100_000).append_column("zero", pa.array(np.zeros(100_000, "int64")))
    assert "cost follows the pairs" not in cj.explain(table, table, on, keep=keep, reuse=False)
    picks = cj.matches(table, table, on, keep=keep, reuse=False).pairs()[1]
    assert (np.sort(picks) == np.arange(100_000)).all()


@pytest.mark.parametrize("reuse", [True, False])
def test_rare_rows_with_many_matches_change_the_plan(reuse):
    rows = 50_000
    low = np.arange(rows)
    left = pa.table({"low": low, "high": np.where((low > 20_000) & (low <= 20_070), rows, low)})
    right = pa.table({"t": low, "v": np.random.default_rng(0).permutation(rows)})
    arguments = {"on": "r.t between l.low and l.high", "keep": "smallest(r.v)", "k": 2, "reuse": reuse}
    with forced("tree"):
        expected = cj.join(left, right, **arguments)
    assert cj.join(left, right, **arguments) == expected


def test_explain_says_when_cost_follows_the_pairs():
    left, right = ticks(1, 3000), ticks(2, 3000)
    assert "cost follows the pairs" in cj.explain(left, right, keep="smallest(l.v * r.v)")
    plan = cj.explain(left, right, "r.t <= l.t", keep="largest(r.t)", k=5)
    assert "picks: read from one end of each run" in plan


def test_a_pair_without_a_distance_is_no_match():
    left, right = pa.table({"g": [1, 1, 2], "t": [5, None, 5]}), pa.table({"g": [1, 2], "t": [9, None]})
    options = {"by": "g", "keep": "nearest(l.t, r.t)", **POSITIONS}
    assert pairs_of(cj.join(left, right, how="left", validate="m:1", **options)) == [
        (0, 0),
        (1, None),
        (2, None),
    ]
    assert pairs_of(cj.join(left, right, how="anti", **options)) == [(1, None), (2, None)]


def test_too_many_picks_are_refused():
    table = ticks(1, 200_000)
    for options in ({}, {"keep": "largest(r.t)", "ties": "all"}):
        with pytest.raises(cj.Error, match="result-too-large"):
            cj.join(table, table, "r.t <= l.t", **{"keep": "first", **options}, k=10**6, max_rows=10**6)
    assert len(cj.join(table[:100], table, by="g", keep="first", k=3, max_rows=300)) == 300


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("option-invalid", {"k": 2}),
        ("option-invalid", {"reuse": False}),
        ("option-invalid", {"keep": "first", "k": 0}),
        ("option-invalid", {"keep": "first", "k": 1.5}),
        ("option-invalid", {"keep": "first", "ties": "all"}),
        ("option-invalid", {"keep": "largest(r.t)", "ties": "some"}),
        ("option-invalid", {"keep": "random", "seed": -1}),
        ("condition-syntax", {"keep": "largest()"}),
        ("condition-syntax", {"keep": "largest(r.t) + 1"}),
        ("condition-syntax", {"keep": "nearest(l.t, r.t, r.v)"}),
        ("condition-syntax", {"keep": "nearest(l.t, r.t + l.v)"}),
        ("condition-syntax", {"by": None, "keep": "largest(r.t)"}),
        ("column-missing", {"keep": "largest(r.t, r.none)", "k": 2}),
        ("types-incomparable", {"keep": "smallest(lower(r.t))"}),
    ],
    ids=str,
)
def test_bad_picks_get_coded_errors(code, options):
    with pytest.raises(cj.Error) as raised:
        cj.join(ticks(1, 0), ticks(2, 0), **{"by": "g", **options})
    assert raised.value.code == code


def test_nearest_says_how_to_measure_from_a_time_of_day_to_a_duration():
    left, right = (
        pa.table({"t": pa.array([5], pa.time32("s"))}),
        pa.table({"u": pa.array([4, 9], pa.duration("s"))}),
    )
    with pytest.raises(cj.Error, match=r"types-incomparable.*Subtract time"):
        cj.join(left, right, keep="nearest(l.t, r.u)")
    assert cj.join(left, right, keep="nearest(l.t - time('00:00'), r.u)", positions=True)[
        "right_row"
    ].to_pylist() == [0]
