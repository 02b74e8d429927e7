/* Column pruning, from the root down. A CTE keeps the columns that any of its readers needs. */
#ifndef SKEIN_PLANNER_LOGICAL_PRUNE_H
#define SKEIN_PLANNER_LOGICAL_PRUNE_H

#include "planner/logical/planner.h"

/* Drops the columns and CTEs that nothing reads, and sets each node's `needed`. */
void sk_prune(sk_planner *planner);

#endif
