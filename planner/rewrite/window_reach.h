/*
 * Window calls whose frame is a distance in the order's key: RANGE BETWEEN 7 PRECEDING AND CURRENT ROW. Each
 * row is sent to its own range and to every other that may have a row within that distance. Such a frame
 * picks its rows by their values, so a row too many does no harm.
 */
#ifndef SKEIN_PLANNER_REWRITE_WINDOW_REACH_H
#define SKEIN_PLANNER_REWRITE_WINDOW_REACH_H

#include "planner/logical/compose.h"

typedef SK_LIST(const sk_window *) sk_windows;

bool sk_reaches_by_value(const sk_window *window);
/*
 * `routed` is what sk_number_ranges made for `order`, which ends in the windows' key. The result has its
 * outputs, and then whether a row is its range's own.
 */
sk_node *sk_with_neighbours(sk_planner *planner, sk_node *routed, sk_sort_keys order, sk_windows windows,
                            size_t ranges);

#endif
