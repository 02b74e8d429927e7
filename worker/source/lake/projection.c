#include "worker/source/lake/projection.h"

#include <string.h>
#include <strings.h>

typedef struct {
    sk_arena *arena;
    sk_lake_pieces group;
    const char *match;
    bool required;
    unsigned lambdas;
    sk_error *error;
} projector;

static const char *location_of(const projector *self) {
    return sk_member_text(self->group.items[0]->json, "location");
}

static const char *quoted(sk_arena *arena, void (*add)(sk_buffer *, const char *), const char *text) {
    sk_buffer sql = {0};
    add(&sql, text);
    return sk_buffer_finish(&sql, arena);
}

const char *sk_lake_per_file(sk_arena *arena, sk_lake_pieces group, const char *const *texts,
                             const char *type) {
    bool varies = false;
    for (size_t i = 1; i < group.count; i++)
        varies |= texts[i] && texts[0] ? strcmp(texts[i], texts[0]) != 0 : texts[i] != texts[0];
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, varies ? "CAST([" : "CAST(");
    for (size_t i = 0; i < (varies ? group.count : 1); i++)
        sk_buffer_format(&sql, "%s%s", i ? ", " : "",
                         texts[i] ? quoted(arena, sk_buffer_add_literal, texts[i]) : "NULL");
    sk_buffer_format(&sql, varies ? "] AS %s[])[part.file_index::BIGINT + 1]" : " AS %s)", type);
    return sk_buffer_finish(&sql, arena);
}

/* ---- Finding a field ---- */

static bool has_name(const json_t *field, const char *name, int (*compare)(const char *, const char *)) {
    size_t index;
    const json_t *known;
    json_array_foreach (json_object_get(field, "names"), index, known)
        if (compare(json_string_value(known) ?: "", name) == 0)
            return true;
    return false;
}

/* Gives NULL if the struct lacks the field. */
static bool find_stored(const projector *self, const sk_stored_field *parent, const json_t *field,
                        const sk_stored_field **found) {
    bool by_name = strcmp(self->match, "name") == 0, any_id = false;
    *found = NULL;
    SK_EACH (stored, parent->children) {
        any_id |= stored->has_id;
        if (stored->has_id && !by_name
                ? stored->id == (int64_t)sk_member_count(field, "id")
                : strcmp(self->match, "id") != 0 && has_name(field, stored->name, strcmp)) {
            *found = stored;
            return true;
        }
        if (by_name && has_name(field, stored->name, strcasecmp))
            *found = stored;
    }
    if (any_id || strcmp(self->match, "id") != 0)
        return true;
    sk_fail(self->error, SK_STATE_DATA, "\"%s\" has no field ids, and the table has no name mapping",
            location_of(self));
    return sk_hint(self->error,
                   "An Iceberg table reads such files by its property schema.name-mapping.default.");
}

/* ---- Fields that are not in the files ---- */

static const char *pack_struct(sk_arena *arena, const sk_type *type, const char *const *members) {
    sk_buffer sql = {0};
    for (size_t i = 0; i < type->children.count; i++)
        sk_buffer_format(&sql, "%s%s := %s", i ? ", " : "struct_pack(",
                         quoted(arena, sk_buffer_add_identifier, type->children.items[i].name), members[i]);
    sk_buffer_add_text(&sql, ")");
    return sk_buffer_finish(&sql, arena);
}

static const json_t *child_of(const json_t *field, size_t index) {
    return json_array_get(json_object_get(field, "children"), index);
}

/* Each file's partition value, or else the field's default. */
static const char *fill_in(const projector *self, const json_t *field, const sk_type *type) {
    bool packed = type->kind == SK_KIND_STRUCT && sk_member_flag(field, "default");
    size_t count = packed ? type->children.count : self->group.count;
    const char **texts = SK_NEW_ARRAY(self->arena, const char *, count);
    const char *id = sk_arena_format(self->arena, "%lld", json_integer_value(json_object_get(field, "id")));
    for (size_t i = 0; i < count; i++) {
        if (packed) {
            texts[i] = fill_in(self, child_of(field, i), type->children.items[i].type);
            continue;
        }
        const json_t *value = json_object_get(json_object_get(self->group.items[i]->json, "values"), id);
        texts[i] = json_string_value(value ?: json_object_get(field, "default"));
    }
    return packed ? pack_struct(self->arena, type, texts)
                  : sk_lake_per_file(self->arena, self->group, texts, type->sql);
}

/* ---- Fields that are. Each of these returns `value` itself if it needs no change. ---- */

static const char *convert(projector *self, const char *value, const sk_stored_field *stored,
                           const json_t *field, const sk_type *type);

/* A cast between a timestamp with a zone and one without would go through the session's zone. */
static const char *convert_primitive(sk_arena *arena, const char *value, const sk_stored_field *stored,
                                     const sk_type *type) {
    if (strcmp(stored->type, type->sql) == 0)
        return value;
    if (type->kind == SK_KIND_TIMESTAMP_TZ)
        return sk_arena_format(arena, "make_timestamptz(epoch_us(%s))", value);
    if (stored->kind == SK_KIND_TIMESTAMP_TZ)
        value = sk_arena_format(arena, "make_timestamp(epoch_us(%s))", value);
    else if (stored->kind == SK_KIND_BLOB && type->kind == SK_KIND_VARCHAR)
        value = sk_arena_format(arena, "decode(%s)", value);
    else if (stored->kind == SK_KIND_VARCHAR && type->kind == SK_KIND_BLOB)
        value = sk_arena_format(arena, "encode(%s)", value);
    return sk_arena_format(arena, "CAST(%s AS %s)", value, type->sql);
}

/* `value` is the parent struct, or NULL for the file's row. `same` is cleared unless the field is as stored.
 */
static const char *project_member(projector *self, const char *value, const sk_stored_field *parent,
                                  const json_t *field, sk_type_child wanted, size_t position, bool *same) {
    const sk_stored_field *stored = NULL;
    if (!sk_member_flag(field, "partition") && !find_stored(self, parent, field, &stored))
        return NULL;
    if (!stored && self->required) {
        sk_fail(self->error, SK_STATE_CORRUPT, "\"%s\" lacks the field \"%s\"", location_of(self),
                wanted.name);
        return NULL;
    }
    if (!stored) {
        *same = false;
        return fill_in(self, field, wanted.type);
    }
    size_t index = (size_t)(stored - parent->children.items);
    const char *member = value ? sk_arena_format(self->arena, "struct_extract_at(%s, %zu)", value, index + 1)
                               : sk_arena_format(self->arena, "part.p%zu", index);
    const char *converted = convert(self, member, stored, field, wanted.type);
    *same &= converted == member && index == position && strcmp(stored->name, wanted.name) == 0;
    return converted;
}

static const char *convert_struct(projector *self, const char *value, const sk_stored_field *stored,
                                  const json_t *field, const sk_type *type) {
    const char **members = SK_NEW_ARRAY(self->arena, const char *, type->children.count);
    bool same = stored->children.count == type->children.count;
    for (size_t i = 0; i < type->children.count; i++)
        if (!(members[i] =
                  project_member(self, value, stored, child_of(field, i), type->children.items[i], i, &same)))
            return NULL;
    return same ? value
                : sk_arena_format(self->arena, "CASE WHEN %s IS NOT NULL THEN %s END", value,
                                  pack_struct(self->arena, type, members));
}

static const char *convert_collection(projector *self, const char *value, const sk_stored_field *stored,
                                      const json_t *field, const sk_type *type) {
    bool map = type->kind == SK_KIND_MAP, same = true;
    const char *item = sk_arena_format(self->arena, "item%u", self->lambdas++), *converted[2] = {0};
    for (size_t i = 0; i <= map; i++) {
        const char *part =
            map ? sk_arena_format(self->arena, "struct_extract_at(%s, %zu)", item, i + 1) : item;
        converted[i] =
            convert(self, part, &stored->children.items[i], child_of(field, i), type->children.items[i].type);
        if (!converted[i])
            return NULL;
        same &= converted[i] == part;
    }
    if (same)
        return value;
    if (!map)
        return sk_arena_format(self->arena, "list_transform(%s, lambda %s: %s)", value, item, converted[0]);
    return sk_arena_format(
        self->arena, "map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))",
        value, item, converted[0], converted[1]);
}

static const char *convert(projector *self, const char *value, const sk_stored_field *stored,
                           const json_t *field, const sk_type *type) {
    if (!sk_kind_is_nested(type->kind) && !sk_kind_is_nested(stored->kind))
        return convert_primitive(self->arena, value, stored, type);
    if (type->kind == SK_KIND_STRUCT && stored->kind == SK_KIND_STRUCT)
        return convert_struct(self, value, stored, field, type);
    if (type->kind == stored->kind && type->children.count == stored->children.count)
        return convert_collection(self, value, stored, field, type);
    sk_fail(self->error, SK_STATE_DATA, "the field \"%s\" of \"%s\" cannot be read as %s", stored->name,
            location_of(self), type->sql);
    return NULL;
}

const char *sk_lake_project(const sk_lake_reader *reader, sk_lake_pieces group, const json_t *field,
                            bool required, sk_error *error) {
    projector self = {reader->arena, group, sk_member_text(reader->detail, "match") ?: "", required,
                      .error = error};
    sk_type_child wanted = {sk_member_text(field, "name") ?: "",
                            sk_type_parse(sk_member_text(field, "type") ?: "", error)};
    bool same = false;
    return wanted.type ? project_member(&self, NULL, group.items[0]->row, field, wanted, 0, &same) : NULL;
}
