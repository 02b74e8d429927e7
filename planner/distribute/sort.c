/* Sorts, top-N and limits. Each task cuts its own share down first; OFFSET is applied once, above. */
#include "planner/distribute/distribute.h"
#include "planner/logical/tree.h"

static sk_physical *cut_down_first(sk_physical_plan *plan, sk_node *logical, sk_physical *input) {
    if (input->locus.kind == SK_WHOLE || logical->phase == SK_PHASE_FINAL || logical->text != NULL ||
        logical->limit > INT32_MAX || logical->offset > INT32_MAX ||
        (logical->limit == 0 && logical->kind == SK_NODE_SORT)) {
        input = sk_gather(plan, input);
        return sk_apply(plan, logical, &input);
    }
    sk_node *partial = sk_tree_copy(plan->planner, logical);
    partial->limit += partial->offset;
    partial->offset = 0;
    sk_node *final = sk_tree_copy(plan->planner, logical);
    final->phase = SK_PHASE_FINAL;
    SK_CHILD(final, 0) = partial;
    return sk_divide(plan, logical, input, partial, final);
}

/* Whether the node is a plain LIMIT whose rows go one for one to the client. */
static bool limits_the_result(const sk_physical_plan *plan, const sk_node *logical) {
    const sk_node *top = plan->planner->logical.root;
    while (top->kind == SK_NODE_PROJECT)
        top = SK_CHILD(top, 0);
    return top == logical && plan->result_kind == SK_OUTPUT_RESULT && logical->text == NULL &&
           logical->offset == 0 && logical->limit > 0 && logical->limit <= INT32_MAX;
}

sk_physical *sk_distribute_limit(sk_physical_plan *plan, sk_node *logical) {
    sk_physical *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    if (input->locus.kind == SK_WHOLE || input->ordered || !limits_the_result(plan, logical))
        return cut_down_first(plan, logical, input);
    /* A gather would wait for the slowest task. The scheduler stops them all once it has enough rows. */
    sk_physical *partial = sk_apply(plan, logical, &input);
    partial->operation->phase = SK_PHASE_PARTIAL;
    plan->result_limit = logical->limit;
    return partial;
}

sk_physical *sk_distribute_sort(sk_physical_plan *plan, sk_node *logical) {
    sk_physical *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    if (logical->route == NULL || input->locus.kind == SK_WHOLE)
        return cut_down_first(plan, logical, input);
    sk_expressions keys = {0};
    SK_PUSH(plan->arena, keys, logical->route);
    input = sk_partition(plan, input, logical->ranges, keys);
    return sk_apply(plan, logical, &input);
}
