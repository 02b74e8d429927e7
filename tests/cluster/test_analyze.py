"""ANALYZE: what it finds, how long that lasts, and what the planner makes of it."""
import psycopg
import pytest

from harness import Cluster, Dataset, faults

pytestmark = pytest.mark.sanitize

FACTS = """select i as id, if(i % 10 < 7, 'hot', 'k' || i % 1000) as key, if(i % 4 = 0, null, i % 50)::int as small,
                  'c' || i % 5 as colour, 'p' || i % 2000 as part, [i] as list
           from range(40000) r(i)"""
STATS = "select attname, null_frac, n_distinct from pg_stats where tablename = '{}' order by 1"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("analyze"), workers=2)
    data.add("facts", FACTS)
    data.add("shades", "select 'c' || i % 5 as colour, i as shade from range(100) r(i)")
    data.add("parts", "select 'p' || i as part, 'maker ' || i as maker from range(2000) r(i)")
    with Cluster(data) as running:
        running.rows("analyze")
        yield running


def test_it_finds_nulls_distinct_counts_bounds_and_heavy_keys(cluster):
    found = {name: rest for name, *rest in cluster.rows(STATS.format("facts"))}
    assert found["small"] == [0.25, 50] and found["colour"] == [0, 5] and found["list"] == [0, 0]
    assert found["id"][1] == pytest.approx(-1, abs=0.2), "a share of the rows, as PostgreSQL has it"
    (keys, shares, bounds), = cluster.rows(
        "select a.most_common_vals, a.most_common_freqs, b.histogram_bounds from pg_stats a, pg_stats b "
        "where a.attname = 'key' and b.attname = 'id'")
    assert keys == '{"hot"}' and shares == [pytest.approx(0.7, abs=0.02)] and bounds == '{"0","39999"}'


@pytest.mark.parametrize("condition, rows", [
    ("key = 'hot'", 28000), ("key = 'k7'", 40), ("key in ('k7', 'k8', 'hot')", 28080), ("colour = 'c1'", 8000),
])
def test_a_filter_is_estimated_from_them(cluster, condition, rows):
    def estimate(**settings):
        return cluster.explain(f"select id from facts where {condition}", **settings)["fragments"][0]["estimated_rows"]

    assert cluster.value(f"select count(*) from facts where {condition}") == rows
    assert estimate() == pytest.approx(rows, rel=0.35)
    assert estimate(disabled_rules="table_statistics") != pytest.approx(rows, rel=0.35)


def test_the_join_that_discards_rows_goes_first(cluster):
    sql = ("select count(*), sum(shade) from facts join shades using (colour) join parts using (part) "
           "where maker in ('maker 7', 'maker 9') and shade >= 1")

    def rules(**settings):
        return {each["rule"] for each in cluster.explain(sql, analyze=True, **settings)["adaptations"]}

    assert not cluster.check(sql, small_query_rows=10).trivial
    assert "join_order" in rules(small_query_rows=10)
    assert "join_order" not in rules(small_query_rows=10, disabled_rules="analyzed_order,join_order")


def test_they_follow_transactions_restarts_and_their_table(cluster):
    cluster.rows("create table w as select small, colour from facts")
    cluster.rows("begin; analyze w; rollback")
    assert cluster.rows(STATS.format("w")) == []
    cluster.rows("analyze w (colour)")
    cluster.rows("vacuum (analyze) w (small)")
    cluster.rows("alter table w rename to renamed")
    faults.restart(cluster, cluster.coordinator)
    assert cluster.rows(STATS.format("renamed")) == [("colour", 0, 5), ("small", 0.25, 50)]
    cluster.rows("drop table renamed; create table renamed as select 1 as small")
    assert cluster.rows(STATS.format("renamed")) == []


def test_stale_statistics_change_no_answer(cluster):
    cluster.rows("create table s (a int); analyze s; insert into s values (1); analyze s")
    cluster.rows("insert into s select id from facts")
    assert cluster.value("select count(*) from s join facts on a = id where a > 1") == 39998


@pytest.mark.parametrize("sql, sqlstate", [("analyze missing", "42P01"), ("analyze facts (missing)", "42703")])
def test_a_wrong_name_is_an_error(cluster, sql, sqlstate):
    with pytest.raises(psycopg.Error, match="missing") as refusal:
        cluster.rows(sql)
    assert refusal.value.sqlstate == sqlstate


def test_only_a_reader_of_the_table_sees_them_and_only_its_owner_makes_them(cluster):
    cluster.rows("create user ada; grant select on shades to ada")
    with cluster.connect(user="ada") as ada:
        assert ada.execute("select distinct tablename from pg_stats").fetchall() == [("shades",)]
        for sql in "analyze shades", "analyze":
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                ada.execute(sql)
