/* Takes a statement from its text to its CommandComplete, whatever its kind. */
#ifndef SKEIN_STATEMENT_EXECUTE_H
#define SKEIN_STATEMENT_EXECUTE_H

#include "coordinator/statement/portal.h"

/* sk_portal_create, and parses the statement. */
sk_portal *sk_portal_open(sk_session *session, const char *name, const char *sql, size_t length,
                          uint32_t characters, sk_error *error);
/* Gives the columns of its rows, or NULL if it returns none. */
sk_progress sk_portal_describe(sk_portal *portal, const sk_fields **fields, sk_error *error);
/* Runs it, or goes on with it, and ends with CommandComplete or, at the limit, PortalSuspended. */
sk_progress sk_portal_execute(sk_portal *portal, uint64_t limit, sk_error *error);

#endif
