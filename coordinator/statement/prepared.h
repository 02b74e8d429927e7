/* A session's prepared statements, from the protocol's Parse and from PREPARE. */
#ifndef SKEIN_STATEMENT_PREPARED_H
#define SKEIN_STATEMENT_PREPARED_H

#include "coordinator/session/session.h"

/* Only text and types. Each Bind makes a statement of its own, which is bound against the tables of that
 * moment. */
typedef struct sk_prepared {
    LIST_ENTRY(sk_prepared) link;
    sk_arena *arena;
    const char *name;
    const char *sql;
    const char *sent;    /* NULL, or the same with the comments and the semicolon that came around it */
    uint32_t characters; /* see sk_portal */
    size_t cost;
    sk_numbers parameter_types;
    const sk_error *untyped; /* NULL, or why the types that are 0 could not be inferred */
    bool described;          /* without values, so that the client may count on these types for any */
    sk_numbers result_types; /* as the client was last told */
} sk_prepared;

sk_prepared *sk_prepared_find(const sk_session *session, const char *name, sk_error *error);
/* Frees a name for a new statement. Only the empty name may be in use, and its statement is closed. */
bool sk_prepared_make_room(sk_session *session, const char *name, sk_error *error) SK_CHECKED;
/* The session takes it over, with its arena, unless its statements would be too large. */
bool sk_prepared_add(sk_session *session, sk_prepared *prepared, sk_error *error) SK_CHECKED;
/* A NULL name means all that have a name. Returns whether there was one. */
bool sk_prepared_close(sk_session *session, const char *name);

#endif
