"""Shared CTEs: the counts that each worker is given, and the same answer wherever the tables lie."""
import itertools
import json
import os
import re
import subprocess

import pytest

from harness import BINARY, ROOT, Cluster, Dataset

from . import shapes
from .tally import Tally

QUERY = "with c as (select * from t union all select * from s) select * from c c1 join c c2 on c1.a = c2.b"
PAIRS = {"t": "select i::integer as a, (i * 3 % 50)::integer as b from range(60) r(i)",
         "s": "select (i + 40)::integer as a, (i * 7 % 90)::integer as b from range(45) r(i)"}
COLOCATED = {"cte_mode": "colocated", "join_strategy": "shuffle", "small_query_rows": 0}
SUBSETS = [subset for size in (1, 2, 3) for subset in itertools.combinations(range(3), size)]
MODES = ["auto", "colocated", "exchange", "inline"]


def probe(*arguments):
    settings = [f"--set=skein.{name}={value}" for name, value in COLOCATED.items()]
    return json.loads(subprocess.check_output([BINARY, "probe", *arguments, "--format", "json", *settings, QUERY]))


def counts(plan):
    """Every (worker, sink_num, source_num) that any task carries."""
    tasks = [task for fragment in plan["fragments"] for task in fragment["tasks"]]
    return sorted({(task["worker"], cte["sink_num"], cte["source_num"]) for task in tasks for cte in task["cte"]})


@pytest.mark.sanitize
@pytest.mark.parametrize("holders, expected", [
    ({"t": [0], "s": [1]}, [("w0", 1, 2), ("w1", 1, 2)]),
    ({"t": [0, 1], "s": [1, 2]}, [("w0", 1, 2), ("w1", 2, 2), ("w2", 1, 2)]),
])
def test_counts_are_per_worker(tmp_path, holders, expected):
    data = Dataset.create(tmp_path, workers=len(expected))
    for name, select in PAIRS.items():
        data.add(name, select, "even", holders[name])
    layout = tmp_path / "layout.json"
    layout.write_text(json.dumps({
        "workers": [worker for worker, _, _ in expected],
        "tables": {
            name: {"columns": {"a": "INTEGER", "b": "INTEGER"},
                   "splits": [{"workers": [f"w{w}"], "rows": 1000000} for w in on]}
            for name, on in holders.items()
        },
    }))
    rows = sorted("|".join(map(str, row)) for row in data.oracle.query(QUERY).rows)
    with Cluster(data) as cluster:
        settings = [f"--command=set skein.{name} = {value}" for name, value in COLOCATED.items()]
        for prelude in [], settings:
            assert sorted(cluster.psql("-qAt", *prelude, "-c", QUERY).stdout.splitlines()) == rows
        ran = cluster.explain(QUERY, analyze=True, scheduling="fixed", **COLOCATED)
        for plan in probe("--layout", layout), probe("--connect", cluster.conninfo), ran:
            assert sorted(f["scans"] for f in plan["fragments"] if f["output"] == "cte_sink") == [["s"], ["t"]]
            assert counts(plan) == expected
            assert [cte["mode"] for cte in plan["ctes"]] == ["colocated"]


def test_the_demo_shows_the_layout_and_the_result():
    environment = {**os.environ, "SKEIN": str(BINARY)}
    demo = subprocess.run([ROOT / "scripts/demo"], env=environment, capture_output=True, text=True, timeout=120)
    assert demo.returncode == 0, demo.stderr
    assert demo.stdout.count("CTESink") == 2
    assert "w0:sinks=1,sources=2" in demo.stdout and "w1:sinks=1,sources=2" in demo.stdout
    rows = map("".join, re.findall(r"(\d) \| (\d) \| (\d) \| (\d)", demo.stdout))
    assert sorted(rows) == ["1261", "2312", "3423", "4534", "5645", "6156"]


def table_name(table, placement, subset):
    return f"{table}_{placement}_{''.join(map(str, subset))}"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Holds a copy of t and of s on every subset of three workers, as different files and as replicas."""
    data = Dataset.create(tmp_path_factory.mktemp("subsets"))
    for table, placement, subset in itertools.product("ts", ["even", "replicated"], SUBSETS):
        data.add(table_name(table, placement, subset), shapes.TABLES[table], placement, subset)
    for table in shapes.TABLES:
        data.add(table, shapes.TABLES[table])
    with Cluster(data) as running:
        yield running


def check_every_pair(cluster, sql, placement, modes):
    """Each pair runs in each mode; the other settings go round, so that all their combinations occur."""
    others = itertools.cycle(itertools.product(["on", "off"], ["shuffle", "auto", "broadcast"], [0, 1, 16]))
    answer, tally = cluster.oracle.query(sql), Tally()
    for mode, on_t, on_s in itertools.product(modes, SUBSETS, SUBSETS):
        names = {"t": table_name("t", placement, on_t), "s": table_name("s", placement, on_s)}
        placed = re.sub(r"\bfrom ([ts])\b", lambda found: f"from {names[found[1]]} {found[1]}", sql)
        settings = {"cte_mode": mode, **dict(zip(["adaptive", "join_strategy", "partitions"], next(others)))}
        problem = tally.check(cluster, placed, settings, answer)
        assert not problem, f"{problem}\n{settings}\n{placed}"


@pytest.mark.parametrize("placement", ["even", "replicated"])
def test_the_self_join_on_every_pair_of_subsets(cluster, placement):
    check_every_pair(cluster, QUERY.replace("select * from c", "select c1.name, c2.name from c"), placement, MODES)


@pytest.mark.full
@pytest.mark.parametrize("placement", ["even", "replicated"])
@pytest.mark.parametrize("name, sql", shapes.load("cte").items(), ids=shapes.load("cte"))
def test_each_variant_on_every_pair_of_subsets(cluster, name, sql, placement):
    check_every_pair(cluster, sql, placement, MODES)


@pytest.mark.parametrize("mode", MODES)
def test_the_plan_gives_the_mode_and_its_reason(cluster, mode):
    [cte] = cluster.explain(QUERY, cte_mode=mode, join_strategy="shuffle")["ctes"]
    assert cte["name"] == "c" and cte["reason"]
    assert mode in ("auto", cte["mode"])


@pytest.mark.parametrize("adaptive", ["on", "off"])
@pytest.mark.parametrize("mode", ["colocated", "exchange"])
def test_the_producer_runs_once(cluster, mode, adaptive):
    plan = cluster.explain(QUERY, analyze=True, cte_mode=mode, adaptive=adaptive)
    assert sorted(table for fragment in plan["fragments"] for table in fragment["scans"]) == ["s", "t"]


@pytest.mark.parametrize("adaptive", ["on", "off"])
def test_a_self_join_on_a_hashed_producers_key_moves_nothing(cluster, adaptive):
    sql = "with c as materialized (select b, sum(a) as x from t group by b) select * from c c1 join c c2 using (b)"
    plan = cluster.explain(sql, analyze=True, adaptive=adaptive, **COLOCATED)
    assert [exchange["kind"] for exchange in plan["exchanges"] if exchange["kind"] != "gather"] == ["hash"]
