#include "coordinator/write/sql.h"

#include <string.h>

void sk_add_run(sk_buffer *sql, sk_tokens run) {
    for (const sk_token *token = run.next; token != run.end && sql->size <= SK_LONGEST_QUERY; token++) {
        if (token != run.next)
            sk_buffer_add(sql, run.text + token[-1].end, token->start - token[-1].end);
        if (token->replacement != NULL)
            sk_buffer_add_text(sql, token->replacement);
        else
            sk_buffer_add(sql, run.text + token->start, token->end - token->start);
    }
}

void sk_add_default(sk_buffer *sql, const sk_design_column *column) {
    sk_buffer_format(sql, "(%s)::%s", column->default_sql != NULL ? column->default_sql : "NULL",
                     column->type->sql);
}

void sk_add_value(sk_buffer *sql, sk_tokens value, const sk_design_column *column) {
    if (sql->size > SK_LONGEST_QUERY)
        return;
    if (value.next + 1 == value.end && sk_peek(value, "default")) {
        sk_add_default(sql, column);
        return;
    }
    sk_buffer_add_text(sql, "(");
    sk_add_run(sql, value);
    /* A parameter takes the type that its cast names, and clients know these columns as text. */
    sk_buffer_format(sql, ")::%s", strcmp(column->type->sql, "VARCHAR") == 0 ? "TEXT" : column->type->sql);
}

void sk_add_column_names(sk_buffer *sql, const sk_design *design) {
    SK_EACH (column, design->columns) {
        sk_buffer_add_text(sql, column == design->columns.items ? "" : ", ");
        sk_buffer_add_identifier(sql, column->name);
    }
}

const char *sk_table_query(sk_arena *arena, sk_qualified_name table, sk_texts columns) {
    const char *const parts[] = {table.database, table.schema, table.name};
    sk_buffer sql = {0};
    SK_EACH (column, columns) {
        sk_buffer_add_text(&sql, sql.size == 0 ? "SELECT " : ", ");
        sk_buffer_add_identifier(&sql, *column);
    }
    for (size_t i = 0; i < SK_COUNT(parts); i++) {
        if (parts[i] == NULL)
            continue;
        sk_buffer_add_text(&sql, i == 0 || parts[i - 1] == NULL ? " FROM " : ".");
        sk_buffer_add_identifier(&sql, parts[i]);
    }
    return sk_buffer_finish(&sql, arena);
}

const char *sk_finish_sql(sk_arena *arena, sk_buffer *sql, sk_tokens with, sk_error *error) {
    const char *query = sk_buffer_finish(sql, arena);
    if (with.text != NULL) {
        sk_add_run(sql, with);
        sk_buffer_format(sql, " SELECT * FROM (%s)", query);
        query = sk_buffer_finish(sql, arena);
    }
    if (strlen(query) <= SK_LONGEST_QUERY)
        return query;
    sk_fail(error, SK_STATE_LIMIT,
            "the statement, with its parameters and its columns' types, is over %d MB long",
            SK_LONGEST_QUERY >> 20);
    sk_hint(error, "Send fewer rows at a time, or use COPY FROM STDIN.");
    return NULL;
}
