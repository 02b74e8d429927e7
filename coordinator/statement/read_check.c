#include "coordinator/statement/read_check.h"

#include "coordinator/postgres/syntax/memo.h"
#include "coordinator/roles/reads.h"

#include <inttypes.h>
#include <string.h>

static bool may_name(const char *sql, sk_views views) {
    SK_EACH (view, views)
        if (strpbrk(view->name, "\"'") != NULL || strcasestr(sql, view->name) != NULL)
            return true;
    return false;
}

/* Even for an administrator, a view reads only what its owner may. */
static bool needs_check(const sk_system_state *session, const char *sql) {
    return !sk_role_is_administrator(session->privileges, session->variables.role) ||
           may_name(sql, session->cluster->views) || may_name(sql, session->cluster->macros);
}

/* A version of the cluster stands for its privileges too, unless newer ones have been brought in. */
static const char *memo_key(sk_arena *arena, const sk_system_state *session, const sk_read_request *request,
                            const char *sql, const sk_qualified *query) {
    if (!sk_states_are_one(session->privileges, sk_snapshot_state(session->cluster)) || request->target != 0)
        return NULL;
    return sk_arena_format(arena, "allowed %" PRIu64 " %" PRIu32 " %s %zu %s%s", session->cluster->version,
                           session->variables.role, session->scope.temporary, strlen(sql), sql, query->sql);
}

static const sk_table *table_with_id(const sk_cluster *cluster, uint64_t id) {
    SK_EACH (table, cluster->tables)
        if (id != 0 && table->id == id)
            return table;
    return NULL;
}

/* The dialect puts some views' queries in their places, where they would have the reader's rights. */
static bool qualify_with_views(sk_arena *arena, sk_dialect_context dialect, const char *sql,
                               sk_qualified *query, sk_error *error) {
    sk_rewritten rewritten;
    dialect.keep_views = true;
    return sk_dialect_rewrite(arena, &dialect, sql, &rewritten, error) &&
           sk_binding_qualify(dialect.binding, arena, rewritten.sql, &dialect.session->scope,
                              dialect.for_view, query, error);
}

static bool check(sk_arena *arena, const sk_dialect_context *dialect, const sk_read_request *request,
                  const char *sql, const sk_qualified *query, const sk_statement *bound, sk_error *error) {
    const sk_system_state *session = dialect->session;
    sk_qualified checked = *query;
    if ((request->sql != NULL || may_name(sql, session->cluster->views)) &&
        !qualify_with_views(arena, *dialect, request->sql ?: sql, &checked, error))
        return false;
    sk_rights rights = sk_rights_of(arena, session->privileges, &session->scope, session->variables.role);
    return sk_check_reads(&(sk_read_check){dialect->binding, session->cluster, &rights, &checked,
                                           table_with_id(session->cluster, request->target), bound},
                          error);
}

bool sk_check_query_reads(const sk_dialect_context *dialect, const sk_read_request *request, const char *sql,
                          const sk_qualified *query, const sk_statement *bound, sk_error *error) {
    if (request->unchecked || !needs_check(dialect->session, sql))
        return true;
    sk_arena *arena = sk_arena_create();
    sk_error refusal = {0};
    const char *key = bound != NULL ? memo_key(arena, dialect->session, request, sql, query) : NULL;
    bool known = key != NULL && sk_memo_find(arena, key) != NULL;
    bool allowed = known || check(arena, dialect, request, sql, query, bound, &refusal);
    if (allowed && !known && key != NULL)
        sk_memo_store(key, "");
    if (!allowed && (bound != NULL || strcmp(refusal.sqlstate, SK_STATE_FORBIDDEN) == 0))
        *error = refusal;
    sk_arena_destroy(arena);
    return allowed;
}
