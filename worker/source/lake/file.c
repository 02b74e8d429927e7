#include "worker/source/lake/file.h"

#include "worker/source/file/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* ---- Opening ---- */

/* Whoever can write a table's metadata must not be able to name a file that the worker was not given. */
const char *sk_lake_url(sk_arena *arena, const char *data, const char *location, sk_error *error) {
    if (strncmp(location, "s3://", strlen("s3://")) == 0)
        return location;
    size_t length = data ? strlen(data) : 0;
    bool absolute = location[0] == '/';
    bool escapes = strstr(sk_arena_format(arena, "/%s/", location), "/../") != NULL;
    if (data && !escapes && (!absolute || (strncmp(location, data, length) == 0 && location[length] == '/')))
        return absolute ? location : sk_arena_format(arena, "%s/%s", data, location);
    sk_fail(error, SK_STATE_FORBIDDEN, "the file \"%s\" is outside the worker's data folder", location);
    return NULL;
}

static bool open_piece(const sk_lake_reader *reader, sk_lake_piece *piece, sk_needs needs, sk_error *error) {
    const char *location = sk_member_text(piece->json, "location") ?: "";
    sk_object object = {sk_lake_url(reader->arena, reader->data, location, error),
                        sk_member_count(piece->json, "size")};
    if (!object.url)
        return false;
    struct stat status;
    if (object.url[0] == '/' && stat(object.url, &status) != 0)
        return sk_fail_system(error, "cannot open \"%s\"", location);
    if (piece->first > 0 || piece->end > 0)
        SK_PUSH(reader->arena, needs.rows,
                (sk_row_range){piece->first, (piece->end ?: INT64_MAX) - piece->first});
    piece->path = sk_lease_parquet(reader->lease, &object, &needs, error);
    return piece->path != NULL;
}

bool sk_lake_open_pieces(const sk_lake_reader *reader, sk_lake_pieces pieces, sk_needs needs,
                         sk_error *error) {
    SK_EACH (piece, pieces)
        if (!open_piece(reader, *piece, needs, error))
            return false;
    return true;
}

const char *sk_lake_paths(sk_arena *arena, sk_lake_pieces pieces) {
    sk_buffer sql = {0};
    for (size_t i = 0; i < pieces.count; i++) {
        sk_buffer_add_text(&sql, i ? ", " : "[");
        sk_add_path(&sql, pieces.items[i]->path);
    }
    sk_buffer_add_text(&sql, "]");
    return sk_buffer_finish(&sql, arena);
}

/* ---- Schemas ---- */

/* One row for each element of each file's schema: a parent, and then its children. */
static const char elements_query[] =
    "SELECT name, num_children::VARCHAR, repetition_type, converted_type, field_id::VARCHAR, duckdb_type, "
    "file_name FROM parquet_schema(%s) ORDER BY file_name, column_id";

enum {
    ELEMENT_NAME,
    ELEMENT_CHILDREN,
    ELEMENT_REPETITION,
    ELEMENT_ANNOTATION,
    ELEMENT_ID,
    ELEMENT_TYPE,
    ELEMENT_FILE,
};

typedef struct {
    sk_arena *arena;
    const char *file;   /* the one being read */
    sk_buffer elements; /* its values before ELEMENT_FILE, each ended by a zero byte */
    json_t *shapes;     /* the shape of each file, by its plain path */
    json_t *schemas;    /* the elements of each shape */
} element_reader;

/* Without empty and "." components, in which DuckDB's spelling of a path may differ from the one it was
 * given. */
static const char *plain_path(sk_arena *arena, const char *path) {
    sk_buffer plain = {0};
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > 1 || (length == 1 && *path != '.'))
            sk_buffer_format(&plain, "/%.*s", (int)length, path);
    }
    return sk_buffer_finish(&plain, arena);
}

static void end_file(element_reader *reader) {
    if (!reader->file)
        return;
    XXH128_hash_t hash = XXH3_128bits(reader->elements.data, reader->elements.size);
    const char *shape = sk_arena_format(reader->arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    json_object_set_new_nocheck(reader->shapes, plain_path(reader->arena, reader->file), json_string(shape));
    json_object_set_new(reader->schemas, shape,
                        json_stringn_nocheck(reader->elements.data, reader->elements.size));
    reader->elements.size = 0;
}

static void read_element(void *context, const char *const *element) {
    element_reader *reader = context;
    if (!reader->file || strcmp(reader->file, element[ELEMENT_FILE]) != 0) {
        end_file(reader);
        reader->file = sk_arena_text(reader->arena, element[ELEMENT_FILE]);
    }
    for (size_t i = 0; i < ELEMENT_FILE; i++)
        sk_buffer_add(&reader->elements, element[i] ?: "", strlen(element[i] ?: "") + 1);
}

static sk_type_kind primitive_kind(const char *type) {
    static const sk_type_kind converted[] = {SK_KIND_TIMESTAMP_TZ, SK_KIND_VARCHAR, SK_KIND_BLOB};
    for (size_t i = 0; i < SK_COUNT(converted); i++)
        if (strcmp(sk_type_plain(converted[i])->sql, type) == 0)
            return converted[i];
    return SK_KIND_UNKNOWN;
}

static bool is_legacy_element(const char *name) {
    const char *suffix = strrchr(name, '_');
    return strcmp(name, "array") == 0 || (suffix && strcmp(suffix, "_tuple") == 0);
}

/* Parquet spells a list or a map as a group around a repeated group, and older writers in shorter ways. */
static sk_stored_field take_field(sk_arena *arena, const char **at, const char *end, bool root) {
    const char *element[ELEMENT_FILE];
    for (size_t i = 0; i < ELEMENT_FILE; i++) {
        element[i] = *at < end ? *at : "";
        *at += *at < end ? strlen(*at) + 1 : 0;
    }
    const sk_stored_field named = {element[ELEMENT_NAME], *element[ELEMENT_ID] != 0,
                                   strtoll(element[ELEMENT_ID], NULL, 10)};
    sk_stored_field field = named;
    for (long count = strtol(element[ELEMENT_CHILDREN], NULL, 10); count > 0 && *at < end; count--)
        SK_PUSH(arena, field.children, take_field(arena, at, end, false));
    field.type = element[ELEMENT_TYPE];
    field.kind = field.children.count ? SK_KIND_STRUCT : primitive_kind(field.type);

    const char *annotation = element[ELEMENT_ANNOTATION];
    bool repeated = !root && strcmp(element[ELEMENT_REPETITION], "REPEATED") == 0;
    const sk_stored_field *only = field.children.count == 1 ? field.children.items : NULL;
    if (only && only->kind == SK_KIND_LIST && strcmp(annotation, "LIST") == 0) {
        field.kind = SK_KIND_LIST;
        field.children = only->children;
    } else if (only && only->kind == SK_KIND_LIST && strncmp(annotation, "MAP", 3) == 0) {
        field.kind = SK_KIND_MAP;
        field.children = only->children.items[0].children;
    } else if (only && repeated && !is_legacy_element(field.name)) {
        field = *only;
    }
    if (!repeated)
        return field;
    sk_stored_field list = named;
    list.kind = SK_KIND_LIST;
    SK_PUSH(arena, list.children, field);
    return list;
}

static bool set_schemas(const element_reader *reader, sk_lake_pieces pieces, sk_error *error) {
    const sk_lake_piece *last = NULL;
    SK_EACH (item, pieces) {
        sk_lake_piece *piece = *item;
        const char *shape = sk_member_text(reader->shapes, plain_path(reader->arena, piece->path));
        if (!shape)
            return sk_fail(error, SK_STATE_INTERNAL, "DuckDB gave no schema for %s", piece->path);
        piece->shape = sk_arena_text(reader->arena, shape);
        if (last && strcmp(last->shape, shape) == 0) {
            piece->row = last->row;
            continue;
        }
        const json_t *elements = json_object_get(reader->schemas, shape);
        const char *at =
            sk_arena_copy(reader->arena, json_string_value(elements), json_string_length(elements));
        sk_stored_field row = take_field(reader->arena, &at, at + json_string_length(elements), true);
        piece->row = sk_arena_copy(reader->arena, &row, sizeof row);
        last = piece;
    }
    return true;
}

static sk_lake_pieces distinct_files(sk_arena *arena, sk_lake_pieces pieces) {
    sk_lake_pieces distinct = {0};
    json_t *seen = json_object();
    SK_EACH (piece, pieces) {
        if (!json_object_get(seen, (*piece)->path))
            SK_PUSH(arena, distinct, *piece);
        json_object_set_new_nocheck(seen, (*piece)->path, json_true());
    }
    json_decref(seen);
    return distinct;
}

bool sk_lake_read_schemas(const sk_lake_reader *reader, sk_lake_pieces pieces, sk_error *error) {
    const char *paths = sk_lake_paths(reader->arena, distinct_files(reader->arena, pieces));
    const char *sql = sk_arena_format(reader->arena, elements_query, paths);
    element_reader elements = {reader->arena, .shapes = json_object(), .schemas = json_object()};
    bool ok = sk_each_row(reader->connection, sql, read_element, &elements, error);
    end_file(&elements);
    ok = ok && set_schemas(&elements, pieces, error);
    sk_buffer_free(&elements.elements);
    json_decref(elements.shapes);
    json_decref(elements.schemas);
    return ok;
}
