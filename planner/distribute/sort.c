/* Sorts, top-N and limits. Each task cuts its own share down first; OFFSET is applied once, above. */
#include "planner/distribute/distribute.h"
#include "planner/tree.h"

static sk_node *cut_down_first(sk_plan *plan, sk_node *logical, sk_node *input) {
    if (input->facts->locus.kind == SK_WHOLE || logical->facts->phase == SK_PHASE_FINAL ||
        logical->text != NULL || logical->limit > INT32_MAX || logical->offset > INT32_MAX ||
        (logical->limit == 0 && logical->kind == SK_NODE_SORT)) {
        input = sk_gather(plan, input);
        return sk_apply(plan, logical, &input);
    }
    sk_node *partial = sk_tree_copy(plan, logical);
    partial->limit += partial->offset;
    partial->offset = 0;
    sk_node *final = sk_tree_copy(plan, logical);
    final->facts->phase = SK_PHASE_FINAL;
    SK_CHILD(final, 0) = partial;
    return sk_divide(plan, logical, input, partial, final);
}

sk_node *sk_distribute_limit(sk_plan *plan, sk_node *logical) {
    return cut_down_first(plan, logical, sk_distribute_node(plan, SK_CHILD(logical, 0)));
}

sk_node *sk_distribute_sort(sk_plan *plan, sk_node *logical) {
    sk_node *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    if (logical->facts->route == NULL || input->facts->locus.kind == SK_WHOLE)
        return cut_down_first(plan, logical, input);
    sk_expressions keys = {0};
    SK_PUSH(plan->arena, keys, logical->facts->route);
    input = sk_partition(plan, input, plan->sort_ranges, keys);
    return sk_apply(plan, logical, &input);
}
