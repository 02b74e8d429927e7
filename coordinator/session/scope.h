/* Where a session looks for names. */
#ifndef SKEIN_SESSION_SCOPE_H
#define SKEIN_SESSION_SCOPE_H

#include "coordinator/session/session.h"
#include "skein/names.h"

/* All of it lives in the arena. `variables` are the session's, or those that a statement began with. */
sk_name_scope sk_session_scope(sk_arena *arena, const sk_session *session, const sk_variables *variables);

#endif
