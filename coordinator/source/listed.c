#include "coordinator/source/listed.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROGRESS_FILES = 4096
};

sk_listed_table *sk_listed_find(const sk_listed_tables *tables, const char *source, const char *schema,
                                const char *name) {
    char *key = sk_name_key(source, schema, name);
    const void *table = sk_map_get(tables->open, key);
    free(key);
    return (sk_listed_table *)table;
}

const sk_table_version *sk_listed_version(const sk_listed_tables *tables, const char *source,
                                          const char *schema, const char *name) {
    const sk_listed_table *table = sk_listed_find(tables, source, schema, name);
    return table ? table->working : sk_state_table(sk_catalog_head(tables->catalog), source, schema, name);
}

sk_map sk_listed_versions(const sk_listed_tables *tables, const char *source) {
    sk_map versions = {0};
    SK_MAP_EACH(sk_table_version, version, sk_catalog_head(tables->catalog)->tables)
    if (strcmp(version->definition->source, source) == 0)
        sk_map_put(&versions, sk_item_retain(version));
    SK_MAP_EACH(sk_listed_table, table, tables->open)
    if (strcmp(table->working->definition->source, source) == 0)
        sk_map_put(&versions, sk_version_edit(table->working));
    return versions;
}

static void destroy_table(void *item) {
    sk_listed_table *table = item;
    sk_item_release(table->working);
    sk_item_release(table->interim);
    json_decref(table->doubted);
    json_decref(table->cursors);
    json_decref(table->asked);
    json_decref(table->busy);
    free((char *)table->item.key);
    sk_arena_destroy(table->arena);
}

sk_listed_table *sk_listed_open(sk_listed_tables *tables, const char *source, const char *schema,
                                const char *name) {
    sk_listed_table *table = sk_listed_find(tables, source, schema, name);
    if (table)
        return table;
    const sk_table_version *published = sk_listed_version(tables, source, schema, name);
    sk_table_definition definition = {.source = source,
                                      .schema = schema,
                                      .name = name,
                                      .placement =
                                          sk_placement_of(sk_catalog_placements(tables->catalog), name)};
    sk_arena *arena = sk_arena_create();
    table = SK_NEW(arena, sk_listed_table);
    *table = (sk_listed_table){{1, sk_name_key(source, schema, name), destroy_table},
                               arena,
                               published ? sk_version_edit(published) : sk_version_create(0, &definition),
                               .urgent = !published,
                               .doubted = json_object(),
                               .cursors = json_object(),
                               .asked = json_object(),
                               .busy = json_object()};
    sk_map_put(&tables->open, table);
    return table;
}

static void drop_interim(sk_listed_table *table) {
    sk_item_release(table->interim);
    table->interim = NULL;
}

static void set_working_file(sk_listed_table *table, const char *name, const sk_file *file) {
    sk_verdict_kind verdict =
        file ? sk_file_judge(file, table->working->definition->placement).kind : SK_VERDICT_READY;
    if (verdict == SK_VERDICT_UNREADABLE || verdict == SK_VERDICT_DIFFERENT ||
        verdict == SK_VERDICT_READ_DIFFERENTLY)
        json_object_set_new_nocheck(table->doubted, name, json_true());
    table->changed = true;
    sk_version_set_file(table->working, name, file);
}

void sk_listed_set_file(sk_listed_table *table, const char *name, const sk_file *file) {
    if (table->interim && sk_map_get(table->interim->troubled, name))
        drop_interim(table);
    json_object_clear(table->cursors);
    set_working_file(table, name, file);
}

void sk_listed_complete_file(sk_listed_table *table, const sk_file *file) {
    if (table->interim && sk_map_get(table->interim->troubled, file->item.key))
        sk_version_set_file(table->interim, file->item.key, sk_item_retain(file));
    set_working_file(table, file->item.key, file);
}

void sk_listed_hold_worker(sk_listed_table *table, uint32_t worker) {
    sk_numbers_add(table->arena, &table->joining, worker);
    drop_interim(table);
}

static void show(const sk_listed_tables *tables, const sk_table_version *version) {
    sk_catalog_state *head = sk_catalog_head(tables->catalog);
    if (version->files.count == 0)
        sk_state_remove_table(head, version->id);
    else
        sk_state_put_table(head, sk_version_edit(version));
}

void sk_listed_publish(sk_listed_tables *tables, sk_listed_table *table, bool waiting) {
    if (table->changed && (!waiting || table->urgent)) {
        show(tables, table->working);
        drop_interim(table);
        table->shown_troubled = table->working->troubled.count;
        table->changed = false;
    } else if (table->interim && table->interim->troubled.count == 0) {
        show(tables, table->interim);
        drop_interim(table);
        table->shown_troubled = 0;
        table->joining.count = 0;
    } else if (table->interim && table->interim->troubled.count + PROGRESS_FILES <= table->shown_troubled) {
        /* No query can read either. But a restart keeps this progress, and the bare listing's memory is
         * freed. */
        show(tables, table->interim);
        table->shown_troubled = table->interim->troubled.count;
    }
    table->urgent = false;
    if (!waiting)
        sk_map_remove(&tables->open, table->item.key);
    else if (!table->interim && table->working->troubled.count > 0)
        table->interim = sk_version_edit(table->working);
}
