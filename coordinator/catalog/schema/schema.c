#include "coordinator/catalog/schema/schema.h"

#include "coordinator/catalog/schema/conventions.h"
#include "coordinator/catalog/schema/dialects.h"
#include "skein/report.h"
#include "skein/write.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef SK_LIST(sk_occurrences) column_list;

/* ---- Matching columns by name ---- */

/* The folded headers that one file has in two spellings, such as Key and key. */
static json_t *find_twins(sk_arena *arena, const sk_table_shape *shapes, size_t count) {
    json_t *twins = json_object();
    for (size_t i = 0; i < count; i++) {
        json_t *spellings = json_object();
        SK_EACH (column, shapes[i].shape->columns) {
            const char *folded = sk_fold_name(arena, column->header);
            const char *earlier = sk_member_text(spellings, folded);
            if (earlier && strcmp(earlier, column->header) != 0)
                json_object_set_new(twins, folded, json_true());
            json_object_set_new(spellings, folded, json_string(column->header));
        }
        json_decref(spellings);
    }
    return twins;
}

/* Case is ignored, except between twins. The second column of one name matches the second in another file. */
static column_list match_columns(sk_arena *arena, const sk_table_shape *shapes, size_t count) {
    column_list columns = {0};
    json_t *twins = find_twins(arena, shapes, count);
    json_t *positions = json_object();
    for (size_t i = 0; i < count; i++) {
        json_t *repeats = json_object();
        SK_EACH (column, shapes[i].shape->columns) {
            const char *folded = sk_fold_name(arena, column->header);
            const char *name = json_object_get(twins, folded) ? column->header : folded;
            json_int_t repeat = (json_int_t)sk_member_count(repeats, name);
            json_object_set_new(repeats, name, json_integer(repeat + 1));
            const char *key = sk_arena_format(arena, "%lld %s", repeat, name);
            if (!json_object_get(positions, key)) {
                json_object_set_new(positions, key, json_integer((json_int_t)columns.count));
                SK_PUSH(arena, columns, (sk_occurrences){0});
            }
            sk_occurrences *occurrences = &columns.items[sk_member_count(positions, key)];
            SK_PUSH(arena, *occurrences, (sk_occurrence){&shapes[i], column, column->reading});
        }
        json_decref(repeats);
    }
    json_decref(twins);
    json_decref(positions);
    return columns;
}

/* ---- One type for a column ---- */

static bool is_text(const sk_occurrence *occurrence) {
    return occurrence->reading.type->kind == SK_KIND_VARCHAR;
}

/* Text that looks like numbers in one file is still text if another has words there, as in a single file. */
static bool can_be_text(const sk_occurrence *occurrence) {
    const sk_type *type = occurrence->reading.type;
    return is_text(occurrence) || type->kind == SK_KIND_UNKNOWN ||
           (occurrence->column->loose && !sk_kind_is_nested(type->kind));
}

/* What a column is when its types do not merge, or NULL. */
static const sk_type *type_of_last_resort(sk_occurrences column) {
    const sk_type *as_json = sk_type_plain(SK_KIND_UNKNOWN);
    bool all_loose = true;
    bool all_folders = true;
    bool all_can_be_text = true;
    bool has_json = false;
    bool has_text = false;
    SK_EACH (occurrence, column) {
        const sk_type *type = occurrence->reading.type;
        if (type->kind == SK_KIND_UNKNOWN)
            continue;
        as_json = sk_type_merge_json(as_json, type);
        all_loose &= occurrence->column->loose;
        all_folders &= occurrence->column->folder;
        all_can_be_text &= can_be_text(occurrence);
        has_json |= type->kind == SK_KIND_JSON || sk_kind_is_nested(type->kind);
        has_text |= is_text(occurrence);
    }
    if (all_loose && has_json)
        return as_json;
    return all_folders || (has_text && all_can_be_text) ? sk_type_plain(SK_KIND_VARCHAR) : NULL;
}

static const char *conflict(sk_arena *arena, const sk_occurrence *a, const sk_occurrence *b) {
    const sk_type *declared = a->column->declared;
    return sk_arena_format(arena, "column \"%s\" is %s%s in %s, but %s in %s", a->column->name,
                           declared ? "declared " : "", (declared ? declared : a->reading.type)->sql,
                           declared ? "_options.json" : a->shape->file, b->reading.type->sql, b->shape->file);
}

/* A worker checks the values of its text files against its own declaration. Any other type must widen to it.
 */
static const char *check_declared(sk_arena *arena, sk_occurrences column, const sk_occurrence *declaring) {
    const sk_type *type = declaring->column->declared;
    SK_EACH (other, column) {
        const sk_type *own = other->reading.type;
        if (other->column->declared && other->column->declared != type)
            return sk_arena_format(
                arena,
                "column \"%s\" is declared differently for %s and for %s; give both the same _options.json",
                other->column->name, declaring->shape->file, other->shape->file);
        bool is_cast = other->column->folder && own->kind == SK_KIND_BIGINT && sk_kind_is_number(type->kind);
        if (sk_type_merge(type, own) != type && !is_cast &&
            !(type->kind == SK_KIND_VARCHAR && can_be_text(other)))
            return conflict(arena, declaring, other);
    }
    return NULL;
}

/* Where no file has a value, the types that the files store decide if they agree. */
static const sk_type *fill_unknown(sk_occurrences column, const sk_type *type) {
    const sk_type *filled = type;
    SK_EACH (occurrence, column)
        if (filled && sk_type_contains(type, SK_KIND_UNKNOWN))
            filled = sk_type_merge(filled, occurrence->column->stored);
    return sk_type_complete(filled ? filled : type);
}

static const char *find_stray(sk_arena *arena, const char *table, sk_occurrences column) {
    bool has_typed = false;
    SK_EACH (occurrence, column) {
        sk_type_kind kind = occurrence->reading.type->kind;
        has_typed |= occurrence->column->stray ||
                     (!occurrence->column->folder &&
                      (sk_kind_is_number(kind) || (kind >= SK_KIND_DATE && kind <= SK_KIND_TIMESTAMP_TZ)));
    }
    SK_EACH (occurrence, column) {
        const char *value = has_typed && (is_text(occurrence) || occurrence->column->stray)
                                ? sk_shape_example(arena, occurrence->shape, occurrence->column)
                                : "";
        if (*value)
            return sk_arena_format(
                arena,
                "column \"%s\" of table \"%s\" holds numbers or dates, but is read as text because "
                "of %s in %s; set \"null\", \"decimal\" or \"columns\" for the table in _options.json",
                occurrence->column->name, table, value, occurrence->shape->file);
    }
    return NULL;
}

/* Sets the column's type and notice. Returns NULL, or the problem. */
static const char *settle_type(sk_arena *arena, const char *table, sk_occurrences column,
                               sk_schema_column *result) {
    SK_EACH (occurrence, column) {
        if (occurrence->column->declared) {
            result->type = occurrence->column->declared;
            return check_declared(arena, column, occurrence);
        }
    }
    const sk_type *type = sk_type_plain(SK_KIND_UNKNOWN);
    const sk_occurrence *later = column.items;
    for (; later != column.items + column.count; later++)
        if ((type = sk_type_merge(type, later->reading.type)) == NULL)
            break;
    if (!type && (type = type_of_last_resort(column)) == NULL) {
        const sk_occurrence *earlier = column.items;
        while (earlier + 1 != later && sk_type_merge(earlier->reading.type, later->reading.type))
            earlier++;
        return conflict(arena, earlier, later);
    }
    result->type = fill_unknown(column, type);
    if (result->type->kind == SK_KIND_VARCHAR || result->type->kind == SK_KIND_JSON)
        result->notice = find_stray(arena, table, column);
    return NULL;
}

/* ---- How each shape maps onto the columns ---- */

static bool has_column(const sk_shape *shape, const char *name) {
    SK_EACH (column, shape->columns)
        if (strcasecmp(column->name, name) == 0)
            return true;
    return false;
}

/* What a scan gives for a column that a file lacks. Only a written table's has a stored name. */
static json_t *describe_absent(const sk_schema_column *column, const sk_shape *shape) {
    if (column->fill)
        return json_pack("{ss}", "fill", column->fill);
    if (column->stored_name && strcmp(column->stored_name, SK_COLUMN_FILE) == 0)
        return json_pack("{ss sb}", "identity", "file", "hidden", has_column(shape, "file_index"));
    if (column->stored_name && strcmp(column->stored_name, SK_COLUMN_ROW) == 0)
        return json_pack("{ss sb}", "identity", "row", "hidden", has_column(shape, "file_row_number"));
    return json_null();
}

/* `own` has an occurrence for each column of the table, whose `column` is NULL if the shape lacks it. */
static sk_shape_mapping map_shape(sk_arena *arena, sk_schema_columns columns, const sk_shape *shape,
                                  const sk_occurrence *own) {
    sk_column_source *sources = SK_NEW_ARRAY(arena, sk_column_source, columns.count);
    json_t *differs = json_object();
    for (size_t i = 0; i < columns.count; i++) {
        const sk_schema_column *column = &columns.items[i];
        const sk_shape_column *source = own[i].column;
        if (!source) {
            sources[i].position = -1;
            json_object_set_new(differs, column->name, describe_absent(column, shape));
            continue;
        }
        sources[i] = (sk_column_source){(int)(source - shape->columns.items),
                                        source->stored->kind == SK_KIND_TIMESTAMP
                                            ? source->stored == column->type && !source->folder
                                            : sk_kind_is_integer(column->type->kind) ||
                                                  column->type->kind == SK_KIND_DATE,
                                        source->folder ? sk_arena_text(arena, source->name) : NULL,
                                        column->type->kind == SK_KIND_VARCHAR ? column->stored_name : NULL,
                                        source->stored == column->type && !source->folder};
        if (source->loose || source->stored != column->type || strcmp(source->name, column->name) != 0)
            json_object_set_new(differs, column->name,
                                json_pack("{ss ss ss* so*}", "name", source->name, "type",
                                          (source->loose ? own[i].reading.type : source->stored)->sql,
                                          "format", own[i].reading.format, "folder",
                                          source->folder ? json_true() : NULL));
    }
    char *text = json_dumps(differs, JSON_COMPACT);
    sk_shape_mapping mapping = {sources, sk_arena_text(arena, text)};
    free(text);
    json_decref(differs);
    return mapping;
}

sk_shape_mapping sk_schema_map(sk_arena *arena, sk_schema_columns columns, const sk_shape *shape) {
    sk_arena *scratch = sk_arena_create();
    sk_occurrence *own = SK_NEW_ARRAY(scratch, sk_occurrence, columns.count);
    json_t *positions = json_object();
    for (size_t i = 0; i < columns.count; i++)
        json_object_set_new(positions, sk_fold_name(scratch, columns.items[i].stored_name),
                            json_integer((json_int_t)i));
    SK_EACH (column, shape->columns) {
        const json_t *position = json_object_get(positions, sk_fold_name(scratch, column->name));
        if (position)
            own[json_integer_value(position)] = (sk_occurrence){NULL, column, column->reading};
    }
    sk_shape_mapping mapping = map_shape(arena, columns, shape, own);
    json_decref(positions);
    sk_arena_destroy(scratch);
    return mapping;
}

/* Each column's occurrences are in the order of the shapes, so this takes them from the front. */
static const sk_shape_mapping *map_shapes(sk_arena *arena, sk_schema_columns columns, column_list matched,
                                          const sk_table_shape *shapes, size_t count) {
    sk_shape_mapping *mappings = SK_NEW_ARRAY(arena, sk_shape_mapping, count);
    sk_occurrence *own = SK_NEW_ARRAY(arena, sk_occurrence, matched.count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < matched.count; j++) {
            sk_occurrences *rest = &matched.items[j];
            bool present = rest->count && rest->items->shape == &shapes[i];
            own[j] = present ? *rest->items++ : (sk_occurrence){0};
            rest->count -= present;
        }
        mappings[i] = map_shape(arena, columns, shapes[i].shape, own);
    }
    return mappings;
}

sk_schema sk_schema_settle(sk_arena *arena, const char *table, const sk_table_shape *shapes, size_t count) {
    sk_schema schema = {0};
    for (size_t i = 0; i < count && !schema.problem; i++)
        if (shapes[i].shape->problem)
            schema.problem = sk_arena_format(arena, "%s in %s", shapes[i].shape->problem, shapes[i].file);

    sk_arena *scratch = sk_arena_create();
    column_list matched = schema.problem ? (column_list){0} : match_columns(scratch, shapes, count);
    if (!schema.problem && matched.count == 0 && count > 0)
        schema.problem = sk_arena_format(arena, "it has no columns, because %s is empty", shapes[0].file);
    if (!schema.problem)
        schema.problem =
            sk_arena_text(arena, sk_dialects_check(scratch, shapes, count, matched.items, matched.count));
    if (!schema.problem)
        schema.problem = sk_conventions_settle(arena, table, matched.items, matched.count);

    json_t *names = json_object();
    SK_EACH (occurrences, matched) {
        sk_schema_column column = {sk_unique_name(arena, names, occurrences->items->column->name),
                                   sk_type_plain(SK_KIND_VARCHAR)};
        const char *problem = settle_type(arena, table, *occurrences, &column);
        schema.problem = schema.problem ? schema.problem : problem;
        SK_PUSH(arena, schema.columns, column);
    }
    json_decref(names);
    schema.mappings = map_shapes(arena, schema.columns, matched, shapes, count);
    sk_arena_destroy(scratch);
    return schema;
}
