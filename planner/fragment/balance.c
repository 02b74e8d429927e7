/*
 * Deals a fragment's hash partitions to workers by their measured bytes, largest first to the least loaded.
 *
 * All of a task's inputs are read by one list of partitions, so both sides of a join stay alike. The fragment
 * must read nothing that lies on particular workers, and must not feed a CTE, whose readers count on the
 * usual deal.
 */
#include "planner/fragment/passes.h"
#include "planner/physical/assignment.h"
#include "planner/physical/skew.h"

#include <stdlib.h>

typedef struct {
    uint32_t partition;
    double bytes;
    double divisible; /* of those, the bytes of the leaf that may be divided */
} weighed;

static bool is_free_to_move(const sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment) {
    SK_EACH (leaf, fragment->leaves) {
        bool hashed = (*leaf)->read == SK_READ_PARTITIONS && sk_leaf_scheme(*leaf) == plan->physical.hash;
        if (hashed ? !(*leaf)->stage->output.finished : (*leaf)->read != SK_READ_ALL)
            return false;
    }
    return plan->planner.adaptive && stage->plan->physical->cte == NULL;
}

static int by_bytes_descending(const void *left, const void *right) {
    const weighed *a = left;
    const weighed *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes) - (a->bytes > b->bytes)
                                : (int)a->partition - (int)b->partition;
}

static weighed *weigh(sk_plan *plan, const sk_fragment *fragment, const sk_physical *divisible) {
    size_t count = plan->physical.hash->owners.count;
    weighed *weights = SK_NEW_ARRAY(plan->arena, weighed, count);
    for (uint32_t i = 0; i < count; i++) {
        weights[i].partition = i;
        SK_EACH (leaf, fragment->leaves) {
            if ((*leaf)->read != SK_READ_PARTITIONS)
                continue;
            double bytes = (double)(*leaf)->stage->partition_bytes[i];
            weights[i].bytes += bytes;
            weights[i].divisible += *leaf == divisible ? bytes : 0;
        }
    }
    qsort(weights, count, sizeof *weights, by_bytes_descending);
    return weights;
}

static double greatest(const double *loads, sk_numbers workers) {
    double most = 0;
    SK_EACH (worker, workers)
        most = SK_MAX(most, loads[*worker]);
    return most;
}

static void deal(sk_plan *plan, const weighed *weight, sk_numbers workers, double *loads, sk_pieces **dealt) {
    uint32_t least = workers.items[0];
    SK_EACH (worker, workers)
        least = loads[*worker] < loads[least] ? *worker : least;
    loads[least] += weight->bytes;
    SK_PUSH(plan->arena, dealt[least]->partitions, weight->partition);
}

/* Pours a leaf's bytes of one partition over the least loaded workers, each of which also reads `copied`. */
static void divide_partition(sk_plan *plan, const sk_physical *leaf, uint32_t partition, double copied,
                             sk_numbers workers, double *loads, sk_pieces **dealt) {
    double bytes = (double)leaf->stage->partition_bytes[partition];
    double level = sk_water_level(loads, workers, bytes);
    sk_portion *last = NULL;
    SK_EACH (worker, workers) {
        double from = last == NULL ? 0 : last->to;
        double taken = level - loads[*worker];
        if (taken <= 0)
            continue;
        sk_pieces *share = dealt[*worker];
        SK_PUSH(plan->arena, share->partitions, partition);
        SK_PUSH(plan->arena, share->portions,
                (sk_portion){leaf, partition, from, SK_MIN(from + taken / bytes, 1)});
        last = &share->portions.items[share->portions.count - 1];
        loads[*worker] = level + copied;
    }
    if (last != NULL)
        last->to = 1;
}

static bool is_skewed(const weighed *weight, double mean) {
    return weight->divisible > mean * 0.6 && weight->divisible > SK_LEAST_UNEVEN_BYTES &&
           weight->divisible > weight->bytes * 0.6;
}

void sk_balance_partitions(sk_plan *plan, const sk_stage *stage, const sk_fragment *fragment,
                           sk_pieces **dealt) {
    if (!sk_rule_enabled(&plan->planner, SK_RULE_BALANCE) || !is_free_to_move(plan, stage, fragment))
        return;
    const sk_physical *divisible = sk_divisible_leaf(&plan->planner, fragment->root);
    const weighed *weights = weigh(plan, fragment, divisible);
    const weighed *end = weights + plan->physical.hash->owners.count;
    sk_numbers workers = {0};
    double *loads = SK_NEW_ARRAY(plan->arena, double, plan->planner.cluster->workers.count);
    double total = 0;
    for (const weighed *weight = weights; weight < end; weight++) {
        loads[plan->physical.hash->owners.items[weight->partition]] += weight->bytes;
        total += weight->bytes;
    }
    for (uint32_t worker = 0; worker < plan->planner.cluster->workers.count; worker++)
        if (dealt[worker] != NULL)
            SK_PUSH(plan->arena, workers, worker);
    double mean = total / (double)workers.count;
    double before = greatest(loads, workers);
    if (before <= mean * SK_LEAST_IMBALANCE || before < SK_LEAST_UNEVEN_BYTES)
        return;

    SK_EACH (worker, workers) {
        loads[*worker] = 0;
        dealt[*worker]->partitions.count = 0;
    }
    for (const weighed *weight = weights; weight < end; weight++)
        if (!is_skewed(weight, mean))
            deal(plan, weight, workers, loads, dealt);
    const char *rule = "balance";
    for (const weighed *weight = weights; weight < end; weight++)
        if (is_skewed(weight, mean)) {
            rule = "skew";
            divide_partition(plan, divisible, weight->partition, weight->bytes - weight->divisible, workers,
                             loads, dealt);
        }
    SK_PUSH(plan->arena, stage->plan->adaptations,
            (sk_adaptation){rule, sk_arena_format(plan->arena,
                                                  "the largest share is %.2f times the mean instead of %.2f",
                                                  greatest(loads, workers) / mean, before / mean)});
}
