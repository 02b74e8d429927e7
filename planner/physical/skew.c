#include "planner/physical/skew.h"

#include "planner/logical/algebra.h"

static const sk_physical *larger(const sk_physical *left, const sk_physical *right) {
    if (left == NULL || right == NULL)
        return left == NULL ? right : left;
    return left->stage->output.bytes >= right->stage->output.bytes ? left : right;
}

static const sk_physical *find_divisible(const sk_physical *node) {
    const sk_node *operation = node->operation;
    if (sk_is_leaf(node))
        return node->read == SK_READ_PARTITIONS && node->stage != NULL ? node : NULL;
    if (operation->kind == SK_NODE_FILTER || operation->kind == SK_NODE_PROJECT ||
        operation->kind == SK_NODE_UNNEST || operation->phase == SK_PHASE_PARTIAL)
        return find_divisible(SK_INPUT(node, 0));
    const sk_physical *found = NULL;
    for (size_t side = 0; operation->kind == SK_NODE_JOIN && side < 2; side++)
        if (sk_join_may_copy(operation, !side) && SK_INPUT(node, !side)->repeatable)
            found = larger(found, find_divisible(SK_INPUT(node, side)));
    return found;
}

const sk_physical *sk_divisible_leaf(const sk_planner *planner, const sk_physical *root) {
    return sk_rule_enabled(planner, SK_RULE_SKEW) ? find_divisible(root) : NULL;
}

bool sk_join_is_skewed(const sk_planner *planner, const sk_physical *join) {
    const sk_physical *leaf = sk_divisible_leaf(planner, join);
    if (leaf == NULL || !leaf->stage->output.finished)
        return false;
    const sk_physical_stage *stage = leaf->stage;
    double share = (double)stage->output.bytes / (double)sk_workers_count(leaf->locus.workers);
    for (uint32_t i = 0; i < sk_stage_partitions(stage); i++)
        if ((double)stage->partition_bytes[i] > SK_MAX(share * SK_LEAST_IMBALANCE, SK_LEAST_UNEVEN_BYTES))
            return true;
    return false;
}
