"""How `keep` is applied when the matches of a left row may lie in several shards.

The best matches by a ranking are among each shard's best, so the shards nominate and the row's home chooses.
That fails for a random sample, and where each right row is used once. For those, a group of equal `by` keys
is never split, and its shard settles the picks.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from condjoin import _core
from condjoin._request import PICK_OPTIONS
from condjoin.errors import InvalidValueError


class Picking:
    """The pick options of one call. Without arguments, those of a call that picks nothing."""

    def __init__(
        self, request: _core.JoinRequest | None = None, options: Mapping[str, Any] | None = None
    ) -> None:
        self._options = {
            name: value
            for name, value in (options or {}).items()
            if name in PICK_OPTIONS and value is not None
        }
        self._is_random = request is not None and request.picks_at_random
        if request is not None and request.selects_left_rows and not request.may_drop_every_match:
            self._options, self._is_random = {"keep": "any"}, False
        self._reuses = bool(self._options.get("reuse", True))
        self.needs_whole_groups = self._is_random or not self._reuses

    def broadcast(self, asked: bool | None, has_groups: bool) -> bool | None:
        """What the call's `broadcast` has to be."""
        if not self._reuses and not has_groups:
            raise InvalidValueError(
                "option-invalid",
                "On a cluster, using each right row once needs `by`, so that the rows that compete can meet "
                "in one task. Give `by`, or join on one machine.",
            )
        if not self._reuses:
            return False
        return True if self._is_random and not has_groups else asked

    def seed_of_part(self, number: int) -> dict[str, Any]:
        """Rows are counted from 0 in each shard or partition, so each needs a seed of its own."""
        if not self._is_random:
            return {}
        return {
            "seed": int(np.random.SeedSequence([self._options.get("seed", 0), number]).generate_state(1)[0])
        }

    def in_any_part(self) -> dict[str, Any]:
        """The options for picks that need no whole groups."""
        return self._options

    def in_part(self, number: int) -> dict[str, Any]:
        """The options for one shard's picks."""
        return self._options | self.seed_of_part(number)

    def as_sent(self) -> dict[str, Any]:
        """The options that keep all settled picks, in the order that they were sent."""
        most = sys.maxsize if str(self._options.get("ties")).lower() == "all" else self._options.get("k")
        return {"keep": "first", "k": most, "ties": None, "reuse": True}
