"""The gates are only as good as the comparison, so it must refuse each kind of wrong answer."""
import math
from decimal import Decimal

import pytest

from harness import Dataset, Mismatch, Oracle, values
from harness.compare import check_rows
from harness.dataset import COPIED, PLACEMENTS

ROWS = "(values (1, 'a'), (2, 'b'), (2, 'c'), (2, 'd'), (3, 'e')) t(k, v)"


@pytest.fixture(scope="module")
def oracle():
    return Oracle()


def accepts(oracle, sql, rows, ordered=False):
    try:
        check_rows(oracle, sql, oracle.query(sql), rows, ordered)
    except Mismatch:
        return False
    return True


@pytest.mark.parametrize("clauses, right, wrong", [
    ("", ["abcde", "edcba"], ["abcd", "abcdd", "abcdee"]),
    ("order by k", ["abcde", "adcbe"], ["bacde", "abced"]),
    ("order by -k", ["ebcda", "edbca"], ["abcde"]),
    ("order by k, v", ["abcde"], ["acbde"]),
    ("order by all desc", ["edcba"], ["ecdba"]),
    ("order by 1 desc", ["edcba"], ["abcde"]),
    ("order by k limit 3", ["abc", "adb"], ["abb", "abe", "bcd", "ab"]),
    ("order by k limit 2 offset 3", ["be", "de"], ["eb", "ae", "bc"]),
    ("limit 2", ["ab", "ec"], ["aa", "az", "a"]),
    ("union all select 'f' order by v desc", ["fedcba"], ["efdcba"]),
])
def test_order_is_free_only_where_the_query_leaves_it_open(oracle, clauses, right, wrong):
    sql = f"select v from {ROWS} {clauses}"
    assert [answer for answer in right + wrong if accepts(oracle, sql, [(v,) for v in answer])] == right


def test_an_inner_order_can_be_demanded(oracle):
    sql = f"select v from (from {ROWS} order by v) where k = 2"
    assert accepts(oracle, sql, [("b",), ("c",), ("d",)], ordered=True)
    assert not accepts(oracle, sql, [("c",), ("b",), ("d",)], ordered=True)


def test_only_floating_point_aggregates_have_a_tolerance(oracle):
    assert not accepts(oracle, "select 2e6", [(2e6 + 1e-6,)])
    doubles = "select sum(x) from (select unnest([1e6, 2e6, 'nan'::double]) as x) group by x"
    assert accepts(oracle, doubles, [(math.nan,), (2e6 + 1e-6,), (1e6,)])
    assert not accepts(oracle, doubles, [(math.nan,), (2e6 + 0.1,), (1e6,)])
    assert not accepts(oracle, doubles, [(None,), (2e6,), (1e6,)])
    assert not accepts(oracle, "select 1000000.000000000001", [(Decimal("1000000.000000000002"),)])


@pytest.mark.parametrize("expression, right, wrong", [
    ("true", "t", "f"),
    ("-2::hugeint", "-2", "2"),
    ("-1.50", "-1.50", "-1.51"),
    ("0.1::float", "0.1", "0.1001"),
    ("repeat('é', 20)", "é" * 20, "é" * 19),
    ("'a\\x00'::blob", "\\x6100", "\\x61"),
    ("date '0044-03-15 (BC)'", "0044-03-15 BC", "0044-03-15"),
    ("interval '14 months -3 days 1.5 seconds'", "1 year 2 mons -3 days +00:00:01.5", "1 year 2 mons -3 days"),
    ("['a, b', null, 'NULL', '', 'it''s', 'x y']", '{"a, b",NULL,"NULL","",it\'s,"x y"}', "{a,b}"),
    ("[1.5::double, null]", "{1.5,NULL}", "{NULL,1.5}"),
])
def test_postgres_text_is_read_as_duckdb_values(oracle, expression, right, wrong):
    sql = f"select {expression}"
    types = oracle.query(sql).types
    assert accepts(oracle, sql, values.from_postgres([(right,)], types))
    assert not accepts(oracle, sql, values.from_postgres([(wrong,)], types))


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_a_placement_keeps_every_row_once(tmp_path, placement):
    data = Dataset.create(tmp_path)
    data.add("t", "select i from range(1000) r(i)", placement, on=[0, 2])
    assert data.oracle.query("select count(*), count(distinct i) from t").rows == [(1000, 1000)]
    held = [data.oracle.value(f"select count(*) from '{data.folders[w]}/t/*.parquet'") for w in (0, 2)]
    assert min(held) > 0 and sum(held) == (2000 if placement in COPIED else 1000)
    assert not list(data.folders[1].iterdir())
