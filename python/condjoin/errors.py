"""Coded errors and warnings. Every code has an entry in docs/errors.md, which `condjoin help` prints."""

from __future__ import annotations

import errno
import sys
import warnings
from contextlib import ContextDecorator
from types import FrameType

from condjoin import _core


def printable(text: str) -> str:
    """Users' text can hold escape sequences, which a terminal would obey. This spells them out."""
    # UTF-8 cannot hold a lone surrogate, so those are spelled out on the way.
    return _core.printable(text.encode(errors="backslashreplace").decode())


class _Coded(Exception):
    def __init__(self, code: str, detail: str) -> None:
        detail = printable(detail)
        Exception.__init__(self, code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return _core.error_message(self.code, self.detail)

    def __reduce__(self) -> tuple[type[_Coded], tuple[str, str]]:
        return type(self), (self.code, self.detail)


class Error(_Coded):
    """Anything that a user can cause. `code` is stable; `detail` gives the cause and the fix."""


class InvalidValueError(Error, ValueError):
    """An argument or a cell has a value that cannot be used."""


class InvalidTypeError(Error, TypeError):
    """An argument or a column has a type that cannot be used."""


class MissingColumnError(Error, KeyError):
    """A named column does not exist."""


class WrongLengthError(Error, IndexError):
    """A mask does not have one value for each column."""


class NumericOverflowError(Error, OverflowError):
    """An exact result does not fit its type."""


class TooLargeError(Error, MemoryError):
    """The work does not fit in memory, or the result is over `max_rows`."""


class FileError(Error, OSError):
    """A file or a URL cannot be read or written."""


class CondjoinWarning(_Coded, UserWarning):
    """The result is as asked for, but probably not what was meant."""


_KINDS = {
    _core.ErrorKind.VALUE: InvalidValueError,
    _core.ErrorKind.TYPE: InvalidTypeError,
    _core.ErrorKind.KEY: MissingColumnError,
    _core.ErrorKind.OVERFLOW: NumericOverflowError,
    _core.ErrorKind.MEMORY: TooLargeError,
    _core.ErrorKind.IO: FileError,
}


def from_engine(kind: _core.ErrorKind, code: str, detail: str) -> Error:
    return _KINDS[kind](code, detail)


def warn(code: str, detail: str) -> None:
    """Warns at the caller's line: the nearest one outside this package and its decorators."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("condjoin", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(CondjoinWarning(code, detail), stacklevel=level)


# Python and pyarrow have no exception class for a thread that gets no stack, only these words.
_NO_THREAD = ("can't start new thread", "Failed to launch worker thread")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return any(words in str(error) for words in _NO_THREAD)


class coding_memory_errors(ContextDecorator):
    """Reports an allocation that fails in Python, NumPy or pyarrow as the engine reports its own.

    A class, since a generator would add microseconds to every call.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, Error) and is_out_of_memory(error):
            raise TooLargeError(
                "out-of-memory", "An allocation failed. Free some memory, or work on fewer rows at a time."
            ) from error
