import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def install_lines(text):
    return set(re.findall(r"apt install (g\+\+ pkg-config[\w +.-]*)", text))


NEEDED = install_lines((ROOT / "cmake/Dependencies.cmake").read_text())


def test_the_docs_list_the_packages_that_the_build_needs():
    pages = "\n".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    assert install_lines(pages) == NEEDED != set()


def test_a_library_that_cannot_be_fetched_gives_the_install_line(tmp_path):
    # With a local folder named for every library, nothing is downloaded.
    names = re.findall(r"^ *fetch\((\w+)", (ROOT / "cmake/Pinned.cmake").read_text(), re.MULTILINE)
    folders = [f"-DFETCHCONTENT_SOURCE_DIR_{name.upper()}={tmp_path / 'absent'}" for name in names]
    command = ["cmake", "-S", ROOT, "-B", tmp_path, "-DCONDJOIN_SYSTEM_LIBRARIES=OFF", *folders]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode != 0
    assert "absent, which is not a folder" in failed.stderr
    assert install_lines(failed.stderr) == NEEDED
