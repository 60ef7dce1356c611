"""A file that appears whole or not at all."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import IO


class PendingFile:
    """On Linux it has no name until `commit`, so even a killed process leaves nothing behind."""

    def __init__(self, path: str, mode: int = 0o666) -> None:
        self._path = os.path.realpath(path)
        folder = os.path.dirname(self._path)
        os.makedirs(folder, exist_ok=True)
        self._partial = os.path.join(folder, f".condjoin-{os.urandom(8).hex()}.partial")
        try:
            os.stat("/proc/self/fd")  # `commit` finds the file there
            descriptor = os.open(folder, os.O_TMPFILE | os.O_RDWR, mode)
            self._is_named = False
        except (AttributeError, OSError):
            descriptor = os.open(self._partial, os.O_CREAT | os.O_EXCL | os.O_RDWR, mode)
            self._is_named = True
        # A file that is replaced keeps its permissions.
        with contextlib.suppress(OSError):
            os.fchmod(descriptor, stat.S_IMODE(os.stat(self._path).st_mode))
        self.file: IO[bytes] = os.fdopen(descriptor, "w+b")

    def commit(self) -> None:
        self.file.flush()
        if not self._is_named:
            # Giving src_dir_fd makes Python call linkat, which alone follows the link in /proc.
            os.link(f"/proc/self/fd/{self.file.fileno()}", self._partial, src_dir_fd=self.file.fileno())
            self._is_named = True
        self.file.close()
        os.replace(self._partial, self._path)
        self._is_named = False

    def close(self) -> None:
        """Discards it, unless it has been committed."""
        with contextlib.suppress(OSError):
            self.file.close()
        if self._is_named:
            with contextlib.suppress(OSError):
                os.unlink(self._partial)
