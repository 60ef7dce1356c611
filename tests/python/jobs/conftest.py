import json
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import condjoin as cj
import pytest
from condjoin.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, with an empty cache beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("CONDJOIN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "work"


@pytest.fixture(autouse=True)
def skip_workbooks_where_they_are_refused(monkeypatch):
    def skip(source):
        pytest.skip("reading a workbook needs Python 3.11")

    if sys.version_info < (3, 11):
        monkeypatch.setattr("condjoin.files.inputs._check_reads_workbooks", skip)


@pytest.fixture
def put():
    def put(name, contents):
        Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    return put


@pytest.fixture
def cli(capfd):
    """Runs a command in this process."""

    def cli(command):
        status = main(shlex.split(command))
        return SimpleNamespace(status=status, **capfd.readouterr()._asdict())

    return cli


@pytest.fixture
def spawn():
    def spawn(command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([sys.executable, "-m", "condjoin", *shlex.split(command)], **options)

    return spawn


@pytest.fixture
def run_section(put):
    """Runs a job of one section, and gives its report."""

    def run_section(source, output="out.csv", **keys):
        return cj.run(
            put("job.yaml", json.dumps({"template": {"source": source, "output": output, **keys}}))
        )[0]

    return run_section


@pytest.fixture(scope="module")
def scheduler():
    """The address of a Dask cluster on the loopback interface, whose worker is a thread of this process."""
    import distributed
    from condjoin.cli.cluster import LOOPBACK

    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        yield cluster.scheduler_address
