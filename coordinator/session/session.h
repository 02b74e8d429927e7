/*
 * What a client's statements share: its identity, settings, transaction, portals and output.
 *
 * A session does one thing at a time. A step that needs something that is not there yet (a binding, rows,
 * room in the socket) returns SK_WAITING, and is called again after sk_session_wake. So a step keeps its
 * place in the session or its portal, and the session may be closed between any two calls.
 */
#ifndef SKEIN_SESSION_SESSION_H
#define SKEIN_SESSION_SESSION_H

#include "coordinator/query_log/statement.h"
#include "coordinator/roles/resource_group.h"
#include "coordinator/session/backend.h"
#include "coordinator/session/message.h"
#include "coordinator/session/variables.h"

#include <sys/queue.h>

enum {
    SK_OUTPUT_LIMIT = 1 << 20, /* past this many unsent bytes, a session makes no more */
};

typedef enum {
    SK_FAILED,
    SK_DONE,
    SK_WAITING,
} sk_progress;

static inline sk_progress sk_done_if(bool ok) {
    return ok ? SK_DONE : SK_FAILED;
}

typedef enum {
    SK_IDLE = 'I',
    SK_IN_TRANSACTION = 'T',
    SK_IN_FAILED_TRANSACTION = 'E',
} sk_transaction_status;

typedef struct sk_portal sk_portal;

/* activity.h keeps this up. Its times are epoch microseconds, or 0. */
typedef struct {
    LIST_ENTRY(sk_session) link;
    struct sk_sessions *sessions; /* NULL unless it is listed there */
    char address[64];
    char port[8];
    uint64_t connected;
    uint64_t transaction_began;
    uint64_t statement_began;
    uint64_t changed;
    sk_logged_statement *statement; /* NULL while it is idle */
    uint64_t statement_id;          /* these two are then the last one's */
    sk_buffer sql;
} sk_activity;

typedef struct sk_session {
    const sk_backend *backend;
    struct evbuffer *in; /* what the client has sent after the message being handled */
    struct evbuffer *out;
    struct event *wakeup;
    struct event *deadline; /* of the login, of a statement, or of the last words before closing */
    uint32_t process;       /* what pg_backend_pid() gives */
    char *user;
    char *database;
    sk_activity activity;
    sk_resource_group group; /* see sk_session_group */
    uint64_t group_version;  /* of the snapshot that it is from */

    sk_variables variables;
    sk_variables lasting;  /* the same without SET LOCAL: what COMMIT keeps */
    sk_variables defaults; /* what RESET goes back to */
    sk_variables reported;
    sk_transaction_status status;
    SLIST_HEAD(, sk_savepoint) savepoints; /* newest first; the oldest is the transaction's start */
    struct sk_transaction *transaction;    /* NULL until a statement needs one; see statement/isolation.h */
    uint64_t transactions;                 /* how many of those it has begun */
    bool read_write;                       /* the transaction has said so, whatever the default is */
    bool has_temporary;                    /* tables, views or macros, perhaps */
    uint64_t writes; /* how many have taken effect at once, since ROLLBACK must own up to them */
    LIST_HEAD(, sk_prepared) prepared;
    size_t prepared_bytes;
    LIST_HEAD(, sk_portal) portals;
    size_t portal_count;

    /* The work of the message being handled. All of this is cleared when it ends. */
    struct {
        sk_portal *portal; /* closed if the message fails */
        struct sk_bind_job *job;
        struct sk_pending_change *change;
        bool unstoppable;      /* that change must be awaited, whatever interrupts */
        bool ends_transaction; /* outside BEGIN, the statement is the last of its transaction */
        sk_error interruption;
    } current;
} sk_session;

void sk_session_wake(sk_session *session);
void sk_session_set_deadline(sk_session *session, uint64_t milliseconds);
/* Starts the clock of statement_timeout, or of the resource group's timeout, again. */
void sk_session_begin_statement(sk_session *session);
/* Whether the resource group's is the one that counts. */
bool sk_session_has_group_timeout(const sk_session *session);
/* That of the role that logged in, by the newest catalog. */
const sk_resource_group *sk_session_group(sk_session *session);
bool sk_session_has_room(const sk_session *session);
void sk_session_notice(sk_session *session, const char *severity, const char *sqlstate, const char *message);

#endif
