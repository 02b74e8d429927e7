/*
 * JSON and JSON Lines. DuckDB finds the types of each block, except for dates and times at the top level: it
 * would guess their order file by file, so those are profiled as text.
 */
#include "worker/source/text/survey.h"

#include <stdlib.h>
#include <string.h>

/* Nested dates are taken only in ISO order, and an object is never taken for a map. */
static const char detection[] =
    "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0, "
    "dateformat = '%Y-%m-%d', timestampformat = 'iso'";

typedef struct {
    sk_arena *arena;
    const sk_type *row; /* a struct */
    SK_LIST(sk_profile) profiles;
} json_table;

/* DuckDB calls JSON both what is mixed and what is only null or {}. This tells them apart by the values. */
static const sk_type *refine(sk_arena *arena, const sk_type *type, duckdb_vector vector, size_t count) {
    if (type->kind == SK_KIND_JSON) {
        const sk_type *shown = sk_type_plain(SK_KIND_UNKNOWN);
        duckdb_string_t *values = duckdb_vector_get_data(vector);
        for (size_t i = 0; i < count && shown != type; i++)
            if (duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), i))
                shown = strncmp(duckdb_string_t_data(&values[i]), "{}", 2) != 0 ? type
                        : shown->kind == SK_KIND_STRUCT                         ? shown
                                                        : sk_type_struct((sk_type_children){0});
        return shown;
    }
    if (!sk_type_contains(type, SK_KIND_JSON))
        return type;
    if (type->kind == SK_KIND_LIST)
        return sk_type_list(refine(arena, type->children.items[0].type, duckdb_list_vector_get_child(vector),
                                   duckdb_list_vector_get_size(vector)));
    sk_type_children fields = SK_CLONE(arena, type->children);
    for (size_t i = 0; i < fields.count; i++)
        fields.items[i].type =
            refine(arena, fields.items[i].type, duckdb_struct_vector_get_child(vector, i), count);
    return sk_type_struct(fields);
}

/* A key of `part` that `whole` spells in another case, or that is empty. DuckDB would find no values under
 * it. */
static const char *respelled_key(const sk_type *whole, const sk_type *part) {
    SK_EACH (child, part->children) {
        const sk_type_child *match = whole->kind != part->kind ? NULL
                                     : child->name             ? sk_type_field(whole, child->name)
                                                               : whole->children.items;
        if (part->kind == SK_KIND_STRUCT &&
            (!child->name || (match && strcmp(match->name, child->name) != 0)))
            return child->name ? child->name : "";
        const char *key = match ? respelled_key(match->type, child->type) : NULL;
        if (key)
            return key;
    }
    return NULL;
}

static bool is_string(sk_type_kind kind) {
    return kind == SK_KIND_VARCHAR || (kind >= SK_KIND_UUID && kind <= SK_KIND_TIMESTAMP_TZ);
}

/* Reads every value, so that none can fail a query later. Returns a key that cannot be a column's name, or
 * NULL. */
static const char *read_block(json_table *table, sk_block *block, const json_t *columns,
                              sk_type_children fields) {
    bool *present = SK_NEW_ARRAY(table->arena, bool, fields.count);
    sk_type_children refined = SK_CLONE(table->arena, fields);
    for (sk_block_select(block, columns); sk_block_next_chunk(block);) {
        for (size_t i = 0; i < fields.count; i++) {
            duckdb_vector vector = duckdb_data_chunk_get_vector(block->chunk, i);
            refined.items[i].type = refine(table->arena, fields.items[i].type, vector, block->height);
            for (size_t row = 0; row < block->height && !present[i]; row++)
                present[i] = duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row);
        }
        const sk_type *row = sk_type_struct(refined);
        table->row = sk_type_merge_json(table->row, row);
        if (respelled_key(table->row, row))
            return respelled_key(table->row, row);
        while (table->profiles.count < table->row->children.count)
            SK_PUSH(table->arena, table->profiles, (sk_profile){0});
        for (size_t i = 0; i < fields.count; i++) {
            sk_profile *profile =
                &table->profiles
                     .items[sk_type_field(table->row, fields.items[i].name) - table->row->children.items];
            sk_type_kind kind = fields.items[i].type->kind;
            for (size_t at = 0; (kind == SK_KIND_VARCHAR || kind == SK_KIND_JSON) && at < block->height;
                 at++) {
                sk_bytes text = sk_block_text(block, i, at);
                if (kind == SK_KIND_JSON && text.data && *text.data == '"')
                    text = (sk_bytes){text.data + 1, text.size - 2};
                if (text.data)
                    sk_profile_add(profile, (const char *)text.data, text.size,
                                   sk_member_text(block->records.detail, "null"),
                                   sk_block_line(block, block->first + at));
            }
        }
    }
    /* DuckDB renames such a key, and then finds nothing under the new name. */
    for (size_t i = 0; i < fields.count && !block->records.error.kind; i++)
        if (!present[i] && !sk_type_contains(fields.items[i].type, SK_KIND_JSON))
            return fields.items[i].name;
    return NULL;
}

static void profile_block(void *context, sk_block *block) {
    json_table *table = context;
    sk_error error = {0};
    if (!sk_block_publish(block))
        return;
    char *call = sk_block_call(block, detection);
    json_t *columns = sk_describe_call(block->connection, call, &error);
    sk_type_children fields = {0};
    size_t index;
    json_t *column;
    json_array_foreach (columns, index, column) {
        const sk_type *type = sk_type_parse(sk_member_text(column, "type"), &error);
        type = !type || is_string(type->kind) ? sk_type_plain(SK_KIND_VARCHAR) : type;
        json_object_set_new(column, "type", json_string(type->sql));
        SK_PUSH(table->arena, fields, (sk_type_child){sk_member_text(column, "name"), type});
    }
    const char *key = error.kind ? NULL
                      : sk_type_has_unnamed_struct(sk_type_struct(fields))
                          ? ""
                          : read_block(table, block, columns, fields);
    if (error.kind)
        sk_block_fail(block, error.message);
    else if (key)
        sk_fail(&block->records.error, SK_STATE_DATA,
                "a key (\"%s\") is empty, or differs from another only in case", key);
    json_decref(columns);
    free(call);
}

static bool describe_objects(const sk_data_file *file, json_t *part, sk_error *error) {
    json_table table = {file->arena, sk_type_struct((sk_type_children){0})};
    if (!sk_survey_blocks(file, part, profile_block, &table, error))
        return false;
    SK_EACH (field, table.row->children)
        json_array_append_new(json_object_get(part, "columns"),
                              json_pack("{ss ss*}", "name", field->name, "type",
                                        field->type->kind == SK_KIND_VARCHAR ? NULL : field->type->sql));
    return sk_profiles_describe(table.profiles.items, file->options, part, error);
}

static bool describe_json(const sk_data_file *file, json_t *part, sk_error *error) {
    return sk_survey_text(file, part, describe_objects, error);
}

const sk_file_format sk_json_format = {"json", describe_json};
