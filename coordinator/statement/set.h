/* What the login, transactions and queries need of SET. */
#ifndef SKEIN_STATEMENT_SET_H
#define SKEIN_STATEMENT_SET_H

#include "coordinator/statement/command.h"

/* Each reads what follows its word, into the command's `name` and `value`. */
bool sk_parse_set(sk_parser *parser);
bool sk_parse_reset(sk_parser *parser);
sk_runner sk_run_set;
/* For a query that is bound: makes the changes of SELECT set_config(...), and counts them in the portal's
 * step. */
sk_runner sk_apply_set_config;
/* Done once the engine has accepted the time zone in these variables. */
sk_progress sk_session_check_zone(sk_session *session, const sk_variables *variables, sk_error *error);

#endif
