"""s3:// sources, against moto's server on the loopback interface."""

import threading
from pathlib import Path

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.files.columnar_reader import ColumnarFile
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server

KEY, SECRET = "MADEUPKEY", "made/up+secret"
KEYS_IN_PAGE = 3
queries = []


class Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


def awkward(app):
    """Lists in short pages, and hangs up halfway through the body of any key named `dropped`."""

    def serve(request, respond):
        request["QUERY_STRING"] = request["QUERY_STRING"].replace("max-keys=1000", f"max-keys={KEYS_IN_PAGE}")
        queries.append(request["QUERY_STRING"])
        body = b"".join(app(request, respond))
        if request["REQUEST_METHOD"] == "GET" and "/dropped" in request["PATH_INFO"]:
            yield body[: len(body) // 2]
            raise ConnectionError
        yield body

    return serve


class Bucket:
    def __init__(self, port):
        self._query = f"endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1"
        login = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
        self._client = boto3.client("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **login)
        self._client.create_bucket(Bucket="shop")

    def put(self, key, body):
        self._client.put_object(Bucket="shop", Key=key, Body=body)

    def url(self, key):
        return f"s3://{KEY}:{SECRET}@shop/{key}?{self._query}"


@pytest.fixture(scope="module")
def bucket():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        app = awkward(DomainDispatcherApplication(create_backend_app))
        server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=Quiet)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Bucket(server.server_port)
        server.shutdown()
        server.server_close()


def parquet(**columns):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue().to_pybytes()


def has_no_secret(text):
    return KEY not in text and "secret" not in text


def test_a_partitioned_folder_and_a_pattern(bucket, cli):
    bucket.put("orders/zip=02134/a.parquet", parquet(k=[1, 2]))
    bucket.put("orders/zip=10001/a b.parquet", parquet(k=[3]))
    bucket.put("orders/_SUCCESS", b"")
    bucket.put("names/a.csv", b"k,name\n1,a\n")
    bucket.put("names/b.csv", b"k,name\n3,c\n")
    command = f"join '{bucket.url('orders/')}' '{bucket.url('names/*.csv')}' --by k"
    assert cli(command).out == "k,zip,name\n1,02134,a\n3,10001,c\n"
    plan = cli(f"{command} --explain").out
    assert "read s3://shop/orders/\n" in plan
    assert has_no_secret(plan)


def test_the_cache_follows_the_bucket_and_has_no_secret(bucket, run_section, tmp_path):
    bucket.put("cached/a.parquet", parquet(k=[1]))
    reports = [run_section(bucket.url("cached")) for _ in range(2)]
    bucket.put("cached/a.parquet", parquet(k=[2]))
    reports.append(run_section(bucket.url("cached")))
    assert [report.cached for report in reports] == [False, True, False]
    assert Path("out.csv").read_text() == "k\n2\n"
    assert has_no_secret(repr(reports) + "".join(path.read_text() for path in tmp_path.glob("cache/*/*")))


def test_a_listing_of_several_pages(bucket, cli):
    numbers = range(4 * KEYS_IN_PAGE)
    for number in numbers:
        bucket.put(f"many/{number}.csv", f"k\n{number}\n".encode())
    Path("ids.txt").write_text("none")
    queries.clear()
    done = cli(f"filter '{bucket.url('many/*.csv')}' --column k --not-in ids.txt")
    assert done.out.split() == ["k", *map(str, numbers)]
    assert any("continuation-token" in query for query in queries)


@pytest.mark.parametrize("key", ["missing.parquet", "missing/*.csv", "dropped.csv", "dropped.parquet"])
def test_a_missing_key_or_a_dropped_connection_fails_the_run(key, bucket, cli, put):
    bucket.put("dropped.csv", b"k\n" + b"1\n" * 1000)
    bucket.put("dropped.parquet", parquet(k=[1]))
    done = cli(f"filter '{bucket.url(key)}' --column k --in {put('ids.txt', '1')} -o out.csv")
    assert (done.status, Path("out.csv").exists()) == (1, False)
    assert "[source-file-unreadable]" in done.err
    assert f"s3://shop/{key}" in done.err
    assert has_no_secret(done.err)


def test_workers_read_a_bucket_themselves(bucket, spawn):
    for zip_code, keys in (("02134", [1, 2]), ("10001", [3])):
        bucket.put(f"shared/zip={zip_code}/a.parquet", parquet(k=keys))
    bucket.put("labels.csv", b"k,name\n1,a\n3,c\n")
    out, err = spawn(
        f"join '{bucket.url('shared/')}' '{bucket.url('labels.csv')}' --by k --workers 1"
    ).communicate()
    assert (out, err) == (b"k,zip,name\n1,02134,a\n3,10001,c\n", b"2 rows out\n")


def test_a_worker_that_loses_its_connection_fails_the_run(bucket, cli, put, scheduler, monkeypatch, caplog):
    bucket.put("whole.parquet", parquet(k=[1]))
    bucket.put("dropped.parquet", parquet(k=[1]))
    batches = ColumnarFile.batches

    def after_the_footer(self, columns, row_groups):
        self._path = self._path.replace("whole", "dropped")
        return batches(self, columns, row_groups)

    monkeypatch.setattr(ColumnarFile, "batches", after_the_footer)
    ids = put("ids.txt", "1")
    done = cli(
        f"filter '{bucket.url('whole.parquet')}' --column k --in {ids} -o out.csv --scheduler {scheduler}"
    )
    assert (done.status, Path("out.csv").exists()) == (1, False)
    assert "[source-file-unreadable]" in done.err
    assert has_no_secret(done.err + caplog.text)
