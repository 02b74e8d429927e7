/* Row counts, distinct counts and work: measured for what has run, and guessed for the rest. */
#ifndef SKEIN_PLANNER_COST_ESTIMATE_H
#define SKEIN_PLANNER_COST_ESTIMATE_H

#include "planner/cost/cost.h"

/* Estimates one node from its children's estimates, and the whole logical plan. */
void sk_estimate_node(sk_planner *planner, sk_node *node);
void sk_estimate_plan(sk_planner *planner);

sk_column_estimate sk_estimate_expression(const sk_estimate *input, const sk_expression *expression);
/* How many values it has, by whatever the statistics suggest. */
double sk_likely_values(const sk_estimate *input, const sk_expression *expression);
/* Of an aggregate or a window. */
double sk_likely_groups(const sk_node *node);

/* Whether an aggregate or a window has too few groups for a hash of its keys to keep the workers evenly busy.
 */
bool sk_has_few_groups(const sk_planner *planner, const sk_node *node);
/* Whether it has the rows to pay for a few more stages, and a rule may evaluate its expressions again. */
bool sk_is_worth_spreading(const sk_planner *planner, const sk_node *node);

#endif
