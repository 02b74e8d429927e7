/*
 * Whether a role may read all that a query names. A view's own query is checked with its owner's rights, and
 * a macro's body with the caller's. This works on the text, so it holds however the query then runs.
 */
#ifndef SKEIN_ROLES_READS_H
#define SKEIN_ROLES_READS_H

#include "coordinator/roles/rights.h"
#include "skein/binder.h"

typedef struct {
    sk_binding *binding;
    const sk_cluster *cluster; /* the binding's */
    const sk_rights *rights;
    const sk_qualified *query;
    /* NULL, or the table that SK_WORK_TARGET stands for. It needs SELECT only on the columns that are named.
     */
    const sk_table *target;
    /* NULL, or the query as it was bound. It is refused if it reads a table that the check did not come upon.
     */
    const sk_statement *bound;
} sk_read_check;

/* Blocks. Fails with 42501. A query that was not bound and does not parse passes, as it will not run. */
bool sk_check_reads(const sk_read_check *check, sk_error *error) SK_CHECKED;

#endif
