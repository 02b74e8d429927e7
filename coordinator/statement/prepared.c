#include "coordinator/statement/prepared.h"

#include <string.h>

enum {
    PREPARED_BYTES = 64 << 20,
    PREPARED_OVERHEAD = 8 << 10
};

sk_prepared *sk_prepared_find(const sk_session *session, const char *name, sk_error *error) {
    sk_prepared *prepared = LIST_FIRST(&session->prepared);
    while (prepared != NULL && strcmp(prepared->name, name) != 0) {
        prepared = LIST_NEXT(prepared, link);
    }
    if (prepared == NULL) {
        sk_fail(error, "26000", "prepared statement \"%s\" does not exist", name);
    }
    return prepared;
}

bool sk_prepared_close(sk_session *session, const char *name) {
    bool found = false;
    for (sk_prepared *prepared = LIST_FIRST(&session->prepared), *next; prepared != NULL; prepared = next) {
        next = LIST_NEXT(prepared, link);
        if (name == NULL ? prepared->name[0] != '\0' : strcmp(prepared->name, name) == 0) {
            LIST_REMOVE(prepared, link);
            session->prepared_bytes -= prepared->cost;
            sk_arena_destroy(prepared->arena);
            found = true;
        }
    }
    return found;
}

bool sk_prepared_make_room(sk_session *session, const char *name, sk_error *error) {
    if (name[0] == '\0') {
        sk_prepared_close(session, "");
        return true;
    }
    return sk_prepared_find(session, name, error) == NULL ||
           sk_fail(error, "42P05", "prepared statement \"%s\" already exists", name);
}

bool sk_prepared_add(sk_session *session, sk_prepared *prepared, sk_error *error) {
    prepared->cost = PREPARED_OVERHEAD + strlen(prepared->name) + strlen(prepared->sql) +
                     (prepared->sent != NULL ? strlen(prepared->sent) : 0) +
                     prepared->parameter_types.capacity * 2 * sizeof(uint32_t);
    if (prepared->name[0] != '\0' && session->prepared_bytes + prepared->cost > PREPARED_BYTES) {
        return sk_fail(error, SK_STATE_LIMIT, "a session's prepared statements can take at most %d MB",
                       PREPARED_BYTES >> 20);
    }
    LIST_INSERT_HEAD(&session->prepared, prepared, link);
    session->prepared_bytes += prepared->cost;
    return true;
}
