/*
 * A LIMIT or OFFSET that is not a constant. DuckDB joins its value to every row, so it becomes a bound on the
 * rows' numbers:
 *
 *     SELECT * FROM t ORDER BY a LIMIT (SELECT n FROM s)
 *     SELECT t.* FROM t, s QUALIFY row_number() OVER (ORDER BY a) <= n
 *
 * Each task first does the same with its own rows, so that no more of them move than can be wanted.
 */
#include "planner/import/importer.h"
#include "planner/logical/compose.h"
#include "planner/logical/types.h"

#define GREATEST_COUNT "4611686018427387904"

/* DuckDB takes the first row's value, which is every row's unless the expression is drawn anew for each. */
static bool varies(sk_arena *arena, const sk_node *node, const sk_expression *value) {
    sk_numbers columns = {0};
    sk_expression_columns(arena, value, &columns);
    sk_expressions definitions = node->kind == SK_NODE_PROJECT ? node->expressions : node->groups;
    bool defines = node->kind == SK_NODE_PROJECT || node->kind == SK_NODE_AGGREGATE;
    bool found = value->is_volatile;
    for (size_t i = 0; i < columns.count && node->children.count == 1; i++) {
        size_t index = (size_t)sk_tree_find_output(node, columns.items[i]);
        if (index < node->outputs.count && (!defines || index < definitions.count))
            found |= varies(arena, SK_CHILD(node, 0),
                            defines ? definitions.items[index] : sk_output_reference(arena, node, index));
    }
    return found;
}

/* As a HUGEINT. `unset` stands for a clause that is missing or NULL. */
static const sk_expression *import_bound(sk_importer *importer, sk_imported input, const json_t *clause,
                                         const char *unset) {
    const sk_expression *missing = sk_literal(importer, "HUGEINT", unset);
    if (sk_json_is(clause, "type", "UNSET"))
        return missing;
    if (sk_json_is(clause, "type", "CONSTANT_VALUE"))
        return sk_cast(importer->arena,
                       sk_bigint(importer->arena, (int64_t)sk_json_number(clause, "constant_integer")),
                       "HUGEINT");
    if (!sk_json_is(clause, "type", "EXPRESSION_VALUE"))
        return sk_refuse(importer, "a LIMIT in percent, or its OFFSET, is not a constant");
    const sk_expression *value = sk_import_field(importer, input.columns, clause, "expression");
    if (varies(importer->arena, input.node, value))
        return sk_refuse(importer, "LIMIT or OFFSET is volatile");
    /* DuckDB rounds a decimal here as it does a DOUBLE: a half goes to the even neighbour. */
    if (sk_type_scale(value->type) >= 0)
        value = sk_cast(importer->arena, value, "DOUBLE");
    value = sk_cast(importer->arena, sk_cast(importer->arena, value, "UBIGINT"), "HUGEINT");
    return sk_call(importer->arena, "case", "HUGEINT",
                   "(CASE WHEN ? > " GREATEST_COUNT " THEN error('LIMIT or OFFSET is over " GREATEST_COUNT
                   "') ELSE coalesce(?, ?) END)",
                   value, value, missing, NULL);
}

/* Numbers the rows, in the node's last output, and keeps those up to `last`. */
static sk_node *first_rows(sk_importer *importer, sk_node *input, sk_sort_keys order,
                           const sk_expression *last, sk_phase phase) {
    sk_arena *arena = importer->arena;
    sk_node *numbered = sk_node_create(arena, SK_NODE_WINDOW, input, NULL);
    sk_window call = {
        .call = {.name = "row_number"}, .type = "BIGINT", .order = order, .end = {SK_BOUND_CURRENT}};
    numbered->derived = true;
    numbered->phase = phase;
    SK_PUSH(arena, numbered->expressions, sk_window_expression(arena, &call));
    const sk_expression *number = sk_cast(arena, sk_add_output(importer, numbered, "BIGINT"), "HUGEINT");
    sk_node *filter = sk_node_create(arena, SK_NODE_FILTER, numbered, NULL);
    SK_PUSH(arena, filter->expressions, sk_compare(arena, number, "<=", last));
    return filter;
}

sk_imported sk_import_computed_limit(sk_importer *importer, const json_t *json) {
    sk_arena *arena = importer->arena;
    sk_imported input = sk_import_child(importer, json, 0);
    const sk_expression *offset = import_bound(importer, input, json_object_get(json, "offset_val"), "0");
    const sk_expression *limit =
        import_bound(importer, input, json_object_get(json, "limit_val"), GREATEST_COUNT);
    bool sorted = sk_json_is(sk_json_item(json, "children", 0), "type", "LOGICAL_ORDER_BY");
    if (importer->unsupported != NULL)
        return input;
    sk_node *rows = sorted ? SK_CHILD(input.node, 0) : input.node;
    sk_sort_keys order = sorted ? input.node->order : (sk_sort_keys){0};
    if (!sorted && (sk_tree_has(rows, SK_NODE_SORT) || sk_tree_has(rows, SK_NODE_CTE)))
        return sk_refuse_operator(importer, "a LIMIT or OFFSET that is not a constant has no ORDER BY of its "
                                            "own, and its rows may have an order");
    const sk_expression *last = sk_call(arena, "+", "HUGEINT", "(? + ?)", offset, limit, NULL);
    input.node = first_rows(importer, first_rows(importer, rows, order, last, SK_PHASE_PARTIAL), order, last,
                            SK_PHASE_ONLY);
    const sk_expression *number = sk_output_reference(arena, input.node, input.node->outputs.count - 1);
    SK_PUSH(arena, input.node->expressions,
            sk_compare(arena, sk_cast(arena, number, "HUGEINT"), ">", offset));
    if (sorted) {
        input.node = sk_node_create(arena, SK_NODE_SORT, input.node, NULL);
        SK_PUSH(arena, input.node->order, (sk_sort_key){number});
    }
    importer->unrepeatable++;
    return input;
}
