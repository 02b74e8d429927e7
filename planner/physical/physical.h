/*
 * The physical tree: the logical operators, with where their rows are and an exchange wherever rows have to
 * move. Each version of a plan derives a new one. A subtree that is tried and not used leaves no trace.
 */
#ifndef SKEIN_PLANNER_PHYSICAL_PHYSICAL_H
#define SKEIN_PLANNER_PHYSICAL_PHYSICAL_H

#include "planner/logical/splits.h"
#include "planner/logical/tree.h"
#include "planner/physical/locus.h"

/* Which of a leaf's rows a task reads. */
typedef enum {
    SK_READ_ALL,
    SK_READ_SPLITS,     /* scan: the splits assigned to its worker */
    SK_READ_PARTITIONS, /* those of the partitions that it owns */
    SK_READ_LOCAL,      /* CTE or stored: what its own worker wrote */
} sk_read;

/* The logical node whose rows a physical node yields. */
typedef struct {
    sk_node *node;    /* NULL if there is none */
    bool provisional; /* it is part of a division, and not yet of the logical tree */
} sk_origin;

/* An operator that is planned as two halves. Committing the lower one puts `upper` in place of `divided`. */
typedef struct {
    sk_node *divided;
    sk_node *upper;
} sk_division;

typedef struct sk_physical sk_physical;
typedef struct sk_physical_stage sk_physical_stage;
typedef SK_LIST(sk_physical *) sk_physicals;

struct sk_physical {
    /* What it computes: its own copy of a logical node, whose children are its inputs' operations. */
    sk_node *operation;
    sk_physicals inputs;
    sk_origin origin;
    const sk_division *division; /* NULL unless it is the lower half of one */

    sk_locus locus;
    bool ordered;    /* the rows have an order that the query may rely on */
    bool repeatable; /* given the same leaves, every evaluation yields the same rows */
    size_t branches; /* how many fragments untwisting makes of this subtree */

    /* Leaves */
    sk_read read;
    sk_physical_stage *stage;                     /* NULL for a scan */
    const struct sk_split_assignment *assignment; /* of a scan that is not read whole; see assignment.h */
};

#define SK_INPUT(node, index) ((node)->inputs.items[index])

/* A tree whose rows are stored, or are the result. */
struct sk_physical_stage {
    sk_output_kind kind;
    sk_physical *root;
    const sk_scheme *scheme; /* NULL for one partition */
    sk_expressions keys;
    sk_cte *cte;     /* the CTE that it produces, whether the CTE manager or the exchange store keeps it */
    sk_node *origin; /* an exchange's: the logical node that it computes */

    struct sk_stage *cut; /* its fragments, once it has been cut into them */
    bool committed;
    sk_workers writers; /* where its tasks were placed */
    sk_stored output;
    uint64_t *partition_bytes; /* once it has finished */
};

typedef struct {
    sk_planner *planner;
    sk_arena *arena; /* the planner's */
    uint64_t query;  /* workers take turns by it */
    sk_output_kind result_kind;

    /* What lasts from one version to the next */
    const sk_scheme *hash;
    SK_LIST(sk_physical_stage *) committed; /* by sk_stored.stage */
    SK_LIST(struct sk_split_assignment *) assignments;

    /* This version */
    sk_physical_stage *last;  /* the other uncommitted stages are reached through its leaves */
    sk_physical_stage **ctes; /* by id; NULL for one that does not run */
    uint64_t result_limit;    /* see sk_stage.limit */
    sk_physical *lower_half;  /* while the upper half of a division is being distributed */
} sk_physical_plan;

/* The logical operator over these inputs, one for each of its children, where the first of them is. */
sk_physical *sk_apply(sk_physical_plan *plan, sk_node *logical, sk_physical *const *inputs);
/* A copy of one node in which one input is replaced by another with the same columns. */
sk_physical *sk_with_input(sk_physical_plan *plan, const sk_physical *node, size_t index, sk_physical *input);
sk_physical_stage *sk_stage_create(sk_physical_plan *plan, sk_output_kind kind, sk_physical *root);

/* Its scans, and its readers of stages, from left to right. */
sk_physicals sk_leaves(sk_arena *arena, sk_physical *root);
bool sk_is_leaf(const sk_physical *node);
/* Whether the node reads through its worker's CTE manager. */
bool sk_is_cte_source(const sk_physical *node);
/* Whether the node reads an exchange that this version added. */
bool sk_is_new_exchange(const sk_physical *node);
/* The scheme by whose partitions a leaf is read, or NULL. */
const sk_scheme *sk_leaf_scheme(const sk_physical *leaf);
/* Whether every stage that a tree reads has finished. */
bool sk_inputs_finished(const sk_physical *root);

uint32_t sk_stage_partitions(const sk_physical_stage *stage);
bool sk_stage_keeps_order(const sk_physical_stage *stage);

#endif
