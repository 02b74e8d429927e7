#include "worker/source/postgres/snapshot.h"

#include "skein/buffer.h"

#include <inttypes.h>

/* The first half of the advisory lock's key: "Skei" in ASCII. */
#define LOCK_CLASS "1399547241"

static void begin_transaction(sk_buffer *sql, const char *snapshot) {
    sk_buffer_add_text(sql, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;");
    if (snapshot) {
        sk_buffer_add_text(sql, "SET TRANSACTION SNAPSHOT ");
        sk_buffer_add_literal(sql, snapshot);
        sk_buffer_add_text(sql, ";");
    }
}

/* Runs and empties the buffer. */
static PGresult *run_built(sk_postgres_session *session, sk_buffer *sql, sk_error *error) {
    PGresult *result = sk_postgres_run(session, sk_buffer_text(sql), error);
    sk_buffer_free(sql);
    return result;
}

const char *sk_postgres_snapshot_hold(sk_postgres_session *session, uint64_t query, sk_arena *arena,
                                      sk_error *error) {
    if (!sk_postgres_open(session, error))
        return NULL;
    int key = (int)(query % INT32_MAX);
    sk_buffer sql = {0};
    sk_buffer_format(&sql,
                     "SELECT pg_advisory_lock(" LOCK_CLASS ", %d);"
                     "SELECT split_part(application_name, ' ', 3) FROM pg_stat_activity"
                     " WHERE datname = current_database() AND application_name LIKE 'skein %" PRIu64 " %%'",
                     key, query);
    PGresult *others = run_built(session, &sql, error);
    PGresult *own = NULL;
    if (others) {
        begin_transaction(&sql, PQntuples(others) ? PQgetvalue(others, 0, 0) : NULL);
        sk_buffer_format(&sql,
                         "SELECT set_config('application_name', 'skein %" PRIu64
                         " ' || pg_export_snapshot(), true);"
                         "SELECT split_part(current_setting('application_name'), ' ', 3),"
                         " pg_advisory_unlock(" LOCK_CLASS ", %d)",
                         query, key);
        own = run_built(session, &sql, error);
    }
    const char *snapshot = own ? sk_arena_text(arena, PQgetvalue(own, 0, 0)) : NULL;
    PQclear(others);
    PQclear(own);
    /* A connection that failed is dropped, not reused, and that frees the lock. */
    if (!snapshot)
        sk_postgres_close(session);
    return snapshot;
}

bool sk_postgres_snapshot_enter(sk_postgres_session *session, const char *snapshot, const char *relation,
                                sk_error *error) {
    if (!sk_postgres_open(session, error))
        return false;
    sk_buffer sql = {0};
    begin_transaction(&sql, snapshot);
    /*
     * No snapshot survives TRUNCATE, and VACUUM FULL moves rows between block ranges. Both give the table a
     * new file, so compare the snapshot's catalog with the live one. Locking from the holder instead would
     * deadlock unseen: a reader would queue behind a writer that waits for the holder.
     */
    sk_buffer_format(&sql, "SELECT FROM %s LIMIT 0; WITH RECURSIVE family(id) AS (SELECT ", relation);
    sk_buffer_add_literal(&sql, relation);
    sk_buffer_add_text(&sql,
                       "::regclass::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id)"
                       " SELECT FROM family LEFT JOIN pg_class ON oid = id"
                       " WHERE relfilenode IS DISTINCT FROM coalesce(pg_relation_filenode(id), 0)");
    PGresult *moved = run_built(session, &sql, error);
    bool entered = moved != NULL;
    if (entered && PQntuples(moved))
        entered = sk_fail(error, "40001", "PostgreSQL %s: %s was rewritten while the query ran; run it again",
                          sk_postgres_server_name(session->server), relation);
    PQclear(moved);
    return entered;
}
