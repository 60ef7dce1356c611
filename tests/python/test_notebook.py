"""A notebook, like Python's prompt, shows the `repr` of a cell's last value."""

import pickle

import condjoin as cj
import pyarrow as pa
import pytest

LEFT = pa.table({"x": [5], "k": [1]})
RIGHT = pa.table({"lo": range(1200), "k": [1] * 1200})


def test_a_plan_is_text_that_shows_as_its_lines():
    for plan in (cj.explain(LEFT, RIGHT, "l.x < r.lo"), cj.Index(RIGHT, "l.x < r.lo").explain(LEFT)):
        assert isinstance(plan, str) and plan.startswith("strategy: ") and "\n" in plan
        assert repr(plan) == plan == pickle.loads(pickle.dumps(plan))


@pytest.mark.parametrize(
    ("on", "by", "shown"),
    [
        ("l.x < r.lo", "k", "; on 'l.x < r.lo'; by k"),
        (["k", "r.lo < 9", ("x", "lo", "!=")], None, "; on 'r.lo < 9', ('x', 'lo', '!='); by k"),
        (None, {"x": "lo"}, "; by x=lo"),
        (None, None, ""),
    ],
)
def test_an_index_shows_its_size_and_conditions(on, by, shown):
    assert repr(cj.Index(RIGHT, on, by=by)) == f"<Index: 1,200 rows, 2 columns{shown}>"
