/*
 * What a session's statements see, and the catalog transaction that holds their changes. That begins with the
 * first statement that needs it. Outside BEGIN it lasts for one query string, or until Sync.
 */
#ifndef SKEIN_STATEMENT_ISOLATION_H
#define SKEIN_STATEMENT_ISOLATION_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/session/session.h"

/* For a statement that begins: a new reference to what it reads. Fails if the session's changes now conflict.
 */
const sk_cluster *sk_session_snapshot(sk_session *session, sk_error *error);
/* A copy of that snapshot's state, with roles and privileges as they are now. The caller clears it. */
sk_catalog_state sk_session_privileges(const sk_session *session, const sk_cluster *snapshot);
/* Like sk_session_snapshot, for a statement that writes. The transaction stays the session's. */
sk_transaction *sk_session_transaction(sk_session *session, sk_error *error);
/* Says what a bound statement reads. `writing`: what the transaction writes depends on it. */
void sk_session_note_read(sk_session *session, uint64_t table, bool writing);
void sk_session_note_reads(sk_session *session, const sk_statement *statement, bool writing);
bool sk_session_has_changes(const sk_session *session);
bool sk_session_may_write(const sk_session *session, sk_error *error) SK_CHECKED;

/* Both end the transaction, if there is one, whatever the outcome. */
sk_progress sk_session_commit(sk_session *session, sk_error *error);
void sk_session_abort(sk_session *session);

/* Drops its temporary tables, views and macros, outside any transaction. `done` may be NULL. */
void sk_session_drop_temporary(sk_session *session, sk_change_done done, void *context);

#endif
