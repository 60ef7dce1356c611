"""What runs on the workers. A row's id is its position in the whole of its table.

A task gets the rows of a side from a `Home`, from a `Broadcast`, or in an `Inbox`.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from dask.dataframe.utils import has_known_categories
from dask.sizeof import sizeof
from pandas.api.types import is_string_dtype

from condjoin import _core, _request
from condjoin._index import Index, OneCall, OneStream, left_input
from condjoin._request import LEFT, RIGHT
from condjoin.dask._exchange import Inbox, Outbox, runs
from condjoin.dask._picking import Picking
from condjoin.dask._stack import stack
from condjoin.errors import InvalidTypeError, NumericOverflowError, TooLargeError
from condjoin.frames import adapt
from condjoin.frames.arrow import read, to_pyarrow

ID = ("__condjoin_left__", "__condjoin_right__")
# 1 for a row that has also been sent to an earlier stripe. Two such rows have met there already.
_REPEATED = "__condjoin_repeated__"
_MEET_ONCE = f"l.{_REPEATED} <= 1 - r.{_REPEATED}"
# True for a left row that has been sent to several shards.
_COPIED = "__condjoin_copied__"
# The id of the left row that has picked a right row.
_OWNER = "__condjoin_owner__"

# [an input partition, the `first_ids` of its table or None if ids may start at 0, the partition's number].
# It is a list because Dask resolves references to other tasks inside lists.
Home = list[Any]


def first_ids(lengths: Sequence[int]) -> Any:
    """The first id of each partition, and then the number of rows."""
    return np.cumsum([0, *lengths])


def limit(sizes: Sequence[int], max_rows: int, precision: str) -> None:
    if sum(sizes) > max_rows:
        raise TooLargeError(
            "result-too-large",
            f"The result has {precision}{sum(sizes):,} rows, but max_rows is {max_rows:,}. Raise it, "
            "pick one match a row with keep, or summarise with join_agg.",
        )


def validate(side: int, match_counts: Inbox) -> None:
    if match_counts:
        _core.require_one_match(side, *map(np.concatenate, zip(*match_counts, strict=True)))


def _ids(frame: Any, side: int) -> Any:
    return np.ascontiguousarray(frame[ID[side]].dropna(), "int64")


def _ascending_once(numbers: Any) -> Any:
    """What `np.unique` gives. From NumPy 2.3 that hashes, which takes many times as long as this sort."""
    ordered = np.sort(numbers, axis=None)
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def _homes(ids: Any, starts: Any) -> Iterator[tuple[int, slice]]:
    """The input partition of each run of ascending ids."""
    return runs(np.searchsorted(ids, starts))


def _without_unmatched(joined: Any, sides: Sequence[int]) -> Any:
    return joined.dropna(subset=[ID[1 - side] for side in sides], ignore_index=True) if sides else joined


@contextmanager
def _counting_within(partition: int) -> Iterator[None]:
    try:
        yield
    except NumericOverflowError as error:
        detail = f"{error.detail} Rows are counted within left partition {partition}."
        raise NumericOverflowError(error.code, detail) from None


class Broadcast:
    """A whole right side. Dask keeps one copy on each worker, whose first task builds the index."""

    def __init__(self, recipe: Recipe, home: Home) -> None:
        self.recipe, self.home = recipe, home
        self.rows = recipe.rows(RIGHT, home)
        self._lock = threading.Lock()
        self._index: Index | None = None

    def index(self) -> Index:
        with self._lock:
            self._index = self._index or OneStream(self.rows, self.recipe.on, **self.recipe.settings)
            return self._index

    def __reduce__(self) -> tuple[Any, ...]:
        return Broadcast, (self.recipe, self.home)

    def __sizeof__(self) -> int:
        return int(sizeof(self.rows))


class Recipe:
    """The checked arguments of one call. Its public methods are tasks."""

    def __init__(self, on: list[Any], settings: dict[str, Any], shapes: Sequence[Any]) -> None:
        self.on, self.settings, self.shapes = on, settings, shapes
        self.threads: int = settings["threads"]
        # Set by the kinds of call that have them.
        self.options: dict[str, Any] = {}
        self.carried: list[list[str]] = []
        self.shown_as: list[dict[str, str]] = []  # what the result calls each carried column
        self.picking = Picking()
        self.aggs: _request.Aggregates = {}
        self.summed: list[Any] = []
        self.meta: Any = None

    def _conditions(self) -> _core.Conditions:
        names = adapt(self.shapes[RIGHT]).names
        return _request.conditions(
            self.on, self.settings["by"], self.settings["nulls_equal"], names, self.settings["params"]
        )

    def _key_names(self, side: int) -> list[str]:
        return self._conditions().columns(side)

    def _keys(self, side: int, frame: Any) -> _core.Table:
        return adapt(frame).keys(self._key_names(side))

    def rows(self, side: int, source: Any) -> Any:
        """A frame with ascending ids."""
        if isinstance(source, Broadcast):
            return source.rows
        if isinstance(source, list):
            frame, starts, number = source
            first = 0 if starts is None else starts[number]
            return frame.assign(**{ID[side]: np.arange(first, first + len(frame), dtype="int64")})
        return self._distinct(side, source)

    def _distinct(self, side: int, frames: Sequence[Any]) -> Any:
        """The rows in order of id, each once."""
        frame = stack(frames, self.rows(side, [self.shapes[side], None, 0]))
        ids = _ids(frame, side)
        return frame if (ids[1:] > ids[:-1]).all() else frame.take(np.unique(ids, return_index=True)[1])

    def _meet(self, left: Any, right: Any) -> tuple[Any, Any, Index]:
        """The rows of a meeting, and its right side ready to join."""
        frames = self.rows(LEFT, left), self.rows(RIGHT, right)
        if isinstance(right, Broadcast):
            return *frames, right.index()
        met_before = all(_REPEATED in frame and frame[_REPEATED].any() for frame in frames)
        on = [*self.on, _MEET_ONCE] if met_before else self.on
        return *frames, OneCall(frames[RIGHT], on, **self.settings)

    def sample(self, side: int, frame: Any, partitions: int, shards: int) -> tuple[Any, Any]:
        """Some rows' keys, and how many rows each stands for."""
        # A group that the sample does not show to be large is never split.
        sampled = 0 if self.picking.needs_whole_groups else len(frame)
        rows = _core.rows_to_sample(sampled, partitions, shards)
        keys = frame.iloc[:, adapt(frame).select(self._key_names(side))]
        return keys.take(rows), np.full(len(rows), len(frame) / max(len(rows), 1))

    def place(self, samples: Sequence[Sequence[tuple[Any, Any]]], shards: int) -> tuple[Any, Any, Any]:
        """The placement, in a form that can be pickled."""
        sides = []
        for side, parts in enumerate(samples):
            frames, weights = zip(*parts, strict=True)
            sides.append((self._keys(side, stack(frames, self.shapes[side])), np.concatenate(weights)))
        words, left, right = _core.plan_placement(self._conditions(), *sides[LEFT], *sides[RIGHT], shards)
        return words, to_pyarrow(left), to_pyarrow(right)

    def routes(self, side: int, frame: Any, number: int, placement: Any) -> tuple[Any, Any, Any]:
        words, left, right = placement
        keys = self._keys(side, frame)
        return _core.route(
            self._conditions(), words, read(left), read(right), side, keys, number, self.threads
        )

    def scatter(self, side: int, home: Home, placement: Any) -> Outbox:
        """Sends a partition's rows to their shards."""
        _, _, number = home
        frame = self.rows(side, home)
        # Partial sums can be merged only if every shard computes them in one type.
        for label in self.summed if side == RIGHT and len(frame) else ():
            if frame[label].dtype != self.shapes[RIGHT][label].dtype:
                raise InvalidTypeError(
                    "type-unsupported",
                    f"Column '{label}' is {frame[label].dtype} in right partition {number}, but the Dask "
                    f"frame says {self.shapes[RIGHT][label].dtype}. Correct its meta, or cast the column.",
                )
        bounds, rows, repeated = self.routes(side, frame, number, placement)
        frame = frame.reset_index(drop=True).assign(**{_REPEATED: np.uint8(0)})
        if side == LEFT:
            frame[_COPIED] = np.bincount(rows, minlength=len(frame)) > 1

        def parcel(run: slice) -> Any:
            taken = frame.take(rows[run]).reset_index(drop=True)
            return taken.assign(**{_REPEATED: repeated[run]}) if repeated[run].any() else taken

        return {shard: parcel(run) for shard, run in runs(bounds)}

    def count(self, left: Any, right: Any) -> int:
        frame, _, index = self._meet(left, right)
        return index.count(frame)

    def report_counts(self, left: Any, right: Any, side: int, starts: Any) -> Outbox:
        """Tells each row's input partition how many matches the row has here."""
        *frames, index = self._meet(left, right)
        counts = index._operator(index._make_request({}), None).count(
            adapt(frames[LEFT]).keys(index._conditions.columns(LEFT)), side
        )
        ids, counts = _ids(frames[side], side)[counts > 0], counts[counts > 0]
        return {home: (ids[run], counts[run]) for home, run in _homes(ids, starts)}

    def nominate(self, left: Any, right: Any, starts: Any) -> Outbox:
        """Sends the right rows that are best here to the left rows' partitions, which join them again."""
        return {home: rows for home, (_, rows) in self._nominees(*self._meet(left, right), starts).items()}

    def _nominees(self, left: Any, right: Any, index: Index, starts: Any) -> Outbox:
        """For each home, the ids of its rows that have a match here, and the right rows that they pick."""
        left_rows, picks = index.matches(left, **self.picking.in_any_part()).pairs()
        ids = _ids(left, LEFT)[left_rows]
        return {
            home: (ids[run], right.take(_ascending_once(picks[run]))) for home, run in _homes(ids, starts)
        }

    def join_or_nominate(
        self, left: Any, right: Any, dropped: Sequence[int], starts: Any, *_checks: Any
    ) -> tuple[Any, Outbox]:
        """Joins the left rows that are in no other shard, and gives the nominees of the rest."""
        left, right, index = self._meet(left, right)
        nominees = {}
        if len(left) and (copied := left[_COPIED].to_numpy()).any():
            nominees = self._nominees(left[copied], right, index, starts)
            left = left[~copied]
        return _without_unmatched(self._join(left, index), dropped), nominees

    def join_nominated(self, home: Home, nominees: Inbox, dropped: Sequence[int]) -> Any:
        """Joins the rows of a left partition that `join_or_nominate` has left open."""
        partition, starts, number = home
        wanted = np.zeros(len(partition), bool)
        for ids, _ in nominees:
            wanted[ids - starts[number]] = True
        left = self.rows(LEFT, home)[wanted] if nominees else self._distinct(LEFT, [])
        index = OneCall(self._distinct(RIGHT, [rows for _, rows in nominees]), self.on, **self.settings)
        return _without_unmatched(self._join(left, index), dropped)

    def settle(self, left: Any, right: Any, number: int, starts: Any) -> Outbox:
        """For a shard with whole groups. Sends the picks, best first, to the left rows' partitions."""
        left, right, index = self._meet(left, right)
        left_rows, picks = index.matches(left, **self.picking.in_part(number)).pairs()
        owners = _ids(left, LEFT)[left_rows]
        picked = right.take(picks).assign(**{_OWNER: owners})
        return {home: picked.iloc[run] for home, run in _homes(owners, starts)}

    def _join(self, left: Any, index: Index, **changed: Any) -> Any:
        left_columns, right_columns = ({**self.shown_as[side], ID[side]: ID[side]} for side in (LEFT, RIGHT))
        return index.join(
            left, left_columns=left_columns, right_columns=right_columns, **(self.options | changed)
        )

    def join(self, left: Any, right: Any, dropped: Sequence[int], *_checks: Any) -> Any:
        """The unmatched rows of the sides in `dropped` are left out, since they may match elsewhere."""
        frame, _, index = self._meet(left, right)
        changed = self.picking.seed_of_part(left[-1]) if isinstance(right, Broadcast) else {}
        return _without_unmatched(self._join(frame, index, **changed), dropped)

    def join_settled(self, home: Home, picks: Inbox, dropped: Sequence[int], *_checks: Any) -> Any:
        """The same for a left partition and what `settle` has sent it."""
        nothing = self._distinct(RIGHT, []).assign(**{_OWNER: np.empty(0, "int64")})
        index = OneCall(stack(picks, nothing), [*self.on, (ID[LEFT], _OWNER, "==")], **self.settings)
        return _without_unmatched(self._join(self.rows(LEFT, home), index, **self.picking.as_sent()), dropped)

    def shown(self, joined: Any, side: int, starts: Any) -> Outbox:
        """Tells each row's home that the row has a match here."""
        ids = _ascending_once(_ids(joined, side))
        return {home: ids[run] for home, run in _homes(ids, starts)}

    def unmatched(self, side: int, home: Home, shown: Inbox) -> Any:
        """The padded rows for those of a partition that no meeting has `shown`."""
        partition, starts, number = home
        frames = [self._distinct(LEFT, []), self._distinct(RIGHT, [])]
        wanted = np.ones(len(partition), bool)
        for ids in shown:
            wanted[ids - starts[number]] = False
        frames[side] = self.rows(side, home)[wanted]
        return self._join(frames[LEFT], OneCall(frames[RIGHT], self.on, **self.settings))

    def finish(self, joined: Any, positions: bool, merged: Sequence[Any], *_checks: Any) -> Any:
        """`merged` are the columns whose type the engine chooses by their values."""
        if not len(joined):
            return self.meta
        if positions:
            joined = joined.rename(columns={ID[LEFT]: "left_row", ID[RIGHT]: "right_row"})
        for label in merged:
            kind, wanted = joined[label].dtype, self.meta[label].dtype
            if wanted == "category" and not has_known_categories(self.meta[label]):
                # Dask can only put partitions together if their categories have one dtype.
                column = joined[label].astype("category").cat
                joined = joined.copy(deep=False)
                joined[label] = column.rename_categories(column.categories.tolist())
            elif "category" in (kind, wanted):
                joined = joined.astype({label: wanted})
            elif is_string_dtype(kind) and is_string_dtype(wanted) and wanted != "object":
                joined = joined.astype({label: wanted})  # a frame's meta may name another storage of text
            elif wanted not in (kind, "object"):
                raise InvalidTypeError(
                    "types-incomparable",
                    f"{wanted} cannot hold every value of the by column '{label}'. Cast one side "
                    "to the other's type, or keep both columns by writing the equality in `on`.",
                )
        return joined[list(self.meta.columns)].set_axis(self.meta.columns, axis=1)

    def aggregate(self, home: Home, right: Any) -> Any:
        """`right` is the whole right side, or what `send_matched` has sent."""
        partition, _, number = home
        is_whole = isinstance(right, Broadcast)
        index = right.index() if is_whole else OneCall(self._distinct(RIGHT, right), self.on, **self.settings)
        with _counting_within(number):
            return index.join_agg(partition, self.aggs, columns=self.carried[LEFT], **self.options)

    def send_matched(self, left: Any, right: Any, starts: Any) -> Outbox:
        """Sends each left partition the right rows that any of its rows match here. No pair is listed."""
        left, right, index = self._meet(left, right)
        operator = index._operator(index._make_request({}), None)

        def matched(run: slice) -> Any:
            counts = operator.count(adapt(left.iloc[run]).keys(index._conditions.columns(LEFT)), RIGHT)
            return right.take(np.flatnonzero(counts))

        return {home: matched(run) for home, run in _homes(_ids(left, LEFT), starts)}

    def aggregate_partly(self, left: Any, right: Any, starts: Any) -> Outbox:
        """Sends each left row's home its unfinished aggregates here, and the right rows that they pick."""
        left, right, index = self._meet(left, right)
        request = index._make_request(self.options, index._aggregates(self.aggs))
        ids, records, picks = _core.aggregate_partly(
            index._operator(request, None),
            adapt(left).keys(request.key_columns(0)),
            _ids(left, LEFT),
            _ids(right, RIGHT),
        )

        def parcel(run: slice) -> tuple[Any, Any]:
            picked = _ascending_once(picks.reshape(len(ids), -1)[run])
            return records.reshape(len(ids), -1)[run].ravel(), right.take(picked[picked < len(right)])

        return {home: parcel(run) for home, run in _homes(ids, starts)}

    def merge(self, home: Home, parcels: Inbox) -> Any:
        """Finishes the aggregates of one partition from what `aggregate_partly` sent."""
        partition, starts, number = home
        records = np.concatenate([np.empty(0, "uint8"), *(records for records, _ in parcels)])
        picked = self._distinct(RIGHT, [rows for _, rows in parcels])
        left, right = adapt(partition), adapt(picked)
        index = OneCall(right, self.on, **self.settings)
        request = index._make_request(
            {**self.options, "left_columns": self.carried[LEFT]}, index._aggregates(self.aggs)
        )
        with _counting_within(number):
            result = _core.merge_partials(
                index._operator(request, None, left),
                left_input(left, request, left),
                starts[number],
                records,
                _ids(picked, RIGHT),
            )
        return left.build(result, (left, right))
