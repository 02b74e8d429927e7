/*
 * Drops the rows that cannot be among the first `count` of their group, by the order's first key alone. One
 * pass finds that key's value in each group's last wanted row, and a second keeps the rows that reach it.
 * Both compare plain values, which is several times cheaper than ranking whole rows.
 */
#ifndef SKEIN_PLANNER_REWRITE_GROUP_BOUND_H
#define SKEIN_PLANNER_REWRITE_GROUP_BOUND_H

#include "planner/logical/compose.h"

/* The rows of a window's input that are left, with all their ties; or the input itself, if that would not
 * pay.
 */
sk_node *sk_bound_groups(sk_planner *planner, const sk_node *window, sk_sort_key first, int64_t count);

#endif
