/* The share of rows that a predicate passes. */
#ifndef SKEIN_PLANNER_COST_SELECTIVITY_H
#define SKEIN_PLANNER_COST_SELECTIVITY_H

#include "planner/logical/node.h"

/* The share of the rows that pass. It narrows the facts of the columns that it tests. */
double sk_selectivity(sk_estimate *input, const sk_expression *predicate);

#endif
