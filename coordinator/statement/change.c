#include "coordinator/statement/change.h"

#include <stdlib.h>

struct sk_pending_change {
    sk_session *session;
    bool finished;
    sk_error error;
};

void sk_pending_finish(void *context, const char *notice, const sk_error *error) {
    sk_pending_change *change = context;
    if (change->session == NULL) {
        free(change);
        return;
    }
    change->finished = true;
    if (error != NULL) {
        change->error = *error;
    } else if (notice != NULL) {
        sk_session_notice(change->session, "NOTICE", "00000", notice);
    }
    change->session->writes += error == NULL;
    sk_session_wake(change->session);
}

sk_pending_change *sk_pending_begin(sk_session *session) {
    session->current.change = sk_allocate(sizeof(sk_pending_change));
    session->current.change->session = session;
    return session->current.change;
}

void sk_pending_release(sk_pending_change **change) {
    if (*change != NULL && !(*change)->finished) {
        (*change)->session = NULL;
    } else {
        free(*change);
    }
    *change = NULL;
}

sk_progress sk_pending_await(sk_session *session, sk_error *error) {
    if (!session->current.change->finished) {
        return SK_WAITING;
    }
    *error = session->current.change->error;
    error->position = 0;
    sk_pending_release(&session->current.change);
    return sk_done_if(error->kind == SK_ERROR_NONE);
}

bool sk_session_may_write(const sk_session *session, sk_error *error) {
    return !sk_variables_read_only(&session->variables) ||
           sk_fail(error, "25006", "tables and views cannot be changed in a read-only transaction");
}
