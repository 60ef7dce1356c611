"""Checks a condjoin installed with nothing but its requirements.

--bundled is for a build that must hold every library that it needs, and their licences.
"""

import importlib.util
import subprocess
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

import condjoin as cj
import pyarrow as pa

ON = "l.x between r.lo and r.hi"
PROGRAM = Path(sys.prefix, "bin/condjoin")
ON_EVERY_MAC = ("/usr/lib/", "/System/")
ON_EVERY_LINUX = (
    "libexpat.so",
    "ld-linux",
    "libc.",
    "libm.",
    "libgcc_s.",
    "libstdc++.",
    "libpthread.",
    "libdl.",
)

assert Path(cj.__file__).is_relative_to(sys.prefix)
assert not any(importlib.util.find_spec(name) for name in ("pandas", "polars"))
installed = {file.name: file for file in files("condjoin")}
assert {"_core.pyi", "py.typed", "LICENSE", "LICENSE.bundled"} <= installed.keys()

joined = cj.join(pa.table({"x": [5, 15, 40]}), pa.table({"lo": [0, 4], "hi": [9, 20]}), ON)
assert joined.to_pydict() == {"x": [5, 5, 15], "lo": [0, 4, 4], "hi": [9, 20, 20]}

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "points.csv").write_text("x\n5\n15\n40\n")
    Path(folder, "ranges.csv").write_text("lo,hi\n0,9\n4,20\n")
    command = [PROGRAM, "join", "points.csv", "ranges.csv", "--on", ON]
    printed = subprocess.check_output(command, cwd=folder, text=True)
    assert printed.replace('"', "").split() == ["x,lo,hi", "5,0,9", "5,4,20", "15,4,20"]

    entry = subprocess.check_output([PROGRAM, "help", "column-missing"], cwd=folder, text=True)
    assert entry.startswith("column-missing") and "No column has this name" in entry

if "--bundled" in sys.argv:
    licences = "".join(file.read_text() for name, file in installed.items() if name.startswith("LICENSE"))
    assert all(holder in licences for holder in ("Wenzel Jakob", "Yann Collet", "Apache License"))
if "--bundled" in sys.argv and sys.platform == "darwin":
    for line in subprocess.check_output(["otool", "-L", cj._core.__file__], text=True).splitlines()[1:]:
        assert line.strip().startswith(("@loader_path/", *ON_EVERY_MAC)), line
elif "--bundled" in sys.argv:
    for line in subprocess.check_output(["ldd", cj._core.__file__], text=True).splitlines():
        assert "=>" not in line or "/condjoin.libs/" in line or line.strip().startswith(ON_EVERY_LINUX), line
