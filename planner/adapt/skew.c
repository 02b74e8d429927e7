/*
 * Divides an oversized partition of one input between several tasks, each of which reads that partition of
 * the other inputs whole.
 *
 * Equal keys of the divided input then meet in no one task, so between it and the fragment's output there may
 * only be operators that work on any share of the rows, and joins whose other side may be copied. Dividing b
 * here would pad a row of a in every task that has no match for it:
 *
 *     SELECT * FROM a LEFT JOIN b USING (k)
 */
#include "planner/adapt/adapt.h"
#include "planner/splits.h"
#include "planner/tree.h"

static const sk_node *larger(const sk_node *left, const sk_node *right) {
    if (left == NULL || right == NULL)
        return left == NULL ? right : left;
    return left->stage->plan->measured.bytes >= right->stage->plan->measured.bytes ? left : right;
}

static const sk_node *find_divisible(const sk_node *node) {
    if (sk_tree_is_leaf(node))
        return node->facts->read == SK_READ_PARTITIONS && node->stage != NULL ? node : NULL;
    if (node->kind == SK_NODE_FILTER || node->kind == SK_NODE_PROJECT || node->kind == SK_NODE_UNNEST ||
        node->facts->phase == SK_PHASE_PARTIAL)
        return find_divisible(SK_CHILD(node, 0));
    const sk_node *found = NULL;
    for (size_t side = 0; node->kind == SK_NODE_JOIN && side < 2; side++)
        if (sk_join_may_copy(node, !side) && SK_CHILD(node, !side)->facts->repeatable)
            found = larger(found, find_divisible(SK_CHILD(node, side)));
    return found;
}

const sk_node *sk_divisible_leaf(const sk_fragment *fragment) {
    return find_divisible(fragment->root);
}

bool sk_join_is_skewed(const sk_node *join) {
    const sk_node *leaf = find_divisible(join);
    if (leaf == NULL || !sk_stage_finished(leaf->stage))
        return false;
    const sk_measurements *measured = &leaf->stage->plan->measured;
    double share = (double)measured->bytes / (double)sk_workers_count(leaf->facts->locus.workers);
    for (uint32_t i = 0; i < sk_stage_partitions(leaf->stage); i++)
        if ((double)measured->partition_bytes[i] > SK_MAX(share * SK_LEAST_IMBALANCE, SK_LEAST_UNEVEN_BYTES))
            return true;
    return false;
}

void sk_divide_partition(sk_plan *plan, const sk_node *leaf, uint32_t partition, double copied,
                         sk_numbers workers, double *loads, sk_share **shares) {
    double bytes = (double)leaf->stage->plan->measured.partition_bytes[partition];
    double level = sk_water_level(loads, workers, bytes);
    sk_portion *last = NULL;
    SK_EACH (worker, workers) {
        double from = last == NULL ? 0 : last->to;
        double taken = level - loads[*worker];
        if (taken <= 0)
            continue;
        sk_share *share = shares[*worker];
        SK_PUSH(plan->arena, share->partitions, partition);
        SK_PUSH(plan->arena, share->portions,
                (sk_portion){leaf, partition, from, SK_MIN(from + taken / bytes, 1)});
        last = &share->portions.items[share->portions.count - 1];
        loads[*worker] = level + copied;
    }
    if (last != NULL)
        last->to = 1;
}
