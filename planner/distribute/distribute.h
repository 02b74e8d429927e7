/*
 * Derives the physical plan from the logical one, bottom up. Each operator says what it needs of its input's
 * locus, and an exchange is added only where the input falls short. The logical tree is not changed.
 */
#ifndef SKEIN_PLANNER_DISTRIBUTE_DISTRIBUTE_H
#define SKEIN_PLANNER_DISTRIBUTE_DISTRIBUTE_H

#include "planner/physical/exchange.h"

/* Makes this version's tree, and sets plan->last. */
void sk_distribute(sk_physical_plan *plan);
/* Whether each of `workers` could compute a logical subtree by itself, now if `finished` or else later. */
bool sk_available_whole(sk_physical_plan *plan, const sk_node *logical, sk_workers workers, bool finished);

/* ---- The rest is for this folder ---- */

typedef sk_physical *sk_distributor(sk_physical_plan *plan, sk_node *logical);

sk_distributor sk_distribute_node, sk_distribute_scan, sk_distribute_reader, sk_distribute_join;
sk_distributor sk_distribute_aggregate, sk_distribute_sort, sk_distribute_limit;

/* A logical subtree that sk_available_whole allows, with no exchange. */
sk_physical *sk_compute_in_place(sk_physical_plan *plan, sk_node *logical, sk_workers workers);
/*
 * Plans a logical node as two halves: `partial` over `input`, and `upper`, a chain of operators over
 * `partial` that has the node's outputs. They replace the node only when the exchange between them is
 * committed.
 */
sk_physical *sk_divide(sk_physical_plan *plan, sk_node *logical, sk_physical *input, sk_node *partial,
                       sk_node *upper);
/* Divides an aggregate, or returns NULL if it cannot be. `disjoint`: no two tasks share a DISTINCT value. */
sk_physical *sk_divide_aggregate(sk_physical_plan *plan, sk_node *logical, sk_physical *input, bool disjoint);

#endif
