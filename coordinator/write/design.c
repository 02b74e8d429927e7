#include "coordinator/write/design.h"

#include "skein/lexer.h"

#include <ctype.h>
#include <inttypes.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    PROPERTIES_VERSION = 1
};

static json_t *load(const char *properties) {
    json_t *json = properties != NULL ? json_loads(properties, 0, NULL) : NULL;
    return json != NULL ? json : json_pack("{si}", "version", PROPERTIES_VERSION);
}

/* Takes over the object. */
static const char *dump(sk_arena *arena, json_t *json) {
    char *dumped = json_dumps(json, JSON_COMPACT);
    const char *text = sk_arena_text(arena, dumped);
    free(dumped);
    json_decref(json);
    return text;
}

static sk_numbers read_positions(sk_arena *arena, const json_t *array) {
    sk_numbers positions = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        SK_PUSH(arena, positions, (uint32_t)json_integer_value(json_array_get(array, i)));
    return positions;
}

static json_t *print_positions(sk_numbers positions) {
    json_t *array = json_array();
    SK_EACH (position, positions)
        json_array_append_new(array, json_integer(*position));
    return array;
}

sk_design sk_design_read(sk_arena *arena, const sk_table_definition *definition) {
    json_t *json = load(definition->properties);
    sk_design design = {
        .schema = sk_arena_text(arena, definition->schema != NULL ? definition->schema : SK_SCHEMA_PUBLIC),
        .name = sk_arena_text(arena, definition->name),
        .comment = sk_arena_text(arena, sk_member_text(json, "comment")),
        .partition = read_positions(arena, json_object_get(json, "partition")),
        .sort = read_positions(arena, json_object_get(json, "sort")),
        .bucket = read_positions(arena, json_object_get(json, "bucket")),
        .buckets = (uint32_t)sk_member_count(json, "buckets"),
        .drop_on_commit = sk_member_flag(json, "drop_on_commit"),
    };
    SK_EACH (column, definition->columns) {
        const json_t *more = json_array_get(json_object_get(json, "columns"), design.columns.count);
        SK_PUSH(arena, design.columns,
                (sk_design_column){
                    sk_arena_text(arena, column->name),
                    column->type,
                    sk_arena_text(arena, column->stored_name != NULL ? column->stored_name : column->name),
                    sk_arena_text(arena, column->fill),
                    sk_arena_text(arena, sk_member_text(more, "default")),
                    sk_arena_text(arena, sk_member_text(more, "comment")),
                    sk_member_flag(more, "not_null"),
                    (uint32_t)sk_member_count(more, "length"),
                    sk_member_flag(more, "padded"),
                });
    }
    json_decref(json);
    return design;
}

sk_table_definition sk_design_definition(sk_arena *arena, const sk_design *design) {
    sk_table_definition definition = {
        .source = SK_SOURCE_WRITTEN, .schema = design->schema, .name = design->name};
    json_t *columns = json_array();
    SK_EACH (column, design->columns) {
        bool renamed = strcmp(column->name, column->stored_name) != 0;
        SK_PUSH(arena, definition.columns,
                (sk_column_definition){column->name, column->type, renamed ? column->stored_name : NULL,
                                       column->fill});
        json_array_append_new(columns, json_pack("{ss* ss* sb si sb}", "default", column->default_sql,
                                                 "comment", column->comment, "not_null", column->not_null,
                                                 "length", (int)column->length, "padded", column->padded));
    }
    definition.properties = dump(
        arena, json_pack("{si ss* so so so so si sb}", "version", PROPERTIES_VERSION, "comment",
                         design->comment, "columns", columns, "partition", print_positions(design->partition),
                         "sort", print_positions(design->sort), "bucket", print_positions(design->bucket),
                         "buckets", (int)design->buckets, "drop_on_commit", design->drop_on_commit));
    return definition;
}

uint32_t sk_design_find(const sk_design *design, const char *name) {
    uint32_t position = 0;
    while (position < design->columns.count && strcasecmp(design->columns.items[position].name, name) != 0)
        position++;
    return position;
}

bool sk_design_position(const sk_design *design, const char *name, uint32_t *position, sk_error *error) {
    *position = sk_design_find(design, name);
    return *position < design->columns.count ||
           sk_fail(error, "42703", "table \"%s\" has no column \"%s\"", design->name, name);
}

bool sk_design_positions(sk_arena *arena, const sk_design *design, sk_texts names, sk_numbers *positions,
                         sk_error *error) {
    *positions = (sk_numbers){0};
    for (uint32_t position = 0; names.count == 0 && position < design->columns.count; position++)
        SK_PUSH(arena, *positions, position);
    SK_EACH (name, names) {
        uint32_t position;
        if (!sk_design_position(design, *name, &position, error))
            return false;
        if (sk_numbers_contain(*positions, position))
            return sk_fail(error, "42701", "column \"%s\" is named more than once", *name);
        SK_PUSH(arena, *positions, position);
    }
    return true;
}

bool sk_design_check_name(const sk_design *design, const char *name, sk_error *error) {
    if (strcasecmp(name, SK_COLUMN_FILE) == 0 || strcasecmp(name, SK_COLUMN_ROW) == 0)
        return sk_fail(error, "42701", "column name \"%s\" conflicts with a system column name", name);
    return sk_design_find(design, name) == design->columns.count ||
           sk_fail(error, "42701", "column \"%s\" is named more than once in table \"%s\"", name,
                   design->name);
}

/* A column of one of these names would hide the one through which DuckDB tells where a row is. */
static bool hides_row_identity(const char *name) {
    return strcasecmp(name, "file_row_number") == 0 || strcasecmp(name, "file_index") == 0;
}

bool sk_design_add_column(sk_arena *arena, sk_design *design, sk_design_column column, bool has_files,
                          sk_error *error) {
    if (!sk_design_check_name(design, column.name, error))
        return false;
    if (sk_type_has_unnamed_struct(column.type))
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "column \"%s\" cannot be stored: it holds a struct whose fields have no names",
                       column.name);
    if (column.type->kind != SK_KIND_VARIANT && sk_type_contains(column.type, SK_KIND_VARIANT))
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "column \"%s\" cannot be stored: it holds a VARIANT inside another type", column.name);
    /* Bare NULLs are stored as DuckDB stores them. */
    column.type = sk_type_replace(column.type, SK_KIND_UNKNOWN, sk_type_plain(SK_KIND_INTEGER));
    column.stored_name = column.name;
    if (has_files || hides_row_identity(column.name)) {
        uint64_t unique = 0;
        RAND_bytes((unsigned char *)&unique, sizeof unique);
        column.stored_name = sk_arena_format(arena, "%s_%016" PRIx64, column.name, unique);
    }
    SK_PUSH(arena, design->columns, column);
    return true;
}

static bool fail_too_long(const sk_design_column *column, sk_error *error) {
    return sk_fail(error, "22001", "value too long for type character%s(%u) in column \"%s\"",
                   column->padded ? "" : " varying", column->length, column->name);
}

bool sk_design_fit_fill(sk_arena *arena, sk_design_column *column, sk_error *error) {
    size_t size = strlen(column->fill);
    size_t length = sk_count_characters(column->fill, size);
    if (column->length == 0)
        return true;
    for (; size > 0 && column->fill[size - 1] == ' ' && (column->padded || length > column->length); size--)
        length--;
    column->fill = sk_arena_text_n(arena, column->fill, size);
    return length <= column->length || fail_too_long(column, error);
}

sk_sink sk_design_sink(sk_arena *arena, const sk_design *design, sk_destination destination) {
    destination.partition = design->partition;
    destination.bucket = design->bucket;
    destination.buckets = design->buckets;
    destination.sort = design->sort;
    sk_sink sink = {0};
    SK_EACH (column, design->columns) {
        if (column->not_null) {
            SK_PUSH(arena, destination.required, (uint32_t)sink.columns.count);
            SK_PUSH(arena, destination.required_names,
                    sk_arena_format(arena, "\"%s\" of relation \"%s\"", column->name, design->name));
        }
        if (column->length > 0) {
            sk_error too_long;
            fail_too_long(column, &too_long);
            SK_PUSH(arena, destination.limits,
                    (sk_length_limit){(uint32_t)sink.columns.count, column->length, column->padded,
                                      sk_arena_text(arena, too_long.message)});
        }
        SK_PUSH(arena, sink.columns, (sk_column){column->stored_name, column->type->sql});
    }
    sink.destination = sk_destination_encode(arena, &destination);
    return sink;
}

static const char *comment_key(sk_arena *arena, const char *column) {
    char *key =
        column != NULL ? sk_arena_format(arena, "comment on %s", column) : sk_arena_text(arena, "comment");
    for (char *letter = key; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return key;
}

const char *sk_properties_comment(sk_arena *arena, const char *properties, const char *column) {
    json_t *json = load(properties);
    const char *comment = sk_arena_text(arena, sk_member_text(json, comment_key(arena, column)));
    json_decref(json);
    return comment;
}

const char *sk_properties_with_comment(sk_arena *arena, const char *properties, const char *column,
                                       const char *comment) {
    json_t *json = load(properties);
    json_object_set_new(json, comment_key(arena, column),
                        comment != NULL ? json_string(comment) : json_null());
    return dump(arena, json);
}
