#include "coordinator/write/workspace.h"

#include <string.h>

static sk_table_definition work_definition(sk_arena *arena, const sk_design *design, const char *name,
                                           bool identity) {
    sk_table_definition definition = sk_design_definition(arena, design);
    definition.schema = SK_SCHEMA_WORK;
    definition.name = name;
    if (identity) {
        SK_PUSH(arena, definition.columns,
                (sk_column_definition){SK_COLUMN_FILE, sk_type_plain(SK_KIND_BIGINT)});
        SK_PUSH(arena, definition.columns,
                (sk_column_definition){SK_COLUMN_ROW, sk_type_plain(SK_KIND_BIGINT)});
    }
    return definition;
}

sk_table_version *sk_work_table(const sk_design *design, const char *name, bool identity) {
    sk_arena *arena = sk_arena_create();
    sk_table_definition definition = work_definition(arena, design, name, identity);
    sk_table_version *work = sk_version_create(0, &definition);
    sk_arena_destroy(arena);
    return work;
}

sk_table_version *sk_work_table_over(const sk_table_version *table, const char *name, bool identity) {
    sk_arena *arena = sk_arena_create();
    sk_design design = sk_design_read(arena, table->definition);
    sk_table_version *work = sk_work_table(&design, name, identity);
    sk_version_share_files(work, table);
    sk_arena_destroy(arena);
    return work;
}

void sk_work_table_add(sk_table_version *work, const sk_file *file) {
    sk_version_set_file(work, file->item.key, sk_item_retain(file));
}

const sk_cluster *sk_work_snapshot(const sk_cluster *parent, sk_table_version *const *tables, size_t count) {
    sk_catalog_state state = sk_state_copy(sk_snapshot_state(parent));
    for (size_t i = 0; i < count; i++)
        sk_state_put_table(&state, tables[i]);
    const sk_cluster *snapshot = sk_snapshot_of_state(parent, &state);
    sk_state_clear(&state);
    return snapshot;
}

bool sk_add_written_files(sk_transaction *transaction, sk_table_version *version, sk_texts written,
                          sk_error *error) {
    for (size_t i = 0; i + 1 < written.count; i += 2)
        if (!sk_transaction_add_files(transaction, version, written.items[i], written.items[i + 1], error))
            return false;
    return true;
}

bool sk_replace_files(sk_transaction *transaction, uint64_t table, sk_texts removed, sk_texts written,
                      sk_error *error) {
    sk_catalog_state *state = sk_transaction_state(transaction);
    sk_table_version *version = sk_version_edit(sk_state_table_by_id(state, table));
    SK_EACH (name, removed)
        sk_version_set_file(version, *name, NULL);
    size_t kept = version->files.count;
    bool ok = sk_add_written_files(transaction, version, written, error);
    if (ok && (removed.count > 0 || version->files.count > kept))
        sk_state_put_table(state, version);
    else
        sk_item_release(version);
    return ok;
}

uint64_t sk_file_rows(const sk_file *file) {
    const sk_description *description = file->copies.items[0].description;
    uint64_t rows = 0;
    for (uint32_t i = 0; i < description->range_count; i++)
        rows += description->ranges[i].rows;
    return rows;
}

sk_written_facts sk_written_facts_of(sk_arena *arena, const sk_file *file) {
    json_t *part = json_loads(file->copies.items[0].description->opaque, 0, NULL);
    uint32_t copies = (uint32_t)sk_member_count(part, "copies");
    sk_written_facts facts = {
        sk_arena_text(arena, sk_member_text(part, "checksum")),
        json_object_get(part, "bucket") != NULL ? (int64_t)sk_member_count(part, "bucket") : -1,
        copies > 0 ? copies : SK_DEFAULT_COPIES};
    json_decref(part);
    return facts;
}
