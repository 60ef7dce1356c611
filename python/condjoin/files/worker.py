"""Threads that let reading and writing overlap the engine's work."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Worker:
    """Runs tasks in order on a thread. `submit` waits while many are pending, and raises what one raised."""

    def __init__(self, most_pending: int) -> None:
        self._tasks: queue.Queue[Callable[[], object] | None] = queue.Queue(most_pending)
        self._failure: BaseException | None = None
        self._is_cancelled = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def _work(self) -> None:
        while task := self._tasks.get():
            try:
                if not self._failure and not self._is_cancelled:
                    task()
            except BaseException as failure:
                self._failure = failure

    def submit(self, task: Callable[[], object]) -> None:
        if self._failure:
            raise self._failure
        self._tasks.put(task)

    def stop(self, cancel: bool = False) -> None:
        self._is_cancelled = cancel
        if self._thread.is_alive():
            self._tasks.put(None)
            self._thread.join()
        if self._failure and not cancel:
            raise self._failure


def start(task: Callable[[], T]) -> Callable[[], T]:
    """Runs `task` on a new thread. The result waits for it, and returns or raises what it did."""
    outcome: list[T | BaseException] = []
    thread = threading.Thread(target=lambda: outcome.append(_outcome_of(task)))
    thread.start()

    def result() -> T:
        thread.join()
        if isinstance(found := outcome.pop(), BaseException):
            raise found
        return found

    return result


def _outcome_of(task: Callable[[], T]) -> T | BaseException:
    try:
        return task()
    except BaseException as failure:
        return failure


def read_ahead(items: Iterator[T], depth: int = 2) -> Iterator[T]:
    """The same items, fetched on another thread."""
    results: queue.SimpleQueue[T | BaseException] = queue.SimpleQueue()

    def fetch() -> None:
        results.put(_outcome_of(items.__next__))

    worker = Worker(depth + 1)
    try:
        for _ in range(depth):
            worker.submit(fetch)
        while not isinstance(item := results.get(), BaseException):
            worker.submit(fetch)
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        worker.stop(cancel=True)
