"""pyjanitor's conditional_join and join_agg, with each of their algorithms."""

from functools import partial
from importlib.metadata import version
from inspect import signature

import pyarrow as pa
from janitor.functions import conditional_join

VERSION = version("pyjanitor")
RECENT = "output_columns" in signature(conditional_join).parameters


def _run(query, left, right, outputs, **options):
    conditions = [(c.left + "_back" * bool(c.back), c.right, c.op) for c in query.on]
    if shifted := {f"{c.left}_back": left[c.left] - c.back for c in query.on if c.back}:
        left = left.assign(**shifted)
    if query.aggregate:
        return left.join_agg(right, *conditions, aggfunc=[("value", "size"), ("value", "sum")], **options)
    exists = query.how in ("semi", "anti")
    keep = "any" if exists else query.keep
    if RECENT:
        options |= {"keep": keep, "output_columns": {"left": outputs[0], "right": outputs[1]}}
    else:
        options |= {
            "keep": keep.replace("any", "first"),
            "df_columns": outputs[0],
            "right_columns": outputs[1] or None,
        }
    result = left.conditional_join(right, *conditions, how="inner" if exists else query.how, **options)
    return left.loc[~left["lid"].isin(result["lid"]), outputs[0]] if query.how == "anti" else result


def formulations(query, left, right):
    if any(c.op == "!=" and (left[c.left].null_count or right[c.right].null_count) for c in query.on):
        return  # there, NaN is unequal to everything: another question
    run = partial(_run, query, left.to_pandas(), right.to_pandas(), query.outputs(left, right))
    yield "default", run
    if query.equalities and query.ranges:
        if all(pa.types.is_primitive(left[c.left].type) for c in query.equalities):
            yield "force", partial(run, force=True)
    elif len(query.ranges) > 1:
        yield "regions", partial(run, join_algorithm="regions")


def export(result):
    if ("value", "size") in result:
        rows = result.index.get_level_values(0)
        return pa.table({"lid": rows, "n": result["value", "size"], "total": result["value", "sum"]})
    return pa.Table.from_pandas(result, preserve_index=False)
