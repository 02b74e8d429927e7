/* A change that the catalog has been asked for. It cannot be called back, so it may outlive its session. */
#ifndef SKEIN_STATEMENT_CHANGE_H
#define SKEIN_STATEMENT_CHANGE_H

#include "coordinator/session/session.h"

typedef struct sk_pending_change sk_pending_change;

bool sk_session_may_write(const sk_session *session, sk_error *error) SK_CHECKED;
/* Becomes the session's current change. Give it to the catalog as the context of sk_pending_finish. */
sk_pending_change *sk_pending_begin(sk_session *session);
void sk_pending_finish(void *context, const char *notice, const sk_error *error);
sk_progress sk_pending_await(sk_session *session, sk_error *error);
/* Lets a change finish with nobody to tell, and clears the pointer. Takes NULL. */
void sk_pending_release(sk_pending_change **change);

#endif
