"""Text files as people save them: each gives the clean file's rows, or an error that names the file and the cause."""
import datetime
import gzip
import json

import psycopg
import pytest

from harness import Cluster

HEADER = "id,name,price,day"
LINES = [HEADER, "1,Zoë,1234.5,2024-01-31", '2,"Smith, ""J""",0.25,2024-02-03', "3,,-7,"]
CLEAN = "\n".join(LINES) + "\n"
SEMICOLONS = 'id;name;price;day\n1;Zoë;1.234,5;31.01.2024\n2;"Smith, ""J""";0,25;03.02.2024\n3;;-7;\n'
TABS = 'id\tname\tprice\tday\n1\tZoë\t1234.5\t2024-01-31\n2\tSmith, "J"\t0.25\t2024-02-03\n3\t\t-7\t\n'
RECORDS = [
    {"id": 1, "name": "Zoë", "price": 1234.5, "day": "2024-01-31"},
    {"id": 2, "name": 'Smith, "J"', "price": 0.25, "day": "2024-02-03"},
    {"id": 3, "price": -7, "day": None},
]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
TYPES = ["BIGINT", "VARCHAR", "DOUBLE", "DATE"]
ROWS = [
    (1, "Zoë", 1234.5, datetime.date(2024, 1, 31)),
    (2, 'Smith, "J"', 0.25, datetime.date(2024, 2, 3)),
    (3, None, -7.0, None),
]


def dates(first, second):
    return CLEAN.replace("2024-01-31", first).replace("2024-02-03", second)


FORMS = {
    "clean.csv": CLEAN,
    "upper_case.CSV": CLEAN,
    "gzipped.csv.gz": gzip.compress(CLEAN.encode()),
    "gzipped_latin.csv.GZ": gzip.compress(CLEAN.encode("latin-1")),
    "no_final_newline.csv": CLEAN.rstrip(),
    "final_quotes.csv": CLEAN + '""',
    "byte_order_mark.csv": CLEAN.encode("utf-8-sig"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "mixed_line_ends.csv": CLEAN.replace("\n", "\r\n", 2),
    "latin.csv": CLEAN.encode("latin-1"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16_unmarked.csv": CLEAN.encode("utf-16-be"),
    "blank_rows.csv": "\n\n" + "\n\n,,,\n  \n".join(LINES) + "\n\n",
    "title.csv": "Sales report\nExported 2024-03-01, by hand\n\n" + CLEAN,
    "padded_title.csv": "Sales report,,,\n,,,\n" + CLEAN,
    "trailing_delimiter.csv": CLEAN.replace("\n", ",\n"),
    "spaces.csv": 'id, name, price, day\n1, Zoë, 1234.5, 2024-01-31\n2, "Smith, ""J""", 0.25, 2024-02-03\n3, , -7, \n',
    "joined.csv": "\n".join([*LINES[:2], HEADER, *LINES[2:]]),
    "semicolons.csv": SEMICOLONS,
    "announced.csv": "sep=;\n" + SEMICOLONS,
    "excel.csv": ("Umsatz;;;\n" + SEMICOLONS + ";;;\n").replace("\n", "\r\n").encode("cp1252"),
    "thousands.csv": CLEAN.replace("1234.5", '"1,234.5"'),
    "day_first.csv": dates("31/01/2024", "03/02/2024"),
    "month_first.csv": dates("1/31/2024", "2/3/2024"),
    "month_names.csv": dates("31-Jan-2024", '"February 3, 2024"'),
    "tabs.tsv": TABS,
    "unicode_text.TSV": TABS.replace("\n", "\r\n").encode("utf-16"),
    "lines.jsonl": JSON_LINES,
    "lines_gzipped.ndjson.gz": gzip.compress(JSON_LINES.encode()),
    "lines_windows.jsonl": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "lines_day_first.jsonl": JSON_LINES.replace("2024-01-31", "31/01/2024").replace("2024-02-03", "03/02/2024"),
    "listed.json": json.dumps(RECORDS, indent=2),
    "listed_utf16.JSON": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "given_order.csv": dates("31/01/2024", "03/02/2024"),
    "given_footer.csv": CLEAN + "Total,,1227.75,\n",
    "given_null.csv": CLEAN.replace("3,,-7,", "3,NA,-7,NA"),
    "given_encoding.csv": CLEAN.encode("cp850"),
}

REFUSED = {
    "ragged.csv": (CLEAN + "4,x\n", "line 5 has 2 fields"),
    "too_wide.csv": (CLEAN + "4,x,1,2024-01-01,extra\n", "line 5 has 5 fields"),
    "open_quote.csv": (CLEAN + '4,"x,1,2024-01-01\n', "line 5 has a quote that is never closed"),
    "totals.csv": (CLEAN + "Total,,1227.75,\n", "line 5 looks like a row of totals"),
    "either_order.csv": (dates("01/02/2024", "03/02/2024"), "01/02/2024 .* day or the month first"),
    "either_mark.csv": ("a;b\nx;1.234\n", "1.234 may have decimals or thousands"),
    "cut_short.csv.gz": (gzip.compress(CLEAN.encode() * 50)[:-20], "gzip data is damaged or cut short"),
    "two_encodings.csv": (CLEAN.encode() + "4,Zoë,1,\n".encode("latin-1"), "only part of it is valid UTF-8"),
    "picture.csv": (bytes(range(256)), "not text"),
    "empty.csv": ("", "is empty"),
    "malformed.jsonl": (JSON_LINES + '{"id": 4,,}\n', "Malformed JSON"),
    "two_cases.jsonl": ('{"id": 1}\n{"ID": 2}\n', "differs from another only in case"),
    "fake.parquet": (CLEAN, "magic bytes"),
    "wrong_order.csv": (dates("31/01/2024", "03/02/2024"), "31/01/2024 is not in the order mdy"),
    "wrong_option.csv": (CLEAN, 'unknown option "separator"'),
}

OPTIONS = {
    "given_order": {"date_order": "dmy"},
    "given_footer": {"footer": 1},
    "given_null": {"null": "NA"},
    "given_encoding": {"encoding": "CP850"},
    "wrong_order": {"date_order": "mdy"},
    "wrong_option": {"separator": ";"},
}

COUNTING = "".join(f"{number}\n" for number in range(1, 50001))

# The content of one file, the types of its columns, and its last row as text.
TYPED = {
    "late_fraction.csv": ("a\n" + COUNTING + "50001.5\n", ["DOUBLE"], ("50001.5",)),
    "late_word.csv": ("a\n" + COUNTING + "many\n", ["VARCHAR"], ("many",)),
    "late_json.jsonl": ('{"a": 1}\n' * 50000 + '{"a": 1.5, "b": true}\n', ["DOUBLE", "BOOLEAN"], ("1.5", "true")),
    "codes.csv": ("a,b\n01234,+4930123456\n", ["VARCHAR", "VARCHAR"], ("01234", "+4930123456")),
    "huge.csv": ("a\n9223372036854775809\n", ["HUGEINT"], ("9223372036854775809",)),
    "no_header.csv": ("1,x\n2,y\n", ["BIGINT", "VARCHAR"], ("2", "y")),
    "years.csv": ("region,2023,2024\nnorth,1,2\n", ["VARCHAR", "BIGINT", "BIGINT"], ("north", "1", "2")),
    "no_such_day.csv": ("a\n2023-02-28\n2023-02-29\n", ["VARCHAR"], ("2023-02-29",)),
    "times.csv": (
        "a,b,c\n2024-01-31T10:00:00+02:00,31.01.2024 9:05,23:59:01\n",
        ["TIMESTAMP WITH TIME ZONE", "TIMESTAMP", "TIME"],
        ("2024-01-31 08:00:00+00", "2024-01-31 09:05:00", "23:59:01"),
    ),
    "line_breaks.csv": ('a,b\r\n1,"x\r\ny"\r\n', ["BIGINT", "VARCHAR"], ("1", "x\r\ny")),
    "marked_quote.csv": ('\ufeff"a,\nb",c\n1,2\n', ["BIGINT", "BIGINT"], ("1", "2")),
    "unquoted.tsv": ('a\tb\n1\t"Hi" she said\n', ["BIGINT", "VARCHAR"], ("1", '"Hi" she said')),
    "long_line.csv": ("a,b\n1," + "x" * 3000000 + "\n", ["BIGINT", "VARCHAR"], ("1", "x" * 3000000)),
}

# Tables with one file on each of two workers.
PAIRS = {
    "widened": ("a.csv", "id,x\n1,5\n", "b.csv", "X;extra;ID\n1,5;e;2\n"),
    "texts": ("a.csv", "id,x\n1,1.50\n", "b.csv", "id,x\n2,A1\n"),
    "one_order": ("a.csv", "id,x\n1,01/02/2024\n", "b.csv", "id,x\n2,01/13/2024\n"),
    "no_values": ("a.csv", "id,x\n1,\n", "b.jsonl", '{"id": 2, "x": 7}\n'),
    "empty_lists": ("a.jsonl", '{"id": 1, "x": []}\n', "b.jsonl", '{"id": 2, "x": ["p"]}\n'),
    "objects": ("a.jsonl", '{"id": 1, "x": {"p": 1}}\n', "b.jsonl", '{"id": 2, "x": {"q": "r", "p": 1.5}}\n'),
    "one_empty": ("a.csv", "", "b.csv", "id,x\n2,7\n"),
    "two_orders": ("a.csv", "id,x\n1,13/01/2024\n", "b.csv", "id,x\n2,01/13/2024\n"),
    "two_types": ("a.csv", "id,x\n1,5\n", "b.csv", "id,x\n2,2024-01-01\n"),
}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def table_of(name):
    return name.split(".")[0]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("w0"), tmp_path_factory.mktemp("w1")]
    for name, content in FORMS.items():
        save(folders[0] / name, content)
    for name, (content, *_) in {**REFUSED, **TYPED}.items():
        save(folders[0] / name, content)
    save(folders[0] / "_options.json", json.dumps(OPTIONS))
    for table, (first, first_content, second, second_content) in PAIRS.items():
        save(folders[0] / table / first, first_content)
        save(folders[1] / table / second, second_content)
    for folder in folders:
        save(folder / "copied.csv", FORMS["excel.csv"])
    with Cluster(folders) as running:
        yield running


def types_of(cluster, table):
    return [row[1] for row in cluster.rows(f"describe {table}")]


@pytest.mark.sanitize
@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_rows(cluster, name):
    assert types_of(cluster, table_of(name)) == TYPES
    with cluster.connect() as connection:
        assert connection.execute(f"select id, name, price, day from {table_of(name)} order by id").fetchall() == ROWS
    assert cluster.value(f"select count(*) from {table_of(name)}") == len(ROWS)


@pytest.mark.sanitize
@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_named_with_its_cause(cluster, name):
    with pytest.raises(psycopg.Error, match=REFUSED[name][1]) as caught:
        cluster.rows(f"select id from {table_of(name)}")
    assert f'"{name}" on w0' in str(caught.value)


@pytest.mark.parametrize("name", TYPED)
def test_types_fit_every_value(cluster, name):
    _, types, last = TYPED[name]
    assert types_of(cluster, table_of(name)) == types
    assert last in cluster.rows(f"select distinct columns(*)::varchar from {table_of(name)}")


def test_a_header_is_told_from_a_row(cluster):
    assert cluster.value("select sum(column0)::int from no_header") == 3
    assert cluster.rows('select "2024" from years') == [(2,)]


@pytest.mark.parametrize(
    "table, kind, values",
    [
        ("widened", "DOUBLE", ["5.0", "1.5"]),
        ("texts", "VARCHAR", ["1.50", "A1"]),
        ("one_order", "DATE", ["2024-01-02", "2024-01-13"]),
        ("no_values", "BIGINT", [None, "7"]),
        ("empty_lists", "VARCHAR[]", ["[]", "[p]"]),
        ("objects", "STRUCT(p DOUBLE, q VARCHAR)", ["{'p': 1.0, 'q': NULL}", "{'p': 1.5, 'q': r}"]),
        ("one_empty", "BIGINT", ["7"]),
    ],
)
def test_one_schema_across_workers(cluster, table, kind, values):
    assert cluster.rows(f"select typeof(x), x::varchar from {table} order by id") == [(kind, v) for v in values]


def test_a_missing_column_is_null(cluster):
    assert cluster.rows("select id, extra from widened order by id") == [(1, None), (2, "e")]


@pytest.mark.parametrize("table, cause", [("two_orders", "order dmy .* mdy"), ("two_types", "BIGINT .* DATE")])
def test_a_conflict_names_both_files(cluster, table, cause):
    with pytest.raises(psycopg.Error, match=cause) as caught:
        cluster.rows(f"select * from {table}")
    assert f'"{table}/a.csv" on w0' in str(caught.value) and f'"{table}/b.csv" on w1' in str(caught.value)


def test_copies_of_a_text_file_are_read_once(cluster):
    assert cluster.value("select sum(price) from copied") == 1227.75
