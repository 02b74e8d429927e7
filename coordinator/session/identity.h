/* Who a session is. Its `variables` have the ids of the role that logged in and of the one that it acts as.
 */
#ifndef SKEIN_SESSION_IDENTITY_H
#define SKEIN_SESSION_IDENTITY_H

#include "coordinator/session/session.h"

/* Of the role that it acts as, by the newest catalog. */
bool sk_session_is_administrator(const sk_session *session);
/* Fails with 42501 and "must be an administrator to `action`". */
bool sk_session_require_administrator(const sk_session *session, const char *action,
                                      sk_error *error) SK_CHECKED;

#endif
