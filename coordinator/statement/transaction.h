/* A session's transaction. */
#ifndef SKEIN_STATEMENT_TRANSACTION_H
#define SKEIN_STATEMENT_TRANSACTION_H

#include "coordinator/session/session.h"

/* At the end of a query string, and at Sync: commits what was written outside BEGIN. */
sk_progress sk_transaction_end_implicit(sk_session *session, sk_error *error);
/* After an error, once the statement that failed has been closed. */
void sk_transaction_fail(sk_session *session);
/* When the connection ends: rolls back, and drops the session's temporary tables. */
void sk_transaction_abandon(sk_session *session);

#endif
