/*
 * What the fallback needs of each table. Even a plan that cannot be imported shows which columns its scans
 * read, and the filters that DuckDB has moved down to them. A row that none of a table's scans lets through
 * cannot affect the answer, and neither can a column that none of them reads.
 */
#include "planner/import/importer.h"
#include "planner/logical/tree.h"

typedef struct {
    sk_importer importer;
    sk_node *scan;                /* of all the table's columns */
    sk_numbers read;              /* those that the plan reads */
    const sk_expression *passing; /* what a row of some scan satisfies */
    bool unfiltered;              /* some scan has no filter that is understood */
} table_needs;

static bool scans_table(const table_needs *needs, const json_t *json) {
    return sk_json_is(json, "type", "LOGICAL_GET") && sk_json_is(json, "name", SK_IMPORT_STAND_IN) &&
           sk_scanned_table(&needs->importer, json) == needs->scan->table;
}

/* All of a filter or none of it, since one condition may keep another from failing. */
static const sk_expression *import_condition(table_needs *needs, sk_expressions columns,
                                             const json_t *filter) {
    sk_importer importer = needs->importer;
    sk_expressions conditions = sk_import_list(&importer, columns, filter, "expressions");
    const sk_expression *all = conditions.count > 0 ? sk_conjunction(&importer, conditions) : NULL;
    return all == NULL || all->is_volatile || importer.unsupported != NULL ? NULL : all;
}

static void note_scan(table_needs *needs, const json_t *json, const json_t *parent) {
    sk_arena *arena = needs->importer.arena;
    sk_numbers read = sk_columns_read(&needs->importer, json);
    sk_expressions columns = {0};
    if (sk_json_count(json, "returned_types") != needs->scan->outputs.count ||
        json_object_size(json_object_get(json, "table_filters")) > 0 ||
        sk_json_count(json, "projection_ids") > 0) {
        sk_refuse(&needs->importer, "a scan is not understood");
        return;
    }
    SK_EACH (column, read) {
        sk_numbers_add(arena, &needs->read, *column);
        SK_PUSH(arena, columns, sk_output_reference(arena, needs->scan, *column));
    }
    const sk_expression *condition =
        sk_json_is(parent, "type", "LOGICAL_FILTER") ? import_condition(needs, columns, parent) : NULL;
    needs->unfiltered |= condition == NULL;
    if (condition != NULL)
        needs->passing = needs->passing == NULL
                             ? condition
                             : sk_call(arena, "or", "BOOLEAN", "(? OR ?)", needs->passing, condition, NULL);
}

static void find_scans(table_needs *needs, const json_t *json, const json_t *parent) {
    if (scans_table(needs, json))
        note_scan(needs, json, parent);
    for (size_t i = 0; i < sk_json_count(json, "children"); i++)
        find_scans(needs, sk_json_item(json, "children", i), json);
}

/* A projection whose `source_columns` say which of the table's columns its outputs are. */
static sk_node *import_table(sk_importer *importer, const sk_table *table, const json_t *root) {
    sk_arena *arena = importer->arena;
    table_needs needs = {*importer, sk_node_create(arena, SK_NODE_SCAN, NULL, NULL)};
    needs.scan->table = table;
    for (uint32_t i = 0; i < table->columns.count; i++) {
        sk_add_output(importer, needs.scan, table->columns.items[i].type);
        SK_PUSH(arena, needs.scan->source_columns, i);
    }
    find_scans(&needs, root, NULL);
    bool understood = needs.read.count > 0 && needs.importer.unsupported == NULL;
    sk_node *rows = needs.scan;
    if (understood && !needs.unfiltered) {
        rows = sk_node_create(arena, SK_NODE_FILTER, rows, NULL);
        sk_add_conjuncts(importer, &rows->expressions, needs.passing);
    }
    sk_node *project = sk_node_create(arena, SK_NODE_PROJECT, rows, NULL);
    project->outputs = (sk_attributes){0};
    for (uint32_t i = 0; i < table->columns.count; i++) {
        if (understood && !sk_numbers_contain(needs.read, i))
            continue;
        SK_PUSH(arena, project->outputs, needs.scan->outputs.items[i]);
        SK_PUSH(arena, project->expressions, sk_output_reference(arena, needs.scan, i));
        SK_PUSH(arena, project->source_columns, i);
    }
    return project;
}

sk_logical *sk_import_gathered(sk_arena *arena, const sk_cluster *cluster, const json_t *export,
                               const sk_table *const *tables, size_t count) {
    sk_importer importer = {.arena = arena, .cluster = cluster, .plan = SK_NEW(arena, sk_logical)};
    const json_t *root = sk_json_count(export, "plans") == 1 ? sk_json_item(export, "plans", 0) : NULL;
    importer.plan->root = sk_node_create(arena, SK_NODE_VALUES, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        SK_PUSH(arena, importer.plan->root->children, import_table(&importer, tables[i], root));
    return importer.plan;
}
