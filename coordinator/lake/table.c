#include "coordinator/lake/table.h"

#include "common/lake/lake.h"
#include "coordinator/lake/rest/listed.h"
#include "skein/names.h"
#include "skein/report.h"

#include <pthread.h>
#include <string.h>

enum {
    /* A range that does not end with a row group costs reading that group twice, so they are not made small.
     */
    SPLIT_ROWS = 250000,
    MOST_SPLITS_A_FILE = 256
};

typedef struct {
    sk_arena *arena;
    const char *label;
    bool anywhere;
    sk_numbers holders;   /* by id, since a query that starts again may have another list of workers */
    sk_rest_source *rest; /* if its credentials are vended, and so have to be renewed */
    sk_rest_name name;
    pthread_mutex_t lock; /* a planning that was abandoned may overlap the next */
    sk_lake_snapshot *snapshot;
} open_table;

static bool fail_table(const open_table *table, sk_error *error) {
    sk_error cause = *error;
    sk_fail(error, cause.sqlstate, "table \"%s\" cannot be read: %s", table->label, cause.message);
    return sk_hint(error, "%s", cause.hint);
}

/* ---- Splits ---- */

static sk_lake_filter read_filter(sk_arena *arena, sk_lake_fields columns,
                                  const sk_scan_condition *condition) {
    sk_lake_filter filter = {.any = condition->any};
    SK_EACH (part, condition->parts)
        SK_PUSH(arena, filter.parts, read_filter(arena, columns, part));
    const char *operation = condition->operation, *literal = condition->literal;
    if (!operation)
        return filter;
    const sk_lake_field *column = &columns.items[condition->column];
    if (!literal) {
        bool null = strcmp(operation, "is null") == 0;
        filter.test = (sk_lake_test){column, .null = null, !null, !null, !null};
        return filter;
    }
    filter.test = (sk_lake_test){
        column,
        sk_lake_value_parse(arena, column->type, (sk_bytes){(const uint8_t *)literal, strlen(literal)}),
        .below = strchr(operation, '<'), .equal = strchr(operation, '='), .above = strchr(operation, '>')};
    return filter;
}

static void add_splits(sk_arena *arena, const sk_lake_file *file, sk_split split, sk_split_list *splits) {
    uint64_t count = SK_MIN(SK_MAX(file->rows / SPLIT_ROWS, 1), MOST_SPLITS_A_FILE);
    split.name = file->location;
    split.locator = file->locator;
    split.bounds = file->bounds;
    split.bytes = file->size / count;
    for (uint64_t i = 0; i < count; i++, split.first += split.length) {
        split.length = split.rows = (file->rows - split.first) / (count - i);
        SK_PUSH(arena, *splits, split);
    }
}

static sk_split_list list_splits(const sk_cluster *cluster, const sk_table *opened,
                                 const sk_split_filter *filter, sk_arena *arena) {
    open_table *table = opened->metadata;
    sk_lake_filter pruning =
        filter ? read_filter(arena, table->snapshot->columns, &filter->condition) : (sk_lake_filter){0};
    sk_lake_scan scan = {arena, &pruning};
    sk_error error;
    pthread_mutex_lock(&table->lock);
    bool ok = sk_lake_snapshot_list(table->snapshot, &scan, &error) || fail_table(table, &error);
    pthread_mutex_unlock(&table->lock);
    sk_split common = {.anywhere = table->anywhere, .detail = sk_json_dump(arena, scan.detail)};
    json_decref(scan.detail);
    for (uint32_t i = 0; i < cluster->workers.count; i++)
        if (table->anywhere || sk_numbers_contain(table->holders, cluster->workers.items[i].id))
            SK_PUSH(arena, common.workers, i);
    sk_split_list splits = {0};
    for (size_t i = 0; ok && i < scan.files.count; i++)
        add_splits(arena, &scan.files.items[i], common, &splits);
    if (!ok && filter)
        *filter->error = error;
    return splits;
}

/* ---- Opening ---- */

static sk_lake_snapshot *open_on_workers(const sk_lakes *lakes, const sk_cluster *cluster, open_table *table,
                                         const sk_split *entry, sk_lake_at at, sk_error *error) {
    sk_texts workers = {0};
    SK_EACH (index, entry->workers) {
        SK_PUSH(table->arena, table->holders, cluster->workers.items[*index].id);
        SK_PUSH(table->arena, workers, sk_arena_text(table->arena, cluster->workers.items[*index].name));
    }
    if (workers.count == 0) {
        sk_fail(error, SK_STATE_RESOURCES, "no worker holds it");
        return NULL;
    }
    sk_lake_storage storage = sk_remote_storage(lakes->reads, table->arena, workers);
    return sk_lake_open(lakes->cache, &storage, entry->name, at, error);
}

static sk_lake_snapshot *open_in_catalog(const sk_lakes *lakes, open_table *table, const json_t *detail,
                                         sk_lake_at at, sk_error *error) {
    if (!sk_rest_name_read(table->arena, detail, &table->name, error))
        return NULL;
    table->rest = lakes->source;
    sk_rest_source_use(table->rest, table->name, 1);
    return sk_rest_snapshot(lakes->cache, sk_rest_load(lakes->rest, table->name, error), at, error);
}

/* The catalog has one file for the table, with one split, which says where it is. */
static bool open_snapshot(const sk_lakes *lakes, const sk_cluster *cluster, const sk_table *listed,
                          open_table *table, sk_lake_at at, sk_error *error) {
    sk_split_list entries = sk_table_splits(cluster, listed, NULL, table->arena);
    if (entries.count != 1)
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "an Iceberg or a Delta table cannot also have other files or shards");
    json_t *locator = json_loads(entries.items->locator, 0, NULL);
    const json_t *detail = json_object_get(locator, "detail");
    table->anywhere = entries.items->anywhere;
    if (!table->anywhere)
        table->snapshot = open_on_workers(lakes, cluster, table, entries.items, at, error);
    else if (sk_member_text(detail, "url"))
        table->snapshot =
            sk_lake_open(lakes->cache, &sk_lake_store, sk_member_text(detail, "url"), at, error);
    else
        table->snapshot = open_in_catalog(lakes, table, detail, at, error);
    json_decref(locator);
    return table->snapshot != NULL;
}

bool sk_lake_table_open(const sk_lakes *lakes, const sk_cluster *cluster, const sk_table *listed,
                        sk_lake_at at, sk_table *opened, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    open_table *table = SK_NEW(arena, open_table);
    *table = (open_table){arena, sk_name_label(arena, listed->schema, listed->name)};
    pthread_mutex_init(&table->lock, NULL);
    *opened = (sk_table){.name = listed->name,
                         .schema = listed->schema,
                         .id = listed->id,
                         .list_splits = list_splits,
                         .lake = true,
                         .statistics = listed->statistics,
                         .metadata = table};
    if (!open_snapshot(lakes, cluster, listed, table, at, error))
        return fail_table(table, error);
    SK_EACH (column, table->snapshot->columns)
        SK_PUSH(arena, opened->columns, (sk_column){column->name, column->type->sql});
    opened->rows = table->snapshot->rows;
    return true;
}

void sk_lake_table_close(sk_table *opened) {
    open_table *table = opened->metadata;
    if (!table)
        return;
    if (table->rest)
        sk_rest_source_use(table->rest, table->name, -1);
    sk_lake_snapshot_destroy(table->snapshot);
    pthread_mutex_destroy(&table->lock);
    sk_arena_destroy(table->arena);
}
