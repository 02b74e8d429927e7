#include "coordinator/catalog/model/state.h"

#include "coordinator/catalog/model/columns.h"
#include "coordinator/catalog/model/pack.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    sk_item item;
    uint64_t table;
} table_name;

sk_catalog_state sk_state_copy(const sk_catalog_state *state) {
    return (sk_catalog_state){sk_map_copy(state->workers), sk_map_copy(state->tables),
                              sk_map_copy(state->names), sk_map_copy(state->objects),
                              sk_map_copy(state->epochs)};
}

void sk_state_clear(sk_catalog_state *state) {
    sk_map_clear(&state->workers);
    sk_map_clear(&state->tables);
    sk_map_clear(&state->names);
    sk_map_clear(&state->objects);
    sk_map_clear(&state->epochs);
}

void sk_state_assign(sk_catalog_state *state, const sk_catalog_state *from) {
    sk_catalog_state copy = sk_state_copy(from);
    sk_state_clear(state);
    *state = copy;
}

bool sk_states_are_one(const sk_catalog_state *a, const sk_catalog_state *b) {
    return a->workers.root == b->workers.root && a->tables.root == b->tables.root &&
           a->objects.root == b->objects.root && a->epochs.root == b->epochs.root;
}

char *sk_name_key(const char *kind, const char *schema, const char *name) {
    schema = schema ? schema : SK_SCHEMA_PUBLIC;
    char *key = sk_format("%s %zu %s %s", kind, strlen(schema), schema, name);
    for (char *at = key; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return key;
}

static const void *find_named(sk_map map, const char *kind, const char *schema, const char *name) {
    char *key = sk_name_key(kind, schema, name);
    const void *found = sk_map_get(map, key);
    free(key);
    return found;
}

/* ---- Tables ---- */

const sk_table_version *sk_state_table_by_id(const sk_catalog_state *state, uint64_t id) {
    return sk_map_get(state->tables, sk_hex_key(id).text);
}

const sk_table_version *sk_state_table(const sk_catalog_state *state, const char *source, const char *schema,
                                       const char *name) {
    const table_name *found = find_named(state->names, source, schema, name);
    return found ? sk_state_table_by_id(state, found->table) : NULL;
}

static void destroy_name(void *item) {
    free((char *)((table_name *)item)->item.key);
    free(item);
}

static char *key_of(const sk_table_definition *definition) {
    return sk_name_key(definition->source, definition->schema, definition->name);
}

static void remove_version(sk_catalog_state *state, uint64_t id) {
    const sk_table_version *old = sk_state_table_by_id(state, id);
    if (!old)
        return;
    char *key = key_of(old->definition);
    const table_name *name = sk_map_get(state->names, key);
    /* While tables swap names, another may have taken this one already. */
    if (name && name->table == id)
        sk_map_remove(&state->names, key);
    free(key);
    sk_map_remove(&state->tables, sk_hex_key(id).text);
}

void sk_state_remove_table(sk_catalog_state *state, uint64_t id) {
    char *statistics = sk_name_key(SK_OBJECT_STATISTICS, NULL, sk_hex_key(id).text);
    if (sk_map_get(state->objects, statistics))
        sk_map_remove(&state->objects, statistics);
    free(statistics);
    remove_version(state, id);
}

void sk_state_put_table(sk_catalog_state *state, sk_table_version *version) {
    sk_version_settle_columns(version, state->workers);
    const sk_table_version *old = sk_state_table_by_id(state, version->id);
    if (!old || old->definition != version->definition) {
        remove_version(state, version->id);
        table_name *name = sk_allocate(sizeof *name);
        *name = (table_name){{1, key_of(version->definition), destroy_name}, version->id};
        sk_map_put(&state->names, name);
    }
    sk_map_put(&state->tables, version);
}

/* ---- Objects ---- */

const sk_catalog_object *sk_state_object(const sk_catalog_state *state, const char *kind, const char *schema,
                                         const char *name) {
    return find_named(state->objects, kind, schema, name);
}

static void pack_object(sk_packer *packer, const void *context) {
    const sk_catalog_object *model = context;
    size_t count = model->reads.count;
    sk_catalog_object *object = sk_pack(packer, NULL, sizeof *object);
    const char **reads = sk_pack(packer, NULL, count * sizeof *reads);
    for (size_t i = 0; i < count; i++) {
        const char *read = sk_pack_text(packer, model->reads.items[i]);
        if (object)
            reads[i] = read;
    }
    char *key = sk_name_key(model->kind, model->schema, model->name);
    sk_catalog_object packed = {{1, sk_pack_text(packer, key), free},
                                sk_pack_text(packer, model->kind),
                                sk_pack_text(packer, model->schema ? model->schema : SK_SCHEMA_PUBLIC),
                                sk_pack_text(packer, model->name),
                                sk_pack_text(packer, model->sql),
                                {reads, count, count},
                                sk_pack_text(packer, model->properties)};
    free(key);
    if (object)
        *object = packed;
}

void sk_state_put_object(sk_catalog_state *state, const sk_catalog_object *model) {
    sk_map_put(&state->objects, sk_pack_block(pack_object, model));
}

/* ---- Epochs ---- */

static void pack_epoch(sk_packer *packer, const void *context) {
    const sk_epoch *model = context;
    sk_epoch *epoch = sk_pack(packer, model, sizeof *model);
    const char *key = sk_pack_text(packer, model->item.key);
    if (epoch)
        epoch->item = (sk_item){1, key, free};
}

void sk_state_put_epoch(sk_catalog_state *state, const char *key, uint64_t begun, uint64_t settled) {
    sk_map_put(&state->epochs, sk_pack_block(pack_epoch, &(sk_epoch){{.key = key}, begun, settled}));
}

const char *sk_state_statistics(const sk_catalog_state *state, uint64_t table) {
    const sk_catalog_object *object =
        sk_state_object(state, SK_OBJECT_STATISTICS, NULL, sk_hex_key(table).text);
    return object ? object->properties : NULL;
}

void sk_state_put_statistics(sk_catalog_state *state, uint64_t table, const char *text) {
    sk_hex_text name = sk_hex_key(table);
    sk_state_put_object(
        state, &(sk_catalog_object){.kind = SK_OBJECT_STATISTICS, .name = name.text, .properties = text});
}
