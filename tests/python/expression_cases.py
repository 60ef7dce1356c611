"""Seeded random expressions, each with its text, its SQL and a plain Python function of two rows.

The functions are the oracle. They work in Fractions and floats, with None for a missing value.
"""

import math
import operator
import random
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import pyarrow as pa
from oracle import OPERATORS

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
INTEGERS = (-3, -1, 0, 0, 1, 2, 3, 4, 5, 8)
FLOATS = (-2.0, -0.5, 0.0, 0.25, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0)
EXTREME_INTEGERS = (-(2**63), 2**63 - 1, 2**53 + 1, 2**62)
EXTREME_FLOATS = (math.inf, -math.inf, math.nan, -0.0, 0.1, 0.2, 0.3, 1e308, -1e308, 5e-324, 2.0**53, 1e-17)
WORDS = ("", "a", "A", "ab", "aB", "abc", " ab ", "b", "é", "É", "a%", "_b")


@dataclass(frozen=True)
class Node:
    text: str
    sql: str
    value: Callable
    is_float: bool = False
    is_fraction: bool = False  # a constant that takes the type of a float that it is compared with


def call(template, function, *parts, is_float=False, sql=None, nulls=False):
    """`function` is given no missing value unless `nulls`, and its NaN is missing."""

    def value(left, right):
        arguments = [part.value(left, right) for part in parts]
        result = function(*arguments) if nulls or None not in arguments else None
        return result if result == result else None

    texts, sqls = ([getattr(part, form) for part in parts] for form in ("text", "sql"))
    return Node(template.format(*texts), (sql or template).format(*sqls), value, is_float)


def to_float(number):
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def as_float(node):
    return call("{}", to_float, node, is_float=True)


def alike(*nodes):
    return [as_float(node) for node in nodes] if any(node.is_float for node in nodes) else nodes


def calculate(function, a, b):
    """An exact infinity is held as a float, and then only the other operand's sign matters."""
    if isinstance(a, float) != isinstance(b, float):
        a, b = (x if isinstance(x, float) else float((x > 0) - (x < 0)) for x in (a, b))
    return function(a, b)


def arithmetic(a, sign, b):
    a, b = alike(a, b)
    return call(
        f"({{}} {sign} {{}})", lambda x, y: calculate(ARITHMETIC[sign], x, y), a, b, is_float=a.is_float
    )


def divide(a, b):
    if b != 0:
        return a / b
    return math.copysign(math.inf, a) * math.copysign(1, b) if a != 0 else None


def compare(a, sign, b):
    a, b = (as_float(x) if x.is_fraction and other.is_float else x for x, other in ((a, b), (b, a)))
    return call(f"({{}} {sign} {{}})", OPERATORS[sign], a, b)


def connect(word, *parts):
    decisive = word == "or"

    def value(*truths):
        return decisive if decisive in truths else None if None in truths else not decisive

    return call("(" + f" {word} ".join("{}" for _ in parts) + ")", value, *parts, nulls=True)


def present(choose):
    return lambda *values: choose([v for v in values if v is not None] or [None])


def length_between(name):
    def value(a, b, c, d):
        length = calculate(operator.sub, min(b, d), max(a, c)) * (1 if name == "overlap" else -1)
        return length if not length < 0 else type(length)(0) if math.isfinite(to_float(length)) else 0

    return value


def is_like(text, pattern):
    if not pattern:
        return not text
    if pattern[0] == "%":
        return any(is_like(text[i:], pattern[1:]) for i in range(len(text) + 1))
    return bool(text) and pattern[0] in ("_", text[0]) and is_like(text[1:], pattern[1:])


class Expressions:
    """Draws two tables and conditions on them. `plain` keeps to values on which SQL shares our rules."""

    def __init__(self, seed, plain=False):
        self.random = random.Random(seed)
        self.pick, self.plain = self.random.choice, plain
        self.left, self.right = self.table(), self.table()

    def chance(self, probability):
        return self.random.random() < probability

    def table(self):
        rows = self.pick((0, 1, 5, 9, 9, 14, 14, 14))
        extreme = not self.plain and self.chance(0.5)
        pools = {
            "ijk": (INTEGERS + EXTREME_INTEGERS * extreme, pa.int64()),
            "xyz": (FLOATS + EXTREME_FLOATS * extreme, pa.float64()),
            "st": (WORDS, pa.string()),
            "b": ((True, False), pa.bool_()),
        }
        columns = {"row": pa.array(range(rows), pa.int64())}
        for names, (pool, kind) in pools.items():
            for name in names:
                missing = self.pick((0, 0, 0.2))
                cells = [None if self.chance(missing) else self.pick(pool) for _ in range(rows)]
                columns[name] = pa.array(cells, kind)
        return pa.table(columns)

    def column(self, sides, names):
        side, name = self.pick(sides), self.pick(names)

        def value(left, right):
            cell = (left if side == "l" else right)[name]
            return cell if cell == cell else None

        return Node(f"{side}.{name}", f"{side}.{name}", value, name in "xyz")

    def constant(self, finite=False):
        if not self.plain and not finite and self.chance(0.1):
            text = self.pick(("inf", "-inf"))
            return Node(text, text, lambda *_: float(text))
        text = self.pick(("0", "1", "2", "3", "-1", "0.5", "1.5", *(() if self.plain else ("0.1", "0.3"))))
        return Node(text, text, lambda *_: Fraction(text), is_fraction="." in text)

    def number(self, sides, names, depth=0):
        if depth == 0:
            return self.column(sides, names)
        a = self.number(sides, names, depth - 1)
        b = self.constant() if self.chance(0.3) else self.number(sides, names, self.random.randrange(depth))
        form = self.pick(
            ("+", "-", "-", "*", "/", "abs", "negate", "coalesce", "least", "greatest", "if", "floor")
        )
        if form in ARITHMETIC:
            return arithmetic(a, form, b) if self.chance(0.7) else arithmetic(b, form, a)
        if form == "/":
            divisor = Node("4", "4", lambda *_: 4) if self.plain else self.column(sides, "ijk")
            return call("({} / {})", divide, as_float(a), as_float(divisor), is_float=True)
        if form in ("abs", "negate"):
            template, function = ("abs({})", abs) if form == "abs" else ("(-{})", operator.neg)
            return call(template, function, a, is_float=a.is_float)
        if form == "floor":
            kind = float if a.is_float else int
            return call(
                "floor({})",
                lambda x: x if abs(x) == math.inf else kind(math.floor(x)),
                a,
                is_float=a.is_float,
            )
        a, b = alike(a, b)
        if form == "if":
            test = self.test(sides, 0)
            return call(
                "if({}, {}, {})", lambda c, x, y: x if c else y, test, a, b, is_float=a.is_float, nulls=True
            )
        choose = {"coalesce": operator.itemgetter(0), "least": min, "greatest": max}[form]
        return call(f"{form}({{}}, {{}})", present(choose), a, b, is_float=a.is_float, nulls=True)

    def text(self, sides):
        text = self.column(sides, "st")
        if self.chance(0.6):
            return text
        if self.chance(0.3):
            return call("coalesce({}, 'ab')", lambda x: "ab" if x is None else x, text, nulls=True)
        name, function = self.pick((("lower", str.lower), ("upper", str.upper), ("trim", str.strip)))
        return call(f"{name}({{}})", function, text)

    def names(self):
        return self.pick(("ijk", "xyz", "ijkxyz"))

    def term(self, side, names):
        if not self.plain and self.chance(0.15):
            column, infinity = self.column(side, names), self.pick((math.inf, -math.inf))
            fill = f"coalesce({{}}, {infinity})"
            return call(
                fill, lambda x: infinity if x is None else x, column, is_float=column.is_float, nulls=True
            )
        return self.number(side, names, self.pick((0, 0, 0, 1)))

    def measure(self, names):
        """A value of both sides that an index can bound."""
        first, second = self.pick(("lr", "rl"))
        a, b, c, d = (self.term(side, names) for side in (first, first, second, second))
        form = self.pick(("-", "-", "+", "*", "abs", "abs", "overlap", "gap", "distance"))
        if form in ARITHMETIC:
            return arithmetic(a, form, c)
        if form == "abs":
            difference = arithmetic(a, "-", c)
            return call("abs({})", abs, difference, is_float=difference.is_float)
        if form == "distance":
            return call(
                "distance(({}, {}), ({}, {}))",
                lambda a, b, c, d: math.sqrt((a - c) * (a - c) + (b - d) * (b - d)),
                *map(as_float, (a, b, c, d)),
                is_float=True,
                sql="sqrt(({0} - {2}) * ({0} - {2}) + ({1} - {3}) * ({1} - {3}))",
            )
        ends = alike(a, b, c, d)
        shared = ("" if form == "overlap" else "-") + "(least({1}, {3}) - greatest({0}, {2}))"
        sql = f"(greatest(0, {shared}) + 0 * ({{0}} + {{1}} + {{2}} + {{3}}))"
        length = call(f"{form}([{{}}, {{}}), [{{}}, {{}}))", length_between(form), *ends, sql=sql)
        return as_float(length) if ends[0].is_float else length

    def bounded(self):
        names = self.names()
        measure = self.measure(names)
        while self.chance(0.25):
            other = self.constant() if self.chance(0.5) else self.term(self.pick("lr"), names)
            measure = arithmetic(measure, self.pick(list(ARITHMETIC)), other)
        if not self.plain and self.chance(0.15):
            divisor = self.column("lr", "ijk") if self.chance(0.5) else Node("3", "3", lambda *_: 3)
            measure = call("({} / {})", divide, as_float(measure), as_float(divisor), is_float=True)
        limit = self.constant() if self.chance(0.5) else self.term(self.pick("lr"), self.names())
        sign = self.pick(("<", "<=", "<=", ">", ">=", ">=", "==", "!="))
        return compare(measure, sign, limit) if self.chance(0.8) else compare(limit, sign, measure)

    def test(self, sides, depth):
        form, names = self.random.randrange(9), self.names()
        a, b, c = (self.number(sides, names, self.random.randint(0, depth)) for _ in "abc")
        if form == 0:
            return self.column(sides, "b")
        if form == 1:
            return call("({} is null)", lambda x: x is None, a, nulls=True)
        if form == 2:
            return call("({} is not distinct from {})", operator.eq, a, b, nulls=True)
        if form == 3:
            within = connect("and", compare(a, ">=", b), compare(a, "<=", c))
            return Node(f"({a.text} between {b.text} and {c.text})", within.sql, within.value)
        if form == 4:
            c = self.constant()
            among = connect("or", compare(a, "==", b), compare(a, "==", c))
            return Node(f"({a.text} in ({b.text}, {c.text}))", among.sql, among.value)
        if form == 5:
            template, function = self.pick(
                (
                    ("starts_with({}, {})", str.startswith),
                    ("starts_with({}, {})", str.startswith),
                    ("ends_with({}, {})", str.endswith),
                    ("contains({}, {})", operator.contains),
                    ("({} like {})", is_like),
                )
            )
            return call(template, function, self.text(sides), self.text(sides))
        if form == 6:
            return compare(self.text(sides), self.pick(list(OPERATORS)), self.text(sides))
        return compare(a, self.pick(list(OPERATORS)), b if self.chance(0.7) else self.constant())

    def wildcard(self):
        names = self.pick(("ijk", "st"))
        rule = self.column("r", names)
        is_wild = call("({} is null)", lambda x: x is None, rule, nulls=True)
        return connect("or", is_wild, compare(rule, "==", self.column("l", names)))

    def condition(self, depth=2):
        if depth > 0 and self.chance(0.45):
            if self.chance(0.2):
                return call("(not {})", operator.not_, self.condition(depth - 1))
            parts = [self.condition(depth - 1) for _ in range(self.pick((2, 2, 3)))]
            return connect(self.pick(("and", "or")), *parts)
        if self.chance(0.5):
            return self.bounded()
        return self.wildcard() if self.chance(0.15) else self.test(self.pick(("lr", "lr", "lr", "l", "r")), 2)

    def pairs(self, condition):
        right = self.right.to_pylist()
        return [
            (i, j)
            for i, left in enumerate(self.left.to_pylist())
            for j, row in enumerate(right)
            if condition.value(left, row)
        ]
