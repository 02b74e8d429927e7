/* Types as values: reading and printing them, and the type that a column gets when two files disagree. */
#include "skein/duckdb.h"
#include "skein/type.h"

#include <pthread.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static const struct {
    const char *a;
    const char *b;
    const char *wide; /* NULL for a conflict */
} merges[] = {
    {"INTEGER", "BIGINT", "BIGINT"},
    {"UTINYINT", "USMALLINT", "USMALLINT"},
    {"UINTEGER", "INTEGER", "BIGINT"},
    {"UBIGINT", "TINYINT", "HUGEINT"},
    {"UHUGEINT", "TINYINT", NULL},
    {"INTEGER", "DECIMAL(4,2)", "DECIMAL(12,2)"},
    {"DECIMAL(10,0)", "DECIMAL(5,5)", "DECIMAL(15,5)"},
    {"DECIMAL(38,0)", "DECIMAL(5,5)", NULL},
    {"FLOAT", "INTEGER", "DOUBLE"},
    {"DECIMAL(4,2)", "DOUBLE", "DOUBLE"},
    {"DATE", "TIMESTAMP_NS", "TIMESTAMP_NS"},
    {"TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "TIMESTAMP WITH TIME ZONE"},
    {"TIMESTAMP_NS", "TIMESTAMP WITH TIME ZONE", NULL},
    {"\"NULL\"", "DATE", "DATE"},
    {"INTEGER", "VARCHAR", NULL},
    {"INTEGER", "BOOLEAN", NULL},
    {"INTEGER", "INTEGER[]", NULL},
    {"DECIMAL(4,2)[]", "DECIMAL(4,2)", NULL},
    {"INTEGER[][]", "DOUBLE[][]", "DOUBLE[][]"},
    {"MAP(VARCHAR, DECIMAL(4,2))", "MAP(VARCHAR, DECIMAL(4,1))", "MAP(VARCHAR, DECIMAL(5,2))"},
    {"STRUCT(\"a, (b\" INTEGER, c STRUCT(d DATE)[])", "STRUCT(\"a, (b\" BIGINT, c STRUCT(d TIMESTAMP)[])",
     "STRUCT(\"a, (b\" BIGINT, c STRUCT(d TIMESTAMP)[])"},
    {"STRUCT(a INTEGER)", "STRUCT(a INTEGER, ab DATE)", "STRUCT(a INTEGER, ab DATE)"},
    {"STRUCT(a INTEGER)", "STRUCT(a DATE)", NULL},
    {"STRUCT(a \"NULL\", b \"NULL\"[])[]", "STRUCT(a DATE, b STRUCT(c INT)[])[]",
     "STRUCT(a DATE, b STRUCT(c INT)[])[]"},
    {"MAP(VARCHAR, \"NULL\")", "MAP(VARCHAR, INTEGER[])", "MAP(VARCHAR, INTEGER[])"},
    {"INTEGER[2]", "BIGINT[2]", "BIGINT[2]"},
    {"INTEGER[2]", "INTEGER[3]", "INTEGER[]"},
    {"INTEGER[2]", "INTEGER[]", "INTEGER[]"},
};

static const sk_type *parse(const char *sql) {
    sk_error error;
    const sk_type *type = sk_type_parse(sql, &error);
    if (!type)
        fail_msg("%s", error.message);
    return type;
}

static void check_merge(const char *a, const char *b, const char *expected) {
    const sk_type *wide = sk_type_merge(parse(a), parse(b));
    if (wide != (expected ? parse(expected) : NULL))
        fail_msg("%s and %s gave %s", a, b, wide ? wide->sql : "a conflict");
}

static void merges_alike_in_either_order(void **state) {
    for (size_t i = 0; i < SK_COUNT(merges); i++) {
        check_merge(merges[i].a, merges[i].b, merges[i].wide);
        check_merge(merges[i].b, merges[i].a, merges[i].wide);
    }
}

static void merges_fields_by_name(void **state) {
    check_merge("STRUCT(a INT)", "STRUCT(b INT)", "STRUCT(a INT, b INT)");
    check_merge("STRUCT(a INT, b INT)", "STRUCT(B BIGINT, A INT)", "STRUCT(a INT, b BIGINT)");
    assert_ptr_equal(sk_type_merge_json(parse("STRUCT(a TIME, b INT)[]"), parse("STRUCT(b DATE, a DATE)[]")),
                     parse("STRUCT(a VARCHAR, b JSON)[]"));
    check_merge("STRUCT()", "STRUCT(b INT)", "STRUCT(b INT)");
    assert_ptr_equal(sk_type_complete(parse("STRUCT(a STRUCT(), b NULL[])")),
                     parse("STRUCT(a JSON, b TEXT[])"));
}

static const sk_type *type_in_duckdb(duckdb_connection connection, const char *spelling) {
    sk_arena *arena = sk_arena_create();
    duckdb_result result;
    const char *sql = sk_arena_format(arena, "SELECT typeof(NULL::%s)", spelling);
    if (duckdb_query(connection, sql, &result) != DuckDBSuccess)
        fail_msg("%s", duckdb_result_error(&result));
    char *printed = duckdb_value_varchar(&result, 0, 0);
    const sk_type *type = parse(printed);
    duckdb_free(printed);
    duckdb_destroy_result(&result);
    sk_arena_destroy(arena);
    return type;
}

static void reads_and_prints_as_duckdb_does(void **state) {
    static const char *const spellings[] = {
        "int8",
        "uint8",
        "real",
        "double precision",
        "numeric",
        "decimal(7)",
        "Decimal( 7 , 2 )",
        "varchar(20)",
        "timestamptz[3][]",
        "timestamp without time zone",
        "enum('it''s', 'b, (c')",
        "map(text, int[])",
        "union(n int, \"select\" text)",
        "struct(date date, \"time\" timetz, \"a \"\"b\" struct(DEBIT bool), größe int)",
    };
    duckdb_database database;
    duckdb_connection connection;
    assert_int_equal(duckdb_open(NULL, &database), DuckDBSuccess);
    assert_int_equal(duckdb_connect(database, &connection), DuckDBSuccess);
    for (size_t i = 0; i < SK_COUNT(spellings); i++) {
        assert_ptr_equal(parse(spellings[i]), type_in_duckdb(connection, spellings[i]));
        assert_ptr_equal(parse(spellings[i]), type_in_duckdb(connection, parse(spellings[i])->sql));
    }
    for (sk_type_kind kind = SK_KIND_BOOLEAN; kind < SK_KIND_DECIMAL; kind++)
        assert_ptr_equal(sk_type_plain(kind), type_in_duckdb(connection, sk_type_plain(kind)->sql));
    duckdb_disconnect(&connection);
    duckdb_close(&database);
}

static void refuses_what_is_no_type(void **state) {
    static const char *const texts[] = {"",
                                        "INTE",
                                        "INT INT",
                                        "INT[",
                                        "INT[0]",
                                        "DECIMAL(39,0)",
                                        "DECIMAL(2,3)",
                                        "MAP(INT)",
                                        "STRUCT(",
                                        "STRUCT(a)",
                                        "STRUCT(\"a INT)",
                                        "ENUM('a",
                                        "INT); DROP TABLE t"};
    sk_error error;
    for (size_t i = 0; i < SK_COUNT(texts); i++)
        assert_null(sk_type_parse(texts[i], &error));
    char deep[4 * SK_TYPE_DEPTH_LIMIT + 1] = {0};
    for (size_t i = 0; i < SK_TYPE_DEPTH_LIMIT; i++)
        memcpy(deep + 4 * i, "MAP(", sizeof "MAP(");
    assert_null(sk_type_parse(deep, &error));
    assert_string_equal(error.sqlstate, SK_STATE_LIMIT);
}

static void looks_at_kinds_and_never_at_names(void **state) {
    assert_false(sk_type_contains(parse("STRUCT(DEBIT INT, \"BIT\" ENUM('BIT'))"), SK_KIND_BIT));
    assert_true(sk_type_contains(parse("MAP(INT, STRUCT(a BIT[]))"), SK_KIND_BIT));
    assert_true(sk_type_has_unnamed_struct(parse("STRUCT(a STRUCT(TIMESTAMP WITH TIME ZONE, INT[]))")));
    assert_false(sk_type_has_unnamed_struct(parse("STRUCT(timestamp TIMESTAMP, \"STRUCT(a)\" INT)")));
    assert_ptr_equal(sk_type_replace(parse("STRUCT(a NULL[], b INT)"), SK_KIND_UNKNOWN, parse("TEXT")),
                     parse("STRUCT(a TEXT[], b INT)"));
}

static void *make_types(void *types) {
    for (unsigned i = 0; i < SK_DECIMAL_DIGITS; i++)
        ((const sk_type **)types)[i] = sk_type_list(sk_type_decimal(SK_DECIMAL_DIGITS, i));
    return NULL;
}

static void threads_get_the_same_pointers(void **state) {
    const sk_type *types[2][SK_DECIMAL_DIGITS];
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, make_types, types[0]), 0);
    make_types(types[1]);
    pthread_join(thread, NULL);
    assert_memory_equal(types[0], types[1], sizeof types[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_alike_in_either_order),      cmocka_unit_test(merges_fields_by_name),
        cmocka_unit_test(reads_and_prints_as_duckdb_does),   cmocka_unit_test(refuses_what_is_no_type),
        cmocka_unit_test(looks_at_kinds_and_never_at_names), cmocka_unit_test(threads_get_the_same_pointers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
