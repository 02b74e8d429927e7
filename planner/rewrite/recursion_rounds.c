/*
 * Runs a recursive CTE that reads a large table as rounds of ordinary stages. Each round's rows become a CTE.
 * Once that has been measured, and unless it is empty, the recursion is unrolled once more:
 *
 *     RECURSIVE(seed, step)  becomes  seed UNION ALL RECURSIVE(step(seed), step)
 *
 * Until then the rest of the plan is held back, and sees only the seed. After MOST_ROUNDS one task does what
 * is left.
 *
 * UNION compares each round with all the earlier ones, so there the seed grows:
 *
 *     RECURSIVE(seed, step)  becomes  RECURSIVE(seed UNION ALL (step(last round) EXCEPT seed), step)
 *
 * The task that does what is left then steps from all the rounds at once, so the step must treat each row by
 * itself.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"
#include "planner/logical/compose.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

enum {
    MOST_ROUNDS = 32,
    MOST_DISTINCT_ROUNDS = 16, /* each moves the rows of all the earlier ones */
    SMALL_QUERIES_WORTH = 4
};

static double scanned_rows(const sk_node *node) {
    double rows = node->kind == SK_NODE_SCAN ? sk_rows(node) : 0;
    SK_EACH (child, node->children)
        rows += scanned_rows(*child);
    return rows;
}

static void note_limit(sk_planner *planner, sk_node *node, void *found) {
    (void)planner;
    *(bool *)found |= node->kind == SK_NODE_LIMIT;
}

static bool keeps_repeats(const sk_node *recursion) {
    return strcmp(recursion->text, "UNION ALL") == 0;
}

/* Whether its rows for a union of working tables are, but for repeats, the union of its rows for each. */
static bool treats_rows_apart(const sk_node *node) {
    if (node->kind == SK_NODE_WORKING || !sk_tree_has(node, SK_NODE_WORKING))
        return sk_tree_repeatable(node);
    bool apart = node->kind == SK_NODE_FILTER || node->kind == SK_NODE_PROJECT ||
                 node->kind == SK_NODE_UNNEST || node->kind == SK_NODE_UNION_ALL;
    if (node->kind == SK_NODE_AGGREGATE)
        apart = node->aggregates.count == 0 && node->groups.count > 0 && node->grouping_sets.count == 0;
    if (node->kind == SK_NODE_JOIN) {
        size_t side = sk_tree_has(SK_CHILD(node, 1), SK_NODE_WORKING);
        bool is_semi = node->join == SK_JOIN_SEMI || node->join == SK_JOIN_RIGHT_SEMI;
        apart = !sk_tree_has(SK_CHILD(node, !side), SK_NODE_WORKING) &&
                (is_semi || sk_join_may_copy(node, !side));
    }
    SK_EACH (child, node->children)
        apart &= treats_rows_apart(*child);
    return apart && sk_node_repeatable(node);
}

/* A CTE that only later rounds read would be released before them. */
static void start(sk_planner *planner, sk_node *node, void *changed) {
    if (node->kind != SK_NODE_RECURSIVE || node->round > 0 ||
        !(keeps_repeats(node) || treats_rows_apart(SK_CHILD(node, 1))))
        return;
    const sk_node *step = SK_CHILD(node, 1);
    double rows = scanned_rows(step);
    if (rows == 0 || rows < SMALL_QUERIES_WORTH * (double)planner->settings->small_query_rows ||
        sk_tree_has(step, SK_NODE_CTE) || sk_tree_has(step, SK_NODE_RECURSIVE) ||
        sk_tree_has(SK_CHILD(node, 0), SK_NODE_WORKING))
        return;
    if (!keeps_repeats(node))
        SK_CHILD(node, 0) = sk_group(planner, SK_CHILD(node, 0),
                                     sk_first_outputs(planner, SK_CHILD(node, 0), node->outputs.count));
    sk_tree_share(planner, SK_CHILD(node, 0), "round 1");
    node->round = 1;
    *(bool *)changed = true;
}

static void note_nesting(sk_planner *planner, sk_node *node, void *nested) {
    (void)planner;
    SK_EACH (child, node->children)
        *(bool *)nested |= node->kind == SK_NODE_RECURSIVE && sk_tree_has(*child, SK_NODE_RECURSIVE);
}

/* A LIMIT may be all that ends the recursion. */
bool sk_start_rounds(sk_planner *planner) {
    bool unsuited = !planner->adaptive || sk_workers_count(planner->usable) < 2;
    sk_planner_walk(planner, note_limit, &unsuited);
    sk_planner_walk(planner, note_nesting, &unsuited);
    bool changed = false;
    if (!unsuited)
        sk_planner_walk(planner, start, &changed);
    return changed;
}

static void read_round(sk_planner *planner, sk_node *node, void *cte) {
    (void)planner;
    if (node->kind == SK_NODE_WORKING) {
        node->kind = SK_NODE_CTE;
        node->cte = cte;
    }
}

static void estimate(sk_planner *planner, sk_node *node, void *context) {
    (void)context;
    sk_estimate_node(planner, node);
}

/* The reader of the newest round. */
static sk_node *last_round(sk_node *seed) {
    return seed->children.count == 0 ? seed : last_round(SK_CHILD(seed, seed->children.count - 1));
}

/* The reader of a new CTE for the round after `last`. */
static sk_node *next_round(sk_planner *planner, const sk_node *node, const sk_node *last) {
    sk_node *next = sk_tree_clone(planner, sk_tree_rename(planner, SK_CHILD(node, 1), node->outputs));
    sk_tree_walk(planner, next, read_round, last->cte);
    if (!keeps_repeats(node)) {
        sk_node *seen = sk_tree_clone(planner, sk_tree_rename(planner, SK_CHILD(node, 0), node->outputs));
        next = sk_union_all(planner, (sk_nodes){(sk_node *[]){next, seen}, 2});
        next->kind = SK_NODE_SET;
        next->text = "EXCEPT";
    }
    sk_tree_share(planner, next, sk_arena_format(planner->arena, "round %u", node->round + 1));
    sk_tree_walk(planner, next->cte->producer, estimate, NULL);
    return next;
}

bool sk_unroll_round(sk_planner *planner, sk_node *node) {
    if (node->round == 0 || sk_finished_input(last_round(SK_CHILD(node, 0))) == NULL)
        return false;
    sk_node *seed = SK_CHILD(node, 0);
    const sk_node *last = last_round(seed);
    if (sk_rows(last) == 0) {
        sk_planner_note(planner, "recursion_rounds", "the recursion ended in round %u", node->round);
        *node = *sk_tree_rename(planner, seed, node->outputs);
        return true;
    }
    if (node->round == (keeps_repeats(node) ? MOST_ROUNDS : MOST_DISTINCT_ROUNDS)) {
        node->round = 0;
        return true;
    }
    sk_node *next = next_round(planner, node, last);
    node->round++;
    if (keeps_repeats(node)) {
        sk_node *rest = sk_tree_clone(planner, node);
        SK_CHILD(rest, 0) = next;
        *node = *sk_tree_rename(planner, sk_union_all(planner, (sk_nodes){(sk_node *[]){seed, rest}, 2}),
                                node->outputs);
    } else {
        SK_CHILD(node, 0) = sk_union_all(planner, (sk_nodes){(sk_node *[]){seed, next}, 2});
    }
    sk_tree_walk(planner, node, estimate, NULL);
    return true;
}
