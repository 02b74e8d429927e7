/* Trees that only the planner makes, run on DuckDB: no columns, repeated ids, constant keys and routes. */
#include "planner/emit/emit.h"
#include "skein/duckdb.h"

#include <setjmp.h>

#include <cmocka.h>

static sk_arena *arena;
static duckdb_database database;
static duckdb_connection connection;

static int start(void **state) {
    arena = sk_arena_create();
    return duckdb_open(NULL, &database) || duckdb_connect(database, &connection);
}

static int stop(void **state) {
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    sk_arena_destroy(arena);
    return 0;
}

/* Its one column, if it has any, is `id` and holds 0, 1, ... */
static sk_node *numbers(int rows, size_t columns, sk_column_id id) {
    sk_node *leaf = sk_node_create(arena, SK_NODE_STORED, NULL, NULL);
    leaf->text = sk_arena_format(arena, "(select 'unread' as c0, range as c1 from range(%d))", rows);
    if (columns > 0) {
        SK_PUSH(arena, leaf->outputs, (sk_attribute){id, "BIGINT"});
        SK_PUSH(arena, leaf->source_columns, 1);
    }
    return leaf;
}

static sk_node *rows_only(int rows) {
    return numbers(rows, 0, 0);
}

static sk_node *without_outputs(sk_node_kind kind, sk_node *first, sk_node *second) {
    sk_node *node = sk_node_create(arena, kind, first, second);
    node->outputs = (sk_attributes){0};
    return node;
}

static sk_node *join(sk_join_kind kind, sk_node *left, sk_node *right) {
    sk_node *node = sk_node_create(arena, SK_NODE_JOIN, left, right);
    node->join = kind;
    sk_join_set_outputs(arena, node, 99);
    return node;
}

static void assert_value(const sk_node *root, sk_expressions routes, const char *aggregate,
                         int64_t expected) {
    sk_emitted emitted = sk_emit(arena, root, routes, false);
    sk_buffer sql = {0};
    sk_buffer_format(&sql, "select %s from (%s", aggregate, emitted.parts.items[0]);
    for (size_t i = 0; i < emitted.leaves.count; i++)
        sk_buffer_format(&sql, "%s%s", emitted.leaves.items[i]->text, emitted.parts.items[i + 1]);
    sk_buffer_add_text(&sql, ")");
    const char *text = sk_buffer_finish(&sql, arena);
    duckdb_result result;
    if (duckdb_query(connection, text, &result) != DuckDBSuccess)
        fail_msg("%s", duckdb_result_error(&result));
    if (duckdb_value_int64(&result, 0, 0) != expected)
        fail_msg("%s", text);
    duckdb_destroy_result(&result);
}

static void assert_rows(const sk_node *root, int64_t expected) {
    assert_value(root, (sk_expressions){0}, "count(*)", expected);
}

static void nodes_without_columns_keep_their_rows(void **state) {
    assert_rows(rows_only(5), 5);
    assert_rows(without_outputs(SK_NODE_PROJECT, numbers(5, 1, 1), NULL), 5);
    assert_rows(without_outputs(SK_NODE_AGGREGATE, rows_only(0), NULL), 1);
    assert_rows(without_outputs(SK_NODE_AGGREGATE, rows_only(5), NULL), 1);
    assert_rows(without_outputs(SK_NODE_DISTINCT, rows_only(0), NULL), 0);
    assert_rows(without_outputs(SK_NODE_UNION_ALL, rows_only(2), rows_only(3)), 5);
    sk_node *except = without_outputs(SK_NODE_SET, rows_only(5), rows_only(3));
    except->text = "EXCEPT ALL";
    assert_rows(except, 2);
    sk_node *sort = without_outputs(SK_NODE_SORT, rows_only(5), NULL);
    SK_PUSH(arena, sort->order, (sk_sort_key){.expression = sk_constant(arena, "INTEGER", "7", "7")});
    sort->offset = 1;
    assert_rows(sort, 4);
}

static void joins_need_neither_columns_nor_conditions(void **state) {
    static const int64_t rows[][2] = {
        [SK_JOIN_INNER] = {0, 3},      [SK_JOIN_LEFT] = {3, 3},       [SK_JOIN_RIGHT] = {0, 3},
        [SK_JOIN_FULL] = {3, 3},       [SK_JOIN_SEMI] = {0, 3},       [SK_JOIN_ANTI] = {3, 0},
        [SK_JOIN_RIGHT_SEMI] = {0, 1}, [SK_JOIN_RIGHT_ANTI] = {0, 0}, [SK_JOIN_MARK] = {3, 3},
        [SK_JOIN_SINGLE] = {3, 3},
    };
    for (size_t kind = 0; kind < SK_COUNT(rows); kind++)
        for (int right = 0; right < 2; right++)
            assert_rows(join((sk_join_kind)kind, rows_only(3), rows_only(right)), rows[kind][right]);
    assert_value(join(SK_JOIN_MARK, rows_only(3), rows_only(0)), (sk_expressions){0}, "count_if(not c0)", 3);
    assert_value(join(SK_JOIN_MARK, rows_only(3), rows_only(2)), (sk_expressions){0}, "count_if(c0)", 3);
}

static void the_sides_of_a_semi_join_may_share_an_id(void **state) {
    sk_node *semi = join(SK_JOIN_SEMI, numbers(9, 1, 1), numbers(4, 1, 1));
    const sk_expression *key = sk_output_reference(arena, semi, 0);
    SK_PUSH(arena, semi->conditions, (sk_condition){key, "=", key});
    assert_rows(semi, 4);
}

/* The keys of the large side, 0 to 2, each stand in several rows; those of the small side are 0 to 4. */
static sk_node *join_to_small_side(sk_join_kind kind, const char *residual) {
    sk_node *node = join(kind, numbers(9, 1, 1), numbers(5, 1, 2));
    const sk_expression *large = sk_output_reference(arena, node->children.items[0], 0);
    const sk_expression *small = sk_output_reference(arena, node->children.items[1], 0);
    SK_PUSH(arena, node->conditions,
            (sk_condition){sk_call(arena, "%", "BIGINT", "(? % 3)", large, NULL), "=", small});
    if (residual != NULL)
        node->predicate = sk_call(arena, "test", "BOOLEAN", residual, large, small, NULL);
    return node;
}

static void a_semi_join_may_output_its_build_side(void **state) {
    sk_expressions none = {0};
    assert_value(join_to_small_side(SK_JOIN_RIGHT_SEMI, NULL), none, "sum(10 + c0)", 10 + 11 + 12);
    assert_value(join_to_small_side(SK_JOIN_RIGHT_ANTI, NULL), none, "sum(10 + c0)", 13 + 14);
    assert_value(join_to_small_side(SK_JOIN_RIGHT_SEMI, "(? + ? > 6)"), none, "sum(10 + c0)", 11 + 12);
    assert_value(join_to_small_side(SK_JOIN_RIGHT_ANTI, "(? + ? > 6)"), none, "sum(10 + c0)", 10 + 13 + 14);
}

static void a_constant_key_is_no_position(void **state) {
    sk_node *aggregate = without_outputs(SK_NODE_AGGREGATE, numbers(5, 1, 1), NULL);
    SK_PUSH(arena, aggregate->groups, sk_constant(arena, "INTEGER", "7", "7"));
    SK_PUSH(arena, aggregate->outputs, (sk_attribute){2, "INTEGER"});
    assert_value(aggregate, (sk_expressions){0}, "sum(c0)", 7);
}

static void a_route_sees_the_stored_value_of_a_volatile_column(void **state) {
    sk_node *project = without_outputs(SK_NODE_PROJECT, rows_only(50), NULL);
    SK_PUSH(arena, project->expressions, sk_call(arena, "random", "DOUBLE", "random()", NULL));
    SK_PUSH(arena, project->outputs, (sk_attribute){1, "DOUBLE"});
    sk_expressions routes = {0};
    SK_PUSH(arena, routes,
            sk_call(arena, "hash", "UBIGINT", "hash(?)", sk_output_reference(arena, project, 0), NULL));
    assert_value(project, routes, "count_if(r0 = hash(c0))", 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_without_columns_keep_their_rows),
        cmocka_unit_test(joins_need_neither_columns_nor_conditions),
        cmocka_unit_test(the_sides_of_a_semi_join_may_share_an_id),
        cmocka_unit_test(a_semi_join_may_output_its_build_side),
        cmocka_unit_test(a_constant_key_is_no_position),
        cmocka_unit_test(a_route_sees_the_stored_value_of_a_volatile_column),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
