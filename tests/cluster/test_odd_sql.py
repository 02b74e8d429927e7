"""SQL and files that DuckDB's own test suite has, and that once went wrong here."""
import pytest

from harness import Cluster, Dataset


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("odd"))
    data.add("pings", "select i as id, 1700000000000001 as micros from range(7) r(i)")
    data.add("pens", "select i as id, i % 3 as drawer, ['red', 'blue'][1 + i % 2] as ink, [i, 7] as parts "
                     "from range(30) r(i)")
    data.add("wells", "select i as id, ('POINT (' || i || ' 4)')::geometry as spot from range(2) r(i)")
    answers = data.folders[0] / "answers.parquet"
    data.oracle.execute(f"""copy (select i as id, union_value(score := i)::union(score bigint, remark text) as reply
                            from range(30) r(i)) to '{answers}'; create view answers as from '{answers}'""")
    with Cluster(data) as cluster:
        yield cluster


@pytest.mark.parametrize("sql", [
    "select count(*) from pings where micros = (select avg(micros) from pings)",
    "select count(*) from pens where list_contains(['red']::enum('red', 'blue')[], ink)",
    "select sum(id) from answers",
    "select sum(id) from wells",
    "select drawer, len(quantile_disc(id, []::double[])) + 1 as n from pens group by drawer",
    'with "a/b.csv" as (from pens) select count(*) from "a/b.csv"',
])
def test_a_query_that_is_distributed(cluster, sql):
    assert not cluster.check(sql).trivial


@pytest.mark.parametrize("sql, cause", [
    ("select column_name from (describe pivot pens on ink in (select ink from pens) using max(id) group by drawer)",
     "PIVOT without IN"),
    ("select sum(part) from pens p, unnest((select p.parts)) u(part)", "table function"),
    ("select id from pens where id::bit <> '0101'::bit", "BIT or BIGNUM"),
    ("select (id::bignum + 5::bignum)::text as n from pens", "BIT or BIGNUM"),
])
def test_a_query_that_falls_back_names_the_cause(cluster, sql, cause):
    assert not cluster.check(sql, fallback="allow").trivial
    assert cause in " ".join(cluster.session.notices)
