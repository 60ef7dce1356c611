"""Switches for tests and benchmarks. They hold in every thread and change no result."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from condjoin import _core

STRATEGIES = tuple(_core.strategy_names())


@contextmanager
def forced(strategy: str | None = None, baseline: bool = False) -> Iterator[None]:
    """Uses `strategy` wherever it can serve and, if `baseline`, only the baseline instructions."""
    _core.force_strategy(strategy)
    _core.use_baseline_instructions(baseline)
    try:
        yield
    finally:
        _core.force_strategy(None)
        _core.use_baseline_instructions(False)
