"""Each rule that spreads a window or an aggregate: it applies to its shape, and keeps DuckDB's answer."""
import pytest

from harness import Cluster, Dataset

ROWS = """select i as id, nullif(hash(i, 1) % 4, 3)::int as g, nullif(hash(i, 2) % 50, 7)::bigint - 20 as a,
                 if(i % 9 = 0 or hash(i, 1) % 4 = 2, null, (hash(i, 3) % 100000)::int / 7 - 999) as f,
                 (nullif(hash(i, 4) % 9999, 5)::int / 100 - 30)::decimal(15, 2) as n, (i % 97)::smallint as small,
                 'a text past twelve bytes ' || nullif((hash(i, 5) % 30) ** 2 // 200, 1) as s,
                 1700000000000001 + (hash(i, 6) % 3)::int as micros
          from range(3000) r(i)"""

UNIQUE = "order by a desc nulls first, id"
WINDOWS = [
    f"row_number() over ({UNIQUE})", "rank() over (order by a), dense_rank() over (order by s desc)",
    "percent_rank() over (order by f), cume_dist() over (order by f)",
    f"ntile(7) over ({UNIQUE}), ntile(5000) over ({UNIQUE})",
    "sum(n) over (order by a), avg(micros) over (order by a), count(f) filter (a > 0) over (order by a)",
    f"min(n) over ({UNIQUE} rows between current row and unbounded following exclude current row)",
    "max(f) over (order by a groups between unbounded preceding and current row exclude ties), "
    "min(s) over (order by a)",
    f"lag(s) over ({UNIQUE}), lead(f, 900, a) over ({UNIQUE}), row_number() over ({UNIQUE}), rank() over ({UNIQUE})",
    f"median(a) over ({UNIQUE} rows between 5 preceding and 2 following), "
    f"sum(a) over ({UNIQUE} rows unbounded preceding)",
    f"list(s) over ({UNIQUE} rows between 1 following and 3 following)",
    f"sum(a) over (partition by g {UNIQUE}), lag(a, 2) over (partition by g {UNIQUE})",
    "dense_rank() over (partition by g order by a)",
    "sum(n) over (order by a range between 3 preceding and 1 following), rank() over (order by a)",
    "median(a) over (order by f desc nulls first range between 500 preceding and 100 preceding exclude ties)",
    "count(*) over (partition by g order by n range between 2.5 following and 40 following), "
    "max(id) over (partition by g order by n range 1 preceding)",
    "sum(a) over (order by timestamp '2024-01-01' + to_hours(id) range interval 1 month preceding)",
    "min(f) over (order by date '2024-01-01' + small desc range between interval 1 month preceding and current row)",
    "count(*) over (order by (small + 31)::tinyint range 20::tinyint preceding)",
]
AGGREGATES = {
    "quantiles": [
        "median(f), median(n), median(a), count(*)", "quantile_cont(n, 0.37), quantile_cont(micros, [0, 0.999, 1])",
        "quantile_disc(f, [0.1, 0.5]), quantile_disc(a, 0.95::double) filter (n > 0), quantile_disc(small, 0)",
    ],
    "value_counts": ["mode(s), histogram(s), histogram(a) filter (f > 9000)", "histogram(n), sum(a)"],
    "approximate_distinct": ["approx_count_distinct(s), approx_count_distinct(f), approx_count_distinct(id)"],
    "distinct_values": ["count(distinct s), sum(distinct a), avg(distinct n) filter (f > 0), max(f)"],
    "further_halves": [
        "arg_max(s, id), arg_min(f, id), arg_min_null(f, -id), first(s) filter (id = 2999)",
        "corr(f, a), covar_pop(f, a), covar_samp(f, a), corr(a, 0.1), regr_count(f, a), count_if(f > 0)",
        "regr_slope(f, a), regr_intercept(f, a), regr_r2(f, a), regr_r2(0.1, a), regr_intercept(a, 0.1)",
        "regr_sxx(f, a), regr_syy(f, a), regr_sxy(f, a), regr_avgx(f, a), regr_avgy(f, a), product(1 + a / 1e4)",
    ],
}
CLIMB = """select depth, count(*), sum(id) from (with recursive r as (select id, 0 as depth from t where {}
           union all select t.id, depth + 1 from t join r on {}) from r) group by all"""
REACH = """from (with recursive r as (select id // 2 as id, g from t where {}
           union select t.id, t.g from t join r on {}) from r)"""
CASES = [
    *(("window_ranges", f"select id, {calls} from t") for calls in WINDOWS),
    *((rule, sql) for rule, lists in AGGREGATES.items() for calls in lists
      for sql in (f"select {calls} from t", f"select g, {calls} from t where id > 5 group by g")),
    ("window_ranges", "select count(*) from (select id, lag(id) over (order by g) as before from t) "
                      "having count(distinct before) = count(*) - 1"),
    ("top_per_group", "select id from t qualify row_number() over (partition by s order by id) = 1"),
    ("window_totals", "select id, a / sum(a) over (), count(*) over (partition by g), median(n) over () from t"),
    ("recursion_rounds", CLIMB.format("id = 1", "t.id // 3 = r.id")),
    ("recursion_rounds", CLIMB.format("id < 2", "t.id = r.id + 70")),
    ("recursion_rounds", REACH.format("id = 1", "t.id // 3 = r.id or t.id = r.id // 2")),
    ("recursion_rounds", REACH.format("id < 9", "t.id = (r.id + 70) % 3000")),
    ("top_per_group", "select * from t qualify row_number() over (partition by g order by f desc, id) <= 3"),
    ("top_per_group", "select id from t qualify 3 > row_number() over (order by s nulls first, id)"),
    ("top_per_group", "select id from t qualify dense_rank() over (partition by g order by a) = 2"),
]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("rules"), workers=3)
    data.add("t", ROWS, "uneven")
    data.add("d", "select nullif(i % 6, 1)::int as k, 'n' || i % 4 as name, i as w from range(9) r(i)", "replicated")
    with Cluster(data, worker_flags=["--threads", 2]) as cluster:
        yield cluster


@pytest.mark.parametrize("rule, sql", [
    pytest.param(rule, sql, id=f"{rule} {number}", marks=pytest.mark.full if number % 5 else pytest.mark.sanitize)
    for number, (rule, sql) in enumerate(CASES)
])
def test_a_rule_changes_the_plan_and_not_the_answer(cluster, rule, sql):
    def shape(**settings):
        plan = cluster.explain(sql, analyze=True, **settings)
        return [(exchange["kind"], exchange["rows"]) for exchange in plan["exchanges"]]

    assert not cluster.check(sql).trivial
    cluster.check(sql, adaptive="off", join_strategy="shuffle", partitions=5)
    assert shape() != shape(disabled_rules=rule)


PEERS = [
    "rank() over w, dense_rank() over w, percent_rank() over w, cume_dist() over w from t window w as (order by a)",
    "sum(n) over w, avg(micros) over w, count(f) filter (id > 9) over w, max(s) over w "
    "from t window w as (order by small desc groups between 3 preceding and 1 preceding)",
    "count(*) over (partition by g order by a // 9 range between 1 following and 2 following) from t",
    "avg(f) over (order by a nulls first range between 5 preceding and current row exclude group) from t",
]
HOT = "partition by if(id % 5 > 0, {}, id // 20)"
EARLY = [
    "select d.name, count(*), sum(t.n), avg(t.micros), min(t.s), max(d.w) from t join d on t.g = d.k group by all",
    "select d.name, count(t.a), sum(t.f) filter (t.a > 0) from d left join t on t.g = d.k group by all",
    "select d.w, t.g, count(*), max(d.name) from t left join d on t.g = d.k and t.g < d.w group by all",
    "select count(t.id), avg(t.small) from t full join d on t.g = d.k",
    "select d.name, upper(d.name), d.name || '!', t.a, sum(n - n - n), sum((n + n) / 3) from t join d on t.g = d.k "
    "group by all",
]
TOTALS = [
    "select (select sum(n) from t where a < 5), (select avg(n) from t where a > 7), (select count(n) from t)",
    "select (select count(*) from t where a < -9 and g = 1), (select max(g) filter (a < 9) from t where a = 4)",
    "select sum(f), min(s) from t where s like '%1' "
    "union all select sum(f), max(s) from t where g is null and id < 9000",
    "select k from d where w < (select avg(a) + 9 from t where g = 1) "
    "or w = (select min(a) from t where a > 2 and g < 1)",
]
COSTED = [
    *(("shared_scan", sql) for sql in TOTALS),
    *(("window_peers", f"select id, {calls}") for calls in PEERS),
    *(("early_aggregate", sql) for sql in EARLY),
    ("window_skew", f"select id, sum(a) over w, lag(s) over w from t window w as ({HOT.format(7)} {UNIQUE})"),
    ("window_skew", f"select id, rank() over ({HOT.format('null')}, id % 10 = 0 order by n) from t"),
    ("group_bound", "select * from t qualify row_number() over (partition by g order by f desc nulls first, id) <= 3"),
    ("group_bound", "select id from t qualify rank() over (partition by g order by n) <= 5"),
    ("many_groups", "select id // 2 + a, count(distinct s), sum(n) from t group by all"),
]


@pytest.mark.parametrize("rule, sql", [
    pytest.param(rule, sql, id=f"{rule} {number}", marks=pytest.mark.full if number % 4 else pytest.mark.sanitize)
    for number, (rule, sql) in enumerate(COSTED)
])
def test_a_rule_that_goes_by_costs_changes_the_plan_and_not_the_answer(cluster, rule, sql):
    def shape(**settings):
        plan = cluster.explain(sql, analyze=True, small_query_rows=10, **settings)
        return [fragment["operators"] for fragment in plan["fragments"]]

    assert not cluster.check(sql, small_query_rows=10).trivial
    cluster.check(sql, small_query_rows=10, adaptive="off")
    assert shape() != shape(disabled_rules=rule)


HUGE = "if(g = 0, 9999999999999999.99, n)"


@pytest.mark.parametrize("argument", ["if(g = 0, s, '1')::int", f"{HUGE}::decimal(9, 2)", f"{HUGE} + {HUGE}"])
def test_an_argument_that_fails_on_rows_which_a_join_drops_stays_above_it(cluster, argument):
    cluster.check(f"select name, sum({argument}) from t join (select k + 1 as k, name from d) on g = k group by all",
                  small_query_rows=10)


def test_an_argument_that_fails_on_another_filters_rows_keeps_its_own_scan(cluster):
    cluster.check("select (select sum(if(g = 0, s, '1')::int) from t where g = 1), "
                  "(select max(s) from t where g = 0)", small_query_rows=10)


def test_wide_integers_are_divided_as_duckdb_does(cluster):
    wide = "(a::hugeint * micros * micros * 1000000)"
    cluster.check(f"select id, {wide} % 7, {wide} // 9223372036854775807, {wide} // 1, {wide} % 0, "
                  "a::hugeint // -3 from t")


def test_a_join_above_a_recursion_does_not_filter_its_rounds(cluster):
    sql = """with recursive r as (select id from t where id < 900
             union all select t.id from t join r on t.id = r.id + 900)
             select id, count(*) from (select id, count(*) from r group by id) join d on id = w + 2000 group by id"""
    assert cluster.check(sql).rows


@pytest.mark.full
@pytest.mark.parametrize("rule, sql", CASES[::3], ids=range(len(CASES[::3])))
def test_a_rule_on_one_row_or_none(cluster, rule, sql):
    for rows in 0, 1:
        cluster.check(f"with t as (from main.t where id * id < {rows}) {sql}")


@pytest.mark.parametrize("column", ["micros", "n", "small", "(n * 1e12)::decimal(30, 4)", "micros::hugeint * 999999"])
def test_a_mean_of_exact_values_has_duckdbs_bits(cluster, column):
    cluster.check(f"select id % 300, avg({column}) from t group by all")


@pytest.fixture(scope="module")
def clustered(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("bounds"), workers=2)
    data.add("t", """select i as id, timestamp '1969-12-31 23:00:00.000001' + to_seconds(i // 2) as ts,
                     nullif(date '2020-01-01' + (i // 9)::int, '2020-01-02') as day
                     from range(9000) r(i)""", "clustered")
    with Cluster(data, settings={"fallback": "error", "small_query_rows": 10}) as cluster:
        yield cluster


def scans(cluster, sql, **settings):
    fragments = cluster.explain(sql, analyze=True, **settings)["fragments"]
    return [task for fragment in fragments if fragment["scans"] for task in fragment["tasks"]]


@pytest.mark.parametrize("order, skips", [
    ("id desc limit 5 offset 2", True), ("day desc, id limit 20", True), ("day, id limit 20", True),
    ("day desc nulls first, id limit 20", False), ("id limit 3000", False),
    ("ts desc, id limit 3", True), ("ts, id limit 3", True),
])
def test_a_top_n_reads_only_the_splits_that_can_hold_it(clustered, order, skips):
    sql = f"select * from t order by {order}"
    clustered.check(sql)
    assert (sum(task["rows_in"] for task in scans(clustered, sql)) < 3000) == skips


def test_one_task_answers_from_the_statistics_of_files(clustered):
    sql = "select count(*), min(id), max(day) from t"
    clustered.check(sql)
    assert len(scans(clustered, sql)) == 1 < len(scans(clustered, sql, disabled_rules="file_statistics"))


def test_splits_are_skipped_by_timestamps(clustered):
    for condition in "ts = '1969-12-31 23:00:00.000001'", "ts >= '1970-01-01 00:14:59.000001'":
        sql = f"select id from t where {condition}"
        assert clustered.check(sql).rows and sum(task["rows_in"] for task in scans(clustered, sql)) < 3000
