/* Which splits a scan needs. No other file of the planner reads a table's list of splits. */
#ifndef SKEIN_PLANNER_LOGICAL_SPLITS_H
#define SKEIN_PLANNER_LOGICAL_SPLITS_H

#include "planner/logical/planner.h"

typedef SK_LIST(const sk_split *) sk_splits;

typedef struct sk_scan {
    sk_scan_filters filters; /* their columns index the table's */
    sk_splits splits;        /* those that the filters do not rule out; a file's are adjacent and in order */
    double rows;
    sk_workers holders; /* the usable workers that can read every one of them */
    const sk_scheme
        *aligned; /* NULL, or what to divide it by: the table's buckets, or ranges of this column */
    uint32_t aligned_column; /* of the table */

    const sk_column_statistics **statistics; /* for each column, once the estimates have read them */

    /* splits.c's own */
    sk_split_list listed;
    const bool *pruned;       /* for each of those */
    const sk_bounds **bounds; /* for each column, once it has been asked for */
} sk_scan;

/* Gives each scan that lacks one its sk_scan. Fails if one cannot be listed, or has no usable worker. */
bool sk_select_splits(sk_planner *planner, sk_error *error) SK_CHECKED;
/* Of one of the table's columns, over all the splits that the scan reads. */
sk_bounds sk_scan_bounds(sk_arena *arena, const sk_scan *scan, uint32_t column);

/* Whether a worker of a newer picture of the cluster holds, unchanged, all the splits of a scan node. */
bool sk_scan_readable_by(const sk_node *node, const sk_cluster *newer, uint32_t worker);
/* Whether it is a range of a Parquet file, all of whose rows are the table's: its count and its bounds are
 * exact. */
bool sk_split_has_statistics(const sk_split *split);
/* Whether the same workers can read two splits. */
bool sk_same_holders(const sk_split *left, const sk_split *right);

/*
 * Adds a split to the ranges of a task's relation, after those that precede it. `ranged` says that the task's
 * SQL keeps only one range of the aligned column.
 */
void sk_scan_add_range(sk_arena *arena, const sk_scan *scan, const sk_split *split, bool ranged,
                       sk_relation *relation);

#endif
