#include "coordinator/system/privileges.h"

#include "coordinator/system/base.h"
#include "coordinator/system/details.h"
#include "coordinator/system/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DATABASE_OID = 16383
};

typedef struct {
    sk_system_state *state;
    sk_arena *arena;
    sk_rights session;
    sk_error error;
} asker;

const char *sk_print_json(sk_arena *arena, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    const char *kept = sk_arena_text(arena, text);
    free(text);
    json_decref(value);
    return kept;
}

/* ---- What an OID stands for ---- */

bool sk_securable_of_relation(sk_system_state *state, const sk_system_relation *relation, sk_securable *on) {
    if (relation->kind == 'i' && relation->object->reads.count == 2)
        relation = sk_relation_named(state, relation->schema, relation->object->reads.items[1]);
    if (relation == NULL || (relation->table == NULL && relation->view == NULL))
        return false;
    *on = relation->table != NULL ? sk_securable_table(relation->table)
                                  : sk_securable_in(SK_ON_VIEW, relation->schema, relation->name);
    return true;
}

/* What is built in belongs to the built-in owner, and anyone may read, use or call it. */
static sk_acl built_in_acl(sk_arena *arena, sk_securable_kind kind) {
    sk_acl acl =
        sk_acl_initial(arena, (sk_securable){kind, "pg_catalog", "pg_catalog"}, SK_ROLE_DATABASE_OWNER);
    sk_acl_add(arena, &acl,
               (sk_acl_item){SK_ROLE_PUBLIC, acl.owner, NULL,
                             (SK_MAY_SELECT | SK_MAY_USE) & sk_securable_privileges(kind)});
    return acl;
}

static sk_acl stored_acl(asker *self, sk_securable on) {
    sk_acl acl = sk_acl_of(self->arena, self->state->privileges, on);
    if (sk_is_temporary_schema(on.kind == SK_ON_SCHEMA ? on.name : on.schema))
        sk_acl_set_owner(self->arena, &acl, self->session.role);
    return acl;
}

static bool find_acl(asker *self, uint32_t oid, sk_acl *acl) {
    const sk_system_objects *objects = sk_system_objects_of(self->state);
    const sk_system_relation *relation = sk_relation_with_oid(self->state, oid);
    const char *schema = relation == NULL ? sk_object_name(objects->schemas, oid) : NULL;
    sk_securable on = SK_THE_DATABASE;
    if (relation != NULL) {
        *acl = sk_securable_of_relation(self->state, relation, &on) ? stored_acl(self, on)
                                                                    : built_in_acl(self->arena, SK_ON_TABLE);
        acl->granted &= relation->kind != 'i';
        return true;
    }
    if (schema != NULL || oid == DATABASE_OID) {
        *acl = oid == SK_OID_PG_CATALOG || oid == SK_OID_INFORMATION_SCHEMA
                   ? built_in_acl(self->arena, SK_ON_SCHEMA)
                   : stored_acl(self, schema != NULL ? sk_securable_schema(schema) : on);
        return true;
    }
    SK_EACH (function, objects->functions) {
        if (function->oid == oid) {
            *acl = stored_acl(self,
                              sk_securable_in(SK_ON_MACRO, sk_object_name(objects->schemas, function->schema),
                                              function->name));
            return true;
        }
    }
    return false;
}

/* By its name, or else by its number. */
static const char *find_column(asker *self, uint32_t oid, const char *name, size_t number) {
    const sk_system_relation *relation = sk_relation_with_oid(self->state, oid);
    sk_fields fields = {0};
    if (relation != NULL && relation->view != NULL && self->state->view_fields != NULL)
        fields = self->state->view_fields[relation->view - self->state->cluster->views.items];
    const sk_table *table = relation != NULL ? relation->table : NULL;
    for (size_t i = 0; i < (table != NULL ? table->columns.count : fields.count); i++) {
        const char *column = table != NULL ? table->columns.items[i].name : fields.items[i].name;
        if (name != NULL ? strcasecmp(column, name) == 0 : i + 1 == number)
            return column;
    }
    return NULL;
}

/* ---- skein_access(property, oid) ---- */

static const char *print_role(const sk_system_state *state, sk_arena *arena, uint32_t id) {
    const char *name = sk_system_role_name(state, arena, id);
    if (name == NULL)
        return id == SK_ROLE_PUBLIC ? "" : sk_arena_format(arena, "%" PRIu32, id);
    bool plain = true;
    for (const char *letter = name; *letter != '\0'; letter++)
        plain = plain && (isalnum((unsigned char)*letter) || *letter == '_');
    sk_buffer quoted = {0};
    if (plain)
        return name;
    sk_buffer_add_identifier(&quoted, name);
    return sk_buffer_finish(&quoted, arena);
}

const char *sk_print_acl(const sk_system_state *state, sk_arena *arena, const sk_acl *acl,
                         const char *column) {
    json_t *items = json_array();
    SK_EACH (grant, acl->grants)
        if (sk_same_column(grant->column, column))
            json_array_append_new(items, json_sprintf("%s=%s/%s", print_role(state, arena, grant->grantee),
                                                      sk_grant_letters(arena, grant),
                                                      print_role(state, arena, grant->grantor)));
    return sk_print_json(arena, items);
}

static const char *print_truth(bool truth) {
    return truth ? "true" : "false";
}

static const char *tell_access(asker *self, const char *property, uint32_t oid) {
    sk_acl acl;
    if (strcmp(property, "role") == 0)
        return sk_system_role_name(self->state, self->arena, oid)
                   ?: sk_arena_format(self->arena, "unknown (OID=%" PRIu32 ")", oid);
    if (!find_acl(self, oid, &acl))
        return NULL;
    if (strcmp(property, "owner") == 0)
        return sk_arena_format(self->arena, "%" PRIu32, acl.owner);
    const char *number = strchr(property, ' ');
    const char *column =
        number != NULL ? find_column(self, oid, NULL, strtoul(number, NULL, 10)) ?: "" : NULL;
    if (strncmp(property, "shown", strlen("shown")) == 0) {
        sk_held held = column != NULL ? sk_rights_held(&self->session, &acl, column)
                                      : sk_rights_held_on_any_column(&self->session, &acl);
        return print_truth(sk_rights_own(&self->session, &acl) ||
                           (held.privileges & (column != NULL ? SK_COLUMN_PRIVILEGES : ~0U)) != 0);
    }
    const char *list = sk_print_acl(self->state, self->arena, &acl, column);
    return (column != NULL ? strcmp(list, "[]") != 0 : acl.granted) ? list : NULL;
}

/* ---- skein_holds(question, oid) ---- */

/* A name, an OID, or null for the session's. */
static bool find_role(asker *self, const json_t *given, uint32_t *id) {
    const char *name = json_string_value(given);
    const sk_role *role = name != NULL ? sk_role_named(self->arena, self->state->privileges, name) : NULL;
    *id = role != NULL             ? role->id
          : json_is_integer(given) ? (uint32_t)json_integer_value(given)
                                   : self->session.role;
    if (name == NULL || role != NULL)
        return true;
    *id = strcmp(name, "public") == 0 ? SK_ROLE_PUBLIC : self->state->variables.login_role;
    if (name[0] != '\0' && name[strspn(name, "0123456789")] == '\0')
        *id = (uint32_t)strtoul(name, NULL, 10);
    else if (*id != SK_ROLE_PUBLIC && strcmp(name, self->state->user) != 0)
        return sk_fail(&self->error, SK_STATE_NO_ROLE, "role \"%s\" does not exist", name);
    return true;
}

/* Reads a list such as "select, update with grant option". A role is asked for MEMBER, or for USAGE. */
static bool read_wanted(asker *self, const char *list, sk_privileges valid, sk_held *wanted) {
    sk_tokens words = sk_tokenize(self->arena, list);
    *wanted = (sk_held){0};
    do {
        const char *word = sk_accept_name(self->arena, &words, true) ?: "";
        sk_privileges named =
            strcmp(word, "member") == 0 && valid == ~0U ? SK_MAY_CONNECT : sk_privilege_named(word);
        if ((named & valid) == 0)
            return sk_fail(&self->error, SK_STATE_BAD_VALUE, "unrecognized privilege type: \"%s\"", word);
        bool option = sk_accept(&words, "with grant option") || sk_accept(&words, "with admin option");
        *(option ? &wanted->options : &wanted->privileges) |= named;
    } while (sk_accept(&words, ","));
    return sk_at_end(&words) ||
           sk_fail(&self->error, SK_STATE_BAD_VALUE, "unrecognized privilege type: \"%s\"", list);
}

static const char *tell_membership(asker *self, const sk_rights *rights, const json_t *role,
                                   const char *list) {
    uint32_t id;
    sk_held wanted;
    if (!find_role(self, role, &id) || !read_wanted(self, list, ~0U, &wanted))
        return NULL;
    return print_truth(rights->administrator ||
                       ((wanted.privileges & SK_MAY_USE) != 0 && sk_numbers_contain(rights->roles, id)) ||
                       ((wanted.privileges & SK_MAY_CONNECT) != 0 && sk_rights_may_become(rights, id)));
}

static const char *tell_privilege(asker *self, const sk_rights *rights, const json_t *question,
                                  uint32_t oid) {
    const char *kind = json_string_value(json_array_get(question, 0));
    const json_t *column = json_array_get(question, 3);
    bool columns = strstr(kind, "column") != NULL;
    sk_acl acl;
    sk_held wanted;
    if (!find_acl(self, oid, &acl) ||
        !read_wanted(self, json_string_value(json_array_get(question, 2)),
                     columns ? SK_COLUMN_PRIVILEGES : sk_securable_privileges(acl.on.kind), &wanted))
        return NULL;
    const char *name = find_column(self, oid, json_string_value(column), (size_t)json_integer_value(column));
    if (name == NULL && json_is_string(column) && !sk_same_schema(acl.on.schema, "pg_catalog"))
        sk_fail(&self->error, "42703", "column \"%s\" of relation \"%s\" does not exist",
                json_string_value(column), acl.on.name);
    if (name == NULL && strcmp(kind, "column") == 0 && !sk_same_schema(acl.on.schema, "pg_catalog"))
        return NULL;
    sk_held held = strcmp(kind, "any column") == 0 ? sk_rights_held_on_any_column(rights, &acl)
                                                   : sk_rights_held(rights, &acl, name);
    return print_truth((held.privileges & wanted.privileges) != 0 || (held.options & wanted.options) != 0);
}

/* The question is JSON: its kind, the role that it is about, the privileges, and a column or another role. */
static const char *tell_holding(asker *self, const char *text, uint32_t oid) {
    json_t *question = json_loads(text, 0, NULL);
    const char *list = json_string_value(json_array_get(question, 2));
    const char *answer = NULL;
    uint32_t id;
    if (list != NULL && find_role(self, json_array_get(question, 1), &id)) {
        sk_rights rights = id == self->session.role
                               ? self->session
                               : sk_rights_of(self->arena, self->state->privileges, NULL, id);
        answer = strcmp(json_string_value(json_array_get(question, 0)), "role") == 0
                     ? tell_membership(self, &rights, json_array_get(question, 3), list)
                     : tell_privilege(self, &rights, question, oid);
    }
    json_decref(question);
    return answer;
}

/* ---- The functions ---- */

static void answer_rows(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
                        const char *(*tell)(asker *self, const char *text, uint32_t oid)) {
    asker self = {sk_system_current()};
    if (self.state == NULL) {
        duckdb_scalar_function_set_error(info, "the system tables cannot be read here");
        return;
    }
    self.arena = sk_arena_create();
    self.session = sk_system_rights(self.state, self.arena);
    duckdb_vector texts = duckdb_data_chunk_get_vector(input, 0);
    duckdb_vector oids = duckdb_data_chunk_get_vector(input, 1);
    for (idx_t row = 0; self.error.kind == SK_ERROR_NONE && row < duckdb_data_chunk_get_size(input); row++) {
        duckdb_string_t *text = (duckdb_string_t *)duckdb_vector_get_data(texts) + row;
        const char *answer = NULL;
        if (duckdb_validity_row_is_valid(duckdb_vector_get_validity(texts), row) &&
            duckdb_validity_row_is_valid(duckdb_vector_get_validity(oids), row))
            answer = tell(
                &self, sk_arena_text_n(self.arena, duckdb_string_t_data(text), duckdb_string_t_length(*text)),
                ((const uint32_t *)duckdb_vector_get_data(oids))[row]);
        if (answer != NULL)
            duckdb_vector_assign_string_element(output, row, answer);
        else
            sk_vector_set_null(output, row);
    }
    if (self.error.kind != SK_ERROR_NONE) {
        char *message = sk_error_for_engine(&self.error);
        duckdb_scalar_function_set_error(info, message);
        free(message);
    }
    sk_arena_destroy(self.arena);
}

static void call_access(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    answer_rows(info, input, output, tell_access);
}

static void call_holds(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    answer_rows(info, input, output, tell_holding);
}

bool sk_privilege_functions_register(duckdb_connection connection, sk_error *error) {
    sk_system_function function = {
        "skein_access", {DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_UINTEGER}, DUCKDB_TYPE_VARCHAR, call_access};
    if (!sk_system_function_register(connection, &function, error))
        return false;
    function.name = "skein_holds";
    function.call = call_holds;
    return sk_system_function_register(connection, &function, error);
}
