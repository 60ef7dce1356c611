"""s3:// and gs:// addresses, through pyarrow's file systems. No error from here quotes a login or a query."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from condjoin import _core
from condjoin.errors import FileError


@functools.lru_cache(maxsize=16)
def _file_system(bucket_url: str) -> Any:
    from pyarrow.fs import FileSystem

    return FileSystem.from_uri(bucket_url)[0]


class BucketPath:
    """`key` starts with the bucket's name. The URL's query has pyarrow's options, such as the region."""

    def __init__(self, url: str) -> None:
        self.label = _core.without_secrets(os.fsencode(url))
        self._scheme, _, self.key = self.label.partition("://")
        address, _, self._query = url.partition("?")
        self._login = address.partition("://")[2].removesuffix(self.key).removesuffix("@")

    def url_of(self, key: str) -> str:
        """Another key, with the same login and options."""
        login = quote(unquote(self._login), safe=":") + "@" if self._login else ""
        return f"{self._scheme.lower()}://{login}{key}{'?' if self._query else ''}{self._query}"

    @contextlib.contextmanager
    def connected(self) -> Iterator[Any]:
        """Gives the file system, and words its errors."""
        try:
            yield _file_system(self.url_of(self.key.partition("/")[0]))
        except (OSError, ValueError, NotImplementedError) as error:
            # An error about the URL's form quotes it.
            cause = self._scrubbed(str(error)) if isinstance(error, OSError) else "the URL is not valid"
            detail = f"{self.label} cannot be read: {cause}. Check the address and the credentials."
            raise FileError("source-file-unreadable", detail) from None

    def _scrubbed(self, text: str) -> str:
        secrets = [*unquote(self._login).split(":"), *(value for _, value in parse_qsl(self._query))]
        for secret in filter(None, secrets):
            text = text.replace(secret, "...")
        return text

    def open(self) -> Any:
        """A pyarrow file that fetches the ranges that are read."""
        with self.connected() as file_system:
            return file_system.open_input_file(self.key)
