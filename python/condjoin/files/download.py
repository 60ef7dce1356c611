"""Downloads http(s) URLs. Only a whole reply with the status 200 counts as the file."""

from __future__ import annotations

import base64
import gzip
import http.client
import tempfile
import time
import urllib.parse
import urllib.request as web
import zlib
from typing import IO, Any

from condjoin import _core
from condjoin.errors import FileError
from condjoin.files.settings import MIB, setting


class _Refused(OSError):
    """The server answered, but not with the file. The text completes "URL gave ..."."""


class _SafeRedirects(web.HTTPRedirectHandler):
    def redirect_request(
        self, req: web.Request, fp: IO[bytes], code: int, msg: str, headers: Any, newurl: str
    ) -> web.Request | None:
        if req.type == "https" and urllib.parse.urlsplit(newurl).scheme != "https":
            fp.close()
            raise _Refused("a redirect from https to an address without encryption")
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def download(source: _core.Source, into: IO[bytes]) -> None:
    seconds = setting("CONDJOIN_DOWNLOAD_SECONDS", 60)
    most_bytes = setting("CONDJOIN_DOWNLOAD_MIB", 256) * MIB
    deadline = time.monotonic() + seconds
    try:
        with _open(source.path, seconds) as response:
            _check_reply(response)
            if _is_gzipped(response) and not source.compression:
                fits = _copy_unpacked(response, into, most_bytes, deadline)
            else:
                fits = _copy_body(response, into, most_bytes, deadline)
    except (OSError, EOFError, zlib.error, ValueError, http.client.HTTPException) as error:
        if isinstance(error, web.HTTPError):
            error.close()
        if isinstance(getattr(error, "reason", error), TimeoutError):
            detail = f"{source.label} took over {seconds:g} s. Try again, or raise CONDJOIN_DOWNLOAD_SECONDS."
            raise FileError("download-timed-out", detail) from None
        # An error about the URL's form quotes it, query and all.
        cause = error if isinstance(error, OSError) else type(error).__name__
        raise FileError(
            "download-failed", f"{source.label} gave {cause}. Check the URL, or try again."
        ) from None
    if not fits:
        detail = (
            f"{source.label} is over {most_bytes / MIB:g} MiB. "
            "Use a local copy, or raise CONDJOIN_DOWNLOAD_MIB."
        )
        raise FileError("download-too-large", detail)


def _check_reply(response: http.client.HTTPResponse) -> None:
    """urllib takes any 2xx for success, though 202 is a promise, 204 is nothing and 206 is a part."""
    if response.status != 200:
        raise _Refused(f"the status {response.status} {response.reason}, and only 200 is a whole file")
    if "Content-Range" in response.headers:
        raise _Refused("only a range of the file")


def _is_gzipped(response: http.client.HTTPResponse) -> bool:
    """Some servers pack a reply though they were not asked to, and some say so of any .gz file."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise _Refused(f"a reply in the encoding {encoding!r}, and only gzip is unpacked")
    return encoding.endswith("gzip")


def _copy_unpacked(
    response: http.client.HTTPResponse, into: IO[bytes], most_bytes: float, deadline: float
) -> bool:
    with tempfile.TemporaryFile(prefix="condjoin-") as packed:
        if not _copy_body(response, packed, most_bytes, deadline):
            return False
        packed.seek(0)
        with gzip.open(packed) as body:
            while into.tell() <= most_bytes and (block := body.read(MIB)):
                into.write(block)
    return into.tell() <= most_bytes


def _copy_body(
    response: http.client.HTTPResponse, into: IO[bytes], most_bytes: float, deadline: float
) -> bool:
    """False as soon as the body is known to be too large."""
    # `length` counts the promised bytes that have not come yet, and is None if none were promised.
    while into.tell() + (response.length or 0) <= most_bytes:
        block = response.read1(MIB)
        if not block:
            if response.length:
                raise _Refused(f"a reply that ended {response.length:,} bytes early")
            return True
        into.write(block)
        if time.monotonic() > deadline:
            raise TimeoutError
    return False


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
    for processor in (web.HTTPDefaultErrorHandler, _SafeRedirects, web.HTTPErrorProcessor):
        opener.add_handler(processor())
    response: http.client.HTTPResponse = opener.open(request, timeout=seconds)
    return response
