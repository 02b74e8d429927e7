/*
 * Derives the physical plan from the logical one, bottom up. Each operator says what it needs of its input's
 * locus, and an exchange is added only where the input falls short. The logical tree is not changed, and a
 * physical subtree that is tried and not used leaves no trace.
 */
#ifndef SKEIN_PLANNER_DISTRIBUTE_H
#define SKEIN_PLANNER_DISTRIBUTE_H

#include "planner/plan.h"

/* Returns the last stage, through whose STORED leaves all other uncommitted stages are reached. */
sk_stage *sk_distribute(sk_plan *plan);
/* Whether every stage that a physical tree reads has finished. */
bool sk_inputs_finished(const sk_node *root);
/* Whether each of `workers` could compute a logical subtree by itself, now if `finished` or else later. */
bool sk_available_whole(sk_plan *plan, const sk_node *logical, sk_workers workers, bool finished);

/* ---- The rest is for this folder. Nodes are physical unless they are called logical. ---- */

sk_node *sk_distribute_node(sk_plan *plan, sk_node *logical);
sk_node *sk_distribute_scan(sk_plan *plan, sk_node *logical);
sk_node *sk_distribute_reader(sk_plan *plan, sk_node *logical);
sk_node *sk_distribute_join(sk_plan *plan, sk_node *logical);
sk_node *sk_distribute_aggregate(sk_plan *plan, sk_node *logical);
sk_node *sk_distribute_sort(sk_plan *plan, sk_node *logical);
sk_node *sk_distribute_limit(sk_plan *plan, sk_node *logical);

/* The logical operator over these inputs, one for each of its children, where the first of them is. */
sk_node *sk_apply(sk_plan *plan, sk_node *logical, sk_node *const *inputs);
/* A logical subtree that sk_available_whole allows, with no exchange. */
sk_node *sk_compute_in_place(sk_plan *plan, sk_node *logical, sk_workers workers);
/*
 * Plans a logical node as two halves: `partial` over `input`, and `upper`, a tree over `partial` that has the
 * node's outputs. They replace the node only when the exchange between them is committed.
 */
sk_node *sk_divide(sk_plan *plan, sk_node *logical, sk_node *input, sk_node *partial, sk_node *upper);
/* Divides an aggregate, or returns NULL if it cannot be. `disjoint`: no two tasks have the same DISTINCT
 * value. */
sk_node *sk_divide_aggregate(sk_plan *plan, sk_node *logical, sk_node *input, bool disjoint);

sk_stage *sk_stage_create(sk_plan *plan, sk_output_kind kind, sk_node *root);
/* A leaf that reads a stage as the logical reader does, or NULL if the stage cannot be read that way. */
sk_node *sk_read_stage(sk_plan *plan, sk_node *logical, sk_stage *stage, sk_read read);
/* The same rows by reading what is already stored in another way, with no new stage; or NULL. */
sk_node *sk_reread(sk_plan *plan, sk_node *node, sk_read read);

/* The rows whole on any worker, through a new stage. */
sk_node *sk_exchange_whole(sk_plan *plan, sk_node *node);
/* These add a stage only if they must: whole somewhere; whole on each worker; partitioned thus. */
sk_node *sk_gather(sk_plan *plan, sk_node *node);
sk_node *sk_collect(sk_plan *plan, sk_node *node);
sk_node *sk_partition(sk_plan *plan, sk_node *node, const sk_scheme *scheme, sk_expressions keys);
/* Whether rows with equal keys are in one task; and the cheapest way to make them so. */
bool sk_is_together(sk_plan *plan, const sk_node *node, sk_expressions keys);
sk_node *sk_bring_together(sk_plan *plan, sk_node *node, sk_expressions keys);

#endif
