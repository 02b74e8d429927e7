"""Delta tables in a folder."""
import contextlib
import shutil

import pytest

from harness import Cluster, Dataset
from harness.lake import DeltaTable, column, holds, refused
from harness.oracle import literal

pytestmark = pytest.mark.sanitize

ID = column("id", "long")


def numbers(first, end):
    return f"select range as id from range({first}, {end})"


@pytest.fixture
def table(cluster, folder):
    return DeltaTable(folder, cluster.oracle)


def test_versions_and_times(cluster, table):
    name, old = table.folder.name, table.add(numbers(0, 3))
    table.commit(*table.define(ID))
    assert cluster.rows(f"from {name}") == []
    table.commit(old)
    table.commit(table.remove(old), table.add("select 3::bigint as id, 'x' as s"),
                 *table.define(ID, column("s", "string")))
    assert cluster.rows(f"from {name}") == [(3, "x")]
    table.commit(old)
    assert cluster.value(f"select count(*) from {name} where s is null") == 3
    for past in ("version => 1", "timestamp => '2023-11-14 23:13:20'", "timestamp => '2023-11-15 01:13:19.9+01'"):
        holds(cluster, f"{name} at ({past})", numbers(0, 3))
    refused(cluster, f"from {name} at (version => 4)", "no version 4; the newest is 3")
    refused(cluster, f"from {name} at (version => -1)", "whole number")
    refused(cluster, f"from {name} at (timestamp => '2023-11-14')", "no version from 2023-11-14")
    (table.log / f"{2:020}.json").unlink()
    refused(cluster, f"from {name}", "commit 2 is not in")


@pytest.mark.parametrize("level, repeats",
                         [("read committed", False), ("repeatable read", True), ("serializable", True)])
def test_a_transaction_may_stay_on_one_version(cluster, table, level, repeats):
    name, old = table.folder.name, table.add(numbers(0, 3))
    table.commit(*table.define(ID), old)
    with cluster.connect() as connection:
        def read(at="", least=0):
            return connection.execute(f"from {name} {at} where id >= %s order by id", [least], prepare=True).fetchall()

        connection.execute(f"begin isolation level {level}")
        assert read() == [(0,), (1,), (2,)]
        table.commit(table.remove(old), table.add(numbers(5, 7)))
        assert read() == ([(0,), (1,), (2,)] if repeats else [(5,), (6,)])
        assert read("at (version => 1)") == [(5,), (6,)]
        connection.execute(f"create view {name}_view as from {name}")
        assert connection.execute(f"select sum(id) from {name}_view").fetchone() == (3 if repeats else 11,)
        assert read(least=1) == ([(1,), (2,)] if repeats else [(5,), (6,)])
        connection.execute("rollback")
        assert read() == [(5,), (6,)]


def test_commits_that_hold_their_own_time(cluster, table):
    protocol, metadata = table.define(ID, settings={"delta.enableInCommitTimestamps": "true"})
    protocol["protocol"]["writerFeatures"] = ["inCommitTimestamp"]
    for i in range(5):
        table.commit({"commitInfo": {"inCommitTimestamp": 1000 * (i + 1)}}, protocol, metadata,
                     table.add(numbers(i, i + 1)))
    for second in range(1, 6):
        holds(cluster, f"{table.folder.name} at (timestamp => to_timestamp({second}.5))", numbers(0, second))


@pytest.mark.parametrize("parts, sidecars", [(1, False), (3, False), (2, True)])
def test_checkpoints(cluster, table, parts, sidecars):
    files = [table.add(numbers(i * 10, i * 10 + 10), numRecords=10) for i in range(4)]
    table.commit(*table.define(ID, features=["v2Checkpoint", "deletionVectors"]), *files[:3])
    table.commit(*table.delete(files[1], [0]))
    table.checkpoint(parts, sidecars)
    table.expire()
    table.commit(table.remove(files[0]), files[3])
    holds(cluster, table.folder, numbers(11, 40))
    refused(cluster, f"from {table.folder.name} at (version => 0)", "cannot be rebuilt")
    table.checkpoint(2)[1].unlink()
    holds(cluster, table.folder, numbers(11, 40))


def test_a_checkpoint_with_typed_statistics(cluster, table):
    table.commit(*table.define(ID, column("f", "double")), table.add("select 1::bigint as id, 'nan'::double as f"))
    [path] = table.checkpoint()
    bounds = "{'id': id, 'f': 'nan'::double}"
    cluster.oracle.execute(f"""copy (select metaData, protocol, if(add is null, null, {{
        'path': if(id = 1, add.path, 'gone'), 'size': add.size,
        'stats_parsed': {{'numRecords': 1, 'minValues': {{'id': id}},
                          'maxValues': if(id = 1, {bounds}::json, json_object('id', id))}}
        }}) as add from {literal(path)}, range(1, 3) r(id)) to {literal(table.log / '.new')} (format parquet)""")
    (table.log / ".new").rename(path)
    assert cluster.rows(f"select id from {table.folder.name} where id < 2") == [(1,)]
    refused(cluster, f"from {table.folder.name}", "gone")


@pytest.mark.parametrize("storage", "uip")
def test_deletion_vectors_count_after_their_property_is_turned_off(cluster, table, storage):
    def define(enabled):
        return table.define(ID, features=["deletionVectors"], settings={"delta.enableDeletionVectors": enabled})

    file = table.add(numbers(0, 70000))
    table.commit(*define("true"), file)
    table.commit(*(first := table.delete(file, [0], storage)))
    removal, addition = table.delete(first[1], [*range(5000), 69999], storage)
    table.commit(removal, addition)
    table.commit(*define("false"))
    summary = "select count(*), min(id), max(id) from {}"
    holds(cluster, table.folder, numbers(5000, 69999), summary)
    holds(cluster, f"{table.folder.name} at (version => 1)", numbers(1, 70000), summary)
    table.commit(table.remove(addition), file)
    holds(cluster, table.folder, numbers(0, 70000), summary)


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping(cluster, table, mode):
    def define(*columns):
        return table.define(*columns, column("p", "integer", 9), partition=["p"], features=["columnMapping"],
                            settings={"delta.columnMapping.mode": mode})

    def nested(first, second):
        return column("l", {"type": "array", "containsNull": True, "elementType": {
            "type": "struct", "fields": [column(first, "integer", 4), column(second, "integer", 5)]}}, 3)

    a, b, items, x, y = [f'"{"col" if mode == "name" else "other"}-{id}"' for id in range(1, 6)]
    ids = f"{{{a}: 1, {b}: 2, {items}: {{__duckdb_field_id: 3, element: {{__duckdb_field_id: 99, {x}: 4, {y}: 5}}}}}}"
    file = table.add(f"select 1 as {a}, 2 as {b}, [{{{x}: 4, {y}: 5}}] as {items}", {"col-9": "9"},
                     options=f", field_ids {ids}" * (mode == "id"), numRecords=1,
                     minValues={"col-2": 2}, maxValues={"col-2": 2}, nullCount={"col-2": 0})
    table.commit(*define(column("a", "integer", 1), column("b", "integer", 2), nested("x", "y")), file)
    holds(cluster, table.folder, "select 1 as a, 2 as b, [{'x': 4, 'y': 5}] as l, 9 as p")
    table.commit(*define(column("c", "integer", 1), column("b", "integer", 6), nested("y", "x")))
    holds(cluster, table.folder, "select 1 as c, null::int as b, [{'y': 4, 'x': 5}] as l, 9 as p",
          "from {} where b is null")


def test_partition_values_and_paths(cluster, table):
    values = {"string": ("a b%/'é", "'a b%/''é'"), "date": ("0001-01-01", "date '0001-01-01'"),
              "byte": ("-128", "(-128)::tinyint"),
              "decimal(12,9)": ("1E-9", "0.000000001::decimal(12, 9)"), "boolean": ("true", "true"),
              "timestamp": ("2020-01-01 08:09:10.000001", "timestamptz '2020-01-01 08:09:10.000001+00'"),
              "timestamp_ntz": ("1969-12-31 23:59:59", "timestamp '1969-12-31 23:59:59'"),
              "float": ("1.1", "1.1::float"),
              "double": ("-Infinity", "'-inf'::double"), "binary": ("\0\\", "from_hex('005c')")}
    names = [f"p{i}" for i in range(len(values))]
    table.commit(*table.define(ID, *map(column, names, values), partition=names, features=["timestampNtz"]),
                 table.add("select 1::bigint as id, 'stale' as p0", {n: v[0] for n, v in zip(names, values.values())},
                           "p0=a%20b+/%41"),
                 table.add(numbers(2, 3), dict.fromkeys(names, "")), table.add(numbers(3, 4), dict.fromkeys(names)))
    first = ", ".join(f"{sql} as {name}" for name, (_, sql) in zip(names, values.values()))
    expected = f"select 1::bigint as id, {first} union all by name {numbers(2, 4)}"
    holds(cluster, table.folder, expected)
    for name, (_, sql) in zip(names, values.values()):
        holds(cluster, table.folder, expected, f"select id from {{}} where {name} = {sql}")
    table.commit(table.add(numbers(4, 5), {"p1": "yesterday"}))
    refused(cluster, f"from {table.folder.name}", 'partition value of column "p1" cannot be read as DATE')


def test_statistics_prune_and_their_rounding_drops_no_file(cluster, table):
    cases = {  # the type, the one value, and the minimum and maximum that writers record for it
        "t": ("timestamp", "timestamptz '2020-01-01 00:00:00.001999+00'", *["2020-01-01T01:00:00.001+01:00"] * 2),
        "s": ("string", "'abcdef'", "abc", "abc"),
        "m": ("decimal(30,10)", "12345678901234567.0000000001::decimal(30, 10)", *[12345678901234568.0] * 2),
        "f": ("float", "1.1::float", 1.1, 1.1),
    }
    far = {"t": "2021-01-01T00:00:00.000Z", "s": "abd", "m": 5, "f": 7}
    gone = table.add("select 1", minValues=far, maxValues=far)
    (table.folder / gone["add"]["path"]).unlink()
    file = table.add("select " + ", ".join(f"{case[1]} as {name}" for name, case in cases.items()), numRecords=1,
                     minValues={name: case[2] for name, case in cases.items()},
                     maxValues={name: case[3] for name, case in cases.items()})
    table.commit(*table.define(*(column(name, case[0]) for name, case in cases.items())), file, gone)
    for name, case in cases.items():
        assert cluster.value(f"select count(*) from {table.folder.name} where {name} = {case[1]}") == 1
    refused(cluster, f"from {table.folder.name} where s >= 'abcdef'", gone["add"]["path"])


def test_a_table_that_is_made_anew_in_the_same_folder(cluster, table):
    table.commit(*table.define(ID), table.add(numbers(0, 3)))
    table.commit(table.add(numbers(3, 6)))
    table.checkpoint()
    holds(cluster, table.folder, numbers(0, 6))
    shutil.rmtree(table.folder)
    table = DeltaTable(table.folder, cluster.oracle)
    table.commit(*table.define(ID), table.add(numbers(7, 9)))
    holds(cluster, table.folder, numbers(7, 9))


REFUSALS = {
    "reader feature catalogManaged": lambda table: table.define(ID, features=["catalogManaged"]),
    "minReaderVersion 4": lambda table: [{"protocol": {"minReaderVersion": 4}}],
    "type variant": lambda table: table.define(ID, column("v", "variant"), features=["variantType"]),
    'mapping mode "other"': lambda table: table.define(ID, features=["columnMapping"],
                                                       settings={"delta.columnMapping.mode": "other"}),
    'storageType "z"': lambda table: table.delete(table.state["f.parquet"], [0], "z"),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refused_by_name(cluster, table, reason):
    table.commit(*table.define(ID), table.add(numbers(0, 3), name="f"))
    holds(cluster, table.folder, numbers(0, 3))
    table.commit(*REFUSALS[reason](table))
    refused(cluster, f"from {table.folder.name}", reason)


def test_workers_with_folders_of_their_own(tmp_path):
    """Copies of a table are replicas. Anything else of its name is an error, and never more rows."""
    data = Dataset.create(tmp_path, workers=3)
    for name in ("alone", "copied", "differs", "mixed"):
        table = DeltaTable(data.folders[0] / name, data.oracle)
        table.commit(*table.define(ID), table.add(numbers(0, 3)))
        if name in ("copied", "differs"):
            shutil.copytree(table.folder, data.folders[1] / name)
        if name == "differs":
            table.commit(table.add(numbers(3, 6)))
    data.add("mixed", numbers(0, 3), on=[2])
    with Cluster(data) as cluster:
        holds(cluster, "alone", numbers(0, 3))
        holds(cluster, "copied", numbers(0, 3))
        refused(cluster, "from differs", "differs/_delta_log. differs between w")
        refused(cluster, "from mixed", "cannot also have other files")
        cluster.workers[0].stop()
        cluster.wait_state("w0", "down")
        holds(cluster, "copied", numbers(0, 3))
        refused(cluster, "from alone", "w0")


def test_statements_that_write_other_tables_read_it(cluster, table):
    table.commit(*table.define(ID), table.add(numbers(0, 3)))
    table.commit(table.add(numbers(3, 6)))
    name = table.folder.name
    cluster.rows(f"create table kept as select id, 0 as n from {name} at (version => 0)")
    cluster.rows(f"update kept set n = 1 from {name} d where d.id = kept.id + 4")
    cluster.rows(f"delete from kept where id in (select id - 5 from {name})")
    cluster.rows(f"merge into kept using {name} d on d.id = kept.id when not matched and d.id = 5 "
                 "then insert values (5, 5)")
    assert cluster.rows("from kept order by id") == [(1, 1), (2, 0), (5, 5)]


def test_the_coordinator_stops_while_it_waits_for_metadata(tmp_path):
    data = Dataset.over(tmp_path, workers=2)
    table = DeltaTable(tmp_path / "t", data.oracle)
    table.commit(*table.define(ID), table.add(numbers(0, 3)))
    with Cluster(data) as cluster, contextlib.closing(cluster.connect()) as connection:
        holds(cluster, "t", numbers(0, 3))
        for worker in cluster.workers:
            worker.freeze()
        connection.pgconn.send_query(b"from t")
        assert cluster.value("select 1") == 1
        cluster.coordinator.stop()
        for worker in cluster.workers:
            worker.thaw()
