"""Lists of identifiers that are prepared once."""

from __future__ import annotations

from typing import Any

from condjoin import _core
from condjoin._identifiers import read_identifiers
from condjoin.errors import coding_memory_errors


class KeySet:
    """Identifiers for `filter_in` and `in $list`, copied and hashed once for any number of calls and threads.

    `values` is a list, set, array or series, or the `pathlib.Path` of a file with one identifier a line.
    """

    @coding_memory_errors()
    def __init__(self, values: Any) -> None:
        self._keys: _core.KeySet = keys_of(values, copy=True)

    def __len__(self) -> int:
        return self._keys.size

    def __reduce__(self) -> tuple[type[KeySet], tuple[Any]]:
        from condjoin.frames.arrow import column_of

        return KeySet, (column_of(self._keys.values, 0),)


def keys_of(values: Any, copy: bool) -> _core.KeySet:
    return values._keys if isinstance(values, KeySet) else _core.KeySet.of(read_identifiers(values), copy)
