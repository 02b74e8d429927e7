/* What the login, transactions and queries need of SET. */
#ifndef SKEIN_STATEMENT_SET_H
#define SKEIN_STATEMENT_SET_H

#include "coordinator/statement/command.h"

sk_runner sk_run_set;
/* For a query that is bound: makes the changes of SELECT set_config(...), and counts them in the portal's
 * step. */
sk_runner sk_apply_set_config;
/* Done once the engine has accepted the time zone in these variables. */
sk_progress sk_session_check_zone(sk_session *session, const sk_variables *variables, sk_error *error);

#endif
