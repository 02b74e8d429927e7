"""skein.query_log: what it records, and for how long."""
import os
import re
import subprocess
import urllib.request
from pathlib import Path

import psycopg
import pytest
from psycopg.rows import namedtuple_row

from harness import BINARY, Cluster, Dataset, faults, wait_until, wire
from harness.postgres import Postgres

ENDLESS = "select count(*) from t, range(1000000000000) r(i) where hash(i, a) = 1"

pytestmark = pytest.mark.sanitize


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("log"), workers=2)
    data.add("t", "select i as a from range(1000) r(i)")
    with Cluster(data) as running:
        running.rows("create table kept (a bigint)")
        yield running


def logged(cluster, pid):
    with cluster.connect(row_factory=namedtuple_row) as connection:
        return connection.execute("select * from skein.query_log where pid = %s order by id", [pid]).fetchall()


def texts(cluster, pattern):
    return [sql for sql, in cluster.rows(f"select sql from skein.query_log where sql like '{pattern}' order by id")]


def total(cluster, name):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{cluster.http_port}/metrics", timeout=60) as reply:
        return int(re.search(rf"^skein_queries_{name}_total (\d+)", reply.read().decode(), re.M)[1])


def send(connection, sql, extended):
    link = connection.pgconn
    return link.exec_params(sql.encode(), []) if extended else link.exec_(sql.encode())


@pytest.mark.parametrize("extended", [False, True])
def test_each_statement_is_logged_once_as_it_was_sent(cluster, extended):
    statements = {
        "/* a tool's note */ SELECT a, current_user FROM t WHERE a < 3; -- žluť\n": (None, 3),
        "insert into kept select a from t": (None, 1000),
        "explain (format json) select a from t": (None, 1),
        "select '1:,2:,,'": (None, 1),
        "set skein.partitions = 3": (None, 0),
        "selec 1": ("42601", 0),
        "set": ("42601", 0),
        "select nothing from t": ("42703", 0),
        "insert into nowhere values (1)": ("42P01", 0),
        "select error('no ' || a) from t": ("22000", 0),
    }
    failed = total(cluster, "failed")
    with cluster.connect(application_name="tool") as connection:
        results = [send(connection, sql, extended) for sql in statements]
        rows = logged(cluster, connection.info.backend_pid)
    assert [(row.sql, (row.sqlstate is None, row.rows)) for row in rows] == [
        (sql, (state is None, count)) for sql, (state, count) in statements.items()]
    for row, result in zip(rows, results):
        told = [result.error_field(field) for field in (ord("C"), ord("M"))]
        assert [row.sqlstate, row.error] == [text and text.decode() for text in told]
        assert row.state == ("failed" if row.error else "finished") and row.elapsed_ms > 0
        assert (row.user_name, row.application_name, row.client_addr) == ("test", "tool", "127.0.0.1")
    assert total(cluster, "failed") - failed == 5
    listed = dict(cluster.rows("select id, sql from skein.queries"))
    assert [listed[row.id] for row in rows[:3]] == list(statements)[:3]


def test_a_script_gives_a_row_for_each_statement_that_it_reached(cluster):
    unreadable = "select 1; selec 2"
    with cluster.connect() as connection:
        for script in ["select 1;;\n -- why\n select no from t; select 3", unreadable, " ; "]:
            send(connection, script, extended=False)
        assert [(row.sql, row.state) for row in logged(cluster, connection.info.backend_pid)] == [
            ("select 1", "finished"), ("-- why\n select no from t", "failed"), (unreadable, "failed")]


def test_prepared_statements_cursors_and_copies(cluster):
    with cluster.connect() as connection:
        for limit in 2, 5:
            connection.execute("select a from t where a < %s", [limit], prepare=True)
        with connection.cursor().copy("copy kept from stdin") as copy:
            copy.write("1\n2\n")
        with connection.cursor().copy("copy (from t) to stdout") as copy:
            list(copy)
        for sql in "declare c cursor with hold for from t", "fetch 7 from c", "close c":
            connection.execute(sql)
        rows = logged(cluster, connection.info.backend_pid)
    assert [(row.sql, row.rows) for row in rows] == [
        ("select a from t where a < $1", 2), ("select a from t where a < $1", 5), ("copy kept from stdin", 2),
        ("copy (from t) to stdout", 1000), ("declare c cursor with hold for from t", 0), ("fetch 7 from c", 7),
        ("close c", 0)]
    listed = dict(cluster.rows("select id, sql from skein.queries"))
    assert all(listed[row.id] == row.sql for row in rows[:5])


def test_a_portal_is_one_statement_however_often_it_is_executed(cluster):
    with wire.Wire(cluster.port) as client:
        client.ask(wire.parse("from t -- in parts"), wire.bind(), wire.execute(limit=4), wire.execute(limit=4),
                   wire.SYNC)
        client.ask(wire.parse("drop table kept -- in parts"), wire.bind(), wire.SYNC)
        client.ask(wire.frame("Q", b"select '\xff' -- in parts\0"))
    assert cluster.rows("select sql, state, rows from skein.query_log where sql like '%-- in parts' order by id") == [
        ("from t -- in parts", "finished", 8), ("drop table kept -- in parts", "cancelled", 0),
        ("select '?' -- in parts", "failed", 0)]


def test_a_row_has_what_its_statement_used(cluster):
    with cluster.new_session(join_strategy="shuffle") as session:
        session.rows("select repeat('x', 100) from t join t u using (a)")
        row = logged(cluster, session.connection.info.backend_pid)[-1]
    assert row.bytes_returned == 1000 * (100 + 11) and row.bytes_exchanged > 2000 and row.cpu_ms > 0


def test_the_cpu_time_is_what_the_worker_used_on_all_of_its_threads(tmp_path):
    data = Dataset.create(tmp_path, workers=1)
    data.add("t", "select i as a from range(40000) r(i)")
    with Cluster(data, worker_flags=["--threads", 4]) as cluster:
        def worker_milliseconds():
            fields = Path(f"/proc/{cluster.workers[0].pid}/stat").read_text().split()
            return (int(fields[13]) + int(fields[14])) * 1000 / os.sysconf("SC_CLK_TCK")

        before = worker_milliseconds()
        cluster.rows("select max(md5(repeat(a::text, 1000))) from t")
        used = worker_milliseconds() - before
        assert cluster.value("select cpu_ms from skein.query_log where sql like 'select max%'") > 0.7 * used > 0


@pytest.mark.parametrize("ending", ["cancel", "leave"])
def test_a_stopped_statement_is_logged_and_counted_once(cluster, ending):
    before = total(cluster, "cancelled"), total(cluster, "failed")
    with cluster.connect() as connection:
        pid = connection.info.backend_pid
        connection.pgconn.send_query(ENDLESS.encode())
        wait_until(lambda: faults.queries(cluster, "running"), "the query to run")
        connection.cancel() if ending == "cancel" else connection.close()
        [row] = wait_until(lambda: logged(cluster, pid), "its row")
        connection.close()
    assert (row.sql, row.state) == (ENDLESS, "cancelled")
    assert (total(cluster, "cancelled"), total(cluster, "failed")) == (before[0] + 1, before[1])


def test_a_password_reaches_no_log(cluster):
    with cluster.connect() as connection:
        for extended in False, True:
            for sql in ["create user ada password 'hunter2' nonsense", "creat user ada password 'hunter2'",
                        "alter user nobody password hunter2", "select 1; create user ada password 'hunter2"]:
                send(connection, sql, extended)
        rows = logged(cluster, connection.info.backend_pid)
        shown = f"{rows} {cluster.rows('from pg_stat_activity')} {cluster.coordinator.log()}"
    assert sum("password '********'" in row.sql for row in rows) == 8 and "hunter2" not in shown


def test_the_log_outlasts_restarts_and_moves_with_the_state(tmp_path):
    with Postgres() as postgres, Cluster([]) as cluster:
        folder, url = cluster.directory / "state", f"postgresql://postgres@127.0.0.1:{postgres.port}/postgres"
        marks = [f"select 'mark', {i}, 'é'" for i in range(4)]

        def start_on(state):
            faults.set_flag(cluster.coordinator, "--state", state)
            cluster.coordinator.start()
            cluster.wait_for("the coordinator", lambda: cluster.value("select 1"))

        cluster.rows(marks[0])
        wait_until(lambda: any(marks[0].encode() in file.read_bytes() for file in folder.glob("query_log/*")),
                   "a write")
        cluster.coordinator.kill()
        start_on(folder)
        cluster.rows(marks[1])
        cluster.coordinator.stop()
        subprocess.run([BINARY, "move-state", "--state", folder, url], check=True)
        start_on(url)
        cluster.rows(marks[2])
        cluster.coordinator.stop()
        start_on(url)
        assert texts(cluster, "select ''mark%") == marks[:3]
        subprocess.run([BINARY, "backup", "--state", url, tmp_path / "backup"], check=True)
        cluster.coordinator.stop()
        start_on(tmp_path / "backup")
        cluster.rows(marks[3])
        assert texts(cluster, "select ''mark%") == marks


def test_the_oldest_statements_go_first():
    with Cluster([], coordinator_flags=["--query-log-size", "64kB"]) as cluster:
        sent = [f"set application_name = 'n{i}' /*{'x' * 1000}*/" for i in range(200)]
        for sql in sent:
            cluster.rows(sql)
        kept = texts(cluster, "set app%")
        assert 40 < len(kept) < 64 and kept == sent[-len(kept):]

        cluster.rows(f"select '{'é' * 50_000}'")
        assert texts(cluster, "select ''é%") == [f"select '{'é' * 8188}"]

        cluster.coordinator.command += ["--query-log-age", "1s"]
        faults.restart(cluster, cluster.coordinator)
        cluster.wait_for("old statements to go", lambda: not texts(cluster, "set app%"))


def test_statements_run_and_are_held_while_the_log_cannot_be_stored(tmp_path):
    obstacle = tmp_path / "query_log"
    obstacle.write_text("not a folder")
    with Cluster([], coordinator_flags=["--state", tmp_path]) as cluster:
        cluster.rows("select 'held'")
        wait_until(lambda: "the query log is held in memory" in cluster.coordinator.log(), "a warning")
        with pytest.raises(psycopg.Error, match="query_log"):
            cluster.rows("from skein.query_log")
        obstacle.unlink()
        assert texts(cluster, "select ''held%") == ["select 'held'"]


def test_without_a_state_the_log_is_in_memory(tmp_path):
    done = subprocess.run([BINARY, "local", tmp_path, "--workers=1", "--format=csv", "-c", "select 7 as a",
                           "-c", "select sql from skein.query_log where sql like 'select 7%'"],
                          capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines()[-2:] == ["sql", "select 7 as a"]


@pytest.mark.parametrize("flag", ["--query-log-size=1kB", "--query-log-age=30", "--query-log-age=0d"])
def test_a_limit_that_makes_no_sense_is_refused(flag):
    done = subprocess.run([BINARY, "coordinator", "--listen=127.0.0.1:0", "--cluster=127.0.0.1:0", "--http=off", flag],
                          capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and flag.split("=")[0] in done.stderr
