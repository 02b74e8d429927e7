/* A physical plan, cut into stages and fragments and placed on workers. */
#ifndef SKEIN_PLANNER_FRAGMENT_FRAGMENT_H
#define SKEIN_PLANNER_FRAGMENT_FRAGMENT_H

#include "planner/emit/emit.h"
#include "planner/physical/physical.h"
#include "skein/planner.h"

/* The share [from, to) of one partition of one leaf. */
typedef struct {
    const sk_physical *leaf;
    uint32_t partition;
    double from;
    double to;
} sk_portion;

/* What one task reads of the leaves that are not read whole. */
typedef struct sk_pieces {
    uint32_t home; /* the worker whose splits it scans: its own, unless the task was moved */
    sk_numbers partitions;
    SK_LIST(sk_portion) portions; /* where it reads only part of one of those partitions */
} sk_pieces;

typedef struct sk_fragment {
    uint32_t id;
    sk_physical *root;
    sk_physicals leaves;
    SK_LIST(sk_placed_task *) tasks;
    sk_emitted sql; /* empty until a task needs it */
} sk_fragment;

typedef struct sk_stage_plan {
    sk_physical_stage *physical;
    bool is_result;
    bool visited;
    SK_LIST(sk_fragment *) fragments;
    sk_adaptations adaptations; /* of its placement; they count once it is committed */

    size_t reports;
    bool once_finished; /* it may have been read, even if a lost task is now running again */
    uint8_t *registers; /* a sketch for each key */
    bool unsketched;    /* some task sent none */
} sk_stage_plan;

struct sk_plan {
    sk_arena *arena;
    const sk_statement *statement;
    sk_plan_options options;
    sk_planner planner;
    sk_physical_plan physical;

    uint32_t version;
    sk_stages stages; /* committed */
    sk_stages held;   /* the rest of this version, each after its inputs */
    sk_stage *result;
    uint32_t next_fragment;
    uint32_t next_task;
    sk_cte_counts **counts; /* for each CTE, and each worker */
};

/* The committed stages and then the held ones. */
sk_stages sk_plan_all_stages(const sk_plan *plan, sk_arena *arena);
/* The splits of a scan leaf that a task with these pieces reads, as indexes of the scan's. */
sk_numbers sk_pieces_splits(sk_arena *arena, const sk_physical *leaf, const sk_pieces *pieces);
/* The precision of the stage's sketches, or 0 if it keeps none. */
uint32_t sk_stage_precision(const sk_plan *plan, const sk_physical_stage *stage);

#endif
