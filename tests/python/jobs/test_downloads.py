import contextlib
import hashlib
import io
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import condjoin as cj
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.files import download


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, body = self.path.split("?")[0], self.server.body
        self.send_response({"/missing": 404, "/moved": 302, "/later": 202, "/part": 206}.get(path, 200))
        self.send_header("Location", "/ids.txt")
        if path not in ("/endless", "/drip"):
            self.send_header("Content-Length", str({"/short": 100, "/huge": 10**12}.get(path, len(body))))
        self.end_headers()
        if path == "/stall":
            self.server.done.wait()
        with contextlib.suppress(OSError):
            self.wfile.write(body)
            while path in ("/endless", "/drip") and not self.server.done.wait(0.05 * (path == "/drip")):
                self.wfile.write(body * (1 if path == "/drip" else 10_000))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.done = b"b\n", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def keep_listed(server, put, run_section):
    def keep_listed(path, **keys):
        url = f"http://me:secret@127.0.0.1:{server.server_port}{path}?token=secret"
        entry = {
            "column": "A",
            "comparison": "join",
            "comparator_file": {"url": url, **keys} if keys else url,
        }
        return run_section({"local": put("a.csv", "a\nb\n"), "reindex": [entry]}).cached, Path(
            "out.csv"
        ).read_text()

    return keep_listed


def test_list_is_downloaded_and_its_contents_key_the_cache(keep_listed, server):
    assert [keep_listed("/ids.txt"), keep_listed("/moved")] == [(False, "b\n"), (True, "b\n")]
    server.body = b"a\n"
    assert keep_listed("/ids.txt") == (False, "a\n")
    assert keep_listed("/ids.txt", sha256=hashlib.sha256(b"a\n").hexdigest())[1] == "a\n"


@pytest.mark.parametrize(
    ("path", "keys", "code"),
    [
        ("/missing", {}, "download-failed"),
        ("/later", {}, "download-failed"),
        ("/part", {}, "download-failed"),
        ("/short", {}, "download-failed"),
        ("/stall", {}, "download-timed-out"),
        ("/drip", {}, "download-timed-out"),
        ("/huge", {}, "download-too-large"),
        ("/endless", {}, "download-too-large"),
        ("/ids.txt", {"sha256": "0" * 64}, "checksum-mismatch"),
    ],
)
def test_failed_download(path, keys, code, keep_listed, monkeypatch):
    monkeypatch.setenv("CONDJOIN_DOWNLOAD_SECONDS", "0.2" if code == "download-timed-out" else "60")
    monkeypatch.setenv("CONDJOIN_DOWNLOAD_MIB", "1")
    with pytest.raises(cj.Error) as caught:
        keep_listed(path, **keys)
    assert caught.value.code == code and path in str(caught.value) and "secret" not in str(caught.value)
    assert not Path("out.csv").exists()


def test_filter_rows_reads_a_url_or_a_table(server, put):
    def kept(file):
        entry = {"name": "x", "comparison": "join", "comparator_file": file}
        return cj.filter_rows(pa.table({"x": ["a", "b"]}), [entry])["x"].to_pylist()

    url = f"http://127.0.0.1:{server.server_port}/ids.txt"
    assert kept(url) == ["b"]
    assert kept({"local": Path(put("ids.csv", "n,id\n1,a\n")), "header": True, "name": "id"}) == ["a"]
    with pytest.raises(cj.Error, match="checksum"):
        kept({"url": url, "sha256": "0" * 64})


def test_redirect_never_leaves_https():
    def follow(target):
        request = urllib.request.Request("https://127.0.0.1/list")
        return download._SafeRedirects().redirect_request(request, io.BytesIO(), 302, "Found", {}, target)

    assert follow("https://127.0.0.1/moved").full_url == "https://127.0.0.1/moved"
    with pytest.raises(OSError, match="from https"):
        follow("http://127.0.0.1/moved")


@pytest.mark.parametrize(
    ("name", "contents", "kept"),
    [("ids.csv", '"a"\n"b,c"\n', ["a", "b,c"]), ("ids.txt", '"a"\nb,c\n', ["b,c", '"a"'])],
)
def test_python_and_jobs_read_a_list_alike(name, contents, kept, put, run_section):
    table = pa.table({"x": ["a", "b,c", '"a"']})
    pq.write_table(table, "a.parquet")
    entry = {"name": "x", "comparison": "join", "comparator_file": put(name, contents)}
    run_section({"local": "a.parquet", "reindex": [entry]}, "out.parquet")
    results = [
        pq.read_table("out.parquet"),
        cj.filter_rows(table, [entry]),
        cj.filter_in(table, "x", Path(name)),
        cj.filter_in(table, "x", cj.KeySet(Path(name))),
    ]
    assert [result["x"].to_pylist() for result in results] == [kept] * 4


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_table_on_the_web_is_joined_on_a_cluster(name, server, cli, put, scheduler):
    put("a.csv", "k,zip\n1,02134\n")
    assert cli(f"filter a.csv --where k>0 -o {name}").status == 0
    server.body = Path(name).read_bytes()
    url = f"http://me:secret@127.0.0.1:{server.server_port}/{name}?token=secret"
    done = cli(f"join {url} a.csv --by k --scheduler {scheduler}")
    assert (done.out, done.err) == ("k,zip,zip_right\n1,02134,02134\n", "1 rows out\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "s3a://me:secret@shop/t.csv",
        "ftp://me:secret@127.0.0.1/t.csv?token=secret",
        "http://me:secret/secret@127.0.0.1:1/t.csv",
        "http://me:secret#secret@127.0.0.1:1/t.csv",
        "a.csv http://me:secret@127.0.0.1:1/t.csv",
        "a.csv --workers=http://me:secret@127.0.0.1:1/t.csv",
    ],
)
def test_a_mistaken_url_is_named_without_its_secrets(arguments, cli, put):
    put("a.csv", "k\n1\n")
    done = cli(f"filter {arguments} --where k>0")
    assert "/t.csv" in done.err
    assert "secret" not in done.err
