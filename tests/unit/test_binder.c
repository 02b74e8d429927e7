/* The binder over changing clusters, and the shapes that the importer promises the planner. */
#include "planner/import/import.h"
#include "skein/binder.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static sk_column two_columns[] = {{"a", "INTEGER"}, {"b", "BIGINT"}};
static sk_column one_column[] = {{"a", "VARCHAR"}};
static sk_column strange_column[] = {{"a", "NO SUCH TYPE"}};

static sk_table old_tables[] = {
    {.name = "t", .columns = {two_columns, 2}, .rows = 1000},
    {.name = "it's \"odd\"", .columns = {one_column, 1}},
    {.name = "torn", .columns = {one_column, 1}, .problem = "torn.parquet is cut short"},
    {.name = "strange", .columns = {strange_column, 1}},
};
static sk_table new_tables[] = {{.name = "other", .columns = {one_column, 1}},
                                {.name = "t", .columns = {one_column, 1}}};
static sk_view views[] = {
    {"uses_b", "CREATE VIEW uses_b(\"as\") /* as */ AS SELECT b FROM t"},
    {"on_top", "CREATE VIEW on_top AS FROM uses_b"},
    {"uses_a", "CREATE VIEW uses_a AS SELECT a, now() AS moment FROM t"},
    {"sly", "CREATE VIEW sly AS FROM skein_table('t', 'main')"},
};

static const sk_cluster before = {.version = 1, .tables = {old_tables, 4}, .views = {views, 4}};
static const sk_cluster after = {.version = 2, .tables = {new_tables, 2}, .views = {views, 4}};

static sk_binder *binder;
static sk_arena *arena;
static sk_error error;

static int start(void **state) {
    arena = sk_arena_create();
    binder = sk_binder_create(NULL, NULL, &error);
    return binder == NULL;
}

static int stop(void **state) {
    sk_binder_destroy(binder);
    sk_arena_destroy(arena);
    return 0;
}

static sk_statement *bind_in(const sk_cluster *cluster, const char *time_zone, const char *sql) {
    sk_binding *binding = sk_binding_begin(binder, cluster, time_zone, &error);
    sk_statement *statement = binding != NULL ? sk_binding_bind(binding, arena, sql, &error) : NULL;
    sk_binding_end(binding);
    return statement;
}

static sk_statement *bound(const sk_cluster *cluster, const char *sql) {
    sk_statement *statement = bind_in(cluster, "UTC", sql);
    if (statement == NULL)
        fail_msg("%s: %s", sql, error.message);
    return statement;
}

static void assert_fails(const sk_cluster *cluster, const char *sql, const char *words) {
    assert_null(bind_in(cluster, "UTC", sql));
    if (strstr(error.message, words) == NULL)
        fail_msg("%s: %s", sql, error.message);
}

static size_t count_nodes(const sk_node *node, sk_node_kind kind) {
    size_t count = node->kind == kind;
    SK_EACH (child, node->children)
        count += count_nodes(*child, kind);
    return count;
}

static void a_fault_stays_with_its_table_or_view(void **state) {
    assert_fails(&before, "from torn", "torn.parquet is cut short");
    assert_fails(&before, "from strange", "NO SUCH TYPE");
    assert_fails(&before, "from sly", "in view \"sly\": permission denied");
    assert_string_equal(bound(&before, "from on_top")->columns.items[0].name, "as");
    assert_ptr_equal(bound(&before, "from \"it's \"\"odd\"\"\"")->tables.items[0], &old_tables[1]);
    assert_true(bound(&before, "with torn as (select 1) from torn")->constant);

    assert_fails(&after, "from on_top", "view \"uses_b\" is broken");
    assert_string_equal(bound(&after, "from uses_a")->columns.items[0].type, "VARCHAR");
    assert_string_equal(bound(&before, "from on_top")->columns.items[0].type, "BIGINT");
}

static void an_open_binding_keeps_its_cluster_and_blocks_nobody(void **state) {
    sk_binding *open = sk_binding_begin(binder, &before, "UTC", &error);
    assert_int_equal(bound(&after, "select * from t -- new")->columns.count, 1);
    const sk_statement *statement = sk_binding_bind(open, arena, "select * from t, uses_b -- old", &error);
    sk_binding_end(open);
    assert_non_null(statement);
    assert_int_equal(statement->columns.count, 3);
}

/* Returns how many bindings saw the wrong cluster. */
static void *bind_many(void *cluster_pointer) {
    const sk_cluster *cluster = cluster_pointer;
    sk_arena *own = sk_arena_create();
    uintptr_t wrong = 0;
    for (int i = 0; i < 20; i++) {
        sk_error failure;
        sk_binding *binding = sk_binding_begin(binder, cluster, "UTC", &failure);
        const char *sql = sk_arena_format(own, "select t.* from t, uses_a limit %d", i % 15);
        const sk_statement *statement = sk_binding_bind(binding, own, sql, &failure);
        sk_binding_end(binding);
        const sk_table *table = sk_cluster_table(cluster, "t");
        wrong += statement == NULL || statement->plan == NULL || statement->tables.items[0] != table ||
                 statement->columns.count != table->columns.count;
    }
    sk_arena_destroy(own);
    return (void *)wrong;
}

static void threads_bind_against_different_clusters(void **state) {
    pthread_t threads[4];
    for (size_t i = 0; i < SK_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, bind_many, (void *)(i % 2 == 0 ? &before : &after));
    for (size_t i = 0; i < SK_COUNT(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
}

static const char *first_constant(const sk_statement *statement) {
    return statement->plan->root->expressions.items[0]->sql;
}

static void the_cache_follows_the_cluster_the_zone_and_the_clock(void **state) {
    sk_table moved[SK_COUNT(old_tables)];
    memcpy(moved, old_tables, sizeof moved);
    sk_cluster copy = before;
    copy.tables.items = moved;
    assert_ptr_equal(bound(&before, "from t")->plan->root->table, &old_tables[0]);
    assert_ptr_equal(bound(&copy, "from t")->plan->root->table, &moved[0]);
    assert_ptr_equal(bound(&after, "from t")->plan->root->table, &new_tables[1]);

    const char *midnight = "select timestamptz '2020-01-01'";
    assert_string_not_equal(first_constant(bind_in(&before, "Asia/Tokyo", midnight)),
                            first_constant(bind_in(&before, "UTC", midnight)));
    assert_null(bind_in(&before, "Mars/Olympus", midnight));

    const char *clocks[] = {"select now()", "select current_timestamp", "select moment from uses_a"};
    for (size_t i = 0; i < SK_COUNT(clocks); i++)
        assert_string_not_equal(first_constant(bound(&before, clocks[i])),
                                first_constant(bound(&before, clocks[i])));
}

static void statements_say_where_they_can_run(void **state) {
    assert_true(bound(&before, "describe t")->local);
    assert_true(bound(&before, "from information_schema.columns")->local);
    assert_false(bound(&before, "from range(3)")->constant);
    const sk_statement *pivot = bound(&before, "pivot (from on_top) on \"as\" + 1 using count(*)");
    assert_true(pivot->dynamic && pivot->unsupported != NULL);
    assert_int_equal(pivot->tables.count, 1);
    assert_fails(&before, "select $1", "parameter");
}

static void shared_subplans_become_ctes(void **state) {
    const sk_logical *plan =
        bound(&before,
              "with kept as materialized (from t), plain as (select a + 1 as c from kept group by 1), "
              "unread as materialized (select max(b) from t) from kept, plain x, plain y")
            ->plan;
    assert_int_equal(plan->ctes.count, 2);
    assert_string_equal(plan->ctes.items[0]->name, "kept");
    assert_true(plan->ctes.items[0]->materialized);
    assert_false(plan->ctes.items[1]->materialized);

    plan = bound(&before, "select (select sum(b) from t u where u.a < t.a) from t")->plan;
    assert_int_equal(plan->ctes.count, 1);
    assert_true(count_nodes(plan->root, SK_NODE_CTE) >= 2);
}

static void operators_take_the_planners_forms(void **state) {
    const sk_node *root = bound(&before, "select a from t union select b from t")->plan->root;
    assert_int_equal(root->kind, SK_NODE_AGGREGATE);
    assert_int_equal(root->children.items[0]->kind, SK_NODE_UNION_ALL);
    root = bound(&before, "select rank() over (partition by a order by b), lag(b) over (order by a), "
                          "lead(b) over (partition by a order by b desc) from t")
               ->plan->root;
    assert_int_equal(count_nodes(root, SK_NODE_WINDOW), 2);
    root = bound(&before, "from t x left join t y on x.a = y.b and x.b + y.a > 0")->plan->root;
    assert_int_equal(root->conditions.count, 1);
    assert_string_equal(root->conditions.items[0].left->type, "BIGINT");
    assert_non_null(root->predicate);
}

static void the_volatile_functions_are_duckdbs(void **state) {
    sk_binding *binding = sk_binding_begin(binder, &before, "UTC", &error);
    duckdb_result result;
    duckdb_query(sk_binding_connection(binding),
                 "select function_name, bool_or(stability = 'VOLATILE') from duckdb_functions() "
                 "where stability is not null and function_name <> 'error' group by 1",
                 &result);
    sk_binding_end(binding);
    assert_true(duckdb_row_count(&result) > 500);
    for (idx_t row = 0; row < duckdb_row_count(&result); row++) {
        char *name = duckdb_value_varchar(&result, 0, row);
        if (sk_import_is_volatile(name) != duckdb_value_boolean(&result, 1, row))
            fail_msg("the stability of %s", name);
        duckdb_free(name);
    }
    duckdb_destroy_result(&result);
}

static void an_unknown_field_is_unsupported(void **state) {
    const char *texts[] = {
        "{\"plans\":[{\"type\":\"LOGICAL_DUMMY_SCAN\",\"table_index\":18446744073709551615}]}",
        "{\"plans\":[{\"type\":\"LOGICAL_DUMMY_SCAN\",\"novelty\":-Infinity}]}"};
    for (size_t i = 0; i < SK_COUNT(texts); i++) {
        json_t *export = sk_import_parse(texts[i], strlen(texts[i]));
        assert_int_equal(sk_import(arena, &before, export, (sk_lifts){0}, &error) == NULL, i);
        json_decref(export);
    }
    assert_int_equal(error.kind, SK_ERROR_UNSUPPORTED);
    assert_non_null(strstr(error.message, "novelty"));
}

static sk_table schema_tables[] = {
    {.name = "t", .columns = {two_columns, 2}},
    {.name = "only_public", .columns = {one_column, 1}},
    {.name = "t", .schema = "Sales", .columns = {one_column, 1}},
    {.name = "t", .schema = "pg_temp_8", .columns = {one_column, 1}},
    {.name = "mine", .schema = "pg_temp_7", .columns = {one_column, 1}},
};
static sk_view schema_views[] = {{"v", "CREATE VIEW \"Sales\".v AS FROM \"Sales\".rows_of(1)", "Sales"}};
static sk_view schema_macros[] = {
    {"rows_of", "CREATE MACRO \"Sales\".rows_of(n) AS TABLE SELECT twice(b) AS c FROM main.t LIMIT n",
     "Sales"},
    {"twice", "CREATE MACRO twice(n) AS 2 * n"},
    {"leak", "CREATE MACRO leak() AS getenv('HOME')"},
};
static const sk_cluster schemas = {
    .version = 3, .tables = {schema_tables, 5}, .views = {schema_views, 1}, .macros = {schema_macros, 3}};

/* Gives the error's message if it fails. */
static const char *qualified(const char *search_path, const char *sql) {
    sk_name_scope scope = sk_scope_create(arena, "shop", "ann", 7, search_path);
    sk_binding *binding = sk_binding_begin(binder, &schemas, "UTC", &error);
    sk_qualified result;
    bool ok = sk_binding_qualify(binding, arena, sql, &scope, false, &result, &error);
    sk_binding_end(binding);
    return ok ? result.sql : error.message;
}

static void names_follow_the_search_path(void **state) {
    static const char *const CASES[][3] = {
        {"public", "from t, mine", "from t, \"pg_temp_7\".mine"},
        {"$user, sales, public", "from t, only_public, v", "from \"sales\".t, only_public, \"sales\".v"},
        {"public", "select shop.public.t.a from\"shop\".public.t", "select main.t.a from main.t"},
        {"sales", "with t as (from t) from t", "with t as (from \"sales\".t) from t"},
        {"sales", "pivot t on a", "pivot \"sales\".t on a"},
        {"sales, public", "select twice(1) from rows_of(2)", "select twice(1) from \"sales\".rows_of(2)"},
        {"public", "select public.a from (select {a: 1} as public)",
         "select public.a from (select {a: 1} as public)"},
        {"sales", "from only_public", "relation \"only_public\" does not exist"},
        {"public", "from pg_temp_8.t", "relation \"pg_temp_8.t\" does not exist"},
    };
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_string_equal(qualified(CASES[i][0], CASES[i][1]), CASES[i][2]);
}

static void schemas_and_macros_bind_under_the_access_rules(void **state) {
    assert_ptr_equal(bound(&schemas, "from sales.t")->tables.items[0], &schema_tables[2]);
    assert_ptr_equal(bound(&schemas, "from sales.v")->tables.items[0], &schema_tables[0]);
    assert_fails(&schemas, "select leak()", "in macro \"leak\": permission denied");
    assert_fails(&before, "from sales.t", "does not exist");
    assert_fails(&before, "select twice(1)", "does not exist");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_stays_with_its_table_or_view),
        cmocka_unit_test(an_open_binding_keeps_its_cluster_and_blocks_nobody),
        cmocka_unit_test(threads_bind_against_different_clusters),
        cmocka_unit_test(the_cache_follows_the_cluster_the_zone_and_the_clock),
        cmocka_unit_test(statements_say_where_they_can_run),
        cmocka_unit_test(shared_subplans_become_ctes),
        cmocka_unit_test(operators_take_the_planners_forms),
        cmocka_unit_test(the_volatile_functions_are_duckdbs),
        cmocka_unit_test(names_follow_the_search_path),
        cmocka_unit_test(schemas_and_macros_bind_under_the_access_rules),
        cmocka_unit_test(an_unknown_field_is_unsupported),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
