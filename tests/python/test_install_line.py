import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_docs_list_the_packages_that_the_build_needs():
    def lines(path):
        return re.findall(r"apt install (g\+\+[\w +.-]*)", path.read_text())

    found = [line for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) for line in lines(page)]
    assert set(found) == set(lines(ROOT / "cmake/Dependencies.cmake")) != set()
