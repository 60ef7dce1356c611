"""Whatever the condition, routing must neither lose nor repeat a pair."""

import condjoin.dask as cjd
import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from expression_cases import Expressions


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def in_parts(table):
    return dd.from_pandas(table.to_pandas(types_mapper=pd.ArrowDtype), npartitions=2)


def test_random_conditions_give_the_pairs_of_nested_loops():
    for number in range(40):
        case = Expressions(number)
        condition = case.bounded() if number % 2 else case.condition()
        found = cjd.join(in_parts(case.left), in_parts(case.right), condition.text, broadcast=False).compute()
        assert sorted(zip(found["row"], found["row_right"], strict=True)) == case.pairs(condition), (
            condition.text
        )


@pytest.mark.parametrize("broadcast", [False, True])
def test_parameters_reach_the_workers(broadcast):
    table = dd.from_pandas(pd.DataFrame({"a": range(10)}), npartitions=3)
    params = {"step": 2, "some": iter([1, 5, 9])}
    assert (
        int(
            cjd.count(
                table, table, "r.a = l.a + $step and l.a in $some", params=params, broadcast=broadcast
            ).compute()
        )
        == 2
    )
