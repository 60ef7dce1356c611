"""The run cache. An entry is a digest, a line of JSON with the report, and the output's bytes.

Entries appear whole, are never changed and are checked as they are read, so parallel runs need no lock.
"""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import IO, Any

from condjoin import _core
from condjoin.files.inputs import blocks_of
from condjoin.files.pending import PendingFile
from condjoin.files.settings import MIB, setting

# The folder's name changes with the entries' layout.
_LAYOUT = "runs-1"
_DIGEST_BYTES = 32


class Cache:
    def __init__(self) -> None:
        shared = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        self.folder = Path(os.environ.get("CONDJOIN_CACHE_DIR") or shared / "condjoin") / _LAYOUT
        self.limit = int(setting("CONDJOIN_CACHE_MIB", 2048) * MIB)

    def prepare(self) -> bool:
        """False if there can be no folder that only this user may enter."""
        try:
            self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.folder.mkdir(0o700, exist_ok=True)
            if self.folder.stat().st_uid != os.geteuid():
                return False
            self.folder.chmod(0o700)
        except OSError:
            return False
        return True

    def restore(self, key: str, into: IO[bytes]) -> Any:
        """The report, or None if the entry is missing or damaged; `into` is then of no use."""
        try:
            with open(self.folder / key, "rb") as entry:
                stored, report = entry.read(_DIGEST_BYTES), entry.readline()
                if _copy(key, report, entry, into) != stored:
                    return None
                os.utime(entry.fileno())  # marks its use
        except OSError:
            return None
        return json.loads(report)

    def store(self, key: str, report: Any, output: IO[bytes]) -> None:
        """A cache that is full or cannot be written is no reason to fail."""
        line = json.dumps(report).encode() + b"\n"
        if (size := _DIGEST_BYTES + len(line) + output.tell()) > self.limit:
            return
        with (
            contextlib.suppress(OSError),
            contextlib.closing(PendingFile(str(self.folder / key), 0o600)) as entry,
        ):
            self.shrink_to(self.limit - size)
            entry.file.write(bytes(_DIGEST_BYTES) + line)
            output.seek(0)
            digest = _copy(key, line, output, entry.file)
            entry.file.seek(0)
            entry.file.write(digest)
            entry.commit()

    def entries(self) -> list[tuple[float, int, Path]]:
        """The last use, size and path of each, oldest first."""
        found = []
        for path in self.folder.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return sorted(found)

    def shrink_to(self, size: int) -> None:
        """Deletes the entries that were used longest ago."""
        entries = self.entries()
        total = sum(entry_size for _, entry_size, _ in entries)
        for _, entry_size, path in entries:
            if total > size or size == 0:
                path.unlink(missing_ok=True)
                total -= entry_size


def _copy(key: str, report: bytes, source: IO[bytes], target: IO[bytes]) -> bytes:
    """Copies an output, and returns the digest of the entry that it belongs to."""
    digest = _core.Digest()
    digest.update(key.encode() + report)
    for block in blocks_of(source):
        digest.update(block)
        target.write(block)
    target.flush()
    return digest.hex().encode()
