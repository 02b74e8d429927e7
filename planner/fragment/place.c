/* Gives a fragment its tasks, from how its leaves are read. */
#include "planner/fragment/passes.h"

static sk_pieces *pieces_of(sk_plan *plan, sk_pieces **dealt, uint32_t worker) {
    if (dealt[worker] == NULL) {
        dealt[worker] = SK_NEW(plan->arena, sk_pieces);
        dealt[worker]->home = worker;
    }
    return dealt[worker];
}

/* Of the workers that can run all of the fragment, the one that has most of its input already. */
static uint32_t choose_one(sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment) {
    sk_workers allowed = fragment->root->locus.workers;
    double *local_bytes = SK_NEW_ARRAY(plan->arena, double, plan->planner.cluster->workers.count);
    SK_EACH (leaf, fragment->leaves) {
        allowed = sk_workers_both(plan->arena, allowed, (*leaf)->locus.workers);
        if ((*leaf)->stage != NULL)
            SK_EACH (task, (*leaf)->stage->cut->tasks)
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
static sk_pieces **deal(sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment) {
    sk_pieces **dealt = SK_NEW_ARRAY(plan->arena, sk_pieces *, plan->planner.cluster->workers.count);
    const sk_physical *driver = NULL;
    SK_EACH (leaf, fragment->leaves)
        if ((*leaf)->locus.kind != SK_WHOLE && (driver == NULL || sk_leaf_scheme(*leaf) != NULL))
            driver = *leaf;

    if (driver == NULL) {
        pieces_of(plan, dealt, choose_one(plan, stage, fragment));
    } else if (sk_leaf_scheme(driver) != NULL) {
        sk_numbers owners = sk_leaf_scheme(driver)->owners;
        for (uint32_t partition = 0; partition < owners.count; partition++)
            SK_PUSH(plan->arena, pieces_of(plan, dealt, owners.items[partition])->partitions, partition);
        sk_balance_partitions(plan, stage, fragment, dealt);
    } else if (driver->stage == NULL) {
        sk_numbers readers = sk_workers_list(plan->arena, driver->locus.workers);
        SK_EACH (reader, readers)
            pieces_of(plan, dealt, *reader);
    } else {
        SK_EACH (writer, driver->stage->cut->tasks)
            pieces_of(plan, dealt, (*writer)->worker);
    }
    return dealt;
}

void sk_place(sk_plan *plan, sk_stage *stage, sk_fragment *fragment) {
    sk_pieces **dealt = deal(plan, stage, fragment);
    for (uint32_t worker = 0; worker < plan->planner.cluster->workers.count; worker++) {
        if (dealt[worker] == NULL)
            continue;
        sk_placed_task *task = SK_NEW(plan->arena, sk_placed_task);
        *task =
            (sk_placed_task){.worker = worker, .stage = stage, .fragment = fragment, .pieces = dealt[worker]};
        SK_PUSH(plan->arena, fragment->tasks, task);
        SK_PUSH(plan->arena, stage->tasks, task);
        sk_workers_add(stage->plan->physical->writers, worker);
    }
}
