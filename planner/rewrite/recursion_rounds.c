/*
 * Runs a recursive CTE that reads a large table as rounds of ordinary stages. Each round's rows become a CTE.
 * Once that has been measured, and unless it is empty, the recursion is unrolled once more:
 *
 *     RECURSIVE(seed, step)  becomes  seed UNION ALL RECURSIVE(step(seed), step)
 *
 * Until then the rest of the plan is held back, and sees only the seed. After MOST_ROUNDS one task does what
 * is left. This is for UNION ALL only, since UNION also compares each round with all the earlier ones.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/compose.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

enum {
    MOST_ROUNDS = 32,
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

/* A CTE that only later rounds read would be released before them. */
static void start(sk_planner *planner, sk_node *node, void *changed) {
    if (node->kind != SK_NODE_RECURSIVE || node->round > 0 || strcmp(node->text, "UNION ALL") != 0)
        return;
    const sk_node *step = SK_CHILD(node, 1);
    double rows = scanned_rows(step);
    if (rows == 0 || rows < SMALL_QUERIES_WORTH * (double)planner->settings->small_query_rows ||
        sk_tree_has(step, SK_NODE_CTE) || sk_tree_has(step, SK_NODE_RECURSIVE) ||
        sk_tree_has(SK_CHILD(node, 0), SK_NODE_WORKING))
        return;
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

bool sk_unroll_round(sk_planner *planner, sk_node *node) {
    if (node->round == 0 || sk_finished_input(SK_CHILD(node, 0)) == NULL)
        return false;
    sk_node *seed = SK_CHILD(node, 0);
    if (sk_rows(seed) == 0) {
        sk_planner_note(planner, "recursion_rounds", "the recursion ended in round %u", node->round);
        *node = *sk_tree_rename(planner, seed, node->outputs);
        return true;
    }
    if (node->round == MOST_ROUNDS) {
        node->round = 0;
        return true;
    }
    sk_node *rest = sk_tree_clone(planner, node);
    sk_node *next = sk_tree_clone(planner, sk_tree_rename(planner, SK_CHILD(node, 1), node->outputs));
    sk_tree_walk(planner, next, read_round, seed->cte);
    sk_tree_share(planner, next, sk_arena_format(planner->arena, "round %u", ++rest->round));
    sk_tree_walk(planner, next->cte->producer, estimate, NULL);
    SK_CHILD(rest, 0) = next;
    sk_node *branches[] = {seed, rest};
    *node = *sk_tree_rename(planner, sk_union_all(planner, (sk_nodes){branches, 2}), node->outputs);
    sk_tree_walk(planner, node, estimate, NULL);
    return true;
}
