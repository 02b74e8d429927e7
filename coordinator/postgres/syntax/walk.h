/* Takes a query's nodes to the rules, innermost first and in the order in which names come into scope. */
#ifndef SKEIN_SYNTAX_WALK_H
#define SKEIN_SYNTAX_WALK_H

#include "coordinator/postgres/syntax/rewriter.h"

/* Stops at the rewriter's first error. */
void sk_walk_query(sk_rewriter *rewriter, sk_ast *query);

#endif
