/*
 * The leader is whoever holds an advisory lock, and it commits on the very session that holds it. So a leader
 * that has been replaced cannot commit: its session is gone. The server ends a session that stays silent,
 * which is how a leader that is frozen or cut off loses the lock.
 */
#include "coordinator/catalog/store/postgres.h"

#include "skein/report.h"
#include "skein/units.h"

#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SILENCE_LIMIT "'4s'"

enum {
    LEASE_MICROSECONDS = 3500000,  /* a little less than SILENCE_LIMIT */
    PATIENCE_MILLISECONDS = 30000, /* of a session that does not lead */
    LOG_PATIENCE_MILLISECONDS = 5000,
    RENEWAL_MICROSECONDS = 250000,
    BATCH_ROWS = 500,
};

typedef struct {
    sk_state_store store;
    const char *table;
    int patience; /* in milliseconds */
    PGconn *connection;
    pthread_mutex_t lock; /* held from a transaction's beginning to its end */
    json_t *rows;         /* written, and not yet sent */

    bool leads;
    pthread_t keeper;
    sk_callback lost;
    void *context;
    _Atomic uint64_t lease_end;
    atomic_bool is_broken;
    atomic_bool has_users;
    atomic_bool is_closing;
} postgres_store;

static bool fail_connection(postgres_store *self, const char *cause, sk_error *error) {
    self->is_broken = true;
    return sk_fail(error, SK_STATE_CONNECTION, "cannot use %s: %.*s", self->store.name,
                   (int)strcspn(cause, "\n"), cause);
}

static bool await_server(postgres_store *self, bool sending, sk_error *error) {
    struct pollfd socket = {PQsocket(self->connection), (short)(POLLIN | (sending ? POLLOUT : 0)), 0};
    int ready;
    while ((ready = poll(&socket, 1, self->leads ? LEASE_MICROSECONDS / 1000 : self->patience)) < 0 &&
           errno == EINTR)
        continue;
    if (ready <= 0)
        return fail_connection(self, "the server does not answer", error);
    return PQconsumeInput(self->connection) || fail_connection(self, PQerrorMessage(self->connection), error);
}

static PGresult *collect(postgres_store *self, sk_error *error) {
    PGresult *last = NULL;
    for (;;) {
        int unsent = PQflush(self->connection);
        if (unsent != 0 || PQisBusy(self->connection)) {
            if (await_server(self, unsent > 0, error))
                continue;
            PQclear(last);
            return NULL;
        }
        PGresult *result = PQgetResult(self->connection);
        if (!result)
            return last;
        PQclear(last);
        last = result;
    }
}

/* The caller holds the lock. With a NULL parameter, `sql` may be several statements. */
static PGresult *ask(postgres_store *self, const char *sql, const char *parameter, sk_error *error) {
    uint64_t asked = sk_monotonic_microseconds();
    if (self->is_broken) {
        fail_connection(self, "the connection was lost", error);
        return NULL;
    }
    bool sent = parameter ? PQsendQueryParams(self->connection, sql, 1, NULL, &parameter, NULL, NULL, 0)
                          : PQsendQuery(self->connection, sql);
    PGresult *result =
        sent || fail_connection(self, PQerrorMessage(self->connection), error) ? collect(self, error) : NULL;
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK) {
        self->lease_end = asked + LEASE_MICROSECONDS;
        return result;
    }
    if (result && PQstatus(self->connection) != CONNECTION_OK)
        fail_connection(self, PQresultErrorMessage(result), error);
    else if (result)
        sk_fail(error, SK_STATE_IO, "cannot use %s: %s", self->store.name,
                PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    PQclear(result);
    return NULL;
}

static bool run(postgres_store *self, const char *sql, const char *parameter, sk_error *error) {
    PGresult *result = ask(self, sql, parameter, error);
    PQclear(result);
    return result != NULL;
}

/* ---- Rows ---- */

static bool read_rows(sk_state_store *store, const char *kind, sk_row_loader load, void *context,
                      sk_error *error) {
    postgres_store *self = (postgres_store *)store;
    char *sql =
        sk_format("SELECT kind, key, value FROM %s WHERE $1 IN (kind, '') ORDER BY kind, key", self->table);
    pthread_mutex_lock(&self->lock);
    PGresult *rows = ask(self, sql, kind ? kind : "", error);
    pthread_mutex_unlock(&self->lock);
    free(sql);
    bool ok = rows != NULL;
    for (int row = 0; ok && row < PQntuples(rows); row++)
        ok =
            load(context,
                 (sk_state_row){PQgetvalue(rows, row, 0), PQgetvalue(rows, row, 1), PQgetvalue(rows, row, 2)},
                 error);
    PQclear(rows);
    return ok;
}

static bool begin(sk_state_store *store, sk_error *error) {
    postgres_store *self = (postgres_store *)store;
    pthread_mutex_lock(&self->lock);
    return run(self, "BEGIN", NULL, error);
}

static bool send_rows(postgres_store *self, sk_error *error) {
    char *rows = json_dumps(self->rows, JSON_COMPACT);
    json_array_clear(self->rows);
    char *sql = sk_format(
        "WITH given AS (SELECT e->>0 AS kind, e->>1 AS key, e->>2 AS value FROM json_array_elements($1) e),"
        " removed AS (DELETE FROM %s r USING given g"
        "  WHERE r.kind = g.kind AND md5(r.key) = md5(g.key) AND g.value IS NULL)"
        " INSERT INTO %s SELECT * FROM given WHERE value IS NOT NULL"
        " ON CONFLICT (kind, md5(key)) DO UPDATE SET value = excluded.value",
        self->table, self->table);
    bool ok = run(self, sql, rows, error);
    free(sql);
    free(rows);
    return ok;
}

static bool write_row(sk_state_store *store, sk_state_row row, sk_error *error) {
    postgres_store *self = (postgres_store *)store;
    if (json_array_append_new(self->rows, json_pack("[sss?]", row.kind, row.key, row.value)) != 0)
        return sk_fail(error, SK_STATE_DATA, "the name of a %s must be UTF-8", row.kind);
    return json_array_size(self->rows) < BATCH_ROWS || send_rows(self, error);
}

static void end_transaction(postgres_store *self) {
    json_array_clear(self->rows);
    pthread_mutex_unlock(&self->lock);
}

static bool commit(sk_state_store *store, sk_error *error) {
    postgres_store *self = (postgres_store *)store;
    if (!send_rows(self, error) || !run(self, "COMMIT", NULL, error))
        return false;
    end_transaction(self);
    return true;
}

static void roll_back(sk_state_store *store) {
    postgres_store *self = (postgres_store *)store;
    sk_error ignored;
    run(self, "ROLLBACK", NULL, &ignored);
    end_transaction(self);
}

/* ---- Leading ---- */

static bool renew(postgres_store *self, sk_error *error) {
    PGresult *result =
        ask(self, "SELECT EXISTS (SELECT FROM skein_catalog WHERE kind = '" SK_ROW_USER "')", NULL, error);
    if (result)
        self->has_users = *PQgetvalue(result, 0, 0) == 't';
    PQclear(result);
    return result != NULL;
}

/* While a transaction has the session, its own statements renew the lease. */
static void *keep_lease(void *context) {
    postgres_store *self = context;
    sk_error ignored;
    while (!self->is_closing && !self->is_broken) {
        usleep(RENEWAL_MICROSECONDS);
        if (pthread_mutex_trylock(&self->lock) == 0) {
            renew(self, &ignored);
            pthread_mutex_unlock(&self->lock);
        }
    }
    if (!self->is_closing && self->lost)
        self->lost(self->context);
    return NULL;
}

bool sk_postgres_store_lead(sk_state_store *store, sk_callback lost, void *context, bool *leads,
                            sk_error *error) {
    postgres_store *self = (postgres_store *)store;
    PGresult *result =
        ask(self, "SELECT pg_try_advisory_lock('skein_catalog'::regclass::oid::bigint)", NULL, error);
    bool ok = result != NULL;
    *leads = ok && *PQgetvalue(result, 0, 0) == 't';
    PQclear(result);
    if (!*leads)
        return ok;
    self->lost = lost;
    self->context = context;
    *leads = run(self,
                 "SET idle_session_timeout = " SILENCE_LIMIT
                 "; SET idle_in_transaction_session_timeout = " SILENCE_LIMIT
                 "; SET tcp_user_timeout = " SILENCE_LIMIT,
                 NULL, error) &&
             renew(self, error);
    self->leads = *leads;
    if (*leads && pthread_create(&self->keeper, NULL, keep_lease, self) != 0)
        self->leads = *leads = sk_fail(error, SK_STATE_RESOURCES, "cannot start a thread");
    return *leads;
}

bool sk_postgres_store_has_users(const sk_state_store *store) {
    return ((postgres_store *)store)->has_users;
}

static bool is_current(sk_state_store *store) {
    postgres_store *self = (postgres_store *)store;
    return !self->is_broken && (!self->leads || sk_monotonic_microseconds() < self->lease_end);
}

/* ---- Opening ---- */

static void close_store(sk_state_store *store) {
    postgres_store *self = (postgres_store *)store;
    self->is_closing = true;
    if (self->leads)
        pthread_join(self->keeper, NULL);
    PQfinish(self->connection);
    pthread_mutex_destroy(&self->lock);
    json_decref(self->rows);
    free(self);
}

static void ignore_notice(void *context, const char *message) {
    (void)context, (void)message;
}

bool sk_postgres_store_check_url(const char *url, sk_error *error) {
    /* libpq's own message would quote the URL, with its password. */
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    PQconninfoFree(options);
    return options || sk_fail(error, SK_STATE_BAD_VALUE, "the state's postgresql:// URL is malformed");
}

static bool connect_to(postgres_store *self, const char *url, sk_error *error) {
    const char *const names[] = {"connect_timeout", "fallback_application_name", "target_session_attrs",
                                 "dbname",          "client_encoding",           NULL};
    const char *const values[] = {"3", "skein", "read-write", url, "UTF8", NULL};
    self->connection = PQconnectdbParams(names, values, true);
    if (PQstatus(self->connection) != CONNECTION_OK || PQsetnonblocking(self->connection, true) != 0)
        return fail_connection(self, PQerrorMessage(self->connection), error);
    PQsetNoticeProcessor(self->connection, ignore_notice, NULL);
    return true;
}

/* A key is a file's path, which may be longer than an index entry can be. */
static bool create_table(postgres_store *self, sk_error *error) {
    PGresult *found = ask(self, "SELECT to_regclass($1) IS NOT NULL", self->table, error);
    char *create = sk_format("SELECT pg_advisory_xact_lock(hashtext('%s'), 0);"
                             "CREATE TABLE IF NOT EXISTS %s (kind text COLLATE \"C\" NOT NULL, key text "
                             "COLLATE \"C\" NOT NULL, value text NOT NULL);"
                             "CREATE UNIQUE INDEX IF NOT EXISTS %s_key ON %s (kind, md5(key))",
                             self->table, self->table, self->table, self->table);
    bool ok = found && (*PQgetvalue(found, 0, 0) == 't' || run(self, create, NULL, error));
    free(create);
    PQclear(found);
    return ok;
}

typedef struct {
    const char *name;
    const char *table;
    int patience;
    const char *settings;
} store_kind;

static sk_state_store *open_store(const char *url, store_kind kind, sk_error *error) {
    postgres_store *self = sk_allocate(sizeof *self);
    *self =
        (postgres_store){{kind.name, read_rows, begin, write_row, commit, roll_back, is_current, close_store},
                         kind.table,
                         kind.patience,
                         .rows = json_array()};
    pthread_mutex_init(&self->lock, NULL);
    if (sk_postgres_store_check_url(url, error) && connect_to(self, url, error) &&
        run(self, kind.settings, NULL, error) && create_table(self, error))
        return &self->store;
    close_store(&self->store);
    return NULL;
}

sk_state_store *sk_postgres_store_open(const char *url, sk_error *error) {
    return open_store(url,
                      (store_kind){"the state in PostgreSQL", "skein_catalog", PATIENCE_MILLISECONDS,
                                   "SELECT set_config('synchronous_commit', 'on', false) WHERE "
                                   "current_setting('synchronous_commit') = 'off'"},
                      error);
}

/* A frozen coordinator must not keep rows locked that its successor wants to remove. */
sk_state_store *sk_postgres_log_open(const char *url, sk_error *error) {
    return open_store(url,
                      (store_kind){"the query log in PostgreSQL", "skein_query_log",
                                   LOG_PATIENCE_MILLISECONDS,
                                   "SET idle_in_transaction_session_timeout = " SILENCE_LIMIT},
                      error);
}
