"""The command line, as a user meets it."""
import json
import os
import pty
import re
import signal
import socket
import subprocess

import psutil
import psycopg
import pytest

from harness import BINARY, ROOT, Cluster, Dataset, free_port, wait_until
from harness.process import SANITIZER_OPTIONS, SANITIZER_REPORT

COMMANDS = ["coordinator", "worker", "local", "probe", "user"]
ENVIRONMENT = {name: value for name, value in {**SANITIZER_OPTIONS, **os.environ}.items() if "SKEIN_" not in name}
ENDLESS = "select count(*) from cities, range(1000000000000) r(i) where hash(i, city) = 1"
SHARED_CTE = "with c as (select * from t union all select * from s) select * from c c1 join c c2 on c1.a = c2.b"
SHARED_CTE_SETTINGS = ["--set", "skein.cte_mode=colocated", "--set=join_strategy=shuffle", "--set=small_query_rows=0"]


def skein(*arguments, stdin="", **environment):
    done = subprocess.run([BINARY, *map(str, arguments)], input=stdin, capture_output=True, text=True, timeout=120,
                          env={**ENVIRONMENT, **environment})
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    return done


def output(*arguments, **options):
    done = skein(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def background():
    started = []

    def start(*arguments, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        started.append(subprocess.Popen([BINARY, *map(str, arguments)], text=True, env=ENVIRONMENT, **streams))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/cities.csv").write_text('city,people\n東京,37000000\n"Paris, ""TX""",25000\nAtlantis,\n')
    return tmp_path / "data"


def gone(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(running, processes))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_manuals_have_every_option(command):
    text = output(command, "--help")
    assert f"Example:\n  skein {command} " in text and f"  {command} " in output("--help")
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert "--help" in options
    for manual in ["docs/reference.md", "packaging/skein.1"]:
        documented = re.findall(r"--[a-z-]+", (ROOT / manual).read_text().replace("\\-", "-"))
        assert not set(options) - set(documented), manual


def test_the_reference_has_every_setting_and_system_column():
    reference = (ROOT / "docs/reference.md").read_text()
    with Cluster([]) as cluster:
        settings = [row[0] for row in cluster.rows("show all") if row[0].startswith("skein.")]
        assert settings and [name for name in settings if f"`{name}`" not in reference] == []
        for table in ["workers", "queries", "tables", "splits"]:
            [line] = [line for line in reference.splitlines() if line.startswith(f"| `skein.{table}`")]
            with cluster.connect() as connection:
                columns = connection.execute(f"from skein.{table}").description
            assert [column.name for column in columns if f"`{column.name}`" not in line] == []


def test_version():
    assert re.fullmatch(r"skein \d+\.\d+\.\d+ \(DuckDB v1\.5\.\d+\)\n", output("--version"))


@pytest.mark.parametrize("arguments, cause", [
    ("", "Usage"),
    ("serve", "unknown command serve"),
    ("coordinator --lisen x", "unknown option --lisen"),
    ("coordinator --listen", "--listen needs a value"),
    ("coordinator --listen 5433", "HOST:PORT"),
    ("coordinator --http 127.0.0.1:65536", "65536"),
    ("coordinator --placement t=mirrored", "t=mirrored"),
    ("coordinator --tls-cert c.pem", "--tls-key"),
    ("coordinator --config /no/such/file", "/no/such/file"),
    ("worker --data .", "--name"),
    ("worker --name w --data . --threads 0", "--threads"),
    ("worker --name w --data . --threads -1", "--threads"),
    ("worker --name w --data . --memory lots", "lots"),
    ("worker --name w --cache-size lots", "lots"),
    ("local", "folder"),
    ("local . -c 1 -f 2", "not both"),
    ("local . -c 1 --format xml", "table|csv|json"),
    ("probe select", "--layout"),
    ("probe --layout x --set skein.cte_mode=sideways select", "sideways"),
    ("user rename x --state y", "rename"),
])
def test_wrong_usage_names_its_cause(arguments, cause):
    done = skein(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.sanitize
@pytest.mark.parametrize("flag", ["--listen", "--cluster", "--http"])
def test_a_port_in_use(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = skein("coordinator", "--listen=127.0.0.1:0", "--cluster=127.0.0.1:0", "--http=off", flag, address)
    assert done.returncode == 1 and address in done.stderr and "in use" in done.stderr


def test_flags_beat_the_environment_which_beats_the_file(tmp_path, background, monkeypatch):
    ports = [f"127.0.0.1:{free_port()}" for _ in range(6)]
    (tmp_path / "skein.conf").write_text(f"""
        # For every command that has the option
        log-format = json
        threads = 3
        [coordinator]
        listen = {ports[0]}
        cluster = {ports[1]}
        http = {ports[2]}
        [worker]
        listen = 127.0.0.1:1
    """)
    for name, value in {"CONFIG": tmp_path / "skein.conf", "CLUSTER": ports[3], "HTTP": ports[4]}.items():
        monkeypatch.setitem(ENVIRONMENT, f"SKEIN_{name}", str(value))
    process = background("coordinator", "--http", ports[5], "--ready-fd", 1)
    assert process.stdout.readline().split() == [ports[0], ports[3], ports[5]]
    process.terminate()
    log = process.communicate(timeout=60)[1]
    assert process.returncode == 0 and [json.loads(line) for line in log.splitlines()]


@pytest.mark.parametrize("line, cause", [("thread = 2", "unknown option thread"), ("threads = x", '"x"'),
                                         ("[workers]", "[workers]"), ("threads", "NAME = VALUE")])
def test_a_mistake_in_the_config_file_gives_its_line(tmp_path, line, cause):
    (tmp_path / "skein.conf").write_text(f"name = w\n{line}\n")
    done = skein("worker", "--config", tmp_path / "skein.conf")
    assert done.returncode == 2 and "skein.conf:2: " in done.stderr and cause in done.stderr


def assert_two_sinks_with_local_counts(plan):
    assert [fragment["output"] for fragment in plan["fragments"]].count("cte_sink") == 2
    counts = {(task["worker"], use["sink_num"], use["source_num"])
              for fragment in plan["fragments"] for task in fragment["tasks"] for use in task["cte"]}
    assert counts == {("w0", 1, 2), ("w1", 1, 2)}


@pytest.mark.sanitize
def test_probe_plans_for_a_layout_file(tmp_path):
    tables = {name: {"columns": {"a": "INTEGER", "b": "INTEGER"}, "splits": [{"workers": [worker], "rows": 1000000}]}
              for name, worker in [("t", "w0"), ("s", "w1")]}
    (tmp_path / "layout.json").write_text(json.dumps({"workers": ["w0", "w1"], "tables": tables}))
    probe = ["probe", "--layout", tmp_path / "layout.json", *SHARED_CTE_SETTINGS]
    assert_two_sinks_with_local_counts(json.loads(output(*probe, "--format", "json", SHARED_CTE)))
    assert "w0:sinks=1,sources=2" in output(*probe, f"-- a comment\n{SHARED_CTE}")
    assert output(*probe, "--format", "dot", "-", stdin=SHARED_CTE).startswith("digraph")
    done = skein(*probe, "from missing")
    assert done.returncode == 1 and "missing" in done.stderr


@pytest.mark.parametrize("text", ["", '{"workers": ["w0"', '{"workers": 3}', "\0", None])
def test_a_malformed_layout_is_named(tmp_path, text):
    if text is not None:
        (tmp_path / "broken.json").write_text(text)
    done = skein("probe", "--layout", tmp_path / "broken.json", "select 1")
    assert done.returncode == 1 and "broken.json" in done.stderr


def test_probe_asks_a_live_coordinator(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    for index, name in enumerate("ts"):
        data.add(name, "select i as a, i as b from range(100) r(i)", on=[index])
    with Cluster(data) as cluster:
        probe = ["probe", "--connect", cluster.conninfo, *SHARED_CTE_SETTINGS]
        plan = json.loads(output(*probe, "--analyze", "--format=json", SHARED_CTE))
        assert_two_sinks_with_local_counts(plan)
        assert all(exchange["rows"] == 200 for exchange in plan["exchanges"])
        assert skein(*probe, "from t; create view v as from t").returncode == 1
    done = skein(*probe, "from t")
    assert done.returncode == 1 and str(cluster.port) in done.stderr


@pytest.mark.sanitize
def test_local_prints_a_table(folder):
    assert output("local", folder, "-c", "select *, e'a\\nb' as note from cities order by people").splitlines() == [
        ' city        |   people | note',
        '-------------+----------+------',
        ' Paris, "TX" |    25000 | a\\nb',
        ' 東京        | 37000000 | a\\nb',
        ' Atlantis    |     NULL | a\\nb',
        '(3 rows)',
    ]


def test_local_prints_csv_and_json(folder):
    sql = "select *, '' as blank, people > 1e6 as big, 'nan'::double as odd from cities order by people"
    assert output("local", folder, "--format", "csv", "-c", sql).splitlines() == [
        "city,people,blank,big,odd", '"Paris, ""TX""",25000,"",f,NaN', '東京,37000000,"",t,NaN', 'Atlantis,,"",,NaN']
    assert json.loads(output("local", folder, "--format", "json", "-f", "-", stdin=sql))[::2] == [
        {"city": 'Paris, "TX"', "people": 25000, "blank": "", "big": False, "odd": "NaN"},
        {"city": "Atlantis", "people": None, "blank": "", "big": None, "odd": "NaN"}]


def test_local_runs_a_script_until_its_first_error(folder, tmp_path):
    (tmp_path / "script.sql").write_text("select count(*) as up from skein.workers where state = 'up';\n"
                                         "from cities where false;\nfrom missing;\nselect 'not reached'")
    done = skein("local", folder, "--workers", 3, "--format", "csv", "-f", tmp_path / "script.sql")
    assert (done.returncode, done.stdout) == (1, "up\n3\ncity,people\n") and "missing" in done.stderr


def test_local_keeps_saved_work_in_its_state_folder(folder, tmp_path):
    local = ["local", folder, "--state", tmp_path / "state", "--format", "csv"]
    output(*local, "--workers", 3, "-c", "create table known as from cities where people is not null")
    (folder / "cities.csv").write_text("city\nUr\n")
    assert output(*local, "--workers", 1, "-c", "from cities") == "city\nUr\n"
    assert output(*local, "--workers", 1, "-c", "select count(*) as n from known") == "n\n2\n"


def test_local_fails_clearly(folder):
    for path in [folder / "nowhere", folder / "cities.csv"]:
        done = skein("local", path, "-c", "select 1")
        assert done.returncode == 1 and str(path) in done.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = skein("local", folder, "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert done.returncode == 1 and "in use" in done.stderr
    done = skein("local", folder, "--postgres", f"host=127.0.0.1 port={free_port()}", "-c", "select 1")
    assert done.returncode == 1 and "--postgres" in done.stderr and "refused" in done.stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "local", folder, "-c", "from cities"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space" in done.stderr


def test_local_stops_when_its_reader_does(folder, background):
    process = background("local", folder, "--format", "csv", "-c", "from cities, range(1000000000000)")
    assert process.stdout.readline() == "city,people,range\n"
    process.stdout.close()
    assert process.wait(60) == 1 and process.stderr.read() == ""
    process.stdout = None


@pytest.mark.parametrize("ending, status", [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_local_serves_and_its_children_never_outlive_it(folder, background, ending, status):
    process = background("local", folder, "--listen", "127.0.0.1:0")
    assert "2 workers" in process.stdout.readline()
    with psycopg.connect(process.stdout.readline().split()[1]) as connection:
        assert connection.execute("select count(*) from cities").fetchone() == (3,)
    children = psutil.Process(process.pid).children()
    assert sorted(child.cmdline()[1] for child in children) == ["coordinator", "worker", "worker"]
    process.send_signal(ending)
    assert process.wait(60) == status
    wait_until(lambda: gone(children), "the children to end")


def test_local_starts_a_worker_that_was_killed_again(folder, background):
    process = background("local", folder, "--listen", "127.0.0.1:0")
    process.stdout.readline()
    worker = next(child for child in psutil.Process(process.pid).children() if child.cmdline()[1] == "worker")
    with psycopg.connect(process.stdout.readline().split()[1], autocommit=True) as connection:
        addresses = "select list(address order by name) from skein.workers where state = 'up' having count(*) = 2"
        before = connection.execute(addresses).fetchall()
        worker.kill()
        wait_until(lambda: connection.execute(addresses).fetchall() not in (before, []), "a new worker")
        assert connection.execute("select count(*) from cities").fetchone() == (3,)


def test_local_shows_progress_on_a_terminal_and_cancels_on_interrupt(folder, background):
    terminal, device = pty.openpty()
    process = background("local", folder, "-c", ENDLESS, stderr=device)
    os.close(device)
    shown = b""
    while not re.search(rb"\d+ of \d+ tasks", shown):
        shown += os.read(terminal, 1000)
    children = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 1 and gone(children)
    os.close(terminal)


def test_users_are_added_from_standard_input_and_removed(tmp_path):
    state = ["--state", tmp_path / "state"]
    for name in ["ada", "bob"]:
        output("user", "add", name, *state, stdin=f"{name}'s pass\n")
    output("user", "remove", "bob", *state)
    assert skein("user", "add", "eve", *state).returncode == 1
    with Cluster([], coordinator_flags=state, conninfo="user=ada password='ada\\'s pass'") as cluster:
        assert cluster.value("select 1") == 1
        with pytest.raises(psycopg.OperationalError, match="password"):
            cluster.connect(user="bob", password="bob's pass")
