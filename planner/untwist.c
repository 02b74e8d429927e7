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
#include "planner/tree.h"

static sk_node *as_union_output(sk_plan *plan, sk_node *branch, const sk_node *node) {
    sk_node *project = sk_tree_rename(plan, branch, node->outputs);
    project->facts->locus = sk_locus_forget_keys(branch->facts->locus);
    project->facts->repeatable = branch->facts->repeatable;
    project->facts->estimate.rows = branch->facts->estimate.rows;
    project->facts->branches = 1;
    return project;
}

sk_nodes sk_untwist(sk_plan *plan, sk_node *root) {
    sk_nodes branches = {0};
    if (root->facts->branches == 1) {
        SK_PUSH(plan->arena, branches, root);
        return branches;
    }
    for (size_t i = 0; i < root->children.count; i++) {
        sk_node *child = SK_CHILD(root, i);
        if (root->kind != SK_NODE_UNION_ALL && child->facts->branches == 1)
            continue;
        sk_nodes below = sk_untwist(plan, child);
        SK_EACH (branch, below) {
            if (root->kind == SK_NODE_UNION_ALL) {
                SK_PUSH(plan->arena, branches, as_union_output(plan, *branch, root));
                continue;
            }
            sk_node *copy = sk_tree_copy(plan, root);
            SK_CHILD(copy, i) = *branch;
            copy->facts->locus = (*branch)->facts->locus;
            copy->facts->estimate.rows *=
                (*branch)->facts->estimate.rows / SK_MAX(child->facts->estimate.rows, 1);
            copy->facts->branches = 1;
            SK_PUSH(plan->arena, branches, copy);
        }
    }
    return branches;
}
