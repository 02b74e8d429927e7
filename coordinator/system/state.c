#include "coordinator/system/state.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/scheduler/query.h"

#include <string.h>

static _Thread_local sk_system_state *current_state;

static sk_session_status status_of(sk_arena *arena, const sk_session *session) {
    const sk_activity *activity = &session->activity;
    const sk_logged_statement *statement = activity->statement;
    bool queued = statement != NULL && statement->queued > 0;
    sk_error unused;
    const char *application = sk_variables_show(&session->variables, arena, "application_name", &unused);
    return (sk_session_status){
        .process = session->process,
        .role = session->variables.login_role,
        .user = sk_arena_text(arena, session->user),
        .database = sk_arena_text(arena, session->database),
        .application = sk_utf8_copy(arena, application, SIZE_MAX),
        .address = activity->address[0] != '\0' ? sk_arena_text(arena, activity->address) : NULL,
        .port = activity->port[0] != '\0' ? sk_arena_text(arena, activity->port) : NULL,
        .state = statement != NULL                      ? "active"
                 : session->status == SK_IDLE           ? "idle"
                 : session->status == SK_IN_TRANSACTION ? "idle in transaction"
                                                        : "idle in transaction (aborted)",
        .wait_type = statement == NULL ? "Client"
                     : queued          ? "Queue"
                                       : NULL,
        .wait = statement == NULL ? "ClientRead"
                : queued          ? "Admission"
                                  : NULL,
        .statement_id = activity->statement_id,
        .sql = activity->sql.size > 0 ? sk_arena_text_n(arena, activity->sql.data, activity->sql.size) : "",
        .connected = activity->connected,
        .transaction_began = activity->transaction_began,
        .statement_began = activity->statement_began,
        .changed = activity->changed,
    };
}

static void capture_sessions(sk_system_state *state, sk_sessions *sessions) {
    const sk_session *session;
    LIST_FOREACH (session, &sessions->list, activity.link) {
        SK_PUSH(state->arena, state->sessions, status_of(state->arena, session));
    }
    state->signalled = sessions;
}

sk_system_state sk_system_capture(sk_arena *arena, const sk_session *session, const char *sql) {
    sk_system_state state = {
        .arena = arena,
        .user = sk_arena_text(arena, session->user),
        .scope = sk_session_scope(arena, session, &session->variables),
        .backend = session->backend,
        .wants_columns = strcasestr(sql, "information_schema") != NULL ||
                         strcasestr(sql, "pg_attribute") != NULL || strcasestr(sql, "relnatts") != NULL ||
                         strcasestr(sql, "column_privilege") != NULL,
    };
    if (session->activity.sessions != NULL &&
        (strcasestr(sql, "pg_stat_activity") != NULL || strcasestr(sql, "_backend") != NULL)) {
        capture_sessions(&state, session->activity.sessions);
    }
    if (strcasestr(sql, "skein") == NULL) {
        return state;
    }
    state.workers = sk_catalog_workers(session->backend->catalog, arena);
    SK_EACH (worker, state.workers) {
        worker->name = sk_arena_text(arena, worker->name);
        worker->address = sk_arena_text(arena, worker->address);
    }
    state.groups = sk_scheduler_groups(session->backend->scheduler, arena);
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
        state->rights = (sk_rights){0};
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

sk_rights sk_system_rights(const sk_system_state *state, sk_arena *arena) {
    return sk_rights_of(arena, state->privileges, &state->scope, state->variables.role);
}

bool sk_system_may_measure(sk_system_state *state, const sk_table *table) {
    if (state->rights.arena == NULL) {
        state->rights = sk_system_rights(state, state->arena);
    }
    return table != NULL && sk_rights_may_measure(&state->rights, table);
}

const char *sk_system_role_name(const sk_system_state *state, sk_arena *arena, uint32_t id) {
    if (id == state->variables.login_role) {
        return state->user;
    }
    const sk_role *role = sk_role_with_id(arena, state->privileges, id);
    return role != NULL ? role->name : NULL;
}

const char *sk_system_current_user(const sk_system_state *state, sk_arena *arena) {
    return sk_system_role_name(state, arena, state->variables.role) ?: "";
}
