/*
 * Gives each reader of a CTE its own copy of the producer, where that is cheaper than a stage or is asked
 * for. Copies of copies grow exponentially, so their size is bounded. The producer must be repeatable, or
 * these two readers would disagree:
 *
 *     WITH c AS (SELECT random() AS r) SELECT * FROM c, c d
 */
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"
#include "planner/rewrite/rewrite.h"

enum {
    MOST_COPIED_NODES = 400
};

typedef struct {
    const sk_cte *cte;
    sk_nodes readers;
} search;

static void find_readers(sk_planner *planner, sk_node *node, void *context) {
    search *state = context;
    if (node->kind == SK_NODE_CTE && node->cte == state->cte)
        SK_PUSH(planner->arena, state->readers, node);
}

static const char *reason_to_inline(const sk_planner *planner, const sk_cte *cte, size_t readers) {
    uint64_t mode = planner->settings->cte_mode;
    if (cte->materialized || !sk_tree_repeatable(cte->producer) ||
        (readers - 1) * sk_tree_size(cte->producer) > MOST_COPIED_NODES)
        return NULL;
    if (mode != SK_CTE_AUTO)
        return mode == SK_CTE_INLINE ? "skein.cte_mode is inline" : NULL;
    if (readers == 1)
        return "it has one reader";
    bool cheap = (double)(readers - 1) * cte->producer->estimate.work < sk_stage_cost(planner) / 2;
    return cheap ? "computing it again is cheaper than sharing it" : NULL;
}

static void inline_reader(sk_planner *planner, sk_node *reader) {
    sk_node *copy = sk_tree_clone(planner, reader->cte->producer);
    sk_node *project = sk_tree_project(planner, copy);
    for (size_t i = 0; i < reader->outputs.count; i++)
        sk_tree_define(planner, project, reader->outputs.items[i],
                       sk_output_reference(planner->arena, copy, reader->source_columns.items[i]));
    *reader = *project;
}

bool sk_inline_ctes(sk_planner *planner) {
    bool changed = false;
    SK_EACH (each, planner->logical.ctes) {
        sk_cte *cte = *each;
        search state = {.cte = cte};
        if (cte->producer == NULL)
            continue;
        sk_planner_walk(planner, find_readers, &state);
        cte->inlined = reason_to_inline(planner, cte, state.readers.count);
        if (cte->inlined == NULL)
            continue;
        SK_EACH (reader, state.readers)
            inline_reader(planner, *reader);
        cte->producer = NULL;
        sk_estimate_plan(planner);
        changed = true;
    }
    return changed;
}
