/* The aggregate operator. */
#include "planner/import/importer.h"

static sk_aggregate import_aggregate(sk_importer *importer, sk_expressions input, const json_t *json) {
    sk_expect_fields(importer, json, SK_EXPRESSION_FIELDS " " SK_FUNCTION_FIELDS,
                     "children function_data aggregate_type filter order_bys");
    sk_aggregate aggregate = sk_import_aggregate_call(importer, input, json);
    aggregate.distinct = sk_json_is(json, "aggregate_type", "DISTINCT");
    if (json_object_get(json, "filter") != NULL)
        aggregate.filter = sk_import_field(importer, input, json, "filter");
    aggregate.order =
        sk_import_order(importer, input, json_object_get(json_object_get(json, "order_bys"), "orders"));
    return aggregate;
}

static sk_number_sets import_key_sets(sk_importer *importer, const json_t *json, const char *field,
                                      size_t keys) {
    sk_number_sets sets = {0};
    for (size_t i = 0; i < sk_json_count(json, field); i++) {
        const json_t *indexes = sk_json_item(json, field, i);
        sk_numbers set = {0};
        for (size_t j = 0; j < json_array_size(indexes); j++) {
            uint64_t index = sk_json_unsigned(json_array_get(indexes, j));
            if (index >= keys)
                sk_refuse(importer, "a grouping set names a missing key");
            SK_PUSH(importer->arena, set, (uint32_t)index);
        }
        SK_PUSH(importer->arena, sets, set);
    }
    return sets;
}

sk_imported sk_import_aggregate(sk_importer *importer, const json_t *json) {
    sk_imported input = sk_import_child(importer, json, 0);
    sk_node *node = sk_node_create(importer->arena, SK_NODE_AGGREGATE, input.node, NULL);
    node->outputs = (sk_attributes){0};
    node->groups = sk_import_list(importer, input.columns, json, "groups");
    SK_EACH (key, node->groups)
        sk_add_output(importer, node, (*key)->type);
    for (size_t i = 0; i < sk_json_count(json, "expressions"); i++) {
        const json_t *call = sk_json_item(json, "expressions", i);
        SK_PUSH(importer->arena, node->aggregates, import_aggregate(importer, input.columns, call));
        sk_add_output(importer, node, sk_return_type(importer, call));
    }
    size_t keys = node->groups.count;
    node->grouping_sets = import_key_sets(importer, json, "grouping_sets", keys);
    if (node->grouping_sets.count == 1 && node->grouping_sets.items[0].count == keys)
        node->grouping_sets = (sk_number_sets){0};
    node->groupings = import_key_sets(importer, json, "grouping_functions", keys);
    for (size_t i = 0; i < node->groupings.count; i++)
        sk_add_output(importer, node, "BIGINT");

    sk_imported result = sk_imported_node(importer, node);
    sk_index_columns(importer, json, "group_index", result.columns, 0, keys);
    sk_index_columns(importer, json, "aggregate_index", result.columns, keys, node->aggregates.count);
    return result;
}
