#include "coordinator/statement/change.h"

#include <stdlib.h>

struct sk_pending_change {
    sk_session *session;
    bool finished;
    sk_error error;
};

void sk_pending_finish(void *context, const sk_error *error) {
    sk_pending_change *change = context;
    if (change->session == NULL) {
        free(change);
        return;
    }
    change->finished = true;
    if (error != NULL) {
        change->error = *error;
    }
    sk_session_wake(change->session);
}

sk_pending_change *sk_pending_begin_detachable(sk_session *session) {
    session->current.unstoppable = false;
    session->current.change = sk_allocate(sizeof(sk_pending_change));
    session->current.change->session = session;
    return session->current.change;
}

sk_pending_change *sk_pending_begin(sk_session *session) {
    sk_pending_change *change = sk_pending_begin_detachable(session);
    session->current.unstoppable = true;
    return change;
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
