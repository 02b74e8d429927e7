"""What the planner measures in a shuffle, and what it then does better."""
from collections import Counter

import pytest

from harness import Cluster, Dataset


def exchanges(plan, kind):
    return [exchange for exchange in plan["exchanges"] if exchange["kind"] == kind]


@pytest.mark.parametrize("keys", [10, 1000, 100_000, pytest.param(10_000_000, marks=pytest.mark.full)])
def test_distinct_counts_are_within_five_percent(tmp_path, keys):
    data = Dataset.create(tmp_path)
    # Half of the keys occur twice, mostly on two workers.
    data.add("t", f"select i % {keys} as k from range({keys * 3 // 2}) r(i) union all select null", "ranges")
    sql = "select count(*) from (select k from t group by k)"
    with Cluster(data) as cluster:
        [shuffle] = exchanges(cluster.explain(sql, analyze=True), "hash")
        [column] = shuffle["columns"]
        assert column["distinct"] == pytest.approx(keys, rel=0.05)
        assert column["nulls"] == 1
        assert shuffle["rows"] > keys and shuffle["bytes"] > keys

        [shuffle] = exchanges(cluster.explain(sql, analyze=True, collect_distinct_counts="off"), "hash")
        assert [column["distinct"] for column in shuffle["columns"]] == [None]


def test_a_join_that_fans_out_is_estimated_from_distinct_counts(tmp_path):
    data = Dataset.create(tmp_path)
    data.add("x", "select i % 100 as k, i as a from range(2000) r(i)", "even")
    data.add("y", "select i % 100 as k, i as b from range(20000) r(i)", "even")
    data.add("z", "select i as c, i % 7 as v from range(100000) r(i)", "even")
    joined = 2000 * 200
    sql = "select count(*), sum(v) from x join y using (k) join z on (a + b) * 4 = c"
    settings = {"broadcast_threshold": "8kB"}
    with Cluster(data) as cluster:
        cluster.check(sql, **settings)
        plan = cluster.explain(sql, analyze=True, **settings)
    [output] = [exchange for exchange in plan["exchanges"] if exchange["rows"] >= joined]
    assert output["kind"] == "hash"
    [fragment] = [fragment for fragment in plan["fragments"] if fragment["id"] in output["from"]]
    assert joined / 2 <= fragment["estimated_rows"] <= joined * 2
    assert any("distinct" in adaptation["detail"] for adaptation in plan["adaptations"])


@pytest.mark.full
def test_a_side_that_turns_out_small_spares_the_other_its_shuffle(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("x", "select i as k, i * 7919 % 60000 as tag from range(6000000) r(i)", "even")
    data.add("y", "select 5999999 - i as k, i as v from range(6000000) r(i)", "ranges")
    sql = "select count(*), sum(v) from x join y using (k) where sqrt(tag + 1) < 1.2"
    with Cluster(data, settings={"fallback": "error"}) as cluster:
        assert cluster.check(sql).rows[0][0] == 100
        plan = cluster.explain(sql, analyze=True)
    assert sum(exchange["rows"] for exchange in plan["exchanges"]) < 100_000
    assert plan["adaptations"]


@pytest.mark.parametrize("join, grouping, rows", [
    ("join", "", 1200000), ("left join", "", 120000), ("semi join", "", 120000), ("join", "group by k", 120000),
])
def test_a_skewed_key_is_split_between_workers(tmp_path, join, grouping, rows):
    data = Dataset.create(tmp_path)
    data.add("facts", f"select if(i % 2 = 0, 7, i % 20000) as k, i as v from range({rows}) r(i)", "even")
    data.add("keys", "select i as k from range(20000) r(i)", "even")
    sql = f"select count(*), sum(v) from facts {join} keys using (k) {grouping}"
    with Cluster(data) as cluster:
        cluster.check(sql, join_strategy="shuffle")
        plan = cluster.explain(sql, analyze=True, join_strategy="shuffle", scheduling="fixed")
    joins = {fragment["id"] for fragment in plan["fragments"] if "join" in fragment["operators"]}
    load = Counter()
    for task in (task for fragment in plan["fragments"] if fragment["id"] in joins for task in fragment["tasks"]):
        load[task["worker"]] += task["rows_in"]
    assert load.total() >= rows
    assert max(load.values()) <= 1.2 * load.total() / 3


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """Both tables have a heavy key, on which they match, and each has keys that the other lacks."""
    data = Dataset.create(tmp_path_factory.mktemp("skewed"))
    data.add("x", "select if(i % 3 > 0, 7, nullif(i % 5000, 3)) as k, i as v from range(90000) r(i)", "uneven")
    data.add("y", "select if(i < 3, 7, nullif(i * 2, 8)) as k, i as w from range(4000) r(i)", "ranges")
    with Cluster(data) as cluster:
        yield cluster


@pytest.mark.parametrize("sql", [
    *(f"select count(*), sum(v), count(w) from {left} {kind} join {right} using (k)"
      for kind in ("inner", "left", "full") for left, right in ("xy", "yx")),
    *(f"select count(*), sum(k) from {left} {kind} join {right} using (k)"
      for kind in ("semi", "anti") for left, right in ("xy", "yx")),
    "select count(*), sum(w) from y asof join x on y.k = x.k and w >= v",
    "select count(*), sum(n) from (select k, count(*) as n from x join y using (k) group by k)",
    "select max(n) from (select count(*) over (partition by k) as n from x join y using (k))",
    "select count(*), count(z.w) from x join y using (k) right join y z using (k)",
    "with c as materialized (select k, v from x join y using (k)) select count(*) from y semi join c using (k) "
    "union all select count(distinct k) from c",
])
def test_a_skewed_partition_is_divided_only_where_that_is_right(skewed, sql):
    for partitions in 0, 16:
        skewed.check(sql, join_strategy="shuffle", partitions=partitions)
