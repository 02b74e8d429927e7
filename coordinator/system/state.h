/* What one statement sees in the system tables. It is copied on the loop, so that the pool can read it. */
#ifndef SKEIN_SYSTEM_STATE_H
#define SKEIN_SYSTEM_STATE_H

#include "coordinator/cluster/membership.h"
#include "coordinator/roles/rights.h"
#include "coordinator/scheduler/groups.h"
#include "coordinator/session/activity.h"
#include "coordinator/session/scope.h"

#include <jansson.h>

/* DuckDB has schemas of PostgreSQL's two names already, so the dialect sends clients to these. */
#define SK_CATALOG_SCHEMA "postgres_catalog"
#define SK_INFORMATION_SCHEMA "postgres_information"

/* A row of pg_stat_activity. Its times are as in sk_activity. */
typedef struct {
    uint32_t process;
    uint32_t role;
    const char *user;
    const char *database;
    const char *application;
    const char *address;
    const char *port;
    const char *state;
    const char *wait_type;
    const char *wait;
    uint64_t statement_id;
    const char *sql;
    uint64_t connected;
    uint64_t transaction_began;
    uint64_t statement_began;
    uint64_t changed;
} sk_session_status;

typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    const sk_catalog_state *privileges; /* see sk_session_privileges */
    const char *user;                   /* who logged in */
    sk_name_scope scope;
    sk_variables variables;
    sk_worker_statuses workers;
    json_t *queries; /* NULL, or a reference for the holder to release */
    sk_group_load_list groups;
    SK_LIST(sk_session_status) sessions;
    sk_sessions *signalled;    /* NULL unless those were copied; only the loop may look into it */
    const sk_backend *backend; /* likewise, but for posting to the loop and reading the query log */
    bool is_running;           /* for its client, and not to be described, explained or sent to the workers */
    bool wants_columns;
    sk_rights rights;                  /* once sk_system_may_measure has needed them */
    sk_fields *view_fields;            /* if so, for each view */
    struct sk_system_objects *objects; /* see objects.h */
} sk_system_state;

/* Copies only what the text could refer to. The caller sets `cluster`, `privileges` and `variables`. */
sk_system_state sk_system_capture(sk_arena *arena, const sk_session *session, const char *sql);
/* Statements that this thread binds read this state, until it is called with NULLs. */
void sk_system_use(sk_system_state *state, duckdb_connection connection);
/* NULL where a statement is bound by others than a session, and never run. */
sk_system_state *sk_system_current(void);

sk_rights sk_system_rights(const sk_system_state *state, sk_arena *arena);
/* See sk_rights_may_measure. False for NULL. */
bool sk_system_may_measure(sk_system_state *state, const sk_table *table);
/* Of any role, or NULL. A login without a role is taken to be the built-in owner, which then has its name. */
const char *sk_system_role_name(const sk_system_state *state, sk_arena *arena, uint32_t id);
const char *sk_system_current_user(const sk_system_state *state, sk_arena *arena);

#endif
