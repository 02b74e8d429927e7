/*
 * One client's connection.
 *
 * A session handles one message at a time. A handler that needs something that is not there yet (a binding,
 * rows, room in the socket) returns SK_WAITING, and is called again with the same message after
 * sk_session_wake. So a handler keeps its place in the session, and the session may be closed between any two
 * calls.
 */
#ifndef SKEIN_SESSION_SESSION_H
#define SKEIN_SESSION_SESSION_H

#include "coordinator/session/message.h"
#include "coordinator/session/variables.h"
#include "coordinator/wire/clients.h"

#include <sys/queue.h>

enum {
    SK_LARGEST_GREETING = 10000, /* any message before the client is let in */
    SK_LARGEST_MESSAGE = 16 << 20,
    SK_LOGIN_SECONDS = 30,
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

typedef struct sk_session {
    LIST_ENTRY(sk_session) link;
    sk_coordinator *coordinator;
    sk_clients *clients;
    struct bufferevent *socket;
    struct evbuffer *out;
    struct event *wakeup;
    struct event *deadline; /* of the login, of a statement, or of the last words before closing */
    struct sk_login *login; /* NULL once the client is in */
    bool closing;
    bool encrypted;
    uint64_t cancel_key; /* 0 until the client is in */
    char *user;
    char *database;

    sk_variables variables;
    sk_variables lasting;  /* the same without SET LOCAL: what COMMIT keeps */
    sk_variables defaults; /* what RESET goes back to */
    sk_variables reported;
    sk_transaction_status status;
    SLIST_HEAD(, sk_savepoint) savepoints; /* newest first; the oldest is the transaction's start */
    uint64_t writes;                       /* how many it has made, since ROLLBACK must own up to them */
    LIST_HEAD(, sk_prepared) prepared;
    size_t prepared_bytes;
    LIST_HEAD(, sk_portal) portals;
    size_t portal_count;
    bool skipping; /* after an error, until Sync */

    /* The message being handled. All of this is cleared when it ends. */
    struct {
        bool present;
        char type;
        sk_buffer body;
        unsigned step;
        uint32_t offset; /* how far a simple query has got, in bytes and in characters */
        uint32_t characters;
        sk_portal *portal; /* closed if the message fails */
        struct sk_job *job;
        struct sk_change *change; /* of saved work: while there is one, nothing can interrupt */
        sk_error interruption;
    } current;
} sk_session;

/* Takes over the descriptor. Returns NULL if the socket cannot be set up. */
sk_session *sk_session_create(sk_coordinator *coordinator, sk_clients *clients, int descriptor);
/* Stops its work and takes it off the port's list. */
void sk_session_destroy(sk_session *session);
/* Stops its work, sends the error if there is one, and destroys the session once that has left. */
void sk_session_close(sk_session *session, const sk_error *farewell);
void sk_session_wake(sk_session *session);
/* Fails the statement that is running, if there is one. */
void sk_session_interrupt(sk_session *session, const char *reason);
/* Starts statement_timeout's clock again. */
void sk_session_begin_statement(sk_session *session);
bool sk_session_has_room(const sk_session *session);
void sk_session_notice(sk_session *session, const char *severity, const char *sqlstate, const char *message);
void sk_session_send_ready(sk_session *session);
bool sk_session_start_tls(sk_session *session, sk_error *error) SK_CHECKED;
/* Done once the engine has accepted the time zone in these variables. */
sk_progress sk_session_check_zone(sk_session *session, const sk_variables *variables, sk_error *error);

/* clients.c, for its sessions. */
void sk_clients_adopt(sk_clients *clients, int descriptor);
bool sk_clients_admit(sk_clients *clients, sk_session *session, sk_error *error) SK_CHECKED;
void sk_clients_remove(sk_clients *clients, sk_session *session);
void sk_clients_cancel(sk_clients *clients, uint64_t key);
bool sk_clients_need_tls(const sk_clients *clients);
const struct sk_users *sk_clients_users(const sk_clients *clients);

/* The handlers of messages. */
typedef sk_progress sk_handler(sk_session *session, sk_reader message, sk_error *error);

/* login.c: everything up to the first ReadyForQuery. Only the first message has no type. */
struct sk_login *sk_login_create(void);
void sk_login_destroy(struct sk_login *login);
bool sk_login_has_begun(const struct sk_login *login);
sk_handler sk_handle_login;

/* protocol.c */
sk_handler sk_handle_query, sk_handle_parse, sk_handle_bind, sk_handle_describe, sk_handle_execute,
    sk_handle_close;
/* A NULL name means all that have a name. Returns whether there was one. */
bool sk_prepared_close(sk_session *session, const char *name);

#endif
