#include "coordinator/statement/isolation.h"

#include "coordinator/roles/rights.h"
#include "coordinator/statement/change.h"
#include "coordinator/storage/storage.h"
#include "coordinator/write/dependents.h"
#include "skein/log.h"

#include <inttypes.h>
#include <stdlib.h>

static sk_isolation isolation_of(const sk_session *session) {
    bool in_transaction = session->status != SK_IDLE && sk_variables_transactional(&session->variables);
    return in_transaction ? sk_variables_isolation(&session->variables) : SK_READ_COMMITTED;
}

sk_transaction *sk_session_transaction(sk_session *session, sk_error *error) {
    if (session->transaction != NULL)
        return isolation_of(session) != SK_READ_COMMITTED ||
                       sk_transaction_rebase(session->transaction, error)
                   ? session->transaction
                   : NULL;
    const sk_cluster *snapshot = sk_catalog_snapshot(session->backend->catalog);
    session->transaction = sk_transaction_begin(session->backend->catalog, snapshot);
    session->transactions++;
    sk_snapshot_release(snapshot);
    return session->transaction;
}

bool sk_session_has_changes(const sk_session *session) {
    return session->transaction != NULL && sk_transaction_has_changes(session->transaction);
}

/* Only written tables can be pinned: the files of the others are their owners' to change. */
const sk_cluster *sk_session_snapshot(sk_session *session, sk_error *error) {
    sk_catalog *catalog = session->backend->catalog;
    bool pinned = isolation_of(session) != SK_READ_COMMITTED;
    if (!pinned && !sk_session_has_changes(session))
        return sk_catalog_snapshot(catalog);
    sk_transaction *transaction = sk_session_transaction(session, error);
    const sk_cluster *own = transaction != NULL ? sk_transaction_snapshot(transaction) : NULL;
    if (!pinned)
        return own;
    const sk_cluster *renewed = sk_catalog_renew(catalog, own);
    sk_snapshot_release(own);
    return renewed;
}

sk_catalog_state sk_session_privileges(const sk_session *session, const sk_cluster *snapshot) {
    sk_catalog_state state = sk_state_copy(sk_snapshot_state(snapshot));
    if (session->transaction == NULL)
        return state;
    const sk_cluster *newest = sk_catalog_snapshot(session->backend->catalog);
    sk_rights_catch_up(&state, sk_transaction_base(session->transaction), sk_snapshot_state(newest));
    sk_snapshot_release(newest);
    return state;
}

void sk_session_note_read(sk_session *session, uint64_t table, bool writing) {
    bool serializable = isolation_of(session) == SK_SERIALIZABLE;
    if (session->transaction == NULL || !(writing || serializable))
        return;
    sk_storage_guard(session->backend->storage, session->transaction, table);
    sk_transaction_note_read(session->transaction, table, serializable);
}

void sk_session_note_reads(sk_session *session, const sk_statement *statement, bool writing) {
    SK_EACH (table, statement->tables)
        sk_session_note_read(session, (*table)->id, writing);
}

bool sk_session_may_write(const sk_session *session, sk_error *error) {
    return !sk_variables_read_only(&session->variables, session->read_write) ||
           sk_fail(error, "25006", "tables and views cannot be changed in a read-only transaction");
}

sk_progress sk_session_commit(sk_session *session, sk_error *error) {
    if (session->current.change != NULL)
        return sk_pending_await(session, error);
    if (!sk_session_has_changes(session)) {
        sk_session_abort(session);
        return SK_DONE;
    }
    sk_storage_commit(session->backend->storage, session->transaction, sk_pending_finish,
                      sk_pending_begin(session));
    session->transaction = NULL;
    return SK_WAITING;
}

void sk_session_abort(sk_session *session) {
    if (session->transaction != NULL)
        sk_storage_abort(session->backend->storage, session->transaction);
    session->transaction = NULL;
}

typedef struct {
    char *schema;
    sk_change_done done;
    void *context;
} temporary_drop;

static bool drop_schema(void *context, sk_catalog_state *state, sk_error *error) {
    (void)error;
    sk_drop_temporary(state, ((temporary_drop *)context)->schema);
    return true;
}

static void on_dropped(void *context, const sk_error *error) {
    temporary_drop *drop = context;
    if (drop->done != NULL)
        drop->done(drop->context, error);
    else if (error != NULL)
        sk_log(SK_LOG_WARNING, 0, "cannot drop the tables in %s: %s", drop->schema, error->message);
    free(drop->schema);
    free(drop);
}

void sk_session_drop_temporary(sk_session *session, sk_change_done done, void *context) {
    temporary_drop *drop = sk_allocate(sizeof *drop);
    *drop = (temporary_drop){sk_format(SK_SCHEMA_TEMPORARY "_%" PRIu32, session->process), done, context};
    session->has_temporary = false;
    sk_catalog_change(session->backend->catalog, drop_schema, on_dropped, drop);
}
