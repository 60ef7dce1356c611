"""condjoin. Each variant is a dict with any of `interface`, `threads` and `strategy`."""

from functools import partial

import condjoin as cj
import pyarrow as pa

from benchmarks.queries import Filter, Question

VERSION = cj.__version__


def convert(table, interface):
    if interface == "polars":
        import polars as pl

        return pl.from_arrow(table, rechunk=False)
    if interface == "pandas":
        import pandas as pd

        return table.to_pandas(
            types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_decimal(kind) else None
        )
    return table


def _filter(query, outputs, left, right, **options):
    if query.test in ("in", "not in"):
        return partial(cj.filter_in, left, "key", right["listed"], anti=query.test == "not in", **options)
    comparison = {"comparison": "eq", "regex": True} if query.test == "regex" else {"comparison": query.test}
    return partial(
        cj.filter_rows, left, [{"name": "key", "comparator": query.value, **comparison}], **options
    )


def _question(query, outputs, left, right, **options):
    return partial(query.ours, left, right, **options)


def _refusal(join):
    try:
        join()
    except cj.Error as error:
        return {"error": error.code}
    return {"error": None}


def _stored(matches):
    return {"pairs": len(matches), "bytes": matches.nbytes, "form": max(matches.forms, key=matches.forms.get)}


def _join(query, outputs, left, right, **options):
    def bound(function, *arguments, **more):
        return partial(
            function, left, right, " and ".join(c.text() for c in query.on), *arguments, **more, **options
        )

    if query.aggregate:
        return bound(cj.join_agg, {"n": "count", "total": ("value", "sum")}, columns=outputs[0])
    last = query.on[-1]
    ranked = {
        "smallest": f"(r.{last.right})",
        "largest": f"(r.{last.right})",
        "nearest": f"(l.{last.left}, r.{last.right})",
    }
    shape = {"how": query.how, "keep": query.keep + ranked.get(query.keep, ""), "left_columns": outputs[0]}
    shape["right_columns"] = outputs[1] or None
    return {
        "join": bound(cj.join, **shape),
        "count": lambda: {"pairs": bound(cj.count)()},
        "matches": lambda: _stored(bound(cj.matches)()),
        "stream": lambda: {"pairs": sum(map(len, bound(cj.join_batches, **shape)()))},
        "refuse": lambda: _refusal(bound(cj.join, **shape)),
    }[query.call]


def _forcing(strategy, call):
    from condjoin.testing import forced

    def run():
        with forced(strategy=strategy):
            return call()

    return run


def formulations(query, left, right, variants):
    if isinstance(query, Question):
        build, outputs = _question, None
    else:
        build, outputs = (_filter, None) if isinstance(query, Filter) else (_join, query.outputs(left, right))
    for name, variant in variants.items():
        frames = [convert(left, variant.get("interface"))]
        frames.append(frames[0] if right is left else convert(right, variant.get("interface")))
        call = build(query, outputs, *frames, threads=variant.get("threads"))
        yield name, _forcing(variant["strategy"], call) if "strategy" in variant else call


def export(result):
    return result if isinstance(result, (dict, pa.Table)) else pa.table(result)
