"""Which files of a folder are read, and answers that must not depend on how Parquet files are combined."""
import struct

import psycopg
import pytest

from harness import Cluster, Oracle
from harness.oracle import literal

UNREAD = {
    "delta": ("_delta_log/00000000000000000000.json", "{}", "has no protocol.*a Delta table"),
    "iceberg": ("metadata/v1.metadata.json", '{"format-version": 2}', "no location.*an Iceberg table"),
    "schemaless": (
        "metadata/v1.metadata.json", '{"format-version": 2, "location": "t"}', "lacks the schema.*an Iceberg table"
    ),
    "hudi": (".hoodie/hoodie.properties", "", "Hudi"),
    "no_extension": ("000001_0", "2\n", "000001_0.*may hold rows"),
    "rows_in_txt": ("more.txt", "id,n\n2,3\n", "more.txt.*may hold rows"),
    "one_row_in_txt": ("more.txt", "2,3\n", "more.txt.*may hold rows"),
    "title_in_txt": ("more.txt", "Sales report\nid,n\n2,3\n", "more.txt.*may hold rows"),
    "quotes_in_txt": ("more.txt", 'id,n\r2,"a, b"\r', "more.txt.*may hold rows"),
    "spaces_in_txt": ("more.txt", "id n\n2 3\n", "more.txt.*may hold rows"),
    "spaced_commas_in_txt": ("more.txt", "id, n\nal, bo\n", "more.txt.*may hold rows"),
    "json_in_log": ("more.log", '[{"id": 2, "n": 3}]', "more.log.*may hold rows"),
    "like_a_licence": ("licenses.xlsx", "PK\3\4\0", "licenses.xlsx.*may hold rows"),
    "spreadsheet": ("more.xlsx", "PK\3\4\0", "more.xlsx.*may hold rows"),
    "other_compression": ("more.csv.bz2", "BZh9", "more.csv.bz2.*may hold rows"),
}
NO_ROWS = {
    "_SUCCESS": "", "README.md": "a,b\nc,d\n", "notes.txt": "From Ann, in May.\nAsk.\n", "x.crc": "x", "0": "",
    "LICENSE": "a,b\n", "status.txt": "done\n",
    "about.txt": "Sales\n=====\n\nThere are 1,200 rows.\nAsk Ann, or Bo.\nThanks!",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    oracle = Oracle()

    def place(name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    def write(name, select, *patches, options=""):
        """A patch replaces bytes, to give a file that only another writer would make."""
        path = place(name)
        oracle.execute(f"copy ({select}) to {literal(path)} (format parquet, compression uncompressed {options})")
        for old, new in patches:
            content = path.read_bytes()
            footer = len(content) - 8 - struct.unpack("<I", content[-8:-4])[0]
            assert old in content[footer:]
            path.write_bytes(content[:footer] + content[footer:].replace(old, new))
        return path

    for table, (name, content, _) in UNREAD.items():
        write(f"{table}/data/0.parquet", "select 1 id")
        place(f"{table}/{name}").write_text(content)
    write("hive/part-0.snappy.parquet", "select 1 id")
    write("hive/000000_0", "select 2 id")
    write("hive/_batch=2/20240101_000000_00001_abcde", "select 3 id")
    write("hive/_temporary/0/a.parquet", "select 4 id")
    for name, content in NO_ROWS.items():
        place(f"hive/{name}").write_text(content)

    write("visits/old.parquet", "select 1 id, date '2024-06-10' t, {'t': date '2024-06-10'} s")
    write("visits/seconds.parquet", "select 2 id, timestamp_ms '2024-06-10' t, {'t': timestamp '2024-06-10'} s")
    write("visits/new.parquet", "select 3 id, timestamptz '2024-06-10 00:00:00-07' t, {'t': t} s")

    gauge = write("gauge/a.parquet", "select unnest([3, 3.25, 3.5])::double x", options=", dictionary_size_limit 0")
    gauge.write_bytes(gauge.read_bytes().replace(struct.pack("<d", 3.25), struct.pack("<d", float("nan"))))
    write("gauge/b.parquet", "select unnest([1, 2])::double x")

    write("vacant/a.parquet", "select 1 id, null x, {'n': 1, 'label': null} s, [] l")
    write("vacant/b.parquet", "select 2 id, 'x' x, {'n': 2, 'label': 'y'} s, [date '2024-01-01'] l")
    write("vacant/c.parquet", "select 'no' id, 1.5 x, 1 s, 1 l limit 0")
    write("vacant/d.parquet", "select 3 id, null::double x, {'other': true} s")

    write("equal_names.parquet", "select 1 key_a, 500 key_b", (b"key_b", b"key_a"))
    write("cased_names/a.parquet", "select 1 key_a, 500 key_b", (b"key_b", b"KEY_A"))
    write("cased_names/b.parquet", "select 600 key_b, 2 key_a", (b"key_b", b"KEY_A"))

    least = struct.pack("<q", 1_000_000), struct.pack("<q", -2 ** 63)
    times = "select i, make_timestamp(1000000 * (i + 1)) t from range(5000) r(i)"
    write("odd_statistic.parquet", times, least, options=", row_group_size 2048")

    write("declared/year=2024/a.parquet", "select 1::int n")
    for month in "00", "01", "10":
        place(f"months/month={month}/a.csv").write_text("k,n\nx,1\n")
    write("misdeclared/a.parquet", "select 1.5::double n")
    place("_options.json").write_text(
        '{"declared": {"columns": {"n": "BIGINT", "year": "SMALLINT"}}, "misdeclared": {"columns": {"n": "BIGINT"}},'
        '"months": {"columns": {"month": "INTEGER"}}}'
    )
    with Cluster([folder, folder]) as running:
        yield running


def types_of(cluster, table):
    return [row[1] for row in cluster.rows(f"describe {table}")]


@pytest.mark.parametrize("table", UNREAD)
def test_a_file_that_is_not_read_is_reported(cluster, table):
    with pytest.raises(psycopg.Error, match="(?i)" + UNREAD[table][2]):
        cluster.rows(f"from {table}")


@pytest.mark.sanitize
def test_parquet_is_known_by_its_content(cluster):
    assert cluster.rows("select id, _batch from hive order by id") == [(1, None), (2, None), (3, 2)]


@pytest.mark.parametrize("column", ["t", "s.t"])
def test_a_date_among_zoned_times_is_filtered_as_it_is_shown(cluster, column):
    with cluster.new_session() as session:
        session.execute("set timezone = 'America/Los_Angeles'")
        assert session.rows(f"select distinct {column}::varchar from visits") == [("2024-06-10 00:00:00-07",)]
        assert session.rows(f"select id from visits where {column} < '2024-06-10'") == []
        assert session.rows(f"select id from visits where {column} = '2024-06-10' order by id") == [(1,), (2,), (3,)]


def test_nan_counts_although_statistics_leave_it_out(cluster):
    assert cluster.value("select max(x)::varchar from gauge") == "nan"
    assert cluster.value("select count(*) from gauge where x > 100") == 1


@pytest.mark.sanitize
def test_a_type_without_values_gives_way(cluster):
    fields = 'n INTEGER, "label" VARCHAR, other BOOLEAN'
    assert types_of(cluster, "vacant") == ["INTEGER", "VARCHAR", f"STRUCT({fields})", "DATE[]"]
    assert cluster.rows("select x, s.label, s.other, len(l) from vacant order by id") == [
        (None, None, None, 0), ("x", "y", None, 1), (None, None, True, None)
    ]


def test_columns_of_one_name_keep_their_own_statistics(cluster):
    assert cluster.rows("from equal_names where key_a = 1") == [(1, 500)]
    assert cluster.rows("from equal_names where key_a_1 = 500") == [(1, 500)]
    assert cluster.rows("from cased_names where key_a < 3 order by 1") == [(1, 500), (2, 600)]


def test_a_statistic_that_cannot_be_printed_is_passed_over(cluster):
    assert cluster.rows("select count(*), sum(i)::int from odd_statistic") == [(5000, 12497500)]
    assert cluster.value("select count(t) from odd_statistic where i < 10") == 10


def test_declared_types_hold_for_parquet_and_folders(cluster):
    assert types_of(cluster, "declared") == ["BIGINT", "SMALLINT"]
    assert cluster.rows("from declared where year = 2024") == [(1, 2024)]
    assert cluster.rows("select month from months where month < 2 order by 1") == [(0,), (1,)]
    with pytest.raises(psycopg.Error, match='declared BIGINT in _options.json, but DOUBLE in "misdeclared/a.parquet"'):
        cluster.rows("from misdeclared")
