/*
 * Lifts UNION ALL to the top of a stage, so that each branch is a fragment with a placement of its own:
 *
 *     partial(join(union(a, b), d))   becomes   partial(join(a, d)), partial(join(b, d))
 *
 * Distribution has already put an exchange under every operator for which that would be wrong. A task holds
 * only its own branch, so it cannot run another. Left as one fragment, this would output the sum once for
 * each task that scans u:
 *
 *     SELECT sum(x) FROM t UNION ALL SELECT x FROM u
 */
#include "planner/fragment/passes.h"

static sk_physical *as_union_output(sk_physical_plan *plan, sk_physical *branch, const sk_node *node) {
    sk_node *rename = sk_tree_rename(plan->planner, branch->operation, node->outputs);
    rename->estimate.rows = branch->operation->estimate.rows;
    rename->estimate.work = branch->operation->estimate.work;
    sk_physical *project = sk_apply(plan, rename, &branch);
    project->locus = sk_locus_forget_keys(branch->locus);
    return project;
}

sk_physicals sk_untwist(sk_physical_plan *plan, sk_physical *root) {
    sk_physicals branches = {0};
    if (root->branches == 1) {
        SK_PUSH(plan->arena, branches, root);
        return branches;
    }
    bool is_union = root->operation->kind == SK_NODE_UNION_ALL;
    for (size_t i = 0; i < root->inputs.count; i++) {
        sk_physical *input = SK_INPUT(root, i);
        if (!is_union && input->branches == 1)
            continue;
        sk_physicals below = sk_untwist(plan, input);
        SK_EACH (branch, below) {
            if (is_union) {
                SK_PUSH(plan->arena, branches, as_union_output(plan, *branch, root->operation));
                continue;
            }
            sk_physical *copy = sk_with_input(plan, root, i, *branch);
            copy->locus = (*branch)->locus;
            const sk_estimate *whole = &input->operation->estimate;
            sk_estimate *estimate = &copy->operation->estimate;
            double share = (*branch)->operation->estimate.rows / SK_MAX(whole->rows, 1);
            estimate->rows *= share;
            estimate->work = (*branch)->operation->estimate.work +
                             (estimate->work - whole->work) * (root->inputs.count == 1 ? share : 1);
            copy->branches = 1;
            SK_PUSH(plan->arena, branches, copy);
        }
    }
    return branches;
}
