"""One join call as data, and the check of the engine's answer against the oracle's."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import condjoin as cj
import oracle
import pyarrow as pa
from condjoin.testing import forced
from key_types import exact_cells

HOWS = ("inner", "left", "right", "outer", "semi", "anti")
CALLS = ("join", "join_batches", "count", "matches", "join_agg")


@dataclass(frozen=True)
class Case:
    """`by` maps left names to right names. `indexed` sends the call through an `Index`."""

    tables: dict
    conditions: list
    by: dict = field(default_factory=dict)
    nulls_equal: bool = False
    call: str = "join"
    how: str = "inner"
    keep: oracle.Keep = field(default_factory=oracle.Keep)
    aggs: dict = field(default_factory=dict)
    batch_rows: int = 7
    indexed: bool = False
    strategy: str | None = None
    baseline: bool = False
    threads: int = 1

    def all_conditions(self):
        terms = [(oracle.Term("l", a), oracle.Term("r", b)) for a, b in self.by.items()]
        return self.conditions + [oracle.Compare(a, "==", b) for a, b in terms]

    def expected_matches(self):
        return oracle.matches(self.tables, self.all_conditions(), self.nulls_equal)

    def arrow(self, side):
        """The table, with its row numbers as column `l_id` or `r_id`."""
        columns = {name: column.arrow() for name, column in self.tables[side].items()}
        rows = pa.array(range(oracle.row_count(self.tables[side])), pa.int64())
        return pa.table({**columns, f"{side}_id": rows})

    def condition_arguments(self):
        on = " and ".join(map(str, self.conditions)) or None
        return {"on": on, "by": self.by or None, "nulls_equal": self.nulls_equal}

    def options(self):
        if self.call == "join_agg":
            return {"aggs": self.aggs, "how": self.how, "columns": ["l_id"]}
        if self.call in ("count", "matches"):
            return {"keep": str(self.keep)} if self.call == "matches" else {}
        options = {"how": self.how, "keep": str(self.keep), "left_columns": ["l_id"]}
        if self.how not in ("semi", "anti"):
            options["right_columns"] = ["r_id"]
        return options | ({"batch_rows": self.batch_rows} if self.call == "join_batches" else {})

    def run(self):
        left, right = self.arrow("l"), self.arrow("r")
        if self.indexed:
            index = cj.Index(right, **self.condition_arguments(), threads=self.threads)
            return getattr(index, self.call)(left, **self.options(), threads=self.threads)
        arguments = self.condition_arguments() | self.options()
        return getattr(cj, self.call)(left, right, **arguments, threads=self.threads)

    def __str__(self):
        lines = [
            f"{side}.{name}: {column.kind.arrow} ({column.layout}) = {column.cells}"
            for side, table in self.tables.items()
            for name, column in table.items()
        ]
        arguments = self.condition_arguments() | self.options() | {"threads": self.threads}
        call = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        lines.append(f"with forced(strategy={self.strategy!r}, baseline={self.baseline}):")
        lines.append(f"    {'Index' if self.indexed else 'cj'}.{self.call}(l, r, {call})")
        return "\n".join(lines)


def check(case, found=None):
    """Raises if the engine is wrong. `found` saves working out the same matches again."""
    found = case.expected_matches() if found is None else found
    with forced(strategy=case.strategy, baseline=case.baseline):
        if case.call == "count":
            _same(case.run(), sum(map(len, found)))
        elif case.call == "matches":
            _check_matches(case, found)
        elif case.call == "join_agg":
            _check_aggregates(case, found)
        else:
            _check_join(case, found)


def _same(got, expected, what="the result"):
    if got != expected:
        raise AssertionError(f"{what} is {str(got)[:400]}, not {str(expected)[:400]}")


def _kept(case, found, pairs):
    """The matches after `keep`, following the engine's pick where several are allowed."""
    if case.keep.rule == "all":
        return found
    picked = dict(pairs)
    choices = case.keep.choices(case.tables, found)
    return [[picked[i]] if picked.get(i) in rows else rows[:1] for i, rows in enumerate(choices)]


def _check_join(case, found):
    result = case.run()
    if case.call == "join_batches":
        batches = list(result)
        assert all(len(batch) <= case.batch_rows for batch in batches), "a batch is over batch_rows"
        result = pa.Table.from_batches(batches, result.schema)
    result.validate(full=True)
    right = [None] * len(result) if case.how in ("semi", "anti") else result["r_id"].to_pylist()
    pairs = list(zip(result["l_id"].to_pylist(), right, strict=True))
    _same(pairs, oracle.joined(_kept(case, found, pairs), oracle.row_count(case.tables["r"]), case.how))


def _pairs(left, right):
    return list(zip(left.tolist(), right.tolist(), strict=True))


def _check_matches(case, found):
    result = case.run()
    pairs = _pairs(*result.pairs())
    found = _kept(case, found, pairs)
    _same(pairs, oracle.joined(found, 0, "inner"), "pairs()")
    _same(len(result), len(pairs), "len()")
    _same(result.counts().tolist(), [len(rows) for rows in found], "counts()")
    batches = [_pairs(*batch) for batch in result.batches(case.batch_rows)]
    assert all(len(batch) <= case.batch_rows for batch in batches), "a batch is too long"
    _same([pair for batch in batches for pair in batch], pairs, "batches()")
    blocks = result.blocks()
    positions = blocks["positions"].tolist()
    _same([sorted(positions[a:b]) for a, b in _pairs(blocks["starts"], blocks["ends"])], found, "blocks()")


def _overflows(kind, function, value):
    if function not in ("sum", "prod") or kind.float_bits:
        return False
    if pa.types.is_decimal(kind.arrow):
        return abs(value) * 10**kind.arrow.scale >= 10**38
    least = 0 if pa.types.is_unsigned_integer(kind.arrow) else -(2**63)
    return not least <= value // kind.tick < least + 2**64


def _close(got, expected, function, values, bits):
    if got is None or expected is None or not math.isfinite(expected) or not math.isfinite(got):
        return got == expected or (expected != expected and (got is None or got != got))
    if function == "prod":
        scale = abs(expected) * len(values)
    else:
        scale = Fraction(sum(map(abs, values))) / (len(values) if function == "mean" else 1)
    return abs(Fraction(got) - expected) <= scale * Fraction(8, 2 ** (24 if bits == 32 else 53))


def _check_aggregates(case, found):
    rows = [i for i, matched in enumerate(found) if matched or case.how == "left"]
    wanted, overflow = {}, False
    for name, request in case.aggs.items():
        if request != "count":
            column, function = case.tables["r"][request[0]], request[1]
            cells = column.exact()
            inputs = [[cells[j] for j in found[i] if cells[j] is not None] for i in rows]
            values = [oracle.aggregate(function, group) for group in inputs]
            overflow |= any(_overflows(column.kind, function, value) for value in values)
            wanted[name] = (column.kind, function, inputs, values)
    try:
        result = case.run()
    except cj.Error as error:
        if overflow and error.code == "aggregate-overflow":
            return
        raise
    assert not overflow, "an aggregate does not fit, and there was no error"
    _same(result["l_id"].to_pylist(), rows, "the left rows")
    for name in case.aggs.keys() - wanted.keys():
        _same(result[name].to_pylist(), [len(found[i]) for i in rows], name)
    for name, (kind, function, inputs, values) in wanted.items():
        got = exact_cells(result[name], kind)
        if function == "mean" or (kind.float_bits and function in ("sum", "prod")):
            got = [
                value if _close(cell, value, function, group, kind.float_bits) else cell
                for cell, value, group in zip(got, values, inputs, strict=True)
            ]
        _same(got, values, name)
