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

/* Whether the node is a plain LIMIT whose rows go one for one to the client. */
static bool limits_the_result(const sk_plan *plan, const sk_node *logical) {
    const sk_node *top = plan->logical.root;
    while (top->kind == SK_NODE_PROJECT)
        top = SK_CHILD(top, 0);
    return top == logical && plan->options.destination == NULL && !plan->options.discard &&
           logical->text == NULL && logical->offset == 0 && logical->limit > 0 && logical->limit <= INT32_MAX;
}

sk_node *sk_distribute_limit(sk_plan *plan, sk_node *logical) {
    sk_node *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    if (input->facts->locus.kind == SK_WHOLE || input->facts->ordered || !limits_the_result(plan, logical))
        return cut_down_first(plan, logical, input);
    /* A gather would wait for the slowest task. The scheduler stops them all once it has enough rows. */
    sk_node *partial = sk_apply(plan, logical, &input);
    partial->facts->phase = SK_PHASE_PARTIAL;
    plan->result_limit = logical->limit;
    return partial;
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
