/* What ANALYZE has found, as the rows of pg_stats. */
#include "coordinator/system/base.h"

#include "skein/statistics.h"

/* Appends an element to the text of one of PostgreSQL's arrays. */
static void add_element(sk_buffer *array, const char *text) {
    sk_buffer_add_text(array, array->size == 0 ? "{\"" : ",\"");
    for (const char *at = text; *at != '\0'; at++) {
        sk_buffer_add(array, "\\", *at == '"' || *at == '\\');
        sk_buffer_add(array, at, 1);
    }
    sk_buffer_add_text(array, "\"");
}

static void add_list(sk_system_rows *rows, sk_buffer *list, const char *end) {
    bool empty = list->size == 0;
    sk_buffer_add_text(list, end);
    const char *text = sk_buffer_finish(list, rows->arena);
    sk_system_add_text(rows, empty ? NULL : text);
}

static void add_column(sk_system_rows *rows, const sk_column_statistics *found) {
    sk_buffer keys = {0};
    sk_buffer shares = {0};
    sk_buffer bounds = {0};
    double distinct = sk_statistics_grow(found) ? -found->distinct / found->rows : found->distinct;
    sk_system_add_text(rows, sk_arena_format(rows->arena, "%g", found->nulls));
    sk_system_add_text(rows, found->width > 0 ? sk_arena_format(rows->arena, "%.0f", found->width) : NULL);
    sk_system_add_text(rows, sk_arena_format(rows->arena, "%g", distinct));
    SK_EACH (key, found->heavy) {
        add_element(&keys, key->text);
        sk_buffer_format(&shares, "%s%g", shares.size == 0 ? "[" : ", ", key->share);
    }
    if (found->least != NULL && found->greatest != NULL) {
        add_element(&bounds, found->least);
        add_element(&bounds, found->greatest);
    }
    add_list(rows, &keys, "}");
    add_list(rows, &shares, "]");
    add_list(rows, &bounds, "}");
}

static void fill_statistics(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (table, state->cluster->tables)
        SK_EACH (column, table->columns) {
            const sk_column_statistics *found = sk_statistics_read(rows->arena, table->statistics, *column);
            if (found == NULL || !sk_system_may_measure(state, table))
                continue;
            sk_system_add_text(rows, table->schema != NULL ? table->schema : "public");
            sk_system_add_text(rows, table->name);
            sk_system_add_text(rows, column->name);
            add_column(rows, found);
        }
}

const sk_base_table sk_statistics_tables[] = {
    {SK_CATALOG_SCHEMA ".base_statistics",
     "schemaname TEXT, tablename TEXT, attname TEXT, null_frac FLOAT, avg_width INT, n_distinct FLOAT, "
     "most_common_vals TEXT, most_common_freqs FLOAT[], histogram_bounds TEXT",
     fill_statistics},
    {0},
};
