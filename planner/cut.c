/* Cuts a physical plan into stages and fragments. */
#include "planner/tree.h"

static void add_leaf(sk_plan *plan, sk_node *node, void *leaves) {
    if (sk_tree_is_leaf(node))
        SK_PUSH(plan->arena, *(sk_nodes *)leaves, node);
}

static void add_input(sk_plan *plan, sk_stage *stage, sk_stage *input) {
    SK_EACH (known, stage->inputs)
        if (*known == input)
            return;
    SK_PUSH(plan->arena, stage->inputs, input);
}

/* Lists the uncommitted stages, inputs first. A CTE that some reader takes whole is kept by an exchange. */
static void list_stages(sk_plan *plan, sk_stage *stage) {
    if (stage->plan->cut)
        return;
    stage->plan->cut = true;
    sk_nodes leaves = {0};
    sk_tree_walk(plan, stage->plan->root, add_leaf, &leaves);
    SK_EACH (leaf, leaves) {
        sk_stage *input = (*leaf)->stage;
        if (input == NULL)
            continue;
        if ((*leaf)->facts->read == SK_READ_ALL)
            input->kind = SK_OUTPUT_EXCHANGE;
        add_input(plan, stage, input);
        list_stages(plan, input);
    }
    SK_PUSH(plan->arena, plan->held, stage);
}

static void add_fragment(sk_plan *plan, sk_stage *stage, sk_node *root) {
    sk_fragment *fragment = SK_NEW(plan->arena, sk_fragment);
    fragment->root = root;
    sk_tree_walk(plan, root, add_leaf, &fragment->leaves);
    SK_EACH (leaf, fragment->leaves)
        if ((*leaf)->stage != NULL && (*leaf)->stage->kind == SK_OUTPUT_CTE)
            (*leaf)->kind = SK_NODE_CTE;
    SK_PUSH(plan->arena, stage->plan->fragments, fragment);
    sk_place(plan, stage, fragment);
}

void sk_cut(sk_plan *plan, sk_stage *last) {
    plan->held = (sk_stages){0};
    list_stages(plan, last);
    SK_EACH (stage, plan->held) {
        sk_nodes branches = sk_untwist(plan, (*stage)->plan->root);
        SK_EACH (branch, branches)
            add_fragment(plan, *stage, *branch);
    }
}
