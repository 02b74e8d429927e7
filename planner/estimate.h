/* Row counts, distinct counts and costs: measured for what has run, and guessed for the rest. */
#ifndef SKEIN_PLANNER_ESTIMATE_H
#define SKEIN_PLANNER_ESTIMATE_H

#include "planner/plan.h"

/* Nanoseconds on one thread, roughly. Only their ratios matter. */
#define SK_COST_BUILD 40.0 /* a row put in a hash table */
#define SK_COST_PROBE 8.0
#define SK_COST_MOVE_ROW 8.0 /* written to an exchange and read back */
#define SK_COST_MOVE_BYTE 1.0

/* Estimates one node from its children's estimates, and the whole logical plan. */
void sk_estimate_node(sk_plan *plan, sk_node *node);
void sk_estimate_plan(sk_plan *plan);

double sk_rows(const sk_node *node);
/* Of the outputs that are needed. */
double sk_bytes_of(const sk_node *node);
sk_column_facts sk_estimate_expression(const sk_estimate *input, const sk_expression *expression);
/* The share of the rows that pass. It narrows the facts of the columns that it tests. */
double sk_selectivity(sk_estimate *input, const sk_expression *predicate);

/* The fixed cost of one more stage, which is what makes small work cheaper on one worker. */
double sk_stage_cost(const sk_plan *plan);
double sk_move_cost(const sk_node *node);
bool sk_is_small(const sk_plan *plan, const sk_node *node);
bool sk_may_broadcast(const sk_plan *plan, const sk_node *node);

#endif
