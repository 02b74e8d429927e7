/*
 * The rules that use measurements, one a file. Each records what it did with sk_plan_note.
 *
 * Join strategies, partial aggregates and runtime filters have no rule here: the ordinary passes choose them
 * again from estimates that now rest on measured rows and distinct counts.
 */
#ifndef SKEIN_PLANNER_ADAPT_H
#define SKEIN_PLANNER_ADAPT_H

#include "planner/plan.h"

/* A load is uneven if it is this many times the mean, and this large. */
#define SK_LEAST_IMBALANCE 1.1
#define SK_LEAST_UNEVEN_BYTES 32768.0

/* Applies the rules on the logical plan. Returns whether it changed, and so needs pruning and estimating. */
bool sk_adapt(sk_plan *plan);

/* Those rules. Each looks at one logical node, whose children have been seen, and returns whether it changed
 * it. */
bool sk_skip_empty_input(sk_plan *plan, sk_node *node);
bool sk_reorder_joins(sk_plan *plan, sk_node *node);
bool sk_choose_build_side(sk_plan *plan, sk_node *node);

/* The side of a physical join whose stages should finish before the other's start, or -1. */
int sk_side_to_run_first(sk_plan *plan, const sk_node *join);

/* Deals a fragment's hash partitions again by their measured sizes. `shares` has one for each worker, or
 * NULL. */
void sk_balance_partitions(sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment,
                           sk_share **shares);

/* Whether a physical join should give up its partitioning, so that a skewed input can be divided. */
bool sk_join_is_skewed(const sk_node *join);
/* For balancing: the leaf whose large partitions may be divided between tasks, or NULL. */
const sk_node *sk_divisible_leaf(const sk_fragment *fragment);
/* Pours that leaf's `bytes` of one partition over the least loaded workers, each of which also reads
 * `copied`. */
void sk_divide_partition(sk_plan *plan, const sk_node *leaf, uint32_t partition, double copied,
                         sk_numbers workers, double *loads, sk_share **shares);

#endif
