"""polars: the in-memory and streaming engines, and the rewrites that an expert would try."""

import operator
from functools import partial

import polars as pl

from benchmarks.queries import Filter, Question

VERSION = pl.__version__
MOST_KEYS = 32  # for a join per key
OPERATORS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _predicates(conditions):
    return [
        getattr(operator, OPERATORS[c.op])(
            pl.col(c.left) - c.back if c.back else pl.col(c.left), pl.col(c.right)
        )
        for c in conditions
    ]


def _filters(query, left, right):
    key = pl.col("key")
    if query.test not in ("in", "not in"):
        test = {"lt": key.lt, "eq": key.eq, "regex": key.str.contains}[query.test]
        yield "filter", lambda: left.lazy().filter(test(query.value))
        return

    def is_in():
        listed = key.is_in(right["listed"].cast(left.schema["key"]).implode())
        return left.lazy().filter(listed if query.test == "in" else ~listed)

    yield "is_in", is_in
    how, keys = "semi" if query.test == "in" else "anti", pl.col("listed").cast(left.schema["key"])
    yield f"{how} join", lambda: left.lazy().join(right.lazy().select(key=keys), on="key", how=how)


def _finish(query, pairs, left, right, outputs):
    """The result from the inner join."""
    if query.aggregate:
        return pairs.group_by("lid").agg(n=pl.len(), total=pl.col("value").sum())
    if query.how in ("semi", "anti"):
        return left.lazy().select(outputs[0]).join(pairs.select("lid"), on="lid", how=query.how)
    if query.keep != "all":
        rid, a, b = pl.col("rid"), pl.col(query.on[-1].left), pl.col(query.on[-1].right)
        picks = {"first": rid.min(), "last": rid.max(), "any": rid.first()}
        ranks = {"smallest": b.arg_min(), "largest": b.arg_max(), "nearest": (a - b).abs().arg_min()}
        pairs = pairs.group_by("lid").agg(
            picks[query.keep] if query.keep in picks else rid.get(ranks[query.keep])
        )
    pairs = pairs.select(*outputs[0], *outputs[1])
    unmatched = [
        frame.lazy().select(names).join(pairs.select(row), on=row, how="anti")
        for side, frame, names, row in (
            ("left", left, outputs[0], "lid"),
            ("right", right, outputs[1], "rid"),
        )
        if query.how in (side, "outer")
    ]
    return pl.concat([pairs, *unmatched], how="diagonal") if unmatched else pairs


def _as_of(query, left, right):
    *keys, last = query.on
    by = {"by_left": [c.left for c in keys], "by_right": [c.right for c in keys]} if keys else {}
    found = (
        left.lazy()
        .sort(last.left)
        .join_asof(
            right.lazy().sort(last.right),
            left_on=last.left,
            right_on=last.right,
            strategy="backward" if ">" in last.op else "forward",
            allow_exact_matches="=" in last.op,
            check_sortedness=False,
            **by,
        )
    )
    return (found.drop_nulls("rid") if query.how == "inner" else found).select("lid", "rid")


def _rolling(query, right, by_key):
    key, time, window = query.on

    def total(column):
        return column.rolling_sum_by(time.right, window.back).over(key.right)

    ordered = right.lazy().sort([key.right] * by_key + [time.right]).with_columns(one=1)
    return ordered.select(lid="rid", n=total(pl.col("one")), total=total(pl.col("value")))


def _joins(query, left, right, outputs):
    finish = partial(_finish, query, left=left, right=right, outputs=outputs)
    how = query.how.replace("outer", "full")
    if query.as_of:
        yield "join_asof", partial(_as_of, query, left, right)
        return
    if query.rolling:
        yield "rolling_sum_by", partial(_rolling, query, right, False)
        yield "rolling_sum_by, keys sorted", partial(_rolling, query, right, True)
        return
    if len(query.equalities) == 1 and query.ranges:
        key = query.equalities[0]
        rest = _predicates(c for c in query.on if c is not key)

        def per_key():
            lefts, rights = (
                left.partition_by(key.left, as_dict=True),
                right.partition_by(key.right, as_dict=True),
            )
            shared = lefts.keys() & rights.keys() - {(None,)}
            return finish(pl.concat(lefts[k].lazy().join_where(rights[k].lazy(), *rest) for k in shared))

        if left[key.left].n_unique() <= MOST_KEYS:
            yield "a join per key", per_key
    if query.equalities == [*query.on] and query.keep == "all" and not query.aggregate:
        keys = {"left_on": [c.left for c in query.on], "right_on": [c.right for c in query.on]}
        yield "join", lambda: left.lazy().join(right.lazy(), how=how, **keys).select(*outputs[0], *outputs[1])
        return
    if query.how in ("left", "right", "outer") and query.keep == "all":
        pairs = partial(left.lazy().join_where, right.lazy(), *_predicates(query.on))
        yield f"{how} join_where", lambda: pairs(how=how).select(*outputs[0], *outputs[1])
    yield "join_where", lambda: finish(left.lazy().join_where(right.lazy(), *_predicates(query.on)))


def formulations(query, left, right):
    frames = [pl.from_arrow(table, rechunk=False) for table in (left, right)]
    if isinstance(query, Question):
        plans = query.polars(*frames)
    elif isinstance(query, Filter):
        plans = _filters(query, *frames)
    else:
        plans = _joins(query, *frames, query.outputs(left, right))
    for name, plan in plans:
        for engine in ("streaming", "in-memory"):
            yield f"{name}, {engine}", lambda plan=plan, engine=engine: plan().lazy().collect(engine=engine)


def export(result):
    return result.to_arrow()
