import json
import os
import resource
import signal
import stat
from pathlib import Path

import condjoin as cj
import pytest
from condjoin import _core
from condjoin.jobs.cache import Cache

SOURCE = {"local": "a.csv", "reindex": [{"column": "A", "comparison": "join", "comparator_file": "ids.txt"}]}


@pytest.fixture(autouse=True)
def files(folder, put):
    put("a.csv", "a,1\nb,2\n")
    put("ids.txt", "a\n")


def entries():
    return [path for _, _, path in Cache().entries()]


def test_hit_until_a_list_a_source_or_a_step_changes(put, run_section):
    def outcome(**keys):
        return run_section(SOURCE, **keys).cached, Path("out.csv").read_text()

    assert [outcome(), outcome()] == [(False, "a,1\n"), (True, "a,1\n")]
    put("ids.txt", "b\n")
    assert outcome() == (False, "b,2\n")
    before = os.stat("a.csv")
    os.utime(put("a.csv", "a,1\nb,3\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [outcome(), outcome(), outcome(select="B")] == [(False, "b,3\n"), (True, "b,3\n"), (False, "3\n")]
    assert not cj.run("job.yaml", cache=False)[0].cached


def test_hit_repeats_the_warnings(put, run_section):
    put("ids.txt", "A\n")
    for cached in (False, True):
        with pytest.warns(cj.CondjoinWarning, match="membership-no-match"):
            report = run_section(SOURCE)
        assert (report.cached, report.lists[0].first_never_seen) == (cached, ["A"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[:-2] + b"9\n",
        lambda data: data.replace(b"rows", b"rose"),
    ],
)
def test_damaged_entry_is_recomputed(damage, run_section):
    run_section(SOURCE)
    (entry,) = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert not run_section(SOURCE).cached and Path("out.csv").read_text() == "a,1\n"
    assert run_section(SOURCE).cached


def test_cache_is_private_capped_and_can_be_cleared(run_section, monkeypatch, cli):
    monkeypatch.setenv("CONDJOIN_CACHE_MIB", "0.0005")
    for stop in range(1, 9):
        run_section({"local": "a.csv", "row_slice": [0, stop]})
    assert 0 < sum(entry.stat().st_size for entry in entries()) <= 524
    assert {stat.S_IMODE(path.stat().st_mode) for path in (Cache().folder, *entries())} == {0o700, 0o600}
    assert f"{len(entries())} entries" in cli("cache info").out
    assert "0 entries" in cli("cache clear").out and not entries()


def test_unusable_cache_does_not_stop_a_run(run_section, monkeypatch):
    monkeypatch.setenv("CONDJOIN_CACHE_DIR", "a.csv")
    assert run_section(SOURCE).rows_out == 1


PINNED = {
    "e8e7564c222081ff73af98f2b6c06c8f": {"source": "a.csv"},
    "03d214edb0dc8161f6988fbb920fcc88": {"source": {**SOURCE, "row_slice": [1, "auto"]}, "output": "o.csv"},
    "a831178f7ea24990b97fee703fd8b70d": {
        "source": "a.csv",
        "joins": [{"with": "a.csv", "on": "l.B < r.B", "keep": "first"}],
        "select": "A",
    },
}


@pytest.mark.parametrize(("key", "section"), PINNED.items())
def test_keys_do_not_move(key, section):
    job = _core.Job.parse(json.dumps({"template": section}).encode(), b"", b"")
    assert job.sections[0].cache_key(lambda source: source.path) == key


def test_parallel_runs_agree(put, spawn):
    put("job.yaml", json.dumps({"template": {"source": SOURCE, "output": "out.csv"}}))
    for run in [spawn(f"run job.yaml --out-dir {n}") for n in range(4)]:
        run.communicate()
    assert [Path(f"{n}/out.csv").read_text() for n in range(4)] == ["a,1\n"] * 4
    assert len(entries()) == 1


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_full_disk_keeps_the_old_output(name, put, spawn):
    put("big.csv", "".join(f"{os.urandom(8).hex()}\n" for _ in range(5000)))
    put("job.yaml", f"template: {{source: big.csv, output: {put(name, 'old')}}}")
    before = sorted(os.listdir())
    run = spawn(
        "run job.yaml", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    )
    errors = run.communicate()[1]
    assert run.returncode == 1 and b"[output-unwritable]" in errors and b"Traceback" not in errors
    assert (Path(name).read_text(), sorted(os.listdir()), entries()) == ("old", before, [])


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_killed_run_leaves_nothing(number, put, spawn):
    put("big.csv", "some,cells\n" * 3_000_000)
    put(
        "job.yaml",
        f"template: {{source: big.csv}}\nsections: [{{output: {put('out.csv', 'old')}}}, {{output: '-'}}]",
    )
    before = sorted(os.listdir())
    run = spawn("run job.yaml", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    # The run is held up by the unread pipe, with its first section partly written.
    assert run.stdout.read(4) == b"some"
    run.send_signal(number)
    assert b"Traceback" not in run.communicate()[1] and run.returncode != 0
    names = [name for name in os.listdir() if hasattr(os, "O_TMPFILE") or not name.endswith(".partial")]
    assert (Path("out.csv").read_text(), sorted(names), entries()) == ("old", before, [])
