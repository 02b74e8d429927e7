/* The first placement: gives a fragment its pieces, from how its leaves are read, and deals them to tasks. */
#include "planner/fragment/passes.h"
#include "planner/physical/assignment.h"

static void add_tasks(sk_plan *plan, sk_fragment *fragment, sk_numbers homes) {
    fragment->tasks.items = SK_NEW_ARRAY(plan->arena, sk_planned_task, homes.count);
    SK_EACH (home, homes)
        fragment->tasks.items[fragment->tasks.count++] = (sk_planned_task){fragment, *home};
}

static bool reads_by_home(const sk_fragment *fragment) {
    SK_EACH (input, fragment->inputs)
        if (input->read == SK_INPUT_HOME)
            return true;
    return false;
}

/* Of the workers that can run all of the fragment, the one that has most of its input already. */
static void place_one_task(sk_plan *plan, sk_fragment *fragment) {
    sk_workers allowed = fragment->plan->root->locus.workers;
    SK_EACH (leaf, fragment->plan->leaves)
        allowed = sk_workers_both(plan->arena, allowed, (*leaf)->locus.workers);
    sk_numbers candidates = sk_workers_list(plan->arena, allowed);
    double *local_bytes = SK_NEW_ARRAY(plan->arena, double, candidates.count);
    SK_EACH (input, fragment->inputs)
        for (size_t i = 0; input->stage->plan->home_bytes != NULL && i < candidates.count; i++)
            local_bytes[i] += (double)input->stage->plan->home_bytes[candidates.items[i]];
    /* Otherwise they take turns, within a query and from one query to the next. */
    size_t chosen =
        (plan->options.query + plan->stages.count + fragment->stage->fragments.count - 1) % candidates.count;
    for (size_t i = 0; i < candidates.count; i++)
        if (local_bytes[i] > local_bytes[chosen] * 2)
            chosen = i;
    add_tasks(plan, fragment, (sk_numbers){candidates.items + chosen, 1});
}

/* As many of the workers as the fragment is worth, in rising order. Such fragments take turns with them. */
static sk_numbers choose_homes(sk_plan *plan, const sk_fragment *fragment, sk_numbers workers) {
    size_t wanted = sk_tasks_worth(&plan->planner, fragment, workers.count);
    if (wanted == workers.count)
        return workers;
    size_t shift = workers.count - (plan->options.query + plan->turn) % workers.count;
    plan->turn += wanted;
    sk_numbers homes = {0};
    for (size_t i = 0; i < workers.count; i++)
        if ((i + shift) % workers.count < wanted)
            SK_PUSH(plan->arena, homes, workers.items[i]);
    return homes;
}

/* Gives each task a stretch of the splits, all of which each can read, with about the same number of rows. */
static void deal_stretches(sk_plan *plan, sk_fragment *fragment, const sk_scan *scan) {
    double before = 0;
    for (uint32_t i = 0; i < scan->splits.count; i++) {
        double rows = (double)scan->splits.items[i]->rows;
        size_t task = (size_t)((before + rows / 2) / (scan->rows + 1) * (double)fragment->tasks.count);
        SK_PUSH(plan->arena, fragment->tasks.items[task].splits, i);
        before += rows;
    }
}

static void deal_splits(sk_plan *plan, sk_fragment *fragment, const sk_physical *leaf) {
    const sk_scan *scan = leaf->operation->scan;
    sk_numbers readers = sk_workers_list(plan->arena, leaf->locus.workers);
    /* A store's splits stay with the workers that are likely to have them cached. */
    bool is_free = sk_workers_cover(scan->holders, leaf->locus.workers) && !scan->splits.items[0]->anywhere;
    add_tasks(plan, fragment, is_free ? choose_homes(plan, fragment, readers) : readers);
    if (fragment->tasks.count < readers.count)
        deal_stretches(plan, fragment, scan);
    else
        SK_EACH (task, fragment->tasks)
            task->splits = leaf->assignment->splits[task->home];
}

static void deal_partitions(sk_plan *plan, sk_fragment *fragment, const sk_scheme *scheme) {
    size_t workers = plan->planner.cluster->workers.count;
    sk_workers owning = sk_workers_none(plan->arena, workers);
    SK_EACH (owner, scheme->owners)
        sk_workers_add(owning, *owner);
    sk_numbers owners = sk_workers_list(plan->arena, owning);
    /* The sinks and the readers of a CTE count on each partition being with its owner. */
    bool is_free = fragment->stage->plan->physical->cte == NULL && !reads_by_home(fragment) &&
                   scheme->kind != SK_SCHEME_DIRECT && scheme->kind != SK_SCHEME_BUCKET;
    add_tasks(plan, fragment, is_free ? choose_homes(plan, fragment, owners) : owners);

    size_t tasks = fragment->tasks.count;
    uint32_t *task_of = SK_NEW_ARRAY(plan->arena, uint32_t, workers);
    for (uint32_t i = 0; i < tasks; i++)
        task_of[fragment->tasks.items[i].home] = i;
    for (uint32_t partition = 0; partition < scheme->owners.count; partition++) {
        /* Each task's ranges stay adjacent. */
        size_t task = tasks == owners.count ? task_of[scheme->owners.items[partition]]
                                            : partition * tasks / scheme->owners.count;
        SK_PUSH(plan->arena, fragment->tasks.items[task].partitions, partition);
    }
    if (is_free)
        sk_balance_partitions(plan, fragment);
}

/* Leaves out the tasks that were dealt nothing. */
static void count_pieces(sk_fragment *fragment) {
    const sk_physical *driver = fragment->plan->driver;
    size_t kept = 0;
    SK_EACH (task, fragment->tasks) {
        task->pieces = driver == NULL ? 1 : (uint32_t)(task->splits.count + task->partitions.count);
        task->most_splits = (uint32_t)task->splits.count;
        SK_EACH (leaf, fragment->plan->leaves) {
            if ((*leaf)->stage != NULL || (*leaf)->read != SK_READ_PARTITIONS)
                continue;
            size_t splits = (*leaf)->operation->scan->splits.count / fragment->tasks.count;
            task->most_splits = SK_MAX(task->most_splits, SK_MAX((uint32_t)splits, 1));
        }
        if (task->pieces > 0)
            fragment->tasks.items[kept++] = *task;
    }
    fragment->tasks.count = kept;
}

void sk_place(sk_plan *plan, sk_fragment *fragment) {
    const sk_physical *divided = NULL;
    SK_EACH (leaf, fragment->plan->leaves)
        if ((*leaf)->locus.kind != SK_WHOLE && (divided == NULL || sk_leaf_scheme(*leaf) != NULL))
            divided = *leaf;

    if (divided == NULL)
        place_one_task(plan, fragment);
    else if (sk_leaf_scheme(divided) != NULL)
        deal_partitions(plan, fragment, sk_leaf_scheme(divided));
    else if (divided->stage == NULL)
        deal_splits(plan, fragment, divided);
    else
        add_tasks(plan, fragment, sk_workers_list(plan->arena, divided->stage->writers));
    /* What a home wrote has no finer division that its reader could follow. */
    fragment->plan->driver = reads_by_home(fragment) ? NULL : divided;
    count_pieces(fragment);
}
