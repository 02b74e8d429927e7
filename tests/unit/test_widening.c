/* The type that a column gets when two files disagree about it. */
#include "coordinator/catalog/types.h"

#include <setjmp.h>

#include <cmocka.h>

static const struct {
    const char *a;
    const char *b;
    const char *wide; /* NULL for a conflict */
} cases[] = {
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
    {"STRUCT(a INTEGER)", "STRUCT(b INTEGER)", NULL},
};

static void check(sk_arena *arena, const char *a, const char *b, const char *expected) {
    const char *wide = sk_widen_types(arena, a, b);
    assert_string_equal(sk_arena_format(arena, "%s, %s: %s", a, b, wide ? wide : "conflict"),
                        sk_arena_format(arena, "%s, %s: %s", a, b, expected ? expected : "conflict"));
}

static void widens_alike_in_either_order(void **state) {
    sk_arena *arena = sk_arena_create();
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        check(arena, cases[i].a, cases[i].b, cases[i].wide);
        check(arena, cases[i].b, cases[i].a, cases[i].wide);
    }
    sk_arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(widens_alike_in_either_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
