/*
 * CREATE TABLE ... AS and INSERT. Workers write and flush new files that no table lists; replacing saved.json
 * then lists them all at once. Until that moment a crash leaves only files for the sweep.
 */
#include "coordinator/catalog/internal.h"
#include "skein/type.h"
#include "skein/write.h"

#include <string.h>
#include <strings.h>

#define STATE_CONCURRENT "40001"

static bool has_column(sk_columns columns, const char *name) {
    SK_EACH (column, columns)
        if (strcasecmp(column->name, name) == 0)
            return true;
    return false;
}

static void add_column(sk_open_write *open, const char *name, const char *type) {
    sk_arena *arena = open->change->arena;
    const char *unique = sk_arena_text(arena, name);
    for (size_t repeat = 1; has_column(open->write.columns, unique); repeat++)
        unique = sk_arena_format(arena, "%s_%zu", name, repeat);
    /* A column of bare NULLs is stored as DuckDB stores it. */
    bool untyped = strcmp(type, SK_TYPE_UNKNOWN) == 0 || strcmp(type, "NULL") == 0;
    SK_PUSH(arena, open->write.columns,
            (sk_column){unique, untyped ? "INTEGER" : sk_arena_text(arena, type)});
}

static bool begin_append(sk_catalog *catalog, sk_open_write *open, sk_error *error) {
    const sk_change *change = open->change;
    const json_t *saved = catalog->census->saved;
    const json_t *table = json_object_get(json_object_get(saved, "tables"), change->key);
    if (json_object_get(json_object_get(saved, "views"), change->key))
        return sk_fail(error, SK_STATE_UNSUPPORTED, "cannot insert into the view \"%s\"", change->name);
    if (!table && sk_cluster_table(catalog->snapshot, change->name))
        return sk_fail_not_written(change->name, error);
    if (!table)
        return sk_fail(error, SK_STATE_NO_TABLE, "table \"%s\" does not exist", change->name);
    open->table_id = sk_arena_text(change->arena, sk_member_text(table, "id"));
    size_t index;
    const json_t *column;
    json_array_foreach (json_object_get(table, "columns"), index, column)
        add_column(open, sk_member_text(column, "name"), sk_member_text(column, "type"));
    return true;
}

static bool begin_create(sk_catalog *catalog, sk_open_write *open, sk_columns columns, sk_error *error) {
    if (!sk_change_may_create(open->change, "tables", catalog->snapshot, catalog->census->saved, error))
        return false;
    open->write.needless = open->change->notice != NULL;
    SK_EACH (column, columns) {
        const sk_type *type = sk_type_parse(column->type, error);
        if (!type)
            return false;
        if (!open->write.needless && sk_type_has_unnamed_struct(type))
            return sk_fail(error, SK_STATE_UNSUPPORTED,
                           "column \"%s\" cannot be stored: it holds a struct whose fields have no names",
                           column->name);
        add_column(open, column->name, column->type);
    }
    return open->write.needless || columns.count > 0 ||
           sk_fail(error, SK_STATE_UNSUPPORTED,
                   "the columns of a new table must be known before its query runs");
}

sk_write *sk_saved_begin_write(sk_catalog *catalog, const char *name, sk_columns columns, sk_save_mode mode,
                               sk_error *error) {
    sk_change *change = sk_change_create(name, NULL, NULL);
    sk_arena *arena = change->arena;
    sk_open_write *open = SK_NEW(arena, sk_open_write);
    change->mode = mode;
    change->subject = open;
    open->change = change;
    open->table_id = sk_random_key(arena);
    open->folder = sk_arena_format(arena, "%s/%s", sk_written_folder(arena, catalog), open->table_id);
    open->write.destination = sk_destination_encode(arena, &(sk_destination){open->folder});
    if (mode == SK_SAVE_APPEND ? !begin_append(catalog, open, error)
                               : !begin_create(catalog, open, columns, error)) {
        sk_arena_destroy(arena);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&catalog->writes, open, link);
    return &open->write;
}

static bool add_files(const sk_open_write *open, json_t *files, sk_error *error) {
    for (size_t i = 0; i + 1 < open->written.count; i += 2) {
        const char *worker = open->written.items[i];
        json_t *parts = json_loads(open->written.items[i + 1], 0, NULL);
        bool valid = json_is_array(parts);
        size_t index;
        json_t *file;
        json_array_foreach (parts, index, file) {
            /* A file's shape stands for its columns, and those may differ from one write to the next. */
            json_object_set_new(file, "shape", json_string(strrchr(open->folder, '/') + 1));
            json_object_set_new(file, "worker", json_string(worker));
            valid &= sk_written_file_is_valid(file);
            json_array_append(files, file);
        }
        json_decref(parts);
        if (!valid)
            return sk_fail(error, SK_STATE_PROTOCOL, "worker %s gave a malformed account of what it wrote",
                           worker);
    }
    return true;
}

static json_t *new_table(const sk_open_write *open) {
    json_t *columns = json_array();
    bool valid = true;
    SK_EACH (column, open->write.columns)
        valid &= json_array_append_new(columns,
                                       json_pack("{ss ss}", "name", column->name, "type", column->type)) == 0;
    json_t *table = valid ? json_pack("{ss ss sO s[]}", "name", open->change->name, "id", open->table_id,
                                      "columns", columns, "files")
                          : NULL;
    json_decref(columns);
    return table;
}

static bool commit_create(sk_change *change, const sk_cluster *snapshot, json_t *saved, sk_error *error) {
    if (change->notice)
        return true;
    if (!sk_change_may_create(change, "tables", snapshot, saved, error))
        return false;
    json_t *table = new_table(change->subject);
    if (json_object_set_new(json_object_get(saved, "tables"), change->key, table) != 0)
        return sk_fail(error, SK_STATE_DATA, "the names of a table and its columns must be UTF-8");
    return add_files(change->subject, json_object_get(table, "files"), error);
}

static bool commit_append(sk_change *change, const sk_cluster *snapshot, json_t *saved, sk_error *error) {
    (void)snapshot;
    const sk_open_write *open = change->subject;
    json_t *tables = json_object_get(saved, "tables");
    json_t *old = json_object_get(tables, change->key);
    if (!old || strcmp(sk_member_text(old, "id"), open->table_id) != 0)
        return sk_fail(error, STATE_CONCURRENT, "table \"%s\" was dropped or replaced during the INSERT",
                       change->name);
    json_t *table = json_copy(old);
    json_t *files = json_copy(json_object_get(old, "files"));
    json_object_set_new(table, "files", files);
    json_object_set_new(tables, change->key, table);
    return add_files(open, files, error);
}

void sk_saved_commit(sk_catalog *catalog, sk_write *write, sk_texts written, sk_saved_done done,
                     void *context) {
    sk_open_write *open = (sk_open_write *)write;
    sk_change *change = open->change;
    SK_EACH (text, written)
        SK_PUSH(change->arena, open->written, sk_arena_text(change->arena, *text ? *text : ""));
    change->apply = change->mode == SK_SAVE_APPEND ? commit_append : commit_create;
    change->done = done;
    change->context = context;
    sk_change_submit(catalog, change);
}

void sk_saved_abort(sk_catalog *catalog, sk_write *write) {
    sk_change_finish(catalog, ((sk_open_write *)write)->change, NULL);
    sk_sweep(catalog);
}
