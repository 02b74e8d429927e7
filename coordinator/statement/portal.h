/* A statement with its parameters in place, ready to run or part of the way through. Cursors are portals too.
 */
#ifndef SKEIN_STATEMENT_PORTAL_H
#define SKEIN_STATEMENT_PORTAL_H

#include "coordinator/statement/stream.h"

struct sk_portal {
    LIST_ENTRY(sk_portal) link;
    sk_session *session;
    sk_arena *arena;
    const char *name;
    const char *statement; /* the name of the prepared statement that it came from, or NULL */
    sk_tokens tokens;
    uint32_t characters; /* how many came before it in the text that the client sent */
    sk_command command;
    sk_logged_statement *logged; /* NULL unless the client is to run it, and again once it has ended */
    sk_bytes formats;
    sk_numbers promised; /* the types that the client was told of, if it has not asked this portal */

    sk_row_stream *stream;
    sk_delivery delivery;
    void *work; /* whatever else its command keeps, with what stops that */
    sk_callback release_work;
    unsigned step;  /* the place of a command that has several */
    bool lazy;      /* it will only be described */
    bool expanded;  /* by EXECUTE, so a place in its text is none in the client's */
    bool counted;   /* its tag ends with the number of rows */
    bool suspended; /* by Execute's limit on rows */
    bool finished;
    bool held;      /* a cursor WITH HOLD ... */
    bool committed; /* ... whose transaction has ended well */
};

/* Copies one statement. The empty name replaces its portal; with NULL, no client can name it. */
sk_portal *sk_portal_create(sk_session *session, const char *name, const char *sql, size_t length,
                            uint32_t characters, sk_error *error);
sk_portal *sk_portal_find(const sk_session *session, const char *name);
void sk_portal_close(sk_portal *portal);
/* After a failure: closes it, and the cursor that it was reading. */
void sk_portal_abandon(sk_portal *portal);

typedef enum {
    SK_CLOSE_AT_COMMIT,
    SK_CLOSE_AT_ROLLBACK,
    SK_CLOSE_ALL,
} sk_portal_ending;

/* Closes the portals that end with a transaction, or all of them; but never the one that is running. */
void sk_portals_end(sk_session *session, sk_portal_ending ending);

/* Turns a position in the portal's bytes into one in the client's characters. Returns false. */
bool sk_portal_locate(const sk_portal *portal, sk_error *error);

/* For the commands. */

/* The command's query with its parameters in place; NULL if that is too long. */
const char *sk_portal_sql(sk_portal *portal, sk_error *error);
/* Opens the portal's stream on that query, unless it has one, and waits for it to be bound. */
sk_progress sk_portal_bind(sk_portal *portal, sk_error *error);

#endif
