/* The check of a query's privileges, as one step of binding it. */
#ifndef SKEIN_STATEMENT_READ_CHECK_H
#define SKEIN_STATEMENT_READ_CHECK_H

#include "coordinator/postgres/dialect.h"

/* All zeroes checks the query as it is. */
typedef struct {
    bool unchecked;  /* it will only be described, to nobody but Skein */
    const char *sql; /* NULL, or the query without what Skein has added to it */
    uint64_t target; /* the id of the table that it changes, or 0; see sk_read_check */
} sk_read_request;

/*
 * Blocks. `sql` is the client's text, which the dialect's binding has made `query`, and then `bound` unless
 * that failed. A refusal replaces any error that is there.
 */
bool sk_check_query_reads(const sk_dialect_context *dialect, const sk_read_request *request, const char *sql,
                          const sk_qualified *query, const sk_statement *bound, sk_error *error) SK_CHECKED;

#endif
