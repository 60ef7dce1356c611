"""The manual's examples run, its links resolve, and every error code has its entry."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
CODE = r'"([a-z0-9]+(?:-[a-z0-9]+)+)"'


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(examples(page))], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_error_codes_and_their_entries_agree():
    files = [
        *(ROOT / "src").rglob("*.?pp"),
        *(ROOT / "bindings").glob("*.?pp"),
        *(ROOT / "python").rglob("*.py"),
    ]
    source = "\n".join(file.read_text() for file in files)
    raised = set(
        re.findall(r"(?:ErrorKind::\w+,|Error\(|[wW]arn(?:ing)?[({]|problem\w*\()\s*" + CODE, source)
    )
    entries = set(re.findall(r"^### (.*)", (ROOT / "docs/errors.md").read_text(), flags=re.MULTILINE))
    assert len(raised) > 20
    assert raised <= entries
    assert entries <= set(re.findall(CODE, source))
