"""The manual's table of bedtools commands, against Debian's bedtools, which scripts/test installs."""

import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/picks.md").read_text().partition("## From bedtools")[2]
COMMANDS = re.findall(r"^\| `(.*)` \| `(.*)` \|$", MANUAL, flags=re.MULTILINE)
FIELDS = 5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Coarse positions make features touch and tie. The second file lacks a chromosome."""
    folder, rng = tmp_path_factory.mktemp("bed"), random.Random(1)
    for name, chromosomes in (("a", ["chr1", "chr2", "chr3"]), ("b", ["chr1", "chr2"])):
        places = sorted((rng.choice(chromosomes), 10 * rng.randrange(900)) for _ in range(200))
        lines = [
            f"{chromosome}\t{start}\t{start + 10 * rng.randint(1, 12)}\t{name}{i}\t{rng.randrange(1000)}\n"
            for i, (chromosome, start) in enumerate(places)
        ]
        (folder / f"{name}.bed").write_text("".join(lines))
    return folder


def rows_of(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]


def as_ours(row, tool):
    if tool == "coverage":
        return row[:-2]
    if len(row) >= 2 * FIELDS:
        del row[FIELDS]
    return ["" if cell in (".", "-1") else cell for cell in row]


def test_the_table_covers_five_tools():
    assert {theirs.split()[0] for theirs, _ in COMMANDS} == {
        "intersect",
        "closest",
        "window",
        "map",
        "coverage",
    }


@pytest.mark.parametrize(("theirs", "ours"), COMMANDS, ids=[theirs for theirs, _ in COMMANDS])
def test_a_command_gives_the_rows_of_bedtools(folder, theirs, ours):
    expected = rows_of(folder, "bedtools", *theirs.split(), "-a", "a.bed", "-b", "b.bed")
    start = ["agg" if "--agg" in ours else "join", "a.bed", "b.bed", "--by", "chrom", "--format", "tsv"]
    rows = rows_of(folder, sys.executable, "-m", "condjoin", *start, *shlex.split(ours))
    assert len(rows) > 50
    assert sorted(rows) == sorted(as_ours(row, theirs.split()[0]) for row in expected)
