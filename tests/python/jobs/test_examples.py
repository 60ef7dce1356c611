from pathlib import Path

import condjoin as cj
import pytest

JOBS = sorted((Path(__file__).parents[3] / "examples").glob("*/job.yaml"))


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.parent.name)
def test_example_writes_its_expected_files(job, folder, monkeypatch):
    monkeypatch.chdir(job.parent)
    cj.run("job.yaml", out_dir=folder)
    expected = {path.name: path.read_text() for path in (job.parent / "expected").iterdir()}
    assert {path.name: path.read_text() for path in folder.iterdir()} == expected
