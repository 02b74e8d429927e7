/*
 * What a fragment's work is worth. Each task, and each batch of one, computes the fragment's whole inputs
 * again and builds its own hash tables of them, so more of them cost more CPU for less and less gain.
 */
#include "planner/cost/cost.h"
#include "planner/fragment/passes.h"

#include <math.h>

/*
 * A task's own share should be so many times what it repeats, but need not be longer than this. Each worker
 * that is added saves less time than the last, so past the first several a task must be worth more.
 */
static const struct {
    size_t most_tasks;
    double work_per_repeated;
    double long_task_nanoseconds;
} tiers[] = {{8, 5, 80e6}, {SIZE_MAX, 60, 250e6}};

enum {
    FEW_WORKERS = 3,
    LEAST_TASKS = 2,
    MOST_FETCHED_LATE = 50 /* DuckDB's late_materialization_max_rows */
};

/* An estimate includes all that lies below a node, in other stages too. */
static double own_work(const sk_physical *node) {
    if (node->stage != NULL)
        return sk_move_cost(node->operation) / 2;
    double work = node->operation->estimate.work;
    SK_EACH (child, node->operation->children)
        work -= (*child)->estimate.work;
    return SK_MAX(work, 0);
}

/* DuckDB finds a small top-N from its keys, and then reads the other columns of each split that has a row of
 * it. */
static double late_fetch_work(const sk_node *top, double tasks) {
    const sk_node *scan = SK_CHILD(top, 0);
    while (scan->kind == SK_NODE_PROJECT || scan->kind == SK_NODE_FILTER)
        scan = SK_CHILD(scan, 0);
    if (scan->kind != SK_NODE_SCAN || top->limit > MOST_FETCHED_LATE || top->needed.count <= top->order.count)
        return 0;
    return scan->estimate.work *
           SK_MIN((double)top->limit / (double)SK_MAX(scan->scan->splits.count, 1), 1 / tasks);
}

/* The part of a divided node's work that does not shrink with a batch. */
static double repeated_work(const sk_physical *node, double tasks) {
    const sk_node *operation = node->operation;
    if (operation->kind == SK_NODE_JOIN)
        SK_EACH (input, node->inputs)
            if ((*input)->locus.kind == SK_WHOLE)
                return SK_MIN(sk_rows((*input)->operation) * SK_COST_BUILD, own_work(node));
    double late = operation->kind == SK_NODE_SORT ? late_fetch_work(operation, tasks) : 0;
    if (late > 0)
        return late;
    /* Each batch finds the same few groups again. Where they are many, it finds only its own. */
    if (operation->phase == SK_PHASE_PARTIAL && sk_rows(operation) < sk_rows(SK_CHILD(operation, 0)))
        return (sk_rows(operation) * SK_COST_BUILD + sk_move_cost(operation)) / tasks;
    /* A split that straddles two ranges is read for both. */
    if (node->stage == NULL && node->read == SK_READ_PARTITIONS)
        return own_work(node) / (double)SK_MAX(operation->scan->splits.count, 1);
    return 0;
}

static void add_work(sk_fragment *fragment, const sk_physical *node) {
    SK_EACH (input, node->inputs)
        add_work(fragment, *input);
    if (node->locus.kind == SK_WHOLE) {
        fragment->repeated_work += own_work(node);
        return;
    }
    double repeated = repeated_work(node, (double)sk_workers_count(node->locus.workers));
    fragment->repeated_work += repeated;
    fragment->divided_work += SK_MAX(own_work(node) - repeated, 0);
}

void sk_estimate_fragment(sk_fragment *fragment) {
    add_work(fragment, fragment->plan->root);
    fragment->divided_work += sk_move_cost(fragment->plan->root->operation) / 2;
    fragment->output_bytes = sk_bytes_of(fragment->plan->root->operation);
}

size_t sk_tasks_worth(const sk_planner *planner, const sk_fragment *fragment, size_t available) {
    if (!sk_rule_enabled(planner, SK_RULE_STAGE_SIZE) || !sk_wants_few_stages(planner) ||
        sk_stage_cost(planner) == 0 || available <= FEW_WORKERS)
        return available;
    size_t worth = LEAST_TASKS;
    for (size_t i = 0; i < SK_COUNT(tiers); i++) {
        double share = SK_MIN((sk_stage_cost(planner) + fragment->repeated_work) * tiers[i].work_per_repeated,
                              tiers[i].long_task_nanoseconds);
        double most = (double)SK_MIN(available, tiers[i].most_tasks);
        worth = SK_MAX(worth, (size_t)SK_MIN(ceil(fragment->divided_work / share), most));
    }
    return worth;
}
