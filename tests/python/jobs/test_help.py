"""`condjoin help`, and what leads to it."""

import re
from pathlib import Path

import pytest
from condjoin.cli.commands import COMMANDS

MANUAL = (Path(__file__).parents[3] / "docs/errors.md").read_text()
ENTRIES = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##|\Z)", MANUAL, flags=re.MULTILINE | re.DOTALL))


def letters(text):
    return re.sub(r"[\W_]", "", text)


def test_each_code_prints_its_whole_entry_and_no_other(cli):
    assert len(ENTRIES) > 20
    for code, entry in ENTRIES.items():
        result = cli(f"help {code}")
        assert (result.status, letters(result.out)) == (0, letters(code + entry))


def test_an_error_names_the_command_that_explains_it(cli):
    advice = cli("run none.yaml").err.partition("run: condjoin ")[2]
    assert cli(advice).out.startswith("source-file-unreadable")
    assert cli("help [source-file-unreadable]").out == cli(advice).out


@pytest.mark.parametrize(("topic", "nearest"), [("colum-mising", "column-missing"), ("jion", "join")])
def test_an_unknown_topic_suggests_the_nearest(topic, nearest, cli):
    result = cli(f"help {topic}")
    assert result.status == 2 and f"Did you mean '{nearest}'?" in result.err and not result.out


def test_help_alone_lists_commands_and_codes(cli):
    result = cli("help")
    assert result.status == 0 and {*COMMANDS, *ENTRIES} <= set(re.findall(r"[\w-]+", result.out))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_on_a_command(command, cli):
    result = cli(f"help {command}")
    assert result == cli(f"{command} --help") and result.out.startswith(f"usage: condjoin {command}")


def test_the_program_alone_lists_its_commands(cli):
    result = cli("")
    assert result.status == 2
    assert re.findall(r"^    (\w+)\b", result.out, flags=re.MULTILINE) == list(COMMANDS)
