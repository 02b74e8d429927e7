"""Literals that the binder lifts out of the text must mean what they did in it."""
import psycopg
import pytest

from harness import Cluster, Dataset

MANY = range(2100)


def listed(form, *more):
    return ", ".join([*(form.format(i, i % 28 + 1) for i in MANY), *more])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("literals"), workers=2)
    data.add("t", """select nullif(i, 7)::int as k, (i % 100)::tinyint as tiny, i / 4 as f, (i / 4)::decimal(9, 2) as n,
                     if(i % 2 = 0, 's', 'S') || i as s, date '2020-01-01' + i::int as d from range(0, 6000, 7) r(i)""",
             "clustered")
    with Cluster(data) as cluster:
        yield cluster


@pytest.mark.full
@pytest.mark.parametrize("test, literals", [
    ("k in", listed("{}")), ("k not in", listed("-{}", "14")), ("k not in", listed("{}", "null")),
    ("tiny in", listed("{}", "3000000000")), ("k in", listed("{}.0", "21.5")), ("n in", listed("{}.25")),
    ("f in", listed("{}.5", "7")), ("f::float in", listed("{}.5")), ("s in", listed("'s{}'", "'it''s'", "''")),
    ("s collate nocase in", listed("'s{}'")), ("s in", listed("'s{}'", "'a\x1fS7'")), ("k in", listed("'{}'")),
    ("d in", listed("'2020-1-{1}'")), ("d in", listed("date '2020-01-{1}'")), ("k in", listed("{}", "tiny + 5000")),
    ("k in", listed("(CAST('{}' AS SMALLINT))")),
], ids=range(16))
def test_a_long_list(cluster, test, literals):
    cluster.check(f"select {test} ({literals}) as found, count(*) from t group by all")


@pytest.mark.parametrize("sql", [
    "select k from t where k in ({})",
    "select k in ({}) from t where k < 50",
    "select count(*), count(b.k) from t a left join t b on a.k = b.k and a.k + b.tiny in ({})",
    "select list_filter([k, k + 2000], lambda x: x in ({})) as kept from t",
    "select try(k in ({})) as found from t",
], ids=range(5))
def test_a_long_list_in_any_place(cluster, sql):
    cluster.check(sql.format(listed("{}")))


@pytest.mark.parametrize("rows", [
    listed("({0}, 's{0}')", "(null, null)", "(-3000000000, '')"),
    listed("(null, {}, true)", "(null, 0.125, false)"),
    listed("({}, date '2020-02-{}')", "(1 + 1, null)"),
], ids=range(3))
def test_many_rows(cluster, rows):
    cluster.check(f"select * from (values {rows}) v left join t on v.col0 = t.k")


def test_a_long_list_skips_splits(cluster):
    def rows_read(sql):
        return sum(task["rows_in"] for task in cluster.explain(sql, analyze=True)["fragments"][0]["tasks"])

    assert rows_read(f"select k from t where k in ({listed('{}')})") < rows_read("select k from t") * 0.6


def test_lookups_that_differ_only_in_their_values(cluster):
    for form in ["k = {}", "tiny >= {} and k < 99", "k > {0} and k > 20 and k <> {0}", "f = {}", "n < {} or s = 's14'"]:
        for value in 14, 21, -1, 300, 3000000000, "null", "'28'", "14.0", "(CAST('35' AS BIGINT))":
            cluster.check(f"select k, s from t where {form.format(value)} order by k limit 5")
    for value in "s14", "S21", "it''s", "":
        cluster.check(f"select k, s = '{value}' from t where s = '{value}'")
        cluster.check(f"select k from t where s collate nocase = '{value.upper()}'")
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        cluster.rows("select k, s from t where k = 'x' order by k limit 5")
    with pytest.raises(psycopg.Error):
        cluster.rows("select k, s from t where k = ($skein_0) order by k limit 5")
