/*
 * Finds the values of a PIVOT without IN, by a query of its own for each column. With those written into its
 * text, the statement is an ordinary one and can be distributed.
 */
#ifndef SKEIN_STATEMENT_PIVOT_H
#define SKEIN_STATEMENT_PIVOT_H

#include "coordinator/statement/job.h"
#include "coordinator/storage/inner_query.h"

/* All zeroes at first. Its owner releases `query` if it gives up. */
typedef struct {
    sk_pivot_values found;
    sk_inner_query *query;
} sk_pivot_search;

typedef enum {
    SK_PIVOT_SEARCHING, /* the session will be woken */
    SK_PIVOT_FOUND,     /* bind the statement again, with the values */
    SK_PIVOT_SETTLED,   /* run the statement as it is bound */
} sk_pivot_step;

/* `bound` was bound with the values that have been found so far, which live in `arena`. */
sk_pivot_step sk_pivot_advance(sk_pivot_search *search, sk_session *session, const sk_query_request *request,
                               const sk_bound *bound, sk_arena *arena);

#endif
