#include "coordinator/catalog/model/version.h"

#include "coordinator/catalog/model/pack.h"

#include <event2/util.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool sk_column_definitions_parse(sk_arena *arena, const json_t *list, sk_column_definitions *columns,
                                 sk_error *error) {
    size_t index;
    const json_t *item;
    json_array_foreach (list, index, item) {
        if (!sk_member_text(item, "name") || !sk_member_text(item, "type"))
            return sk_fail(error, SK_STATE_DATA, "a column lacks its name or its type");
        sk_column_definition column = {sk_member_text(item, "name"),
                                       sk_type_parse(sk_member_text(item, "type"), error),
                                       sk_member_text(item, "stored_name"), sk_member_text(item, "fill")};
        if (!column.type)
            return false;
        SK_PUSH(arena, *columns, column);
    }
    return true;
}

static void pack_definition(sk_packer *packer, const void *context) {
    const sk_table_definition *model = context;
    size_t count = model->columns.count;
    sk_table_definition *definition = sk_pack(packer, NULL, sizeof *definition);
    sk_column_definition *columns = sk_pack(packer, NULL, count * sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        const sk_column_definition *from = &model->columns.items[i];
        sk_column_definition column = {sk_pack_text(packer, from->name), from->type,
                                       sk_pack_text(packer, from->stored_name),
                                       sk_pack_text(packer, from->fill)};
        if (definition)
            columns[i] = column;
    }
    sk_table_definition packed = {{1, NULL, free},
                                  sk_pack_text(packer, model->source),
                                  sk_pack_text(packer, model->schema ? model->schema : SK_SCHEMA_PUBLIC),
                                  sk_pack_text(packer, model->name),
                                  {columns, count, count},
                                  sk_pack_text(packer, model->properties),
                                  model->placement};
    if (definition)
        *definition = packed;
}

const sk_table_definition *sk_table_definition_create(const sk_table_definition *model) {
    return sk_pack_block(pack_definition, model);
}

sk_hex_text sk_hex_key(uint64_t id) {
    sk_hex_text key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, id);
    return key;
}

static void destroy_version(void *item) {
    sk_table_version *version = item;
    sk_item_release(version->definition);
    sk_item_release(version->columns);
    sk_map_clear(&version->files);
    sk_map_clear(&version->troubled);
    sk_map_clear(&version->shapes);
    free(version);
}

static sk_table_version *allocate_version(uint64_t id) {
    sk_table_version *version = sk_allocate(sizeof *version);
    *version = (sk_table_version){{1, version->key, destroy_version}, id};
    memcpy(version->key, sk_hex_key(id).text, sizeof version->key);
    return version;
}

sk_table_version *sk_version_create(uint64_t id, const sk_table_definition *model) {
    while (id == 0)
        evutil_secure_rng_get_bytes(&id, sizeof id);
    sk_table_version *version = allocate_version(id);
    version->definition = sk_table_definition_create(model);
    return version;
}

void sk_version_share_files(sk_table_version *version, const sk_table_version *from) {
    version->files = sk_map_copy(from->files);
    version->troubled = sk_map_copy(from->troubled);
    version->shapes = sk_map_copy(from->shapes);
    version->rows = from->rows;
    version->bytes = from->bytes;
    version->splits = from->splits;
    version->replicated_files = from->replicated_files;
}

sk_table_version *sk_version_edit(const sk_table_version *version) {
    sk_table_version *next = allocate_version(version->id);
    next->revision = version->revision;
    next->definition = sk_item_retain(version->definition);
    next->columns = sk_item_retain(version->columns);
    sk_version_share_files(next, version);
    return next;
}

bool sk_version_is_void(const sk_table_version *version) {
    return version->definition->columns.count == 0 && version->shapes.count == 0 &&
           version->troubled.count == 0;
}

sk_map sk_version_shapes(const sk_table_version *version) {
    sk_map shapes = {0};
    SK_MAP_EACH(sk_shape_files, group, version->shapes)
    sk_map_put(&shapes, sk_item_retain(group->shape));
    return shapes;
}

void sk_version_define(sk_table_version *version, const sk_table_definition *definition) {
    sk_item_retain(definition);
    sk_item_release(version->definition);
    version->definition = definition;
}

static void destroy_shape_files(void *item) {
    sk_shape_files *group = item;
    sk_map_clear(&group->files);
    sk_item_release(group->shape);
    free(group);
}

static sk_shape_files *edit_shape_files(sk_table_version *version, const sk_shared_shape *shape) {
    sk_shape_files *group = sk_map_own(&version->shapes, shape->item.key);
    if (group)
        return group;
    const sk_shape_files *shared = sk_map_get(version->shapes, shape->item.key);
    group = sk_allocate(sizeof *group);
    *group = (sk_shape_files){{1, shape->item.key, destroy_shape_files},
                              sk_item_retain(shape),
                              shared ? sk_map_copy(shared->files) : (sk_map){0}};
    sk_map_put(&version->shapes, group);
    return group;
}

static void index_by_shape(sk_table_version *version, const sk_file *file, bool added) {
    SK_EACH (copy, file->copies) {
        const sk_shared_shape *shape = copy->description ? copy->description->shape : NULL;
        if (!shape)
            continue;
        sk_shape_files *group = edit_shape_files(version, shape);
        if (added)
            sk_map_put(&group->files, sk_item_retain(file));
        else
            sk_map_remove(&group->files, file->item.key);
        if (group->files.count == 0)
            sk_map_remove(&version->shapes, shape->item.key);
    }
}

/* `sign` is 1 or, as the totals are unsigned, UINT64_MAX for minus 1. */
static void add_to_totals(sk_table_version *version, const sk_file *file, uint64_t sign) {
    for (sk_shard shard = {0}; sk_file_next_shard(file, version->definition->placement, &shard);) {
        const sk_description *description = shard.copies->description;
        for (size_t i = 0; i < description->range_count; i++) {
            version->rows += sign * description->ranges[i].rows;
            version->bytes += sign * description->ranges[i].bytes;
        }
        version->splits += sign * description->range_count;
        version->replicated_files +=
            sign * (!shard.only && (shard.count > 1 || shard.copies->holders.count > 1));
    }
}

static void account_for(sk_table_version *version, const sk_file *file, bool added) {
    sk_verdict_kind verdict = sk_file_judge(file, version->definition->placement).kind;
    index_by_shape(version, file, added);
    if (verdict == SK_VERDICT_READY)
        add_to_totals(version, file, added ? 1 : UINT64_MAX);
    else if (verdict != SK_VERDICT_GIVEN_UP && added)
        sk_map_put(&version->troubled, sk_item_retain(file));
    else
        sk_map_remove(&version->troubled, file->item.key);
}

void sk_version_set_file(sk_table_version *version, const char *name, const sk_file *file) {
    const sk_file *old = sk_map_get(version->files, name);
    if (old)
        account_for(version, old, false);
    if (file) {
        account_for(version, file, true);
        sk_map_put(&version->files, file);
    } else {
        sk_map_remove(&version->files, name);
    }
}
