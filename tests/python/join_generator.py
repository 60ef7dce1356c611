"""Seeded random tables, conditions and calls."""

import math
import random
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from condjoin.testing import STRATEGIES
from join_cases import CALLS, HOWS, Case
from key_types import DAY, FAMILIES, FLOAT64, INT64, LAYOUTS, NANOSECONDS, STRING, TYPES, Column, rounded
from oracle import OPERATORS, Band, Between, Compare, Keep, Literal, Overlaps, Term

KEEPS = ("all", "first", "last", "any", "smallest", "largest", "nearest")
FUNCTIONS = ("count", "sum", "prod", "mean", "min", "max", "first", "last")
FORCED = list(dict.fromkeys([None, *STRATEGIES]))

_TIMED = ("local", "instant", "clock", "duration")
_FAMILY_DRAW = ["number"] * 8 + ["local", "local", "text", "text", "bytes", "boolean", *_TIMED]
_INEQUALITIES = ("<", "<=", ">", ">=")
_INFINITIES = [Literal("inf", math.inf), Literal("-inf", -math.inf)]
_DYADIC = [Literal(str(v), v) for v in (0, 1, 2, 5)] + [Literal(v, Fraction(v)) for v in ("0.5", "1.25")]
_NUMBERS = _DYADIC + [Literal(v, Fraction(v)) for v in ("0.05", "0.1", "0.3")]
_SPANS = [Literal(f"1{unit}", ticks) for unit, ticks in NANOSECONDS.items()]
_SPANS += [Literal("48h", 2 * DAY), Literal("0s", 0), Literal("1001ns", 1001)]
_DATES = [Literal("'1970-01-02'", DAY), Literal("'1970-01-01 00:00:01'", 10**9)]
_WORDS = [Literal(f"'{word}'", word.encode()) for word in ("", "ab", "sale", "c")]
_SUMMED = [
    *(TYPES[name] for name in ("int8", "int32", "int64", "uint8", "uint64", "duration[us]")),
    *(TYPES[f"decimal128({digits})"] for digits in ("9, 2", "38, 0")),
    replace(FLOAT64, extremes=(1e40, -1e40, 1e-9, 0.1, math.nan, math.inf, -math.inf)),
    replace(TYPES["float"], extremes=(2.0**30, rounded(0.1, 32), math.nan)),
]
_FACTORS = [replace(FLOAT64, ordinary=(1.0, -1.0, 0.5, 2.0, 1.0), extremes=(0.0, math.nan))]
_FACTORS += [replace(INT64, ordinary=(1, 1, 1, -1, 2), extremes=(0, 3))]


class Generator:
    """Draws one case. `plain` keeps to types and values on which SQL engines share our rules."""

    def __init__(self, seed, rows=None, plain=False):
        self.random = random.Random(seed)
        self.pick, self.plain = self.random.choice, plain
        sizes = rows or [self.pick((0, 1, 2, 3, 5, 7, 8, 9, 12, 12, 17, 17, 33)) for _ in "lr"]
        self.rows = dict(zip("lr", sizes, strict=True))
        self.tables = {side: {"row": Column(INT64, list(range(n)))} for side, n in self.rows.items()}

    def chance(self, probability):
        return self.random.random() < probability

    def column(self, side, kind):
        pool = list(kind.ordinary)
        if (kind is INT64 or kind is FLOAT64) and self.chance(0.3):
            pool += map(type(pool[0]), range(self.rows[side]))
        if self.chance(0.2):
            pool = self.random.choices(pool, k=self.pick((1, 2, 3)))
        if kind.extremes and not self.plain and self.chance(0.4):
            pool += kind.extremes
        cells = self.random.choices(pool, k=self.rows[side])
        if kind.family != "null" and self.chance(0.25):
            cells.sort(reverse=self.chance(0.3))
        if missing := self.pick((0, 0, 0, 0, 0, 0, 0, 0, 0.1, 0.1, 0.1, 0.1, 0.3, 0.5, 0.5, 1)):
            cells = [None if self.chance(missing) else cell for cell in cells]
        name = f"{'c ' if self.chance(0.05) else 'c'}{len(self.tables[side])}"
        self.tables[side][name] = Column(kind, cells, self.pick(("plain", *LAYOUTS)))
        return name

    def kinds(self, count, families=_FAMILY_DRAW):
        """Types that can be compared with each other."""
        if self.plain:
            return [self.pick((INT64, FLOAT64, STRING) if "text" in families else (INT64, FLOAT64))] * count
        family = FAMILIES[self.pick(families)]
        if self.chance(0.5):
            usual = family[0].family == "number" and self.chance(0.6)
            return [self.pick((INT64, FLOAT64) if usual else family)] * count
        return self.random.choices(family, k=count)

    def amounts(self, kind):
        if kind.family == "number":
            return _DYADIC if self.plain or kind.float_bits == 16 else _NUMBERS
        return _SPANS if kind.family in _TIMED else []

    def constants(self, kind):
        if kind.family == "number":
            return [*self.amounts(kind), Literal("-1", -1)]
        return {"local": _DATES, "duration": _SPANS, "text": _WORDS}.get(kind.family, [])

    def term(self, side, kind):
        known = [name for name, column in self.tables[side].items() if column.kind is kind]
        term = Term(side, self.pick(known) if known and self.chance(0.3) else self.column(side, kind))
        if kind.family != "null" and self.chance(0.12):
            defaults = self.constants(kind) + ([] if self.plain else _INFINITIES * 3)
            return replace(term, default=self.pick(defaults))
        if not self.amounts(kind) or kind.float_bits == 16 or self.chance(0.7):
            return term
        if self.chance(0.6):
            addend = self.pick(self.amounts(kind))
        elif kind.family != "number":
            addend = Term(side, self.column(side, self.pick(FAMILIES["duration"])))
        else:
            exact = [other for other in FAMILIES["number"] if not other.float_bits]
            addend = Term(
                side, self.column(side, kind if kind.float_bits or self.plain else self.pick(exact))
            )
        return replace(term, sign=self.pick((1, -1)), addend=addend)

    def compare(self, operators=(*OPERATORS, *_INEQUALITIES), kinds=None):
        kinds = kinds or self.kinds(2)
        if not self.plain and self.chance(0.01):
            kinds = [kinds[0], TYPES["null"]]
        a, b = map(self.term, self.pick(("lr", "rl")), kinds)
        return Compare(a, self.pick(operators), b)

    def unequal(self):
        return self.compare(["!="])

    def between(self):
        point, interval = self.pick(("lr", "rl"))
        return Between(*map(self.term, (point, interval, interval), self.kinds(3)))

    def window(self):
        kinds = [k if k.float_bits != 16 else FLOAT64 for k in self.kinds(2, ("number", "number", *_TIMED))]
        x, centre = (Term(s, self.column(s, k)) for s, k in zip(self.pick(("lr", "rl")), kinds, strict=True))
        low, high = (replace(centre, sign=s, addend=self.pick(self.amounts(kinds[1]))) for s in (-1, 1))
        return Between(x, low, high)

    def band(self):
        kinds = self.kinds(2, ("number", "number", "number", *_TIMED))
        if bits := max(kind.float_bits for kind in kinds):
            kinds = [TYPES["float"] if bits == 32 else FLOAT64] * 2
        a, b = (Term(s, self.column(s, k)) for s, k in zip(self.pick(("lr", "rl")), kinds, strict=True))
        return Band(a, b, self.pick(("<", "<=")), self.pick(self.amounts(kinds[0])))

    def overlaps(self):
        brackets = "".join(self.pick(pair) for pair in ("[(", "])") * 2)
        return Overlaps(*map(self.term, self.pick(("llrr", "rrll")), self.kinds(4)), brackets)

    def one_sided(self):
        side, kinds = self.pick("lr"), self.kinds(2, ("number", "number", "local", "duration", "text"))
        a = self.term(side, kinds[0])
        b = self.pick(self.constants(kinds[0])) if self.chance(0.7) else self.term(side, kinds[1])
        a, b = (a, b) if self.chance(0.8) else (b, a)
        return Compare(a, self.pick(list(OPERATORS)), b)

    FORMS = (compare, unequal, between, window, band, overlaps, one_sided)

    def keep(self, rule):
        if rule in ("all", "first", "last", "any"):
            return Keep(rule)
        kinds = self.kinds(2, ("number", "number", *_TIMED) if rule == "nearest" else _FAMILY_DRAW)
        names = {}
        for side, kind in zip("rl", kinds, strict=True):
            known = [name for name, c in self.tables[side].items() if c.kind.family == kind.family]
            names[side] = known[-1] if known and self.chance(0.6) else self.column(side, kind)
        return Keep(rule, names["r"], names["l"] if rule == "nearest" else "")

    def aggregate(self, function):
        if function == "prod":
            kind = self.pick(_FACTORS[: 2 if self.rows["r"] < 60 else 1])
        elif function in ("sum", "mean"):
            whole = [k for k in _SUMMED if k.family == "number" and not isinstance(k.ordinary[0], Decimal)]
            kind = self.pick(_SUMMED if function == "sum" else whole)
        else:
            kind = self.kinds(1)[0]
        return (self.column("r", kind), function)

    def case(self, conditions=None, call=None, how=None, keep=None, functions=None):
        """A case with the given choices, and the others drawn."""
        by = {}
        if conditions is None:
            for _ in range(self.pick((0, 0, 0, 0, 0, 1, 1, 2))):
                left, right = self.kinds(2)
                by[self.column("l", left)] = self.column("r", right)
            count = self.pick((0, 1, 1, 2) if by else (1, 1, 1, 2, 2, 2, 3, 4))
            conditions = [self.pick((*self.FORMS, *[Generator.compare] * 4))(self) for _ in range(count)]
            if not by and all(_is_one_sided(condition) for condition in conditions):
                conditions.append(self.compare())
        call = call or self.pick((*CALLS, "join", "join", "join_agg"))
        how = how or self.pick(("left", "inner") if call == "join_agg" else HOWS)
        ranked = call == "matches" or (call in ("join", "join_batches") and how not in ("semi", "anti"))
        keep = self.keep(keep or self.pick(KEEPS + ("all",) * 3)) if ranked else Keep()
        aggs = {}
        if call == "join_agg":
            functions = functions or self.random.choices(FUNCTIONS, k=self.pick((0, 1, 1, 2, 3)))
            aggs = {f"{function}_{at}": self.aggregate(function) for at, function in enumerate(functions)}
            aggs |= {"n": "count"} if not aggs or self.chance(0.5) else {}
        return Case(
            self.tables,
            conditions,
            by,
            nulls_equal=self.chance(0.15),
            call=call,
            how=how,
            keep=keep,
            aggs=aggs,
            batch_rows=self.pick((1, 7, 64, 1000) if self.rows["l"] < 20 else (61, 1000)),
            indexed=call != "join_batches" and self.chance(0.15),
            strategy=self.pick(FORCED),
            baseline=self.chance(0.3),
            threads=self.pick((1, 2)),
        )


def _is_one_sided(condition):
    if not isinstance(condition, Compare):
        return False
    return len({term.side for term in (condition.a, condition.b) if isinstance(term, Term)}) == 1
