"""What passes through exchanges: every type, and exactly the rows of a fragment."""
import pytest

from harness import Cluster, Dataset

VALUES = [
    "k % 3 = 0",
    "(k % 100)::tinyint",
    "k::usmallint",
    "k::hugeint * -12345678901234567890123",
    "k::uhugeint",
    "k::float",
    "(k % 100)::decimal(4, 1)",
    "k::decimal(38, 10)",
    "date '2020-01-01' + k::int",
    "time '01:02:03' + to_seconds(k)",
    "to_timestamp(k)",
    "to_timestamp(k)::timestamp_ns",
    "to_months(k::int) + to_seconds(k)",
    "md5(k::varchar)::uuid",
    "repeat('é', k % 40)",
    "encode(k::varchar || chr(0))",
    "bin(k)::bit",
    "repeat('7', k % 50 + 1)::bignum",
    "json_object('a', k)",
    "if(k % 2 = 0, 'a', 'b')::enum('a', 'b')",
    "range(k % 7)",
    "[[repeat('x', k % 30), null], [], null]",
    "[[k, null, -k]::bigint[3]]",
    "{a: nullif(k, 3), b: {c: [k::varchar]}}",
    "map([k], [[k, null]])",
    "k::union(n bigint, s varchar)",
    "k::variant",
]

TOP_OPERATORS = {
    "scan": "select k, g from t",
    "filter": "select k, g from t where k % 7 = 0",
    "constants": "select 1 as k, null::int as g from t",
    "nothing": "select k, g from t where k::varchar = 'none'",
    "inner join": "select t.k, s.g from t join s on t.k = s.k",
    "left join": "select t.k, s.g from t left join s on t.k = s.k",
    "full join": "select t.k, s.g from t full join s on t.k = s.k",
    "semi join": "select k, g from t where k in (select k from s)",
    "anti join": "select k, g from t where not exists (from s where s.k = t.k)",
    "inequality join": "select t.k, s.g from t join s on t.k > s.k + 5900",
    "cross product": "select t.k, r.range as g from t, range(3) r",
    "grouping": "select g as k, count(*) as g from t group by 1",
    "grouping sets": "select g as k, count(*) as g from t group by rollup (1)",
    "global aggregate": "select max(k) as k, count(*) as g from t",
    "distinct": "select distinct k % 50 as k, g from t",
    "window": "select k, rank() over (partition by g order by k) as g from t",
    "qualify": "select k, g from t qualify row_number() over (partition by g order by k) < 3",
    "top rows": "select k, g from t order by k limit 10 offset 3",
    "sort": "select k, g from t order by k desc",
    "union all": "select k, g from t union all select k, g from s",
    "except": "select k, g from t except select k, g from s",
    "unnest": "select k, unnest(range(g)) as g from t",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("exchange"), workers=2)
    data.add("t", "select i as k, i % 10 as g from range(6000) r(i)")
    data.add("s", "select i * 9 as k, i % 4 as g from range(900) r(i)", "even")
    with Cluster(data, worker_flags=["--threads", 2]) as running:
        yield running


@pytest.mark.sanitize
@pytest.mark.parametrize("value", VALUES)
def test_a_type_crosses_an_exchange(cluster, value):
    sql = f"""with c as materialized (select k, case when k % 5 > 0 then {value} end as v from t)
              select a.k, a.v::varchar, b.v::varchar from c a join c b on a.k = b.k + 1"""
    cluster.check(sql, cte_mode="exchange", join_strategy="shuffle", partitions=3)


@pytest.mark.parametrize("operator", TOP_OPERATORS)
def test_the_writer_sees_exactly_the_rows_of_its_fragment(cluster, operator):
    sql = f"with c as materialized ({TOP_OPERATORS[operator]}) select * from c union all select * from c"
    for mode in ("exchange", "colocated"):
        cluster.check(sql, cte_mode=mode)


def test_the_fallback_can_feed_every_kind_of_output(cluster):
    """A PIVOT that takes its columns from a subquery cannot be distributed, and neither can a positional join."""
    cluster.check("pivot s on g in (select distinct g from s order by g) using sum(k)", fallback="allow")
    sql = "select count(*) as n, sum(s.k) as total from t positional join s"
    assert cluster.explain(sql, analyze=True, fallback="allow")["fallback"]
    cluster.session.execute(f"create table saved as {sql}", fallback="allow")
    assert cluster.rows("select n, total::bigint from saved") == [(6000, 9 * sum(range(900)))]
