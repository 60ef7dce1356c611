"""Turns the arguments of a join into the engine's objects."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from condjoin import _core
from condjoin._options import flag, whole_number
from condjoin._parameters import Params, parameters
from condjoin.errors import InvalidTypeError, InvalidValueError
from condjoin.frames import name_of

Condition = str | tuple[Hashable, Hashable, str]
On = Condition | Sequence[Condition] | None
By = Hashable | Sequence[Hashable] | Mapping[Any, Hashable] | None
Columns = Hashable | Sequence[Hashable] | None
Renames = Mapping[Any, str]
Aggregates = Mapping[str, str | tuple[Hashable, str]]


class PickOptions(TypedDict, total=False):
    """Which of a left row's matches are kept."""

    keep: str
    k: int | None
    ties: str | None
    reuse: bool
    seed: int | None


class JoinOptions(PickOptions, total=False):
    """The options of `join`, for type checkers and editors. The engine holds their defaults."""

    how: str
    left_columns: Columns | Renames
    right_columns: Columns | Renames
    add: Mapping[str, str] | None
    suffix: str
    indicator: bool
    positions: bool
    validate: str | None
    max_rows: int | None


LEFT, RIGHT = 0, 1
PICK_OPTIONS = tuple(PickOptions.__annotations__)
_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "=", "<>")


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InvalidTypeError("option-invalid", f"{name} is {value!r}. Give a string.")
    if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
        raise InvalidValueError("option-invalid", f"{name} is {value!r}, which is not valid Unicode.")
    return value


def _is_comparison(value: Any) -> bool:
    if not isinstance(value, (tuple, list)) or len(value) != 3 or not isinstance(value[2], str):
        return False
    return value[2] in _OPERATORS or (isinstance(value, tuple) and "." not in value[2])


def listed(on: Any) -> list[Any]:
    several = isinstance(on, (list, tuple)) and not _is_comparison(on)
    return [] if on is None else list(on) if several else [on]


def conditions(
    on: On, by: By, nulls_equal: bool, right_names: Sequence[str], params: Params = None
) -> _core.Conditions:
    result = _core.Conditions(bool(nulls_equal), parameters(params))
    if isinstance(by, Mapping):
        for left, right in by.items():
            result.add_by(name_of(left), name_of(right))
    elif by is not None:
        for name in by if isinstance(by, Iterable) and not isinstance(by, str) else [by]:
            result.add_by(name_of(name), name_of(name))
    for item in listed(on):
        if _is_comparison(item):
            result.add_comparison(name_of(item[0]), name_of(item[1]), item[2])
        elif not isinstance(item, str):
            raise InvalidTypeError(
                "condition-syntax",
                f"{item!r} is not a condition. Give a string, or (left_column, right_column, operator).",
            )
        elif name_of(item) in right_names:
            result.add_by(name_of(item), name_of(item))
        else:
            result.add_text(text("on", item))
    return result


def _expressions(option: str, given: Any) -> list[tuple[str, str]]:
    if not isinstance(given, Mapping):
        raise InvalidTypeError(
            "option-invalid", f'{option} is {given!r}. Give a map such as {{"days": "l.t - r.t"}}.'
        )
    return [
        (text(f"A name in {option}", name), text(f"{option}[{name!r}]", value))
        for name, value in given.items()
    ]


def _names(option: str, columns: Any) -> list[str] | list[tuple[str, str]]:
    if isinstance(columns, Mapping):
        return [(name_of(label), text(f"{option}[{label!r}]", new)) for label, new in columns.items()]
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    return [name_of(label) for label in (columns if several else [columns])]


_READ_BY_KIND: dict[str, Callable[[str, Any], Any]] = {
    "flag": lambda _, value: bool(value),
    "flag that is on": flag,
    "count": lambda name, value: whole_number(name, value, 0),
    "text": text,
    "names": _names,
    "expressions": _expressions,
}
_READERS = {name: _READ_BY_KIND[kind] for name, kind, _, _ in _core.join_options()}


_NEVER_NONE = ("how", "keep", "suffix")


def require_known(what: str, options: Mapping[str, Any], known: Collection[str]) -> None:
    if unknown := options.keys() - set(known):
        raise InvalidTypeError(
            "option-invalid", f"{what} has no option {min(unknown)!r}. Its options are {', '.join(known)}."
        )


def request(
    conditions: _core.Conditions, options: Mapping[str, Any], aggregates: Sequence[_core.Aggregate] = ()
) -> _core.JoinRequest:
    require_known("A join", options, _READERS)
    checked = {
        name: _READERS[name](name, value)
        for name, value in options.items()
        if value is not None or name in _NEVER_NONE
    }
    return _core.JoinRequest(conditions, checked, aggregates)


def aggregates(
    aggs: Aggregates, conditions: _core.Conditions, right_names: Sequence[str]
) -> list[_core.Aggregate]:
    if not isinstance(aggs, Mapping) or not aggs:
        error = InvalidValueError if isinstance(aggs, Mapping) else InvalidTypeError
        raise error(
            "option-invalid",
            f'aggs is {aggs!r}. Give a map such as {{"n": "count", "total": "sum(amount)"}}.',
        )
    result = []
    for name, what in aggs.items():
        label = text("An aggregate's name", str(name))
        if isinstance(what, (tuple, list)) and len(what) == 2:
            column, function = what
            function = text(f"The function of aggregate '{name}'", function)
            result.append(_core.Aggregate(label, function, None if column is None else name_of(column)))
        else:
            result.append(
                _core.Aggregate.from_text(label, text(f"Aggregate '{name}'", what), conditions, right_names)
            )
    return result
