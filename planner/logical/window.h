/* The parts of a window call. A window node holds each call as one expression, which these make and take
 * apart. */
#ifndef SKEIN_PLANNER_LOGICAL_WINDOW_H
#define SKEIN_PLANNER_LOGICAL_WINDOW_H

#include "planner/logical/node.h"

typedef enum {
    SK_FRAME_ROWS,
    SK_FRAME_RANGE,
    SK_FRAME_GROUPS,
} sk_frame_unit;

typedef struct {
    enum {
        SK_BOUND_FIRST, /* UNBOUNDED PRECEDING */
        SK_BOUND_PRECEDING,
        SK_BOUND_CURRENT,
        SK_BOUND_FOLLOWING,
        SK_BOUND_LAST,
    } kind;
    const sk_expression *offset; /* of PRECEDING and FOLLOWING */
} sk_frame_bound;

typedef enum {
    SK_EXCLUDE_NONE,
    SK_EXCLUDE_CURRENT_ROW,
    SK_EXCLUDE_GROUP,
    SK_EXCLUDE_TIES,
} sk_frame_exclusion;

typedef struct {
    sk_aggregate call; /* an aggregate, or one of the functions that only a window has */
    const char *type;
    bool ignore_nulls;
    sk_expressions partitions;
    sk_sort_keys order;
    sk_frame_unit unit;
    sk_frame_bound start;
    sk_frame_bound end;
    sk_frame_exclusion exclusion;
} sk_window;

/* It has the name of the function. */
const sk_expression *sk_window_expression(sk_arena *arena, const sk_window *window);
sk_window sk_window_of(sk_arena *arena, const sk_expression *expression);

/* rank, dense_rank, percent_rank and cume_dist, which treat tied rows alike. */
bool sk_window_is_rank(const sk_window *window);
/* Whether the function is computed from the rows of the frame: an aggregate, first_value and the like. */
bool sk_window_reads_frame(const sk_window *window);
bool sk_window_is_aggregate(const sk_window *window);
/* Whether it is an aggregate that has one value for the whole of a partition. */
bool sk_window_spans_partition(const sk_window *window);
bool sk_same_order(sk_sort_keys left, sk_sort_keys right);

#endif
