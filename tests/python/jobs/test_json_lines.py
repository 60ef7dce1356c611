"""JSON lines give the values that Python's own parser finds in them."""

import json
import random
from pathlib import Path

import condjoin as cj
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def random_value(rng, depth=0):
    makers = [
        lambda: None,
        lambda: rng.random() < 0.5,
        lambda: rng.randrange(1000, 10**25),
        lambda: rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30),
        lambda: rng.choice(["", "12", "true", "null", "[a", '"\\\n\t\x01', "\u00e9\U0001f600", "-", "1:30"]),
        lambda: [random_value(rng, depth + 1) for _ in range(rng.randrange(1, 3))],
        lambda: {key: random_value(rng, depth + 1) for key in rng.sample('a"\u00e9', rng.randrange(3))},
    ]
    return rng.choice(makers[: 7 if depth < 3 else 5])()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_random_objects_pass_through(line_end, put, run_section):
    rng = random.Random(7)
    keys = ["id", 'a "b"', "", "\u00e9"]
    objects = [{key: random_value(rng) for key in rng.sample(keys, rng.randrange(5))} for _ in range(8000)]
    for members in objects:
        # As both a string and a value in one column, it would be written as a string.
        members.update({key: "true!" for key, value in members.items() if value == "true"})
    lines = (json.dumps(members, ensure_ascii=rng.random() < 0.5) for members in objects)
    run_section(put("a.jsonl", "\ufeff" + line_end.join(lines)), "out.ndjson")
    written = [json.loads(line) for line in Path("out.ndjson").read_text().split("\n")[:-1]]
    assert written == [dict.fromkeys(keys) | members for members in objects]


def test_numbers_get_a_type_that_loses_no_digit(put, run_section):
    lines = [
        '{"p": 1e-07, "n": 9007199254740993, "c": 0.10000000000000001, '
        '"long": 0.1234567890123456789, "nan": NaN}',
        '{"p": 1.50, "n": -2, "c": 1E3, "long": 1, "nan": 2}',
    ]
    run_section(put("a.jsonl", "\n".join(lines)), "out.parquet")
    table = pq.read_table("out.parquet")
    assert table.schema.types == [pa.float64(), pa.int64(), pa.float64(), pa.string(), pa.int64()]
    assert table.to_pydict() == {
        "p": [1e-7, 1.5],
        "n": [9007199254740993, -2],
        "c": [0.1, 1000.0],
        "long": ["0.1234567890123456789", "1"],
        "nan": [None, 2],
    }


BROKEN = [
    '{"a":1',
    '{"a":1}}',
    '{"a":1} {"a":2}',
    '{"a":1,}',
    '{"a":01}',
    '{"a":tru}',
    '{"a":[1 2]}',
    '{"a":"x}',
]
BROKEN += [
    "[1]",
    "5",
    '{"a":1,"a":2}',
    '{"a":"\\ud800"}',
    '{"a":}',
    '{"a":{"b":1]}',
    '{"a":' + "[" * 600 + "]" * 600 + "}",
]


@pytest.mark.parametrize("line", BROKEN, ids=range(len(BROKEN)))
def test_broken_line_is_named(line, put, run_section):
    with pytest.raises(cj.Error, match=r"json-line-invalid\] Line 3 "):
        run_section(put("a.jsonl", '{"a":1}\r\n\r\n' + line + '\n{"a":1}\n'))


@pytest.mark.parametrize(("keys", "mention"), [(100_001, "over 100,000"), (20_000, "would be filled")])
def test_objects_that_are_no_table_are_refused(keys, mention, put, run_section):
    with pytest.raises(cj.Error, match=f"limit-exceeded.*{mention}"):
        run_section(put("a.jsonl", "".join(f'{{"k{n}":1}}\n' for n in range(keys))))
