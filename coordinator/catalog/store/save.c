/* Writes the delta between two states as the rows of records.h. */
#include "coordinator/catalog/store/records.h"

#include "skein/fault.h"

#include <stdlib.h>

typedef struct {
    sk_state_store *store;
    sk_error *error;
    bool ok;
    const char *table; /* the key of the one whose files are being written */
} saver;

static const char *key_of(const void *before, const void *after) {
    return ((const sk_item *)(after ? after : before))->key;
}

static void write_text(saver *self, const char *kind, const char *key, const char *value) {
    char *whole = self->table ? sk_format("%s/%s", self->table, key) : NULL;
    self->ok = self->ok &&
               self->store->write(self->store, (sk_state_row){kind, whole ? whole : key, value}, self->error);
    free(whole);
}

/* Takes over the value. It is NULL for a row that `stays` only if some text in it was not UTF-8. */
static void write_row(saver *self, const char *kind, const char *key, bool stays, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    if (stays && !text && self->ok)
        self->ok = sk_fail(self->error, SK_STATE_DATA, "the name and the text of a %s must be UTF-8", kind);
    write_text(self, kind, key, text);
    free(text);
    json_decref(value);
}

/* Takes over both, and gives NULL if either is. */
static json_t *append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *print_holders(const sk_copy *copy, sk_holder_state state) {
    json_t *ids = sk_copy_first_holder(copy, state) ? json_array() : NULL;
    SK_EACH (holder, copy->holders)
        if (holder->state == state)
            ids = append(ids, json_integer(holder->worker));
    return ids;
}

static json_t *print_file(const sk_file *file) {
    json_t *copies = json_array();
    SK_EACH (copy, file->copies)
        copies = append(copies,
                        json_pack("{ss ss* ss* ss* sI so* so* so* so*}", "stamp", copy->stamp, "identity",
                                  copy->identity, "reading", copy->reading, "digest", copy->digest, "size",
                                  (json_int_t)copy->size, "holders", print_holders(copy, SK_HOLDER_PRESENT),
                                  "missing", print_holders(copy, SK_HOLDER_MISSING), "accepted",
                                  print_holders(copy, SK_HOLDER_ACCEPTED), "description",
                                  copy->description ? sk_description_print(copy->description) : NULL));
    return json_pack("{ss so}", "kind", sk_file_kind_names[file->kind], "copies", copies);
}

static void save_file(void *context, const void *before, const void *after) {
    write_row(context, "file", key_of(before, after), after, after ? print_file(after) : NULL);
}

static void save_shape(void *context, const void *before, const void *after) {
    const sk_shape_files *group = after;
    if (!before || !after)
        write_text(context, "shape", key_of(before, after), group ? group->shape->columns : NULL);
}

static json_t *print_definition(const sk_table_definition *table) {
    json_t *columns = json_array();
    SK_EACH (column, table->columns)
        columns =
            append(columns, json_pack("{ss ss ss* ss*}", "name", column->name, "type", column->type->sql,
                                      "stored_name", column->stored_name, "fill", column->fill));
    return json_pack("{ss ss ss so ss*}", "source", table->source, "schema", table->schema, "name",
                     table->name, "columns", columns, "properties", table->properties);
}

static void save_table(void *context, const void *old, const void *new) {
    static const sk_table_version nothing;
    saver *self = context;
    const sk_table_version *before = old ? old : &nothing;
    const sk_table_version *after = new ? new : &nothing;
    if (before->definition != after->definition)
        write_row(self, "table", key_of(old, new), new, new ? print_definition(after->definition) : NULL);
    self->table = key_of(old, new);
    sk_map_compare(before->shapes, after->shapes, save_shape, self);
    sk_map_compare(before->files, after->files, save_file, self);
    self->table = NULL;
}

static json_t *print_worker(const sk_worker_record *worker) {
    return json_pack("{sI ss ss* ss* so sb sb sb sb}", "id", (json_int_t)worker->id, "address",
                     worker->address, "folder", worker->folder, "volume", worker->volume, "mounts",
                     sk_mounts_print(worker->mounts), "draining", worker->draining, "lacks_files",
                     worker->lacks_files, "displaced", worker->displaced, "awaited", worker->awaited);
}

static void save_worker(void *context, const void *before, const void *after) {
    write_row(context, "worker", key_of(before, after), after, after ? print_worker(after) : NULL);
}

static json_t *print_object(const sk_catalog_object *object) {
    json_t *reads = json_array();
    SK_EACH (read, object->reads)
        reads = append(reads, json_string(*read));
    return json_pack("{ss ss ss ss* so ss*}", "kind", object->kind, "schema", object->schema, "name",
                     object->name, "sql", object->sql, "reads", reads, "properties", object->properties);
}

static void save_object(void *context, const void *before, const void *after) {
    write_row(context, "object", key_of(before, after), after, after ? print_object(after) : NULL);
}

static void save_epoch(void *context, const void *before, const void *after) {
    const sk_epoch *epoch = after;
    write_row(
        context, "epoch", key_of(before, after), after,
        epoch ? json_pack("{sI sI}", "begun", (json_int_t)epoch->begun, "settled", (json_int_t)epoch->settled)
              : NULL);
}

bool sk_records_save(sk_state_store *store, const sk_records_head *head, const sk_catalog_state *before,
                     const sk_catalog_state *after, sk_error *error) {
    saver self = {store, error, store->begin(store, error)};
    write_row(&self, "head", "", true,
              json_pack("{si ss sI sI}", "version", SK_RECORDS_VERSION, "owner", head->owner, "epoch",
                        (json_int_t)head->epoch, "commit", (json_int_t)head->commit));
    sk_map_compare(before->epochs, after->epochs, save_epoch, &self);
    sk_map_compare(before->workers, after->workers, save_worker, &self);
    sk_map_compare(before->objects, after->objects, save_object, &self);
    sk_map_compare(before->tables, after->tables, save_table, &self);
    if (self.ok && sk_fault("store.commit"))
        self.ok = sk_fail(error, SK_STATE_IO, "injected fault before the store's commit");
    return sk_state_store_end(store, self.ok, error);
}
