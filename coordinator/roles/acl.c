#include "coordinator/roles/acl.h"

#include "skein/names.h"
#include "skein/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FORMAT_VERSION = 1,
    TABLE_PRIVILEGES = SK_COLUMN_PRIVILEGES | SK_MAY_DELETE | SK_MAY_TRUNCATE | SK_MAY_TRIGGER,
    SCHEMA_PRIVILEGES = SK_MAY_USE | SK_MAY_CREATE,
    OPEN_DATABASE = SK_MAY_CONNECT | SK_MAY_CREATE_TEMPORARY,
};

static const char LETTERS[] = "arwdDxtXUCTc";
static const char *const WORDS[] = {"INSERT",  "SELECT",  "UPDATE", "DELETE", "TRUNCATE",  "REFERENCES",
                                    "TRIGGER", "EXECUTE", "USAGE",  "CREATE", "TEMPORARY", "CONNECT"};

static const struct {
    const char *stored;
    const char *word;
    sk_privileges all;
    sk_privileges open; /* to PUBLIC, at first */
} KINDS[] = {
    [SK_ON_TABLE] = {"table", "table", TABLE_PRIVILEGES},
    [SK_ON_EXTERNAL_TABLE] = {"external table", "table", TABLE_PRIVILEGES},
    [SK_ON_VIEW] = {"view", "view", TABLE_PRIVILEGES},
    [SK_ON_MACRO] = {"macro", "function", SK_MAY_EXECUTE, SK_MAY_EXECUTE},
    [SK_ON_SCHEMA] = {"schema", "schema", SCHEMA_PRIVILEGES},
    [SK_ON_DATABASE] = {"database", "database", OPEN_DATABASE | SK_MAY_CREATE, OPEN_DATABASE},
    [SK_ON_NEW_TABLES] = {"new tables", "relation", TABLE_PRIVILEGES},
    [SK_ON_NEW_MACROS] = {"new macros", "function", SK_MAY_EXECUTE, SK_MAY_EXECUTE},
    [SK_ON_NEW_SCHEMAS] = {"new schemas", "schema", SCHEMA_PRIVILEGES},
};

sk_privileges sk_privilege_named(const char *word) {
    for (size_t i = 0; i < SK_COUNT(WORDS); i++)
        if (strcasecmp(word, WORDS[i]) == 0)
            return 1U << i;
    return strcasecmp(word, "temp") == 0 ? SK_MAY_CREATE_TEMPORARY : 0;
}

const char *sk_privilege_word(sk_privileges privileges) {
    return WORDS[__builtin_ctz(privileges)];
}

const char *sk_grant_letters(sk_arena *arena, const sk_acl_item *grant) {
    sk_buffer letters = {0};
    for (size_t i = 0; i < SK_COUNT(WORDS); i++) {
        sk_buffer_add(&letters, &LETTERS[i], grant->privileges >> i & 1);
        sk_buffer_add(&letters, "*", grant->options >> i & 1);
    }
    return sk_buffer_finish(&letters, arena);
}

/* ---- Subjects ---- */

static const char *schema_name(const char *schema) {
    return sk_is_public_schema(schema) ? SK_SCHEMA_PUBLIC : schema;
}

sk_securable sk_securable_in(sk_securable_kind kind, const char *schema, const char *name) {
    return (sk_securable){kind, schema_name(schema), name};
}

sk_securable sk_securable_schema(const char *schema) {
    return (sk_securable){SK_ON_SCHEMA, "", schema_name(schema)};
}

sk_securable sk_securable_table(const sk_table *table) {
    const sk_table_version *version = table->version;
    bool written = version != NULL && strcmp(version->definition->source, SK_SOURCE_WRITTEN) == 0;
    return sk_securable_in(written ? SK_ON_TABLE : SK_ON_EXTERNAL_TABLE, table->schema, table->name);
}

sk_securable sk_defaults_of(sk_arena *arena, sk_securable_kind kind, uint32_t role, const char *schema) {
    return (sk_securable){kind, schema != NULL ? schema_name(schema) : "",
                          sk_arena_format(arena, "%" PRIu32, role)};
}

const char *sk_securable_word(sk_securable_kind kind) {
    return KINDS[kind].word;
}

sk_privileges sk_securable_privileges(sk_securable_kind kind) {
    return KINDS[kind].all;
}

/* ---- Lists ---- */

bool sk_same_column(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcasecmp(a, b) == 0;
}

void sk_acl_add(sk_arena *arena, sk_acl *acl, sk_acl_item grant) {
    SK_EACH (held, acl->grants) {
        if (held->grantee == grant.grantee && held->grantor == grant.grantor &&
            sk_same_column(held->column, grant.column)) {
            held->privileges |= grant.privileges;
            held->options |= grant.options;
            return;
        }
    }
    if (grant.privileges != 0)
        SK_PUSH(arena, acl->grants, grant);
}

void sk_acl_set_owner(sk_arena *arena, sk_acl *acl, uint32_t owner) {
    sk_acl_items grants = acl->grants;
    acl->grants = (sk_acl_items){0};
    SK_EACH (grant, grants) {
        grant->grantee = grant->grantee == acl->owner ? owner : grant->grantee;
        grant->grantor = grant->grantor == acl->owner ? owner : grant->grantor;
        sk_acl_add(arena, acl, *grant);
    }
    acl->owner = owner;
}

sk_acl sk_acl_initial(sk_arena *arena, sk_securable on, uint32_t owner) {
    sk_acl acl = {on, owner};
    /* A schema's default privileges only add to those for all schemas. */
    if (on.kind >= SK_ON_NEW_TABLES && on.schema[0] != '\0')
        return acl;
    sk_acl_add(arena, &acl, (sk_acl_item){SK_ROLE_PUBLIC, owner, NULL, KINDS[on.kind].open});
    sk_acl_add(arena, &acl, (sk_acl_item){owner, owner, NULL, KINDS[on.kind].all});
    acl.granted = on.kind == SK_ON_SCHEMA && sk_is_public_schema(on.name);
    sk_acl_add(arena, &acl, (sk_acl_item){SK_ROLE_PUBLIC, owner, NULL, acl.granted ? SK_MAY_USE : 0});
    return acl;
}

/* ---- In the catalog ---- */

/* The object itself is in no schema but public, so that it never keeps one from being dropped. */
static char *object_name(sk_securable on) {
    return sk_name_key(KINDS[on.kind].stored, on.schema, on.name);
}

static const sk_catalog_object *find_object(const sk_catalog_state *state, sk_securable on) {
    char *name = object_name(on);
    const sk_catalog_object *object = sk_state_object(state, SK_OBJECT_ACL, NULL, name);
    free(name);
    return object;
}

static uint32_t number_at(const json_t *json, const char *key) {
    return (uint32_t)sk_member_count(json, key);
}

static const char *text_at(sk_arena *arena, const json_t *json, const char *key) {
    return sk_arena_text(arena, sk_member_text(json, key) ?: "");
}

/* A list that cannot be read grants nothing. */
sk_acl sk_acl_parse(sk_arena *arena, const sk_catalog_object *object) {
    json_t *whole = json_loads(object->properties, 0, NULL);
    const json_t *json = number_at(whole, "version") == FORMAT_VERSION ? whole : NULL;
    sk_acl acl = {{SK_ON_TABLE, text_at(arena, json, "schema"), text_at(arena, json, "name")},
                  number_at(json, "owner") ?: SK_ROLE_DATABASE_OWNER,
                  number_at(json, "identity"),
                  json_is_true(json_object_get(json, "granted"))};
    for (size_t kind = 0; kind < SK_COUNT(KINDS); kind++)
        if (strcmp(KINDS[kind].stored, sk_member_text(json, "on") ?: "") == 0)
            acl.on.kind = (sk_securable_kind)kind;
    size_t index;
    const json_t *grant;
    json_array_foreach (json_object_get(json, "grants"), index, grant)
        SK_PUSH(arena, acl.grants,
                (sk_acl_item){number_at(grant, "to"), number_at(grant, "by"),
                              sk_arena_text(arena, sk_member_text(grant, "column")),
                              number_at(grant, "privileges"), number_at(grant, "options")});
    json_decref(whole);
    return acl;
}

sk_acl sk_acl_of(sk_arena *arena, const sk_catalog_state *state, sk_securable on) {
    const sk_catalog_object *object = find_object(state, on);
    if (object != NULL)
        return sk_acl_parse(arena, object);
    return sk_acl_initial(arena, on,
                          on.kind >= SK_ON_NEW_TABLES ? (uint32_t)strtoul(on.name, NULL, 10)
                                                      : SK_ROLE_DATABASE_OWNER);
}

sk_acls sk_stored_acls(sk_arena *arena, const sk_catalog_state *state) {
    sk_acls acls = {0};
    for (const sk_catalog_object *object = sk_map_after(state->objects, SK_OBJECT_ACL " ");
         object != NULL && strcmp(object->kind, SK_OBJECT_ACL) == 0;
         object = sk_map_after(state->objects, object->item.key))
        SK_PUSH(arena, acls, sk_acl_parse(arena, object));
    return acls;
}

const char *sk_role_use(sk_arena *arena, const sk_catalog_state *state, uint32_t role) {
    sk_acls acls = sk_stored_acls(arena, state);
    SK_EACH (acl, acls) {
        bool used = acl->owner == role;
        SK_EACH (grant, acl->grants)
            used |= grant->grantee == role || grant->grantor == role;
        sk_securable on = acl->on;
        if (used && on.kind >= SK_ON_DATABASE)
            return on.kind == SK_ON_DATABASE ? "privileges for the database" : "default privileges";
        if (used)
            return sk_arena_format(
                arena, "%s %s %s", acl->owner == role ? "owner of" : "privileges for", KINDS[on.kind].word,
                on.kind == SK_ON_SCHEMA ? on.name : sk_name_label(arena, on.schema, on.name));
    }
    return NULL;
}

bool sk_acl_is_stored(const sk_catalog_state *state, sk_securable on) {
    return find_object(state, on) != NULL;
}

void sk_acl_put(sk_catalog_state *state, const sk_acl *acl) {
    json_t *grants = json_array();
    SK_EACH (grant, acl->grants)
        if (grant->privileges != 0)
            json_array_append_new(grants,
                                  json_pack("{sI sI ss* si si}", "to", (json_int_t)grant->grantee, "by",
                                            (json_int_t)grant->grantor, "column", grant->column, "privileges",
                                            (int)grant->privileges, "options", (int)grant->options));
    json_t *json =
        json_pack("{si ss ss ss sI sI sb so}", "version", FORMAT_VERSION, "on", KINDS[acl->on.kind].stored,
                  "schema", acl->on.schema, "name", acl->on.name, "owner", (json_int_t)acl->owner, "identity",
                  (json_int_t)(acl->identity ?: arc4random() | 1), "granted", acl->granted, "grants", grants);
    char *text = json_dumps(json, JSON_COMPACT);
    char *name = object_name(acl->on);
    sk_state_put_object(state, &(sk_catalog_object){.kind = SK_OBJECT_ACL, .name = name, .properties = text});
    free(name);
    free(text);
    json_decref(json);
}

void sk_acl_remove(sk_catalog_state *state, sk_securable on) {
    char *name = object_name(on);
    char *key = sk_name_key(SK_OBJECT_ACL, NULL, name);
    sk_map_remove(&state->objects, key);
    free(key);
    free(name);
}
