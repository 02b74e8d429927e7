/* Where rows come from: tables, table functions and constants. */
#include "planner/import/importer.h"

#include <math.h>
#include <string.h>

static sk_node *values_node(sk_importer *importer, const char *text, double rows) {
    sk_node *node = sk_node_create(importer->arena, SK_NODE_VALUES, NULL, NULL);
    node->text = text;
    node->rows = rows;
    return node;
}

static sk_imported indexed(sk_importer *importer, const json_t *json, sk_node *node) {
    sk_imported result = sk_imported_node(importer, node);
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    return result;
}

/* ---- Constants ---- */

/* `cells` holds the rows one after another. */
static sk_node *constant_rows(sk_importer *importer, const json_t *types, sk_expressions cells) {
    size_t width = json_array_size(types);
    if (width == 0 || cells.count % width != 0)
        return sk_refuse_operator(importer, "constant rows differ in length").node;
    sk_node *node = values_node(importer, NULL, (double)cells.count / (double)width);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, cells.count > 0 ? "VALUES (" : "SELECT ");
    for (size_t i = 0; i < width; i++) {
        const char *type =
            sk_add_output(importer, node, sk_import_type(importer, json_array_get(types, i)))->type;
        if (cells.count == 0)
            sk_buffer_format(&sql, "%s%s", i > 0 ? ", " : "", sk_null(importer, type)->sql);
    }
    for (size_t i = 0; i < cells.count; i++) {
        sk_buffer_add_text(&sql, i == 0 ? "" : i % width == 0 ? "), (" : ", ");
        sk_expression_sql(sk_cast(importer->arena, cells.items[i], node->outputs.items[i % width].type),
                          &sql);
        node->is_volatile |= cells.items[i]->is_volatile;
    }
    sk_buffer_add_text(&sql, cells.count > 0 ? ")" : " WHERE false");
    node->text = sk_buffer_finish(&sql, importer->arena);
    return node;
}

sk_imported sk_import_empty(sk_importer *importer, const json_t *json) {
    return sk_imported_node(
        importer, constant_rows(importer, json_object_get(json, "return_types"), (sk_expressions){0}));
}

sk_imported sk_import_chunk(sk_importer *importer, const json_t *json) {
    const json_t *columns = json_object_get(json_object_get(json, "collection"), "values");
    sk_expressions cells = {0};
    for (size_t row = 0; row < json_array_size(json_array_get(columns, 0)) && importer->unsupported == NULL;
         row++)
        for (size_t i = 0; i < json_array_size(columns); i++)
            SK_PUSH(importer->arena, cells,
                    sk_import_value(importer, json_array_get(json_array_get(columns, i), row)));
    return indexed(importer, json, constant_rows(importer, json_object_get(json, "chunk_types"), cells));
}

/* VALUES with a subquery in it, or a column from outside: each input row gives every row of the list. */
static sk_imported rows_for_each(sk_importer *importer, const json_t *json, sk_node *input,
                                 sk_expressions cells) {
    size_t width = sk_json_count(json, "expr_types");
    sk_node *node = sk_node_create(importer->arena, SK_NODE_UNNEST, input, NULL);
    sk_imported result = {.node = node};
    for (size_t column = 0; column < width; column++) {
        const char *type = sk_import_type(importer, sk_json_item(json, "expr_types", column));
        sk_expression *list = sk_call_begin(importer, "list_value",
                                            sk_arena_format(importer->arena, "%s[]", type), "list_value(");
        for (size_t i = column; i < cells.count; i += width)
            sk_call_argument(importer, list, i > column ? ", " : "",
                             sk_cast(importer->arena, cells.items[i], type));
        sk_call_text(importer, list, ")");
        SK_PUSH(importer->arena, node->expressions, list);
        SK_PUSH(importer->arena, result.columns, sk_add_output(importer, node, type));
    }
    sk_index_columns(importer, json, "table_index", result.columns, 0, width);
    return result;
}

sk_imported sk_import_rows(sk_importer *importer, const json_t *json) {
    bool constant = sk_json_is(sk_json_item(json, "children", 0), "type", "LOGICAL_DUMMY_SCAN");
    sk_imported input = constant ? (sk_imported){0} : sk_import_child(importer, json, 0);
    sk_expressions cells = {0};
    importer->last_lift = NULL;
    for (size_t i = 0; i < sk_json_count(json, "expressions"); i++) {
        const json_t *row = sk_json_item(json, "expressions", i);
        for (size_t j = 0; j < json_array_size(row); j++)
            SK_PUSH(importer->arena, cells,
                    sk_import_expression(importer, input.columns, json_array_get(row, j)));
    }
    if (!constant)
        return rows_for_each(importer, json, input.node, cells);
    sk_node *rows = constant_rows(importer, json_object_get(json, "expr_types"), cells);
    sk_import_lifted_rows(importer, rows);
    return indexed(importer, json, rows);
}

/* ---- Tables and table functions ---- */

sk_numbers sk_columns_read(sk_importer *importer, const json_t *json) {
    sk_numbers columns = {0};
    for (size_t i = 0; i < SK_MAX(sk_json_count(json, "column_indexes"), 1); i++) {
        const json_t *column = sk_json_item(json, "column_indexes", i);
        uint64_t index = sk_json_number(column, "index");
        /* The child indexes only hint at which fields of a struct are used. */
        sk_expect_fields(importer, column, "index child_indexes", "");
        /* A virtual column, such as the row id, is what DuckDB asks for when it needs only the rows. */
        if (index >= sk_json_count(json, "returned_types") && sk_json_count(json, "column_indexes") > 1)
            sk_refuse(importer, "a table function's virtual column is read");
        SK_PUSH(importer->arena, columns,
                index < sk_json_count(json, "returned_types") ? (uint32_t)index : 0);
    }
    return columns;
}

static const char *column_type(sk_importer *importer, const json_t *json, uint32_t column) {
    return sk_import_type(importer, sk_json_item(json, "returned_types", column));
}

const sk_table *sk_scanned_table(const sk_importer *importer, const json_t *json) {
    return sk_cluster_table_in(importer->cluster, sk_json_text(sk_json_item(json, "parameters", 1), "value"),
                               sk_json_text(sk_json_item(json, "parameters", 0), "value"));
}

static sk_imported import_scan(sk_importer *importer, const json_t *json) {
    sk_node *scan = sk_node_create(importer->arena, SK_NODE_SCAN, NULL, NULL);
    scan->table = sk_scanned_table(importer, json);
    if (scan->table == NULL || scan->table->columns.count != sk_json_count(json, "returned_types"))
        return sk_refuse_operator(importer, "a scan does not match the catalog");
    scan->source_columns = sk_columns_read(importer, json);
    SK_EACH (column, scan->source_columns)
        sk_add_output(importer, scan, column_type(importer, json, *column));
    return indexed(importer, json, scan);
}

static double estimate_rows(const json_t *json) {
    size_t count = sk_json_count(json, "parameters");
    const json_t *first = json_object_get(sk_json_item(json, "parameters", 0), "value");
    const json_t *second = json_object_get(sk_json_item(json, "parameters", 1), "value");
    const json_t *step = json_object_get(sk_json_item(json, "parameters", 2), "value");
    if (sk_json_is(json, "name", "unnest"))
        return (double)sk_json_count(first, "children");
    if (!sk_word_among(sk_json_text(json, "name"), "range generate_series"))
        return json_is_integer(second) ? json_number_value(second) : 100;
    double span =
        count == 1 ? json_number_value(first) : json_number_value(second) - json_number_value(first);
    double stride = count < 3 ? 1 : json_number_value(step);
    if (json_is_object(step))
        stride = (json_number_value(json_object_get(step, "months")) * 30 +
                  json_number_value(json_object_get(step, "days"))) *
                     86400e6 +
                 json_number_value(json_object_get(step, "micros"));
    return stride == 0 ? 0 : fmax(span / stride, 0) + 1;
}

static sk_imported import_constant_call(sk_importer *importer, const json_t *json) {
    sk_node *node = values_node(importer, NULL, estimate_rows(json));
    sk_numbers columns = sk_columns_read(importer, json);
    sk_buffer sql = {0};
    SK_EACH (column, columns) {
        const char *type = sk_add_output(importer, node, column_type(importer, json, *column))->type;
        sk_buffer_format(&sql, "%s CAST(#%u AS %s)", sql.size > 0 ? "," : "SELECT", *column + 1, type);
    }
    sk_buffer_format(&sql, " FROM %s(", sk_json_text(json, "name"));
    for (size_t i = 0; i < sk_json_count(json, "parameters"); i++)
        sk_buffer_format(&sql, "%s%s", i > 0 ? ", " : "",
                         sk_import_value(importer, sk_json_item(json, "parameters", i))->sql);
    sk_buffer_add_text(&sql, ")");
    node->text = sk_buffer_finish(&sql, importer->arena);
    return indexed(importer, json, node);
}

/* All that one call of a table function yields, as a list. Its arguments are the input's first columns. */
static const sk_expression *lateral_list(sk_importer *importer, const json_t *json, sk_expressions input) {
    const char *name = sk_json_text(json, "name");
    size_t count = sk_json_count(json, "input_table_types");
    if (count == 0 || count > input.count || !sk_word_among(name, "unnest range generate_series"))
        return sk_refuse(importer, "the table function %s is called for each row", name);
    const char *type = sk_arena_format(importer->arena, "%s[]", column_type(importer, json, 0));
    if (strcmp(name, "unnest") == 0)
        return sk_cast(importer->arena, input.items[0], type);
    sk_expression *call = sk_call_begin(importer, name, type, sk_arena_format(importer->arena, "%s(", name));
    for (size_t i = 0; i < count; i++)
        sk_call_argument(importer, call, i > 0 ? ", " : "",
                         sk_cast(importer->arena, input.items[i],
                                 sk_import_type(importer, sk_json_item(json, "input_table_types", i))));
    sk_call_text(importer, call, ")");
    return call;
}

static sk_imported import_lateral_call(sk_importer *importer, const json_t *json) {
    sk_arena *arena = importer->arena;
    sk_imported input = sk_import_child(importer, json, 0);
    const sk_expression *list = lateral_list(importer, json, input.columns);
    sk_imported result = {.node = sk_node_create(arena, SK_NODE_UNNEST, input.node, NULL)};
    SK_PUSH(arena, result.node->expressions, list);
    const sk_expression *element = sk_add_output(importer, result.node, column_type(importer, json, 0));
    sk_numbers columns = sk_columns_read(importer, json);
    SK_EACH (column, columns) {
        /* The only other column is WITH ORDINALITY's. */
        if (*column > 0)
            SK_PUSH(arena, result.node->expressions,
                    sk_call(arena, "generate_series", "BIGINT[]", "generate_series(1, len(?))", list, NULL));
        SK_PUSH(arena, result.columns,
                *column > 0 ? sk_add_output(importer, result.node, "BIGINT") : element);
    }
    sk_index_columns(importer, json, "table_index", result.columns, 0, result.columns.count);
    for (size_t i = 0; i < sk_json_count(json, "projected_input"); i++) {
        uint64_t index = sk_json_unsigned(sk_json_item(json, "projected_input", i));
        if (index >= input.columns.count)
            return sk_refuse_operator(importer, "a table function passes on a missing column");
        SK_PUSH(arena, result.columns, input.columns.items[index]);
    }
    return result;
}

sk_imported sk_import_get(sk_importer *importer, const json_t *json) {
    const char *name = sk_json_text(json, "name");
    if (json_object_size(json_object_get(json, "table_filters")) > 0 ||
        sk_json_count(json, "projection_ids") > 0 || sk_json_count(json, "named_parameters") > 0 ||
        sk_json_count(json, "returned_types") == 0)
        return sk_refuse_operator(importer, "the table function %s has options that cannot be distributed",
                                  name);
    if (sk_json_count(json, "children") > 0)
        return import_lateral_call(importer, json);
    if (json_object_get(json, "ordinality_idx") != NULL)
        return sk_refuse_operator(importer, "the table function %s numbers its own rows", name);
    if (strcmp(name, SK_IMPORT_STAND_IN) == 0)
        return import_scan(importer, json);
    if (sk_word_among(name, "range generate_series unnest repeat json_each json_tree"))
        return import_constant_call(importer, json);
    return sk_refuse_operator(importer, "the table function %s cannot be distributed", name);
}
