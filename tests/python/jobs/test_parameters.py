"""Parameters and whole expressions in jobs and on the command line."""

import json
from pathlib import Path

import condjoin as cj
import numpy as np
import pytest

ROWS = "id,day,p\n007,2024-01-31,0.01\n8,2024-03-01,0.2\nx' or 1,2024-05-01,0.03\n"


def test_filter_takes_a_condition_and_its_parameters(put, cli):
    put("a.csv", ROWS)

    def kept(arguments):
        return cli(f"filter a.csv -q --select id {arguments}").out.splitlines()[1:]

    assert kept("--where 'p < $most and month(day) > 1' --param most=0.05") == ["x' or 1"]
    assert kept("--where 'id = $id' --param id=007") == ["007"]
    assert kept("--where 'id = $id' --param \"id=x' or 1\"") == ["x' or 1"]
    assert kept("--where 'id in $ids' --param ids=007 --param ids=8") == ["007", "8"]
    assert kept("--where 'day + $span < $end' --param span=1y1mo --param end=2025-03-01") == ["007"]
    assert "--where" in cli("filter a.csv").err
    assert "parameter-missing" in cli("filter a.csv --where 'p < $most'").err


def test_the_run_cache_tells_parameters_apart(put, cli):
    source = {"local": put("a.csv", ROWS), "header": True}
    join = {
        "with": source,
        "on": "r.day - l.day between 1d and $span or (l.id in $ids and l.p = r.p)",
        "how": "semi",
    }
    section = {"source": source, "joins": [join], "select": ["id"], "output": "out.csv"}
    put("job.yaml", json.dumps({"params": {"ids": []}, "template": section}))

    def kept():
        return Path("out.csv").read_text().splitlines()[1:]

    for span, expected in [("30d", ["007"]), ("61d", ["007", "8"]), ("1d", [])]:
        assert cli(f"run job.yaml -q --param span={span}").status == 0
        assert kept() == expected
    assert cli("run job.yaml -q --param span=1d --param ids=8 --param ids=9").status == 0
    assert kept() == ["8"]
    put(
        "job.yaml",
        json.dumps({"template": {**section, "source": {**source, "where": "p < $most"}, "joins": []}}),
    )
    for most, rows in [(0.02, 1), (0.5, 3)]:
        assert cj.run("job.yaml", params={"most": most})[0].rows_out == rows


@pytest.mark.parametrize(
    "members", [{1, 3}, range(1, 4, 2), np.array([1, 3]), cj.KeySet(["1", "3"]), Path("ids.txt")]
)
def test_a_run_takes_any_kind_of_list(members, put):
    put("t.csv", "k\n1\n2\n3\n")
    put("ids.txt", "1\n3\n")
    put("job.yaml", "template: {source: {local: t.csv, header: true, where: k in $ids}, output: out.csv}")
    cj.run("job.yaml", params={"ids": members})
    assert Path("out.csv").read_text() == "k\n1\n3\n"
