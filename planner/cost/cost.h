/* What work costs, given the estimates in the tree. */
#ifndef SKEIN_PLANNER_COST_COST_H
#define SKEIN_PLANNER_COST_COST_H

#include "planner/logical/planner.h"

/* Nanoseconds on one thread, roughly. Only their ratios matter. */
#define SK_COST_BUILD 40.0 /* a row put in a hash table */
#define SK_COST_PROBE 8.0
#define SK_COST_SORT 80.0
#define SK_COST_MOVE_ROW 8.0 /* written to an exchange and read back */
#define SK_COST_MOVE_BYTE 1.0

double sk_rows(const sk_node *node);
/* Of the outputs that are needed. */
double sk_bytes_of(const sk_node *node);

/* The fixed cost of one more stage, which is what makes small work cheaper on one worker. */
double sk_stage_cost(const sk_planner *planner);
double sk_move_cost(const sk_node *node);
bool sk_is_small(const sk_planner *planner, const sk_node *node);
/* Whether it has the rows to pay for a few more stages. */
bool sk_is_large(const sk_planner *planner, const sk_node *node);
/* Whether the settings leave the plan's shape to its costs, so that operators may be reordered to save work.
 */
bool sk_weighs_costs(const sk_planner *planner);
/* How many times dearer a hash table of so many rows is, for each row, than one that fits the processor's
 * cache. */
double sk_cache_penalty(double rows);
bool sk_may_broadcast(const sk_planner *planner, const sk_node *node);

#endif
