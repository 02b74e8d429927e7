#include "coordinator/catalog/model/columns.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A shape, with the first file that has it. */
typedef struct {
    const sk_shared_shape *shape;
    const sk_file *file;
    const sk_copy *copy;
    uint32_t index; /* among the shapes, in the order of their keys */
} first_use;
typedef SK_LIST(first_use) first_uses;

const char *sk_copy_mention(sk_arena *arena, const sk_file *file, const sk_copy *copy, sk_map workers) {
    const char *name =
        copy->description && copy->description->label ? copy->description->label : file->item.key;
    uint32_t worker = copy->holders.count ? copy->holders.items[0].worker : SK_ANY_WORKER;
    return worker == SK_ANY_WORKER
               ? sk_arena_format(arena, "\"%s\"", copy->identity ? copy->identity : name)
               : sk_arena_format(arena, "\"%s\" on %s", name, sk_workers_name(workers, worker));
}

static bool has_shape(const sk_copy *copy, const sk_shared_shape *shape) {
    return copy->description && copy->description->shape &&
           strcmp(copy->description->shape->item.key, shape->item.key) == 0;
}

/* Files come before databases, whose names begin with a slash. */
static int by_file_name(const void *first, const void *second) {
    const first_use *a = first;
    const first_use *b = second;
    int order = (a->file->kind == SK_FILE_DATABASE) - (b->file->kind == SK_FILE_DATABASE);
    order = order ? order : strcmp(a->file->item.key, b->file->item.key);
    return order ? order : (a->copy > b->copy) - (a->copy < b->copy);
}

static first_uses list_shapes(sk_arena *arena, const sk_table_version *version) {
    first_uses uses = {0};
    SK_MAP_EACH(sk_shape_files, group, version->shapes) {
        const sk_file *file = sk_map_after(group->files, NULL);
        const sk_copy *copy = file->copies.items;
        while (!has_shape(copy, group->shape))
            copy++;
        SK_PUSH(arena, uses, (first_use){group->shape, file, copy, (uint32_t)uses.count});
    }
    if (uses.count > 1)
        qsort(uses.items, uses.count, sizeof *uses.items, by_file_name);
    return uses;
}

/* Messages name the first file of a shape, so that counts too. */
static uint64_t sign(first_uses uses) {
    uint64_t hash = 0;
    SK_EACH (use, uses) {
        hash = XXH3_64bits_withSeed(use->shape->item.key, strlen(use->shape->item.key), hash);
        hash = XXH3_64bits_withSeed(use->file->item.key, strlen(use->file->item.key), hash);
        hash = XXH3_64bits_withSeed(use->copy->stamp, strlen(use->copy->stamp), hash);
    }
    return hash;
}

static const char *detail_of(sk_arena *arena, const sk_description *description) {
    json_t *members = json_loads(description->opaque, 0, NULL);
    const json_t *detail = json_object_get(members, "detail");
    const char *text = detail ? sk_json_dump(arena, detail) : NULL;
    json_decref(members);
    return text;
}

static sk_schema infer_schema(sk_arena *arena, const sk_table_version *version, first_uses uses,
                              sk_map workers) {
    sk_table_shape *shapes = SK_NEW_ARRAY(arena, sk_table_shape, uses.count);
    for (size_t i = 0; i < uses.count; i++) {
        const first_use *use = &uses.items[i];
        shapes[i] = (sk_table_shape){use->shape->shape, sk_copy_mention(arena, use->file, use->copy, workers),
                                     detail_of(arena, use->copy->description)};
    }
    return sk_schema_settle(arena, version->definition->name, shapes, uses.count);
}

static sk_schema declare_schema(sk_arena *arena, const sk_table_definition *definition, first_uses uses) {
    sk_schema schema = {0};
    SK_EACH (column, definition->columns)
        SK_PUSH(arena, schema.columns,
                (sk_schema_column){column->name, column->type,
                                   .stored_name = column->stored_name ? column->stored_name : column->name,
                                   .fill = column->fill});
    sk_shape_mapping *mappings = SK_NEW_ARRAY(arena, sk_shape_mapping, uses.count);
    for (size_t i = 0; i < uses.count; i++)
        mappings[i] = sk_schema_map(arena, schema.columns, uses.items[i].shape->shape);
    schema.mappings = mappings;
    return schema;
}

static void destroy(void *item) {
    sk_table_columns *columns = item;
    sk_item_release(columns->definition);
    sk_arena_destroy(columns->arena);
}

static void spell_columns(sk_table_columns *columns) {
    sk_schema_columns settled = columns->schema.columns;
    const char **notices = SK_NEW_ARRAY(columns->arena, const char *, settled.count);
    for (size_t i = 0; i < settled.count; i++) {
        SK_PUSH(columns->arena, columns->spelled,
                (sk_column){settled.items[i].name, settled.items[i].type->sql});
        notices[i] = settled.items[i].notice;
        if (notices[i])
            columns->notices = notices;
    }
}

/* The statements keep a table's layout among its properties. */
static void read_bucketing(sk_table_columns *columns) {
    const char *text = columns->definition->properties;
    json_t *properties = text ? json_loads(text, 0, NULL) : NULL;
    const json_t *keys = json_object_get(properties, "bucket");
    columns->buckets = (uint32_t)sk_member_count(properties, "buckets");
    for (size_t i = 0; i < json_array_size(keys); i++)
        SK_PUSH(columns->arena, columns->bucket_columns,
                (uint32_t)json_integer_value(json_array_get(keys, i)));
    json_decref(properties);
}

static void index_mappings(sk_table_columns *columns, first_uses uses) {
    const char **keys = SK_NEW_ARRAY(columns->arena, const char *, uses.count);
    uint32_t *mapping_of = SK_NEW_ARRAY(columns->arena, uint32_t, uses.count);
    for (uint32_t i = 0; i < uses.count; i++) {
        keys[uses.items[i].index] = sk_arena_text(columns->arena, uses.items[i].shape->item.key);
        mapping_of[uses.items[i].index] = i;
    }
    columns->shape_keys = (sk_texts){keys, uses.count};
    columns->mapping_of = mapping_of;
}

void sk_version_settle_columns(sk_table_version *version, sk_map workers) {
    sk_arena *arena = sk_arena_create();
    first_uses uses = list_shapes(arena, version);
    uint64_t signature = sign(uses);
    const sk_table_columns *old = version->columns;
    if (old && old->definition == version->definition && old->signature == signature) {
        sk_arena_destroy(arena);
        return;
    }
    sk_table_columns *columns = SK_NEW(arena, sk_table_columns);
    *columns = (sk_table_columns){{1, NULL, destroy},
                                  version->definition->columns.count
                                      ? declare_schema(arena, version->definition, uses)
                                      : infer_schema(arena, version, uses, workers),
                                  .definition = sk_item_retain(version->definition),
                                  .signature = signature,
                                  .arena = arena};
    spell_columns(columns);
    read_bucketing(columns);
    index_mappings(columns, uses);
    sk_item_release(old);
    version->columns = columns;
}

static int compare_keys(const void *key, const void *entry) {
    return strcmp(key, *(const char *const *)entry);
}

const sk_shape_mapping *sk_columns_mapping(const sk_table_columns *columns, const sk_shared_shape *shape) {
    sk_texts keys = columns->shape_keys;
    const char **found = bsearch(shape->item.key, keys.items, keys.count, sizeof *keys.items, compare_keys);
    return &columns->schema.mappings[columns->mapping_of[found - keys.items]];
}
