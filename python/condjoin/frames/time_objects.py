"""Python's dates, times and durations as one Arrow array.

pyarrow reads every object as it reads the first, which can drop a time of day, nanoseconds or a zone.
"""

from __future__ import annotations

import datetime as dt
import sys
from typing import Any


class MixedZonesError(Exception):
    """The values cannot be put in one order. Each caller words its own coded error around this one."""


def exact_times(values: list[Any]) -> Any:
    """`values` are all dates and moments, all times of day, or all durations. None is missing."""
    import pyarrow as pa

    classes = set(map(type, values)) - {type(None)}
    if any(issubclass(each, (dt.datetime, dt.time)) for each in classes):
        zoned = {getattr(value, "tzinfo", None) is not None for value in values if value is not None}
        if len(zoned) > 1:
            raise MixedZonesError("some values have a time zone and some have none")
        if True in zoned and any(issubclass(each, dt.time) for each in classes):
            raise MixedZonesError("a time of day with a zone has no place in time without a date")
        if dt.date in classes:
            values = [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values]
    converted = pa.array(values)
    # Only pandas' subclasses hold nanoseconds, so pandas has been imported if any value does.
    if classes <= {dt.date, dt.datetime, dt.time, dt.timedelta} or not any(map(_nanoseconds, values)):
        return converted
    pandas = sys.modules["pandas"]
    if pa.types.is_duration(converted.type):
        return pa.array(pandas.to_timedelta(values))
    return pa.array(pandas.to_datetime(values, utc=converted.type.tz is not None))


def _nanoseconds(value: Any) -> int:
    return int(getattr(value, "nanoseconds" if isinstance(value, dt.timedelta) else "nanosecond", 0))
