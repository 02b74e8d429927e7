/* Exchanges, and the ways to do without one. */
#ifndef SKEIN_PLANNER_PHYSICAL_EXCHANGE_H
#define SKEIN_PLANNER_PHYSICAL_EXCHANGE_H

#include "planner/physical/physical.h"

/* A CTE manager serves its own worker alone, so a CTE can be read whole only if an exchange keeps it. */
bool sk_may_read_whole(const sk_physical_plan *plan, const sk_physical_stage *stage);
/* A leaf that reads a stage as the logical reader does, or NULL if the stage cannot be read that way. */
sk_physical *sk_read_stage(sk_physical_plan *plan, sk_node *logical, sk_physical_stage *stage, sk_read read);
/* The same rows by reading what is already stored in another way, with no new stage; or NULL. */
sk_physical *sk_reread(sk_physical_plan *plan, sk_physical *node, sk_read read);

/* The rows whole on any worker, through a new stage. */
sk_physical *sk_exchange_whole(sk_physical_plan *plan, sk_physical *node);
/* These add a stage only if they must: whole somewhere; whole on each worker; partitioned thus. */
sk_physical *sk_gather(sk_physical_plan *plan, sk_physical *node);
sk_physical *sk_collect(sk_physical_plan *plan, sk_physical *node);
sk_physical *sk_partition(sk_physical_plan *plan, sk_physical *node, const sk_scheme *scheme,
                          sk_expressions keys);
/* Whether rows with equal keys are in one task; and the cheapest way to make them so. */
bool sk_is_together(sk_physical_plan *plan, const sk_physical *node, sk_expressions keys);
sk_physical *sk_bring_together(sk_physical_plan *plan, sk_physical *node, sk_expressions keys);

#endif
