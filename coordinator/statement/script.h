/* A query string of several statements. */
#ifndef SKEIN_STATEMENT_SCRIPT_H
#define SKEIN_STATEMENT_SCRIPT_H

#include "coordinator/session/session.h"

/* Done once all of it is known to parse, so that a slip at its end cannot come after its first statements
 * have run. */
sk_progress sk_check_script(sk_session *session, const char *script, sk_error *error);

#endif
