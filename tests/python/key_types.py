"""Every key type, with ordinary and extreme values, and each value's exact meaning."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa

NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "min": 60 * 10**9, "h": 3600 * 10**9}
DAY = NANOSECONDS["d"] = 24 * NANOSECONDS["h"]
NANOSECONDS["w"] = 7 * DAY
LAYOUTS = ("plain", "sliced", "chunked")


@dataclass(frozen=True)
class KeyType:
    """Types of one `family` can be compared. `tick` is the nanoseconds in one stored unit."""

    arrow: pa.DataType
    family: str
    ordinary: tuple
    extremes: tuple = ()
    tick: int = 1

    @property
    def float_bits(self):
        kind = self.arrow.value_type if pa.types.is_dictionary(self.arrow) else self.arrow
        return kind.bit_width if pa.types.is_floating(kind) else 0

    def exact(self, cell):
        """None if missing, else an int, Fraction, float or bytes: Python compares these exactly."""
        if cell is None or cell != cell:
            return None
        if isinstance(cell, str):
            return cell.encode()
        if isinstance(cell, Decimal):
            return Fraction(cell)
        return cell * self.tick if isinstance(cell, int) else cell


def rounded(value, bits):
    if bits == 64:
        return float(value)
    with np.errstate(over="ignore"):
        return float(np.dtype(f"f{bits // 8}").type(float(value)))


def _integer(name):
    least, most = int(np.iinfo(name).min), int(np.iinfo(name).max)
    edges = (least, least + 1, most - 1, most, -1, 2**24 + 1, 2**31, 2**32, 2**53, 2**53 + 1, 2**63)
    ordinary = tuple(range(max(least, -3), 8))
    return KeyType(pa.type_for_alias(name), "number", ordinary, tuple(v for v in edges if least <= v <= most))


def _float(bits):
    info = np.finfo(f"f{bits // 8}")
    edges = (math.inf, -math.inf, math.nan, -0.0, info.max, info.min, info.smallest_subnormal, 0.05, 0.1, 0.3)
    edges += (0.2, 1 + info.eps, 2**24, 2**53, 2**63, -(2**63), 2**64)
    ordinary = (-3.0, -1.0, -0.5, 0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0)
    extremes = tuple(rounded(v, bits) for v in edges)
    return KeyType(pa.type_for_alias(f"float{bits}"), "number", ordinary, extremes)


def _decimal(kind):
    most = 10**kind.precision - 1
    units = (most, -most, most - 1, 1, -1, 5, 10**kind.scale // 10, (2**53 + 1) * 10**kind.scale)
    ordinary = [Decimal(v) for v in ("-3", "-0.5", "0", "0.5", "1", "1.5", "2", "3", "5", "7")]
    return KeyType(
        kind,
        "number",
        tuple(v for v in ordinary if kind.scale or v == int(v)),
        tuple(Decimal(f"{v}e-{kind.scale}") for v in units if abs(v) <= most),
    )


def _timed(kind, family, unit, extremes=(-(2**63) + 1, 2**63 - 1, 2**63 - 2, 2**31, -(2**40))):
    tick = NANOSECONDS[unit]
    if family == "clock":
        instants = [h * NANOSECONDS["h"] for h in (0, 1, 2, 12, 23)]
        extremes = (DAY // tick - 1,)
    else:
        instants = [d * DAY for d in (-1, 0, 1, 2, 3, 7, 8)]
    instants += [1, 1000, 1001, 10**6, 10**9, 2 * 10**9]
    return KeyType(kind, family, tuple(v // tick for v in instants if v % tick == 0), extremes, tick)


def _text(kind, binary=False):
    ordinary = ("", "a", "ab", "abc", "b", "B", "sale", "z")
    long = "a shared prefix of some length "
    extremes = ("a\0", "\0", "é", "\uffff", "😀", "it's", "12345678", "123456789", "123456789012")
    extremes += ("1234567890123", long, long + "a", long + "b")
    if binary:
        ordinary = tuple(v.encode() for v in ordinary)
        extremes = (*(v.encode() for v in extremes), b"\xff", b"\x80\0")
    return KeyType(kind, "bytes" if binary else "text", ordinary, extremes)


def _all_types():
    units = ("s", "ms", "us", "ns")
    last_day = 2_932_896  # 9999-12-31
    for bits in (8, 16, 32, 64):
        yield from (_integer(f"int{bits}"), _integer(f"uint{bits}"))
    yield from map(_float, (16, 32, 64))
    yield from map(_decimal, (pa.decimal128(9, 2), pa.decimal128(38, 0), pa.decimal128(38, 10)))
    yield _decimal(pa.decimal256(50, 5))
    if hasattr(pa, "decimal32"):  # from pyarrow 19
        yield from map(_decimal, (pa.decimal32(7, 1), pa.decimal64(18, 3)))
    yield KeyType(pa.bool_(), "boolean", (False, True))
    yield _timed(pa.date32(), "local", "d", (last_day, -719_162, 106_751, 106_752))
    days = tuple(d * 86_400_000 for d in (-1, 0, 1, 2, 3, 7))
    yield KeyType(pa.date64(), "local", days, (last_day * 86_400_000,), NANOSECONDS["ms"])
    for unit, zone in zip(units, ("UTC", "Asia/Tokyo", "America/New_York", "+05:30"), strict=True):
        yield _timed(pa.timestamp(unit), "local", unit)
        yield _timed(pa.timestamp(unit, zone), "instant", unit)
        yield _timed(pa.duration(unit), "duration", unit)
        yield _timed(pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit), "clock", unit)
    yield from map(_text, (pa.string(), pa.large_string(), pa.string_view()))
    yield from (_text(kind, binary=True) for kind in (pa.binary(), pa.large_binary(), pa.binary_view()))
    yield _text(pa.dictionary(pa.int32(), pa.string()))
    yield _text(pa.dictionary(pa.uint8(), pa.large_string()))
    yield replace(_integer("int64"), arrow=pa.dictionary(pa.int16(), pa.int64()))
    yield replace(_float(64), arrow=pa.dictionary(pa.int32(), pa.float64()))
    yield KeyType(pa.null(), "null", (None,))


TYPES = {str(kind.arrow): kind for kind in _all_types()}
FAMILIES = {
    family: [kind for kind in TYPES.values() if kind.family == family]
    for family in dict.fromkeys(kind.family for kind in TYPES.values())
}
INT64, FLOAT64, STRING = TYPES["int64"], TYPES["double"], TYPES["string"]


@dataclass(frozen=True)
class Column:
    kind: KeyType
    cells: list
    layout: str = "plain"

    def exact(self):
        return [self.kind.exact(cell) for cell in self.cells]

    def arrow(self):
        if self.layout == "plain":
            return self._array(self.cells)
        if self.layout == "sliced":
            return self._sliced(self.cells)
        cut = len(self.cells) // 3
        pieces = (self._array(self.cells[:cut]), self._array([]), self._sliced(self.cells[cut:]))
        return pa.chunked_array(pieces)

    def _sliced(self, cells):
        margin = [self.kind.ordinary[-1], None, self.kind.ordinary[0]]
        return self._array(margin + cells + margin).slice(len(margin), len(cells))

    def _array(self, cells):
        kind = self.kind.arrow
        if pa.types.is_dictionary(kind):
            coded = pa.array(cells, kind.value_type).dictionary_encode()
            return pa.DictionaryArray.from_arrays(coded.indices.cast(kind.index_type), coded.dictionary)
        if pa.types.is_float16(kind):  # older pyarrow takes no Python floats
            cells = [None if cell is None else np.float16(cell) for cell in cells]
        return pa.array(cells, kind)


def exact_cells(column, kind=None):
    """The exact values of a result column. `kind` is needed for times only."""
    if pa.types.is_temporal(column.type):
        assert column.type == kind.arrow
        column = column.cast(f"int{column.type.bit_width}")
        return [kind.exact(cell) for cell in column.to_pylist()]
    return [cell if cell != cell else INT64.exact(cell) for cell in column.to_pylist()]
