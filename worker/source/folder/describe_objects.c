#include "worker/source/folder/describe_objects.h"

#include "worker/source/folder/formats.h"
#include "worker/source/folder/part.h"
#include "worker/source/lake/folder.h"
#include "worker/source/object/located.h"

#include <string.h>

typedef struct {
    sk_lease *lease;
    size_t count;
    sk_object *objects;
    sk_data_file *files;
    sk_found_file *found;
    json_t **parts;
    bool *lasting;
} batch;

bool sk_describes_objects(const json_t *request) {
    const char *identity = sk_member_text(json_array_get(json_object_get(request, "files"), 0), "identity");
    return identity && !sk_local_path(identity);
}

/* Of a Parquet file only the footer is needed, and of any other all. */
static bool lease_file(batch *self, size_t index, const json_t *entry, sk_error *error) {
    sk_found_file *found = &self->found[index];
    sk_object *object = &self->objects[index];
    *object = (sk_object){sk_member_text(entry, "identity"), sk_member_count(entry, "size"),
                          sk_member_text(entry, "stamp")};
    found->name = sk_member_text(entry, "name");
    found->status.st_size = (off_t)object->size;
    sk_path_meaning meaning =
        sk_classify_path(self->files[index].arena, found->name ? found->name : "", false);
    if (meaning.role != SK_ROLE_DATA || !object->url || sk_local_path(object->url))
        return sk_fail(error, SK_STATE_PROTOCOL, "the request to describe it is malformed");
    found->format = sk_file_format_named(meaning.format);
    bool is_text = found->format == &sk_csv_format || found->format == &sk_json_format;
    self->files[index].path =
        (is_text ? sk_lease_text : sk_lease_parquet)(self->lease, object, &(sk_needs){0}, error);
    return self->files[index].path != NULL;
}

/* A problem names the stand-in, and may hide a failure of the store. */
static bool finish_part(batch *self, size_t index, sk_error *error) {
    json_t *part = self->parts[index];
    sk_part_set_object(part, &self->objects[index]);
    if (!sk_member_text(part, "problem"))
        return true;
    sk_fail(error, SK_STATE_DATA, "%s", sk_member_text(part, "problem"));
    if (sk_lease_explain(self->lease, error))
        return false;
    json_object_set_new(part, "problem", sk_part_text(error->message));
    if (!self->lasting[index])
        json_object_set_new(part, "transient", json_true());
    return true;
}

/*
 * Returns how many were described before the store failed. It is not asked about the rest, since each would
 * wait out its own retries. Parquet files go in runs, whose footers are at hand by then.
 */
static size_t describe_files(batch *self, sk_error *error) {
    for (size_t first = 0, end = 1; first < self->count; first = end++) {
        while (end < self->count && self->found[first].format == &sk_parquet_format &&
               self->found[end].format == &sk_parquet_format)
            end++;
        sk_part_describe_all(self->files + first, self->found + first, end - first, self->parts + first,
                             self->lasting + first);
        for (size_t i = first; i < end; i++)
            if (!finish_part(self, i, error))
                return i;
    }
    return self->count;
}

static json_t *describe_entries(sk_objects *objects, duckdb_connection connection, const json_t *request,
                                const json_t *entries, const atomic_bool *stopping) {
    const char *table = sk_member_text(request, "table");
    const char *options_text = sk_member_text(request, "options");
    json_t *options = options_text ? json_loads(options_text, JSON_DECODE_ANY, NULL) : NULL;
    size_t count = json_array_size(entries);
    sk_arena *arena = sk_arena_create();
    batch self = {sk_lease_of(objects, 0, &self),
                  count,
                  SK_NEW_ARRAY(arena, sk_object, count),
                  SK_NEW_ARRAY(arena, sk_data_file, count),
                  SK_NEW_ARRAY(arena, sk_found_file, count),
                  SK_NEW_ARRAY(arena, json_t *, count),
                  SK_NEW_ARRAY(arena, bool, count)};
    sk_error error;
    bool leased = true;
    for (size_t i = 0; leased && i < count; i++) {
        self.files[i] = (sk_data_file){connection, arena, NULL, options, stopping};
        self.found[i].table = table ? table : "";
        leased = lease_file(&self, i, json_array_get(entries, i), &error);
    }
    size_t described = leased && sk_lease_open(self.lease, &error) ? describe_files(&self, &error) : 0;
    json_t *answers = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(
            answers, i < described
                         ? json_incref(self.parts[i])
                         : json_pack("{so sb}", "problem", sk_part_text(error.message), "transient", true));
        json_decref(self.parts[i]);
    }
    sk_lease_end(objects, &self, NULL);
    json_decref(options);
    sk_arena_destroy(arena);
    return answers;
}

/* An Iceberg or a Delta table is listed as the folder of its log. An empty object of such a name never is. */
static bool is_log(const json_t *entry) {
    const char *name = sk_member_text(entry, "name");
    const char *inner = name && sk_member_text(entry, "identity") ? strchr(name, '/') : NULL;
    return inner && sk_member_count(entry, "size") == 0 &&
           (strcmp(inner, "/_delta_log") == 0 || strcmp(inner, "/metadata") == 0);
}

json_t *sk_describe_objects(sk_objects *objects, duckdb_connection connection, const json_t *request,
                            const atomic_bool *stopping) {
    json_t *files = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(request, "files"), index, entry)
        if (!is_log(entry))
            json_array_append(files, entry);
    json_t *parts = describe_entries(objects, connection, request, files, stopping);
    json_array_foreach (json_object_get(request, "files"), index, entry)
        if (is_log(entry))
            json_array_insert_new(parts, index, sk_lake_part(NULL, sk_member_text(entry, "identity")));
    json_decref(files);
    return parts;
}
