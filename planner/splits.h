/* Which splits a scan needs, and which worker reads each. */
#ifndef SKEIN_PLANNER_SPLITS_H
#define SKEIN_PLANNER_SPLITS_H

#include "planner/plan.h"

typedef SK_LIST(const sk_split *) sk_splits;

typedef struct sk_scan {
    sk_scan_filters filters; /* their columns index the table's */
    sk_splits splits;        /* those that the filters do not rule out */
    const bool *pruned;      /* for each of the table's splits */
    double rows;
    sk_workers holders;       /* the usable workers that can read every one of them */
    sk_workers readers;       /* those that are assigned some */
    sk_splits *assigned;      /* for each worker; NULL until sk_scan_assign */
    const sk_scheme *aligned; /* NULL, or the ranges of `aligned_column` to divide it by instead */
    uint32_t aligned_column;  /* of the table */
} sk_scan;

/* Gives each scan that lacks one its sk_scan. Fails if a split that is needed has no usable worker. */
bool sk_select_splits(sk_plan *plan, sk_error *error) SK_CHECKED;
/* Of one of the table's columns, over all the splits that the scan reads. */
sk_bounds sk_scan_bounds(const sk_scan *scan, uint32_t column);
/* Balances the splits over the workers that hold them, keeping neighbours together. Does nothing twice. */
void sk_scan_assign(sk_plan *plan, sk_scan *scan);
/* The splits of a scan leaf that a task with this share reads. */
sk_splits sk_scan_splits(sk_arena *arena, const sk_node *leaf, const sk_share *share);

/* The least level that `amount`, poured over these loads, fills them to. */
double sk_water_level(const double *loads, sk_numbers workers, double amount);

#endif
