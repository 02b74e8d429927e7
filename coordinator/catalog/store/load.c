/* Reads the rows of records.h. Starting without one that is damaged would give short answers, so any is
 * fatal. */
#include "coordinator/catalog/store/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TABLE_KEY_LENGTH = 16
};

typedef struct loader loader;
/* False if the row makes no sense. */
typedef bool (*row_parser)(loader *self, const char *key, json_t *value);

struct loader {
    sk_state_store *store;
    sk_placement_rules placements;
    sk_records_head *head;
    sk_catalog_state *state;
    uint64_t version;
    sk_map tables; /* the loader's alone until the last row is read */
    sk_map shapes;

    row_parser parse;
    sk_arena *arena; /* for the row at hand */
};

static bool parse_head(loader *self, const char *key, json_t *value) {
    (void)key;
    const char *owner = sk_member_text(value, "owner");
    self->version = sk_member_count(value, "version");
    *self->head = (sk_records_head){.epoch = sk_member_count(value, "epoch"),
                                    .commit = sk_member_count(value, "commit")};
    snprintf(self->head->owner, sizeof self->head->owner, "%s", owner ? owner : "");
    return self->version != SK_RECORDS_VERSION || *self->head->owner;
}

static bool parse_epoch(loader *self, const char *key, json_t *value) {
    sk_state_put_epoch(self->state, key, sk_member_count(value, "begun"), sk_member_count(value, "settled"));
    return true;
}

static bool parse_worker(loader *self, const char *key, json_t *value) {
    sk_worker_record worker = {.item.key = key,
                               .id = (uint32_t)sk_member_count(value, "id"),
                               .address = sk_member_text(value, "address"),
                               .folder = sk_member_text(value, "folder"),
                               .volume = sk_member_text(value, "volume"),
                               .mounts = sk_mounts_parse(self->arena, json_object_get(value, "mounts")),
                               .draining = sk_member_flag(value, "draining"),
                               .lacks_files = sk_member_flag(value, "lacks_files"),
                               .displaced = sk_member_flag(value, "displaced"),
                               .awaited = sk_member_flag(value, "awaited")};
    sk_workers_put(&self->state->workers, &worker);
    return worker.id != SK_ANY_WORKER && worker.address;
}

static bool parse_object(loader *self, const char *key, json_t *value) {
    (void)key;
    sk_catalog_object object = {.kind = sk_member_text(value, "kind"),
                                .schema = sk_member_text(value, "schema"),
                                .name = sk_member_text(value, "name"),
                                .sql = sk_member_text(value, "sql"),
                                .properties = sk_member_text(value, "properties")};
    size_t index;
    const json_t *read;
    json_array_foreach (json_object_get(value, "reads"), index, read)
        if (json_is_string(read))
            SK_PUSH(self->arena, object.reads, json_string_value(read));
    if (!object.kind || !object.name)
        return false;
    sk_state_put_object(self->state, &object);
    return true;
}

static bool parse_table(loader *self, const char *key, json_t *value) {
    sk_table_definition table = {.source = sk_member_text(value, "source"),
                                 .schema = sk_member_text(value, "schema"),
                                 .name = sk_member_text(value, "name"),
                                 .properties = sk_member_text(value, "properties")};
    sk_error ignored;
    if (!table.source || !table.name ||
        !sk_column_definitions_parse(self->arena, json_object_get(value, "columns"), &table.columns,
                                     &ignored))
        return false;
    table.placement = sk_placement_of(self->placements, table.name);
    sk_map_put(&self->tables, sk_version_create(strtoull(key, NULL, 16), &table));
    return true;
}

static bool parse_shape(loader *self, const char *key, json_t *value) {
    (void)key;
    const sk_shared_shape *shape = sk_shared_shape_create(value);
    sk_map_put(&self->shapes, shape);
    return json_is_array(value);
}

static void parse_holders(loader *self, sk_file *draft, const sk_copy *copy, const json_t *ids,
                          sk_holder_state state) {
    size_t index;
    const json_t *id;
    json_array_foreach (ids, index, id)
        sk_file_add_holder(self->arena, draft, copy, (sk_holder){(uint32_t)json_integer_value(id), state});
}

static bool parse_copy(loader *self, sk_file *draft, const json_t *value) {
    sk_error ignored;
    const json_t *part = json_object_get(value, "description");
    sk_copy copy = {sk_member_text(value, "stamp"), sk_member_text(value, "identity"),
                    sk_member_text(value, "reading"), sk_member_text(value, "digest"),
                    sk_member_count(value, "size")};
    if (!copy.stamp)
        return false;
    copy.description = part ? sk_description_parse(part, &self->shapes, &ignored) : NULL;
    SK_PUSH(self->arena, draft->copies, copy);
    parse_holders(self, draft, &copy, json_object_get(value, "holders"), SK_HOLDER_PRESENT);
    parse_holders(self, draft, &copy, json_object_get(value, "missing"), SK_HOLDER_MISSING);
    parse_holders(self, draft, &copy, json_object_get(value, "accepted"), SK_HOLDER_ACCEPTED);
    return copy.description || (!part && draft->kind == SK_FILE_PLAIN);
}

static bool parse_file(loader *self, const char *key, json_t *value) {
    sk_file_kind kind;
    if (strlen(key) <= TABLE_KEY_LENGTH || !sk_file_kind_parse(sk_member_text(value, "kind"), &kind))
        return false;
    sk_table_version *table = sk_map_own(&self->tables, sk_arena_text_n(self->arena, key, TABLE_KEY_LENGTH));
    sk_file draft = sk_file_draft_new(key + TABLE_KEY_LENGTH + 1, kind);
    const json_t *copies = json_object_get(value, "copies");
    bool ok = table && json_array_size(copies) > 0;
    for (size_t i = 0; ok && i < json_array_size(copies); i++)
        ok = parse_copy(self, &draft, json_array_get(copies, i));
    if (ok)
        sk_version_set_file(table, draft.item.key, sk_file_create(&draft));
    SK_EACH (copy, draft.copies)
        sk_item_release(copy->description);
    return ok;
}

static bool load_row(void *context, sk_state_row row, sk_error *error) {
    loader *self = context;
    json_t *value = json_loads(row.value, 0, NULL);
    self->arena = sk_arena_create();
    bool ok = value && self->parse(self, row.key, value);
    sk_arena_destroy(self->arena);
    json_decref(value);
    if (ok)
        return true;
    sk_fail(error, SK_STATE_CORRUPT, "%s is damaged: the %s \"%s\" cannot be read", self->store->name,
            row.kind, row.key);
    return sk_hint(error, "Restore the state folder from a backup.");
}

static bool load_kind(loader *self, const char *kind, row_parser parse, sk_error *error) {
    self->parse = parse;
    return self->store->read(self->store, kind, load_row, self, error);
}

bool sk_records_load(sk_state_store *store, sk_placement_rules placements, sk_records_head *head,
                     sk_catalog_state *state, sk_error *error) {
    loader self = {store, placements, head, state, SK_RECORDS_VERSION};
    bool ok = load_kind(&self, "head", parse_head, error);
    if (ok && self.version != SK_RECORDS_VERSION)
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "%s has format version %" PRIu64 ", and this Skein reads version %d", store->name,
                       self.version, SK_RECORDS_VERSION);
    ok = ok && load_kind(&self, "epoch", parse_epoch, error) &&
         load_kind(&self, "worker", parse_worker, error) && load_kind(&self, "object", parse_object, error) &&
         load_kind(&self, "table", parse_table, error) && load_kind(&self, "shape", parse_shape, error) &&
         load_kind(&self, "file", parse_file, error);
    SK_MAP_EACH(sk_table_version, table, self.tables)
    sk_state_put_table(state, sk_version_edit(table));
    sk_map_clear(&self.tables);
    sk_map_clear(&self.shapes);
    return ok;
}
