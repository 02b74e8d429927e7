/*
 * One snapshot of a database for a whole query, on every worker that reads that database.
 *
 * The workers meet in the database itself. Each keeps a transaction open whose application_name gives the
 * query and a snapshot that it has exported. Under an advisory lock, a worker looks for such a name: it
 * adopts the snapshot if there is one, and takes a new one if not. So the snapshot lasts while any of them
 * does.
 */
#ifndef SKEIN_WORKER_POSTGRES_SNAPSHOT_H
#define SKEIN_WORKER_POSTGRES_SNAPSHOT_H

#include "worker/source/postgres/server.h"

/* Opens the session, which holds the snapshot until it is closed, and returns the snapshot's id. */
const char *sk_postgres_snapshot_hold(sk_postgres_session *session, uint64_t query, sk_arena *arena,
                                      sk_error *error);

/* Opens the session in that snapshot, with the relation locked and still stored as the snapshot saw it. */
bool sk_postgres_snapshot_enter(sk_postgres_session *session, const char *snapshot, const char *relation,
                                sk_error *error) SK_CHECKED;

/*
 * Fails with 40001 if a relation that the session's transaction has read is no longer what its snapshot saw.
 * Due after each statement, since a partition can be attached, and a function can read any table, at any
 * time.
 */
bool sk_postgres_snapshot_verify(sk_postgres_session *session, const char *relation,
                                 sk_error *error) SK_CHECKED;

#endif
