/*
 * Window calls that need only totals from the other ranges: each range computes the call over its own rows,
 * and the totals of the ranges before or after it are carried in. `rank` adds the rows before, and a running
 * sum their sum.
 */
#ifndef SKEIN_PLANNER_REWRITE_WINDOW_CARRY_H
#define SKEIN_PLANNER_REWRITE_WINDOW_CARRY_H

#include "planner/logical/compose.h"

typedef struct {
    sk_planner *planner;
    sk_node *local;           /* the window, whose partitions are the range and then the query's own */
    const sk_expression *own; /* NULL, or whether a row is the range's own and not borrowed */
    sk_node *totals;          /* an aggregate of the range's own rows, by those partitions */
    sk_node *carried;         /* a window over `totals` */
} sk_carrier;

bool sk_can_carry(const sk_window *window);
/* Its value, over the outputs of `local` and of `carried`. A rank cannot be carried beside borrowed rows. */
const sk_expression *sk_carry(const sk_carrier *self, sk_window window);

#endif
