#include "worker/source/postgres/server.h"

#include "skein/log.h"
#include "skein/units.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IDLE = 8,
    GLANCE_MILLISECONDS = 100,
    IDLE_ANSWER_MICROSECONDS = 5 * 1000 * 1000
};

struct sk_postgres_server {
    char *conninfo;
    char *name;
    pthread_mutex_t lock;
    PGconn *idle[MOST_IDLE];
    size_t idle_count;
};

/* Going through pg_settings passes over what an older server lacks. */
static const char session_settings[] =
    "SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES"
    " ('client_encoding', 'UTF8'), ('standard_conforming_strings', 'on'),"
    " ('idle_in_transaction_session_timeout', '0')," /* a snapshot's holder does nothing else */
    " ('lock_timeout', '60s'), ('jit', 'off'),"
    " ('synchronize_seqscans', 'off'), ('max_parallel_workers_per_gather', '0')" /* a rerun keeps its order */
    ") AS settings(name, wanted) USING (name)";

/* Hanging up then stops a slow statement. Servers on Windows, and those before version 14, refuse it. */
static const char optional_setting[] = "SELECT set_config('client_connection_check_interval', '500', false)";

static const char *option_value(const PQconninfoOption *options, const char *keyword, const char *otherwise) {
    while (options->keyword && strcmp(options->keyword, keyword) != 0)
        options++;
    return options->keyword && options->val ? options->val : otherwise;
}

/* In a URI, a password with a bare @ or / spills into these parts, which messages quote. */
static bool is_misread(const PQconninfoOption *options, const char *conninfo) {
    const char *host = option_value(options, "host", "");
    const char *port = option_value(options, "port", "");
    return port[strspn(port, "0123456789,")] ||
           (strstr(conninfo, "://") &&
            (strchr(host, '@') || strchr(option_value(options, "dbname", ""), '@')));
}

sk_postgres_server *sk_postgres_server_create(const char *conninfo, sk_error *error) {
    /* libpq's own complaint would quote the string. */
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    if (!options || is_misread(options, conninfo)) {
        PQconninfoFree(options);
        sk_fail(error, SK_STATE_BAD_VALUE, "--postgres is not a valid connection string");
        sk_hint(error, "Write 'host=HOST port=PORT dbname=NAME user=USER', or a postgresql:// URI with "
                       "special characters percent-encoded.");
        return NULL;
    }
    sk_postgres_server *server = sk_allocate(sizeof *server);
    const char *host = option_value(options, "host", option_value(options, "hostaddr", NULL));
    const char *port = option_value(options, "port", NULL);
    server->name =
        sk_format("%s%s%s%s%s", option_value(options, "dbname", option_value(options, "service", "database")),
                  host ? " at " : "", host ? host : "", port ? ":" : "", port ? port : "");
    server->conninfo = sk_copy_text(conninfo);
    pthread_mutex_init(&server->lock, NULL);
    PQconninfoFree(options);
    return server;
}

void sk_postgres_server_destroy(sk_postgres_server *server) {
    while (server->idle_count)
        PQfinish(server->idle[--server->idle_count]);
    pthread_mutex_destroy(&server->lock);
    free(server->conninfo);
    free(server->name);
    free(server);
}

const char *sk_postgres_server_name(const sk_postgres_server *server) {
    return server->name;
}

static bool fail(const sk_postgres_session *session, const PGresult *result, sk_error *error) {
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!message)
        message = PQerrorMessage(session->connection);
    /* Classes 08 and 57 would tell Skein's client that its own connection has ended. */
    bool relayed = sqlstate && strncmp(sqlstate, "08", 2) != 0 && strncmp(sqlstate, "57", 2) != 0;
    return sk_fail(error, relayed ? sqlstate : SK_STATE_IO, "PostgreSQL %s: %.*s", session->server->name,
                   (int)strcspn(message, "\n"), message);
}

/* Waits until the connection has read more. */
static bool receive(sk_postgres_session *session, sk_error *error) {
    struct pollfd socket = {PQsocket(session->connection), POLLIN, 0};
    do {
        if (session->abandoned && atomic_load(session->abandoned))
            return sk_fail(error, SK_STATE_CANCELLED, "the query has ended");
        if (session->deadline && sk_monotonic_microseconds() > session->deadline)
            return sk_fail(error, SK_STATE_IO, "PostgreSQL %s does not answer", session->server->name);
    } while (socket.fd >= 0 && poll(&socket, 1, GLANCE_MILLISECONDS) <= 0);
    return PQconsumeInput(session->connection) || fail(session, NULL, error);
}

/* Reads every pending result, and returns the last, or else the first failure. */
static PGresult *last_result(sk_postgres_session *session, sk_error *error) {
    PGresult *last = NULL;
    bool failed = false;
    sk_error later;
    for (;;) {
        if (PQisBusy(session->connection)) {
            if (receive(session, failed ? &later : error))
                continue;
            PQclear(last);
            return NULL;
        }
        PGresult *next = PQgetResult(session->connection);
        if (!next && !last && !failed)
            fail(session, NULL, error);
        if (!next)
            return last;
        ExecStatusType status = PQresultStatus(next);
        PQclear(last);
        last = next;
        if (status == PGRES_COPY_OUT && !failed)
            return last;
        if (!failed && status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            failed = !fail(session, last, error);
        if (failed) {
            PQclear(last);
            last = NULL;
        }
        if (status == PGRES_COPY_OUT)
            return NULL;
    }
}

bool sk_postgres_is_lost(const sk_postgres_session *session) {
    return PQstatus(session->connection) != CONNECTION_OK;
}

static bool succeeded(PGresult *result) {
    bool present = result != NULL;
    PQclear(result);
    return present;
}

PGresult *sk_postgres_run(sk_postgres_session *session, const char *sql, sk_error *error) {
    if (PQsendQuery(session->connection, sql))
        return last_result(session, error);
    fail(session, NULL, error);
    return NULL;
}

bool sk_postgres_copy_next(sk_postgres_session *session, char **message, size_t *size, sk_error *error) {
    for (;;) {
        int got = PQgetCopyData(session->connection, message, 1);
        *size = (size_t)SK_MAX(got, 0);
        if (got > 0)
            return true;
        if (got == -1)
            return succeeded(last_result(session, error));
        if (got < 0)
            return fail(session, NULL, error);
        if (!receive(session, error))
            return false;
    }
}

static void log_notice(void *context, const char *message) {
    const sk_postgres_server *server = context;
    sk_log(SK_LOG_DEBUG, 0, "PostgreSQL %s: %.*s", server->name, (int)strcspn(message, "\n"), message);
}

static bool connect_anew(sk_postgres_session *session, sk_error *error) {
    /* The connection string comes last, so it overrides these. */
    const char *keywords[] = {
        "fallback_application_name", "connect_timeout",  "keepalives_idle", "keepalives_interval",
        "keepalives_count",          "tcp_user_timeout", "dbname",          NULL};
    const char *values[] = {"skein", "10", "10", "5", "3", "30000", session->server->conninfo, NULL};
    session->connection = PQconnectdbParams(keywords, values, 1);
    if (PQstatus(session->connection) != CONNECTION_OK)
        return fail(session, NULL, error);
    PQsetNoticeProcessor(session->connection, log_notice, session->server);
    if (!succeeded(sk_postgres_run(session, session_settings, error)))
        return false;
    return succeeded(sk_postgres_run(session, optional_setting, error)) ||
           PQtransactionStatus(session->connection) == PQTRANS_IDLE;
}

/* An idle connection still owes the answer to its ROLLBACK, and the server may have restarted since. */
static bool revive(sk_postgres_session session) {
    sk_error ignored;
    session.deadline = sk_monotonic_microseconds() + IDLE_ANSWER_MICROSECONDS;
    return succeeded(last_result(&session, &ignored)) &&
           succeeded(sk_postgres_run(&session, "SELECT", &ignored));
}

bool sk_postgres_open(sk_postgres_session *session, sk_error *error) {
    sk_postgres_server *server = session->server;
    pthread_mutex_lock(&server->lock);
    session->connection = server->idle_count ? server->idle[--server->idle_count] : NULL;
    pthread_mutex_unlock(&server->lock);
    if (session->connection && revive(*session))
        return true;
    PQfinish(session->connection);
    if (connect_anew(session, error))
        return true;
    PQfinish(session->connection);
    session->connection = NULL;
    return false;
}

void sk_postgres_close(sk_postgres_session *session) {
    sk_postgres_server *server = session->server;
    PGconn *connection = session->connection;
    session->connection = NULL;
    if (PQtransactionStatus(connection) == PQTRANS_INTRANS && PQsendQuery(connection, "ROLLBACK")) {
        pthread_mutex_lock(&server->lock);
        if (server->idle_count < MOST_IDLE) {
            server->idle[server->idle_count++] = connection;
            connection = NULL;
        }
        pthread_mutex_unlock(&server->lock);
    }
    PQfinish(connection);
}
