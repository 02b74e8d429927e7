#include "coordinator/write/copy_batch.h"

#include "coordinator/write/workspace.h"

#include <stdlib.h>
#include <string.h>

static const char *make_locator(sk_arena *arena, const sk_copy_layout *layout, sk_copy_rows rows) {
    json_t *columns = json_array();
    SK_EACH (position, layout->columns) {
        const sk_design_column *column = &layout->table->columns.items[*position];
        json_array_append_new(
            columns, json_pack("{ss sb sb sb}", "name", column->name, "required", column->not_null,
                               "force_null", sk_numbers_contain(layout->force_null, *position),
                               "force_not_null", sk_numbers_contain(layout->force_not_null, *position)));
    }
    json_t *head = json_pack(
        "{ss ss ss s{ss sI sb ss ss ss ss so}}", "source", "copy", "name", "stdin", "shape", "stdin",
        "detail", "table", layout->table->name, "line", (json_int_t)rows.first_line, "csv", layout->csv,
        "delimiter", (char[]){layout->delimiter, '\0'}, "quote", (char[]){layout->quote, '\0'}, "escape",
        (char[]){layout->escape, '\0'}, "null", layout->null, "columns", columns);
    size_t size = json_dumpb(head, NULL, 0, JSON_COMPACT);
    char *locator = sk_arena_allocate(arena, size + 1 + rows.text.size + 1);
    json_dumpb(head, locator, size, JSON_COMPACT);
    json_decref(head);
    locator[size] = '\n';
    if (rows.text.size > 0)
        memcpy(locator + size + 1, rows.text.data, rows.text.size);
    return locator;
}

/* The worker is chosen only when the query is planned, so a query that starts again finds one that is up. */
static sk_split_list list_splits(const sk_cluster *cluster, const sk_table *table,
                                 const sk_split_filter *filter, sk_arena *arena) {
    (void)filter;
    sk_numbers usable = {0};
    for (uint32_t worker = 0; worker < cluster->workers.count; worker++)
        if (cluster->workers.items[worker].usable)
            SK_PUSH(arena, usable, worker);
    sk_split_list splits = SK_CLONE(arena, table->splits);
    if (usable.count > 0)
        SK_PUSH(arena, splits.items[0].workers, usable.items[splits.items[0].first % usable.count]);
    splits.items[0].first = 0;
    return splits;
}

static void destroy_arena(void *arena) {
    sk_arena_destroy(arena);
}

const sk_cluster *sk_copy_batch_snapshot(const sk_cluster *parent, const sk_copy_layout *layout,
                                         sk_copy_rows rows, size_t turn) {
    sk_arena *arena = sk_arena_create();
    sk_table table = {.name = SK_WORK_INPUT,
                      .schema = SK_SCHEMA_WORK,
                      .list_splits = list_splits,
                      .split_count = 1,
                      .bytes = rows.text.size,
                      .rows = rows.rows};
    SK_EACH (position, layout->columns) {
        const sk_design_column *column = &layout->table->columns.items[*position];
        SK_PUSH(arena, table.columns, (sk_column){sk_arena_text(arena, column->name), column->type->sql});
    }
    /* `first` holds the turn until the split is listed. */
    SK_PUSH(arena, table.splits,
            (sk_split){"stdin", make_locator(arena, layout, rows), turn, 1, rows.rows, rows.text.size});
    return sk_snapshot_extend(parent, &table, 1, destroy_arena, arena);
}
