"""Random joins with picks, and a nested-loop oracle for them. An expression is its text and a function."""

import math
import operator
import random
from dataclasses import dataclass
from decimal import Decimal
from functools import cmp_to_key
from types import SimpleNamespace

import pyarrow as pa

TYPES = {
    "g": pa.string(),
    "a": pa.int64(),
    "b": pa.int32(),
    "e": pa.int64(),
    "x": pa.float64(),
    "y": pa.float32(),
    "s": pa.string(),
    "d": pa.decimal128(38, 2),
    "w": pa.int64(),
}


def draw_table(rng, rows, spread):
    """Few distinct values make ties common. `d` needs more than 64 bits, and `w` spans all of them."""
    missing = rng.choice([0, 0.15])

    def row():
        start = rng.randrange(spread)
        cells = {
            "g": rng.choice("pqr"),
            "a": start,
            "b": rng.randrange(spread),
            "e": start + rng.randrange(-1, spread // 3 + 1),
            "x": rng.choice([math.inf, -math.inf])
            if rng.random() < missing / 3
            else rng.randrange(spread) / 4,
            "y": rng.randrange(-spread, spread) / 2,
            "s": rng.choice(["", "a", "ab", "b", "é"]),
            "d": Decimal(f"{rng.randrange(-2, 3) * 10**22 + rng.randrange(3)}.25"),
            "w": rng.choice([-(2**63), 2**63 - 5, 0]) + rng.randrange(5),
        }
        return {name: None if rng.random() < missing else cell for name, cell in cells.items()}

    return pa.Table.from_pylist([row() for _ in range(rows)], pa.schema(TYPES))


def strict(function, *names):
    """`function` of columns such as "l.a", or None if one is missing or the result is NaN."""

    def value(left, right):
        cells = [getattr(left if name[0] == "l" else right, name[2:]) for name in names]
        result = None if None in cells else function(*cells)
        return None if isinstance(result, float) and math.isnan(result) else result

    return value


def column(name):
    return name, strict(lambda cell: cell, name)


def apart(left, right):
    return f"abs({left} - {right})", strict(lambda a, b: abs(a - b), left, right)


def gap(a, b, c, d):
    return max(max(a, c) - min(b, d), 0)


def straight(a, b, c, d):
    return math.sqrt((a - c) * (a - c) + (b - d) * (b - d))


_SAME_B, _SAME_S = strict(operator.eq, "l.b", "r.b"), strict(operator.eq, "l.s", "r.s")
CONDITIONS = [
    ("r.a <= l.a", strict(operator.le, "r.a", "l.a")),
    ("r.a > l.a + 1", strict(lambda a, b: a > b + 1, "r.a", "l.a")),
    ("abs(l.a - r.a) <= 3", strict(lambda a, b: abs(a - b) <= 3, "l.a", "r.a")),
    ("r.e >= l.a", strict(operator.ge, "r.e", "l.a")),
    ("l.b != r.b", strict(operator.ne, "l.b", "r.b")),
    ("l.s != r.s", strict(operator.ne, "l.s", "r.s")),
    ("r.x < l.x", strict(operator.lt, "r.x", "l.x")),
    ("r.w >= l.w", strict(operator.ge, "r.w", "l.w")),
    ("r.b > 1", strict(lambda b: b > 1, "r.b")),
    ("l.a * r.b >= l.b", strict(lambda a, b, c: a * b >= c, "l.a", "r.b", "l.b")),
    ("(l.b = r.b or l.s = r.s)", lambda left, right: _SAME_B(left, right) or _SAME_S(left, right)),
]
RIGHT_VALUES = [
    *map(column, ["r.a", "r.a", "r.b", "r.x", "r.s", "r.d", "r.w"]),
    ("r.e - r.a", strict(operator.sub, "r.e", "r.a")),
]
PAIR_VALUES = [
    *(apart(f"l.{name}", f"r.{name}") for name in "axydw"),
    apart("r.b", "l.x"),
    ("gap([l.a, l.e), [r.a, r.e))", strict(gap, "l.a", "l.e", "r.a", "r.e")),
    ("gap([r.y, r.x), [l.y, l.x))", strict(gap, "r.y", "r.x", "l.y", "l.x")),
    ("distance((l.a, l.b), (r.a, r.b))", strict(straight, "l.a", "l.b", "r.a", "r.b")),
    ("distance((r.x, r.y), (l.x, l.y))", strict(straight, "r.x", "r.y", "l.x", "l.y")),
    ("l.a * r.b", strict(operator.mul, "l.a", "r.b")),
    ("if(l.g = 'p', r.s, r.g)", lambda left, right: right.s if left.g == "p" else right.g),
]
NEAREST = [("a", "a"), ("a", "a"), ("b", "a"), ("x", "x"), ("y", "y"), ("a", "x"), ("w", "w"), ("d", "d")]


@dataclass
class Case:
    """`ranking` has (value, descending). The first `tied` of them decide what ties."""

    left: pa.Table
    right: pa.Table
    conditions: list
    by: str | None
    options: dict
    ranking: list
    tied: int
    reads_both: bool

    def arguments(self):
        return {"on": [text for text, _ in self.conditions], "by": self.by, **self.options}

    def matches(self):
        """For each left row, (values of the ranking, right row) of each match, best first."""
        lefts, rights = (
            [SimpleNamespace(**row, row=i) for i, row in enumerate(t.to_pylist())]
            for t in (self.left, self.right)
        )
        tests = [test for _, test in self.conditions] + [strict(operator.eq, "l.g", "r.g")] * bool(self.by)
        found = []
        for left in lefts:
            passing = [right for right in rights if all(test(left, right) for test in tests)]
            valued = [([value(left, right) for value, _ in self.ranking], right.row) for right in passing]
            valued = [each for each in valued if not self.reads_both or each[0][0] is not None]
            found.append(sorted(valued, key=cmp_to_key(self._compare)))
        return found

    def _compare(self, first, second):
        for a, b, (_, descending) in zip(first[0], second[0], self.ranking, strict=True):
            if a != b:
                return 1 if a is None else -1 if b is None or (a < b) != descending else 1
        return 0

    def picks(self, matches):
        taken, kept = set(), []
        for ranked in matches:
            free = [each for each in ranked if each[1] not in taken]
            best = free[: self.options.get("k", 1)]
            if self.options.get("ties") and best:
                best += [
                    each for each in free[len(best) :] if each[0][: self.tied] == best[-1][0][: self.tied]
                ]
            kept.append([row for _, row in best])
            if not self.options["reuse"]:
                taken.update(kept[-1])
        return kept


def _position(_, right):
    return right.row


def _nearest(rng):
    value, target = rng.choice(NEAREST)
    names = f"l.{value}", f"r.{target}"
    is_above = strict(operator.lt, *names)
    ranking = [
        strict(lambda a, b: 0 if a == b else abs(a - b), *names),
        is_above,
        strict(lambda a, b: b if b > a else -b, *names),
        lambda left, right: right.row if is_above(left, right) else -right.row,
    ]
    return f"nearest({', '.join(names)})", [(each, False) for each in ranking], 1, True


def _by_values(rng, rule):
    chosen = [rng.choice(rng.choice([RIGHT_VALUES, PAIR_VALUES]))]
    chosen += [
        rng.choice(rng.choice([RIGHT_VALUES] * 3 + [PAIR_VALUES])) for _ in range(rng.choice([0, 0, 1, 2]))
    ]
    directions = [rng.choice(["", "", "", " asc", " desc"]) for _ in chosen]
    text = ", ".join(text + direction for (text, _), direction in zip(chosen, directions, strict=True))
    descending = [direction == " desc" or (not direction and rule == "largest") for direction in directions]
    ranking = [(value, down) for (_, value), down in zip(chosen, descending, strict=True)]
    return f"{rule}({text})", [*ranking, (_position, rule == "largest")], len(chosen), "l." in text


def draw_case(seed):
    rng = random.Random(seed)
    rule = rng.choice(
        ["first", "last", "any", "random", "random", "largest", "largest"] + ["nearest", "smallest"] * 4
    )
    if rule == "nearest":
        keep, ranking, tied, reads_both = _nearest(rng)
    elif rule in ("smallest", "largest"):
        keep, ranking, tied, reads_both = _by_values(rng, rule)
    else:
        keep, ranking, tied, reads_both = rule, [(_position, rule == "last")], 0, False
    options = {"keep": keep, "reuse": rng.random() < 0.6}
    if rng.random() < 0.6:
        options["k"] = rng.choice([1, 2, 3, 5, 40, 10**12])
    if tied and rng.random() < 0.35:
        options["ties"] = "all"
    conditions = rng.sample(CONDITIONS, rng.choice([0, 0, 1, 1, 1, 2, 3]))
    by = "g" if rng.random() < 0.4 or not (conditions or reads_both) else None
    spread = rng.choice([4, 12, 200])
    left_rows, right_rows = rng.choice([(0, 5), (5, 0), (9, 1), (25, 20), (40, 90), (40, 90), (12, 700)])
    tables = draw_table(rng, left_rows, spread), draw_table(rng, right_rows, spread)
    return Case(*tables, conditions, by, options, ranking, tied, reads_both)
