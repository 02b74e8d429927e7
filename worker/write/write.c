/*
 * A task writes into a folder of its own, which no catalog knows. Only a file that is whole, checked and
 * flushed gets its name among the written files.
 */
#include "skein/fault.h"
#include "skein/file.h"
#include "skein/object.h"
#include "worker/source/folder/part.h"
#include "worker/source/object/located.h"
#include "worker/source/site/site.h"
#include "worker/write/bucket.h"
#include "worker/write/checksum.h"
#include "worker/write/folders.h"
#include "worker/write/iceberg.h"
#include "worker/write/statement.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sk_arena *arena;
    const sk_source_site *site;
    const sk_task *task;
    sk_destination destination;
    const char *incoming; /* where DuckDB writes */
    const char *folder;   /* where the files end up */
    duckdb_connection connection;
    json_t *parts;
    bool uploads;    /* the destination is a URL, and the files are made in the scratch folder */
    json_t *iceberg; /* NULL, or what the destination says of that table */
} task_write;

bool sk_sources_start_writing(sk_sources *sources, sk_error *error) {
    const sk_source_site *site = sk_sources_site(sources);
    sk_arena *arena = sk_arena_create();
    const char *interrupted = sk_incoming_folder(arena, site, SK_ROOT_DURABLE);
    if (interrupted != NULL)
        sk_folder_remove(interrupted);
    sk_arena_destroy(arena);
    duckdb_connection connection;
    if (duckdb_connect(site->database, &connection) == DuckDBError)
        return sk_fail(error, SK_STATE_RESOURCES, "cannot connect to the engine");
    bool ok = sk_bucket_register(connection, error) && sk_iceberg_register(connection, error);
    duckdb_disconnect(&connection);
    return ok;
}

/* A task that runs again has a new id, so no file is ever written twice. */
static const char *file_name(const task_write *write, size_t number) {
    return sk_arena_format(write->arena, "%s/%016" PRIx64 "-%" PRIu32 "-%zu.parquet",
                           write->destination.folder, write->task->query, write->task->id, number);
}

static bool open_write(task_write *write, sk_sources *sources, const sk_task *task, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    *write = (task_write){arena, sk_sources_site(sources), task, .parts = json_array()};
    if (!sk_destination_decode(arena, task->output.destination, task->output.columns.count,
                               &write->destination, error))
        return false;
    write->iceberg = json_loads(write->destination.iceberg, 0, NULL);
    write->uploads = write->iceberg || !sk_local_path(write->destination.folder);
    const char *folder = write->uploads ? SK_ROOT_TEMPORARY "/" : write->destination.folder;
    if (!write->iceberg && !sk_written_name_parse(file_name(write, 0), &(sk_written_name){0}))
        return sk_fail(error, SK_STATE_PROTOCOL, "\"%s\" is not a place for written tables", folder);
    write->folder = sk_part_path(arena, &write->site->folders, folder);
    if (write->folder == NULL) {
        sk_fail(error, SK_STATE_IO, "worker %s cannot store a table: it was started without --data",
                write->site->worker);
        return sk_hint(error, "Give the coordinator a --warehouse, or every worker a --data folder.");
    }
    write->incoming = sk_arena_format(arena, "%s/%016" PRIx64 "-%" PRIu32,
                                      sk_incoming_folder(arena, write->site, folder), task->query, task->id);
    return true;
}

static void close_write(task_write *write) {
    duckdb_disconnect(&write->connection);
    json_decref(write->parts);
    json_decref(write->iceberg);
    sk_arena_destroy(write->arena);
}

bool sk_sources_begin_write(sk_sources *sources, const sk_task *task, const char *select,
                            sk_buffer *statement, sk_error *error) {
    task_write write;
    sk_file_layout layout = {0};
    bool ok =
        open_write(&write, sources, task, error) &&
        (!write.iceberg || sk_iceberg_layout(write.arena, write.iceberg, &write.destination, &layout, error));
    if (ok)
        sk_folder_remove(write.incoming); /* of an attempt that ran out of memory */
    ok = ok && sk_folder_create(write.incoming, 0777, error) &&
         (!sk_fault("write.begin") || sk_fail(error, SK_STATE_IO, "injected fault before a write")) &&
         sk_add_copy_statement(statement, &write.destination, &layout, task->output.columns, select,
                               write.incoming, error);
    close_write(&write);
    return ok;
}

void sk_sources_end_write(sk_sources *sources, const sk_task *task) {
    task_write write;
    sk_error ignored;
    if (open_write(&write, sources, task, &ignored))
        sk_folder_remove(write.incoming);
    close_write(&write);
}

/* ---- Finishing ---- */

static void keep_number(void *context, const char *const *values) {
    *(long *)context = strtol(values[0], NULL, 10);
}

static bool check_required(task_write *write, const char *path, sk_error *error) {
    sk_texts names = write->destination.required_names;
    if (names.count == 0)
        return true;
    sk_buffer sql = {0};
    long broken = -1;
    sk_add_null_query(&sql, &write->destination, write->task->output.columns, path);
    return sk_each_row(write->connection, sk_buffer_finish(&sql, write->arena), keep_number, &broken,
                       error) &&
           (broken < 0 || sk_fail(error, "23502", "null value in column %s violates not-null constraint",
                                  names.items[broken]));
}

typedef struct {
    const task_write *write;
    json_t *part;
} division_reader;

static void keep_division(void *context, const char *const *values) {
    const division_reader *reader = context;
    const sk_destination *destination = &reader->write->destination;
    json_t *constants = json_object();
    SK_EACH (key, destination->partition) {
        json_object_set_new(constants, reader->write->task->output.columns.items[*key].name,
                            *values != NULL ? json_string(*values) : json_null());
        values++;
    }
    json_object_set_new(reader->part, "values", constants);
    if (destination->buckets > 0)
        json_object_set_new(reader->part, "bucket", json_integer(strtol(*values, NULL, 10)));
}

static bool describe_division(task_write *write, const char *path, json_t *part, sk_error *error) {
    if (write->destination.partition.count == 0 && write->destination.buckets == 0)
        return true;
    sk_buffer sql = {0};
    sk_add_division_query(&sql, &write->destination, write->task->output.columns, path);
    return sk_each_row(write->connection, sk_buffer_finish(&sql, write->arena), keep_division,
                       &(division_reader){write, part}, error);
}

static bool secure(task_write *write, const char *path, json_t *part, sk_error *error) {
    if (sk_fault("write.sync"))
        return sk_fail(error, SK_STATE_IO, "injected fault before a written file was flushed");
    const char *checksum = sk_file_checksum(write->arena, path, error);
    json_object_set_new(part, "checksum", json_string(checksum));
    json_object_set_new(part, "copies", json_integer(write->destination.copies));
    return checksum != NULL && check_required(write, path, error) &&
           describe_division(write, path, part, error) && (write->uploads || sk_file_sync(path, error));
}

static bool name_file(task_write *write, const char *path, json_t *part, sk_error *error) {
    const char *name = file_name(write, json_array_size(write->parts));
    uint64_t size;
    const char *stamp = sk_written_move_in(
        write->arena, path, sk_part_path(write->arena, &write->site->folders, name), &size, error);
    if (stamp == NULL)
        return false;
    struct stat data;
    if (write->destination.purpose == SK_FILES_OF_TABLE &&
        strncmp(name, SK_ROOT_DURABLE, strlen(SK_ROOT_DURABLE)) == 0 &&
        stat(write->site->folders.data, &data) == 0)
        json_object_set_new(part, "volume", json_string(sk_file_identity(write->arena, &data)));
    json_object_update_new(part, json_pack("{ss ss sI ss}", "name", name, "source", sk_parquet_format.name,
                                           "size", (json_int_t)size, "stamp", stamp));
    json_array_append(write->parts, part);
    return true;
}

static bool upload_file(task_write *write, const char *path, json_t *part, sk_error *error) {
    sk_object stored;
    if (!sk_object_upload(write->arena, path, file_name(write, json_array_size(write->parts)), &stored,
                          error))
        return false;
    json_object_update_new(part, json_pack("{ss ss sI ss}", "name", stored.url, "source",
                                           sk_parquet_format.name, "size", (json_int_t)stored.size, "stamp",
                                           stored.etag ? stored.etag : ""));
    sk_part_set_object(part, &stored);
    json_array_append(write->parts, part);
    return true;
}

static bool take_iceberg_file(task_write *write, const char *path, sk_error *error) {
    const char *url = file_name(write, json_array_size(write->parts));
    json_t *part = json_pack("{ss}", "name", url);
    sk_object stored;
    bool ok = sk_iceberg_measure(write->connection, write->arena, write->iceberg, path, part, error);
    if (ok && sk_member_count(part, "rows") > 0 &&
        (ok = sk_object_upload(write->arena, path, url, &stored, error))) {
        json_object_set_new(part, "size", json_integer((json_int_t)stored.size));
        json_array_append(write->parts, part);
    }
    json_decref(part);
    return ok;
}

/* `within` is the file's key=value folders, each with its slash. A file with no rows is left behind. */
static bool take_file(task_write *write, const char *path, const char *within, sk_error *error) {
    if (write->iceberg)
        return take_iceberg_file(write, path, error);
    sk_file_purpose purpose = write->destination.purpose;
    json_t *part = purpose == SK_FILES_EXPORTED ? json_pack("{ss}", "within", within) : json_object();
    sk_data_file file = {.connection = write->connection, .arena = write->arena, .path = path};
    bool ok = sk_parquet_format.describe(&file, part, error);
    if (ok && json_array_size(json_object_get(part, "ranges")) > 0)
        ok = (purpose != SK_FILES_OF_TABLE || secure(write, path, part, error)) &&
             (write->uploads ? upload_file : name_file)(write, path, part, error);
    json_decref(part);
    return ok;
}

static bool take_files(task_write *write, const char *within, sk_error *error) {
    const char *folder = sk_arena_format(write->arena, "%s/%s", write->incoming, within);
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return sk_fail_system(error, "cannot list %s", folder);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && strchr(name, '=') != NULL)
            ok = take_files(write, sk_arena_format(write->arena, "%s%s/", within, name), error);
        else if (ok && name[0] != '.')
            ok = take_file(write, sk_arena_format(write->arena, "%s%s", folder, name), within, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool sync_folders(task_write *write, sk_error *error) {
    if (write->uploads || write->destination.purpose != SK_FILES_OF_TABLE ||
        json_array_size(write->parts) == 0)
        return true;
    return sk_written_sync_folders(write->arena, sk_arena_format(write->arena, "%s/", write->folder), error);
}

bool sk_sources_finish_write(sk_sources *sources, const sk_task *task, sk_buffer *written, sk_error *error) {
    task_write write;
    bool ok = open_write(&write, sources, task, error) &&
              (duckdb_connect(write.site->database, &write.connection) == DuckDBSuccess ||
               sk_fail(error, SK_STATE_RESOURCES, "cannot connect to the engine")) &&
              take_files(&write, "", error) && sync_folders(&write, error) &&
              (!sk_fault("write.finish") || sk_fail(error, SK_STATE_IO, "injected fault after a write"));
    if (ok) {
        size_t size = json_dumpb(write.parts, NULL, 0, JSON_COMPACT);
        written->size += json_dumpb(write.parts, sk_buffer_reserve(written, size), size, JSON_COMPACT);
    }
    close_write(&write);
    return ok;
}
