"""Sessions: the protocol, settings, transactions, cursors, COPY, cancelling, and bad input."""
import struct
import threading

import psutil
import psycopg
import pytest
from psycopg.pq import TransactionStatus

from harness import Cluster, Dataset, wait_until
from harness.wire import SYNC, Wire, bind, describe, execute, frame, kinds, parse, query, sqlstates, startup

ENDLESS = "select count(*) from t a, t b, t c, t d where hash(a.a + b.a, c.a + d.a) = 1"
ENDLESS_CONSTANT = "with recursive r(n) as (select 1::bigint union all select n + 1 from r) select max(n) from r"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("protocol"), workers=2)
    data.add("t", "select i::int as a, 'v' || i as s, date '2020-01-01' + i::int as d from range(5000) r(i)")
    with Cluster(data) as running:
        yield running


@pytest.fixture
def connection(cluster):
    with cluster.connect() as opened:
        yield opened


@pytest.fixture
def wire(cluster):
    with Wire(cluster.port) as opened:
        yield opened


def value(connection, sql, *parameters):
    return connection.execute(sql, parameters or None).fetchone()[0]


def failure(connection, sql, *parameters):
    with pytest.raises(psycopg.Error) as caught:
        connection.execute(sql, parameters or None)
    return caught.value.diag


def running(cluster):
    return cluster.value("select count(*) from skein.queries where state in ('queued', 'running')")


def test_a_script_stops_at_its_first_error(wire):
    assert kinds(wire.ask(query(" ; -- nothing"))) == "IZ"
    script = "select ';' /* ; /* ; */ */; select $x$;$x$, e'\\';' as \";\"; select nope; select 3"
    assert kinds(wire.ask(query(script))) == "TDCTDCEZ"


@pytest.mark.parametrize("sql, sqlstate, place", [
    ("select 'é'; select 'ü', nope from t", "42703", "nope"),
    ("explain select a from t where a = = 1", "42601", "= 1"),
    ("select * from public.t join missing using (a)", "42P01", "missing"),
    ("copy (select nope from t) to stdout", "42703", "nope"),
    ("create view v as select nope from t", "42703", "nope"),
    ("explain (format yaml) select 1", "42601", "format"),
    ("select $1", "42P02", "$1"),
])
def test_errors_point_at_their_place(connection, sql, sqlstate, place):
    error = failure(connection, sql)
    assert (error.sqlstate, int(error.statement_position)) == (sqlstate, sql.index(place) + 1)


def test_a_position_ignores_the_length_of_parameters(connection):
    error = failure(connection, "select %s, nope from t", "a long value" * 9)
    assert int(error.statement_position) == len("select $1, n")


@pytest.mark.parametrize("sql, sqlstate", [
    ("update t set a = 1", "42501"), ("delete from t", "42501"), ("truncate t", "42501"),
    ("copy t from stdin", "42501"),
    ("create table e (a int unique)", "0A000"), ("create sequence s", "0A000"),
    ("attach ':memory:' as m", "42501"), ("load json", "42501"), ("install json", "42501"),
    ("pragma threads = 1", "42501"), ("call pragma_version()", "42501"), ("export database 'out'", "42501"),
    ("copy t to 'out.csv'", "42501"), ("copy t from 'in.csv'", "42501"), ("explain analyze delete from t", "0A000"),
    ("set threads = 1", "42704"), ("set global enable_external_access = true", "42704"), ("reset threads", "42704"),
])
def test_refusals_say_what_to_do(connection, sql, sqlstate):
    error = failure(connection, sql)
    assert error.sqlstate == sqlstate and error.message_hint
    assert value(connection, "select count(*) from t") == 5000


def test_settings(cluster):
    with cluster.connect(options=r"-c skein.partitions=3 --statement-timeout=9min -capplication_name=a\ b") as c:
        assert [value(c, f"show {name}") for name in ("skein.partitions", "statement_timeout")] == ["3", "9min"]
        assert c.info.parameter_status("application_name") == "a b"
        c.execute("set skein.partitions to 16; set session SKEIN.broadcast_threshold = 2MB")
        assert value(c, "select current_setting('skein.partitions')") == "16"
        assert ("skein.broadcast_threshold", "2MB") in [row[:2] for row in c.execute("show all")]
        assert failure(c, "set skein.partitions = -1").sqlstate == "22023"
        assert failure(c, "set client_encoding = 'latin1'").sqlstate == "22023"
        assert failure(c, "set standard_conforming_strings = off").sqlstate == "55P02"
        c.execute("reset skein.partitions")
        assert value(c, "show skein.partitions") == "3"
        c.execute("discard all")
        assert value(c, "show skein.broadcast_threshold") == "32MB"
    for options in ("-c threads=1", "-c TimeZone=Mars/Olympus", "nonsense"):
        with pytest.raises(psycopg.OperationalError, match="threads|Mars|nonsense"):
            cluster.connect(options=options)


def test_the_time_zone_reaches_the_workers(connection):
    connection.execute("set time zone 'Asia/Kolkata'")
    assert failure(connection, "set timezone = 'Mars/Olympus'").sqlstate == "22023"
    assert connection.info.parameter_status("TimeZone") == "Asia/Kolkata"
    assert value(connection, "select min(to_timestamp(a)::text) from t") == "1970-01-01 05:30:00+05:30"
    assert value(connection, "select to_timestamp(0)").isoformat() == "1970-01-01T05:30:00+05:30"


def test_transactions_undo_settings(connection):
    def partitions_after(sql):
        connection.execute(sql)
        return value(connection, "show skein.partitions")

    assert partitions_after("begin; set skein.partitions = 1; savepoint s; set skein.partitions = 2") == "2"
    failure(connection, "select nope")
    assert connection.info.transaction_status == TransactionStatus.INERROR
    assert failure(connection, "select 1").sqlstate == "25P02"
    assert partitions_after("rollback to s") == "1"
    assert partitions_after("release s; set local skein.partitions = 3") == "3"
    assert partitions_after("commit") == "1"
    assert partitions_after("begin; set skein.partitions = 4; rollback") == "1"
    assert failure(connection, "begin read only; drop view if exists v").sqlstate == "25006"
    assert connection.execute("commit").statusmessage == "ROLLBACK"
    assert connection.info.transaction_status == TransactionStatus.IDLE


def test_without_transactions_rollback_says_that_a_write_stays(connection):
    notices = []
    connection.add_notice_handler(lambda notice: notices.append((notice.severity, notice.message_primary)))
    connection.execute("set skein.transactions = off; begin; "
                       "create table kept (x, y) as select a, s from t where a < 3")
    assert connection.execute("insert into kept (y) values (%s), ('b')", ["it's"]).rowcount == 2
    connection.execute("rollback")
    assert [(level, "did not undo" in text) for level, text in notices] == [("WARNING", True)]
    assert connection.execute("select y from kept where x is null order by y").fetchall() == [("b",), ("it's",)]
    assert failure(connection, "insert into kept values (1)").sqlstate == "42601"
    assert failure(connection, "insert into kept (z) values (1)").sqlstate == "42703"
    assert failure(connection, "insert into kept (x, x) values (1, 2)").sqlstate == "42701"
    connection.execute("create table if not exists kept as select 1")
    assert value(connection, "select count(*) from kept") == 5
    connection.execute("drop table public.kept")


def test_a_table_from_a_list_of_columns(connection):
    assert failure(connection, "create table typed (a int, A text)").sqlstate == "42701"
    assert failure(connection, "create table typed (a nonsense)").sqlstate == "42704"
    connection.execute('create table typed ("a b" decimal(9, 2), t timestamp with time zone, l int[])')
    connection.execute("insert into typed values (1.5, null, [1]), (2, '2020-01-01', [])")
    assert connection.execute('select sum("a b")::text, count(t), max(l) from typed').fetchall() == [("3.50", 1, [1])]
    connection.execute("drop table typed")


@pytest.mark.sanitize
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("source", ["t", "(select unnest(range(5000)) as a)"])
def test_cursors(cluster, connection, binary, source):
    with connection.transaction(), connection.cursor("Rows", binary=binary) as cursor:
        cursor.execute(f"select a from {source} where a >= %s order by a", [10])
        assert cursor.fetchmany(2) == [(10,), (11,)]
        cursor.scroll(4980)
        assert [a for a, in cursor] == list(range(4992, 5000))
    assert failure(connection, 'fetch "Rows"').sqlstate == "34000"


def test_which_cursors_outlive_their_transaction(connection):
    assert failure(connection, "declare c cursor for select 1").sqlstate == "25P01"
    connection.execute("begin; declare held cursor with hold for select a from t order by a; fetch held; commit")
    connection.execute("begin; declare lost cursor with hold for select 1; rollback")
    assert failure(connection, "fetch lost").sqlstate == "34000"
    assert failure(connection, "fetch prior from held").sqlstate == "0A000"
    assert connection.execute("fetch forward 2 in held").fetchall() == [(1,), (2,)]
    connection.execute("close all")
    assert failure(connection, "fetch held").sqlstate == "34000"


@pytest.mark.parametrize("options, expected", [
    ("(format csv, header)", 'x,"y,z",n\n"a""b,\t\n\\","",\n'),
    ("with csv delimiter as ';' null 'none' force quote *", '"a""b,\t\n\\";"";none\n'),
    ("", 'a"b,\\t\\n\\\\\t\t\\N\n'),
])
def test_copy(connection, options, expected):
    select = r"""select e'a"b,\t\n\\' as x, '' as "y,z", null as n from t where a = 1"""
    with connection.cursor().copy(f"copy ({select}) to stdout {options}") as copy:
        assert b"".join(copy).decode() == expected


def test_copy_of_a_table(cluster):
    lines = cluster.psql("-c", r"\copy t (s, a) to stdout csv").stdout.splitlines()
    assert sorted(lines) == sorted(f"v{a},{a}" for a in range(5000))


def test_explain_formats(connection):
    assert value(connection, "explain select * from t where a = %s", 1).startswith("FRAG")
    assert "FRAG" in "".join(line for line, in connection.execute("explain analyze (select 1)"))
    assert value(connection, "explain (analyze, format dot) select count(*) from t").startswith("digraph")


@pytest.mark.sanitize
def test_portals_suspend_and_interleave(wire):
    wire.ask(query("begin"))
    opening = [parse("select a from t where a < $1 order by a", "s"), bind(b"3", statement="s", portal="p"),
               bind(b"1", statement="s", portal="q")]
    assert kinds(wire.ask(*opening, execute("p", 2), execute("q"), SYNC)) == "122DDsDCZ"
    answers = wire.ask(execute("p", 2), SYNC)
    assert answers == [("D", b"\0\1\0\0\0\0012"), ("C", b"SELECT 1\0"), ("Z", b"T")]
    wire.ask(query("commit"))
    assert sqlstates(wire.ask(execute("p"), SYNC)) == ["34000"]


def test_an_error_skips_to_sync(wire):
    good, bad = [parse("select 1"), bind(), execute()], [parse("select nope"), bind(), execute()]
    assert kinds(wire.ask(*good, *bad, *good, SYNC, *good, SYNC)) == "12DC12EZ"
    assert kinds(wire.ask()) == "12DCZ"


def test_describe_infers_parameter_types(connection):
    link = connection.pgconn
    link.prepare(b"s", b"select s, a * $4 from t where a = any($1) and d > $2 and s like $3 and a <> $6 limit $5")
    described = link.describe_prepared(b"s")
    assert [described.param_type(i) for i in range(6)] == [1007, 1082, 25, 23, 20, 23]
    assert [described.ftype(i) for i in range(2)] == [25, 23]
    values = [b"{7,8}", struct.pack("!i", 0), b"v%", b"3", struct.pack("!q", 9), struct.pack("!i", 8)]
    result = link.exec_prepared(b"s", values, [0, 1, 1, 0, 1, 1])
    assert (result.ntuples, result.get_value(0, 0), result.get_value(0, 1)) == (1, b"v7", b"21")
    link.prepare(b"bad", b"select $1::int, nope from t")
    assert link.describe_prepared(b"bad").error_field(ord("P")) == b"17"


def test_a_described_statement_may_not_change_its_types(wire):
    wire.ask(query("create view changing as select 1 as a"))
    assert kinds(wire.ask(parse("from changing", "s"), describe("S", "s"), SYNC)) == "1tTZ"
    wire.ask(query("create or replace view changing as select 1.5::float as a"))
    assert sqlstates(wire.ask(bind(statement="s", results=(1,)), execute(), SYNC)) == ["0A000"]
    wire.ask(query("drop view changing"))


@pytest.mark.sanitize
@pytest.mark.parametrize("messages, sqlstate", [
    ([frame("P", b"no terminator")], "08P01"),
    ([frame("P", b"\0select '\xff'\0\0\0")], "08P01"),
    ([frame("D", b"X\0")], "08P01"),
    ([parse("select 1; select 2")], "42601"),
    ([parse("select 1", "s"), parse("select 1", "s")], "42P05"),
    ([bind(statement="absent")], "26000"),
    ([parse("select $1"), bind()], "08P01"),
    ([parse("select $1"), bind(b"a\0b")], "22021"),
    ([parse("select $1", types=(23,)), bind(b"\1", binary=True)], "22P03"),
    ([parse("select $1", types=(23,)), bind(b"1.5")], "22P02"),
    ([parse("select $1", types=(1007,)), bind(b"{1,")], "22P02"),
    ([parse("select $1, $1"), bind(b"x" * 600_000)], "54000"),
    ([parse("select 1"), bind(results=(0, 1)), execute()], "08P01"),
    ([parse("select '" + "x" * (1 << 20) + "'")], "54000"),
])
def test_bad_messages_fail_and_the_session_goes_on(wire, messages, sqlstate):
    assert sqlstates(wire.ask(*messages, SYNC)) == [sqlstate]
    assert kinds(wire.ask(query("select 1"))) == "TDCZ"


@pytest.mark.parametrize("login, data, sqlstate", [
    (True, frame("?"), "08P01"),
    (True, b"Q\0\0\0\3", "08P01"),
    (True, b"Q\x7f\0\0\0", "54000"),
    (False, b"GET / HTTP/1.1\r\n\r\n", "54000"),
    (False, startup(2 << 16, user="test"), "0A000"),
    (False, startup(database="skein"), "28000"),
])
def test_broken_framing_ends_the_session(cluster, login, data, sqlstate):
    with Wire(cluster.port, login) as wire:
        answers = wire.ask(data)
    assert (kinds(answers), sqlstates(answers)) == ("E", [sqlstate])


def test_a_newer_protocol_is_negotiated_down(cluster):
    with Wire(cluster.port, login=False) as wire:
        assert kinds(wire.ask(startup((3 << 16) + 2, user="test"))).startswith("vRS")


@pytest.mark.sanitize
@pytest.mark.parametrize("sql", [ENDLESS, ENDLESS_CONSTANT])
def test_statement_timeout(cluster, connection, sql):
    connection.execute("set statement_timeout = '150ms'")
    assert "statement timeout" in failure(connection, sql).message_primary
    wait_until(lambda: running(cluster) == 0, "the query to stop")


@pytest.mark.sanitize
@pytest.mark.parametrize("sql", [ENDLESS, ENDLESS_CONSTANT])
def test_cancel(cluster, connection, sql):
    canceller = threading.Thread(target=lambda: (wait_until(lambda: running(cluster), "a query"), connection.cancel()))
    canceller.start()
    assert failure(connection, sql).sqlstate == "57014"
    canceller.join()
    wait_until(lambda: running(cluster) == 0, "the query to stop")
    assert value(connection, "select 1") == 1


def test_a_cancel_needs_the_right_key(cluster, wire):
    process, secret = struct.unpack("!II", dict(wire.greeting)["K"])
    wire.socket.sendall(query(ENDLESS))
    wait_until(lambda: running(cluster), "the query to start")
    for key in (secret ^ 1, secret):
        assert running(cluster) == 1
        with Wire(cluster.port, login=False) as other:
            assert other.ask(frame("", struct.pack("!III", 80877102, process, key))) == []
    assert sqlstates(wire.ask()) == ["57014"]
    wait_until(lambda: running(cluster) == 0, "the query to stop")


@pytest.mark.sanitize
def test_a_slow_client_holds_the_query_back_and_leaving_stops_it(cluster):
    def rows_sent():
        return cluster.value("select rows from skein.queries where state = 'running'")

    coordinator = psutil.Process(cluster.coordinator.pid)
    with Wire(cluster.port) as wire:
        wire.ask(query("select repeat(a.s, 100), b.a from t a, t b"), until="D")
        before, counts = coordinator.memory_info().rss, []
        wait_until(lambda: counts.append(rows_sent()) or counts[-8:] == counts[-1:] * 8, "the rows to stop")
        assert counts[-1] < 200_000 and coordinator.memory_info().rss - before < 200 << 20
    wait_until(lambda: running(cluster) == 0, "the query to stop")


def test_a_large_constant_result_moves_to_the_workers(connection):
    rows = connection.execute("select unnest(range(20000)), repeat('x', 400)").fetchall()
    assert [row[0] for row in rows] == list(range(20000))
    assert "repeat('x', 400)" in value(connection, "select sql from skein.queries order by id desc limit 1")


@pytest.mark.parametrize("source", ["(select unnest(range(3000000)) as a)", "range(3000000) r(a)"])
def test_a_late_error_is_not_a_short_result(connection, source):
    sql = f"select repeat('x', 40), if(a < 2999000, a, error('late')) from {source} where a % 60 = 0"
    assert "late" in failure(connection, sql).message_primary


def test_the_skein_schema(cluster):
    assert cluster.rows("select rows, columns, list_sort(workers) from skein.tables where name = 't'") == [
        (5000, 3, ["w0", "w1"])]
    assert cluster.value("select sum(rows) from skein.splits where table_name = 't'") == 5000
    cluster.rows("drain worker w1")
    assert cluster.states() == {"w0": "up", "w1": "draining"}
    cluster.rows("resume worker 'w1'")
    assert cluster.states() == {"w0": "up", "w1": "up"}
    with pytest.raises(psycopg.Error, match="no-such.worker"):
        cluster.rows("forget worker no-such.worker")
