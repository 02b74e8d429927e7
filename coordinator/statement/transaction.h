/* A session's transaction. */
#ifndef SKEIN_STATEMENT_TRANSACTION_H
#define SKEIN_STATEMENT_TRANSACTION_H

#include "coordinator/session/session.h"

void sk_savepoints_clear(sk_session *session);

#endif
