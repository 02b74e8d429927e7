#include "worker/source/postgres/snapshot.h"

#include "skein/buffer.h"

#include <inttypes.h>

/* The first half of the advisory lock's key: "Skei" in ASCII. */
#define LOCK_CLASS "1399547241"
#define STATE_SERIALIZATION "40001"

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

/*
 * PostgreSQL reads rows under the snapshot, but finds names, files and partitions in the live catalog. This
 * compares the two for every relation that the transaction has locked, which takes in what views, functions
 * and policies read. A plain SELECT sees the snapshot's catalog, and a catalog function the live one.
 *   - TRUNCATE, VACUUM FULL and REFRESH give a relation a new file.
 *   - A relation that the snapshot lacks may stand in for an old one. A new index or empty partition is
 * harmless.
 *   - ATTACH, DETACH and INHERIT update the child's pg_attribute rows, as does a change to a column, so the
 *     snapshot's rows have a committed xmax. The shifts widen that to a 64-bit transaction number.
 *   - The relation that is scanned may have taken its name from another.
 * Locking from the holder instead would deadlock unseen: a reader would queue behind a writer that waits for
 * the holder.
 */
/* clang-format off */
static const char changed_query[] =
    "WITH locked(id) AS (SELECT DISTINCT relation FROM pg_locks"
    "  WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384"
    "   AND pg_index_has_property(relation, 'clusterable') IS NULL)"
    " SELECT id::regclass::text, 'rewritten' FROM locked"
    "  WHERE coalesce((SELECT relfilenode <> coalesce(pg_relation_filenode(id), 0) FROM pg_class WHERE oid = id),"
    "   pg_get_partition_constraintdef(id) IS NULL OR pg_relation_size(id) > 0)"
    " UNION ALL SELECT attrelid::regclass::text, 'attached, detached or altered'"
    "  FROM pg_attribute, txid_snapshot_xmax(txid_current_snapshot()) AS horizon"
    "  WHERE attrelid = ANY (ARRAY(TABLE locked UNION SELECT inhrelid FROM pg_inherits JOIN locked ON inhparent = id))"
    "   AND CASE WHEN xmax::text <> '0'"
    "    THEN txid_status(horizon + (((xmax::text::int8 - horizon) << 32) >> 32)) = 'committed' END"
    " UNION ALL SELECT wanted, 'replaced' FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, concat(";
static const char changed_query_end[] =
    ") AS wanted WHERE c.oid = wanted::regclass AND format('%I.%I', nspname, relname) <> wanted LIMIT 1";
/* clang-format on */

bool sk_postgres_snapshot_verify(sk_postgres_session *session, const char *relation, sk_error *error) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, changed_query);
    sk_buffer_add_literal(&sql, relation);
    sk_buffer_add_text(&sql, changed_query_end);
    PGresult *changed = run_built(session, &sql, error);
    bool same = changed != NULL;
    if (same && PQntuples(changed))
        same = sk_fail(error, STATE_SERIALIZATION,
                       "PostgreSQL %s: %s was %s while the query read %s; run it again",
                       sk_postgres_server_name(session->server), PQgetvalue(changed, 0, 0),
                       PQgetvalue(changed, 0, 1), relation);
    PQclear(changed);
    return same;
}

bool sk_postgres_snapshot_enter(sk_postgres_session *session, const char *snapshot, const char *relation,
                                sk_error *error) {
    if (!sk_postgres_open(session, error))
        return false;
    sk_buffer sql = {0};
    begin_transaction(&sql, snapshot);
    PGresult *result = run_built(session, &sql, error);
    if (!result)
        return !sk_postgres_is_lost(session) &&
               sk_fail(error, STATE_SERIALIZATION, "%s; the query's snapshot has been lost, so run it again",
                       error->message);
    PQclear(result);
    sk_buffer_format(&sql, "SELECT FROM %s LIMIT 0", relation);
    result = run_built(session, &sql, error);
    bool locked = result != NULL;
    PQclear(result);
    return locked && sk_postgres_snapshot_verify(session, relation, error);
}
