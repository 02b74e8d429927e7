#include "worker/execution/sql.h"

bool sk_sql_fragment(sk_sources *sources, const sk_task *task, sk_buffer *sql, sk_error *error) {
    if (task->parts.count != task->relations.count + 1)
        return sk_fail(error, SK_STATE_PROTOCOL, "a task has %zu parts of SQL around %zu relations",
                       task->parts.count, task->relations.count);
    for (size_t i = 0; i < task->relations.count; i++) {
        const sk_relation *relation = &task->relations.items[i];
        sk_buffer_add_text(sql, task->parts.items[i]);
        if (relation->kind != SK_RELATION_SCAN)
            sk_buffer_format(sql, "skein_input(%zu)", i);
        else if (!sk_sources_scan(sources, task->query, relation, sql, error))
            return false;
    }
    sk_buffer_add_text(sql, task->parts.items[task->relations.count]);
    return true;
}

static void add_values(const sk_output *output, sk_buffer *sql) {
    const char *separator = "";
    for (uint32_t route = 0; route < output->routes; route++, separator = ", ")
        sk_buffer_format(sql, "%sCAST(r%u AS UBIGINT)", separator, route);
    for (size_t column = 0; column < output->columns.count; column++, separator = ", ")
        sk_buffer_format(sql, "%sCAST(c%zu AS %s)", separator, column, output->columns.items[column].type);
    if (*separator == '\0')
        sk_buffer_add_text(sql, "true");
}

static void add_from(const sk_output *output, const char *select, sk_buffer *sql) {
    sk_buffer_format(sql, " FROM (%s\n) AS fragment", select);
    const char *separator = "(";
    for (uint32_t route = 0; route < output->routes; route++, separator = ", ")
        sk_buffer_format(sql, "%sr%u", separator, route);
    for (size_t column = 0; column < output->columns.count; column++, separator = ", ")
        sk_buffer_format(sql, "%sc%zu", separator, column);
    if (*separator == ',')
        sk_buffer_add_text(sql, ")");
}

void sk_sql_typed(const sk_output *output, const char *select, sk_buffer *sql) {
    sk_buffer_add_text(sql, "SELECT ");
    add_values(output, sql);
    add_from(output, select, sql);
}

/* Inside an aggregate the sink stays on top. In a WHERE clause DuckDB would push it below joins. */
void sk_sql_sunk(const sk_output *output, const char *select, sk_buffer *sql) {
    sk_buffer_add_text(sql, "SELECT count(skein_sink(");
    add_values(output, sql);
    sk_buffer_add_text(sql, "))");
    add_from(output, select, sql);
}

void sk_sql_table_view(const sk_task *task, size_t relation, sk_buffer *sql) {
    const sk_relation *table = &task->relations.items[relation];
    sk_buffer_add_text(sql, "CREATE OR REPLACE VIEW ");
    sk_buffer_add_identifier(sql, table->table != NULL ? table->table : "");
    sk_buffer_format(sql, " AS SELECT %s FROM skein_input(%zu)",
                     table->detail != NULL && table->detail[0] != '\0' ? table->detail : "*", relation);
}
