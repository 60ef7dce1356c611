"""Turns a JSON array into JSON lines, for the engine to read. Every value keeps its spelling."""

from __future__ import annotations

import json
import re
from typing import IO

_OPENING = re.compile(r"\ufeff?[ \t\r\n]*\[[ \t\r\n]*")
_SEPARATOR = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
_CLOSING = re.compile(r"[ \t\r\n]*\][ \t\r\n]*\Z")


def starts_array(head: bytes) -> bool:
    return _OPENING.match(head.decode(errors="replace")) is not None


def write_lines(text: str, into: IO[bytes]) -> None:
    """Raises ValueError unless the text is one array."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    gap = _OPENING.match(text)
    if gap and _CLOSING.match(text, gap.end()):
        return
    end = 0
    while gap:
        try:
            _, end = decoder.raw_decode(text, gap.end())
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        # A string cannot hold a bare line break, so these are only layout.
        into.write(text[gap.end() : end].replace("\n", " ").replace("\r", " ").encode() + b"\n")
        gap = _SEPARATOR.match(text, end)
    if not _CLOSING.match(text, end):
        raise json.JSONDecodeError("Expecting a comma, or the end of the one array", text, end)
