"""Runs queries on DuckDB, DataFusion, Trino or Spark for scripts/bench, under the Python that has that peer.

Each line of input is JSON: first the engine, its threads and its tables, then one query a line. Each
is answered by a line with the seconds and the row count, or the error. Servers stay on loopback.
"""
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import mock

Run = Callable[[str], int | None]
HEAP = "8g"


@contextlib.contextmanager
def duckdb(setup: dict[str, Any], scratch: Path) -> Iterator[Run]:
    from harness.oracle import Oracle, literal

    oracle = Oracle(setup["threads"])
    for table, files in setup["files"].items():
        oracle.execute(f"create view {table} as from read_parquet([{', '.join(map(literal, files))}])")
    yield oracle.execute


@contextlib.contextmanager
def httpfs(setup: dict[str, Any], scratch: Path) -> Iterator[Run]:
    """The DuckDB in setup["home"], since no httpfs for the version that Skein embeds is on conda-forge."""
    from harness import libduckdb
    from harness.oracle import Oracle, literal

    home = Path(setup["home"])
    with mock.patch.object(libduckdb, "library_path", lambda: home / "lib/libduckdb.so"):
        oracle = Oracle(setup["threads"], options={"allow_unsigned_extensions": "true"})
    [extension] = home.glob("duckdb/extensions/*/*/httpfs.duckdb_extension")
    secret = ", ".join(f"{name} {literal(value)}" for name, value in setup["secret"].items())
    oracle.execute(f"load {literal(extension)}; create secret (type s3, url_style 'path', use_ssl false, {secret});"
                   "set enable_http_metadata_cache = true")
    for table in setup["files"]:
        oracle.execute(f"create view {table} as from '{setup['url']}/{table}.parquet'")
    yield oracle.execute


@contextlib.contextmanager
def datafusion(setup: dict[str, Any], scratch: Path) -> Iterator[Run]:
    os.environ["TOKIO_WORKER_THREADS"] = str(setup["threads"])
    from datafusion import SessionConfig, SessionContext

    config = SessionConfig().with_target_partitions(setup["threads"]).set("datafusion.sql_parser.dialect", "duckdb")
    context = SessionContext(config)
    for table, files in setup["files"].items():
        (scratch / table).mkdir()
        for number, file in enumerate(files):
            (scratch / table / f"{number}.parquet").symlink_to(file)
        context.register_parquet(table, f"{scratch / table}/")
    yield lambda sql: sum(batch.num_rows for batch in context.sql(sql).collect())


def trino_files(scratch: Path, port: int) -> dict[str, list[str]]:
    return {
        "jvm.config": ["-server", f"-Xmx{HEAP}", "-XX:ReservedCodeCacheSize=512M", "-Djdk.attach.allowAttachSelf=true"],
        "node.properties": ["node.environment=bench", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1"],
        "config.properties": [
            f"http-server.http.port={port}",
            f"discovery.uri=http://127.0.0.1:{port}",
            f"plugin.dir={scratch}/plugins",
            "query.max-memory-per-node=5500MB",
            "query.max-execution-time=300s",
        ],
        "catalog/files.properties": [
            "connector.name=hive",
            "hive.metastore=file",
            f"hive.metastore.catalog.dir=file://{scratch}/metastore",
        ],
    }


def trino_dialect(sql: str) -> str:
    """Trino does not compare a date with a string, so each date in quotes becomes a date literal."""
    return re.sub(r"(?i)(?:\bdate\s+)?('\d{4}-\d{1,2}-\d{1,2}')", r"date \1", sql).strip().removesuffix(";")


@contextlib.contextmanager
def trino(setup: dict[str, Any], scratch: Path) -> Iterator[Run]:
    from trino.dbapi import connect
    from trino.exceptions import TrinoQueryError

    home = Path(sys.prefix, "opt/trino-server")
    (scratch / "etc/catalog").mkdir(parents=True)
    for name, lines in trino_files(scratch, setup["port"]).items():
        (scratch / "etc" / name).write_text("\n".join(lines) + "\n")
    (scratch / "plugins").mkdir()
    (scratch / "plugins/hive").symlink_to(home / "plugin/hive")
    launch = [str(home / "bin/launcher"), "run", f"--etc-dir={scratch}/etc", f"--data-dir={scratch}/var"]
    cursor = connect(host="127.0.0.1", port=setup["port"], user="bench", catalog="files", schema="tpc").cursor()

    def run(sql: str) -> int:
        return len(cursor.execute(trino_dialect(sql)).fetchall())

    def run_when_ready(sql: str) -> int:
        """For some seconds after its start, the server does not know itself as a node."""
        for _ in range(60):
            with contextlib.suppress(TrinoQueryError):
                return run(sql)
            time.sleep(1)
        return run(sql)

    log = scratch / "trino.log"
    with log.open("w") as output, subprocess.Popen(launch, stdout=output, stderr=output) as server:
        try:
            while "SERVER STARTED" not in log.read_text():
                if server.poll() is not None:
                    sys.exit(f"Trino did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            run("create schema tpc")
            for table, columns in setup["tables"].items():
                location = scratch / "tables" / table
                location.mkdir(parents=True)
                for number, file in enumerate(setup["files"][table]):
                    (location / f"{number}.parquet").symlink_to(file)
                storage = f"format = 'PARQUET', external_location = 'file://{location}'"
                run(f"create table {table} ({columns}) with ({storage})")
                run_when_ready(f"analyze {table}")
            yield run
        finally:
            server.terminate()


@contextlib.contextmanager
def spark(setup: dict[str, Any], scratch: Path) -> Iterator[Run]:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    from pyspark.sql import SparkSession

    options = {
        "spark.master": f"local[{setup['threads']}]",
        "spark.driver.memory": HEAP,
        "spark.local.dir": str(scratch),
        "spark.log.level": "OFF",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
        "spark.sql.shuffle.partitions": str(2 * setup["threads"]),
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with SparkSession.builder.config(map=options).getOrCreate() as session:
        for table, files in setup["files"].items():
            session.read.parquet(*files).createTempView(table)
        yield lambda sql: len(session.sql(sql).collect())


def main() -> None:
    # The engines print too, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    setup = json.loads(input())
    start = {peer.__name__: peer for peer in (duckdb, httpfs, datafusion, trino, spark)}[setup["engine"]]
    with tempfile.TemporaryDirectory(prefix="skein-peer-") as scratch, start(setup, Path(scratch)) as run:
        print("{}", file=replies)
        for line in sys.stdin:
            reply: dict[str, object]
            began = time.perf_counter()
            try:
                reply = {"rows": run(json.loads(line)), "seconds": time.perf_counter() - began}
            except Exception as error:
                reply = {"error": str(error)[:200]}
            print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    main()
