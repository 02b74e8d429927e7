#include "coordinator/session/activity.h"

#include "coordinator/scheduler/query.h"
#include "coordinator/session/identity.h"
#include "skein/lexer.h"
#include "skein/units.h"

#include <netdb.h>
#include <string.h>

enum {
    SHOWN_BYTES = 32 << 10
};

void sk_activity_locate(sk_session *session, int descriptor) {
    sk_activity *activity = &session->activity;
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, (struct sockaddr *)&peer, &size) != 0 ||
        getnameinfo((struct sockaddr *)&peer, size, activity->address, sizeof activity->address,
                    activity->port, sizeof activity->port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        activity->address[0] = activity->port[0] = '\0';
}

void sk_activity_open(sk_session *session, sk_sessions *sessions) {
    sk_activity *activity = &session->activity;
    activity->connected = activity->changed = sk_epoch_microseconds();
    activity->sessions = sessions;
    LIST_INSERT_HEAD(&sessions->list, session, activity.link);
}

void sk_activity_close(sk_session *session, const sk_error *cause) {
    sk_activity *activity = &session->activity;
    sk_error reason;
    if (session->current.change != NULL && session->current.unstoppable)
        sk_fail(&reason, "08007",
                "the connection ended while the statement was committing: it may have taken effect");
    else if (cause != NULL)
        reason = *cause;
    else
        sk_fail(&reason, SK_STATE_CANCELLED, "the client has gone");
    sk_activity_end(session, activity->statement, &reason);
    if (activity->sessions != NULL)
        LIST_REMOVE(session, activity.link);
    activity->sessions = NULL;
    sk_logged_release(&activity->statement);
    sk_buffer_free(&activity->sql);
}

void sk_activity_resume(sk_session *session, sk_logged_statement *statement) {
    sk_activity *activity = &session->activity;
    if (statement == NULL || statement == activity->statement)
        return;
    sk_logged_release(&activity->statement);
    activity->statement = sk_logged_retain(statement);
    activity->statement_id = statement->id;
    activity->changed = activity->statement_began = sk_epoch_microseconds();
    if (activity->transaction_began == 0)
        activity->transaction_began = activity->statement_began;
    activity->sql.size = 0;
    sk_buffer_add(&activity->sql, statement->sql, sk_utf8_prefix(statement->sql, SHOWN_BYTES));
}

sk_logged_statement *sk_activity_begin(sk_session *session, sk_bytes sql, uint64_t began) {
    const sk_backend *backend = session->backend;
    sk_arena *arena = sk_arena_create();
    sk_error unused;
    sk_sender sender = {session->user, sk_session_group(session)->name,
                        sk_variables_show(&session->variables, arena, "application_name", &unused),
                        session->activity.address[0] != '\0' ? session->activity.address : NULL,
                        session->process};
    sk_logged_statement *statement =
        sk_logged_begin(backend->query_log, sk_scheduler_next_id(backend->scheduler), sender,
                        sk_arena_text_n(arena, (const char *)sql.data, sql.size), began);
    sk_arena_destroy(arena);
    sk_activity_resume(session, statement);
    return statement;
}

void sk_activity_end(sk_session *session, sk_logged_statement *statement, const sk_error *error) {
    if (statement == NULL || !sk_logged_end(statement, error) || error == NULL || statement->failure_counted)
        return;
    /* A query that is still on the workers is about to be cancelled, and counted as that. */
    if (!sk_is_cancellation(error) || statement->unfinished == 0)
        sk_scheduler_count_failure(session->backend->scheduler, error);
}

void sk_activity_charge(sk_session *session, uint64_t cpu_microseconds) {
    sk_logged_statement *statement = session->activity.statement;
    if (statement != NULL && statement->state == NULL)
        statement->cpu_microseconds += cpu_microseconds;
}

void sk_activity_rest(sk_session *session) {
    sk_activity *activity = &session->activity;
    sk_logged_release(&activity->statement);
    activity->changed = sk_epoch_microseconds();
    if (session->status != SK_IN_TRANSACTION)
        activity->transaction_began = 0;
}
