/* A physical plan, cut into stages and fragments and placed on workers. */
#ifndef SKEIN_PLANNER_FRAGMENT_FRAGMENT_H
#define SKEIN_PLANNER_FRAGMENT_FRAGMENT_H

#include "planner/emit/emit.h"
#include "planner/physical/physical.h"
#include "skein/planner.h"

typedef struct sk_fragment_plan {
    sk_physical *root;
    sk_physicals leaves;
    /* The leaf by whose splits or partitions the fragment is divided into pieces; NULL if it is not. */
    const sk_physical *driver;
    sk_emitted sql; /* empty until a task needs it */
} sk_fragment_plan;

typedef struct sk_stage_plan {
    sk_physical_stage *physical;
    bool is_result;
    bool visited;
    sk_adaptations adaptations; /* of its placement; they count once it is committed */

    uint8_t *registers;   /* a sketch for each key */
    bool unsketched;      /* some report had none */
    uint64_t *home_bytes; /* once it has finished: what the tasks of each home wrote */
} sk_stage_plan;

struct sk_plan {
    sk_arena *arena;
    const sk_statement *statement;
    sk_plan_options options;
    sk_planner planner;
    sk_physical_plan physical;
    sk_texts notices;

    sk_stages stages; /* committed */
    sk_stages held;   /* the rest of this version, each after its inputs */
    sk_stage *result;
    uint32_t next_fragment;
    uint64_t turn; /* where the next fragment that needs only some of the workers begins to take them */
};

/* The committed stages and then the held ones. */
sk_stages sk_plan_all_stages(const sk_plan *plan, sk_arena *arena);
/* The index among the fragment's inputs of a leaf that reads a stage. */
uint32_t sk_input_of(const sk_fragment *fragment, const sk_physical *leaf);
/* The precision of the stage's sketches, or 0 if it keeps none. */
uint32_t sk_stage_precision(const sk_plan *plan, const sk_physical_stage *stage);

#endif
