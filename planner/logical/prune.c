#include "planner/logical/prune.h"

#include "planner/logical/tree.h"

#include <string.h>

typedef struct {
    sk_planner *planner;
    sk_nodes *readers; /* for each CTE, those met so far */
    size_t *unmet;     /* and how many are left */
} pruning;

typedef struct {
    sk_arena *arena;
    sk_numbers *columns;
} collection;

static void collect_columns(void *context, const sk_expression **expression) {
    collection *into = context;
    sk_expression_columns(into->arena, *expression, into->columns);
}

static sk_numbers output_ids(sk_arena *arena, const sk_node *node) {
    sk_numbers ids = {0};
    SK_EACH (output, node->outputs)
        SK_PUSH(arena, ids, output->id);
    return ids;
}

/* Drops the unneeded outputs among `count` from `first`, and the same items of the list that defines them. */
#define KEEP_NEEDED(node, first, list)                                                                       \
    do {                                                                                                     \
        for (size_t at_ = (list).count; at_-- > 0;) {                                                        \
            if (sk_numbers_contain((node)->needed, (node)->outputs.items[(first) + at_].id))                 \
                continue;                                                                                    \
            REMOVE_AT(list, at_);                                                                            \
            REMOVE_AT((node)->outputs, (first) + at_);                                                       \
        }                                                                                                    \
    } while (0)

#define REMOVE_AT(list, index)                                                                               \
    memmove((list).items + (index), (list).items + (index) + 1,                                              \
            (--(list).count - (index)) * sizeof *(list).items)

static void drop_unneeded_outputs(sk_node *node) {
    if (sk_tree_is_leaf(node))
        KEEP_NEEDED(node, 0, node->source_columns);
    else if (node->kind == SK_NODE_PROJECT)
        KEEP_NEEDED(node, 0, node->expressions);
    else if (node->kind == SK_NODE_AGGREGATE)
        KEEP_NEEDED(node, node->groups.count, node->aggregates);
}

static void prune(pruning *state, sk_node *node, sk_numbers wanted);

/* Prunes a node whose columns are matched by position down to those at `positions`, which are in order. */
static void prune_positions(pruning *state, sk_node *node, sk_numbers positions) {
    sk_numbers wanted = {0};
    SK_EACH (position, positions)
        SK_PUSH(state->planner->arena, wanted, node->outputs.items[*position].id);
    prune(state, node, wanted);
}

static void prune_union(pruning *state, sk_node *node) {
    sk_numbers positions = {0};
    for (uint32_t i = 0; i < node->outputs.count; i++)
        SK_PUSH(state->planner->arena, positions, i);
    KEEP_NEEDED(node, 0, positions);
    SK_EACH (child, node->children)
        prune_positions(state, *child, positions);
}

static void prune_producer(pruning *state, sk_cte *cte) {
    sk_numbers positions = {0};
    for (uint32_t position = 0; position < cte->producer->outputs.count; position++) {
        bool read = false;
        SK_EACH (reader, state->readers[cte->id])
            SK_EACH (source, (*reader)->source_columns)
                if (*source == position) {
                    *source = (uint32_t)positions.count;
                    read = true;
                }
        if (read)
            SK_PUSH(state->planner->arena, positions, position);
    }
    prune_positions(state, cte->producer, positions);
}

static void prune(pruning *state, sk_node *node, sk_numbers wanted) {
    sk_arena *arena = state->planner->arena;
    node->needed = (sk_numbers){0};
    SK_EACH (output, node->outputs)
        if (sk_numbers_contain(wanted, output->id))
            SK_PUSH(arena, node->needed, output->id);
    drop_unneeded_outputs(node);
    if (node->kind == SK_NODE_CTE && node->cte->producer != NULL) {
        SK_PUSH(arena, state->readers[node->cte->id], node);
        if (--state->unmet[node->cte->id] == 0)
            prune_producer(state, node->cte);
    }
    if (node->kind == SK_NODE_UNION_ALL) {
        prune_union(state, node);
        return;
    }
    bool reads_all =
        node->kind == SK_NODE_SET || node->kind == SK_NODE_RECURSIVE || node->kind == SK_NODE_VALUES;
    sk_numbers below = SK_CLONE(arena, node->needed);
    sk_tree_each_expression(node, collect_columns, &(collection){arena, &below});
    SK_EACH (child, node->children)
        prune(state, *child, reads_all ? output_ids(arena, *child) : below);
    sk_tree_refresh_outputs(state->planner, node);
}

static void count_readers(sk_planner *planner, sk_node *node, void *context) {
    size_t *counts = context;
    if (node->kind == SK_NODE_CTE && counts[node->cte->id]++ == 0 && node->cte->producer != NULL)
        sk_tree_walk(planner, node->cte->producer, count_readers, counts);
}

void sk_prune(sk_planner *planner) {
    pruning state = {planner, SK_NEW_ARRAY(planner->arena, sk_nodes, planner->logical.ctes.count),
                     SK_NEW_ARRAY(planner->arena, size_t, planner->logical.ctes.count)};
    sk_tree_walk(planner, planner->logical.root, count_readers, state.unmet);
    SK_EACH (cte, planner->logical.ctes)
        if (state.unmet[(*cte)->id] == 0)
            (*cte)->producer = NULL;
    prune(&state, planner->logical.root, output_ids(planner->arena, planner->logical.root));
}
