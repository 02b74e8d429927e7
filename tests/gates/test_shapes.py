"""Every shape of SQL, on tables that lie apart, that overlap and that are replicated."""
import itertools

import psycopg
import pytest

from harness import Cluster, Dataset

from . import shapes

LAYOUTS = {
    "overlapping": {"t": ("uneven", [0, 1]), "s": ("ranges", [1, 2]), "d": ("even", None), "nothing": ("even", [2])},
    "apart": {"t": ("even", [0]), "s": ("even", [1]), "d": ("even", [2]), "nothing": ("even", None)},
    "replicated": {"t": ("clustered", None), "s": ("replicated", [0, 2]), "d": ("shared", None),
                   "nothing": ("shared", None)},
}
SHAPES = shapes.load("cte", "union", "join", "aggregate", "rows")


@pytest.fixture(scope="module", params=[
    "overlapping", pytest.param("apart", marks=pytest.mark.full), pytest.param("replicated", marks=pytest.mark.full),
])
def cluster(request, tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("shapes"))
    for name, (placement, holders) in LAYOUTS[request.param].items():
        data.add(name, f"{shapes.TABLES[name]} order by all", placement, holders)
    with Cluster(data) as running:
        yield running


def every_setting():
    for strategy, partitions, adaptive in itertools.product(["broadcast", "shuffle"], [1, 16], ["on", "off"]):
        yield {"join_strategy": strategy, "partitions": partitions, "adaptive": adaptive}
    yield {"adaptive": "on", "broadcast_threshold": "1kB"}
    yield {"adaptive": "off", "small_query_rows": 1000000}


@pytest.mark.parametrize("name", SHAPES)
def test_shape(cluster, name):
    for settings in every_setting():
        print(settings)
        cluster.check(SHAPES[name], **settings)


@pytest.mark.parametrize("adaptive", ["on", "off"])
@pytest.mark.parametrize("sql", [
    "select (select a from t where a in (0, 7)) as a",
    "select k, (select a from t where t.b % 10 = d.k) as a from d",
    "select count(*) from t where a > (select a from t where a = 0 union all select a from s where a = 7)",
])
def test_a_scalar_subquery_with_two_rows_fails(cluster, sql, adaptive):
    for strategy in "broadcast", "shuffle":
        with pytest.raises(psycopg.Error, match="More than one row"):
            cluster.rows(sql, join_strategy=strategy, adaptive=adaptive)


def test_the_time_zone_reaches_the_workers(cluster):
    sql = """select hour(to_timestamp(a * 4000)) as hour, min(to_timestamp(a * 4000)::date) as day,
                    max(epoch(day::timestamptz)) as midnight from t group by 1"""
    in_utc = cluster.check(sql)
    with cluster.new_session() as session:
        session.execute("set TimeZone = 'Asia/Kathmandu'")
        cluster.oracle.execute("set TimeZone = 'Asia/Kathmandu'")
        try:
            assert session.check(sql).rows != in_utc.rows
        finally:
            cluster.oracle.execute("set TimeZone = 'UTC'")
    cluster.check(sql)


def test_the_dialect_writes_every_shape_back_with_its_meaning(cluster):
    """A rewritten query is printed from its parse tree, so one call of initcap puts all of it through the printer."""
    for sql in SHAPES.values():
        result = cluster.session.execute(f"with unused as (select initcap('a')) select * from ({sql}\n)")
        plain = f"select * from ({sql}\n)"
        cluster.session.verify(plain, cluster.oracle.query(plain), result)
