"""The files that a source stands for: those of its folders and patterns, with their Hive partitions."""

from __future__ import annotations

import fnmatch
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from condjoin import _core
from condjoin.errors import FileError, InvalidValueError

_WILDCARD = re.compile(r"[*?\[]")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

Partitions = tuple[tuple[str, str | None], ...]


class File(NamedTuple):
    path: str
    size: int = 0
    # What differs after it is written to or replaced. None for a pipe or a download.
    stamp: tuple[int, ...] | None = None
    partitions: Partitions = ()


def is_bucket_url(path: str) -> bool:
    return path.lower().startswith(("s3://", "gs://"))


def is_url(path: str) -> bool:
    return is_bucket_url(path) or is_web_url(path)


def is_web_url(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def is_read_once(path: str) -> bool:
    """Standard input, a download, a pipe or a device."""
    is_special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return path == "-" or is_web_url(path) or is_special


def label_of(path: str) -> str:
    return _core.without_secrets(os.fsencode(path))


def list_files(paths: Sequence[str], label: str) -> list[File]:
    """In the order of `paths`, and then of the files' names, where part-2 comes before part-10."""
    files, roots = [], []
    for path in paths:
        root, found = _in_bucket(path) if is_bucket_url(path) else _on_disk(path)
        if not found:
            detail = f"{label_of(path)} cannot be read: there is no such file. Check the path."
            raise FileError("source-file-unreadable", detail)
        # Spark leaves a file of no bytes for a partition without rows.
        filled = [file for file in found if file.size] or found[:1]
        files += sorted(filled, key=lambda file: _in_natural_order(label_of(file.path)))
        roots.append(root.split("/"))
    _check_endings(files, label)
    depth = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, zip(*roots, strict=False))))
    return [file._replace(partitions=_partitions_of(file.path, depth)) for file in files]


def check_outputs_apart(outputs: Iterable[str], paths: Iterable[str]) -> None:
    """Raises if an output lies among the files of a folder or pattern, or is a folder above a source."""
    # By the names along a real path: the sources that are folders or patterns there, and a source below.
    read: dict[tuple[str, ...], list[tuple[str, list[str]]]] = {}
    above: dict[tuple[str, ...], str] = {}
    for path in paths:
        if path == "-" or is_url(path):
            continue
        folder, pattern = (path, []) if os.path.exists(path) else _split_pattern(path)
        place = _real_names(folder)
        above.update({place[:depth]: path for depth in range(len(place) + 1)})
        if not os.path.isfile(folder):
            read.setdefault(place, []).append((path, pattern))
    for output in outputs:
        place = _real_names(output)
        changed = [above[place]] if output.endswith("/") and place in above else []
        for depth in range(len(place)):
            names = place[depth:]
            if not any(map(_is_bookkeeping, names)):
                changed += [path for path, pattern in read.get(place[:depth], ()) if _matches(names, pattern)]
        if changed and output != "-":
            detail = f"The output {output} would change the input {changed[0]}. Write to another path."
            raise InvalidValueError("output-replaces-input", detail)


def _real_names(path: str) -> tuple[str, ...]:
    return tuple(filter(None, os.path.realpath(path).split("/")))


def _in_natural_order(name: str) -> list[str | int]:
    return [int(run) if place % 2 else run for place, run in enumerate(re.split(r"([0-9]+)", name))]


def _check_endings(files: list[File], label: str) -> None:
    by_ending = {_core.file_ending(os.fsencode(label_of(file.path))): file for file in files}
    if len(by_ending) > 1:
        one, other, *_ = (label_of(file.path) for file in by_ending.values())
        detail = f"{label} has both {one} and {other}. Choose one format with a pattern, such as *.parquet."
        raise InvalidValueError("source-files-differ", detail)


def _partitions_of(path: str, depth: int) -> Partitions:
    """From the folders below the first `depth`. Of a name that repeats, the deepest counts."""
    whole = label_of(path) if is_url(path) else os.path.abspath(path)
    pairs = [folder.split("=", 1) for folder in whole.split("/")[depth:-1] if "=" in folder[1:]]
    if not pairs:
        return ()
    from urllib.parse import unquote

    values = {unquote(name): None if value == _HIVE_NULL else unquote(value) for name, value in pairs}
    return tuple(values.items())


def _is_bookkeeping(name: str) -> bool:
    """Such as .DS_Store, _SUCCESS and _temporary. src/jobs/location.cpp leaves out the same."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _split_pattern(path: str) -> tuple[str, list[str]]:
    """The folder above the first wildcard, and the rest. Without a wildcard, that is the path and nothing."""
    wildcard = _WILDCARD.search(path)
    if not wildcard:
        return path, []
    start = path.rfind("/", 0, wildcard.start()) + 1
    return path[:start], path[start:].rstrip("/").split("/")


def _matches(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the pattern gives that path or a folder above it. ** stands for any number of folders."""
    if not pattern or not names:
        return not pattern
    if pattern[0] == "**":
        return any(_matches(names[skipped:], pattern[1:]) for skipped in range(len(names)))
    return fnmatch.fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])


def _local_file(path: str) -> File:
    status = os.stat(path)
    return File(path, status.st_size, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _on_disk(path: str) -> tuple[str, list[File]]:
    """The folder below which partitions count, and the files."""
    if path == "-" or is_web_url(path):
        return label_of(path), [File(path)]
    if os.path.exists(path) and not os.path.isdir(path):
        file = File(path) if is_read_once(path) else _local_file(path)
        return os.path.dirname(os.path.abspath(path)), [file]
    folder, pattern = (path, []) if os.path.isdir(path) else _split_pattern(path)
    found = _walk(folder, [], pattern) if os.path.isdir(folder or ".") else ()
    return os.path.abspath(folder), [_local_file(each) for each in found]


def _walk(folder: str, above: list[str], pattern: list[str]) -> Iterator[str]:
    """Enters only the folders that the pattern can match."""
    with os.scandir(folder or ".") as scan:
        entries = [entry for entry in scan if not _is_bookkeeping(entry.name)]
    for entry in entries:
        names, path = [*above, entry.name], os.path.join(folder, entry.name)
        start = pattern[: len(names)]
        if not entry.is_dir():
            if _matches(names, pattern):
                yield path
        elif "**" in start or _matches(names, start):
            yield from _walk(path, names, pattern)


def _in_bucket(url: str) -> tuple[str, list[File]]:
    from pyarrow.fs import FileSelector

    from condjoin.files.buckets import BucketPath

    place = BucketPath(url)
    folder, pattern = _split_pattern(place.key)
    folder = folder.rstrip("/")
    with place.connected() as file_system:
        named = file_system.get_file_info(place.key.rstrip("/"))
        if named.is_file:
            folder, found = named.path.rpartition("/")[0], [named]
        else:
            found = []
            for each in file_system.get_file_info(FileSelector(folder, allow_not_found=True, recursive=True)):
                names = each.path[len(folder) + 1 :].split("/")
                if each.is_file and _matches(names, pattern) and not any(map(_is_bookkeeping, names)):
                    found.append(each)
    files = [File(place.url_of(each.path), each.size, (each.size, each.mtime_ns)) for each in found]
    return label_of(place.url_of(folder)), files
