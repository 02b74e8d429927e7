/*
 * JSON and JSON Lines. DuckDB finds the types of each block, except for dates and times at the top level: it
 * would guess their order file by file, so those are profiled as text.
 */
#include "worker/source/text/declared.h"
#include "worker/source/text/spelling.h"
#include "worker/source/text/survey.h"

#include <stdlib.h>
#include <string.h>

/* Nested dates are taken only in ISO order, and an object is never taken for a map. */
static const char detection[] =
    "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0, "
    "dateformat = '%Y-%m-%d', timestampformat = 'iso'";

/* A bit for each kind that DuckDB finds in strings. */
#define STRING_KINDS ((UINT64_C(2) << SK_KIND_TIMESTAMP_TZ) - (UINT64_C(1) << SK_KIND_UUID))

typedef struct {
    sk_arena *arena;
    const sk_type *row; /* a struct */
    SK_LIST(sk_profile) profiles;
} json_table;

/*
 * DuckDB calls JSON both what is mixed and what is only null or {}, and it takes "10-11-12" and "epoch" for
 * dates. The values, as text, tell them apart.
 */
static const sk_type *type_shown(sk_type_kind kind, duckdb_vector vector, size_t count) {
    duckdb_string_t *values = duckdb_vector_get_data(vector);
    const sk_type *type = sk_type_plain(SK_KIND_UNKNOWN);
    const sk_type *plain = kind == SK_KIND_DATE ? sk_type_plain(kind) : sk_type_struct((sk_type_children){0});
    for (size_t i = 0; i < count; i++) {
        if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), i))
            continue;
        const char *text = duckdb_string_t_data(&values[i]);
        if (kind == SK_KIND_DATE ? !(sk_spelling(text, duckdb_string_t_length(values[i])) & SK_READS_ISO)
                                 : strncmp(text, "{}", 2) != 0)
            return sk_type_plain(kind == SK_KIND_DATE ? SK_KIND_VARCHAR : kind);
        type = plain;
    }
    return type;
}

static const sk_type *refine(sk_arena *arena, const sk_type *type, duckdb_vector vector, size_t count) {
    if (type->kind == SK_KIND_JSON || type->kind == SK_KIND_DATE)
        return type_shown(type->kind, vector, count);
    if (!sk_type_contains(type, SK_KIND_JSON) && !sk_type_contains(type, SK_KIND_DATE))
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

/* A key of `part` that `whole` spells in another case, or NULL. Only one spelling would be read. */
static const char *respelled_key(const sk_type *whole, const sk_type *part) {
    for (size_t i = 0; whole->kind == part->kind && i < part->children.count; i++) {
        const sk_type_child *child = &part->children.items[i];
        const sk_type_child *match =
            child->name ? sk_type_field(whole, child->name) : &whole->children.items[i];
        const char *key = child->name && strcmp(match->name, child->name) != 0
                              ? child->name
                              : respelled_key(match->type, child->type);
        if (key)
            return key;
    }
    return NULL;
}

static void profile_column(sk_profile *profile, const sk_block *block, size_t column, sk_type_kind kind) {
    const char *null = sk_member_text(block->records.detail, "null");
    for (size_t row = 0; row < block->height; row++) {
        sk_bytes text = sk_block_text(block, column, row);
        if (kind == SK_KIND_JSON && text.data && *text.data == '"')
            text = (sk_bytes){text.data + 1, text.size - 2};
        if (text.data)
            sk_profile_add(profile, (const char *)text.data, text.size, null,
                           sk_block_line(block, block->first + row));
    }
}

/* This and the next return NULL, or a key that cannot be a column's or a field's name. */
static const char *add_chunk(json_table *table, const sk_block *block, sk_type_children fields) {
    sk_type_children refined = SK_CLONE(table->arena, fields);
    for (size_t i = 0; i < fields.count; i++)
        refined.items[i].type = refine(table->arena, fields.items[i].type,
                                       duckdb_data_chunk_get_vector(block->chunk, i), block->height);
    const sk_type *row = sk_type_struct(refined);
    table->row = sk_type_merge_json(table->row, row);
    while (table->profiles.count < table->row->children.count)
        SK_PUSH(table->arena, table->profiles, (sk_profile){0});
    for (size_t i = 0; i < fields.count; i++) {
        sk_type_kind kind = fields.items[i].type->kind;
        size_t position =
            (size_t)(sk_type_field(table->row, fields.items[i].name) - table->row->children.items);
        if (kind == SK_KIND_VARCHAR || kind == SK_KIND_JSON)
            profile_column(&table->profiles.items[position], block, i, kind);
    }
    return respelled_key(table->row, row);
}

/* It reads every value, so that none can fail a query later. */
static const char *read_block(json_table *table, sk_block *block, const json_t *columns,
                              sk_type_children fields) {
    if (sk_type_has_unnamed_struct(sk_type_struct(fields)))
        return "";
    bool *present = SK_NEW_ARRAY(table->arena, bool, fields.count);
    for (sk_block_select(block, columns); sk_block_next_chunk(block);) {
        const char *key = add_chunk(table, block, fields);
        if (key)
            return key;
        for (size_t i = 0; i < fields.count; i++) {
            uint64_t *validity = duckdb_vector_get_validity(duckdb_data_chunk_get_vector(block->chunk, i));
            for (size_t row = 0; row < block->height && !present[i]; row++)
                present[i] = duckdb_validity_row_is_valid(validity, row);
        }
    }
    /* DuckDB renames such a key, and then finds nothing under the new name. */
    for (size_t i = 0; i < fields.count && !block->records.error.kind; i++)
        if (!present[i] && !sk_type_contains(fields.items[i].type, SK_KIND_JSON))
            return fields.items[i].name;
    return NULL;
}

/*
 * DuckDB's detection costs four times what its reading does, so it is shown the sample first. That gives the
 * whole block's types, unless a nested string is taken for a date or the like.
 */
static void profile_block(void *context, sk_block *block) {
    json_table *table = context;
    if (block->records.keys > SK_COLUMN_LIMIT)
        return; /* the file has been refused */
    sk_error error = {0};
    char *call = sk_block_publish(block, &block->sample) ? sk_block_call(block, detection) : NULL;
    json_t *columns = call ? sk_describe_call(block->connection, call, &error) : NULL;
    sk_type_children fields = {0};
    uint64_t kinds = 0;
    size_t index;
    json_t *column;
    json_array_foreach (columns, index, column) {
        const sk_type *type = sk_type_parse(sk_member_text(column, "type"), &error);
        if (!type || (STRING_KINDS >> type->kind & 1))
            type = sk_type_plain(SK_KIND_VARCHAR);
        kinds |= type->kinds;
        const sk_type *as_read = sk_type_replace(type, SK_KIND_DATE, sk_type_plain(SK_KIND_VARCHAR));
        json_object_update_new(column, json_pack("{ss sb}", "type", as_read->sql, "as_written", true));
        SK_PUSH(table->arena, fields, (sk_type_child){sk_member_text(column, "name"), type});
    }
    if ((error.kind || (kinds & STRING_KINDS)) && block->sample.size < block->text.size) {
        block->sample.size = 0;
        sk_buffer_add(&block->sample, block->text.data, block->text.size);
        profile_block(table, block);
    } else if (error.kind) {
        /* It refuses objects that are all empty, which are rows all the same. */
        if (strchr(block->text.data, ':') || !strstr(error.message, "expected records"))
            sk_block_fail(block, error.message);
    } else if (call) {
        const char *key = read_block(table, block, columns, fields);
        if (key)
            sk_fail(&block->records.error, SK_STATE_DATA,
                    "a key (\"%s\") is empty, or differs from another only in case", key);
    }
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
    return sk_survey_text(file, part, describe_objects, error) && sk_check_declared(file, part, error);
}

const sk_file_format sk_json_format = {"json", describe_json};
