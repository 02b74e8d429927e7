#include "coordinator/lake/rest/listed.h"

#include "common/lake/lake.h"
#include "skein/names.h"

#include <stdlib.h>
#include <string.h>

#define SOURCE "iceberg catalog"
#define NAMESPACE "namespace" /* a kind of object, whose properties are its name in the REST catalog */
#define ENTRY "metadata"

static const char *schema_of(sk_arena *arena, const char *space) {
    char *schema = sk_arena_text(arena, space);
    for (char *at = schema; (at = strchr(at, *SK_NAMESPACE_SEPARATOR));)
        *at = '.';
    return sk_is_public_schema(schema) ? SK_SCHEMA_PUBLIC : schema;
}

const sk_table_version *sk_rest_listed_table(sk_arena *arena, const sk_catalog_state *state,
                                             sk_rest_name name) {
    return sk_state_table(state, SOURCE, schema_of(arena, name.space), name.name);
}

const char *sk_rest_namespace(const sk_catalog_state *state, const char *schema) {
    const sk_catalog_object *space = sk_state_object(state, NAMESPACE, NULL, schema ?: SK_SCHEMA_PUBLIC);
    return space ? space->properties : NULL;
}

bool sk_rest_name_read(sk_arena *arena, const json_t *detail, sk_rest_name *name, sk_error *error) {
    *name = (sk_rest_name){sk_arena_text(arena, sk_member_text(detail, "namespace") ?: ""),
                           sk_arena_text(arena, sk_member_text(detail, "name") ?: "")};
    return !sk_member_flag(detail, "ambiguous") ||
           sk_fail(error, SK_STATE_DATA,
                   "the Iceberg catalog has two tables of that name, apart from case, which SQL ignores");
}

bool sk_rest_resolve(sk_arena *arena, const sk_catalog_state *state, const char *schema, const char *table,
                     sk_rest_name *name, sk_error *error) {
    const sk_table_version *listed = sk_rest_listed_table(arena, state, (sk_rest_name){schema, table});
    const sk_file *entry = listed ? sk_map_get(listed->files, ENTRY) : NULL;
    json_t *detail =
        entry ? json_loads(entry->copies.items->stamp, 0, NULL)
              : json_pack("{ss ss}", "namespace", sk_rest_namespace(state, schema) ?: schema, "name", table);
    bool ok = sk_rest_name_read(arena, detail, name, error);
    json_decref(detail);
    return ok;
}

static const char *name_key(sk_arena *arena, sk_rest_name name) {
    char *key = sk_name_key(SOURCE, schema_of(arena, name.space), name.name);
    const char *kept = sk_arena_text(arena, key);
    free(key);
    return kept;
}

/* The file's stamp is its detail, so that a change of that is seen without reading the description. */
static void put_table(sk_arena *arena, sk_catalog_state *state, sk_rest_name name, bool ambiguous,
                      json_t *given) {
    const sk_table_version *old = sk_rest_listed_table(arena, state, name);
    const sk_file *old_file = old ? sk_map_get(old->files, ENTRY) : NULL;
    json_t *detail =
        json_pack("{ss ss sb}", "namespace", name.space, "name", name.name, "ambiguous", ambiguous);
    sk_copy copy = {sk_json_dump(arena, detail)};
    if (!given && (!old_file || strcmp(old_file->copies.items->stamp, copy.stamp) == 0)) {
        json_decref(detail);
        return;
    }
    json_t *part = given ? json_incref(given) : sk_lake_describe(NULL);
    json_object_set_new(part, "detail", detail);
    sk_error ignored;
    sk_map shapes = {0};
    copy.description = sk_description_parse(part, &shapes, &ignored);
    sk_map_clear(&shapes);
    json_decref(part);
    if (!copy.description)
        return;
    sk_file draft = sk_file_draft_new(ENTRY, SK_FILE_PLAIN);
    sk_file_add_holder(arena, &draft, &copy, (sk_holder){SK_ANY_WORKER});
    sk_table_definition definition = {.source = SOURCE, schema_of(arena, name.space), name.name};
    sk_table_version *version = sk_version_create(old ? old->id : 0, &definition);
    sk_version_set_file(version, ENTRY, sk_file_create(&draft));
    sk_item_release(copy.description);
    sk_state_put_table(state, version);
}

static void apply_tables(sk_arena *arena, sk_catalog_state *state, const sk_rest_listing *listing,
                         json_t *const *parts) {
    json_t *places =
        json_object(); /* by name: the last table's position, plus 1; negative if there are several */
    for (size_t i = 0; i < listing->tables.count; i++) {
        const char *key = name_key(arena, listing->tables.items[i]);
        json_object_set_new(places, key,
                            json_integer((json_object_get(places, key) ? -1 : 1) * (json_int_t)(i + 1)));
    }
    sk_map before = sk_map_copy(state->tables);
    SK_MAP_EACH(sk_table_version, table, before)
    if (strcmp(table->definition->source, SOURCE) == 0 &&
        !json_object_get(places,
                         name_key(arena, (sk_rest_name){table->definition->schema, table->definition->name})))
        sk_state_remove_table(state, table->id);
    sk_map_clear(&before);
    const char *key;
    json_t *place;
    json_object_foreach (places, key, place) {
        size_t index = (size_t)llabs(json_integer_value(place)) - 1;
        sk_rest_name name = listing->tables.items[index];
        if (!sk_is_system_schema(schema_of(arena, name.space)))
            put_table(arena, state, name, json_integer_value(place) < 0, parts[index]);
    }
    json_decref(places);
}

static void apply_namespaces(sk_arena *arena, sk_catalog_state *state, sk_texts spaces) {
    json_t *listed = json_object();
    SK_EACH (space, spaces)
        json_object_set_new(listed, *space, json_true());
    sk_map before = sk_map_copy(state->objects);
    SK_MAP_EACH(sk_catalog_object, object, before)
    if (strcmp(object->kind, NAMESPACE) == 0 && !json_object_get(listed, object->properties))
        sk_map_remove(&state->objects, object->item.key);
    sk_map_clear(&before);
    json_decref(listed);
    SK_EACH (space, spaces) {
        const char *schema = schema_of(arena, *space);
        if (!sk_is_system_schema(schema) && !sk_rest_namespace(state, schema))
            sk_state_put_object(
                state, &(sk_catalog_object){.kind = NAMESPACE, .name = schema, .properties = *space});
    }
}

void sk_rest_apply(sk_catalog_state *state, const sk_rest_listing *listing, json_t *const *parts) {
    sk_arena *arena = sk_arena_create();
    apply_tables(arena, state, listing, parts);
    apply_namespaces(arena, state, listing->spaces);
    sk_arena_destroy(arena);
}
