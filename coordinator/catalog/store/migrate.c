#include "coordinator/catalog/store/migrate.h"

#include "skein/fault.h"
#include "skein/log.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_VERSION = 1
};

/* As a copy's reading: it is equal to no worker's, so the file is described again when its worker lists it.
 */
#define FIRST_READING "first release"

typedef struct {
    sk_arena *arena;
    sk_placement_rules placements;
    sk_catalog_state *state;
    sk_map shapes;
    json_t *written; /* by worker: the written files that it last reported */
} migration;

static bool fail_damaged(const char *path, const char *cause, sk_error *error) {
    return sk_fail(error, SK_STATE_CORRUPT, "%s is damaged: %s", path, cause);
}

static json_t *load_file(const char *path, sk_error *error) {
    json_error_t problem;
    json_t *content = json_load_file(path, 0, &problem);
    uint64_t version = sk_member_count(content, "version");
    if (sk_fault("migrate.read"))
        sk_fail(error, SK_STATE_IO, "injected fault while reading %s", path);
    else if (version == FIRST_VERSION)
        return content;
    else if (version)
        sk_fail(error, SK_STATE_UNSUPPORTED,
                "%s has format version %" PRIu64 ", and this Skein reads version %d", path, version,
                FIRST_VERSION);
    else
        fail_damaged(path, content ? "a field is missing" : problem.text, error);
    json_decref(content);
    return NULL;
}

/* ---- What workers last reported ---- */

static sk_table_version *edit_table(const migration *self, const char *name) {
    const sk_table_version *known = sk_state_table(self->state, SK_SOURCE_WORKERS, NULL, name);
    sk_table_definition table = {
        .source = SK_SOURCE_WORKERS, .name = name, .placement = sk_placement_of(self->placements, name)};
    return known ? sk_version_edit(known) : sk_version_create(0, &table);
}

static const sk_description *describe_part(migration *self, const json_t *report, const json_t *part,
                                           bool is_file) {
    sk_error ignored;
    json_t *whole = json_copy((json_t *)part);
    json_object_set(whole, "columns",
                    json_object_get(json_object_get(report, "shapes"), sk_member_text(part, "shape")));
    if (!is_file)
        json_object_set(whole, "label", json_object_get(part, "name"));
    const sk_description *description = sk_description_parse(whole, &self->shapes, &ignored);
    json_decref(whole);
    return description;
}

static bool add_part(migration *self, const json_t *report, const json_t *part, uint32_t worker) {
    const char *table_name = sk_member_text(part, "table");
    const char *identity = sk_member_text(part, "identity");
    const char *stamp = sk_member_text(part, "stamp");
    const char *server = sk_member_text(part, "server");
    if (!table_name || !identity || !sk_member_text(part, "name"))
        return false;
    sk_copy copy = {server ? server : "", table_name,
                    .description = describe_part(self, report, part, stamp != NULL)};
    if (!copy.description)
        return false;
    if (stamp)
        copy = (sk_copy){stamp,
                         strcmp(stamp, identity) ? identity : NULL,
                         FIRST_READING,
                         sk_member_text(part, "digest"),
                         sk_member_count(part, "size"),
                         copy.description};
    sk_arena *arena = sk_arena_create();
    const char *name =
        stamp ? sk_member_text(part, "name") : sk_arena_format(arena, SK_DATABASE_PREFIX "%s", identity);
    sk_table_version *table = edit_table(self, table_name);
    const sk_file *known = sk_map_get(table->files, name);
    sk_file draft = known ? sk_file_draft(arena, known)
                          : sk_file_draft_new(name, stamp ? SK_FILE_PLAIN : SK_FILE_DATABASE);
    sk_file_add_holder(arena, &draft, &copy, (sk_holder){worker});
    sk_version_set_file(table, name, sk_file_create(&draft));
    sk_state_put_table(self->state, table);
    sk_item_release(copy.description);
    sk_arena_destroy(arena);
    return true;
}

static bool add_worker(migration *self, const json_t *record) {
    const json_t *report = json_object_get(record, "report");
    const json_t *parts = json_object_get(report, "parts");
    const char *name = sk_member_text(record, "name");
    if (!name || !sk_member_text(record, "address") || !json_is_array(parts))
        return false;
    sk_worker_record worker = sk_workers_draft(self->state->workers, name);
    worker.address = sk_member_text(record, "address");
    worker.volume = sk_member_text(report, "folder");
    worker.draining = sk_member_flag(record, "draining");
    sk_workers_put(&self->state->workers, &worker);
    json_object_set(self->written, name, json_object_get(report, "written"));
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!add_part(self, report, json_array_get(parts, i), worker.id))
            return false;
    return true;
}

static int is_record(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".json") == 0;
}

static bool add_workers(migration *self, const char *folder, sk_error *error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_record, alphasort);
    bool ok = count >= 0 || errno == ENOENT || sk_fail_system(error, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        const char *path = sk_arena_format(self->arena, "%s/%s", folder, entries[i]->d_name);
        json_t *record = ok ? load_file(path, error) : NULL;
        ok = record && (add_worker(self, record) || fail_damaged(path, "a field is missing", error));
        json_decref(record);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* ---- Written tables and views ---- */

/* A written file is held by its writer, and by each worker that reported a file of its name and size. */
static void add_holders(const migration *self, sk_file *draft, const json_t *part, sk_copy copy) {
    SK_MAP_EACH(sk_worker_record, worker, self->state->workers) {
        const json_t *seen =
            json_object_get(json_object_get(self->written, worker->item.key), draft->item.key);
        bool holds = sk_member_text(seen, "stamp") && sk_member_count(seen, "size") == copy.size;
        copy.stamp = sk_member_text(holds ? seen : part, "stamp");
        if (holds || strcmp(worker->item.key, sk_member_text(part, "worker")) == 0)
            sk_file_add_holder(self->arena, draft, &copy, (sk_holder){worker->id});
    }
    if (draft->copies.count == 0)
        SK_PUSH(self->arena, draft->copies, copy);
}

static bool add_written_file(migration *self, sk_table_version *table, const json_t *part) {
    sk_error ignored;
    sk_written_name name;
    if (!sk_member_text(part, "worker") || !sk_member_text(part, "stamp") ||
        !sk_written_name_parse(sk_member_text(part, "name"), &name))
        return false;
    sk_copy copy = {sk_member_text(part, "stamp"), .size = sk_member_count(part, "size"),
                    .description = sk_description_parse(part, &self->shapes, &ignored)};
    if (!copy.description)
        return false;
    sk_file draft = sk_file_draft_new(sk_member_text(part, "name"), SK_FILE_WRITTEN);
    add_holders(self, &draft, part, copy);
    sk_version_set_file(table, draft.item.key, sk_file_create(&draft));
    sk_item_release(copy.description);
    /* The first release named a write by a random key, which now reads as an epoch with no later writes. */
    sk_state_put_epoch(self->state, name.epoch, 0, 0);
    return true;
}

static bool add_written_table(migration *self, const json_t *saved) {
    sk_error ignored;
    const json_t *files = json_object_get(saved, "files");
    sk_table_definition definition = {.source = SK_SOURCE_WRITTEN, .name = sk_member_text(saved, "name")};
    if (!definition.name || !json_is_array(files) ||
        !sk_column_definitions_parse(self->arena, json_object_get(saved, "columns"), &definition.columns,
                                     &ignored))
        return false;
    sk_table_version *table = sk_version_create(0, &definition);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(files); i++)
        ok = add_written_file(self, table, json_array_get(files, i));
    sk_state_put_table(self->state, table);
    return ok;
}

static bool add_view(migration *self, const json_t *saved) {
    sk_catalog_object view = {
        .kind = SK_OBJECT_VIEW, .name = sk_member_text(saved, "name"), .sql = sk_member_text(saved, "sql")};
    const char *read;
    const json_t *unused;
    json_object_foreach (json_object_get(saved, "reads"), read, unused) {
        SK_PUSH(self->arena, view.reads, SK_SCHEMA_PUBLIC);
        SK_PUSH(self->arena, view.reads, read);
    }
    if (!view.name || !view.sql)
        return false;
    sk_state_put_object(self->state, &view);
    return true;
}

static bool add_saved(migration *self, const json_t *saved, sk_records_head *head) {
    json_t *tables = json_object_get(saved, "tables");
    json_t *views = json_object_get(saved, "views");
    const char *owner = sk_member_text(saved, "owner");
    bool ok =
        owner && strlen(owner) == sizeof head->owner - 1 && json_is_object(tables) && json_is_object(views);
    const char *key;
    const json_t *item;
    json_object_foreach (tables, key, item)
        ok = ok && add_written_table(self, item);
    json_object_foreach (views, key, item)
        ok = ok && add_view(self, item);
    snprintf(head->owner, sizeof head->owner, "%s", ok ? owner : "");
    sk_state_put_object(self->state, &(sk_catalog_object){.kind = SK_OBJECT_ORIGIN, .name = "first release"});
    return ok;
}

static bool migrate(migration *self, const char *folder, sk_records_head *head, sk_error *error) {
    const char *path = sk_arena_format(self->arena, "%s/catalog/saved.json", folder);
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    json_t *saved = load_file(path, error);
    bool ok = saved && add_workers(self, sk_arena_format(self->arena, "%s/catalog/workers", folder), error) &&
              (add_saved(self, saved, head) || fail_damaged(path, "a field is missing", error));
    json_decref(saved);
    if (ok)
        sk_log(SK_LOG_INFO, 0,
               "moving the state in %s to format version %d; its JSON files are kept as they are", folder,
               SK_RECORDS_VERSION);
    return ok;
}

bool sk_migrate_first_release(const char *folder, sk_placement_rules placements, sk_records_head *head,
                              sk_catalog_state *state, sk_error *error) {
    migration self = {sk_arena_create(), placements, state, .written = json_object()};
    bool ok = migrate(&self, folder, head, error);
    json_decref(self.written);
    sk_map_clear(&self.shapes);
    sk_arena_destroy(self.arena);
    return ok;
}
