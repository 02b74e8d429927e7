/* Gives a fragment its tasks, from how its leaves are read. */
#include "planner/adapt/adapt.h"
#include "planner/splits.h"
#include "planner/tree.h"

static sk_share *share_of(sk_plan *plan, sk_share **shares, uint32_t worker) {
    if (shares[worker] == NULL) {
        shares[worker] = SK_NEW(plan->arena, sk_share);
        shares[worker]->home = worker;
    }
    return shares[worker];
}

const sk_scheme *sk_leaf_scheme(const sk_node *leaf) {
    if (leaf->facts->read == SK_READ_PARTITIONS)
        return leaf->kind == SK_NODE_SCAN ? leaf->facts->scan->aligned : leaf->stage->plan->scheme;
    return leaf->facts->read == SK_READ_LOCAL ? leaf->facts->locus.scheme : NULL;
}

/* Of the workers that can run all of the fragment, the one that has most of its input already. */
static uint32_t choose_one(sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment) {
    sk_workers allowed = fragment->root->facts->locus.workers;
    double *local_bytes = SK_NEW_ARRAY(plan->arena, double, plan->cluster->workers.count);
    SK_EACH (leaf, fragment->leaves) {
        allowed = sk_workers_both(plan->arena, allowed, (*leaf)->facts->locus.workers);
        if ((*leaf)->stage != NULL)
            SK_EACH (task, (*leaf)->stage->tasks)
                local_bytes[(*task)->worker] +=
                    (*task)->report == NULL ? 0 : (double)(*task)->report->bytes_out;
    }
    /* Otherwise they take turns, within a query and from one query to the next. */
    sk_numbers candidates = sk_workers_list(plan->arena, allowed);
    uint64_t turn = plan->options.query + plan->stages.count + stage->plan->fragments.count - 1;
    uint32_t chosen = candidates.items[turn % candidates.count];
    SK_EACH (candidate, candidates)
        if (local_bytes[*candidate] > local_bytes[chosen] * 2)
            chosen = *candidate;
    return chosen;
}

/* One for each worker of the cluster: NULL where there is to be no task. */
static sk_share **share_out(sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment) {
    sk_share **shares = SK_NEW_ARRAY(plan->arena, sk_share *, plan->cluster->workers.count);
    const sk_node *driver = NULL;
    SK_EACH (leaf, fragment->leaves)
        if ((*leaf)->facts->locus.kind != SK_WHOLE && (driver == NULL || sk_leaf_scheme(*leaf) != NULL))
            driver = *leaf;

    if (driver == NULL) {
        share_of(plan, shares, choose_one(plan, stage, fragment));
    } else if (sk_leaf_scheme(driver) != NULL) {
        sk_numbers owners = sk_leaf_scheme(driver)->owners;
        for (uint32_t partition = 0; partition < owners.count; partition++)
            SK_PUSH(plan->arena, share_of(plan, shares, owners.items[partition])->partitions, partition);
        sk_balance_partitions(plan, stage, fragment, shares);
    } else if (driver->kind == SK_NODE_SCAN) {
        sk_numbers readers = sk_workers_list(plan->arena, driver->facts->locus.workers);
        SK_EACH (reader, readers)
            share_of(plan, shares, *reader);
    } else {
        SK_EACH (writer, driver->stage->tasks)
            share_of(plan, shares, (*writer)->worker);
    }
    return shares;
}

void sk_place(sk_plan *plan, sk_stage *stage, sk_fragment *fragment) {
    sk_share **shares = share_out(plan, stage, fragment);
    for (uint32_t worker = 0; worker < plan->cluster->workers.count; worker++) {
        if (shares[worker] == NULL)
            continue;
        sk_placed_task *task = SK_NEW(plan->arena, sk_placed_task);
        *task =
            (sk_placed_task){.worker = worker, .stage = stage, .fragment = fragment, .share = shares[worker]};
        SK_PUSH(plan->arena, fragment->tasks, task);
        SK_PUSH(plan->arena, stage->tasks, task);
    }
}
