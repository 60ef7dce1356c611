"""Small random joins against the exact oracle."""

import itertools
from dataclasses import replace

import pytest
from differential import run_case, verify
from join_cases import HOWS, Case
from join_generator import FORCED, FUNCTIONS, KEEPS, Generator
from key_types import FAMILIES, TYPES, Column
from oracle import OPERATORS, Compare, Term

SINKS = [
    *({"call": call, "how": how, "keep": "all"} for call in ("join", "join_batches") for how in HOWS),
    *({"call": call, "keep": keep} for call in ("join_batches", "matches") for keep in KEEPS),
    *({"call": "join", "how": how, "keep": keep} for how in HOWS[:4] for keep in KEEPS[1:]),
    *({"call": "join_agg", "functions": [function]} for function in FUNCTIONS),
    {"call": "count"},
]
SHAPES = [
    lambda g: [g.compare(["<", "<=", ">", ">="])],
    lambda g: [g.between()],
    lambda g: [g.compare(["<", ">="]), g.compare(["<=", ">"])],
    lambda g: None,
]


@pytest.mark.parametrize("sink", SINKS, ids=lambda sink: "-".join(map(str, sink.values())))
def test_every_sink_with_every_strategy(sink):
    for number, shape in enumerate(SHAPES):
        for attempt in itertools.count():
            generator = Generator(f"{sink}/{number}/{attempt}", rows=(13, 19))
            case = generator.case(shape(generator), **sink)
            if any(len(rows) > 1 for rows in case.expected_matches()):
                break
        found = case.expected_matches()
        for strategy, (threads, baseline) in itertools.product(FORCED, ((1, False), (2, True))):
            verify(replace(case, strategy=strategy, threads=threads, baseline=baseline != number % 2), found)


@pytest.mark.parametrize("kind", TYPES.values(), ids=TYPES)
def test_every_pair_of_types_compares_exactly(kind):
    def column(kind):
        return Column(kind, [*kind.ordinary, *kind.extremes, None])

    strategies = itertools.cycle(FORCED)
    for other in [*FAMILIES[kind.family], TYPES["null"]]:
        tables = {"l": {"a": column(kind)}, "r": {"b": column(other)}}
        for op in OPERATORS:
            verify(Case(tables, [Compare(Term("l", "a"), op, Term("r", "b"))], strategy=next(strategies)))
        verify(Case(tables, [], by={"a": "b"}, nulls_equal=True, call="matches", batch_rows=100))


@pytest.mark.parametrize("form", Generator.FORMS, ids=lambda form: form.__name__)
def test_every_form_of_condition(form):
    for seed in range(100):
        generator = Generator(seed, rows=(9, 11))
        extra = [generator.unequal()] if form is Generator.one_sided else []
        verify(generator.case([form(generator), *extra]))


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_several_not_equal_conditions(count):
    for seed in range(60):
        generator = Generator(seed, rows=(12, 40))
        extra = [generator.compare()] * (seed % 3 == 0)
        verify(generator.case([generator.unequal() for _ in range(count)] + extra))


@pytest.mark.parametrize("size", [8, 16, 32, 64, 256, 512, 1024, 2048])
def test_lengths_around_vectors_and_blocks(size):
    for length, strategy in itertools.product((size - 1, size, size + 1), FORCED):
        for rows in ((length, 3), (3, length)):
            generator = Generator(f"{rows}/{strategy}", rows=rows, plain=True)
            case = generator.case(generator.pick(SHAPES)(generator))
            verify(replace(case, strategy=strategy, batch_rows=size))


@pytest.mark.parametrize("rows", [(0, 0), (0, 5), (5, 0), (1, 1)])
def test_empty_tables_and_single_rows(rows):
    for seed in range(100):
        verify(Generator(seed, rows=rows).case())


@pytest.mark.parametrize("seed", range(4))
def test_a_slice_of_the_differential_run(seed):
    for number in range(400):
        run_case(seed, number)
