/* The settings that ALTER USER keeps in the catalog. */
#ifndef SKEIN_STATEMENT_USER_H
#define SKEIN_STATEMENT_USER_H

#include "coordinator/session/session.h"

/* At login: gives the variables the user's dialect, or else the cluster's, unless the client has chosen one.
 */
void sk_apply_user_settings(const sk_session *session, sk_variables *variables);

#endif
