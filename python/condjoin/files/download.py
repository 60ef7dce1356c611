"""Lists from http(s) URLs."""

from __future__ import annotations

import base64
import http.client
import time
import urllib.parse
import urllib.request as web
from typing import IO

from condjoin import _core
from condjoin.errors import FileError
from condjoin.files.settings import MIB, setting


def download(source: _core.Source, into: IO[bytes]) -> None:
    seconds, limit = setting("CONDJOIN_DOWNLOAD_SECONDS", 60), setting("CONDJOIN_DOWNLOAD_MIB", 256) * MIB
    deadline = time.monotonic() + seconds
    try:
        with _open(source.path, seconds) as response:
            while into.tell() + (response.length or 0) <= limit and (block := response.read1(MIB)):
                into.write(block)
                if time.monotonic() > deadline:
                    raise TimeoutError
            is_too_large, missing = into.tell() + (response.length or 0) > limit, response.length
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, web.HTTPError):
            error.close()
        if isinstance(getattr(error, "reason", error), TimeoutError):
            detail = f"{source.label} took over {seconds:g} s. Try again, or raise CONDJOIN_DOWNLOAD_SECONDS."
            raise FileError("download-timed-out", detail) from None
        # An error about the URL's form quotes it, query and all.
        cause = error if isinstance(error, OSError) else type(error).__name__
        raise FileError("download-failed", f"{source.label} gave {cause}. Check the URL.") from None
    if is_too_large:
        detail = (
            f"{source.label} is over {limit / MIB:g} MiB. Use a local copy, or raise CONDJOIN_DOWNLOAD_MIB."
        )
        raise FileError("download-too-large", detail)
    if missing:
        raise FileError("download-failed", f"{source.label} ended {missing:,} bytes early. Try again.")


def _open(url: str, seconds: float) -> http.client.HTTPResponse:
    parts = urllib.parse.urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = web.Request(parts._replace(netloc=host).geturl(), headers={"User-Agent": "condjoin"})
    if login:
        secret = base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", f"Basic {secret}")
    # The default opener would follow a redirect to FTP.
    opener = web.OpenerDirector()
    for handler in (web.ProxyHandler, web.UnknownHandler, web.HTTPHandler, web.HTTPSHandler):
        opener.add_handler(handler())
    for processor in (web.HTTPDefaultErrorHandler, web.HTTPRedirectHandler, web.HTTPErrorProcessor):
        opener.add_handler(processor())
    response: http.client.HTTPResponse = opener.open(request, timeout=seconds)
    return response
