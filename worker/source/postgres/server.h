/* One --postgres database and the connections to it, for any thread. No message here holds a password. */
#ifndef SKEIN_WORKER_POSTGRES_SERVER_H
#define SKEIN_WORKER_POSTGRES_SERVER_H

#include "skein/error.h"

#include <libpq-fe.h>
#include <stdatomic.h>

typedef struct sk_postgres_server sk_postgres_server;

/* Checks the connection string, and does not connect. */
sk_postgres_server *sk_postgres_server_create(const char *conninfo, sk_error *error);
void sk_postgres_server_destroy(sk_postgres_server *server);
/* For messages, such as "shop at db1:5432". */
const char *sk_postgres_server_name(const sk_postgres_server *server);

/* A borrowed connection. The caller fills in all but `connection`. */
typedef struct {
    sk_postgres_server *server;
    const atomic_bool *abandoned; /* NULL, or a flag that ends any wait */
    uint64_t deadline;            /* 0, or the monotonic time that does */
    PGconn *connection;
} sk_postgres_session;

/* Takes an idle connection that still answers, or makes one. */
bool sk_postgres_open(sk_postgres_session *session, sk_error *error) SK_CHECKED;
/* Ends any transaction and gives the connection back, or drops it if it is busy. Never waits. May be
 * repeated. */
void sk_postgres_close(sk_postgres_session *session);

/* After a failure: whether the connection broke or could not be made, as opposed to a statement's failing. */
bool sk_postgres_is_lost(const sk_postgres_session *session);

/* Runs statements, and returns the last one's result, which the caller clears. That one may start a COPY. */
PGresult *sk_postgres_run(sk_postgres_session *session, const char *sql, sk_error *error);
/* The next message of a COPY, for PQfreemem. Gives NULL only once the server has said that the COPY
 * succeeded. */
bool sk_postgres_copy_next(sk_postgres_session *session, char **message, size_t *size,
                           sk_error *error) SK_CHECKED;

#endif
