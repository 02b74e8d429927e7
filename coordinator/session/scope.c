#include "coordinator/session/scope.h"

sk_name_scope sk_session_scope(sk_arena *arena, const sk_session *session, const sk_variables *variables) {
    sk_error unused;
    return sk_scope_create(arena, sk_arena_text(arena, session->database != NULL ? session->database : ""),
                           sk_arena_text(arena, session->user), session->process,
                           sk_variables_show(variables, arena, "search_path", &unused));
}
