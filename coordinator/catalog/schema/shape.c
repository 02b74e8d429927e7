#include "coordinator/catalog/schema/shape.h"

#include "skein/report.h"

static const char *text_or(sk_arena *arena, const json_t *object, const char *key, const char *otherwise) {
    const char *text = sk_member_text(object, key);
    return text ? sk_arena_text(arena, text) : otherwise;
}

static const sk_type *read_type(sk_arena *arena, sk_shape *shape, const json_t *object, const char *key) {
    sk_error error;
    const char *sql = sk_member_text(object, key);
    const sk_type *type = sk_type_parse(sql ? sql : "", &error);
    if (!type)
        shape->problem = sk_arena_text(arena, error.message);
    return type;
}

static sk_shape_column read_column(sk_arena *arena, sk_shape *shape, const json_t *json) {
    sk_shape_column column = {
        .name = text_or(arena, json, "name", ""),
        .stored = read_type(arena, shape, json, "type"),
        .reading = {text_or(arena, json, "shows", NULL), .format = text_or(arena, json, "format", NULL)},
        .assumes = text_or(arena, json, "assumes", NULL),
        .needs = text_or(arena, json, "needs", ""),
        .doubts = text_or(arena, json, "doubts", ""),
        .presumed = sk_member_flag(json, "presumed"),
        .firm = sk_member_flag(json, "firm"),
        .loose = sk_member_flag(json, "loose"),
        .declared = json_object_get(json, "declared") ? read_type(arena, shape, json, "declared") : NULL,
        .folder = sk_member_flag(json, "folder"),
        .stray = sk_member_flag(json, "stray"),
    };
    column.header = text_or(arena, json, "header", column.name);
    column.reading.type =
        json_object_get(json, "known") ? read_type(arena, shape, json, "known") : column.stored;
    const json_t *either = json_object_get(json, "either");
    for (size_t i = 0; either && i < SK_COUNT(column.either); i++) {
        const json_t *reading = json_array_get(either, i);
        column.either[i] =
            (sk_reading){text_or(arena, reading, "convention", ""), read_type(arena, shape, reading, "type"),
                         text_or(arena, reading, "format", NULL), sk_member_flag(reading, "misfits")};
    }
    return column;
}

const sk_shape *sk_shape_read(sk_arena *arena, const json_t *columns) {
    sk_shape *shape = SK_NEW(arena, sk_shape);
    size_t index;
    const json_t *column;
    json_array_foreach (columns, index, column)
        SK_PUSH(arena, shape->columns, read_column(arena, shape, column));
    return shape;
}

const char *sk_shape_example(sk_arena *arena, const sk_table_shape *shape, const sk_shape_column *column) {
    json_t *detail = shape->detail ? json_loads(shape->detail, 0, NULL) : NULL;
    const char *example = text_or(arena, json_object_get(detail, "examples"), column->name, "");
    json_decref(detail);
    return example;
}
