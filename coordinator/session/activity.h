/* What sessions are doing: for the query log, for pg_stat_activity, and to stop one from another. */
#ifndef SKEIN_SESSION_ACTIVITY_H
#define SKEIN_SESSION_ACTIVITY_H

#include "coordinator/session/session.h"

typedef enum {
    SK_SIGNAL_CANCEL,
    SK_SIGNAL_TERMINATE,
} sk_signal;

/* The sessions that have logged in. */
typedef struct sk_sessions {
    LIST_HEAD(, sk_session) list;
    void (*signal)(sk_session *session, sk_signal signal);
} sk_sessions;

/* Notes the address at the other end of the client's socket. */
void sk_activity_locate(sk_session *session, int descriptor);
void sk_activity_open(sk_session *session, sk_sessions *sessions);
/* Ends its active statement; `cause` is NULL if the client has gone. The session need not be open. */
void sk_activity_close(sk_session *session, const sk_error *cause);

/* A reference for the caller. The statement is shown as active. `began` is on the monotonic clock. */
sk_logged_statement *sk_activity_begin(sk_session *session, sk_bytes sql, uint64_t began);
/* Shows as active a statement that began earlier. */
void sk_activity_resume(sk_session *session, sk_logged_statement *statement);
/* Ends a statement unless it is NULL or has ended, and sees that a failure is counted. NULL is no error. */
void sk_activity_end(sk_session *session, sk_logged_statement *statement, const sk_error *error);
/* Adds work of the coordinator's own to the active statement, if there is one. */
void sk_activity_charge(sk_session *session, uint64_t cpu_microseconds);
/* The session waits for its client's next statement. */
void sk_activity_rest(sk_session *session);

#endif
