"""condjoin alone on inputs too large for the peers, and how its time grows."""

import sys
from dataclasses import replace
from functools import partial

from benchmarks import indexed_forms
from benchmarks.harness import MIB
from benchmarks.report import mebibytes, milliseconds, number
from benchmarks.results import ours
from benchmarks.shapes import Shape

_million = partial(Shape, left=10**6, right=10**6)
_QUICK = {"seconds": 1, "peak": 300 * MIB}

# name: (shape, the most allowed of each measured field)
LIMITS = {
    "two_count": (_million("two", call="count"), _QUICK),
    "two_first": (_million("two", keep="first"), _QUICK),
    "two_semi": (_million("two", how="semi"), _QUICK),
    "two_aggregate": (_million("two", aggregate=True), _QUICK),
    "unequal_first": (_million("unequal", keep="first"), _QUICK),
    "stream_a_billion": (Shape("one", 45_000, 45_000, call="stream"), {"peak": 256 * MIB}),
    "refuse_one": (_million("one", call="refuse"), {"seconds": 1}),
    "refuse_two": (_million("two", call="refuse"), {"seconds": 1}),
    "refuse_three": (_million("three", call="refuse"), {"seconds": 1}),
    "matches_one": (_million("one", call="matches"), {"bytes": 32e6}),
}

FORMS = {
    "form_one_inequality": ("one inequality", Shape("one", 100_000, 100_000, call="matches")),
    "form_unequal": ("one `!=`", Shape("unequal", 100_000, 100_000, distinct=10, call="matches")),
    "form_boxes": ("points in boxes", Shape("box", 100_000, 100_000, call="matches")),
    "form_three_unequal": ("three `!=`", Shape("unequal3", 20_000, 20_000, distinct=10, call="matches")),
}

# name: (shape, the most times longer than on a tenth of the rows)
GROWTH = {
    **{f"grow_{form}": (_million(form), 15) for form in ("point", "window", "overlap", "box", "equal")},
    "grow_groups": (_million(groups=1000, group_type="string"), 15),
    "grow_as_of": (_million("one", groups=1000, keep="largest"), 15),
    **{f"grow_{name}": (shape, 15) for name, (shape, most) in LIMITS.items() if most is _QUICK},
    "grow_selective": (_million("selective"), 50),
    "grow_three_first": (_million("three", keep="first"), 50),
    "grow_three_aggregate": (Shape("three", 300_000, 300_000, aggregate=True), 50),
}


def _row(name, shape, run, found, met):
    measured = {"ms": milliseconds(run), "Peak, MiB": mebibytes(run), "Found": found}
    if not met:
        print(f"over its limit: {name}", file=sys.stderr)
    return {"Case": name, "Shape": shape, **measured}


def forms(chosen, measure):
    for name in chosen(FORMS):
        about, shape = FORMS[name]
        run = ours(measure(shape.workload(name)))
        sizes = {
            "Held": run["bytes"],
            "As a list": 4 * run["pairs"],
            "As a mask": shape.left * shape.right / 8,
        }
        yield {
            "Join": f"{about}, {shape.left:,} rows a side",
            "Pairs": f"{run['pairs']:,}",
            "Form": run["form"],
            "ms": milliseconds(run),
        } | {f"{label}, MB": number(size / 1e6) for label, size in sizes.items()}


def rows(chosen, measure):
    """`measure(workload)` gives a record."""
    for name in chosen(LIMITS):
        shape, most = LIMITS[name]
        run = ours(measure(shape.workload(name)))
        found = [f"{run[field]:,} {field}" for field in ("rows", "pairs", "bytes") if field in run]
        met = "seconds" in run and all(run[field] <= limit for field, limit in most.items())
        met &= shape.call != "refuse" or run.get("error") == "result-too-large"
        yield _row(name, shape, run, run.get("error") or ", ".join(found), met)
    for name in chosen(GROWTH):
        shape, most = GROWTH[name]
        tenth = replace(shape, left=shape.left // 10, right=shape.right // 10)
        small, large = ours(measure(tenth.workload(f"{name}_tenth"))), ours(measure(shape.workload(name)))
        yield _growth(name, shape, small, large, most)
    forms = {f"grow_form_{form}": form for form in indexed_forms.FORMS}
    for name in chosen(forms):
        sizes = ((f"{name}_tenth", 10**5), (name, 10**6))
        small, large = (ours(measure(indexed_forms.form_workload(forms[name], *size))) for size in sizes)
        yield _growth(name, indexed_forms.FORMS[forms[name]], small, large, 15)


def _growth(name, shape, small, large, most):
    growth = (
        large["seconds"] / small["seconds"] if "seconds" in large and "seconds" in small else float("nan")
    )
    return _row(name, shape, large, f"{growth:.1f} times a tenth of the rows", growth <= most)
