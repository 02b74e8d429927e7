/* Which worker, or which range, reads each split of a scan. */
#ifndef SKEIN_PLANNER_PHYSICAL_ASSIGNMENT_H
#define SKEIN_PLANNER_PHYSICAL_ASSIGNMENT_H

#include "planner/physical/physical.h"

typedef struct sk_split_assignment {
    const sk_scan *scan;
    const sk_scheme *ranges; /* NULL if it is by worker */
    sk_numbers *splits; /* for each worker or range, as indexes of the scan's; those of a file are in order */
    sk_workers readers; /* by worker: those that have some */
} sk_split_assignment;

/* Balances the splits over the workers that hold them, keeping neighbours together. */
const sk_split_assignment *sk_assign_to_workers(sk_physical_plan *plan, const sk_scan *scan);
/* Gives each range or bucket of an aligned scan the splits that overlap it. Like the above, it does nothing
 * twice. */
const sk_split_assignment *sk_assign_to_ranges(sk_physical_plan *plan, const sk_scan *scan);

/* The least level that `amount`, poured over these loads, fills them to. */
double sk_water_level(const double *loads, sk_numbers workers, double amount);

#endif
