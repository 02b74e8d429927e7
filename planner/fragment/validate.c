/*
 * Checks a plan before any of it is sent. It shares no reasoning with the passes that it checks: it adds up
 * what the tasks would really read, and asks each operator again what it needs. A planner's bug then fails
 * the query instead of changing its answer.
 */
#include "planner/fragment/passes.h"
#include "planner/fragment/pieces.h"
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
    if (leaf->read != SK_READ_SPLITS)
        return true;
    uint32_t *reads = SK_NEW_ARRAY(state->arena, uint32_t, scan->splits.count);
    SK_EACH (task, state->fragment->tasks) {
        sk_numbers splits = sk_pieces_splits(sk_all_pieces(task), leaf, state->arena);
        SK_EACH (split, splits)
            reads[*split]++;
    }
    for (size_t i = 0; i < scan->splits.count; i++)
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
        sk_numbers partitions = sk_pieces_partitions(sk_all_pieces(task));
        SK_EACH (partition, partitions) {
            read[*partition]++;
            bool adjacent = partition == partitions.items || partition[-1] + 1 == *partition;
            if (!require(state,
                         leaf->stage != NULL || adjacent || sk_leaf_scheme(leaf)->kind == SK_SCHEME_BUCKET,
                         "a task's ranges are not adjacent"))
                return false;
        }
        SK_EACH (portion, task->portions)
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
        readers[task->home]++;
    SK_EACH (fragment, leaf->stage->cut->fragments)
        SK_EACH (writer, (*fragment)->tasks)
            if (!require(state, readers[writer->home] == 1,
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
        if (!require(state, sk_workers_has(state->plan->planner.usable, task->home),
                     "a task is on an unusable worker") ||
            !require(state, sk_pieces_readable_by(sk_all_pieces(task), task->home, state->arena),
                     "a task scans a split that its worker does not hold"))
            return false;
    SK_EACH (leaf, fragment->plan->leaves)
        if (!check_leaf(state, *leaf))
            return false;
    return require(state, !is_whole(fragment->plan->root) || fragment->tasks.count == 1,
                   "several tasks do the same work") &&
           check_operators(state, fragment->plan->root);
}

bool sk_validate(const sk_plan *plan, size_t first_stage, sk_error *error) {
    checker state = {.plan = plan, .arena = sk_arena_create(), .error = error};
    bool valid = true;
    for (size_t i = first_stage; i < plan->stages.count; i++)
        SK_EACH (fragment, plan->stages.items[i]->fragments) {
            state.fragment = *fragment;
            valid = valid && check_fragment(&state);
        }
    sk_arena_destroy(state.arena);
    return valid;
}
