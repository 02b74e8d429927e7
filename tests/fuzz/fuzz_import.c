/*
 * Any export is either unsupported, or a plan that can be emitted. An input that starts with { is the export
 * itself. Any other picks a real export with its first byte, and the rest are edits of that tree: they reach
 * far deeper than changes to its text would.
 */
#include "planner/emit/emit.h"
#include "planner/import/import.h"
#include "skein/binder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const queries[] = {
    "select a, sum(b * 1.5 + 1), grouping(a), string_agg(s, '-' order by b) filter (b > 1) from t group by "
    "rollup (a)",
    "select quantile_cont(a, [0.1, 0.5] order by a desc), bitstring_agg(a, 1, 9), reservoir_quantile(a, 0.5) "
    "from t",
    "select a in (select b from t u where u.s = t.s), (select s from t u where u.a > t.b) from t limit 5% "
    "offset 1",
    "select sum(a) over (partition by s order by b range 2 preceding), lag(s, 2, 'x') over () from t order "
    "by 1 limit 3",
    "select list_reduce(l, lambda x, y: x + y + a, 0), list_aggr(l, 'string_agg', '.'), l[2:], {'k': (a, s)} "
    "from t",
    "select [date '2020-01-01'], map {1: uuid()}, 'a'::enum('a'), union_value(k := 1::hugeint), timetz "
    "'01:00+02', "
    "now(), interval 1 day, [1.5], 'nan'::float, date_part(['year'], today() + a) from t using sample 3",
    "with recursive r(n) as (select 1 union select n + (select count(*) from t where a > n) from r) from r, "
    "r q",
    "select distinct on (a) * from t, unnest(l) with ordinality, range(a) r, range(2), (values (a), (2))",
    "select x.a from t x asof join t y on x.a > y.a left join t z on x.b = z.b and x.a + z.a > 1 "
    "except select case when a between 1 and b then try_cast(s as int) end from t union select unnest([1, "
    "2])",
};

static sk_column columns[] = {{"a", "INTEGER"}, {"b", "BIGINT"}, {"s", "VARCHAR"}, {"l", "BIGINT[]"}};
static sk_table table = {.name = "t", .columns = {columns, SK_COUNT(columns)}, .rows = 1000};
static const sk_cluster cluster = {.tables = {&table, 1}};
static json_t *exports[SK_COUNT(queries)];

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    (void)arguments;
    sk_error error;
    sk_binder *binder = sk_binder_create(NULL, NULL, &error);
    sk_binding *binding = sk_binding_begin(binder, &cluster, "UTC", &error);
    duckdb_prepared_statement statement;
    duckdb_prepare(sk_binding_connection(binding), SK_IMPORT_QUERY, &statement);
    for (size_t i = 0; i < SK_COUNT(queries); i++) {
        duckdb_result result;
        duckdb_bind_varchar(statement, 1, queries[i]);
        duckdb_execute_prepared(statement, &result);
        char *text = duckdb_value_varchar(&result, 0, 0);
        exports[i] = sk_import_parse(text, strlen(text));
        duckdb_free(text);
        duckdb_destroy_result(&result);
        sk_arena *arena = sk_arena_create();
        if (sk_import(arena, &cluster, exports[i], (sk_lifts){0}, &error) == NULL) {
            fprintf(stderr, "%s: %s\n", queries[i], error.message);
            abort();
        }
        sk_arena_destroy(arena);
    }
    duckdb_destroy_prepare(&statement);
    sk_binding_end(binding);
    sk_binder_destroy(binder);
    return 0;
}

/* A field of an object, or an element of an array. */
typedef struct {
    json_t *parent;
    const char *field;
    size_t index;
    json_t *value;
} place;
typedef SK_LIST(place) places;

static void find_places(sk_arena *arena, json_t *parent, places *found) {
    const char *field;
    size_t index;
    json_t *value;
    json_object_foreach (parent, field, value) {
        SK_PUSH(arena, *found, (place){parent, field, 0, value});
        find_places(arena, value, found);
    }
    json_array_foreach (parent, index, value) {
        SK_PUSH(arena, *found, (place){parent, NULL, index, value});
        find_places(arena, value, found);
    }
}

/* Five bytes: what to do, where, and a second place or a number. */
static void apply_edit(sk_arena *arena, json_t *export, const uint8_t *edit) {
    places found = {0};
    find_places(arena, export, &found);
    if (found.count == 0 || found.count > 20000)
        return;
    place target = found.items[(edit[1] << 8 | edit[2]) % found.count];
    int operand = edit[3] << 8 | edit[4];
    json_t *value = edit[0] % 4 == 0   ? NULL
                    : edit[0] % 4 == 1 ? json_integer((int64_t)((uint64_t)(int8_t)edit[4] << edit[3] % 64))
                                       : json_deep_copy(found.items[operand % found.count].value);
    if (value == NULL && target.field != NULL)
        json_object_del(target.parent, target.field);
    else if (value == NULL)
        json_array_remove(target.parent, target.index);
    else if (target.field != NULL)
        json_object_set_new(target.parent, target.field, value);
    else
        json_array_set_new(target.parent, target.index, value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum {
        EDIT_SIZE = 5,
        MOST_EDITS = 8
    };
    if (size == 0)
        return 0;
    sk_arena *arena = sk_arena_create();
    bool raw = data[0] == '{';
    json_t *export = raw ? sk_import_parse((const char *)data, size)
                         : json_deep_copy(exports[data[0] % SK_COUNT(exports)]);
    for (size_t i = 0; !raw && i < SK_MIN((size - 1) / EDIT_SIZE, MOST_EDITS); i++)
        apply_edit(arena, export, data + 1 + i * EDIT_SIZE);

    sk_error error;
    const sk_logical *plan = sk_import(arena, &cluster, export, (sk_lifts){0}, &error);
    /* The plan may not point into the export. */
    json_decref(export);
    if (plan == NULL && error.kind != SK_ERROR_UNSUPPORTED)
        abort();
    if (plan != NULL) {
        SK_EACH (cte, plan->ctes)
            sk_emit(arena, (*cte)->producer, (sk_expressions){0}, true);
        sk_emit(arena, plan->root, (sk_expressions){0}, false);
    }
    sk_arena_destroy(arena);
    return 0;
}
