"""Runs each line of dialect/*.sql in the postgres dialect and on a real PostgreSQL, and compares names and values.

Both may fail, which counts as a match. A line that does not match ends in `-- refused` if Skein gives an error, or
else in `-- differs: WORDS`, where the words are in the list of differences in docs/dialects.md. No query may fall
back to one worker.
"""
import math
import re
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest

from harness import ROOT, Cluster, Dataset
from harness.postgres import Postgres

CHAPTERS = sorted((Path(__file__).parent / "dialect").glob("*.sql"))
NUMBER_OIDS = {20, 21, 23, 700, 701, 1700}
NUMBER_ARRAY_OIDS = {1021, 1022, 1231}

# Both engines can run these.
TABLES = {
    "events": """
        select i::bigint as event_id, (i * 7919 % 2503 % (1 + i % 5 * 700))::bigint as user_id, ts, ts::date as dt,
            (array['view', 'view', 'cart', 'view', 'checkout', 'purchase', 'view'])[1 + i % 7] as event_type,
            (i * 37 % 1001)::float8 / 8 as amount,
            '{"page": "/p/' || i % 5 || '", "utm": {"source": "s' || i % 3 || '"}, "tags": ["t' || i % 4 || '", "u"]}'
                as props
        from (select i::int as i, timestamp '2024-03-01' + i * interval '173 seconds' as ts
              from generate_series(1, 3000) g(i)) e""",
    "people": """
        select id, name, age, team, boss, salary::numeric(10, 2) as salary, height::float8 as height,
            born::date as born, active, tags, doc
        from (values
            (1, 'Ada', 36, 1, null, 5200.50, 1.65, '1988-12-10', true, array['sql', 'c'],
             '{"score": 7, "langs": ["en", "fr"], "address": {"city": "Paris"}}'),
            (2, 'bob', 25, 1, 1, 3100.00, 1.82, '1999-01-31', false, array['go'],
             '{"address":{"city":"Paris"},"score":9,"langs":["de"]}'),
            (3, 'A_Cleo', 41, 2, 1, 7000.25, 1.5, '1983-02-28', true, array['sql', null, 'a b'],
             '{"langs": [], "address": {"city": "Oslo", "zip": null}}'),
            (4, 'Dan O''Hara', null, 2, 3, null, null, null, null, null, null),
            (5, 'Émile', 30, null, 3, 999.99, 1.755, '1994-07-04', true, array[]::text[], '{"score": 2}'),
            (6, 'Bea', 33, 1, 2, 4100.10, 2.5, '1991-03-01', false, array['c', 'core'], '{}')
        ) v(id, name, age, team, boss, salary, height, born, active, tags, doc)""",
    "teams": "select * from (values (1, 'core'), (2, 'Data team'), (3, null)) v(id, title)",
}


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("dialect"), workers=2)
    with Postgres() as server:
        server.execute("create database skein template template0 lc_ctype 'C.utf8'")
        for name, select in TABLES.items():
            data.add(name, select)
            server.execute(f"create table {name} as {select}", "skein")
        options = "-c TimeZone=UTC -c skein.dialect=postgres -c skein.fallback=error -c skein.small_query_rows=0"
        with Cluster(data) as cluster, cluster.connect(user="postgres", options=options) as skein:
            with psycopg.connect(server.conninfo("skein"), autocommit=True, options="-c TimeZone=UTC") as postgres:
                yield skein, postgres


def run(connection, sql):
    """The names, the types and the rows as text; or else the error's message."""
    result = connection.pgconn.exec_(sql.encode())
    if result.status == psycopg.pq.ExecStatus.FATAL_ERROR:
        assert not connection.broken, sql
        return result.error_message.decode()
    columns = range(result.nfields)
    rows = [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]
    return [result.fname(column) for column in columns], [result.ftype(column) for column in columns], rows


def same_number(ours, theirs, oid):
    """A numeric has 18 decimals, or is computed as a double, so only an inexact one may differ at all."""
    if Decimal(ours.decode()) == Decimal(theirs.decode()):
        return True
    inexact = oid != 1700 or len(theirs.partition(b".")[2]) >= 12
    return inexact and oid > 23 and math.isclose(float(ours), float(theirs), rel_tol=1e-7 if oid == 700 else 1e-12)


def same_value(ours, theirs, our_oid, oid):
    if ours == theirs or ours is None or theirs is None:
        return ours == theirs
    if oid in NUMBER_ARRAY_OIDS and ours.count(b",") == theirs.count(b","):
        pairs = zip(ours[1:-1].split(b","), theirs[1:-1].split(b","))
        return all(a == b or same_number(a, b, 701) for a, b in pairs)
    return oid in NUMBER_OIDS and our_oid in NUMBER_OIDS and same_number(ours, theirs, oid)


def is_ordered(sql):
    while (outer := re.sub(r"\([^()]*\)", "", sql)) != sql:
        sql = outer
    return "order by" in sql


def outcome(sql, ours, theirs):
    if isinstance(ours, str) or isinstance(theirs, str):
        return "differs" if not isinstance(ours, str) else "matches" if isinstance(theirs, str) else "refused"
    (our_names, our_types, our_rows), (names, types, rows) = ours, theirs
    if not is_ordered(sql):
        our_rows, rows = sorted(our_rows, key=repr), sorted(rows, key=repr)
    same = our_names == names and len(our_rows) == len(rows)
    same = same and all(all(map(same_value, a, b, our_types, types)) for a, b in zip(our_rows, rows))
    return "matches" if same else "differs"


def cases(chapter):
    """Each statement, with the outcome that is expected of it and the words that explain that."""
    for line in chapter.read_text().splitlines():
        sql, _, remark = line.partition(" -- ")
        expected, _, words = remark.partition(": ")
        yield sql, expected or "matches", words


@pytest.mark.parametrize("chapter", [
    pytest.param(each, id=each.stem, marks=[] if each.stem == "habits" else [pytest.mark.full]) for each in CHAPTERS])
def test_answers_are_postgresqls(engines, chapter):
    surprises = []
    for sql, expected, _ in cases(chapter):
        ours, theirs = (run(engine, sql) for engine in engines)
        if (found := outcome(sql, ours, theirs)) != expected:
            surprises.append(f"{found}: {sql}\n  Skein:      {ours!s:.700}\n  PostgreSQL: {theirs!s:.700}")
    assert not surprises, "\n".join(surprises)


def test_nine_in_ten_match_and_the_docs_list_each_silent_difference():
    every = [case for chapter in CHAPTERS for case in cases(chapter)]
    assert len(every) >= 572
    assert sum(expected == "matches" for _, expected, _ in every) >= 0.9 * len(every)
    listed = (ROOT / "docs/dialects.md").read_text().partition("## What still differs")[2]
    for sql, expected, words in every:
        assert expected != "differs" or (words and words in listed), sql
