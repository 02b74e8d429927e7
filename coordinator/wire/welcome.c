#include "coordinator/wire/welcome.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/roles/rights.h"

#include <string.h>

uint32_t sk_trusted_role(const sk_backend *backend, const char *name) {
    const sk_cluster *snapshot = sk_catalog_snapshot(backend->catalog);
    sk_arena *arena = sk_arena_create();
    const sk_role *role = sk_role_named(arena, sk_snapshot_state(snapshot), name);
    uint32_t id = role != NULL ? role->id : SK_ROLE_DATABASE_OWNER;
    sk_arena_destroy(arena);
    sk_snapshot_release(snapshot);
    return id;
}

static bool check_limit(const sk_connections *all, const sk_role *role, sk_error *error) {
    int64_t sessions = 0;
    const sk_connection *other;
    if (role->administrator || role->connection_limit < 0)
        return true;
    LIST_FOREACH (other, &all->list, link)
        sessions +=
            other->login == NULL && !other->closing && other->session.variables.login_role == role->id;
    return sessions < role->connection_limit ||
           sk_fail(error, "53300", "too many connections for role \"%s\"", role->name);
}

bool sk_check_welcome(const sk_connection *connection, uint32_t id, sk_error *error) {
    const sk_cluster *snapshot = sk_catalog_snapshot(connection->all->backend->catalog);
    const sk_catalog_state *state = sk_snapshot_state(snapshot);
    sk_arena *arena = sk_arena_create();
    bool welcome = sk_require_login(state, id, error) &&
                   check_limit(connection->all, sk_role_with_id(arena, state, id), error);
    sk_arena_destroy(arena);
    sk_snapshot_release(snapshot);
    return welcome;
}

/* A setting that has since lost its meaning must not keep the role out. */
static void apply_role(const sk_backend *backend, uint32_t id, sk_variables *variables) {
    const sk_cluster *snapshot = sk_catalog_snapshot(backend->catalog);
    sk_arena *arena = sk_arena_create();
    const sk_role *role = sk_role_with_id(arena, sk_snapshot_state(snapshot), id) ?: &(sk_role){0};
    SK_EACH (setting, role->settings)
        (void)!sk_variables_set(variables, setting->name, setting->value, &(sk_error){0});
    variables->dialect_chosen = false; /* postgres_fdw needs its own, whatever its user's is */
    variables->login_role = id;
    sk_variables_set_role(variables, id, role->administrator);
    sk_arena_destroy(arena);
    sk_snapshot_release(snapshot);
}

bool sk_first_variables(const sk_backend *backend, uint32_t role, sk_texts chosen, sk_variables *variables,
                        sk_error *error) {
    const char *dialect = backend->options->dialect;
    *variables = sk_variables_defaults();
    sk_variables_set_transactional(variables, backend->transactions);
    sk_variables_suggest_dialect(variables, dialect != NULL && strcmp(dialect, "postgres") == 0);
    apply_role(backend, role, variables);
    for (size_t i = 0; i + 1 < chosen.count; i += 2)
        if (!sk_variables_set(variables, chosen.items[i], chosen.items[i + 1], error))
            return false;
    return true;
}
