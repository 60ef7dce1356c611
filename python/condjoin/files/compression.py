"""Compressed files. pyarrow has gzip and zstd, and Python the rest."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

# Beyond this, gzip takes several times as long for a file that is a tenth smaller.
_GZIP_LEVEL = 3
# These can be unpacked again for each pass over a file. The others are too slow for that.
QUICK_COMPRESSIONS = ("gzip", "zstd")


def streamed(path: str, quick_compression: str) -> Any:
    import pyarrow as pa

    return pa.input_stream(path, quick_compression)


@contextlib.contextmanager
def decompressed(path: str, compression: str) -> Iterator[Any]:
    """The file's contents, open for reading. Damage is a ValueError or an OSError."""
    if compression in QUICK_COMPRESSIONS:
        with streamed(path, compression) as file:
            yield file
        return
    import bz2
    import lzma
    import zipfile
    import zlib

    try:
        if compression == "zip":
            with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive)) as file:
                yield file
        else:
            with (bz2.open if compression == "bz2" else lzma.open)(path) as file:
                yield file
    except (EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(error) from error


def _only_member(archive: Any) -> Any:
    """The folder __MACOSX is what the Finder adds to an archive."""
    members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise ValueError(f"the archive has {len(members)} files, and must have one")
    is_encrypted = members[0].flag_bits & 1
    if is_encrypted:
        raise ValueError("the archive needs a password")
    return members[0]


@contextlib.contextmanager
def compressing(file: Any, compression: str, name: str) -> Iterator[Any]:
    """What to write to in place of `file`. `name` is for the member of a zip archive."""
    with contextlib.ExitStack() as layers:
        compressor: Any
        if compression == "gzip":
            import gzip

            compressor = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
        elif compression == "xz":
            import lzma

            compressor = lzma.LZMAFile(file, "wb")  # noqa: SIM115
        elif compression == "zip":
            import zipfile

            archive = layers.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
            compressor = archive.open(name, "w", force_zip64=True)
        else:
            import pyarrow as pa

            compressor = pa.CompressedOutputStream(file, compression)
        yield layers.enter_context(compressor)
