#include "coordinator/roles/resource_group.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FORMAT_VERSION = 1
};

sk_resource_group sk_resource_group_new(const char *name) {
    sk_resource_group group = {"", 1, SK_NO_LIMIT, SK_NO_LIMIT, SK_NO_LIMIT};
    memcpy(group.name, name, strnlen(name, SK_LONGEST_ROLE_NAME));
    return group;
}

static int64_t number_at(const json_t *properties, const char *key, int64_t otherwise) {
    const json_t *value = json_object_get(properties, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static sk_resource_group parse_group(const sk_catalog_object *object) {
    sk_resource_group group = sk_resource_group_new(object->name);
    json_t *properties = json_loads(object->properties, 0, NULL);
    group.weight = number_at(properties, "weight", group.weight);
    group.max_running = number_at(properties, "max_running", SK_NO_LIMIT);
    group.max_queued = number_at(properties, "max_queued", SK_NO_LIMIT);
    group.timeout_milliseconds = number_at(properties, "timeout_ms", SK_NO_LIMIT);
    json_decref(properties);
    return group;
}

bool sk_resource_group_find(const sk_catalog_state *state, const char *name, sk_resource_group *group,
                            sk_error *error) {
    const sk_catalog_object *object = sk_state_object(state, SK_OBJECT_RESOURCE_GROUP, NULL, name);
    if (object == NULL && strcasecmp(name, SK_DEFAULT_RESOURCE_GROUP) != 0)
        return sk_fail(error, "42704", "resource group \"%s\" does not exist", name);
    *group = object != NULL ? parse_group(object) : sk_resource_group_new(SK_DEFAULT_RESOURCE_GROUP);
    return true;
}

sk_resource_groups sk_all_resource_groups(sk_arena *arena, const sk_catalog_state *state) {
    sk_resource_groups groups = {0};
    if (sk_state_object(state, SK_OBJECT_RESOURCE_GROUP, NULL, SK_DEFAULT_RESOURCE_GROUP) == NULL)
        SK_PUSH(arena, groups, sk_resource_group_new(SK_DEFAULT_RESOURCE_GROUP));
    SK_MAP_EACH(sk_catalog_object, object, state->objects) {
        if (strcmp(object->kind, SK_OBJECT_RESOURCE_GROUP) == 0)
            SK_PUSH(arena, groups, parse_group(object));
    }
    return groups;
}

sk_resource_group sk_resource_group_of(const sk_catalog_state *state, uint32_t role) {
    sk_arena *arena = sk_arena_create();
    sk_resource_group group;
    sk_error dropped;
    bool found = false;
    sk_numbers roles = sk_role_memberships(arena, state, role, false);
    for (size_t i = 0; !found && i < roles.count; i++) {
        const char *name = sk_role_with_id(arena, state, roles.items[i])->resource_group;
        found = name != NULL && sk_resource_group_find(state, name, &group, &dropped);
    }
    if (!found)
        sk_resource_group_find(state, SK_DEFAULT_RESOURCE_GROUP, &group, &dropped);
    sk_arena_destroy(arena);
    return group;
}

sk_texts sk_resource_group_roles(sk_arena *arena, sk_roles all, const char *name) {
    sk_texts names = {0};
    SK_EACH (role, all)
        if ((*role)->resource_group != NULL && strcasecmp((*role)->resource_group, name) == 0)
            SK_PUSH(arena, names, (*role)->name);
    return names;
}

void sk_resource_group_put(sk_catalog_state *state, const sk_resource_group *group) {
    json_t *properties =
        json_pack("{si sI sI sI sI}", "version", FORMAT_VERSION, "weight", (json_int_t)group->weight,
                  "max_running", (json_int_t)group->max_running, "max_queued", (json_int_t)group->max_queued,
                  "timeout_ms", (json_int_t)group->timeout_milliseconds);
    char *text = json_dumps(properties, JSON_COMPACT);
    sk_state_put_object(
        state,
        &(sk_catalog_object){.kind = SK_OBJECT_RESOURCE_GROUP, .name = group->name, .properties = text});
    free(text);
    json_decref(properties);
}

void sk_resource_group_remove(sk_catalog_state *state, const char *name) {
    char *key = sk_name_key(SK_OBJECT_RESOURCE_GROUP, NULL, name);
    sk_map_remove(&state->objects, key);
    free(key);
}
