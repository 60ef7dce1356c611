"""`condjoin help`: the commands, and the manual's entry for each error code."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from condjoin import _core
from condjoin.cli.arguments import build_parser
from condjoin.errors import InvalidValueError

# In a checkout this is a link to docs/errors.md. Packaging copies the text.
_ERRORS_PAGE = Path(__file__).with_name("errors.md")


def show_help(topic: str | None, commands: list[str]) -> None:
    """`topic` is a command or a code, which may be in the brackets that a message puts around it."""
    if topic is None:
        return _show_topics()
    topic = topic.strip("[]")
    entries = {code: text for group in _entries_by_group().values() for code, text in group.items()}
    if topic in commands:
        build_parser().parse_args([topic, "--help"])
    elif topic in entries:
        _show_entry(topic, entries[topic])
    else:
        nearest = _core.suggestion(topic, [*commands, *entries])
        raise InvalidValueError(
            "option-invalid",
            f"{topic!r} is neither a command nor an error code.{nearest} `condjoin help` lists them all.",
        )


def _entries_by_group() -> dict[str, dict[str, str]]:
    groups = _under_headings("##", _ERRORS_PAGE.read_text(encoding="utf-8"))
    return {title: _under_headings("###", text) for title, text in groups.items()}


def _under_headings(marks: str, markdown: str) -> dict[str, str]:
    _, *parts = re.split(rf"^{marks} (.*)\n", markdown, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _show_topics() -> None:
    build_parser().print_help()
    print("\nerror codes, which `condjoin help CODE` explains:")
    wrapper = textwrap.TextWrapper(
        78, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )
    for title, entries in _entries_by_group().items():
        if entries:
            print(f"  {title}\n{wrapper.fill(', '.join(sorted(entries)))}")


def _show_entry(code: str, text: str) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(f"**{code}**\n{text}", justify="default", hyperlinks=False))
