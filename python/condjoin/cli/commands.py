"""What each command does. `join`, `agg` and `filter` write a job of one section, and run that."""

from __future__ import annotations

import contextlib
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Iterator
from typing import Any

from condjoin import _core
from condjoin._parameters import Spelled
from condjoin.cli.arguments import READING, build_parser
from condjoin.cli.display import ProgressBar, summarize, tell
from condjoin.cli.table import show_table
from condjoin.errors import Error, InvalidValueError, printable
from condjoin.jobs.runner import load, notes_on, run_job


class UsageError(Exception):
    """Its cause was found before any data was read."""


@contextlib.contextmanager
def _configuring() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise UsageError from error


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in given or [])}
    if len(pairs) < len(given or []) or not all(pairs.values()):
        raise InvalidValueError("option-invalid", f"{flag} is {given}. Give NAME=VALUE, once for each name.")
    return pairs


def _names(given: list[str] | None) -> list[str]:
    return [name.strip() for text in given or [] for name in text.split(",")]


def _parameters(options: Namespace) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for given in options.param or []:
        name, equals, value = given.partition("=")
        if not equals:
            raise InvalidValueError("option-invalid", f"--param is {given!r}. Give NAME=VALUE.")
        values.setdefault(name.strip(), []).append(value)
    return {name: Spelled(texts[0]) if len(texts) == 1 else texts for name, texts in values.items()}


def _join_option(name: str, kind: str, given: Any) -> Any:
    """A flag's value as a job file would have it."""
    if kind == "expressions":
        return _pairs(f"--{name}", given)
    if kind != "names":
        return given
    names = _names(given)
    if not any("=" in each for each in names):
        return names
    return {each.partition("=")[0].strip(): each.split("=", 1)[-1].strip() for each in names}


def _source(options: Namespace, side: str, types: dict[str, str]) -> dict[str, Any]:
    def given(key: str) -> list[Any]:
        """The values for this side alone, and then for both."""
        return [getattr(options, name, None) for name in (f"{side}_{key}", key)]

    def repeated(key: str) -> list[str]:
        return [text for values in given(key) for text in values or []]

    return {
        "local": getattr(options, side),
        "header": not any(given("no_header")),
        "types": {name[2:]: kind for name, kind in types.items() if name.startswith(f"{side[0]}.")},
        "where": repeated("where"),
        "missing": _names(repeated("missing")),
        "fill_down": _names(repeated("fill_down")),
        **{key: next(filter(None, given(key)), None) for key in READING},
    }


def _section(options: Namespace) -> dict[str, Any]:
    types = _pairs("--type", options.type)
    on_terminal = options.output == "-" and sys.stdout.isatty()
    section: dict[str, Any] = {
        "source": _source(options, "left", types),
        "types": {name: kind for name, kind in types.items() if not name.startswith(("l.", "r."))},
        "params": _parameters(options),
        "select": _names(options.select) or None,
        "output": "-" if options.explain else options.output,
        "format": "plan" if options.explain else options.format or ("table" if on_terminal else None),
    }
    if options.command == "filter":
        has_list = (options.allowed, options.denied) != (None, None)
        if has_list != (options.column is not None) or not (has_list or options.where):
            raise InvalidValueError(
                "option-invalid", "A filter needs --where, or --column with --in or --not-in."
            )
        if not has_list:
            return section
        is_table = options.list_column is not None
        section["source"]["reindex"] = [
            {
                "column" if options.no_header else "name": options.column,
                "comparison": "join" if options.denied is None else "antijoin",
                "comparator_file": {
                    "local": options.denied or options.allowed,
                    **({"name": options.list_column, "header": True} if is_table else {}),
                },
            }
        ]
        return section
    join = {"on": options.on, "nulls_equal": options.nulls_equal}
    for name, kind, _, _ in _core.join_options():
        if (value := getattr(options, name, None)) is not None:
            join[name] = _join_option(name, kind, value)
    join["with"] = _source(options, "right", types)
    join["by"] = {
        name.partition("=")[0].strip(): name.rpartition("=")[2].strip() for name in _names(options.by)
    }
    if options.command == "agg":
        join["aggs"] = _pairs("--agg", options.agg)
    return {**section, "joins": [join]}


def _joined_columns(section: dict[str, Any]) -> list[str]:
    """The columns that a join uses or computes, if its result goes to a terminal's table."""
    if section["format"] != "table" or "joins" not in section:
        return []
    (join,) = section["joins"]
    parsed = _core.Job.from_tree({"template": section}).sections[0]
    return [*parsed.join_columns(), *join.get("aggs", ()), *join.get("add", ())]


def is_on_cluster(options: Namespace) -> bool:
    return any(getattr(options, name, None) is not None for name in ("workers", "scheduler"))


def _run_one_section(options: Namespace) -> None:
    if is_on_cluster(options):
        return _run_on_cluster(options)
    with _configuring():
        section = _section(options)
        job = _core.Job.from_tree({"template": section})
    _execute(job, use_cache=False, quiet=options.quiet, joined=_joined_columns(section))


def _run_on_cluster(options: Namespace) -> None:
    from condjoin.cli.cluster import ClusterRun

    with _configuring():
        section = _section(options)
        run = ClusterRun(options, section)
    if not run.needs_workers():
        return _execute(run.job, use_cache=False, quiet=options.quiet)
    with run.computed() as job:
        if job is None:
            return
        previews: list[bytes] = []
        (report,) = run_job(job, use_cache=False, show_table=previews.append)
    for preview in previews:
        show_table(preview, report.rows_out, _joined_columns(section))
    if not options.quiet:
        tell(f"{report.rows_out:,} rows out{'' if report.output == '-' else f' -> {report.output}'}")


def _execute(job: _core.Job, use_cache: bool, quiet: bool, joined: Collection[str] = ()) -> None:
    previews: list[bytes] = []
    sections = job.sections
    shares_terminal = sys.stdout.isatty() and any(s.output == "-" and s.format != "table" for s in sections)
    with contextlib.closing(ProgressBar(not quiet and not shares_terminal)) as bar:
        reports = run_job(job, use_cache, bar.update, previews.append)
    for section, report in zip(sections, reports, strict=True):
        if section.format == "plan":
            print(printable(section.describe() + "\n".join(report.notes)).rstrip())
            continue
        if section.format == "table":
            show_table(previews.pop(), report.rows_out, joined)
        summarize(report, named=len(reports) > 1, quiet=quiet)


def _load(options: Namespace) -> _core.Job:
    with _configuring():
        job = load(options.job, options.out_dir, _parameters(options))
    for note in notes_on(job):
        tell(note)
    return job


def _check(options: Namespace) -> None:
    sections = _load(options).sections
    for section in sections if options.explain else []:
        print(printable(f"Section {section.name}:\n{section.describe()}"))
    print(printable(f"{options.job} is valid: {len(sections)} section{'' if len(sections) == 1 else 's'}."))


def _cache(options: Namespace) -> None:
    from condjoin.jobs.cache import Cache

    cache = Cache()
    if options.action == "clear":
        cache.shrink_to(0)
    sizes = [size for _, size, _ in cache.entries()]
    print(
        f"{cache.folder}\n{len(sizes):,} entries, {sum(sizes) / 2**20:,.1f} of {cache.limit / 2**20:,.0f} MiB"
    )


def _completion(options: Namespace) -> None:
    import shtab

    print(shtab.complete(build_parser(), options.shell))


def _help(options: Namespace) -> None:
    from condjoin.cli.help import show_help

    show_help(options.topic, list(COMMANDS))


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "join": _run_one_section,
    "agg": _run_one_section,
    "filter": _run_one_section,
    "run": lambda options: _execute(_load(options), not options.no_cache, options.quiet),
    "check": _check,
    "cache": _cache,
    "completion": _completion,
    "help": _help,
}
