#include "skein/table.h"

#include "skein/names.h"

#include <strings.h>

const sk_table *sk_cluster_table_in(const sk_cluster *cluster, const char *schema, const char *name) {
    SK_EACH (table, cluster->tables)
        if (strcasecmp(table->name, name) == 0 && sk_same_schema(table->schema, schema))
            return table;
    return NULL;
}

const sk_table *sk_cluster_table(const sk_cluster *cluster, const char *name) {
    return sk_cluster_table_in(cluster, NULL, name);
}

const sk_view *sk_find_view(sk_views views, const char *schema, const char *name) {
    SK_EACH (view, views)
        if (strcasecmp(view->name, name) == 0 && sk_same_schema(view->schema, schema))
            return view;
    return NULL;
}

sk_split_list sk_table_splits(const sk_cluster *cluster, const sk_table *table, const sk_split_filter *filter,
                              sk_arena *arena) {
    return table->list_splits != NULL ? table->list_splits(cluster, table, filter, arena) : table->splits;
}

sk_columns sk_columns_copy(sk_arena *arena, sk_columns columns) {
    sk_columns copy = {0};
    SK_EACH (column, columns)
        SK_PUSH(arena, copy,
                (sk_column){sk_arena_text(arena, column->name), sk_arena_text(arena, column->type)});
    return copy;
}
