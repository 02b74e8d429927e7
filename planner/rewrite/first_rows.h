/* The first rows of each group, found with heaps and no sort. */
#ifndef SKEIN_PLANNER_REWRITE_FIRST_ROWS_H
#define SKEIN_PLANNER_REWRITE_FIRST_ROWS_H

#include "planner/logical/compose.h"

enum {
    SK_MOST_FIRST_ROWS = 1000
};

/* It has the input's outputs. With SK_PHASE_PARTIAL each task keeps `count` rows of a group, and none move.
 */
sk_node *sk_first_rows(sk_planner *planner, sk_node *input, sk_expressions groups, sk_sort_keys order,
                       int64_t count, sk_phase phase);

#endif
