/*
 * The tables of a PostgreSQL database, as parts (see skein/report.h). A part's `detail` has:
 *   identity   the part's own: the system identifier, the database and the relation
 *   started    when the server that described it started, which tells it from a standby or a copy
 *   role       who described it; see ROLE in describe.c
 *   relation   its quoted, qualified name
 *   signature  a digest of its columns
 *   blocks     where its last range ends; 0 if it cannot be read by block range
 *   unicode    whether the database stores UTF-8
 *   columns[]  see sk_postgres_column_map; also `declared`, the type as PostgreSQL shows it, and
 *              `ambiguous`, if another column has the same name in another case
 */
#ifndef SKEIN_WORKER_POSTGRES_DESCRIBE_H
#define SKEIN_WORKER_POSTGRES_DESCRIBE_H

#include "worker/source/postgres/server.h"

#include <jansson.h>

/* Appends to `parts`. It gives up on a server that takes long. */
bool sk_postgres_describe(sk_postgres_server *server, json_t *parts, sk_error *error) SK_CHECKED;

/* Fails with SK_ERROR_STALE unless the session sees the table as it was described. Takes no lock. */
bool sk_postgres_check_described(sk_postgres_session *session, const json_t *detail,
                                 sk_error *error) SK_CHECKED;

#endif
