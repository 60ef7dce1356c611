"""A query as a call of the pandas methods that pyjanitor and `condjoin.janitor` both provide."""

from functools import partial

import pyarrow as pa


def _run(query, left, right, outputs, recent, **options):
    conditions = [(c.left + "_back" * bool(c.back), c.right, c.op) for c in query.on]
    if shifted := {f"{c.left}_back": left[c.left] - c.back for c in query.on if c.back}:
        left = left.assign(**shifted)
    if query.aggregate:
        aggfunc = [("value", "size"), ("value", "sum")]
        return left.join_agg(right, *conditions, aggfunc=aggfunc, reverse=query.reverse, **options)
    exists = query.how in ("semi", "anti")
    keep = "any" if exists else query.keep
    if recent:
        options |= {"keep": keep, "output_columns": {"left": outputs[0], "right": outputs[1]}}
    else:
        options |= {
            "keep": keep.replace("any", "first"),
            "df_columns": outputs[0],
            "right_columns": outputs[1] or None,
        }
    result = left.conditional_join(right, *conditions, how="inner" if exists else query.how, **options)
    return left.loc[~left["lid"].isin(result["lid"]), outputs[0]] if query.how == "anti" else result


def call(query, left, right, recent=True):
    """`recent` is whether the methods have `output_columns` and `keep="any"`."""
    import pandas as pd

    masked = {pa.int64(): pd.Int64Dtype(), pa.float64(): pd.Float64Dtype()} if query.masked else {}
    frames = (table.to_pandas(types_mapper=masked.get) for table in (left, right))
    return partial(_run, query, *frames, query.outputs(left, right), recent)


def export(result):
    if ("value", "size") in result:
        rows = result.index.get_level_values(0)
        return pa.table({"lid": rows, "n": result["value", "size"], "total": result["value", "sum"]})
    return pa.Table.from_pandas(result, preserve_index=False)
