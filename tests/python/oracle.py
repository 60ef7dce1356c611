"""What a join must return, by nested loops in exact arithmetic.

Conditions are structures that render themselves as text, so the oracle shares no parser with the engine.
`tables` is {"l": {name: Column}, "r": {name: Column}}. A condition's `test(tables, nulls_equal)` gives a
predicate of a left and a right row number.
"""

import math
import operator
from dataclasses import dataclass
from fractions import Fraction

from key_types import rounded

OPERATORS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Literal:
    text: str
    value: object

    def __str__(self):
        return self.text

    def against(self, float_bits):
        """A fractional literal takes the type of a float column."""
        return (
            rounded(self.value, float_bits) if float_bits and isinstance(self.value, Fraction) else self.value
        )


def _add(a, sign, b, float_bits):
    if a is None or b is None:
        return None
    total = rounded(a + sign * b, float_bits) if float_bits else a + sign * b
    return total if total == total else None


@dataclass(frozen=True)
class Term:
    """`coalesce(side.name, default) + sign * addend`; the addend is a literal or a term of the same side."""

    side: str
    name: str
    default: Literal | None = None
    sign: int = 1
    addend: "Literal | Term | None" = None

    def __str__(self):
        text = f"{self.side}.{self.name}" if self.name.isidentifier() else f'{self.side}."{self.name}"'
        if self.default:
            text = f"coalesce({text}, {self.default})"
        return f"{text} {'+' if self.sign > 0 else '-'} {self.addend}" if self.addend else text

    def float_bits(self, tables):
        return tables[self.side][self.name].kind.float_bits

    def values(self, tables):
        values, bits = tables[self.side][self.name].exact(), self.float_bits(tables)
        if self.default:
            values = [self.default.against(bits) if v is None else v for v in values]
        if isinstance(self.addend, Term):
            return [
                _add(a, self.sign, b, bits) for a, b in zip(values, self.addend.values(tables), strict=True)
            ]
        if self.addend:
            return [_add(a, self.sign, self.addend.against(bits), bits) for a in values]
        return values


def _reader(operand, other, tables):
    if isinstance(operand, Literal):
        value = operand.against(other.float_bits(tables))
        return lambda i, j: value
    values = operand.values(tables)
    return (lambda i, j: values[i]) if operand.side == "l" else (lambda i, j: values[j])


@dataclass(frozen=True)
class Compare:
    a: Term | Literal
    op: str
    b: Term | Literal

    def __str__(self):
        return f"{self.a} {self.op} {self.b}"

    def parts(self):
        return [self]

    def test(self, tables, nulls_equal):
        first, second = _reader(self.a, self.b, tables), _reader(self.b, self.a, tables)
        compare, missing_matches = OPERATORS[self.op], nulls_equal and self.op == "=="

        def holds(i, j):
            a, b = first(i, j), second(i, j)
            if a is None or b is None:
                return missing_matches and a is b
            if isinstance(a, bytes) != isinstance(b, bytes):  # text against an infinity
                return compare(0, b) if isinstance(a, bytes) else compare(a, 0)
            return compare(a, b)

        return holds


@dataclass(frozen=True)
class Band:
    a: Term
    b: Term
    op: str
    width: Literal

    def __str__(self):
        return f"abs({self.a} - {self.b}) {self.op} {self.width}"

    def parts(self):
        return [self]

    def test(self, tables, nulls_equal):
        first, second = _reader(self.a, self.b, tables), _reader(self.b, self.a, tables)
        bits = self.a.float_bits(tables)
        width, compare = self.width.against(bits), OPERATORS[self.op]

        def holds(i, j):
            difference = _add(first(i, j), -1, second(i, j), bits)
            return difference is not None and compare(abs(difference), width)

        return holds


@dataclass(frozen=True)
class Between:
    x: Term
    low: Term | Literal
    high: Term | Literal

    def __str__(self):
        return f"{self.x} between {self.low} and {self.high}"

    def parts(self):
        return [Compare(self.x, ">=", self.low), Compare(self.x, "<=", self.high)]


@dataclass(frozen=True)
class Overlaps:
    a: Term
    b: Term
    c: Term
    d: Term
    brackets: str

    def __str__(self):
        return "{}{a}, {b}{} overlaps {}{c}, {d}{}".format(*self.brackets, **vars(self))

    def parts(self):
        a, b, c, d = (bracket in "[]" for bracket in self.brackets)
        return [
            Compare(self.a, "<=" if a and d else "<", self.d),
            Compare(self.c, "<=" if c and b else "<", self.b),
        ]


def row_count(table):
    return len(next(iter(table.values())).cells)


def matches(tables, conditions, nulls_equal=False):
    """For each left row, its matching right rows in order."""
    found = [range(row_count(tables["r"]))] * row_count(tables["l"])
    for part in (part for condition in conditions for part in condition.parts()):
        holds = part.test(tables, nulls_equal)
        found = [[j for j in rows if holds(i, j)] for i, rows in enumerate(found)]
    return found


@dataclass(frozen=True)
class Keep:
    rule: str = "all"
    right: str = ""
    left: str = ""

    def __str__(self):
        if self.rule == "nearest":
            return f"nearest({Term('l', self.left)}, {Term('r', self.right)})"
        return f"{self.rule}({Term('r', self.right)})" if self.right else self.rule

    def choices(self, tables, found):
        """For each left row, the right rows that may be kept: one, wherever the rule settles it."""
        if not self.right:
            part = {"first": slice(1), "last": slice(-1, None), "any": slice(None)}[self.rule]
            return [rows[part] for rows in found]
        ranks = tables["r"][self.right].exact()
        targets = tables["l"][self.left].exact() if self.left else [None] * len(found)
        return [self._best(rows, ranks, target) for rows, target in zip(found, targets, strict=True)]

    def _best(self, rows, ranks, target):
        known = [(ranks[j], j) for j in rows if ranks[j] is not None]
        if self.rule == "smallest":
            return [min(known)[1]] if known else rows[:1]
        if self.rule == "largest":
            return [max(known)[1]] if known else rows[-1:]
        if target is None or not known:
            return []
        below = max((pair for pair in known if pair[0] <= target), default=None)
        above = min((pair for pair in known if pair[0] > target), default=None)
        if not below or not above:
            return [(below or above)[1]]
        values = (below[0], target, above[0])
        if any(v in (math.inf, -math.inf) for v in values):
            return [
                below[1] if below[0] != -math.inf or above[0] == math.inf or target == -math.inf else above[1]
            ]
        low, middle, high = map(Fraction, values)
        verdicts = {middle - low <= high - middle}
        if any(isinstance(v, float) for v in values):  # distances between floats may be rounded
            for bits in (32, 64):
                low, middle, high = map(float, values)
                verdicts.add(rounded(middle - low, bits) <= rounded(high - middle, bits))
        return [below[1] if lower else above[1] for lower in verdicts]


def joined(found, right_rows, how):
    """The (left row, right row) of each result row, with None on a padded side."""
    if how in ("semi", "anti"):
        return [(i, None) for i, rows in enumerate(found) if bool(rows) == (how == "semi")]
    padding = [None] if how in ("left", "outer") else []
    pairs = [(i, j) for i, rows in enumerate(found) for j in rows or padding]
    if how in ("right", "outer"):
        taken = {j for _, j in pairs}
        pairs += [(None, j) for j in range(right_rows) if j not in taken]
    return pairs


def aggregate(function, values):
    """The exact aggregate of one left row's values, which are in right row order."""
    values = [v for v in values if v is not None]
    if function == "count":
        return len(values)
    if function in ("sum", "prod", "mean"):
        if all(math.isfinite(v) for v in values):
            values = [Fraction(v) if isinstance(v, float) else v for v in values]
        if function != "mean":
            return sum(values) if function == "sum" else math.prod(values)
        return sum(values) / Fraction(len(values)) if values else None
    if not values:
        return None
    return {"min": min, "max": max, "first": lambda v: v[0], "last": lambda v: v[-1]}[function](values)
