"""Random expression trees against nested loops, under every strategy, and against DuckDB."""

import os

import condjoin as cj
import duckdb
import pytest
from condjoin.testing import STRATEGIES, forced
from expression_cases import Expressions

CASES = int(os.environ.get("CONDJOIN_EXPRESSION_CASES", "400"))


def pairs_of(case, text, **options):
    result = cj.join(case.left, case.right, text, left_columns="row", right_columns="row", **options)
    return list(zip(*(column.to_pylist() for column in result.columns), strict=True))


def check_other_sinks(case, text, expected):
    """Counts, semi joins, picks and aggregates each take their own way through a plan."""
    assert cj.count(case.left, case.right, text) == len(expected)
    assert cj.join(case.left, case.right, text, how="semi")["row"].to_pylist() == sorted(dict(expected))
    assert pairs_of(case, text, keep="last") == list(dict(expected).items())
    ranks = [(rank is None, rank or 0) for rank in case.right["k"].to_pylist()]
    by_rank = sorted(expected, key=lambda pair: (ranks[pair[1]], pair[1]), reverse=True)
    assert pairs_of(case, text, keep="smallest(r.k)") == sorted(dict(by_rank).items())
    totals = cj.join_agg(case.left, case.right, text, {"total": ("row", "sum")})["total"].to_pylist()
    assert totals == [sum(j for i, j in expected if i == row) for row in range(case.left.num_rows)]


@pytest.mark.parametrize("strategy", dict.fromkeys([None, *STRATEGIES]))
def test_random_conditions_agree_with_nested_loops(strategy):
    for number in range(CASES):
        case = Expressions(f"{strategy} {number}")
        condition = case.condition()
        expected = case.pairs(condition)
        with forced(strategy):
            assert pairs_of(case, condition.text) == expected, (number, condition.text)
            if number % 4 == 0:
                check_other_sinks(case, condition.text, expected)


def test_random_conditions_agree_with_duckdb():
    connection = duckdb.connect()
    for number in range(CASES // 2):
        case = Expressions(number, plain=True)
        condition = case.condition()
        connection.register("left_rows", case.left).register("right_rows", case.right)
        query = f"select l.row, r.row, {condition.sql} from left_rows l, right_rows r order by 1, 2"
        expected = [(i, j) for i, j, holds in connection.sql(query).fetchall() if holds]
        assert pairs_of(case, condition.text) == expected, (number, condition.text)


def test_random_row_filters_agree_with_a_loop():
    for number in range(CASES):
        case = Expressions(number)
        test = case.test("l", 3)
        expected = [row["row"] for row in case.left.to_pylist() if test.value(row, None)]
        assert cj.filter_rows(case.left, test.text.replace("l.", ""))["row"].to_pylist() == expected, (
            test.text
        )
