"""The HTTP port: its API, metrics, health checks and access rules."""
import json
import re
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, wait_until
from harness.web import basic, fetch

ENDLESS = "select count(*) from t, range(1000000000000) r(i) where hash(i, a) = 1"

pytestmark = pytest.mark.sanitize


def api(cluster, path):
    response = fetch(cluster, f"/api/{path}")
    assert (response.status, response.headers["Content-Type"]) == (200, "application/json")
    return json.loads(response.text)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("status"), workers=2)
    data.add("t", "select i as a from range(1000) r(i)")
    with Cluster(data) as running:
        yield running


def test_the_api_describes_workers_tables_and_queries(cluster):
    assert [(each["name"], each["state"], each["threads"]) for each in api(cluster, "workers")] == [
        ("w0", "up", 1), ("w1", "up", 1)]
    [table] = api(cluster, "tables")
    assert (table["name"], table["rows"], table["columns"]) == ("t", 1000, [{"name": "a", "type": "BIGINT"}])
    sql = "select a % 10, count(*) from t group by all"
    cluster.check(sql)
    newest = api(cluster, "queries")[0]
    assert (newest["sql"], newest["state"], newest["rows"]) == (sql, "finished", 10)
    assert newest["id"] < 2 ** 53, "the page's JavaScript would round it"
    scan = next(each for each in api(cluster, f"queries/{newest['id']}")["plan"]["fragments"] if each["scans"])
    assert sum(task["rows_in"] for task in scan["tasks"]) == 1000


def test_metrics_count_queries(cluster):
    def samples():
        lines = [line for line in fetch(cluster, "/metrics").text.splitlines() if not line.startswith("#")]
        assert all(re.fullmatch(r'skein_\w+(\{\w+="[^"]*"\})? [\d.]+', line) for line in lines)
        return {name: float(value) for name, value in map(str.split, lines)}

    before = samples()
    cluster.rows("from t")
    after = samples()
    assert after["skein_queries_finished_total"] - before["skein_queries_finished_total"] == 1
    assert after["skein_result_rows_total"] - before["skein_result_rows_total"] == 1000
    assert after['skein_workers{state="up"}'] == 2 and after['skein_worker_up{worker="w1"}'] == 1


@pytest.mark.parametrize("method, path, status", [
    ("GET", "/", 200), ("HEAD", "/page.js", 200), ("GET", "/readyz?verbose", 200), ("GET", "/nowhere", 404),
    ("GET", "/api/queries/1", 404), ("GET", "/api/queries/" + "9" * 30, 404), ("POST", "/metrics", 405),
    ("GET", "/api/queries/1/cancel", 405),
])
def test_routes(cluster, method, path, status):
    response = fetch(cluster, path, method)
    assert response.status == status and "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_a_foreign_host_name_is_refused(cluster):
    statuses = {host: fetch(cluster, "/api/queries", headers={"Host": host}).status
                for host in ["localhost:8000", "[::1]:1", "other.example", "127.0.0.1.other.example"]}
    assert list(statuses.values()) == [200, 200, 403, 403]


def test_only_a_deliberate_request_cancels(cluster):
    with cluster.new_session() as session, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(session.rows, ENDLESS)
        [query] = wait_until(lambda: [q for q in api(cluster, "queries") if q["state"] == "running"], "a query")
        path = f"/api/queries/{query['id']}/cancel"
        refusals = [fetch(cluster, path, "POST", headers).status
                    for headers in [{}, {"X-Skein-Request": "1", "Sec-Fetch-Site": "cross-site"}]]
        state = api(cluster, f"queries/{query['id']}")["state"]
        assert fetch(cluster, path, "POST", {"X-Skein-Request": "1"}).status == 200
        assert (refusals, state) == ([403, 403], "running")
        with pytest.raises(psycopg.errors.QueryCanceled):
            answer.result()
    assert fetch(cluster, path, "POST", {"X-Skein-Request": "1"}).status == 404


def test_the_port_has_the_users_and_the_certificate_of_the_sql_port(tmp_path):
    certificate, key, state = tmp_path / "server.crt", tmp_path / "server.key", tmp_path / "state"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    subprocess.run([BINARY, "user", "add", "test", "--state", state], input="paſs:word\n".encode(), check=True)
    tls = ssl.create_default_context(cafile=certificate)
    tls.set_alpn_protocols(["h2", "http/1.1"])
    flags = ["--state", state, "--tls-cert", certificate, "--tls-key", key]
    with Cluster([], coordinator_flags=flags, conninfo="password=pass:word") as guarded:
        def status(path, credentials=None):
            return fetch(guarded, path, headers=basic(credentials) if credentials else {}, tls=tls).status

        for path in ["/", "/api/queries", "/metrics"]:
            attempts = [None, "test:wrong", "other:pass:word", "test", "test:pass:word",
                        "test:paſs:word"]  # SASLprep makes the last two one
            assert [status(path, each) for each in attempts] == [401, 401, 401, 401, 200, 200]
        assert (status("/healthz"), status("/readyz")) == (200, 503)


def test_an_unguarded_page_stays_on_loopback():
    command = [BINARY, "coordinator", "--listen=127.0.0.1:0", "--cluster=127.0.0.1:0", "--http=0.0.0.0:0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "status page" in done.stderr and "--allow-insecure-network" in done.stderr
