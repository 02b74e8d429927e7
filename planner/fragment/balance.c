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

static bool is_measured(const sk_plan *plan, const sk_fragment *fragment) {
    SK_EACH (leaf, fragment->plan->leaves) {
        bool hashed = (*leaf)->read == SK_READ_PARTITIONS && sk_leaf_scheme(*leaf) == plan->physical.hash;
        if (hashed ? !(*leaf)->stage->output.finished : (*leaf)->read != SK_READ_ALL)
            return false;
    }
    return true;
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
        SK_EACH (leaf, fragment->plan->leaves) {
            if ((*leaf)->read != SK_READ_PARTITIONS)
                continue;
            double bytes = (double)(*leaf)->stage->partition_bytes[i];
            weights[i].bytes += bytes;
            weights[i].divisible += *leaf == divisible ? bytes : 0;
        }
    }
    return weights;
}

static double greatest(const double *loads, size_t count) {
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = SK_MAX(most, loads[i]);
    return most;
}

static size_t least_loaded(const double *loads, size_t tasks) {
    size_t least = 0;
    for (size_t i = 1; i < tasks; i++)
        least = loads[i] < loads[least] ? i : least;
    return least;
}

/* The first partitions each go to a task of their own, which spares a search when there are no more than
 * tasks. */
static void deal(sk_plan *plan, sk_fragment *fragment, const weighed *weight, size_t dealt, double *loads) {
    size_t least = dealt < fragment->tasks.count ? dealt : least_loaded(loads, fragment->tasks.count);
    loads[least] += weight->bytes;
    SK_PUSH(plan->arena, fragment->tasks.items[least].partitions, weight->partition);
}

/*
 * Pours a leaf's bytes of one partition over the least loaded tasks. Each of those also reads the other
 * leaves' whole partition, so they are as few as can take it without passing the mean. Returns whether
 * that took more than one.
 */
static bool divide(sk_plan *plan, sk_fragment *fragment, const sk_physical *leaf, const weighed *weight,
                   double *loads, double mean) {
    sk_numbers all = {0};
    for (uint32_t i = 0; i < fragment->tasks.count; i++)
        SK_PUSH(plan->arena, all, i);
    double water = sk_water_level(loads, all, weight->divisible);
    double level = SK_MAX(water, mean);
    if (loads[least_loaded(loads, all.count)] + weight->divisible <= level) {
        deal(plan, fragment, weight, all.count, loads);
        return false;
    }
    sk_portion *last = NULL;
    while (last == NULL || last->to < 1) {
        double from = last == NULL ? 0 : last->to;
        size_t i = least_loaded(loads, all.count);
        double room = level - loads[i];
        if (last != NULL && room <= 0)
            break;
        sk_planned_task *task = &fragment->tasks.items[i];
        SK_PUSH(plan->arena, task->partitions, weight->partition);
        SK_PUSH(plan->arena, task->portions,
                (sk_portion){sk_input_of(fragment, leaf), weight->partition, from,
                             SK_MIN(from + room / weight->divisible, 1)});
        last = &task->portions.items[task->portions.count - 1];
        loads[i] = last->to < 1 ? level : loads[i] + (1 - from) * weight->divisible;
        loads[i] += weight->bytes - weight->divisible;
    }
    last->to = 1;
    return true;
}

static bool is_skewed(const weighed *weight, double mean) {
    return weight->divisible > mean * 0.6 && weight->divisible > SK_LEAST_UNEVEN_BYTES &&
           weight->divisible > weight->bytes * 0.6;
}

void sk_balance_partitions(sk_plan *plan, sk_fragment *fragment) {
    if (!sk_rule_enabled(&plan->planner, SK_RULE_BALANCE) || !plan->planner.adaptive ||
        !is_measured(plan, fragment))
        return;
    const sk_physical *divisible = sk_divisible_leaf(&plan->planner, fragment->plan->root);
    weighed *weights = weigh(plan, fragment, divisible);
    const weighed *end = weights + plan->physical.hash->owners.count;
    size_t tasks = fragment->tasks.count;
    double *loads = SK_NEW_ARRAY(plan->arena, double, tasks);
    double mean = 0;
    for (size_t i = 0; i < tasks; i++) {
        SK_EACH (partition, fragment->tasks.items[i].partitions)
            loads[i] += weights[*partition].bytes;
        mean += loads[i] / (double)tasks;
    }
    double before = greatest(loads, tasks);
    if (before <= mean * SK_LEAST_IMBALANCE || before < SK_LEAST_UNEVEN_BYTES)
        return;

    qsort(weights, (size_t)(end - weights), sizeof *weights, by_bytes_descending);
    for (size_t i = 0; i < tasks; i++) {
        loads[i] = 0;
        fragment->tasks.items[i].partitions.count = 0;
    }
    size_t dealt = 0;
    for (const weighed *weight = weights; weight < end; weight++)
        if (!is_skewed(weight, mean))
            deal(plan, fragment, weight, dealt++, loads);
    const char *rule = "balance";
    for (const weighed *weight = weights; weight < end; weight++)
        if (is_skewed(weight, mean) && divide(plan, fragment, divisible, weight, loads, mean))
            rule = "skew";
    SK_PUSH(plan->arena, fragment->stage->plan->adaptations,
            (sk_adaptation){rule, sk_arena_format(plan->arena,
                                                  "the largest share is %.2f times the mean instead of %.2f",
                                                  greatest(loads, tasks) / mean, before / mean)});
}
