#include "coordinator/system/state.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/scheduler/query.h"

#include <string.h>

static _Thread_local sk_system_state *current_state;

sk_system_state sk_system_capture(sk_arena *arena, const sk_session *session, const char *sql) {
    sk_system_state state = {
        .arena = arena,
        .user = sk_arena_text(arena, session->user),
        .scope = sk_session_scope(arena, session, &session->variables),
        .wants_columns = strcasestr(sql, "information_schema") != NULL ||
                         strcasestr(sql, "pg_attribute") != NULL || strcasestr(sql, "relnatts") != NULL,
    };
    if (strcasestr(sql, "skein") == NULL) {
        return state;
    }
    state.workers = sk_catalog_workers(session->backend->catalog, arena);
    SK_EACH (worker, state.workers) {
        worker->name = sk_arena_text(arena, worker->name);
        worker->address = sk_arena_text(arena, worker->address);
    }
    if (strcasestr(sql, "queries") != NULL) {
        json_t *shared = sk_scheduler_queries(session->backend->scheduler);
        state.queries = json_deep_copy(shared);
        json_decref(shared);
    }
    return state;
}

/* A view that no longer binds is listed with no columns. */
static sk_fields describe_view(sk_arena *arena, duckdb_connection connection, const sk_view *view) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "FROM ");
    sk_buffer_add_qualified(&sql, view->schema, view->name);
    duckdb_prepared_statement statement = NULL;
    sk_fields fields = {0};
    if (duckdb_prepare(connection, sk_buffer_text(&sql), &statement) == DuckDBSuccess) {
        fields = sk_rows_describe(arena, statement);
    }
    duckdb_destroy_prepare(&statement);
    sk_buffer_free(&sql);
    return fields;
}

void sk_system_use(sk_system_state *state, duckdb_connection connection) {
    current_state = state;
    if (state != NULL) {
        state->objects = NULL; /* the cluster may be a newer one */
    }
    if (state != NULL && state->wants_columns) {
        state->view_fields = SK_NEW_ARRAY(state->arena, sk_fields, state->cluster->views.count);
        for (size_t i = 0; i < state->cluster->views.count; i++) {
            state->view_fields[i] = describe_view(state->arena, connection, &state->cluster->views.items[i]);
        }
    }
}

sk_system_state *sk_system_current(void) {
    return current_state;
}
