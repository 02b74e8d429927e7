"""Tables that Trino wrote and changed. It is too large for CI, so these run only where the benchmarks' peers are."""
import json
import os
import urllib.request
from pathlib import Path

import pytest

from harness import Oracle, free_port, wait_until
from harness.lake import holds
from harness.process import Process
from harness.project import CACHE
from harness.store import ACCESS_KEY, SECRET_KEY
from harness.store_cluster import store_cluster

PEERS = Path(os.environ.get("SKEIN_PEERS", CACHE / "peers"))
HOME = PEERS / "opt/trino-server"
pytestmark = [pytest.mark.full, pytest.mark.skipif(not HOME.exists(), reason="needs Trino; see scripts/bench --help")]

COLUMNS = ("n as id, cast(n % 4 as integer) as k, 'v' || cast(n % 7 as varchar) as s, "
           "cast(n as decimal(12, 2)) as m, date '2024-01-30' + cast(n % 5 as integer) * interval '1' day as d")
# Trino and DuckDB both take these, each after its own CREATE TABLE.
CHANGES = [
    "insert into {t} select id + 1000, k, s, m, d from {t} where id % 3 = 0",
    "delete from {t} where id % 10 = 1",
    "update {t} set s = 'it''s', m = m + 1 where id between 100 and 140",
    "alter table {t} add column extra bigint",
    "insert into {t} values (5000, null, null, null, null, 7)",
    "alter table {t} rename column s to label",
    "merge into {t} t using (values (2), (3), (6000)) u(id) on t.id = u.id when matched and u.id = 2 then delete "
    "when matched then update set extra = 1 when not matched then insert (id, k) values (u.id, 9)",
    "alter table {t} drop column m",
    "alter table {t} add column m varchar",
    "delete from {t} where k = 2",
    "update {t} set m = label where id % 2 = 0",
]
TABLES = {
    "iceberg": "format_version = 2, partitioning = array['month(d)', 'bucket(id, 2)']",
    "delta": "partitioned_by = array['k'], column_mapping_mode = 'name', checkpoint_interval = 4",
}


def configure(root, port, store):
    s3 = [f"hive.s3.endpoint={store.endpoint}", "hive.s3.path-style-access=true", "hive.s3.ssl.enabled=false",
          f"hive.s3.aws-access-key={ACCESS_KEY}", f"hive.s3.aws-secret-key={SECRET_KEY}"]
    files = {
        "jvm.config": ["-Xmx2g", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true"],
        "node.properties": ["node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1"],
        "config.properties": [f"http-server.http.port={port}", f"discovery.uri=http://127.0.0.1:{port}",
                              f"plugin.dir={root}/plugins"],
        "catalog/iceberg.properties": ["connector.name=iceberg", "iceberg.catalog.type=testing_file_metastore",
                                       f"hive.metastore.catalog.dir=file://{root}/iceberg", *s3],
        "catalog/delta.properties": ["connector.name=delta_lake", "hive.metastore=file",
                                     f"hive.metastore.catalog.dir=file://{root}/delta",
                                     "delta.enable-non-concurrent-writes=true", *s3],
    }
    for folder in "etc/catalog", "plugins":
        (root / folder).mkdir(parents=True)
    for name, lines in files.items():
        (root / "etc" / name).write_text("\n".join(lines) + "\n")
    for plugin in "iceberg", "delta-lake":
        (root / "plugins" / plugin).symlink_to(HOME / "plugin" / plugin)


def error_of(port, sql):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    address, body = f"http://127.0.0.1:{port}/v1/statement", sql.encode()
    while address:
        with opener.open(urllib.request.Request(address, body, {"X-Trino-User": "test"}), timeout=120) as reply:
            page = json.load(reply)
        address, body = page.get("nextUri"), None
    return page.get("error", {}).get("message")


@pytest.fixture(scope="module")
def trino(tmp_path_factory, minio):
    root, port = tmp_path_factory.mktemp("trino"), free_port()
    configure(root, port, minio)
    command = [HOME / "bin/launcher", "run", f"--etc-dir={root}/etc", f"--data-dir={root}/var"]
    server = Process("trino", command, root / "log", {"PATH": f"{PEERS}/bin:{os.environ['PATH']}"})
    server.start()
    try:
        wait_until(lambda: server.died or "SERVER STARTED" in server.log(), "Trino to start", 600)
        assert server.running, server.log()[-3000:]
        yield port
    finally:
        server.kill()


@pytest.mark.parametrize("kind", TABLES)
def test_after_every_change(trino, minio, kind):
    url, name, oracle = minio.bucket(), f"{kind}.lake.t", Oracle()
    create = (f"create table {name} with (location = '{url}/{kind}', {TABLES[kind]}) as "
              f"select {COLUMNS} from unnest(sequence(0, 999)) r(n)")
    # For some seconds after its start, the server does not know itself as a node.
    wait_until(lambda: not error_of(trino, f"create schema if not exists {kind}.lake") and not error_of(trino, create),
               "Trino to write a table", 120)
    oracle.execute(f"create table expected as select * replace (d::date as d) "
                   f"from (select {COLUMNS} from range(1000) r(n))")
    with (store_cluster(url, minio.environment, oracle, 1) as one,
          store_cluster(url, minio.environment, oracle, 3) as three):
        for change in CHANGES:
            assert not error_of(trino, change.format(t=name))
            oracle.execute(change.format(t="expected"))
            for cluster in one, three:
                holds(cluster, kind, "from expected")
                holds(cluster, kind, "from expected",
                      "select id from {} where d >= '2024-02-01' and id < 500 and k = 1")
