"""SeaweedFS's Iceberg REST catalog, behind a gate that adds OAuth2, vended credentials, pages and faults."""
import http.client
import json
import threading
import uuid
from urllib.parse import parse_qs, urlsplit

import psycopg
import pytest

from harness import Cluster
from harness.lake import holds, refused, run_writer
from harness.oracle import Oracle, literal
from harness.store import ACCESS_KEY, SECRET_KEY
from harness.store_proxy import Reply, Service

pytestmark = pytest.mark.full

CLIENT_SECRET = "s3cr&t=+ ü"
TYPES = """select range as id, range::tinyint as small, range::hugeint * 1000000000000000000000 as huge,
    range / 4 as real,
    if(range = 3, 'nan', range::varchar)::float as single, range % 2 = 0 as flag,
    (range / 8 - 5)::decimal(20, 3) as money,
    if(range % 5 > 0, repeat('é', range * 3), null) as "Text ""x", encode(range::varchar) as bytes,
    date '1969-12-20' + range::int as day,
    time '01:02:03' as clock, timestamp '1969-12-31 20:00:00' + to_hours(range) as moment,
    timestamptz '2024-01-01 00:00:00+00' + to_microseconds(range) as zoned,
    {'a': range, 'b': [{'c': 'x'}, null]} as nested, map {'k': [range]} as pairs from range(60)"""


def reply(content, status=200):
    return Reply(status, json.dumps(content).encode())


class Gate(Service):
    """`on_commit` gets a function that passes the commit on, and returns what the client is to be told."""

    def __init__(self, store):
        super().__init__(self.admit)
        self.store, self.tokens, self.on_commit = store, set(), lambda forward: forward()

    def forward(self, method, path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.store.catalog_port, timeout=60)
        connection.request(method, path, body, {"Content-Type": "application/json"})
        answer = connection.getresponse()
        return Reply(answer.status, answer.read())

    def admit(self, request):
        path, query = urlsplit(request.path).path, parse_qs(urlsplit(request.path).query)
        if path == "/v1/oauth/tokens":
            form = parse_qs(request.body.decode())
            if form != {"grant_type": ["client_credentials"], "client_id": ["me"], "client_secret": [CLIENT_SECRET],
                        "scope": ["catalog"]}:
                return reply({"error": "invalid_client"}, 401)
            self.tokens.add(token := uuid.uuid4().hex)
            return reply({"access_token": token, "token_type": "bearer", "expires_in": 3600})
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return reply({"error": {"message": "expired", "code": 401}}, 401)
        if path == "/v1/config":
            return reply({"defaults": {}, "overrides": {"prefix": query["warehouse"][0]}})
        if request.method == "POST" and "/tables/" in path.removeprefix("/v1/tables"):
            return self.on_commit(lambda: self.forward("POST", path, request.body))
        parent = f"?parent={query['parent'][0]}" if "parent" in query else ""
        answer = self.forward(request.method, path + parent, request.body)
        if answer.status != 200:
            return answer
        content, page = json.loads(answer.body), int(query.get("pageToken", [0])[0])
        for key in content.keys() & {"namespaces", "identifiers"}:
            content = {key: content[key][page:page + 2], "next-page-token": str(page + 2) if content[key][page + 2:]
                       else None}
        if "metadata" in content and request.headers["X-Iceberg-Access-Delegation"] == "vended-credentials":
            keys = {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY}
            content |= {"config": {"s3.endpoint": self.store.endpoint, "s3.path-style-access": "true",
                                   "s3.region": self.store.region},
                        "storage-credentials": [{"prefix": "s3://", "config": keys}]}
        return reply(content)


def catalog_cluster(gate, secret=CLIENT_SECRET, workers=3):
    """No process has keys of its own for the store."""
    cluster = Cluster([None] * workers, ["--iceberg-catalog", f"{gate.endpoint}?warehouse=tables"],
                      environment={"SKEIN_ICEBERG_CREDENTIAL": f"me:{secret}"})
    cluster.oracle = Oracle()
    return cluster


@pytest.fixture(scope="module")
def gate(seaweedfs):
    seaweedfs.shell("s3tables.bucket -create -name tables -account 000000000000")
    # The first object of a bucket waits for its volumes, which can take longer than a client does.
    seaweedfs.put("s3://tables/warm/up/data/first.parquet", "x" * 100000)
    with Gate(seaweedfs) as server:
        yield server


@pytest.fixture(scope="module")
def cluster(gate):
    with catalog_cluster(gate) as cluster:
        yield cluster
        assert not any(secret in cluster.logs(10000) for secret in (SECRET_KEY, CLIENT_SECRET, *gate.tokens))


@pytest.fixture
def space(gate):
    name = "n" + uuid.uuid4().hex[:8]
    assert gate.forward("POST", "/v1/tables/namespaces", json.dumps({"namespace": [name]})).status == 200
    yield name
    gate.on_commit = lambda forward: forward()


def pyiceberg(gate, script):
    return run_writer("pyiceberg", "iceberg_client.py", gate.store.catalog, script, variables=gate.store.environment)


def test_tables_that_pyiceberg_made(cluster, gate, space):
    pyiceberg(gate, f"""
for name in "abc":
    rows = pa.table({{"id": [1, 2, 3], "name": [name] * 3}})
    table = catalog.create_table(("{space}", name), rows.schema)
    table.append(rows)
table.delete("id = 2")""")
    assert cluster.rows(f"from {space}.c order by id") == [(1, "c"), (3, "c")]
    gate.tokens.clear()
    assert cluster.value(f"select count(*) from {space}.a, {space}.b") == 9
    listed = f"select table_name, column_name from information_schema.columns where table_schema = '{space}'"
    assert sorted(cluster.rows(listed)) == [(table, column) for table in "abc" for column in ("id", "name")]
    assert SECRET_KEY not in json.dumps(cluster.explain(f"from {space}.a", analyze=True))
    gate.forward("DELETE", f"/v1/tables/namespaces/{space}/tables/a")
    assert refused(cluster, f"from {space}.a", "does not exist").sqlstate == "42P01"


def test_a_wrong_secret_is_named_as_the_cause(gate):
    with catalog_cluster(gate, "wrong", workers=1) as cluster:
        refused(cluster, "from sales.orders", "OAuth2 server answered 401: invalid_client")


def test_pyiceberg_reads_what_skein_wrote(cluster, gate, space, tmp_path):
    assert cluster.session.execute(f"create table {space}.t as {TYPES} where range < 40").command_tuples == 40
    assert cluster.session.execute(f"insert into {space}.t {TYPES} where range >= 40").command_tuples == 20
    expected = f"select * replace (small::int as small, huge::decimal(38, 0) as huge) from ({TYPES})"
    holds(cluster, f"{space}.t", expected)
    conditions = ["id >= 0", "money < -4.500", "day = '1969-12-31'", "real <= 0", "single < 2",
                  "moment > '1970-01-02T00:00:00'"]
    pyiceberg(gate, f"""
table = catalog.load_table("{space}.t")
assert table.current_snapshot().summary["total-records"] == "60"
for number, condition in enumerate({conditions}):
    pq.write_table(table.scan(condition).to_arrow(), f"{tmp_path}/{{number}}.parquet")
assert len(table.scan("id = 41").plan_files()) == 1
table.append(table.scan("id = 1").to_arrow())""")
    for number, condition in enumerate(conditions):
        read = f"from {literal(tmp_path / f'{number}.parquet')}"
        rows = cluster.oracle.query(f"from ({expected}) where {condition} order by id").rows
        assert rows and str(cluster.oracle.query(f"{read} order by id").rows) == str(rows)
    assert cluster.value(f"select count(*) from {space}.t") == 61


def test_rows_go_to_the_partitions_that_pyiceberg_expects(cluster, gate, space):
    specs = [[("n", "bucket[3]"), ("s", "truncate[2]")], [("s", "bucket[5]"), ("d", "month")],
             [("t", "hour"), ("n", "truncate[10]")],
             [("d", "bucket[2]"), ("m", "truncate[50]")], [("t", "bucket[2]"), ("d", "identity")],
             [("t", "day"), ("m", "identity")],
             [("t", "year"), ("s", "identity")]]
    pyiceberg(gate, f"""
from pyiceberg.transforms import parse_transform
schema = pa.schema([("n", pa.int32()), ("s", pa.string()), ("d", pa.date32()),
                    ("t", pa.timestamp("us", "UTC")), ("m", pa.decimal128(9, 2))])
for number, spec in enumerate({specs}):
    with catalog.create_table(f"{space}.t{{number}}", schema).update_spec() as update:
        for source, transform in spec:
            update.add_field(source, parse_transform(transform), "by_" + source)""")
    rows = """select (i * 7 - 20)::int as n, ['éèa', 'éèb', 'é', '', null][i % 5 + 1] as s,
        date '1969-12-31' + (i % 3)::int as d,
        timestamptz '1969-12-31 23:30:00+00' + to_minutes(i % 4 * 20) as t,
        (i % 3 * 0.4 - 0.5)::decimal(9, 2) as m from range(12) r(i)
        union all select null, null, null, null, null"""
    for number in range(len(specs)):
        cluster.rows(f"insert into {space}.t{number} {rows}")
        holds(cluster, f"{space}.t{number}", rows, "from {} where n = 1 or s = 'é' or t < '1970-01-01' and m < 0")
    pyiceberg(gate, f"""
for number in range({len(specs)}):
    table, seen = catalog.load_table(f"{space}.t{{number}}"), 0
    for task in table.scan().plan_files():
        for row in pq.read_table(table.io.new_input(task.file.file_path).open()).to_pylist():
            seen += 1
            for position, part in enumerate(table.spec().fields):
                source = table.schema().find_field(part.source_id)
                value = part.transform.transform(source.field_type)(row[source.name])
                value = value.toordinal() - 719163 if hasattr(value, "toordinal") else value
                assert value == task.file.partition[position], (part, row, task.file.partition)
    assert seen == 13 and table.scan("n = 1 and s = '' and d = '1969-12-31'").to_arrow().num_rows == 1""")


def test_statements(cluster, space):
    table = f"{space}.t"
    cluster.rows(f"create table {table} (id int not null, region text) partition by (region)")
    assert cluster.rows(f"from {table}") == []
    with cluster.connect() as connection:
        connection.execute(f"insert into {table} values (%s, %s), (2, default)", [1, "eu"])
    cluster.rows(f"insert into {table} (id) select id + 10 from {table}")
    cluster.rows(f"insert into {table} from {table} where false")
    cluster.rows(f"create table if not exists {table} as select 1")
    refused(cluster, f"insert into {table} values (3, 'us'), (null, 'us')", '"id" violates not-null')
    assert refused(cluster, f"create table {table} as select 1", "already exists").sqlstate == "42P07"
    refused(cluster, f"create or replace table {table} as select 1", "OR REPLACE is not supported")
    refused(cluster, f"create table {space}.u as select interval 1 day as i", 'column "i" has the type INTERVAL')
    refused(cluster, f"create table {space}.u as select error('midway') as e from {table}", "midway")
    refused(cluster, f"from {space}.u", "does not exist")
    refused(cluster, f"delete from {table}", "not written by Skein")
    with cluster.connect(autocommit=False) as connection, pytest.raises(psycopg.errors.ActiveSqlTransaction):
        connection.execute(f"insert into {table} values (4, 'us')")
    assert cluster.rows(f"from {table} order by id") == [(1, "eu"), (2, None), (11, None), (12, None)]
    cluster.rows(f"drop table {table}")
    cluster.rows(f"drop table if exists {table}")
    refused(cluster, f"from {table}", "does not exist")


def test_writers_that_collide_all_commit(cluster, gate, space):
    cluster.rows(f"create table {space}.t (id int)")
    together, alone, statuses = threading.Barrier(4), threading.Lock(), []

    def collide(forward):
        if len(statuses) == 0:
            together.wait(60)
        with alone:
            statuses.append((answer := forward()).status)
        return answer

    def insert(id):
        with cluster.new_session() as session:
            session.execute(f"insert into {space}.t values ({id})")

    gate.on_commit = collide
    threads = [threading.Thread(target=insert, args=(id,)) for id in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert statuses.count(409) >= 3
    assert cluster.rows(f"from {space}.t order by id") == [(id,) for id in range(4)]


@pytest.mark.parametrize("landed", [True, False])
def test_a_commit_whose_answer_is_lost_counts_once(cluster, gate, space, landed):
    def lose(forward):
        gate.on_commit = lambda forward: forward()
        assert not landed or forward().status == 200
        return Reply(504)

    for statement in (f"create table {space}.t as select 1 as id", f"insert into {space}.t values (2)"):
        gate.on_commit = lose
        cluster.rows(statement)
    assert cluster.rows(f"from {space}.t order by id") == [(1,), (2,)]


def test_a_refused_commit_leaves_no_data_files(cluster, gate, space):
    cluster.rows(f"create table {space}.t (id int)")
    gate.on_commit = lambda forward: reply({"error": {"message": "read only"}}, 403)
    refused(cluster, f"insert into {space}.t values (1)", "answered 403: read only")
    assert not [url for url in gate.store.urls(f"s3://tables/{space}/t") if url.endswith(".parquet")]
