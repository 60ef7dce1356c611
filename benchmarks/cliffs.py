"""Ordinary inputs that could fall off a fast path. None may be slower than the fastest peer."""

from functools import partial

from benchmarks.shapes import ORDERS, Shape
from benchmarks.workloads import WORKLOADS

KEEPS = ("first", "last", "any", "smallest", "largest", "nearest")
_small = partial(Shape, left=4000, right=4000)

_SHAPES = {
    **{order: Shape(order=order) for order in ORDERS},
    "zipf_groups": Shape(order="zipf", groups=10_000),
    "all_equal_groups": Shape(groups=1),
    "all_equal_keys": _small(order="constant"),
    "all_equal_keys_first": _small(order="constant", keep="first"),
    "giant_intervals": Shape(giants=5),
    "rare_open_windows": Shape("window", open_ends=0.002, aggregate=True),
    "half_nulls": Shape(nulls=0.5),
    "long_string_groups": Shape(groups=20_000, group_type="long string"),
    "long_string_ranges": Shape(type="long string", left=100_000, right=20_000),
    "dictionary_groups": Shape(groups=20_000, group_type="dictionary"),
    "decimals": Shape(type="decimal"),
    "small_chunks": Shape(chunks=4000),
    "many_against_few": Shape(left=10**7, right=20, matches=0.5),
    "few_against_many": Shape(left=20, right=10**7, matches=1000),
    "few_windows_against_many": Shape("window", left=20, right=10**7, matches=1000),
    "wide_payload": Shape(payload=10),
    "equality_alone": Shape("equal"),
    **{f"how_{how}": Shape(how=how, matches=1) for how in ("left", "right", "outer", "semi", "anti")},
    **{f"keep_{keep}": Shape(keep=keep) for keep in KEEPS},
    "aggregate": Shape(aggregate=True),
    **{
        f"{form}_{keep}": _small(form, keep=keep)
        for form in ("unequal", "unequal3")
        for keep in ("all", *KEEPS)
    },
    "unequal3_few_values_first": _small("unequal3", distinct=2, keep="first"),
}
CLIFFS = [shape.workload(name) for name, shape in _SHAPES.items()]
CLIFFS += [w for w in WORKLOADS if w.name.startswith(("drop_", "filter_"))]
