/* Divides rows into ranges of about equal size, by quantiles of a sample. */
#ifndef SKEIN_PLANNER_REWRITE_RANGES_H
#define SKEIN_PLANNER_REWRITE_RANGES_H

#include "planner/logical/compose.h"

/*
 * The input's outputs, and then each row's range. Ranges follow the order, and rows that tie are in the same
 * one. The bounds are one row from one task, so all tasks agree on them. The input must allow clones.
 */
sk_node *sk_number_ranges(sk_planner *planner, sk_node *input, double rows, sk_sort_keys order,
                          size_t ranges);
/* For a further column of what that made: the range of a row that had these keys. */
const sk_expression *sk_range_for(sk_arena *arena, const sk_node *routed, sk_sort_keys order);

#endif
