"""What is guessed about text files and what never is: each table gives exactly these rows, or this message."""
import gzip
import json

import psycopg
import pytest

from harness import Cluster, Oracle
from harness.oracle import literal

TZ = "TIMESTAMP WITH TIME ZONE"
TWO_TEXTS = "column0 VARCHAR, column1 VARCHAR"
UUIDS = ["550e8400-e29b-41d4-a716-446655440000", "f47ac10b-58cc-4372-a567-0e02b2c3d479"]
STRAY_QUOTES = {"a.tsv": 'a\tb\n1\t"x\n2\ty"\n'}
SPARK_PARTS = {"a.csv": 'id,t\n1,"a\\"b"\n', "b.csv": 'id,t\n2,"c, \\\\d"\n3,\\\\e\n'}
UNQUOTED_PARTS = {"a.tsv": 'id\tt\n1\t"Hi" she said\n', "b.tsv": 'id\tt\n2\t"Heroes"\n'}
TWO_FIRST_ROWS = {"a.csv": "al,x,US\nbo,y,US\n", "b.csv": "cy,z,US\n"}

# A table's files (one .csv, or several by name), its columns, and its rows as text, in order.
READ = {
    # Rows that could be data
    "sparse_first_row": (
        "alice,,\nbob,3,4\n", "column0 VARCHAR, column1 BIGINT, column2 BIGINT", ["alice||", "bob|3|4"]
    ),
    "placeholder_in_first_row": ("al,n/a\nbo,3\n", "column0 VARCHAR, column1 VARCHAR", ["al|n/a", "bo|3"]),
    "unnamed_last": (
        "name,size,\nann,big,y\nbob,3,z\n", "name VARCHAR, size VARCHAR, column2 VARCHAR", ["ann|big|y", "bob|3|z"]
    ),
    "unnamed_index": (",name\n0,ann\n", "column0 BIGINT, name VARCHAR", ["0|ann"]),
    "rows_of_years": (
        "a,2023,2024\nb,2019,2020\n", "column0 VARCHAR, column1 BIGINT, column2 BIGINT", ["a|2023|2024", "b|2019|2020"]
    ),
    "dates_as_names": ("k,2024-01-01\na,5\n", "k VARCHAR, 2024-01-01 BIGINT", ["a|5"]),
    "letters_as_names": ("t,f\nx,y\n", "t VARCHAR, f VARCHAR", ["x|y"]),
    "last_is_sum": ("op,arg,n\nmin,x,1\nsum,,5\n", "op VARCHAR, arg VARCHAR, n BIGINT", ["min|x|1", "sum||5"]),
    "last_is_total": ("op,arg,n\nnet,,1\ntotal,,5\n", "op VARCHAR, arg VARCHAR, n BIGINT", ["net||1", "total||5"]),
    "hash_is_data": ("tag,n\n#a,1\nb,2\n", "tag VARCHAR, n BIGINT", ["#a|1", "b|2"]),
    "one_column_nulls": ('n\n1\n\n""\n2\n\n', "n BIGINT", ["1", "2", "", ""]),
    "only_a_delimiter": ('a,b\n",",\n"""",\n', "a VARCHAR, b VARCHAR", ['"|', ",|"]),
    "codes_first": ("00123,a\n00124,b\n", TWO_TEXTS, ["00123|a", "00124|b"]),
    "code_over_numbers": ("01234,a\n12345,b\n", TWO_TEXTS, ["01234|a", "12345|b"]),
    "code_over_a_gap": ("01234,a\n,b\n12345,c\n", TWO_TEXTS, ["01234|a", "|b", "12345|c"]),
    "prices_first": ("a,$5.00\nb,$16.50\n", TWO_TEXTS, ["a|$5.00", "b|$16.50"]),
    "shares_first": ("a,5%\nb,6%\n", TWO_TEXTS, ["a|5%", "b|6%"]),
    "hosts_first": ("10.0.0.1,GET\n10.0.0.12,PUT\n", TWO_TEXTS, ["10.0.0.1|GET", "10.0.0.12|PUT"]),
    "mail_first": ("a@x.test,Al\nbo@y.test,Bo\n", TWO_TEXTS, ["a@x.test|Al", "bo@y.test|Bo"]),
    "uuids_first": (f"{UUIDS[0]},a\n{UUIDS[1]},b\n", TWO_TEXTS, [f"{UUIDS[0]}|a", f"{UUIDS[1]}|b"]),
    "no_date_first": ("a,0000-00-00\nb,2024-01-01\n", TWO_TEXTS, ["a|0000-00-00", "b|2024-01-01"]),
    "excel_error_first": ("a,#N/A\nb,1.5\n", TWO_TEXTS, ["a|#N/A", "b|1.5"]),
    "gap_like_an_index": (",a\n7,b\n,c\n", "column0 BIGINT, column1 VARCHAR", ["|a", "7|b", "|c"]),
    "all_true": ("true\ntrue\n", "column0 BOOLEAN", ["true", "true"]),
    "months_as_names": ("k,01,02\na,15,7\n", "k VARCHAR, 01 BIGINT, 02 BIGINT", ["a|15|7"]),
    "numbered_names": ("q1,q2\na1,a2\n", "q1 VARCHAR, q2 VARCHAR", ["a1|a2"]),
    "doubled_returns": ("n\r\r\n1\r\r\n2\r\r\n", "n BIGINT", ["1", "2"]),
    # Titles
    "comments": ("# one, two, three\n# four\nk,v\nx,y\n", "k VARCHAR, v VARCHAR", ["x|y"]),
    "title_set_apart": ("Staff list\n\nk,v\nx,y\n", "k VARCHAR, v VARCHAR", ["x|y"]),
    "title_and_late_gap": ("Our list,\nid,k\n\n5,a|b", "id BIGINT, k VARCHAR", ["5|a|b"]),
    "title_over_years": ("Sales\nk,2023,2024\nx,1,2\n", "k VARCHAR, 2023 BIGINT, 2024 BIGINT", ["x|1|2"]),
    # Delimiters inside values
    "lists_in_values": ("id,tags\n1,a;b;c\n2,d;e;f\n", "id BIGINT, tags VARCHAR", ["1|a;b;c", "2|d;e;f"]),
    "one_column_of_lists": ("tags\na;b\nc;d\n", "tags VARCHAR", ["a;b", "c;d"]),
    "comma_in_header": ("k;price, EUR\nx;1,5\n", "k VARCHAR, price, EUR DOUBLE", ["x|1.5"]),
    "commas_as_marks": ("1,5;2,5\n3,5;4,5\n", "column0 DOUBLE, column1 DOUBLE", ["1.5|2.5", "3.5|4.5"]),
    "quoted_pipes": ('"a"|"b"\n"x,y"|"1"\n', "a VARCHAR, b BIGINT", ["x,y|1"]),
    "header_ends_in_delimiter": ("a,b,\n1,2\n", "a BIGINT, b BIGINT", ["1|2"]),
    # Quoting
    "spark": (
        'id,note\n1,"the \\"blue\\" one, \\\\"\n2,plain\n',
        "id BIGINT, note VARCHAR",
        ['1|the "blue" one, \\', "2|plain"],
    ),
    "spark_first_row": ('1;"\\"a"\n2;b\n', "column0 BIGINT, column1 VARCHAR", ['1|"a', "2|b"]),
    "spark_before_delimiter": ('id,t\n1,"a\\",b"\n', "id BIGINT, t VARCHAR", ['1|a",b']),
    "tabs_and_lines": ({"a.tsv": 'a\tb\n1\t"x\ny"\n'}, "a BIGINT, b VARCHAR", ["1|x\ny"]),
    "network_path": ('id,path\n1,"\\\\host, a"\n', "id BIGINT, path VARCHAR", ["1|\\\\host, a"]),
    "windows_path": ('id,path\n1,"C:\\new\\"\n', "id BIGINT, path VARCHAR", ["1|C:\\new\\"]),
    "inches": ('id,size\n1,5" disk\n2,"a\nb"\n', "id BIGINT, size VARCHAR", ['1|5" disk', "2|a\nb"]),
    "aligned": ('id,   name\n1,    "a, b"\n', "id BIGINT, name VARCHAR", ["1|a, b"]),
    "spaces_after_quotes": ('a,b\n"x""y" ,"2"  \nz,"3" ', "a VARCHAR, b BIGINT", ['x"y|2', "z|3"]),
    "single_quotes": ("'id','name'\n1,'a, it''s'\n", "id BIGINT, name VARCHAR", ["1|a, it's"]),
    "apostrophes": (
        "id,name\n1,'s-Hertogenbosch\n2,'Tis'\n", "id BIGINT, name VARCHAR", ["1|'s-Hertogenbosch", "2|'Tis'"]
    ),
    "joined_with_marks": ("\ufeffa,b\n1,2\n\ufeffa,b\n3,4\n", "a BIGINT, b BIGINT", ["1|2", "3|4"]),
    # Spellings
    "addresses": ("ip;n\n192.168.100.200;1,5\n", "ip VARCHAR, n DOUBLE", ["192.168.100.200|1.5"]),
    "versions": ("v,n\n1.200,1\n1.200.300,2\n", "v VARCHAR, n BIGINT", ["1.200|1", "1.200.300|2"]),
    "millions": ("k;n\na;950\nb;1.200.300\n", "k VARCHAR, n BIGINT", ["a|950", "b|1200300"]),
    "spaced_groups": ("k;n\na;1\u202f200,5\n", "k VARCHAR, n DOUBLE", ["a|1200.5"]),
    "flags": ("a,b,c\nt,yes,F\nf,no,F\n", "a BOOLEAN, b BOOLEAN, c VARCHAR", ["false|false|F", "true|true|F"]),
    "utc": ("at\n2024-01-31 10:00:00 UTC\n", f"at {TZ}", ["2024-01-31 10:00:00+00"]),
    "twelve_hours": (
        "at,t\n1/31/2024 10:00:00 PM,12:05 am\n12/1/2023 12:00:00 PM,1:05pm\n",
        "at TIMESTAMP, t TIME",
        ["2023-12-01 12:00:00|13:05:00", "2024-01-31 22:00:00|00:05:00"],
    ),
    "zones": (
        "at\n2024-01-31 10:00:00 +02:00\n2024-01-31T11:00Z\n",
        f"at {TZ}",
        ["2024-01-31 08:00:00+00", "2024-01-31 11:00:00+00"],
    ),
    "short_years": (
        "a,b\n1/31/24,24/01/30\n2/3/70,24/02/03\n", "a DATE, b VARCHAR", ["2024-01-31|24/01/30", "1970-02-03|24/02/03"]
    ),
    "gaps_alone": ("a,b\n1 200,123 456\n5,234 567\n", "a BIGINT, b VARCHAR", ["1200|123 456", "5|234 567"]),
    "named_with_time": ('at\n"Jan 31, 2024 9:05 PM"\n', "at TIMESTAMP", ["2024-01-31 21:05:00"]),
    "extremes": ("a,b\n-9223372036854775808,1e999\n", "a BIGINT, b VARCHAR", ["-9223372036854775808|1e999"]),
    # One reading for the table
    "mark_from_other_file": (
        {"jan.tsv": "id\tn\n1\t1.234,50\n2\t7,25\n", "feb.tsv": "id\tn\n3\t2.500\n4\t900\n"},
        "id BIGINT, n DOUBLE",
        ["1|1234.5", "2|7.25", "3|2500.0", "4|900.0"],
    ),
    "point_from_other_file": (
        {"a.csv": "id;n\n1;2.500\n", "b.csv": "id;n\n2;0.5\n"}, "id BIGINT, n DOUBLE", ["1|2.5", "2|0.5"]
    ),
    "header_only": ({"a.csv": "id,n\n", "b.csv": "id,n\n1,2.5\n", "c.json": "[]"}, "id BIGINT, n DOUBLE", ["1|2.5"]),
    "quoted_and_unquoted": (
        {"a.tsv": 'k\tt\n1\t"Hi" she said\n', "b.tsv": 'k\tt\n2\t"a""b"\n'},
        "k BIGINT, t VARCHAR",
        ['1|"Hi" she said', '2|a"b'],
    ),
    "twins": ({"a.csv": "k,K\n1,2\n", "b.csv": "K,k\n4,3\n"}, "k BIGINT, K_1 BIGINT", ["1|2", "3|4"]),
    "repeats": ({"a.csv": "k,k\n1,2\n", "b.csv": "K\n3\n"}, "k BIGINT, k_1 BIGINT", ["1|2", "3|"]),
    "more_text_columns": (
        {"a.csv": "k,v\na,b\n", "b.csv": "k,w\nc,d\n"}, "k VARCHAR, v VARCHAR, w VARCHAR", ["a|b|", "c||d"]
    ),
    "empty_objects": ({"a.jsonl": "{}\n{}\n", "b.jsonl": '{"a": 1}'}, "a BIGINT", ["", "", "1"]),
    "nested_like_dates": (
        {"a.jsonl": '{"s": {"part": "10-11-12", "word": "epoch", "days": ["2024-01-31", null]}}'},
        "s STRUCT(part VARCHAR, word VARCHAR, \"days\" DATE[])",
        ["{'part': 10-11-12, 'word': epoch, 'days': [2024-01-31, NULL]}"],
    ),
    "nested_null": (
        {"a.jsonl": '{"s": {"n": 9, "label": null}}\n', "b.jsonl": '{"s": {"n": 10, "label": "x"}}\n'},
        "s STRUCT(n BIGINT, \"label\" VARCHAR)",
        ["{'n': 9, 'label': NULL}", "{'n': 10, 'label': x}"],
    ),
    "nested_empty_list": (
        {"a.jsonl": '{"s": [{"items": []}]}\n', "b.jsonl": '{"s": [{"items": [{"qty": 4}]}]}\n'},
        "s STRUCT(items STRUCT(qty BIGINT)[])[]",
        ["[{'items': []}]", "[{'items': [{'qty': 4}]}]"],
    ),
    "nested_absent": (
        {"a.jsonl": '{"s": {}}\n', "b.jsonl": '{"s": {"p": 1}}\n', "c.jsonl": '{"s": {"q": 2}}\n{"s": {"P": 3}}'},
        "s STRUCT(p BIGINT, q BIGINT)",
        ["{'p': 1, 'q': NULL}", "{'p': 3, 'q': NULL}", "{'p': NULL, 'q': 2}", "{'p': NULL, 'q': NULL}"],
    ),
    "nested_different": (
        {"a.jsonl": '{"s": {"n": 1, "v": 1, "d": "2024-01-01"}}', "b.jsonl": '{"s": {"n": 2, "v": "x", "d": "soon"}}'},
        "s STRUCT(n BIGINT, v JSON, d VARCHAR)",
        ["{'n': 1, 'v': 1, 'd': 2024-01-01}", "{'n': 2, 'v': '\"x\"', 'd': soon}"],
    ),
    "alike_but_for_digits": (
        {"a.jsonl": '{"a": 1, "b": 1, "c": 1}\n{"a": 1e0, "b": 1, "c": 1}\n{"a": 2, "b": 9223372036854775807, "c": 2}\n'
                    '{"a": 3, "b": 9223372036854775808, "c": 3}'},
        "a DOUBLE, b HUGEINT, c BIGINT",
        ["1.0|1|1", "1.0|1|1", "2.0|9223372036854775807|2", "3.0|9223372036854775808|3"],
    ),
    "alike_but_for_keys": ({"a.jsonl": '{"k1" : 1}\n{"k2" : 2}\nnull\n'}, "k1 BIGINT, k2 BIGINT", ["1|", "|2", "|"]),
    "alike_but_for_strings": (
        {"a.jsonl": '{"s": {"a": "2024-01-01", "b": "2024-01-01"}}\n{"s": {"a": "2024-01-02", "b": "soon"}}\n'},
        "s STRUCT(a DATE, b VARCHAR)",
        ["{'a': 2024-01-01, 'b': 2024-01-01}", "{'a': 2024-01-02, 'b': soon}"],
    ),
    "objects_on_one_line": ({"a.json": '{"a": "}{"}{"a": "\\""} {\r\n"a": "z"}'}, "a VARCHAR", ['"', "z", "}{"]),
    "gzip_members": ({"a.csv.gz": gzip.compress(b"n\n1\n") + gzip.compress(b"2\n") + bytes(3)}, "n BIGINT", ["1", "2"]),
    # With OPTIONS
    "declared": (
        {"a.csv": "id;zip;n;day\n007;01234;1.234,50;31.01.2024\n", "b.jsonl": '{"id": "8", "zip": 5, "n": 2}'},
        "id INTEGER, zip VARCHAR, n DECIMAL(8,2), day DATE, later UUID",
        ["7|01234|1234.50|2024-01-31|", "8|5|2.00||"],
    ),
    "declared_thousands": (
        {"a.csv": "id;n\n1;1.234\n", "b.csv": "id;n\n2;7,0\n"}, "id BIGINT, n INTEGER", ["1|1234", "2|7"]
    ),
    "declared_nanos": ("id,n\n1,2024-01-01 10:00:00+02\n", "id BIGINT, n TIMESTAMP_NS", ["1|2024-01-01 08:00:00"]),
    "declared_elsewhere": (
        {"a.csv": "id,k\n1,x\n", "b.csv": "id,k,n\n2,y,3\n"}, "id BIGINT, k VARCHAR, n INTEGER", ["1|x|", "2|y|3"]
    ),
    "declared_nested": (
        {"a.jsonl": '{"s": {"n": 1}, "j": [1]}\n{"s": {}, "j": "x"}', "b.csv": 's,j\n{n: 2},5\n'},
        "s STRUCT(n INTEGER), j JSON",
        ["{'n': 1}|[1]", "{'n': NULL}|\"x\"", "{'n': 2}|5"],
    ),
    "declared_names": ("x,1\ny,NA\n", "k VARCHAR, n TINYINT", ["x|1", "y|"]),
    "given_format": ({"000000_0": "a,b\n1,2\n", "c.txt": "a,b\n3,4\n"}, "a BIGINT, b BIGINT", ["1|2", "3|4"]),
    "given_null": ({"a.jsonl": '{"a": "NA", "b": "x"}\n{"b": "NA"}'}, "a VARCHAR, b VARCHAR", ["|x", "|"]),
    "given_no_header": (TWO_FIRST_ROWS, TWO_TEXTS + ", column2 VARCHAR", ["al|x|US", "bo|y|US", "cy|z|US"]),
    "given_escape": (SPARK_PARTS, "id BIGINT, t VARCHAR", ['1|a"b', "2|c, \\d", "3|\\\\e"]),
    "given_unquoted_parts": (UNQUOTED_PARTS, "id BIGINT, t VARCHAR", ['1|"Hi" she said', '2|"Heroes"']),
    "given_quote": (STRAY_QUOTES, "a BIGINT, b VARCHAR", ["1|x\n2\ty"]),
    "given_no_quote": (STRAY_QUOTES, "a BIGINT, b VARCHAR", ['1|"x', '2|y"']),
    "given_skip": ("\"Staff\" list\nk,v\nx,y\n", "k VARCHAR, v VARCHAR", ["x|y"]),
}

REFUSED = {
    "joined_tables": ("a,b\n1,2\n3,4\na,b,c\n5,6,7\n8,9,10\n11,12,13\n", 'above line 4 may be a title.*"skip"'),
    "sparse_text": ("alice,,\nbob,x,y\ncy,z,w\n", 'above line 2 may be a title.*"skip"'),
    "sparse_header": ("name,\nann,big\nbob,3\n", 'above line 2 may be a title.*"skip"'),
    "short_row_apart": ("1,2\n\n3,4,5\n6,7,8\n", 'above line 3 may be a title.*"skip"'),
    "sparse_with_doubled_returns": ("alice,,\r\r\nbob,x,y\r\r\ncy,z,w\r\r\n", "above line 2 may be a title"),
    "first_rows_differ": (TWO_FIRST_ROWS, 'name their columns differently.*"header"'),
    "split_after_header": ({"a.csv": "k,n\na,1\n", "b.csv": "b,2\n"}, "name their columns differently"),
    "one_sparse_row": ({"a.csv": "a,1\n", "b.csv": "b,\n"}, "name their columns differently"),
    "spark_parts": (SPARK_PARTS, 'a.csv" on w0 escapes with backslashes.*set "escape"'),
    "unquoted_parts": (UNQUOTED_PARTS, 'a.tsv" on w0 has no quoting.*set "quote" to ""'),
    "stray_quotes": (STRAY_QUOTES, 'line 2 may begin a field of several lines.*"quote"'),
    "names_with_commas": ("full name\nSmith, John\nDoe, Jane\n", 'above line 2 may be a title.*"delimiter"'),
    "two_delimiters": ("1,a;b\n2,c;d\n", 'both ; and , part its rows evenly; set "delimiter"'),
    "half_a_header": ("1,many\n2,5\n", 'line 1 may be a header or a row; set "header"'),
    "codes_or_names": ("k,001,002\na,5,6\n", 'line 1 may be a header or a row; set "header"'),
    "first_row_again": ("yes,sir\nno,sir\nmaybe,sir\nyes,sir\n", 'comes again.*"header"'),
    "total_in_text": ("k,note,n\na,x,1\nTotal,,1\n", "line 3 looks like a row of totals"),
    "two_quoted_parts": ('a,b\n1,"x" "y"\n', "line 2 has text after a closing quote"),
    "late_ragged": ('a,b\n\n1,"x\ny"\n' + "2,z\n" * 300 + "3\n", "line 305 has 1 field"),
    "marks_differ": (
        {"a.csv": "id;n\n1;7,25\n", "b.csv": "id,n\n2,2.500\n"}, '2.500 may have decimals or thousands; set "decimal"'
    ),
    "list_cut_short": ({"a.json": '[{"a": 1},\n{"a": 2},\n'}, "list of objects is not closed"),
    "object_cut_short": ({"a.jsonl": '{"a": 1}\n{"a": 2\n{"a": 3}\n'}, "line 2 has an object that is never closed"),
    "keys_in_two_cases": ({"a.jsonl": '{"k": 1, "K": 2}'}, "differs from another only in case"),
    "malformed_and_keyless": ({"a.jsonl": "{}\n{x}\n"}, "line 2 holds Malformed JSON"),
    "ids_as_keys": (
        {"a.jsonl": "".join(f'{{"m": {{"u{i}": {{"a": 1}}}}}}\n' for i in range(100000))},
        "more than 10000 different keys",
    ),
    "bottomless": ({"a.json": '{"a": [' * 100000 + "]}" * 100000}, "line 1 is nested more than 200 levels"),
    "not_objects": ({"a.jsonl": '{"a": 1}\n5\n'}, "line 2 holds a value that is not a JSON object"),
    "malformed_line": ({"a.jsonl": '{"a": 1}\n\n{"a": 2}\n{"a": 2,,}\n'}, "line 4 holds Malformed JSON"),
    "malformed_but_alike": ({"a.jsonl": '{"a": 1}\n{"a": 2}\n{"a": 03}\n'}, "line 3 holds Malformed JSON"),
    "misfit_word": ("id,n\n1,100.5\n\n2,n/a\n", 'line 4 has "n/a" in column "n", which _options.json declares DOUBLE'),
    "misfit_fraction": ("id,n\n1,1.5\n", 'line 2 has "1.5" in column "n"'),
    "misfit_range": ("id,n\n1,300\n", 'line 2 has "300" in column "n"'),
    "misfit_date": ("id,n\n1,01/02/03\n", 'line 2 has "01/02/03" in column "n"'),
    "misfit_time": ("id,n\n1,2024-01-01 10:00\n", 'line 2 has "2024-01-01 10:00" in column "n"'),
    "misfit_mark": ('id,n\n1,"1,234.5"\n2,"1,5"\n', 'line 3 has "1,5" in column "n"'),
    "misfit_exponent": ("id,n\n1,15e0\n2,15e-1\n", 'line 3 has "15e-1"'),
    "misfit_tiny": ({"a.jsonl": '{"n": 1.1e-1}\n{"n": 0.0000001}\n'}, 'line 2 has "1e-07"'),
    "misfit_float": ("id,n\n1,inf\n2,1e300\n", 'line 3 has "1e300"'),
    "misfit_remark": ("id,n\n1,2024-01-01 00:00\n2,2024-01-01 or so\n", 'line 3 has "2024-01-01 or so"'),
    "misfit_zone": ("id,n\n1,2024-01-01 10:00:00Z\n2,2024-01-01 10:00:00+02\n", "line 3 has"),
    "misfit_seconds": ("id,n\n1,2024-01-01 10:00:00\n2,2024-01-01 10:00:00.7\n", "line 3 has"),
    "misfit_day": ("id,n\n1,10:00\n2,2024-01-01 10:00\n", "line 3 has"),
    "misfit_element": ({"a.jsonl": '{"n": [9223372036854775807, null]}\n{"n": [1.5]}\n'}, "line 2 has"),
    "misfit_reading": ({"a.tsv": "id\tn\n1\t1,234\n", "b.csv": "id;n\n2;7,0\n"}, '1,234 may have decimals.*"decimal"'),
    "misfit_json": ({"a.jsonl": '{"n": 1}\n{"n": "n/a"}\n'}, 'line 2 has "n/a" in column "n"'),
    "misfit_nested": ({"a.jsonl": '{"n": [1]}\n{"n": ["x"]}\n'}, "line 2 "),
    "undeclared_header": ("a,b\n1,2\n", "none of the columns that _options.json declares"),
    "no_such_type": ("n\n1\n", 'column "n" in _options.json needs a SQL type'),
}

MISFITS = {
    "word": "DOUBLE", "fraction": "BIGINT", "range": "TINYINT", "date": "DATE", "time": "DATE", "json": "DOUBLE",
    "nested": "INT[]", "mark": "DOUBLE", "exponent": "INT", "tiny": "DECIMAL(5,2)", "float": "FLOAT", "remark": "DATE",
    "zone": "TIMESTAMP", "seconds": "TIMESTAMP_S", "day": "TIME", "element": "BIGINT[]", "reading": "BIGINT",
}
OPTIONS = {
    "declared": {"columns": {"id": "int", "zip": "text", "n": "decimal(8,2)", "day": "date", "later": "uuid"}},
    "declared_thousands": {"columns": {"n": "INT"}},
    "declared_nanos": {"columns": {"n": "TIMESTAMP_NS"}},
    "declared_elsewhere": {"columns": {"n": "INT"}},
    "declared_nested": {"columns": {"s": "STRUCT(n INT)", "j": "JSON"}, "header": True},
    "declared_names": {"columns": {"k": "VARCHAR", "n": "TINYINT"}, "header": False, "null": "NA"},
    "given_format": {"format": "csv"},
    "given_null": {"null": "NA"},
    "given_no_header": {"header": False},
    "given_escape": {"escape": "\\"},
    "given_unquoted_parts": {"quote": ""},
    "given_quote": {"quote": '"'},
    "given_no_quote": {"quote": ""},
    "given_skip": {"skip": 1},
    "undeclared_header": {"columns": {"x": "INT", "y": "INT"}},
    "no_such_type": {"columns": {"n": "INT); DROP"}},
    **{f"misfit_{name}": {"columns": {"n": kind}} for name, kind in MISFITS.items()},
}

# The first value that keeps the column n from being numbers or dates, or None if there is nothing to say.
NOTICED = {
    "stray_in_file": ("id,n\n1,100.5\n2,n/a\n3,9.5\n4,?\n", '"n/a" on line 3 in "stray_in_file/a.csv"'),
    "stray_file": ({"a.csv": "id,n\n1,100.5\n", "b.csv": "id,n\n2,n/a\n"}, '"n/a" on line 2 in "stray_file/b.csv"'),
    "stray_date": ("id,n\n1,2024-01-01\n2,2024-02-30\n", '"2024-02-30" on line 3'),
    "stray_json": ({"a.jsonl": '{"id": 1, "n": 1.5}\n{"id": 2, "n": "n/a"}\n'}, '"n/a" on line 2'),
    "units": ("id,n\n1,12 kg\n2,7.5 kg\n", '"12 kg" on line 2'),
    "currency": ("id,n\n1,€5\n2,(€7.50)\n", '"€5" on line 2'),
    "late_stray": ("id,n\n" + "1,5\n" * 500 + "2,-\n", '"-" on line 502'),
    "plain_text": ("id,n\n1,a\n2,b\n3,7\n", None),
    "postcodes": ("id,n\n1,12345\n2,23456\n3,01234\n", None),
}


def files_of(content):
    return content if isinstance(content, dict) else {"a.csv": content}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A table's files go to the two workers in turn."""
    folders = [tmp_path_factory.mktemp("w0"), tmp_path_factory.mktemp("w1")]
    for table, (content, *_) in {**READ, **REFUSED, **NOTICED}.items():
        for index, (name, text) in enumerate(files_of(content).items()):
            path = folders[index % 2] / table / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
    for folder in folders:
        (folder / "_options.json").write_text(json.dumps(OPTIONS))
    for name in "packed.csv.zst", "packed_lines.jsonl.zst":
        kind = "json" if "json" in name else "csv"
        target = literal(folders[0] / name)
        Oracle().execute(f"copy (from range(100000) r(i)) to {target} (format {kind}, compression zstd)")
    (folders[0] / "packed_cut.csv.zst").write_bytes((folders[0] / "packed.csv.zst").read_bytes()[:-9])
    with Cluster(folders) as running:
        yield running


@pytest.mark.sanitize
@pytest.mark.parametrize("table", READ)
def test_a_table_is_read_as_it_was_meant(cluster, table):
    _, columns, rows = READ[table]
    assert ", ".join(f"{row[0]} {row[1]}" for row in cluster.rows(f"describe {table}")) == columns
    found = cluster.rows(f"select columns(*)::varchar from (from {table} order by all)")
    assert sorted("|".join(value or "" for value in row) for row in found) == sorted(rows)


@pytest.mark.sanitize
@pytest.mark.parametrize("table", REFUSED)
def test_what_is_unclear_or_wrong_is_named(cluster, table):
    with pytest.raises(psycopg.Error, match=REFUSED[table][1]) as caught:
        cluster.rows(f"from {table}")
    assert f'"{table}/' in str(caught.value)


@pytest.mark.parametrize("table", NOTICED)
def test_a_stray_value_is_told_to_queries_that_read_its_column(cluster, table):
    cluster.rows(f"select max(id) from {table}")
    assert cluster.session.notices == []
    for _ in "planned", "cached":
        cluster.rows(f"select max(a.n) from {table} a join {table} b using (n)")
        expected = NOTICED[table][1]
        assert [expected in notice for notice in cluster.session.notices] == ([True] if expected else [])


def test_zstd(cluster):
    for table in "packed", "packed_lines":
        assert cluster.rows(f"select count(*), max(i) from {table}") == [(100000, 99999)]
    with pytest.raises(psycopg.Error, match="zstd data is damaged or cut short"):
        cluster.rows("from packed_cut")
