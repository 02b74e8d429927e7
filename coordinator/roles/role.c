#include "coordinator/roles/role.h"

#include "skein/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1
};

static const sk_role BUILT_IN[] = {
    {SK_ROLE_DATABASE_OWNER, "pg_database_owner", true, .inherit = true, .connection_limit = -1},
    {SK_ROLE_READ_ALL_DATA, "pg_read_all_data", .inherit = true, .connection_limit = -1},
    {SK_ROLE_WRITE_ALL_DATA, "pg_write_all_data", .inherit = true, .connection_limit = -1},
};

static const struct {
    const char *key;
    size_t offset;
} FLAGS[] = {
    {"administrator", offsetof(sk_role, administrator)},
    {"login", offsetof(sk_role, login)},
    {"inherit", offsetof(sk_role, inherit)},
    {"create_database", offsetof(sk_role, create_database)},
    {"replication", offsetof(sk_role, replication)},
    {"bypass_row_security", offsetof(sk_role, bypass_row_security)},
};

/* The names of the catalog's objects ignore case, and those of roles do not. */
static const char *name_key(sk_arena *arena, const char *name) {
    sk_buffer key = {0};
    for (; *name != '\0'; name++) {
        sk_buffer_add(&key, "^", *name == '^' || (*name >= 'A' && *name <= 'Z'));
        sk_buffer_add(&key, name, 1);
    }
    return sk_buffer_finish(&key, arena);
}

static const char *id_key(sk_arena *arena, uint32_t id) {
    return sk_arena_format(arena, "%" PRIu32, id);
}

/* ---- Reading ---- */

static sk_role *read_role(sk_arena *arena, const json_t *json) {
    sk_role *role = SK_NEW(arena, sk_role);
    *role = (sk_role){
        .id = (uint32_t)sk_member_count(json, "id"),
        .name = sk_arena_text(arena, sk_member_text(json, "name")),
        .connection_limit = (int32_t)json_integer_value(json_object_get(json, "connection_limit")),
        .valid_until = json_integer_value(json_object_get(json, "valid_until")),
        .verifier = sk_arena_text(arena, sk_member_text(json, "verifier")),
        .listed = sk_arena_text(arena, sk_member_text(json, "listed")),
        .resource_group = sk_arena_text(arena, sk_member_text(json, "resource_group")),
    };
    for (size_t i = 0; i < SK_COUNT(FLAGS); i++)
        *(bool *)((char *)role + FLAGS[i].offset) = json_is_true(json_object_get(json, FLAGS[i].key));
    size_t index;
    const char *name;
    json_t *item;
    json_array_foreach (json_object_get(json, "member_of"), index, item)
        SK_PUSH(arena, role->member_of, (uint32_t)json_integer_value(item));
    json_object_foreach (json_object_get(json, "settings"), name, item)
        SK_PUSH(arena, role->settings,
                (sk_role_setting){sk_arena_text(arena, name), sk_arena_text(arena, json_string_value(item))});
    return role;
}

/* A record that cannot be read is no role, and so may do nothing. */
static sk_role *parse_role(sk_arena *arena, const sk_catalog_object *object) {
    json_t *json = object != NULL ? json_loads(object->properties, 0, NULL) : NULL;
    bool readable =
        sk_member_count(json, "version") == FORMAT_VERSION && sk_member_text(json, "name") != NULL;
    sk_role *role = readable ? read_role(arena, json) : NULL;
    json_decref(json);
    return role;
}

sk_role *sk_role_with_id(sk_arena *arena, const sk_catalog_state *state, uint32_t id) {
    for (size_t i = 0; i < SK_COUNT(BUILT_IN); i++)
        if (BUILT_IN[i].id == id)
            return sk_arena_copy(arena, &BUILT_IN[i], sizeof(sk_role));
    return parse_role(arena, sk_state_object(state, SK_OBJECT_ROLE, NULL, id_key(arena, id)));
}

sk_role *sk_role_named(sk_arena *arena, const sk_catalog_state *state, const char *name) {
    const sk_catalog_object *id = sk_state_object(state, SK_OBJECT_ROLE_NAME, NULL, name_key(arena, name));
    if (id != NULL)
        return parse_role(arena, sk_state_object(state, SK_OBJECT_ROLE, NULL, id->properties));
    for (size_t i = 0; i < SK_COUNT(BUILT_IN); i++)
        if (strcmp(BUILT_IN[i].name, name) == 0)
            return sk_role_with_id(arena, state, BUILT_IN[i].id);
    return NULL;
}

sk_roles sk_all_roles(sk_arena *arena, const sk_catalog_state *state) {
    sk_roles roles = {0};
    for (size_t i = 0; i < SK_COUNT(BUILT_IN); i++)
        SK_PUSH(arena, roles, sk_role_with_id(arena, state, BUILT_IN[i].id));
    /* The objects of one kind are adjacent. */
    for (const sk_catalog_object *object = sk_map_after(state->objects, SK_OBJECT_ROLE " ");
         object != NULL && strcmp(object->kind, SK_OBJECT_ROLE) == 0;
         object = sk_map_after(state->objects, object->item.key)) {
        sk_role *role = parse_role(arena, object);
        if (role != NULL)
            SK_PUSH(arena, roles, role);
    }
    return roles;
}

sk_numbers sk_role_memberships(sk_arena *arena, const sk_catalog_state *state, uint32_t id, bool inherited) {
    sk_numbers named = {0};
    sk_numbers existing = {0};
    SK_PUSH(arena, named, id);
    for (size_t i = 0; i < named.count; i++) {
        const sk_role *role = sk_role_with_id(arena, state, named.items[i]);
        if (role == NULL)
            continue;
        SK_PUSH(arena, existing, role->id);
        for (size_t j = 0; (role->inherit || !inherited) && j < role->member_of.count; j++)
            sk_numbers_add(arena, &named, role->member_of.items[j]);
    }
    return existing;
}

bool sk_role_is_administrator(const sk_catalog_state *state, uint32_t id) {
    if (id < SK_FIRST_ROLE)
        return id == SK_ROLE_DATABASE_OWNER;
    sk_arena *arena = sk_arena_create();
    const sk_role *role = sk_role_with_id(arena, state, id);
    bool administrator = role != NULL && role->administrator;
    sk_arena_destroy(arena);
    return administrator;
}

bool sk_some_administrator_has_password(const sk_catalog_state *state, bool with_listed) {
    sk_arena *arena = sk_arena_create();
    sk_roles roles = sk_all_roles(arena, state);
    bool found = false;
    SK_EACH (each, roles) {
        const sk_role *role = *each;
        found |= role->listed != NULL ? with_listed
                                      : role->administrator && role->login && role->verifier != NULL &&
                                            role->verifier[0] != '\0';
    }
    sk_arena_destroy(arena);
    return found;
}

/* ---- Changing ---- */

/* At random, since a counter would make any two transactions that create roles conflict. */
sk_role *sk_role_create(sk_arena *arena, const sk_catalog_state *state, const char *name) {
    sk_role *role = SK_NEW(arena, sk_role);
    *role = (sk_role){.name = name, .inherit = true, .connection_limit = -1};
    do
        role->id = SK_FIRST_ROLE + arc4random_uniform(INT32_MAX - SK_FIRST_ROLE);
    while (sk_role_with_id(arena, state, role->id) != NULL);
    return role;
}

static char *print_role(const sk_role *role) {
    json_t *member_of = json_array();
    json_t *settings = json_object();
    SK_EACH (id, role->member_of)
        json_array_append_new(member_of, json_integer(*id));
    SK_EACH (setting, role->settings)
        json_object_set_new(settings, setting->name, json_string(setting->value));
    json_t *json =
        json_pack("{si sI ss si sI ss* ss* ss* so so}", "version", FORMAT_VERSION, "id", (json_int_t)role->id,
                  "name", role->name, "connection_limit", role->connection_limit, "valid_until",
                  (json_int_t)role->valid_until, "verifier", role->verifier, "listed", role->listed,
                  "resource_group", role->resource_group, "member_of", member_of, "settings", settings);
    for (size_t i = 0; i < SK_COUNT(FLAGS); i++)
        json_object_set_new(json, FLAGS[i].key,
                            json_boolean(*(const bool *)((const char *)role + FLAGS[i].offset)));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

static void remove_object(sk_catalog_state *state, const char *kind, const char *name) {
    char *key = sk_name_key(kind, NULL, name);
    sk_map_remove(&state->objects, key);
    free(key);
}

void sk_role_put(sk_catalog_state *state, const sk_role *role) {
    sk_arena *arena = sk_arena_create();
    const char *id = id_key(arena, role->id);
    const sk_role *old = sk_role_with_id(arena, state, role->id);
    bool renamed = old != NULL && strcmp(old->name, role->name) != 0;
    if (renamed)
        remove_object(state, SK_OBJECT_ROLE_NAME, name_key(arena, old->name));
    if (old == NULL || renamed)
        sk_state_put_object(state, &(sk_catalog_object){.kind = SK_OBJECT_ROLE_NAME,
                                                        .name = name_key(arena, role->name),
                                                        .properties = id});
    char *text = print_role(role);
    sk_state_put_object(state, &(sk_catalog_object){.kind = SK_OBJECT_ROLE, .name = id, .properties = text});
    free(text);
    sk_arena_destroy(arena);
}

void sk_role_remove(sk_catalog_state *state, const sk_role *role) {
    sk_arena *arena = sk_arena_create();
    remove_object(state, SK_OBJECT_ROLE_NAME, name_key(arena, role->name));
    remove_object(state, SK_OBJECT_ROLE, id_key(arena, role->id));
    sk_arena_destroy(arena);
}
