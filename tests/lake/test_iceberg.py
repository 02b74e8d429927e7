"""Iceberg tables in a folder: schemas, pruning, history and what is refused."""
import gzip
import json
import shutil
import struct

import pytest

from harness.lake import IcebergTable, bound, field, holds, refused

pytestmark = pytest.mark.sanitize

ID, NAME = field(1, "id", "long"), field(2, "name", "string")


def numbers(first, end):
    return f"select i as id, 'n' || i as name from range({first}, {end}) r(i)"


def test_fields_are_found_by_id_at_any_depth(cluster, folder):
    def schema(first, second, *more):
        def point(id):
            fields = [field(id, first, "long" if more else "int"), field(id + 1, second, "string")]
            return {"type": "struct", "fields": fields + [field(id + 2, name, "int") for name in more]}

        return (field(1, first, "long" if more else "int"), field(2, second, "string"), field(3, "s", point(10)),
                field(4, "l", {"type": "list", "element-id": 5, "element": point(20), "element-required": False}),
                field(6, "m", {"type": "map", "key-id": 7, "key": "string", "value-id": 8, "value": point(30),
                               "value-required": False}))

    def rows(columns, point):
        return (f"select {columns}, if(i = 1, null, {point}) as s, if(i = 2, null, [{point}, null]) as l, "
                f"map {{'k': {point}}} as m from range(4) r(i)")

    table = IcebergTable(folder, cluster.oracle, *schema("a", "b"))
    table.commit(table.write(rows("i::int as a, 'x' as b", "{'a': i::int, 'b': 'y'}")))
    table.evolve(*schema("b", "a", "c"))
    new = rows("i + 10 as b, 'z' as a", "{'b': i, 'a': 'w', 'c': 7}")
    table.commit(table.write(new))
    expected = rows("i as b, 'x' as a", "{'b': i, 'a': 'y', 'c': null::int}") + " union all " + new
    holds(cluster, folder, expected)
    holds(cluster, folder, expected, "select s.b from {} where s.a = 'y' and b > 0")


def test_files_without_field_ids_need_a_name_mapping(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, field(1, "renamed", "long"), field(2, "s", [field(3, "inner", "int")]))
    table.commit(table.write("select 5::bigint as id, {'x': 1} as s", fields=[]))
    refused(cluster, f"from {folder.name}", "has no field ids, and the table has no name mapping")
    mapping = [{"field-id": 1, "names": ["renamed", "id"]},
               {"field-id": 2, "names": ["s"], "fields": [{"field-id": 3, "names": ["x"]}]}]
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)
    table.save()
    holds(cluster, folder, "select 5::bigint as renamed, {'inner': 1} as s")


def test_a_column_that_is_dropped_and_added_again_has_neither_its_values_nor_its_statistics(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, field(2, "n", "int"))
    ends = {2: bound("int", 5)}
    table.commit(table.write("select 1::bigint as id, 5 as n", lower_bounds=ends, upper_bounds=ends,
                             null_value_counts={2: 0}))
    table.evolve(ID, field(3, "n", "int"))
    table.save()
    assert cluster.rows(f"from {folder.name} where n is null") == [(1, None)]
    assert cluster.rows(f"from {folder.name} where n = 5") == []


def test_a_new_column_has_its_initial_default_in_old_files(cluster, folder):
    defaults = {"int": (-3, "-3"), "double": (0.5, "0.5::double"), "string": ("it's", "'it''s'"),
                "boolean": (True, "true"),
                "decimal(9, 2)": ("-0.05", "-0.05::decimal(9, 2)"), "date": ("1969-12-31", "date '1969-12-31'"),
                "time": ("22:31:08.000001", "time '22:31:08.000001'"), "binary": ("00FF5C", "from_hex('00ff5c')"),
                "timestamptz": ("2017-11-16T22:31:08.5+02:00", "timestamptz '2017-11-16 20:31:08.5+00'"),
                "uuid": ("f79c3e09-677c-4bbd-a479-3f349cb785e7", "uuid 'f79c3e09-677c-4bbd-a479-3f349cb785e7'")}
    table = IcebergTable(folder, cluster.oracle, ID, version=3)
    old = table.write("select 1::bigint as id")
    table.evolve(ID, *(field(id, f"c{id}", type, initial_default=json)
                       for id, (type, (json, _)) in enumerate(defaults.items(), 2)),
                 field(50, "s", [field(51, "a", "int", initial_default=4), field(52, "b", "int")], initial_default={}))
    table.commit(old)
    values = ", ".join(f"{sql} as c{id}" for id, (_, sql) in enumerate(defaults.values(), 2))
    holds(cluster, folder, f"select 1::bigint as id, {values}, {{'a': 4, 'b': null::int}} as s")


def test_a_partition_column_that_is_not_in_the_files(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    table.partition_by((2, "identity", "string"))
    names = ["a'b", None, "", "x=%41"]
    table.commit(*(table.write(f"select {i}::bigint as id", [name], name=f"name=wrong/{i}")
                   for i, name in enumerate(names)))
    assert cluster.rows(f"from {folder.name} order by id") == list(enumerate(names))
    assert cluster.rows(f"select id from {folder.name} where name is null") == [(1,)]


def test_a_timestamp_is_not_moved_by_the_sessions_zone(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, field(1, "z", "timestamptz"), field(2, "t", "timestamp"))
    table.commit(table.write("select timestamp '2020-01-01' as z, timestamptz '2020-01-01 00:00:00+00' as t"))
    with cluster.new_session() as session:
        session.execute("set timezone = 'Asia/Tokyo'")
        assert session.rows(f"select epoch_us(z), epoch_us(t) from {folder.name}") == [(1577836800000000,) * 2]


def test_paths_are_not_percent_decoded(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    table.write(numbers(5, 9), name="aA [x]*")
    table.commit(table.write(numbers(0, 3), name="a%41 [x]*"))
    holds(cluster, folder, numbers(0, 3))


@pytest.mark.parametrize("location", ["s3a://elsewhere/db/t/", "file:/mnt/gone"])
def test_a_table_that_was_copied_from_elsewhere(cluster, folder, location):
    table = IcebergTable(folder, cluster.oracle, ID, NAME, location=location.rstrip("/"))
    table.metadata["location"] = location
    file = table.write(numbers(0, 9))
    table.commit(file, table.delete_positions({file: [0]}))
    holds(cluster, folder, numbers(1, 9))


def test_only_the_files_that_a_filter_needs_are_opened(cluster, folder):
    """The others do not exist."""
    table = IcebergTable(folder, cluster.oracle, ID, field(2, "t", "timestamp"), field(3, "name", "string"))
    table.partition_by((2, "day", "int"), (1, "bucket[16]", "int"))
    day = 19724  # 2024-01-02; the specification gives the hash of 34, whose bucket is 3
    ends = {3: b"ab"}, {3: b"ac"}
    real = table.write("select 34::bigint as id, timestamp '2024-01-02 23:59:59.999999' as t, 'abc' as name", [day, 3],
                       lower_bounds=ends[0], upper_bounds=ends[1])
    table.commit(real, table.describe("bucket", 1, 1, [day, 4], lower_bounds=ends[0], upper_bounds=ends[1]),
                 table.describe("bounds", 1, 1, [day, 3], lower_bounds={3: b"b"}, upper_bounds={3: b"c"}),
                 table.describe("nulls", 1, 1, [day, 3], null_value_counts={3: 1}))
    table.commit(*(table.describe("day", 1, 1, [other, 3]) for other in (day - 1, day + 1, None)), per_manifest=1)
    for listed, _ in table.manifests[1:3]:
        (folder / "metadata" / listed["manifest_path"].rpartition("/")[2]).unlink()
    needed = "id in (34) and name < 'b' and t >= '2024-01-02' and t < '2024-01-03'"
    assert cluster.rows(f"select id from {folder.name} where {needed}") == [(34,)]
    as_date = "id = 34 and name = 'abc' and t::date = '2024-01-02'"
    assert cluster.rows(f"select id from {folder.name} where {as_date}") == [(34,)]
    refused(cluster, f"from {folder.name} where {needed.replace('id in (34)', 'id > 3')}", 'cannot open ".*/bucket"')
    refused(cluster, f"from {folder.name}", "m0.avro")


@pytest.mark.parametrize("condition", ["f > 5", "f <> 1", "f = 'nan'", "n = 7", "n < 5000000000", "t > '2020-01-01'"])
def test_bounds_that_mislead_drop_no_file(cluster, folder, condition):
    """A NaN is in no bound, and a widened column keeps the bounds of its old type."""
    table = IcebergTable(folder, cluster.oracle, field(1, "f", "float"), field(2, "n", "int"), field(3, "t", "date"),
                         version=3)
    ends = {1: struct.pack("<f", 1), 2: bound("int", 7), 3: bound("int", 19000)}
    rows = "select unnest(['1', 'nan']::float[]) as f, 7 as n, date '1970-01-01' + 19000 as t"
    file = table.write(rows, lower_bounds=ends, upper_bounds=ends)
    table.evolve(field(1, "f", "double"), field(2, "n", "long"), field(3, "t", "timestamp"))
    table.commit(file)
    assert cluster.value(f"select count(*) from {folder.name} where {condition}") == cluster.oracle.value(
        f"select count(*) from ({rows}) where {condition}") > 0


def test_a_count_that_is_wrong_loses_no_rows(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    files = [table.write(numbers(0, 10)), table.write(numbers(10, 20))]
    files[0].entry["record_count"], files[1].entry["record_count"] = 0, 9_000_000
    table.commit(*files)
    holds(cluster, folder, numbers(0, 20))


def test_each_query_sees_the_newest_snapshot_and_can_see_older_ones(cluster, folder):
    table, name = IcebergTable(folder, cluster.oracle, ID, NAME), folder.name
    assert cluster.rows(f"from {name}") == []
    old = table.write(numbers(0, 3))
    first = table.commit(old)
    holds(cluster, folder, numbers(0, 3))
    table.evolve(field(1, "key", "long"))
    table.metadata["refs"] |= {"v1": {"snapshot-id": first, "type": "tag"},
                               "side": {"snapshot-id": first, "type": "branch"}}
    second = table.commit(table.write("select 2::bigint as key"), removed=[old])
    holds(cluster, folder, "select 2::bigint as key")
    for past in (f"version => {first}", "version => 'v1'", "timestamp => '2023-11-14 22:13:20'",
                 "timestamp => timestamptz '2023-11-14 23:13:20+00' - interval 1 microsecond"):
        holds(cluster, f"{name} at ({past})", numbers(0, 3))
    holds(cluster, f"{name} at (version => 'side')", "select range as key from range(3)")
    holds(cluster, f"public.{name} AT (TIMESTAMP => now())", "select 2::bigint as key")
    assert cluster.rows(f"select was.name, {name}.key from {name} was at (version => {first}) "
                        f"join {name} at (version => {second}) on id = key") == [("n2", 2)]
    with cluster.connect() as connection:
        assert connection.execute(f"select count(*) from {name} at (version => %s)", [first]).fetchall() == [(3,)]
    refused(cluster, f"from {name} at (version => 1)", "has no snapshot with the id 1")
    refused(cluster, f"from {name} at (version => 'gone')", 'no branch or tag named "gone"')
    refused(cluster, f"from {name} at (version => null)", "cannot be NULL")
    refused(cluster, f"from {name} at (timestamp => '2001-01-01')",
            "no snapshot from 2001-01-01 00:00:00\\+00 or before")
    refused(cluster, f"from {name} at (version => (select 1 from read_text('x')))", "read_text")


def test_views_and_the_fallback_read_it(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    first = table.commit(table.write(numbers(0, 3)))
    cluster.rows(f"create view inner_view as from {folder.name}")
    cluster.rows("create view outer_view as select count(*) as n from inner_view")
    table.commit(table.write(numbers(3, 5)))
    assert cluster.rows("from outer_view") == [(5,)]
    assert cluster.rows(f"pivot (select name from {folder.name}) on name using count(*)",
                        fallback="allow") == [(1,) * 5]
    assert cluster.rows(f"select column_name from information_schema.columns where table_name = '{folder.name}' "
                        "order by ordinal_position") == [("id",), ("name",)]
    refused(cluster, f"from inner_view at (version => {first})", "cannot be read with AT")
    refused(cluster, f"with c as (from {folder.name}) from c at (version => {first})", "cannot be read with AT")
    refused(cluster, f"create view past as from {folder.name} at (version => {first})", "cannot be read with AT")
    refused(cluster, f"insert into {folder.name} values (1, 'x')", folder.name)


def test_which_metadata_file_is_current(cluster, folder):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    table.commit(table.write(numbers(0, 3)))
    table.commit(table.write(numbers(3, 6)))
    _, first, second = sorted(folder.glob("metadata/*.json"))
    holds(cluster, folder, numbers(0, 6))
    shutil.copy(first, folder / "metadata/00002-lost.metadata.json")
    refused(cluster, f"from {folder.name}", "ambiguous")
    (folder / "metadata/version-hint.text").write_text(second.name + "\n")
    holds(cluster, folder, numbers(0, 6))
    (folder / "metadata/v10.gz.metadata.json").write_bytes(gzip.compress(first.read_bytes()))
    holds(cluster, folder, numbers(0, 3))


REFUSALS = {
    "format-version 4": lambda table, file: table.metadata.update({"format-version": 4}),
    "type geometry": lambda table, file: table.evolve(ID, field(3, "g", "geometry")),
    "file format ORC": lambda table, file: file.entry.update(file_format="ORC"),
    "encryption": lambda table, file: file.entry.update(key_metadata=b"key"),
    "file content 3": lambda table, file: file.entry.update(content=3),
    "apart from case": lambda table, file: table.evolve(ID, field(3, "ID", "long")),
    "outside the worker's data folder": lambda table,
    file: file.entry.update(file_path=f"{table.folder.parent}.parquet"),
    "is outside the worker's": lambda table, file: file.entry.update(file_path=f"{table.location}/../../x.parquet"),
    "not in the worker's data folder": lambda table, file: file.entry.update(file_path="s3://bucket/x.parquet"),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refused_by_name(cluster, folder, reason):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    file = table.write(numbers(0, 3))
    REFUSALS[reason](table, file)
    table.commit(file)
    refused(cluster, f"from {folder.name}", reason)


@pytest.mark.parametrize("pattern", ["*-m0.avro", "snap-*.avro"])
@pytest.mark.parametrize("cut", ["at a block", "inside one"])
def test_a_cut_manifest_is_never_a_shorter_table(cluster, folder, pattern, cut):
    table = IcebergTable(folder, cluster.oracle, ID, NAME)
    table.commit(table.write(numbers(0, 3)))
    table.metadata["snapshots"][0]["summary"]["total-data-files"] = "1"
    table.save()
    [path] = folder.glob(f"metadata/{pattern}")
    content = path.read_bytes()
    path.write_bytes(content[:content.index(content[-16:]) + 16] if cut == "at a block" else content[:-20])
    refused(cluster, f"from {folder.name}", path.name)
