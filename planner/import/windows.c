/* Window functions. One operator of DuckDB's becomes a node for each PARTITION BY list. */
#include "planner/import/importer.h"
#include "planner/logical/window.h"

#include <string.h>

static const char *lookup(const char *const (*pairs)[2], size_t count, const char *key) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(pairs[i][0], key) == 0)
            return pairs[i][1];
    return NULL;
}

/* ---- Frames ---- */

static int bound_kind(sk_importer *importer, const char *name) {
    static const char *const prefixes[] = {
        [SK_BOUND_FIRST] = "UNBOUNDED_PRECEDING", [SK_BOUND_PRECEDING] = "EXPR_PRECEDING_",
        [SK_BOUND_CURRENT] = "CURRENT_ROW_",      [SK_BOUND_FOLLOWING] = "EXPR_FOLLOWING_",
        [SK_BOUND_LAST] = "UNBOUNDED_FOLLOWING",
    };
    for (size_t i = 0; i < SK_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return (int)i;
    sk_refuse(importer, "the frame bound %s is unknown", name);
    return SK_BOUND_FIRST;
}

/* A bound's name ends in its unit, unless it fits any: then this is -1. */
static int bound_unit(const char *name) {
    static const char *const units[] = {
        [SK_FRAME_ROWS] = "_ROWS", [SK_FRAME_RANGE] = "_RANGE", [SK_FRAME_GROUPS] = "_GROUPS"};
    for (size_t i = 0; i < SK_COUNT(units); i++)
        if (strstr(name, units[i]) != NULL)
            return (int)i;
    return -1;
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
static const sk_expression *range_offset(sk_importer *importer, bool preceding, const sk_expression *value,
                                         sk_sort_keys order) {
    if (order.count == 1) {
        const sk_expression *key = without_casts(order.items[0].expression);
        bool subtracts = preceding != order.items[0].descending;
        value = without_casts(value);
        if (sk_expression_equal(value, key))
            return NULL;
        if (sk_is_call(value, subtracts ? "-" : "+") && value->arguments.count == 2 &&
            sk_expression_equal(without_casts(value->arguments.items[0]), key))
            return value->arguments.items[1];
    }
    return sk_refuse(importer, "the offset of a RANGE frame cannot be recovered");
}

static sk_frame_bound import_bound(sk_importer *importer, sk_expressions input, const json_t *json,
                                   const char *field, const sk_window *window) {
    sk_frame_bound bound = {bound_kind(importer, sk_json_text(json, field))};
    if (bound.kind != SK_BOUND_PRECEDING && bound.kind != SK_BOUND_FOLLOWING)
        return bound;
    bound.offset = sk_import_field(importer, input, json, sk_arena_format(importer->arena, "%s_expr", field));
    if (window->unit != SK_FRAME_RANGE)
        return bound;
    bound.offset = range_offset(importer, bound.kind == SK_BOUND_PRECEDING, bound.offset, window->order);
    if (bound.offset == NULL)
        return (sk_frame_bound){SK_BOUND_CURRENT};
    /* Days before a date and an interval after it make the key a timestamp, which days cannot be taken from.
     */
    if (window->order.count == 1 && strcmp(bound.offset->type, "INTERVAL") != 0 &&
        strncmp(window->order.items[0].expression->type, "TIMESTAMP", strlen("TIMESTAMP")) == 0)
        sk_refuse(importer, "a RANGE frame has both days and an interval as offsets");
    return bound;
}

static void import_frame(sk_importer *importer, sk_expressions input, const json_t *json, sk_window *window) {
    static const char *const exclusions[] = {[SK_EXCLUDE_NONE] = "NO_OTHER",
                                             [SK_EXCLUDE_CURRENT_ROW] = "CURRENT_ROW",
                                             [SK_EXCLUDE_GROUP] = "GROUP",
                                             [SK_EXCLUDE_TIES] = "TIES"};
    while (window->exclusion < SK_EXCLUDE_TIES &&
           !sk_json_is(json, "exclude_clause", exclusions[window->exclusion]))
        window->exclusion++;
    int units[] = {bound_unit(sk_json_text(json, "start")), bound_unit(sk_json_text(json, "end"))};
    if (!sk_json_is(json, "exclude_clause", exclusions[window->exclusion]) ||
        (units[0] >= 0 && units[1] >= 0 && units[0] != units[1]))
        sk_refuse(importer, "a window has an unknown kind of frame");
    window->unit = units[0] >= 0 ? units[0] : SK_MAX(units[1], SK_FRAME_ROWS);
    window->start = import_bound(importer, input, json, "start", window);
    window->end = import_bound(importer, input, json, "end", window);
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
    sk_window window = {.call = import_callee(importer, input, json),
                        .type = sk_return_type(importer, json),
                        .ignore_nulls = sk_json_flag(json, "ignore_nulls"),
                        .partitions = partitions,
                        .order = sk_import_order(importer, input, json_object_get(json, "orders"))};
    window.call.distinct = sk_json_flag(json, "distinct");
    window.call.order = sk_import_order(importer, input, json_object_get(json, "arg_orders"));
    if (json_object_get(json, "filters") != NULL)
        window.call.filter = sk_import_field(importer, input, json, "filters");
    import_frame(importer, input, json, &window);
    return sk_window_expression(importer->arena, &window);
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
