/*
 * Checks a plan before any of it is sent. It shares no reasoning with the passes that it checks: it adds up
 * what the tasks would really read, and asks each operator again what it needs. A planner's bug then fails
 * the query instead of changing its answer.
 */
#include "planner/fragment/passes.h"
#include "planner/logical/algebra.h"

#include <math.h>

typedef struct {
    const sk_plan *plan;
    sk_arena *arena;
    const sk_fragment *fragment;
    sk_error *error;
} checker;

static bool require(const checker *state, bool holds, const char *otherwise) {
    return holds || sk_fail(state->error, SK_STATE_INTERNAL, "invalid plan: in fragment %u, %s",
                            state->fragment->id, otherwise);
}

static bool check_splits(const checker *state, const sk_physical *leaf) {
    const sk_scan *scan = leaf->operation->scan;
    uint32_t *reads = SK_NEW_ARRAY(state->arena, uint32_t, scan->splits.count);
    SK_EACH (task, state->fragment->tasks) {
        bool holds_all = sk_workers_has(scan->holders, (*task)->worker);
        if (holds_all && leaf->read != SK_READ_SPLITS)
            continue;
        sk_numbers splits = sk_pieces_splits(state->arena, leaf, (*task)->pieces);
        SK_EACH (split, splits) {
            if (!require(state,
                         holds_all ||
                             sk_numbers_contain(scan->splits.items[*split]->workers, (*task)->worker),
                         "a task scans a split that its worker does not hold"))
                return false;
            reads[*split]++;
        }
    }
    for (size_t i = 0; leaf->read == SK_READ_SPLITS && i < scan->splits.count; i++)
        if (!require(state, reads[i] == 1, "a split is not read exactly once"))
            return false;
    return true;
}

/* A partition is read once in all, except opposite a skewed one, where each task that has a portion reads it.
 */
static bool check_partitions(const checker *state, const sk_physical *leaf) {
    size_t count = sk_leaf_scheme(leaf)->owners.count;
    double *read = SK_NEW_ARRAY(state->arena, double, count);
    SK_EACH (task, state->fragment->tasks) {
        SK_EACH (partition, (*task)->pieces->partitions)
            read[*partition]++;
        SK_EACH (portion, (*task)->pieces->portions)
            read[portion->partition] += portion->to - portion->from - 1;
    }
    for (size_t i = 0; i < count; i++)
        if (!require(state, fabs(read[i] - 1) < 1e-9, "a partition is not read exactly once"))
            return false;
    return true;
}

static bool check_local(const checker *state, const sk_physical *leaf) {
    uint32_t *readers = SK_NEW_ARRAY(state->arena, uint32_t, state->plan->planner.cluster->workers.count);
    SK_EACH (task, state->fragment->tasks)
        readers[(*task)->worker]++;
    SK_EACH (writer, leaf->stage->cut->tasks)
        if (!require(state, readers[(*writer)->worker] == 1,
                     "a worker's stored rows are not read exactly once"))
            return false;
    return true;
}

static bool check_leaf(const checker *state, const sk_physical *leaf) {
    sk_read read = leaf->read;
    return require(state, !sk_is_cte_source(leaf) || read == SK_READ_LOCAL,
                   "a CTE is read from another worker") &&
           (leaf->stage != NULL || check_splits(state, leaf)) &&
           (read != SK_READ_PARTITIONS || check_partitions(state, leaf)) &&
           (read != SK_READ_LOCAL || check_local(state, leaf));
}

static bool is_whole(const sk_physical *node) {
    SK_EACH (child, node->inputs)
        if (!is_whole(*child))
            return false;
    return !sk_is_leaf(node) || node->locus.kind == SK_WHOLE;
}

static bool together(const checker *state, const sk_physical *input, sk_expressions keys) {
    sk_numbers picked;
    return sk_locus_match(state->arena, input->locus, keys, &picked);
}

static bool join_is_sound(const sk_physical *join) {
    for (size_t side = 0; side < 2; side++)
        if (is_whole(SK_INPUT(join, side)))
            return sk_join_may_copy(join->operation, side) &&
                   sk_tree_repeatable(SK_CHILD(join->operation, side));
    sk_locus loci[] = {SK_INPUT(join, 0)->locus, SK_INPUT(join, 1)->locus};
    if (loci[0].kind != SK_PARTITIONED || loci[0].scheme != loci[1].scheme ||
        loci[0].keys.count != loci[1].keys.count)
        return false;
    /* Each part of the key must be what one condition compares. */
    for (size_t part = 0; part < loci[0].keys.count; part++) {
        bool compared = false;
        SK_EACH (condition, join->operation->conditions)
            compared |= sk_condition_is_key(join->operation, condition) &&
                        sk_locus_has_key(loci[0], part, condition->left) &&
                        sk_locus_has_key(loci[1], part, condition->right);
        if (!compared)
            return false;
    }
    return true;
}

/* Whether an operator is right when each task has only a share of its input. */
static bool is_sound_in_parts(const checker *state, const sk_physical *node) {
    if (node->operation->phase == SK_PHASE_PARTIAL || sk_is_leaf(node))
        return true;
    const sk_physical *input = SK_INPUT(node, 0);
    switch (node->operation->kind) {
    case SK_NODE_FILTER:
    case SK_NODE_PROJECT:
    case SK_NODE_UNNEST:
        return true;
    case SK_NODE_SAMPLE:
        return node->operation->per_row;
    case SK_NODE_AGGREGATE:
    case SK_NODE_WINDOW:
        return together(state, input, node->operation->groups);
    case SK_NODE_DISTINCT:
        return together(state, input, node->operation->expressions);
    case SK_NODE_SORT:
        return node->operation->route != NULL && input->locus.scheme == node->operation->ranges;
    case SK_NODE_JOIN:
        return join_is_sound(node);
    case SK_NODE_SET:
        return input->locus.kind == SK_PARTITIONED && input->locus.scheme == SK_INPUT(node, 1)->locus.scheme;
    default:
        return false;
    }
}

static bool check_operators(const checker *state, const sk_physical *node) {
    if (is_whole(node))
        return true;
    SK_EACH (child, node->inputs)
        if (!check_operators(state, *child))
            return false;
    return require(state, is_sound_in_parts(state, node),
                   "an operator's input is not distributed as it needs");
}

static bool check_fragment(const checker *state) {
    const sk_fragment *fragment = state->fragment;
    SK_EACH (task, fragment->tasks)
        if (!require(state, sk_workers_has(state->plan->planner.usable, (*task)->worker),
                     "a task is on an unusable worker"))
            return false;
    SK_EACH (leaf, fragment->leaves)
        if (!check_leaf(state, *leaf))
            return false;
    return require(state, !is_whole(fragment->root) || fragment->tasks.count == 1,
                   "several tasks do the same work") &&
           check_operators(state, fragment->root);
}

static bool check_counts(const sk_plan *plan, sk_stages stages, sk_arena *arena, sk_error *error) {
    for (uint32_t cte = 0; cte < plan->planner.logical.ctes.count; cte++) {
        sk_cte_counts *placed = SK_NEW_ARRAY(arena, sk_cte_counts, plan->planner.cluster->workers.count);
        SK_EACH (stage, stages)
            SK_EACH (fragment, (*stage)->plan->fragments) {
                uint32_t sources = 0;
                SK_EACH (leaf, (*fragment)->leaves)
                    sources += sk_is_cte_source((*leaf)) && (*leaf)->stage->cte->id == cte;
                SK_EACH (task, (*fragment)->tasks) {
                    placed[(*task)->worker].sink_num +=
                        (*stage)->kind == SK_OUTPUT_CTE && (*stage)->cte == cte;
                    placed[(*task)->worker].source_num += sources;
                }
            }
        for (uint32_t worker = 0; worker < plan->planner.cluster->workers.count; worker++) {
            sk_cte_counts counted = plan->counts[cte][worker];
            if (counted.sink_num != placed[worker].sink_num ||
                counted.source_num != placed[worker].source_num)
                return sk_fail(error, SK_STATE_INTERNAL,
                               "invalid plan: the counts of CTE \"%s\" on %s are not those placed",
                               plan->planner.logical.ctes.items[cte]->name,
                               plan->planner.cluster->workers.items[worker].name);
        }
    }
    return true;
}

bool sk_validate(const sk_plan *plan, size_t first_stage, sk_error *error) {
    checker state = {.plan = plan, .arena = sk_arena_create(), .error = error};
    bool valid = check_counts(plan, sk_plan_all_stages(plan, state.arena), state.arena, error);
    for (size_t i = first_stage; i < plan->stages.count; i++)
        SK_EACH (fragment, plan->stages.items[i]->plan->fragments) {
            state.fragment = *fragment;
            valid = valid && check_fragment(&state);
        }
    sk_arena_destroy(state.arena);
    return valid;
}
