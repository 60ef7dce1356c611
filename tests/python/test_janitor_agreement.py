"""Whole frames against pyjanitor's, with nested loops to decide where they differ."""

import re

import condjoin.janitor as ours
import numpy as np
import pandas as pd
import pytest
from janitor_cases import NUMBER_DTYPES, Case
from pandas.testing import assert_frame_equal

theirs = pytest.importorskip("janitor")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

HOWS = ["inner", "left", "right", "outer", "left_anti", "right_anti"]
FUNCTIONS = ["sum", "prod", "min", "max", "count", "size"]
CASES = 20


def cases(*seed, **options):
    for number in range(CASES):
        random = np.random.default_rng([*seed, number])
        yield random, Case.draw(random, **options)


def listed(indices):
    return list(zip(indices["left_index"].tolist(), indices["right_index"].tolist(), strict=True))


def only(case, op):
    return set(case.operators) == {op}


def reference(function, case, **options):
    """pyjanitor's result, or None where it has a known crash."""
    try:
        return function(*case.arguments, **options)
    except (AttributeError, TypeError) as error:
        if only(case, "!=") or (function is theirs.join_agg and "as a data type" in str(error)):
            return None
        raise


def lists_null_rows_last(case, keep):
    return case.operators == ["!="] and keep != "all" and case.left[case.conditions[0][0]].hasnans


@pytest.mark.parametrize("keep", ["all", "first", "last"])
@pytest.mark.parametrize("how", HOWS)
def test_joins(how, keep):
    compared = 0
    for random, case in cases(HOWS.index(how), len(keep)):
        options = {
            "how": how,
            "keep": keep,
            "indicator": [False, True, "source"][random.integers(3)],
            "include_join_positions": how == "inner" and random.random() < 0.5,
        }
        result = ours.conditional_join(*case.arguments, **options)
        if only(case, "==") or (expected := reference(theirs.conditional_join, case, **options)) is None:
            continue
        if lists_null_rows_last(case, keep):
            result, expected = (
                frame.iloc[np.argsort([str(row) for row in frame.to_numpy(object).tolist()])].reset_index(
                    drop=True
                )
                for frame in (result, expected)
            )
        assert_frame_equal(result, expected, obj=f"{case.conditions} {options}")
        compared += 1
    assert compared > CASES / 2


@pytest.mark.parametrize("keep", ["all", "first", "last"])
def test_indices(keep):
    for _, case in cases(10, len(keep)):
        found = listed(ours.get_join_indices(*case.arguments, keep=keep))
        assert sorted(found) == case.pairs(keep)
        assert found == sorted(found, key=lambda pair: pair[0])
        expected = reference(theirs.get_join_indices, case, keep=keep)
        if expected is not None and not lists_null_rows_last(case, keep):
            assert found == listed(expected)


def test_any_keeps_one_true_match_of_each_matched_row():
    for _, case in cases(11):
        found = listed(ours.get_join_indices(*case.arguments, keep="any"))
        assert set(found) <= set(case.pairs())
        assert [i for i, _ in found] == [i for i, _ in case.pairs("first")]


def test_building_blocks_hold_exactly_the_matches():
    for _, case in cases(12):
        blocks = ours.get_join_indices(*case.arguments, return_building_blocks=True)
        windows = zip(blocks["left_index"], blocks["starts"], blocks["ends"], strict=True)
        found = [(i, j) for i, start, end in windows for j in sorted(blocks["right_index"][start:end])]
        assert found == case.pairs()


@pytest.mark.parametrize("options", [{"force": True}, {"join_algorithm": "regions"}, {"use_numba": True}])
def test_hints_change_nothing(options):
    for _, case in cases(13):
        hinted = ours.get_join_indices(*case.arguments, **options)
        assert listed(hinted) == listed(ours.get_join_indices(*case.arguments))


@pytest.mark.parametrize("return_matched", [True, False])
@pytest.mark.parametrize("reverse", [False, True])
def test_aggregates(reverse, return_matched):
    for random, case in cases(14, reverse, return_matched, payload_dtypes=NUMBER_DTYPES):
        aggfunc = [(f"{'p' if reverse else 'q'}{random.integers(2)}", function) for function in FUNCTIONS]
        options = {"aggfunc": aggfunc, "reverse": reverse, "return_matched": return_matched}
        result = ours.join_agg(*case.arguments, **options)
        cells = result.astype(object).where(result.notna(), None).to_numpy().tolist()
        rows = dict(zip(result.index.get_level_values(0), cells, strict=True))
        matched = case.aggregates(aggfunc, reverse)
        assert rows == {row: [0, 1, None, None, 0, 0] for row in rows} | matched

        expected = reference(theirs.join_agg, case, **options)
        if expected is None or (only(case, "!=") and 0 in (len(case.left), len(case.right))):
            continue
        # Without any match, pyjanitor has other dtypes than it has with one.
        expected = expected.sort_index() if reverse else expected
        assert_frame_equal(result, expected, check_dtype=bool(matched), obj=f"{case.conditions} {options}")


@pytest.mark.parametrize("sizes", [(40, 9000), (1500, 300)])
def test_long_results_are_in_the_same_order(sizes):
    random = np.random.default_rng(15)
    left, right = (pd.DataFrame(random.integers(0, 25, (n, 3)), columns=list("abc")) for n in sizes)
    right["b"] = right["b"].mask(random.random(len(right)) < 0.1)
    left["b"] = left["b"].astype(float)
    right["text"] = right["a"].astype(str)
    right["objects"] = right["text"].astype(object)
    for operators in (["<"], [">", "<"], ["==", "<", ">"]):
        conditions = list(zip("abc", "abc", operators, strict=False))
        for how in ("inner", "left", "outer"):
            assert_frame_equal(
                ours.conditional_join(left, right, *conditions, how=how),
                theirs.conditional_join(left, right, *conditions, how=how),
            )


FLAT = pd.DataFrame({"id": [1, 2], "value_a": [0.5, 1.5], "value_b": [3, 4], "name": ["x", "y"]})
NESTED = FLAT.set_axis(
    pd.MultiIndex.from_tuples([("id", ""), ("v", "a"), ("v", "b"), ("w", "a")], names=["top", "sub"]), axis=1
)
SELECTORS = [
    *(
        (FLAT, s)
        for s in ("id", "value_*", "*", ["name", "id"], ["id", "v*", "id"], {"id": 1}, re.compile("_b"))
    ),
    *((FLAT, s) for s in (slice("value_a", "name"), slice(None, None, -1), [True, False, False, True], [])),
    *((FLAT, s) for s in (np.array([False, True, True, False]), pd.Index(["name"]), pd.Series(["id"]))),
    *((FLAT, s) for s in (pd.api.types.is_numeric_dtype, lambda frame: frame.columns.str.len() > 4)),
    *((FLAT, s) for s in (theirs.DropLabel("v*"), ["v*", theirs.DropLabel("value_a")])),
    *((NESTED, s) for s in ("v", ("v", "b"), [("w", "a"), "id"], {"sub": "a"}, {1: re.compile("b")}, "w*")),
    *((FLAT.set_axis([3, 1, 0, 2], axis=1), s) for s in (1, [2, 3], slice(1, 2))),
]


@pytest.mark.parametrize(("frame", "selector"), SELECTORS)
def test_selectors(frame, selector):
    arguments = frame, frame, (frame.columns[0], frame.columns[0], "<=")
    for options in (
        {"output_columns": {"left": selector}, "indicator": True},
        {"right_columns": [selector], "df_columns": frame.columns[1]},
    ):
        assert_frame_equal(
            ours.conditional_join(*arguments, **options), theirs.conditional_join(*arguments, **options)
        )


LESS = ("id", "id", "<")
BAD_JOINS = [
    ((FLAT.to_dict(), LESS), {}),
    ((pd.Series([1]), LESS), {}),
    ((NESTED, LESS), {}),
    ((FLAT,), {}),
    *(
        ((FLAT, c), {})
        for c in (list(LESS), LESS[:2], ("no", "id", "<"), ("id", "no", "<"), (["id"], "id", "<"))
    ),
    *(((FLAT, c), {}) for c in (("id", "id", "=<"), ("id", "id", 1), ("id", "name", "<"))),
    *(((FLAT, LESS), {name: 1}) for name in ("how", "keep", "indicator", "force", "join_algorithm")),
    *(((FLAT, LESS), {name: "no"}) for name in ("how", "keep", "join_algorithm", "include_join_positions")),
    *(
        ((FLAT, LESS), {"output_columns": c})
        for c in ([], {"top": "id"}, {"left": None}, {"left": [], "right": []})
    ),
    *(
        ((FLAT, LESS), {"df_columns": c})
        for c in ("no*", ["id", "no"], [True], np.array([True]), lambda _: [1])
    ),
    ((FLAT, LESS), {"how": "left", "include_join_positions": True}),
    ((FLAT, LESS), {"how": "left_anti", "df_columns": None}),
    ((FLAT, LESS), {"output_columns": {"left": "id"}, "df_columns": "id"}),
    ((FLAT, LESS), {"indicator": "name", "right_columns": None}),
]
BAD_AGGREGATES = [
    *({"aggfunc": a} for a in (("id", "sum"), [["id", "sum"]], [("id",)], [("no", "sum")], [("id", "mode")])),
    {"aggfunc": [("name", "sum")]},
    *({"aggfunc": [("id", "sum")], name: 1} for name in ("reverse", "return_matched")),
]


@pytest.mark.parametrize(
    ("function", "arguments", "options"),
    [("conditional_join", *bad) for bad in BAD_JOINS]
    + [("join_agg", (FLAT, LESS), o) for o in BAD_AGGREGATES],
)
def test_exception_types(function, arguments, options):
    with pytest.raises((TypeError, ValueError, LookupError)) as expected:
        getattr(theirs, function)(FLAT, *arguments, **options)
    with pytest.raises(expected.type) as raised:
        getattr(ours, function)(FLAT, *arguments, **options)
    assert raised.value.code in str(raised.value)
