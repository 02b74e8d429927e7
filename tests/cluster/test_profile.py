"""EXPLAIN ANALYZE gives the rows and the time of each operator, under the query's own names."""
import pytest

from harness import Cluster, Dataset

JOINS = """select region, count(*) from sales join shops on shop = shop_id join regions using (region)
           where amount % 2 = 0 group by region"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("profile"), workers=2)
    data.add("sales", "select i as id, i % 100 as shop, i // 100 as amount from range(20000) r(i)", "clustered")
    data.add("shops", "select i as shop_id, i % 10 as region from range(50) r(i)", "uneven")
    data.add("regions", "select i * 2 as region from range(5) r(i)", "replicated")
    with Cluster(data) as cluster:
        yield cluster


def operators(plan, name):
    return [step for fragment in plan["fragments"] for step in fragment["profile"] if name in step["operator"]]


@pytest.mark.sanitize
@pytest.mark.parametrize("strategy", ["broadcast", "shuffle"])
def test_joins_and_scans_have_their_names_and_rows(cluster, strategy):
    plan = cluster.explain(JOINS, analyze=True, join_strategy=strategy, disabled_rules="runtime_filter")
    assert {step["detail"] for step in operators(plan, "scan")} == {"sales", "shops", "regions"}
    [join] = [step for step in operators(plan, "join") if "shop_id" in step["detail"]]
    assert set(join["detail"].split()) == {"inner", "on", "shop", "=", "shop_id"}
    assert join["rows"] == 2500 and join["time_ms"] > 0
    for fragment in plan["fragments"]:
        assert (fragment["profile"][0]["depth"], fragment["profile"][0]["rows"]) == (0, fragment["rows"])
    written = {f"fragment {fragment['id']}" for fragment in plan["fragments"][:-1]}
    assert {step["detail"] for step in operators(plan, "read")} == written


def test_batches_whose_operators_differ_are_added_up(cluster):
    plan = cluster.explain("select id from sales where id >= 1000 order by amount, id", analyze=True,
                           disabled_rules="range_sort")
    assert [step["rows"] for step in operators(plan, "scan")] == [19000]


def test_the_text_has_a_line_for_each_operator(cluster):
    lines = [line for (line,) in cluster.rows(f"explain analyze {JOINS}")]
    assert any(line.lstrip().startswith("-> scan (sales) rows=") for line in lines)
    assert not any("->" in line for (line,) in cluster.rows(f"explain {JOINS}"))


def test_the_fallback_has_a_profile(cluster):
    plan = cluster.explain("from shops positional join regions", analyze=True, fallback="allow")
    assert [step["rows"] for step in operators(plan, "positional")] == [50]
