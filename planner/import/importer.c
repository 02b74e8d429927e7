#include "planner/import/importer.h"

#include <stdio.h>

static SK_PRINTF(2, 0) void record_reason(sk_importer *importer, const char *format, va_list arguments) {
    if (importer->unsupported != NULL)
        return;
    char reason[256];
    vsnprintf(reason, sizeof reason, format, arguments);
    importer->unsupported = sk_arena_text(importer->arena, reason);
}

const sk_expression *sk_refuse(sk_importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_reason(importer, format, arguments);
    va_end(arguments);
    return sk_constant(importer->arena, "BOOLEAN", "CAST(NULL AS BOOLEAN)", NULL);
}

/* DuckDB gives it one column, which nothing reads. */
sk_imported sk_import_dummy(sk_importer *importer, const json_t *json) {
    (void)json;
    sk_node *node = sk_node_create(importer->arena, SK_NODE_VALUES, NULL, NULL);
    node->text = "SELECT 1";
    node->rows = 1;
    sk_add_output(importer, node, "INTEGER");
    return sk_imported_node(importer, node);
}

sk_imported sk_refuse_operator(sk_importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_reason(importer, format, arguments);
    va_end(arguments);
    return sk_import_dummy(importer, NULL);
}

void sk_expect_fields(sk_importer *importer, const json_t *object, const char *common, const char *own) {
    const char *field;
    json_t *value;
    json_object_foreach ((json_t *)object, field, value)
        if (!sk_word_among(field, common) && !sk_word_among(field, own))
            sk_refuse(importer, "the plan has an unknown field, %s", field);
}

const sk_expression *sk_add_output(sk_importer *importer, sk_node *node, const char *type) {
    SK_PUSH(importer->arena, node->outputs, (sk_attribute){importer->plan->next_column++, type});
    return sk_output_reference(importer->arena, node, node->outputs.count - 1);
}

sk_imported sk_imported_node(sk_importer *importer, sk_node *node) {
    sk_imported imported = {.node = node};
    for (size_t i = 0; i < node->outputs.count; i++)
        SK_PUSH(importer->arena, imported.columns, sk_output_reference(importer->arena, node, i));
    return imported;
}

static bool is_column(const sk_expression *expression, sk_column_id id) {
    return expression->kind == SK_EXPRESSION_COLUMN && expression->column == id;
}

sk_node *sk_exact_node(sk_importer *importer, sk_imported imported) {
    bool exact = imported.columns.count == imported.node->outputs.count;
    for (size_t i = 0; exact && i < imported.columns.count; i++)
        exact = is_column(imported.columns.items[i], imported.node->outputs.items[i].id);
    if (exact)
        return imported.node;

    sk_node *project = sk_node_create(importer->arena, SK_NODE_PROJECT, imported.node, NULL);
    project->outputs = (sk_attributes){0};
    project->expressions = SK_CLONE(importer->arena, imported.columns);
    SK_EACH (expression, project->expressions) {
        bool keeps_id = (*expression)->kind == SK_EXPRESSION_COLUMN;
        SK_EACH (output, project->outputs)
            keeps_id &= !is_column(*expression, output->id);
        if (keeps_id)
            SK_PUSH(importer->arena, project->outputs,
                    (sk_attribute){(*expression)->column, (*expression)->type});
        else
            sk_add_output(importer, project, (*expression)->type);
    }
    return project;
}

sk_imported sk_distinct_rows(sk_importer *importer, sk_node *input, sk_expressions keys) {
    if (keys.count == 0)
        return sk_refuse_operator(importer, "DISTINCT has no keys");
    sk_node *aggregate = sk_node_create(importer->arena, SK_NODE_AGGREGATE, input, NULL);
    aggregate->outputs = (sk_attributes){0};
    aggregate->groups = SK_CLONE(importer->arena, keys);
    SK_EACH (key, keys)
        sk_add_output(importer, aggregate, (*key)->type);
    return sk_imported_node(importer, aggregate);
}

void sk_index_columns(sk_importer *importer, const json_t *json, const char *field, sk_expressions columns,
                      size_t first, size_t count) {
    if (count == 0)
        return;
    sk_indexed_columns indexed = {sk_json_number(json, field), {columns.items + first, count, count}};
    SK_PUSH(importer->arena, importer->indexed, indexed);
}
