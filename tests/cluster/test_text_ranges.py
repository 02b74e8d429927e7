"""A large text file is divided between workers at the true ends of its records, and its types fit all of it."""
import json

import pytest

from harness import Cluster

pytestmark = pytest.mark.full

ROWS = 12000
# It holds what looks like rows and objects, so a cut at any line break but the last would go unnoticed by a parser.
NOTE = '7,"",1\r\n}\n{"id": 7}\n' * 40
QUOTED = '"' + NOTE.replace('"', '""') + '"'


def objects(**options):
    """The last one widens a number, and is the first to give a value to a nested field and to have a key."""
    rows = [{"id": i, "note": NOTE, "n": 1, "s": {"late": None}} for i in range(ROWS)]
    rows[-1].update(n=1.5, s={"late": [1]}, extra="x")
    return [json.dumps(row, **options) for row in rows]


def rows(note, ending="\n"):
    return "".join(f"{i},{note},{1.5 if i == ROWS - 1 else 1}{ending}" for i in range(ROWS))


FILES = {
    "plain.csv": lambda: "id,note,n\n" + rows(QUOTED),
    "untidy.csv": lambda: "\ufeffReport\r\nid,note,n\r\n" + rows(QUOTED, "\r\n,,\r\nid,note,n\r\n") + "Total,,9\r\n",
    "spark.csv": lambda: "id,note,n\n" + rows('"' + NOTE.replace('"', '\\"') + '"'),
    "lines.jsonl": lambda: "\n".join(objects()),
    "listed.json": lambda: "[" + ",\n".join(objects(indent=1)) + "]",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, content in FILES.items():
        (folder / name).write_bytes(content().encode())
    for day in range(40):
        (folder / f"daily/day={day}").mkdir(parents=True)
        delimiter, ending = ";" if day % 7 == 0 else ",", "\r\n" if day % 3 == 0 else "\n"
        (folder / f"daily/day={day}/a.csv").write_text(f"k{delimiter}n\n" + f"x{delimiter}{day}{ending}" * day * 9)
    (folder / "_options.json").write_text('{"untidy": {"footer": 1}}')
    with Cluster([folder, folder], worker_flags=["--threads", 2]) as running:
        yield running


@pytest.mark.sanitize
@pytest.mark.parametrize("table", [name.split(".")[0] for name in FILES])
def test_each_row_is_read_once_by_one_of_the_workers(cluster, table):
    sql = f"select count(*), count(distinct id), sum(n), min(note), max(note) from {table}"
    assert cluster.rows(sql) == [(ROWS, ROWS, ROWS + 0.5, NOTE, NOTE)]
    plan = cluster.explain(f"select sum(n) from {table}", analyze=True)
    tasks = [task for fragment in plan["fragments"] if fragment["scans"] for task in fragment["tasks"]]
    assert {task["worker"] for task in tasks if task["rows_in"]} == {"w0", "w1"}
    assert len(cluster.rows(f"select id from {table} limit 3")) == 3


@pytest.mark.parametrize("table", ["lines", "listed"])
def test_the_last_object_counts_for_the_types(cluster, table):
    assert cluster.rows(f"select id, s.late[1] from {table} where extra = 'x'") == [(ROWS - 1, 1)]


@pytest.mark.sanitize
def test_small_files_that_share_a_block_keep_their_folder_values(cluster):
    expected = [(day, day * 9) for day in range(1, 40)]
    assert cluster.rows("select day, count(*) from daily group by day order by day") == expected
    assert cluster.rows("select day, count(*) from daily where n = day group by day order by day") == expected
