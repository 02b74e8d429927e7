#include "planner/rewrite/branch.h"

#include "planner/cost/estimate.h"

static bool is_same_branch(const sk_aggregate *left, const sk_aggregate *right) {
    return sk_expression_equal(left->arguments.items[0], right->arguments.items[0]) &&
           sk_expression_equal(left->filter, right->filter);
}

static sk_node *branch_input(sk_planner *planner, const sk_node *aggregate, const sk_aggregate *call) {
    const sk_expression *value = call->arguments.items[0];
    sk_node *input = sk_tree_project(planner, SK_CHILD(aggregate, 0));
    SK_EACH (key, aggregate->groups)
        sk_add_column(planner, input, *key);
    if (call->filter != NULL)
        value = sk_call(planner->arena, "case", value->type, "(CASE WHEN ? THEN ? END)", call->filter, value,
                        NULL);
    sk_add_column(planner, input, value);
    return sk_tree_clone(planner, input);
}

/* The branch of calls[first] and of the later ones like it. Fills in their `values`. */
static sk_node *build_branch(sk_planner *planner, const sk_branch_rule *rule, const sk_node *aggregate,
                             const sk_estimate *input, size_t first, const sk_expression **values) {
    const sk_aggregate *calls = aggregate->aggregates.items;
    sk_column_estimate argument = sk_estimate_expression(input, calls[first].arguments.items[0]);
    sk_branch branch = {branch_input(planner, aggregate, &calls[first]), aggregate->groups.count,
                        sk_rows(aggregate), argument.bounded ? argument.least : 0};
    sk_numbers members = {0};
    for (uint32_t i = (uint32_t)first; i < aggregate->aggregates.count; i++)
        if (values[i] == NULL && is_same_branch(&calls[first], &calls[i])) {
            SK_PUSH(planner->arena, members, i);
            SK_PUSH(planner->arena, branch.calls,
                    (sk_branch_call){&calls[i], aggregate->outputs.items[branch.keys + i].type});
        }
    sk_node *built = rule->build(planner, &branch);
    for (size_t i = 0; i < members.count; i++)
        values[members.items[i]] = sk_output_reference(planner->arena, built, branch.keys + i);
    built->most_rows = sk_rows(aggregate);
    return built;
}

static bool takes(const sk_planner *planner, const sk_branch_rule *rule, const sk_node *node,
                  const sk_aggregate *call) {
    return call->arguments.count > 0 && call->order.count == 0 && rule->takes(planner, node, call);
}

static void divide(sk_planner *planner, const sk_branch_rule *rule, sk_node *node) {
    size_t keys = node->groups.count;
    const sk_expression **values =
        SK_NEW_ARRAY(planner->arena, const sk_expression *, node->aggregates.count);
    sk_node *rest = sk_group(planner, SK_CHILD(node, 0), node->groups);
    rest->derived = false;
    bool several = rule->reads_twice;
    for (size_t i = 0; i < node->aggregates.count; i++) {
        const sk_aggregate *call = &node->aggregates.items[i];
        if (!takes(planner, rule, node, call))
            values[i] = sk_add_aggregate(planner, rest, *call, node->outputs.items[keys + i].type);
        several |= values[0] != NULL || values[i] != NULL || !is_same_branch(node->aggregates.items, call);
    }
    node->estimate.rows = rest->most_rows = sk_likely_groups(node);
    sk_estimate input = SK_CHILD(node, 0)->estimate;
    if (several)
        sk_allow_clones(planner, SK_CHILD(node, 0), "aggregate input");

    sk_node *joined = rest->aggregates.count > 0 ? rest : NULL;
    for (size_t i = 0; i < node->aggregates.count; i++) {
        if (values[i] != NULL)
            continue;
        sk_node *branch = build_branch(planner, rule, node, &input, i, values);
        joined = joined == NULL ? branch
                                : sk_join_on(planner, joined, sk_first_outputs(planner, joined, keys), branch,
                                             sk_first_outputs(planner, branch, keys));
    }
    sk_node *result = sk_tree_project(planner, joined);
    for (size_t i = 0; i < node->outputs.count; i++)
        sk_tree_define(planner, result, node->outputs.items[i],
                       i < keys ? sk_output_reference(planner->arena, joined, i) : values[i - keys]);
    sk_tree_replace(node, result);
}

typedef struct {
    const sk_branch_rule *rule;
    bool changed;
} search;

static void visit(sk_planner *planner, sk_node *node, void *context) {
    search *state = context;
    if (node->kind != SK_NODE_AGGREGATE || node->grouping_sets.count > 0 || node->groupings.count > 0 ||
        !sk_is_worth_spreading(planner, node))
        return;
    SK_EACH (call, node->aggregates)
        if (takes(planner, state->rule, node, call)) {
            divide(planner, state->rule, node);
            state->changed = true;
            return;
        }
}

bool sk_branch_aggregates(sk_planner *planner, const sk_branch_rule *rule) {
    search state = {rule};
    sk_planner_walk(planner, visit, &state);
    return state.changed;
}
