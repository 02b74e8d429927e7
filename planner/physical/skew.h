/*
 * Divides an oversized partition of one input between several tasks, each of which reads that partition of
 * the other inputs whole.
 *
 * Equal keys of the divided input then meet in no one task, so between it and the fragment's output there may
 * only be operators that work on any share of the rows, and joins whose other side may be copied. Dividing b
 * here would pad a row of a in every task that has no match for it:
 *
 *     SELECT * FROM a LEFT JOIN b USING (k)
 */
#ifndef SKEIN_PLANNER_PHYSICAL_SKEW_H
#define SKEIN_PLANNER_PHYSICAL_SKEW_H

#include "planner/physical/physical.h"

/* A load is uneven if it is this many times the mean, and this large. */
#define SK_LEAST_IMBALANCE 1.1
#define SK_LEAST_UNEVEN_BYTES 32768.0

/* The leaf of a tree whose large partitions may be divided between tasks, or NULL. */
const sk_physical *sk_divisible_leaf(const sk_planner *planner, const sk_physical *root);
/* Whether a join should give up its partitioning, so that a skewed input can be divided. */
bool sk_join_is_skewed(const sk_planner *planner, const sk_physical *join);

#endif
