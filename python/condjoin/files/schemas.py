"""One schema for the Parquet or Arrow files of a source, and the types of their partitions."""

from __future__ import annotations

import contextlib
import datetime as dt
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from condjoin.errors import InvalidValueError

# Within one of these, a wider type holds the same values. A cast that would overflow is an error.
_FAMILIES = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_timestamp,
    pa.types.is_duration,
    pa.types.is_time,
    pa.types.is_date,
)
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_BINARY_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


def is_text(kind: Any) -> bool:
    return kind in _TEXT_TYPES


def unified(schemas: Sequence[Any], labels: Sequence[str]) -> Any:
    """All the columns, in the order in which they first appear, and the metadata that all files share."""
    first = schemas[0]
    shared = {
        key: value
        for key, value in (first.metadata or {}).items()
        if all((schema.metadata or {}).get(key) == value for schema in schemas)
    }
    if all(schema.equals(first) for schema in schemas):
        return first.with_metadata(shared)
    fields: dict[str, Any] = {}
    for schema, label in zip(schemas, labels, strict=True):
        if len(set(schema.names)) < len(schema):
            detail = f"{label} repeats a column's name, and the files' columns differ. Write them alike."
            raise InvalidValueError("source-files-differ", detail)
        for field in schema:
            known = fields.get(field.name, field)
            if (common := _common_type(known.type, field.type)) is None:
                detail = (
                    f"Column {field.name!r} is {field.type} in {label}, and {known.type} in the files before "
                    "it. No type holds both as they are. Write them alike, or read them apart."
                )
                raise InvalidValueError("source-files-differ", detail)
            fields[field.name] = known.with_type(common).with_nullable(True)
    return pa.schema(fields.values(), shared)


def _common_type(one: Any, other: Any) -> Any:
    if one == other:
        return one
    if pa.types.is_null(one) or pa.types.is_null(other):
        return other if pa.types.is_null(one) else one
    if any(pa.types.is_dictionary(kind) and kind.ordered for kind in (one, other)):
        return None
    one, other = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in (one, other))
    for kinds, widest in ((_TEXT_TYPES, pa.large_string()), (_BINARY_TYPES, pa.large_binary())):
        if one in kinds and other in kinds:
            return widest
    widens = any(is_member(one) and is_member(other) for is_member in _FAMILIES)
    try:
        both = [pa.schema([("", kind)]) for kind in (one, other)]
        return pa.unify_schemas(both, promote_options="permissive" if widens else "default").types[0]
    except pa.ArrowException:
        return None


def partition_values(texts: Sequence[str | None]) -> Any:
    """Integers or dates if every one would be written back as it is, and otherwise the texts."""
    for parse, kind in ((int, pa.int64()), (dt.date.fromisoformat, pa.date32())):
        with contextlib.suppress(ValueError, OverflowError):
            values = [None if text is None else parse(text) for text in texts]
            if [None if value is None else str(value) for value in values] == list(texts):
                return pa.array(values, kind)
    return pa.array(texts, pa.string())
