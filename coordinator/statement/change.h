/* A change that the catalog has been asked for. It cannot be called back, so it may outlive its session. */
#ifndef SKEIN_STATEMENT_CHANGE_H
#define SKEIN_STATEMENT_CHANGE_H

#include "coordinator/session/session.h"

typedef struct sk_pending_change sk_pending_change;

/* Becomes the session's current change. Give it to the catalog as the context of sk_pending_finish. */
sk_pending_change *sk_pending_begin(sk_session *session);
/* The same for one that the session may stop waiting for, since its outcome is not the statement's to report.
 */
sk_pending_change *sk_pending_begin_detachable(sk_session *session);
void sk_pending_finish(void *context, const sk_error *error);
sk_progress sk_pending_await(sk_session *session, sk_error *error);
/* Lets a change finish with nobody to tell, and clears the pointer. Takes NULL. */
void sk_pending_release(sk_pending_change **change);

#endif
