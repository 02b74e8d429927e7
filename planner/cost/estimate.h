/* Row counts, distinct counts and work: measured for what has run, and guessed for the rest. */
#ifndef SKEIN_PLANNER_COST_ESTIMATE_H
#define SKEIN_PLANNER_COST_ESTIMATE_H

#include "planner/cost/cost.h"

/* Estimates one node from its children's estimates, and the whole logical plan. */
void sk_estimate_node(sk_planner *planner, sk_node *node);
void sk_estimate_plan(sk_planner *planner);

sk_column_estimate sk_estimate_expression(const sk_estimate *input, const sk_expression *expression);

#endif
