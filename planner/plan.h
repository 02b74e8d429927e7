/* The inside of a plan, shared by the planner's passes. Everything here lives in the plan's arena. */
#ifndef SKEIN_PLANNER_PLAN_H
#define SKEIN_PLANNER_PLAN_H

#include "planner/emit/emit.h"
#include "planner/facts.h"
#include "skein/planner.h"

/* The share [from, to) of one partition of one leaf. */
typedef struct {
    const sk_node *leaf;
    uint32_t partition;
    double from;
    double to;
} sk_portion;

typedef struct sk_share {
    uint32_t home; /* the worker whose splits it scans: its own, unless the task was moved */
    sk_numbers partitions;
    SK_LIST(sk_portion) portions; /* where it reads only part of one of those partitions */
} sk_share;

typedef struct sk_fragment {
    uint32_t id;
    sk_node *root;
    sk_nodes leaves; /* its SCAN, CTE and STORED nodes */
    SK_LIST(sk_placed_task *) tasks;
    sk_emitted sql; /* empty until a task needs it */
} sk_fragment;

typedef struct {
    const char *rule;
    const char *detail;
} sk_adaptation;

/* The sum of the reports of a stage's finished tasks. */
typedef struct {
    size_t tasks;
    bool once_finished; /* it may have been read, even if a lost task is now running again */
    uint64_t rows;
    uint64_t bytes;
    uint64_t *partition_bytes;
    uint64_t *nulls;
    uint8_t *registers; /* a sketch for each key */
    bool unsketched;    /* some task sent none */
    double *distinct;   /* NULL, or once the stage has finished, a count for each key */
} sk_measurements;

typedef struct sk_stage_plan {
    sk_node *root;           /* physical */
    const sk_scheme *scheme; /* NULL for one partition */
    sk_expressions keys;
    const sk_cte *cte; /* the CTE that it produces, whether the CTE manager or the exchange store keeps it */
    sk_node *origin;   /* an exchange's: the logical node that it computes */
    bool is_result;
    bool cut;
    bool visited;
    bool committed;
    SK_LIST(sk_fragment *) fragments;
    sk_measurements measured;
    SK_LIST(sk_adaptation) adaptations; /* of its placement; they count once it is committed */
} sk_stage_plan;

typedef struct {
    sk_stage *stage;     /* NULL if this version does not run it */
    const char *inlined; /* NULL, or why */
    uint32_t *sinks;     /* for each worker */
    uint32_t *sources;
} sk_cte_plan;

struct sk_plan {
    sk_arena *arena;
    const sk_statement *statement;
    const sk_cluster *cluster;
    sk_plan_options options;
    const sk_settings *settings;
    bool adaptive;

    sk_workers usable;
    sk_scheme *hash;
    const sk_scheme *sort_ranges; /* NULL unless the result is sorted by ranges */
    sk_logical logical;
    SK_LIST(sk_cte_plan) ctes; /* beside logical.ctes */

    uint32_t version;
    sk_stages stages; /* committed */
    sk_stages held;   /* the rest of this version, each after its inputs */
    sk_stage *result;
    uint64_t result_limit; /* see sk_stage.limit; set while the plan is being distributed */
    uint32_t next_fragment;
    uint32_t next_task;
    SK_LIST(sk_adaptation) adaptations;
};

/* Records a decision that rests on a measurement, for EXPLAIN ANALYZE. */
void sk_plan_note(sk_plan *plan, const char *rule, const char *format, ...) SK_PRINTF(3, 4);
/* The committed stages and then the held ones. */
sk_stages sk_plan_all_stages(const sk_plan *plan, sk_arena *arena);
/* A scheme whose partitions are dealt to the usable workers in turn. */
sk_scheme *sk_plan_scheme(sk_plan *plan, int kind, size_t partitions);
sk_cte *sk_plan_add_cte(sk_plan *plan, const char *name, sk_node *producer);

/* Whether small work should be done in one task rather than spread. */
bool sk_wants_few_stages(const sk_plan *plan);

/* The stage that a CTE or STORED leaf reads, if it has finished; otherwise NULL. */
const sk_stage *sk_finished_input(const sk_plan *plan, const sk_node *leaf);
uint32_t sk_stage_partitions(const sk_stage *stage);
/* The precision of the stage's sketches, or 0 if it keeps none. */
uint32_t sk_stage_precision(const sk_plan *plan, const sk_stage *stage);
/* The distinct values measured in one of the stage's columns, or -1. */
double sk_stage_distinct(const sk_stage *stage, size_t column);

bool sk_stage_keeps_order(const sk_stage *stage);
void sk_forget_report(sk_plan *plan, sk_placed_task *task);
/* The scheme by whose partitions a physical leaf is read, or NULL. */
const sk_scheme *sk_leaf_scheme(const sk_node *leaf);
sk_cte_counts sk_cte_counts_on(const sk_plan *plan, uint32_t cte, uint32_t worker);

/* ---- The passes that follow distribution, in order ---- */

/* The trees, one for each UNION ALL branch, whose rows together are those of `root`. */
sk_nodes sk_untwist(sk_plan *plan, sk_node *root);
/* Cuts the stage and all that it reads into fragments, places their tasks, and lists them in plan->held. */
void sk_cut(sk_plan *plan, sk_stage *last);
void sk_place(sk_plan *plan, sk_stage *stage, sk_fragment *fragment);
/* Moves from `held` to `stages` whatever need not wait for a measurement. */
void sk_commit(sk_plan *plan, sk_stage *last);
/* Gives what is held back the ids that follow the committed ones, for this version only. */
void sk_number_held(sk_plan *plan);
void sk_count_ctes(sk_plan *plan);
bool sk_validate(const sk_plan *plan, size_t first_stage, sk_error *error) SK_CHECKED;

#endif
