#include "coordinator/system/activity.h"

#include "coordinator/catalog/snapshot.h"
#include "coordinator/roles/role.h"
#include "skein/wire.h"

#include <stdlib.h>
#include <string.h>

/* NULL for an administrator, who oversees every user. */
static const char *only_user(const sk_system_state *state) {
    return sk_role_is_administrator(sk_snapshot_state(state->cluster), state->variables.role) ? NULL
                                                                                              : state->user;
}

static bool may_oversee(const char *only, const char *user) {
    return only == NULL || (user != NULL && strcmp(user, only) == 0);
}

static void fill_query_log(sk_system_state *state, sk_system_rows *rows) {
    sk_texts *cells = &rows->cells;
    if (!sk_query_log_read(state->backend->query_log, SK_QUERY_LOG_WIDTH, rows->arena, cells, &rows->error))
        return;
    const char *only = only_user(state);
    size_t kept = 0;
    for (size_t row = 0; row < cells->count; row += SK_QUERY_LOG_WIDTH) {
        if (!may_oversee(only, cells->items[row + SK_QUERY_LOG_USER_CELL]))
            continue;
        memmove(cells->items + kept, cells->items + row, SK_QUERY_LOG_WIDTH * sizeof *cells->items);
        kept += SK_QUERY_LOG_WIDTH;
    }
    cells->count = kept;
}

static void add_time(sk_system_rows *rows, uint64_t microseconds) {
    char text[SK_WIRE_TEXT_SIZE] = "";
    sk_print_timestamp(text, (int64_t)microseconds, 1000000);
    sk_system_add_text(rows, microseconds != 0 ? sk_arena_format(rows->arena, "%s+00", text) : NULL);
}

/* As in PostgreSQL, anyone sees who is connected, and no more of another user's session. */
static void fill_activity(sk_system_state *state, sk_system_rows *rows) {
    static const sk_session_status HIDDEN = {.sql = "<insufficient privilege>"};
    const char *only = only_user(state);
    SK_EACH (session, state->sessions) {
        const sk_session_status *shown = may_oversee(only, session->user) ? session : &HIDDEN;
        const char *const texts[] = {session->user,    session->database, session->application,
                                     shown->address,   shown->port,       shown->state,
                                     shown->wait_type, shown->wait,       shown->sql};
        const uint64_t times[] = {shown->connected, shown->transaction_began, shown->statement_began,
                                  shown->changed};
        SK_SYSTEM_ADD_COUNTS(rows, session->process, session->role, shown->statement_id);
        for (size_t i = 0; i < SK_COUNT(texts); i++)
            sk_system_add_text(rows, texts[i]);
        for (size_t i = 0; i < SK_COUNT(times); i++)
            add_time(rows, times[i]);
    }
}

const sk_base_table sk_activity_tables[] = {
    {"skein.query_log", SK_QUERY_LOG_COLUMNS, fill_query_log},
    {SK_CATALOG_SCHEMA ".base_activity",
     "process INT, role_id BIGINT, statement_id BIGINT, user_name TEXT, database_name TEXT, application "
     "TEXT, address TEXT, "
     "port INT, session_state TEXT, wait_type TEXT, wait TEXT, statement_sql TEXT, connected TIMESTAMPTZ, "
     "transaction_began TIMESTAMPTZ, statement_began TIMESTAMPTZ, changed TIMESTAMPTZ",
     fill_activity},
    {0},
};

/* ---- Signals ---- */

typedef struct {
    sk_sessions *sessions;
    uint32_t process;
    sk_signal signal;
} posted_signal;

static void deliver(void *context) {
    posted_signal *posted = context;
    sk_session *session = LIST_FIRST(&posted->sessions->list);
    while (session != NULL && session->process != posted->process)
        session = LIST_NEXT(session, activity.link);
    if (session != NULL)
        posted->sessions->signal(session, posted->signal);
    free(posted);
}

/* The loop takes the signal before it takes the end of the statement that sent it. */
static bool send_signal(const sk_system_state *state, int64_t process, sk_signal signal, bool *sent,
                        sk_error *error) {
    if (state == NULL || state->signalled == NULL || !state->is_running) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "a session cannot be signalled from this statement");
        return sk_hint(error, "Call the function directly, in a SELECT that reads only system tables.");
    }
    const sk_session_status *target = NULL;
    SK_EACH (session, state->sessions)
        target = session->process == process ? session : target;
    *sent = target != NULL;
    if (target == NULL)
        return true;
    if (!may_oversee(only_user(state), target->user))
        return sk_fail(error, SK_STATE_FORBIDDEN, "only an administrator may %s another user's session",
                       signal == SK_SIGNAL_CANCEL ? "cancel a statement of" : "terminate");
    posted_signal *posted = sk_allocate(sizeof *posted);
    *posted = (posted_signal){state->signalled, target->process, signal};
    sk_loop_post(state->backend->loop, deliver, posted);
    return true;
}

static void signal_sessions(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    duckdb_vector processes = duckdb_data_chunk_get_vector(input, 0);
    const int64_t *process = duckdb_vector_get_data(processes);
    const bool *terminate = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 1));
    bool *sent = duckdb_vector_get_data(output);
    sk_error error;
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); row++) {
        if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(processes), row)) {
            sk_vector_set_null(output, row);
        } else if (!send_signal(sk_system_current(), process[row],
                                terminate[row] ? SK_SIGNAL_TERMINATE : SK_SIGNAL_CANCEL, &sent[row],
                                &error)) {
            char *text = sk_error_for_engine(&error);
            duckdb_scalar_function_set_error(info, text);
            free(text);
            return;
        }
    }
}

bool sk_signal_function_register(duckdb_connection connection, sk_error *error) {
    static const sk_system_function SIGNAL = {"skein_signal",
                                              {DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_BOOLEAN},
                                              DUCKDB_TYPE_BOOLEAN,
                                              signal_sessions,
                                              .has_effects = true};
    return sk_system_function_register(connection, &SIGNAL, error);
}
