"""Transactions: what each connection sees, what is undone, and what conflicts."""
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import wait_until
from writing import failure, files, start


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start(tmp_path_factory.mktemp("transactions")) as running:
        yield running


@pytest.fixture
def pair(cluster):
    cluster.rows("drop table if exists u; create or replace table t as select 1 as n")
    with cluster.new_session() as one, cluster.new_session() as other:
        yield one, other


def numbers(session, table="t"):
    return [n for n, in session.rows(f"select n from {table} order by n")]


@pytest.mark.sanitize
def test_changes_are_private_until_they_commit_together(pair):
    one, other = pair
    one.execute("begin; insert into t values (2); update t set n = n * 10; create table u as from t")
    assert numbers(one) == numbers(one, "u") == [10, 20]
    assert numbers(other) == [1] and failure(other, "from u").sqlstate == "42P01"
    one.execute("commit")
    assert numbers(other) == numbers(other, "u") == [10, 20]


def test_a_failed_rebuild_leaves_the_old_table(pair):
    one, _ = pair
    one.execute("begin; drop table t")
    failure(one, "create table t as select error('no') from numbers")
    assert failure(one, "select 1").sqlstate == "25P02"
    assert one.execute("commit").command_status == b"ROLLBACK"
    assert numbers(one) == [1]


def test_savepoints(pair):
    one, other = pair
    one.execute("begin; savepoint empty; delete from t; rollback to empty; insert into t values (2); savepoint a")
    one.execute("alter table t rename to u; savepoint b; truncate u")
    failure(one, "select nope")
    other.execute("insert into t values (9)")
    one.execute("rollback to a; insert into t values (3); commit")
    assert numbers(other) == [1, 2, 3, 9]


@pytest.mark.parametrize("script", ["drop table t; selct 1", "drop table t; select 1 / nope",
                                    "drop table t; commit; select from from"])
def test_a_query_string_is_parsed_whole_and_is_one_transaction(pair, script):
    failure(pair[0], script)
    assert numbers(pair[1]) == [1]


def test_a_pipeline_is_one_transaction_up_to_its_sync(cluster, pair):
    with cluster.connect() as connection, pytest.raises(psycopg.DataError):
        connection.cursor().executemany("insert into t values (%s)", [["2"], ["three"]])
    assert numbers(pair[0]) == [1]


def test_a_lost_connection_is_rolled_back_and_logged(cluster, pair):
    one, other = pair
    one.execute("begin; insert into t values (2)")
    one.close()
    wait_until(lambda: "uncommitted" in cluster.coordinator.log(), "the log to tell")
    assert numbers(other) == [1]


@pytest.mark.parametrize("mine, theirs, conflicts", [
    ("insert into t values (2)", "insert into t values (3)", False),
    ("update t set n = 2", "insert into t values (3)", False),
    ("update t set n = 2", "update t set n = 3", True),
    ("insert into t values (2)", "alter table t add column m int", True),
    ("alter table t alter n set not null", "insert into t values (null)", True),
    ("create or replace table t as from t", "insert into t values (3)", True),
    ("create table u (n int)", "create view u as select 1", True),
])
def test_conflicts(pair, mine, theirs, conflicts):
    one, other = pair
    one.execute(f"begin; {mine}")
    other.execute(theirs)
    if conflicts:
        assert failure(one, "commit").sqlstate == "40001"
    else:
        one.execute("commit")
        assert {2, 3} <= set(numbers(other))
    assert one.connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE
    other.execute("drop view u" if "view" in theirs else "select 1")


def test_lone_statements_that_conflict_are_run_again(cluster, pair):
    def count_up(_):
        with cluster.connect() as connection:
            for _ in range(4):
                connection.execute("update t set n = n + %s", [1])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(count_up, range(3)))
    assert numbers(pair[0]) == [13]


def test_repeatable_read_pins_and_read_committed_follows(pair):
    one, other = pair
    for level, expected in ("repeatable read", [1]), ("read committed", [3]):
        one.execute(f"begin isolation level {level}; from t")
        other.execute("update t set n = n + 1")
        assert numbers(one) == expected
        one.execute("commit")


def test_serializable_refuses_write_skew(pair):
    for session in pair:
        session.execute("begin isolation level serializable; select count(*) from t; insert into t values (2)")
    pair[0].execute("commit")
    assert failure(pair[1], "commit").sqlstate == "40001"


def test_read_only_and_read_write(pair):
    one, _ = pair
    one.execute("begin read only; reset all")
    assert failure(one, "delete from t").sqlstate == "25006"
    one.execute("rollback; set default_transaction_read_only = on")
    assert failure(one, "delete from t").sqlstate == "25006"
    one.execute("begin read write; delete from t; commit")
    assert numbers(one) == []


def test_without_transactions_each_write_takes_effect_at_once(pair):
    one, other = pair
    one.execute("set skein.transactions = off; begin; insert into t values (2)")
    assert numbers(other) == [1, 2]
    one.execute("rollback")
    assert "did not undo" in one.notices[0] and numbers(other) == [1, 2]


def test_many_small_inserts_make_few_files(cluster, pair):
    with cluster.connect(autocommit=False) as connection:
        connection.cursor().executemany("insert into t values (%s)", [[n] for n in range(2, 30)])
    assert numbers(pair[0]) == list(range(1, 30)) and len(files(cluster, "t")) == 2


def test_a_merge_of_files_gives_way_to_a_transaction(cluster, pair):
    one, other = pair
    other.execute("insert into t values (2)")
    one.execute("begin; delete from t where n = 1")
    other.execute("vacuum t")
    assert "skipping" in other.notices[0]
    one.execute("insert into t values (3); commit")
    other.execute("vacuum t")
    assert numbers(other) == [2, 3] and len(files(cluster, "t")) == 1
