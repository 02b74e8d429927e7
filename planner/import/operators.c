/* The table of operators, and those that need no file of their own. */
#include "planner/import/importer.h"

#include <inttypes.h>
#include <string.h>

/* Copies of a subplan inside a recursive step could otherwise multiply without end. */
enum {
    MOST_OPERATORS = 100000
};

/* Puts a node that has its child's outputs over the input. */
static sk_node *stack(sk_importer *importer, sk_imported *input, sk_node_kind kind) {
    input->node = sk_node_create(importer->arena, kind, input->node, NULL);
    return input->node;
}

/* Keeps the columns that a list of positions names, or all if it is empty. */
static sk_imported pick_columns(sk_importer *importer, sk_imported input, const json_t *json,
                                const char *field) {
    sk_imported picked = {.node = input.node};
    for (size_t i = 0; i < sk_json_count(json, field); i++) {
        uint64_t index = sk_json_unsigned(sk_json_item(json, field, i));
        if (index >= input.columns.count)
            return sk_refuse_operator(importer, "an operator keeps a missing column");
        SK_PUSH(importer->arena, picked.columns, input.columns.items[index]);
    }
    return picked.columns.count > 0 ? picked : input;
}

static sk_imported import_filter(sk_importer *importer, const json_t *json) {
    sk_imported input = sk_import_child(importer, json, 0);
    sk_expressions conditions = sk_import_list(importer, input.columns, json, "expressions");
    if (conditions.count > 0) {
        sk_node *filter = stack(importer, &input, SK_NODE_FILTER);
        SK_EACH (condition, conditions)
            sk_add_conjuncts(importer, &filter->expressions, *condition);
    }
    return pick_columns(importer, input, json, "projection_map");
}

/* A projection that computes nothing needs no node. */
static sk_imported import_projection(sk_importer *importer, const json_t *json) {
    sk_imported result = sk_import_child(importer, json, 0);
    result.columns = sk_import_list(importer, result.columns, json, "expressions");
    bool computes = false;
    SK_EACH (column, result.columns)
        computes |= (*column)->kind != SK_EXPRESSION_COLUMN;
    if (computes)
        result = sk_imported_node(importer, sk_exact_node(importer, result));
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    return result;
}

static sk_imported import_unnest(sk_importer *importer, const json_t *json) {
    sk_imported input = sk_import_child(importer, json, 0);
    sk_imported result = {input.node, SK_CLONE(importer->arena, input.columns)};
    sk_node *node = stack(importer, &result, SK_NODE_UNNEST);
    for (size_t i = 0; i < sk_json_count(json, "expressions"); i++) {
        const json_t *unnest = sk_json_item(json, "expressions", i);
        sk_expect_fields(importer, unnest, SK_EXPRESSION_FIELDS, "child");
        const char *type = sk_return_type(importer, unnest);
        const sk_expression *list = sk_import_field(importer, input.columns, unnest, "child");
        SK_PUSH(importer->arena, node->expressions,
                sk_cast(importer->arena, list, sk_arena_format(importer->arena, "%s[]", type)));
        SK_PUSH(importer->arena, result.columns, sk_add_output(importer, node, type));
    }
    sk_index_columns(importer, json, "unnest_index", result.columns, input.columns.count,
                     node->expressions.count);
    return result;
}

static size_t position_among(sk_expressions list, const sk_expression *wanted) {
    size_t position = 0;
    while (position < list.count && !sk_expression_equal(list.items[position], wanted))
        position++;
    return position;
}

/* With every column among the keys it is a plain aggregate. Otherwise it keeps a first row, as DISTINCT ON
 * does. */
static sk_imported import_distinct(sk_importer *importer, const json_t *json) {
    sk_imported input = sk_import_child(importer, json, 0);
    sk_expressions keys = sk_import_list(importer, input.columns, json, "distinct_targets");
    bool plain = true;
    SK_EACH (column, input.columns)
        plain &= position_among(keys, *column) < keys.count;
    if (!plain || keys.count == 0) {
        sk_node *node = stack(importer, &input, SK_NODE_DISTINCT);
        node->expressions = keys;
        node->order = sk_import_order(importer, input.columns,
                                      json_object_get(json_object_get(json, "order_by"), "orders"));
        importer->unrepeatable++;
        return input;
    }
    sk_imported grouped = sk_distinct_rows(importer, input.node, keys);
    sk_imported result = {.node = grouped.node};
    SK_EACH (column, input.columns)
        SK_PUSH(importer->arena, result.columns, grouped.columns.items[position_among(keys, *column)]);
    /* DuckDB's columns keep their table index through DISTINCT, where Skein's get new ids. */
    SK_EACH (indexed, importer->indexed) {
        if (indexed->columns.items == input.columns.items && indexed->columns.count == input.columns.count)
            indexed->columns = result.columns;
    }
    return result;
}

/* ---- Order and limits ---- */

static sk_imported import_sort(sk_importer *importer, const json_t *json) {
    sk_imported input = sk_import_child(importer, json, 0);
    sk_node *sort = stack(importer, &input, SK_NODE_SORT);
    sort->order = sk_import_order(importer, input.columns, json_object_get(json, "orders"));
    if (sk_json_is(json, "type", "LOGICAL_TOP_N")) {
        sort->limit = sk_json_number(json, "limit");
        sort->offset = sk_json_number(json, "offset");
        importer->unrepeatable++;
    }
    return pick_columns(importer, input, json, "projections");
}

static uint64_t import_count(sk_importer *importer, const json_t *count, uint64_t unset) {
    if (sk_json_is(count, "type", "CONSTANT_VALUE"))
        return sk_json_number(count, "constant_integer");
    if (!sk_json_is(count, "type", "UNSET"))
        sk_refuse(importer, "a LIMIT in percent is not a constant");
    return unset;
}

static sk_imported import_limit(sk_importer *importer, const json_t *json) {
    const json_t *limit = json_object_get(json, "limit_val");
    const json_t *offset = json_object_get(json, "offset_val");
    if (sk_json_is(limit, "type", "EXPRESSION_VALUE") || sk_json_is(offset, "type", "EXPRESSION_VALUE"))
        return sk_import_computed_limit(importer, json);
    sk_imported input = sk_import_child(importer, json, 0);
    sk_node *node = stack(importer, &input, SK_NODE_LIMIT);
    node->offset = import_count(importer, offset, 0);
    if (sk_json_is(limit, "type", "CONSTANT_PERCENTAGE"))
        node->text =
            sk_arena_format(importer->arena, "LIMIT %.17e PERCENT OFFSET %" PRIu64,
                            json_number_value(json_object_get(limit, "constant_percentage")), node->offset);
    else
        node->limit = import_count(importer, limit, SK_NO_LIMIT);
    /* LIMIT NULL arrives as the largest BIGINT, which DuckDB would refuse to read back. */
    if (node->limit >= INT64_MAX)
        node->limit = SK_NO_LIMIT;
    importer->unrepeatable++;
    return input;
}

static sk_imported import_sample(sk_importer *importer, const json_t *json) {
    sk_imported input = sk_import_child(importer, json, 0);
    sk_node *node = stack(importer, &input, SK_NODE_SAMPLE);
    const json_t *options = json_object_get(json, "sample_options");
    const char *method = sk_json_text(options, "method");
    const char *size = sk_import_value(importer, json_object_get(options, "sample_size"))->literal;
    json_int_t seed = json_integer_value(json_object_get(options, "seed"));
    sk_expect_fields(importer, options, "sample_size is_percentage method seed", "");
    if (size == NULL || !sk_word_among(method, "System Bernoulli Reservoir"))
        return sk_refuse_operator(importer, "the sampling method %s is unknown", method);
    node->text = sk_arena_format(importer->arena, "%s(%s %s)", method, size,
                                 sk_json_flag(options, "is_percentage") ? "PERCENT" : "ROWS");
    if (seed >= 0)
        node->text = sk_arena_format(importer->arena, "%s REPEATABLE (%lld)", node->text, (long long)seed);
    node->per_row = strcmp(method, "Reservoir") != 0;
    importer->unrepeatable++;
    return input;
}

/* ---- Set operations ---- */

sk_node *sk_set_operation(sk_importer *importer, sk_node_kind kind, sk_nodes children) {
    sk_node *node = sk_node_create(importer->arena, kind, NULL, NULL);
    node->children = children;
    SK_EACH (output, children.items[0]->outputs)
        sk_add_output(importer, node, output->type);
    SK_EACH (child, children) {
        bool alike = (*child)->outputs.count == node->outputs.count;
        for (size_t i = 0; alike && i < node->outputs.count; i++)
            alike = strcmp((*child)->outputs.items[i].type, node->outputs.items[i].type) == 0;
        if (!alike)
            sk_refuse(importer, "the branches of a set operation differ in their columns");
    }
    return node;
}

static sk_imported import_set_operation(sk_importer *importer, const json_t *json) {
    const char *operation = sk_json_text(json, "type") + strlen("LOGICAL_");
    bool is_union = strcmp(operation, "UNION") == 0;
    bool all = !json_is_false(json_object_get(json, "setop_all"));
    size_t count = sk_json_count(json, "children");
    if (count == 0 || (!is_union && count != 2))
        return sk_refuse_operator(importer, "%s has %zu branches", operation, count);
    sk_nodes children = {0};
    for (size_t i = 0; i < count; i++)
        SK_PUSH(importer->arena, children, sk_exact_node(importer, sk_import_child(importer, json, i)));
    if (importer->collated && !(is_union && all))
        sk_refuse(importer, "%s may compare by a collation", operation);

    sk_node *node = children.items[0];
    if (count > 1)
        node = sk_set_operation(importer, is_union ? SK_NODE_UNION_ALL : SK_NODE_SET, children);
    if (!is_union)
        node->text = sk_arena_format(importer->arena, "%s%s", operation, all ? " ALL" : "");
    sk_imported result = sk_imported_node(importer, node);
    if (is_union && !all)
        result = sk_distinct_rows(importer, node, result.columns);
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    return result;
}

/* ---- Any operator ---- */

#define JOIN_FIELDS "join_type mark_index conditions mark_types duplicate_eliminated_columns delim_flipped"

static const struct {
    const char *types;
    sk_operator_importer *import;
    const char *fields;
} operators[] = {
    {"LOGICAL_PROJECTION", import_projection, "expressions"},
    {"LOGICAL_FILTER", import_filter, "expressions projection_map"},
    {"LOGICAL_GET", sk_import_get,
     SK_FUNCTION_FIELDS " returned_types names projection_ids table_filters parameters named_parameters "
                        "input_table_types input_table_names projected_input column_indexes ordinality_idx"},
    {"LOGICAL_COMPARISON_JOIN LOGICAL_DELIM_JOIN", sk_import_join, JOIN_FIELDS},
    {"LOGICAL_ASOF_JOIN", sk_import_join, JOIN_FIELDS " predicate"},
    {"LOGICAL_ANY_JOIN", sk_import_any_join, "join_type mark_index condition"},
    {"LOGICAL_CROSS_PRODUCT", sk_import_cross_product, ""},
    {"LOGICAL_AGGREGATE_AND_GROUP_BY", sk_import_aggregate,
     "expressions group_index aggregate_index groupings_index groups grouping_sets grouping_functions "
     "distinct_validity"},
    {"LOGICAL_DISTINCT", import_distinct, "distinct_type distinct_targets order_by"},
    {"LOGICAL_WINDOW", sk_import_window, "window_index expressions"},
    {"LOGICAL_UNNEST", import_unnest, "unnest_index expressions"},
    {"LOGICAL_ORDER_BY", import_sort, "orders projections"},
    {"LOGICAL_TOP_N", import_sort, "orders limit offset"},
    {"LOGICAL_LIMIT", import_limit, "limit_val offset_val"},
    {"LOGICAL_SAMPLE", import_sample, "sample_options"},
    {"LOGICAL_UNION LOGICAL_INTERSECT LOGICAL_EXCEPT", import_set_operation,
     "column_count setop_all allow_out_of_order"},
    {"LOGICAL_MATERIALIZED_CTE", sk_import_with, "column_count ctename materialize"},
    {"LOGICAL_CTE_REF", sk_import_cte_reader, "cte_index chunk_types bound_columns"},
    {"LOGICAL_RECURSIVE_CTE", sk_import_recursive,
     "union_all ctename column_count key_targets ref_recurring"},
    {"LOGICAL_DELIM_GET", sk_import_delim_get, "chunk_types"},
    {"LOGICAL_DUMMY_SCAN", sk_import_dummy, ""},
    {"LOGICAL_EMPTY_RESULT", sk_import_empty, "return_types bindings"},
    {"LOGICAL_CHUNK_GET", sk_import_chunk, "chunk_types collection"},
    {"LOGICAL_EXPRESSION_GET", sk_import_rows, "expr_types expressions"},
};

sk_imported sk_import_operator(sk_importer *importer, const json_t *json) {
    const char *type = sk_json_text(json, "type");
    if (importer->unsupported != NULL || ++importer->operators > MOST_OPERATORS)
        return sk_refuse_operator(importer, "the plan has more than %d operators", MOST_OPERATORS);
    for (size_t i = 0; i < SK_COUNT(operators); i++) {
        if (sk_word_among(type, operators[i].types)) {
            sk_expect_fields(importer, json, "type children table_index", operators[i].fields);
            return operators[i].import(importer, json);
        }
    }
    return sk_refuse_operator(importer, "the operator %s cannot be distributed", type);
}

sk_imported sk_import_child(sk_importer *importer, const json_t *json, size_t index) {
    return sk_import_operator(importer, sk_json_item(json, "children", index));
}
