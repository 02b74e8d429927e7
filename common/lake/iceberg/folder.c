#include "common/lake/iceberg/folder.h"

#include "common/lake/avro/codec.h"
#include "common/lake/iceberg/files.h"
#include "skein/lake.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define HINT_FILE "version-hint.text"

typedef struct {
    const sk_object *newest;
    const sk_object *rival;     /* has the same number as `newest` */
    const sk_object *firsts[2]; /* have the number 0, with which every table begins */
    const sk_object *only;
    const sk_object *hint;
    int64_t number;
} candidates;

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool sk_is_iceberg_metadata(const char *name) {
    return name[0] != '.' && (ends_with(name, ".metadata.json") || ends_with(name, ".metadata.json.gz"));
}

/* The number in v7.metadata.json or 00007-UUID.metadata.json. A file that is named by a UUID alone has none.
 */
static int64_t version_number(const char *name) {
    const char *digits = name + (name[0] == 'v');
    char *end;
    int64_t number = isdigit((unsigned char)*digits) ? strtoll(digits, &end, 10) : -1;
    bool bare_uuid = strcspn(name, ".") == strlen("00000000-0000-0000-0000-000000000000");
    return number >= 0 && !bare_uuid && (*end == '.' || *end == '-') ? number : -1;
}

static candidates find_candidates(const sk_object_listing *listing) {
    candidates found = {.number = -1};
    size_t count = 0;
    SK_EACH (object, listing->objects) {
        const char *name = sk_lake_file_name(object->url);
        if (sk_is_iceberg_metadata(name))
            found.only = count++ == 0 ? object : NULL;
        int64_t number = sk_is_iceberg_metadata(name) ? version_number(name) : -1;
        if (strcmp(name, HINT_FILE) == 0)
            found.hint = object;
        if (number == 0)
            found.firsts[found.firsts[0] != NULL] = object;
        if (number < 0 || number < found.number)
            continue;
        found.rival = number == found.number ? found.newest : NULL;
        found.newest = object;
        found.number = number;
    }
    return found;
}

/* A hint may lag behind a commit, so it is used only where the names leave a doubt. It must fit one file. */
static bool follow_hint(sk_lake_snapshot *snapshot, const sk_object_listing *listing, const sk_object *hint,
                        const sk_object **chosen, sk_error *error) {
    sk_lake_read read = sk_lake_read_of(snapshot->arena, hint, NULL);
    if (!sk_lake_load(snapshot, (sk_lake_reads){&read, 1}, error))
        return false;
    const sk_bytes *content = read.value;
    const char *text = sk_arena_text_n(snapshot->arena, (const char *)content->data, content->size);
    size_t length = strcspn(text, " \r\n"), matches = 0;
    SK_EACH (object, listing->objects) {
        const char *name = sk_lake_file_name(object->url);
        name += name[0] == 'v' && text[0] != 'v';
        if (sk_is_iceberg_metadata(name) && strncmp(name, text, length) == 0 &&
            (!name[length] || name[length] == '.'))
            *chosen = matches++ == 0 ? object : NULL;
    }
    return true;
}

static const sk_object *choose_metadata(sk_lake_snapshot *snapshot, sk_error *error) {
    sk_object_listing listing;
    if (!sk_lake_list(snapshot, SK_ICEBERG_FOLDER, NULL, &listing, error))
        return NULL;
    candidates found = find_candidates(&listing);
    if (found.only || (found.newest && !found.rival && !found.firsts[1]))
        return found.only ?: found.newest;
    const sk_object *chosen = NULL;
    if ((found.hint && !follow_hint(snapshot, &listing, found.hint, &chosen, error)) || chosen)
        return chosen;
    if (!found.newest)
        sk_fail(error, SK_STATE_IO, "%s/metadata has no numbered *.metadata.json file", snapshot->root);
    else
        sk_fail(error, SK_STATE_DATA,
                "its current metadata file is ambiguous, as %s and %s have the same number",
                (found.rival ?: found.firsts[0])->url,
                sk_lake_file_name((found.rival ? found.newest : found.firsts[1])->url));
    sk_hint(error,
            "Read the table through its catalog, or write the current file's name in metadata/" HINT_FILE
            ".");
    return NULL;
}

static json_t *parse_metadata(const sk_lake_read *read, sk_error *error) {
    sk_bytes content = *(const sk_bytes *)read->value;
    sk_buffer plain = {0};
    if (content.size > 2 && content.data[0] == 0x1f && sk_gunzip(content, SK_LAKE_FILE_LIMIT, &plain))
        content = (sk_bytes){(const uint8_t *)plain.data, plain.size};
    json_error_t problem;
    json_t *metadata = json_loadb((const char *)content.data, content.size, 0, &problem);
    sk_buffer_free(&plain);
    if (!metadata)
        sk_fail(error, SK_STATE_CORRUPT, "%s is not JSON: %s", read->location, problem.text);
    return metadata;
}

bool sk_iceberg_open_folder(sk_lake_snapshot *snapshot, sk_lake_at at, sk_error *error) {
    const sk_object *file = choose_metadata(snapshot, error);
    if (!file)
        return false;
    sk_lake_read read = sk_lake_read_of(snapshot->arena, file, NULL);
    json_t *metadata =
        sk_lake_load(snapshot, (sk_lake_reads){&read, 1}, error) ? parse_metadata(&read, error) : NULL;
    bool ok = metadata && sk_iceberg_open(snapshot, metadata, at, error);
    json_decref(metadata);
    return ok;
}
