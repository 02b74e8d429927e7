"""Each real client does the same on Skein and on a real PostgreSQL, and must print the same."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import Cluster
from harness.conda import conda_environment
from harness.postgres import Postgres
from harness.project import CACHE, ROOT, locked

pytestmark = pytest.mark.full

PROGRAMS = Path(__file__).with_name("programs")
SCHEMA = r"""
    create table every (
        id int4, flag bool, small int2, whole int4, big int8, money numeric(12,4), single float4, wide float8,
        words text, bytes bytea, day date, clock time, moment timestamp, instant timestamptz, span interval, key uuid,
        numbers int4[], labels text[], prices numeric(6,2)[]);
    insert into every values (
        1, true, -32768, 2147483647, -9007199254740993, -12345.067, 1.5, '0.30000000000000004', 'it''s \ "ünï"',
        '\x00ff274142'::bytea, '1999-12-31', '23:59:58.25', '1969-07-20 20:17:40.000001', '2024-02-29 12:00:00+02',
        '3 days 04:05:06.5', 'f47ac10b-58cc-4372-a567-0e02b2c3d479', array[1, null, 3],
        array['a,b', 'NULL', '', 'q"\', null], array[1.5, 22.25]);
    insert into every (id) values (2);
    create view few as select id, money from every where id < 2
"""


def recent(program):
    """ADBC's build needs an older libpq than psql 18's, so there are two environments."""
    return conda_environment("clients", "postgresql=18", "sqlalchemy=2", "pandas", "psycopg", "psycopg2", "asyncpg",
                             "pgcli", "ibis-framework-core", "pyarrow", "pyarrow-hotfix") / program


def with_adbc():
    return conda_environment("clients-adbc", "python=3.10", "adbc-driver-postgresql", "importlib_resources",
                             "pyarrow", "polars") / "python"


def node_modules():
    folder = CACHE / "clients-node"
    with locked(folder):
        if not shutil.which("npm"):  # Debian's would conflict with a Node.js from elsewhere
            subprocess.run([ROOT / "scripts/install-packages", "full", "npm"], check=True)
        if not (folder / "node_modules/pg").exists():
            subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, "pg@8"], check=True)
    return folder / "node_modules"


@pytest.fixture(scope="module")
def server():
    with Postgres() as postgres:
        postgres.execute("alter database postgres set timezone = 'UTC'; alter schema public owner to postgres")
        postgres.execute(SCHEMA)
        yield postgres


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster([tmp_path_factory.mktemp("w0"), tmp_path_factory.mktemp("w1")]) as running:
        with running.connect() as connection:
            connection.execute(SCHEMA)
        yield running


@pytest.fixture
def compare(cluster, server, tmp_path):
    def printed(command, port, variables):
        environment = {**os.environ, "HOME": str(tmp_path), "TZ": "UTC", "LANG": "C.UTF-8", **variables}
        done = subprocess.run([str(word).format(port=port) for word in command], env=environment, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
        assert done.returncode == 0 and done.stdout, done.stderr
        return done.stdout.splitlines()

    def run(*command, **variables):
        wanted = printed(command, server.port, variables)
        assert printed(command, cluster.port, variables) == wanted
    return run


@pytest.mark.parametrize("name", ["psycopg", "sqlalchemy", "asyncpg", "pgcli"])
def test_python(compare, name):
    compare(recent("python"), "-B", PROGRAMS / f"use_{name}.py", "{port}")


# These two write their own SQL, and count on PostgreSQL's meaning of it.
STRICT = "-c skein.dialect=postgres"


def test_ibis(compare):
    compare(recent("python"), "-B", PROGRAMS / "use_ibis.py", "{port}", PGOPTIONS=STRICT)


def test_adbc_and_polars(compare):
    compare(with_adbc(), "-B", PROGRAMS / "use_adbc.py", "{port}")


def test_odbc(compare):
    compare(sys.executable, "-B", PROGRAMS / "use_odbc.py", "{port}")


def test_node(compare):
    compare("node", PROGRAMS / "use_node.js", "{port}", NODE_PATH=str(node_modules()))


def test_dbplyr(compare):
    compare("Rscript", PROGRAMS / "use_dbplyr.R", "{port}", PGOPTIONS=STRICT)


def test_jdbc_in_a_zone_that_is_an_offset(compare):
    compare("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=GMT+08:00",
            "-cp", "/usr/share/java/postgresql.jar", PROGRAMS / "UseJdbc.java", "{port}")


DESCRIBING = [r"\d", r"\dt", r"\dv", r"\d every", r"\d few", r"\dn", r"\di", r"\df", r"\dT", r"\ds", r"\dm", r"\dp",
              r"\dD", r"\dE", r"\dP", r"\dT+", r"\da", r"\dd", r"\dD+", r"\des+", r"\dl", r"\dRs", r"\dP+",
              r"\dF public.*", r"\dL+ nothing", r"\dt public.ev*", "select * from every order by id;"]


@pytest.mark.parametrize("version", [15, 18])
def test_psql(compare, version, tmp_path):
    bound = [r"select id from every where day < $1 and id = any($2) \bind 2000-01-01 {1,2} \g"] if version == 18 else []
    (tmp_path / "script").write_text("\n".join(DESCRIBING + bound))
    compare(recent("psql") if version == 18 else "psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", tmp_path / "script",
            "host=127.0.0.1 port={port} user=postgres")


@pytest.mark.parametrize("version", [15, 18])
def test_pg_dump(server, tmp_path, version):
    """A dump of Skein makes the same database in PostgreSQL, and one of PostgreSQL makes it in Skein."""
    def run(program, conninfo, *arguments):
        program = recent(program) if version == 18 and program == "pg_dump" else program
        done = subprocess.run([program, "-d", conninfo, *arguments], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def dump(conninfo):
        """PostgreSQL 15 lacks one of the settings that pg_dump 18 writes."""
        return run("pg_dump", conninfo, "--no-owner", "--no-privileges").replace("SET transaction_timeout = 0;", "")

    def restore(conninfo, script):
        (tmp_path / "dump.sql").write_text(script)
        run("psql", conninfo, "-X", "-v", "ON_ERROR_STOP=1", "-f", tmp_path / "dump.sql")

    def statements(script):
        return [line for line in script.splitlines() if not line.startswith(("--", "\\restrict", "\\unrestrict"))]

    source, target = f"source_{version}", f"target_{version}"
    for name in source, target:
        server.execute(f"create database {name}")
    server.execute(SCHEMA + """;
        create schema other; comment on schema other is 'it''s'; comment on schema public is 'ours';
        create table other."Odd name" (a int not null default 3, "order" varchar(3), l varchar(2)[]);
        insert into other."Odd name" values (1, E'\\t\\n.', '{a}'); create index by_a on other."Odd name" (a);
        comment on column every.id is 'key'; create view other.above as select id from few where id < 25""", source)
    wanted = dump(server.conninfo(source))
    (tmp_path / "w0").mkdir()
    with Cluster([tmp_path / "w0"]) as cluster:
        skein = f"host=127.0.0.1 port={cluster.port} user=postgres"
        restore(f"{skein} options='{STRICT}'", wanted)
        cluster.rows("create macro twice(x) as 2 * x")
        restore(server.conninfo(target), dump(skein))
        run("pg_dump", skein, "--format=custom", "--file", tmp_path / "archive")
    assert statements(dump(server.conninfo(target))) == statements(wanted)


def test_postgres_fdw(cluster, server):
    server.execute(f"""create extension postgres_fdw; create schema far;
                       create server skein foreign data wrapper postgres_fdw
                           options (host '127.0.0.1', port '{cluster.port}');
                       create user mapping for postgres server skein;
                       import foreign schema public from server skein into far""")
    try:
        conditions = ["true", "words ~ 's .'", "whole / 2 = 1073741823", "id = any('{2,7}')", r"bytes > '\x00fe'",
                      "instant < '2024-02-29 11:00+00' and span > '3 days'", r"words like '%\\%'", "id = (select 1)"]
        for sql in [*(f"select * from SCHEMA.every where {each} order by id" for each in conditions),
                    "select flag, count(*), sum(money) from SCHEMA.every group by 1 order by 1 desc",
                    "select a.id, b.money from SCHEMA.every a left join SCHEMA.few b using (id) order by 1"]:
            assert server.execute(sql.replace("SCHEMA", "far")) == server.execute(sql.replace("SCHEMA", "public")), sql
    finally:
        server.execute("drop extension postgres_fdw cascade; drop schema far")
