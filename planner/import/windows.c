/* Window functions. One operator of DuckDB's becomes a node for each PARTITION BY list. */
#include "planner/import/importer.h"

#include <string.h>

typedef struct {
    sk_importer *importer;
    sk_expressions input;
    const json_t *json;
    sk_expression *call;
} window_call;

static const char *lookup(const char *const (*pairs)[2], size_t count, const char *key) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(pairs[i][0], key) == 0)
            return pairs[i][1];
    return NULL;
}

static void write_text(window_call *window, const char *text) {
    sk_call_text(window->importer, window->call, text);
}

static void write_order(window_call *window, sk_sort_keys order) {
    for (size_t i = 0; i < order.count; i++) {
        sk_call_argument(window->importer, window->call, i > 0 ? ", " : " ORDER BY ",
                         order.items[i].expression);
        write_text(window, order.items[i].descending ? " DESC" : " ASC");
        write_text(window, order.items[i].nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

/* ---- Frames ---- */

typedef struct {
    const char *boundary;
    const char *unit; /* NULL if it fits any */
    const char *sql;
    bool has_offset;
} frame_bound;

static const frame_bound frame_bounds[] = {
    {"UNBOUNDED_PRECEDING", NULL, "UNBOUNDED PRECEDING", false},
    {"UNBOUNDED_FOLLOWING", NULL, "UNBOUNDED FOLLOWING", false},
    {"CURRENT_ROW_ROWS", "ROWS", "CURRENT ROW", false},
    {"CURRENT_ROW_RANGE", "RANGE", "CURRENT ROW", false},
    {"CURRENT_ROW_GROUPS", "GROUPS", "CURRENT ROW", false},
    {"EXPR_PRECEDING_ROWS", "ROWS", " PRECEDING", true},
    {"EXPR_FOLLOWING_ROWS", "ROWS", " FOLLOWING", true},
    {"EXPR_PRECEDING_RANGE", "RANGE", " PRECEDING", true},
    {"EXPR_FOLLOWING_RANGE", "RANGE", " FOLLOWING", true},
    {"EXPR_PRECEDING_GROUPS", "GROUPS", " PRECEDING", true},
    {"EXPR_FOLLOWING_GROUPS", "GROUPS", " FOLLOWING", true},
};

static const frame_bound *bound_of(window_call *window, const char *field) {
    for (size_t i = 0; i < SK_COUNT(frame_bounds); i++)
        if (sk_json_is(window->json, field, frame_bounds[i].boundary))
            return &frame_bounds[i];
    sk_refuse(window->importer, "the frame bound %s is unknown", sk_json_text(window->json, field));
    return &frame_bounds[0];
}

static bool is_range_offset(const frame_bound *bound) {
    return bound->has_offset && strcmp(bound->unit, "RANGE") == 0;
}

static const sk_expression *without_casts(const sk_expression *expression) {
    while (sk_is_call(expression, "cast"))
        expression = expression->arguments.items[0];
    return expression;
}

/*
 * DuckDB turns the offset of a RANGE bound into the sort key plus or minus the offset, and simplifies that.
 * Returns the offset, or NULL for one of zero.
 */
static const sk_expression *range_offset(window_call *window, const frame_bound *bound,
                                         const sk_expression *value, sk_sort_keys order) {
    if (order.count == 1) {
        const sk_expression *key = without_casts(order.items[0].expression);
        bool subtracts = (strcmp(bound->sql, " PRECEDING") == 0) != order.items[0].descending;
        value = without_casts(value);
        if (sk_expression_equal(value, key))
            return NULL;
        if (sk_is_call(value, subtracts ? "-" : "+") && value->arguments.count == 2 &&
            sk_expression_equal(without_casts(value->arguments.items[0]), key))
            return value->arguments.items[1];
    }
    return sk_refuse(window->importer, "the offset of a RANGE frame cannot be recovered");
}

static void write_bound(window_call *window, const frame_bound *bound, const char *field,
                        sk_sort_keys order) {
    const sk_expression *offset =
        bound->has_offset ? sk_import_field(window->importer, window->input, window->json, field) : NULL;
    if (is_range_offset(bound))
        offset = range_offset(window, bound, offset, order);
    /* Days before a date and an interval after it make the key a timestamp, which days cannot be taken from.
     */
    if (is_range_offset(bound) && offset != NULL && order.count == 1 &&
        strcmp(offset->type, "INTERVAL") != 0 &&
        strncmp(order.items[0].expression->type, "TIMESTAMP", strlen("TIMESTAMP")) == 0)
        sk_refuse(window->importer, "a RANGE frame has both days and an interval as offsets");
    if (offset != NULL)
        sk_call_argument(window->importer, window->call, "", offset);
    write_text(window, offset != NULL || !bound->has_offset ? bound->sql : "CURRENT ROW");
}

static void write_frame(window_call *window, sk_sort_keys order) {
    static const char *const exclusions[][2] = {{"NO_OTHER", ""},
                                                {"CURRENT_ROW", " EXCLUDE CURRENT ROW"},
                                                {"GROUP", " EXCLUDE GROUP"},
                                                {"TIES", " EXCLUDE TIES"}};
    const frame_bound *start = bound_of(window, "start");
    const frame_bound *end = bound_of(window, "end");
    const char *unit = start->unit != NULL ? start->unit : end->unit != NULL ? end->unit : "ROWS";
    const char *exclusion =
        lookup(exclusions, SK_COUNT(exclusions), sk_json_text(window->json, "exclude_clause"));
    if (exclusion == NULL || (end->unit != NULL && strcmp(unit, end->unit) != 0)) {
        sk_refuse(window->importer, "a window has an unknown kind of frame");
        return;
    }
    write_text(window, sk_arena_format(window->importer->arena, " %s BETWEEN ", unit));
    write_bound(window, start, "start_expr", order);
    write_text(window, " AND ");
    write_bound(window, end, "end_expr", order);
    write_text(window, exclusion);
}

/* ---- Calls ---- */

static sk_aggregate import_callee(sk_importer *importer, sk_expressions input, const json_t *json) {
    static const char *const functions[][2] = {
        {"WINDOW_ROW_NUMBER", "row_number"},
        {"WINDOW_RANK", "rank"},
        {"WINDOW_RANK_DENSE", "dense_rank"},
        {"WINDOW_PERCENT_RANK", "percent_rank"},
        {"WINDOW_CUME_DIST", "cume_dist"},
        {"WINDOW_NTILE", "ntile"},
        {"WINDOW_LEAD", "lead"},
        {"WINDOW_LAG", "lag"},
        {"WINDOW_FIRST_VALUE", "first_value"},
        {"WINDOW_LAST_VALUE", "last_value"},
        {"WINDOW_NTH_VALUE", "nth_value"},
        {"WINDOW_FILL", "fill"},
    };
    if (sk_json_is(json, "type", "WINDOW_AGGREGATE"))
        return sk_import_aggregate_call(importer, input, json);
    sk_aggregate callee = {.name = lookup(functions, SK_COUNT(functions), sk_json_text(json, "type")),
                           .arguments = sk_import_list(importer, input, json, "children")};
    if (callee.name == NULL)
        callee.name =
            sk_refuse(importer, "the window function %s is unknown", sk_json_text(json, "type"))->type;
    if (json_object_get(json, "offset_expr") != NULL)
        SK_PUSH(importer->arena, callee.arguments, sk_import_field(importer, input, json, "offset_expr"));
    if (json_object_get(json, "default_expr") != NULL)
        SK_PUSH(importer->arena, callee.arguments, sk_import_field(importer, input, json, "default_expr"));
    return callee;
}

static const sk_expression *import_call(sk_importer *importer, sk_expressions input, const json_t *json,
                                        sk_expressions partitions) {
    sk_expect_fields(
        importer, json, SK_EXPRESSION_FIELDS " " SK_FUNCTION_FIELDS,
        "children function_data partitions orders filters ignore_nulls start end start_expr end_expr "
        "offset_expr default_expr exclude_clause distinct arg_orders");
    sk_aggregate callee = import_callee(importer, input, json);
    window_call window = {importer, input, json,
                          sk_call_begin(importer, callee.name, sk_return_type(importer, json),
                                        sk_quoted_name(importer, callee.name))};
    write_text(&window, sk_json_flag(json, "distinct") ? "(DISTINCT " : "(");
    sk_call_list(importer, window.call, callee.arguments, ", ");
    write_order(&window, sk_import_order(importer, input, json_object_get(json, "arg_orders")));
    write_text(&window, sk_json_flag(json, "ignore_nulls") ? " IGNORE NULLS" : "");
    if (json_object_get(json, "filters") != NULL)
        sk_call_argument(importer, window.call, ") FILTER (WHERE ",
                         sk_import_field(importer, input, json, "filters"));
    write_text(&window, partitions.count > 0 ? ") OVER (PARTITION BY " : ") OVER (");
    sk_call_list(importer, window.call, partitions, ", ");
    sk_sort_keys order = sk_import_order(importer, input, json_object_get(json, "orders"));
    write_order(&window, order);
    write_frame(&window, order);
    write_text(&window, ")");
    return sk_call_pin_type(importer, window.call);
}

/* ---- The operator ---- */

static bool same_keys(sk_expressions left, sk_expressions right) {
    bool same = left.count == right.count;
    for (size_t i = 0; same && i < left.count; i++)
        same = sk_expression_equal(left.items[i], right.items[i]);
    return same;
}

typedef struct {
    sk_expressions partitions;
    const sk_expression *call;
    const sk_expression *column; /* NULL until a node computes it */
} pending_call;

/* Adds a node for calls[first] and for the others that have its partitions. */
static sk_node *add_window(sk_importer *importer, sk_node *input, pending_call *calls, size_t count,
                           size_t first) {
    sk_node *node = sk_node_create(importer->arena, SK_NODE_WINDOW, input, NULL);
    node->groups = calls[first].partitions;
    SK_EACH (key, node->groups)
        if ((*key)->is_volatile)
            sk_refuse(importer, "a window is partitioned by a volatile value");
    for (size_t i = 0; i < count; i++) {
        if (i == first || (calls[i].column == NULL && same_keys(calls[i].partitions, node->groups))) {
            SK_PUSH(importer->arena, node->expressions, calls[i].call);
            calls[i].column = sk_add_output(importer, node, calls[i].call->type);
        }
    }
    return node;
}

sk_imported sk_import_window(sk_importer *importer, const json_t *json) {
    sk_imported result = sk_import_child(importer, json, 0);
    size_t count = sk_json_count(json, "expressions");
    pending_call *calls = SK_NEW_ARRAY(importer->arena, pending_call, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *call = sk_json_item(json, "expressions", i);
        calls[i].partitions = sk_import_list(importer, result.columns, call, "partitions");
        calls[i].call = import_call(importer, result.columns, call, calls[i].partitions);
    }
    /* Calls without partitions go first, as in DuckDB, since they may depend on the order of the input. */
    for (size_t i = 0; i < count; i++)
        if (calls[i].column == NULL && calls[i].partitions.count == 0)
            result.node = add_window(importer, result.node, calls, count, i);
    result.columns = SK_CLONE(importer->arena, result.columns);
    for (size_t i = 0; i < count; i++) {
        if (calls[i].column == NULL)
            result.node = add_window(importer, result.node, calls, count, i);
        SK_PUSH(importer->arena, result.columns, calls[i].column);
    }
    sk_index_columns(importer, json, "window_index", result.columns, result.columns.count - count, count);
    return result;
}
