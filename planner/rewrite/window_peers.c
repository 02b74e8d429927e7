/*
 * Computes a window once for each group of peers, if its order has few distinct values, and joins that back.
 * The rows are then neither sorted nor moved:
 *
 *     SELECT sum(a) OVER (ORDER BY day) FROM t
 *     SELECT total FROM t JOIN (SELECT day, sum(sum(a)) OVER (ORDER BY day) AS total FROM t GROUP BY day)
 *
 * Every call must treat peers alike: a rank, or a count, sum, average or extreme over a RANGE or GROUPS
 * frame. If the statistics do not show the values to be few, a sample is counted.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/types.h"
#include "planner/rewrite/key_sample.h"
#include "planner/rewrite/rewrite.h"

#include <math.h>
#include <string.h>

#define LEAST_PEERS 16.0
/* Drawing from many rows breaks up the short runs of a sorted column, which would pass for few values. */
#define SAMPLE_READ_SHARE 0.1
#define MOST_SAMPLE_READ 1e6
#define SAMPLE_DRAWN 20000.0

static bool is_fixed(sk_frame_bound bound) {
    return bound.offset == NULL || bound.offset->kind == SK_EXPRESSION_CONSTANT;
}

static bool treats_peers_alike(sk_arena *arena, const sk_window *window) {
    const sk_aggregate *call = &window->call;
    if (call->distinct || call->order.count > 0 || call->arguments.count > 1 || window->order.count == 0)
        return false;
    if (sk_window_is_rank(window))
        return true;
    bool merges =
        sk_word_among(call->name, "count_star count min max") ||
        (sk_word_among(call->name, "sum avg") && sk_sum_type(arena, call->arguments.items[0]->type));
    return merges && window->unit != SK_FRAME_ROWS && is_fixed(window->start) && is_fixed(window->end) &&
           (window->exclusion == SK_EXCLUDE_NONE || window->exclusion == SK_EXCLUDE_GROUP);
}

typedef struct {
    sk_planner *planner;
    sk_node *peers;  /* an aggregate by the partitions and the keys of every order */
    sk_node *window; /* over that */
} grouping;

/* `call` over each group of peers, merged over the window's frame. */
static const sk_expression *merged(const grouping *self, sk_window window, sk_aggregate call,
                                   const char *type) {
    const sk_expression *state = sk_add_aggregate(self->planner, self->peers, call, type);
    bool counts = sk_word_among(call.name, "count_star count");
    window.call = (sk_aggregate){counts ? "sum" : call.name, {&state, 1}};
    window.type = type;
    sk_tree_refresh_outputs(self->planner, self->window);
    const sk_expression *value = sk_add_window(self->planner, self->window, window);
    return counts ? sk_call(self->planner->arena, "coalesce", type, "coalesce(?, 0)", value, NULL) : value;
}

static const sk_expression *rank_of(const grouping *self, const char *name, sk_sort_keys order) {
    sk_arena *arena = self->planner->arena;
    sk_aggregate rows = {"count_star"};
    sk_window so_far = {.order = order, .unit = SK_FRAME_RANGE, .end = {SK_BOUND_CURRENT}};
    const sk_expression *reach = merged(self, so_far, rows, "BIGINT");
    const sk_expression *before = sk_call(arena, "-", "BIGINT", "(? - ?)", reach,
                                          sk_add_aggregate(self->planner, self->peers, rows, "BIGINT"), NULL);
    if (strcmp(name, "rank") == 0)
        return sk_call(arena, "+", "BIGINT", "(? + 1)", before, NULL);
    const sk_expression *total =
        merged(self, (sk_window){.order = order, .end = {SK_BOUND_LAST}}, rows, "BIGINT");
    return strcmp(name, "cume_dist") == 0
               ? sk_call(arena, "/", "DOUBLE", "(? / ?)", reach, total, NULL)
               : sk_call(arena, "/", "DOUBLE", "(? / greatest(? - 1, 1))", before, total, NULL);
}

static const sk_expression *value_of(const grouping *self, sk_window window) {
    sk_arena *arena = self->planner->arena;
    sk_aggregate call = window.call;
    for (size_t i = 0; i < window.order.count; i++)
        window.order.items[i].expression =
            sk_output_reference(arena, self->peers, self->window->groups.count + i);
    if (strcmp(call.name, "dense_rank") == 0)
        return sk_add_window(self->planner, self->window, window);
    if (sk_window_is_rank(&window))
        return rank_of(self, call.name, window.order);
    if (strcmp(call.name, "avg") != 0)
        return merged(self, window, call, window.type);
    const char *argument = call.arguments.items[0]->type;
    call.name = "sum";
    const sk_expression *sum = merged(self, window, call, sk_sum_type(arena, argument));
    call.name = "count";
    return sk_mean(arena, argument, sum, merged(self, window, call, "BIGINT"));
}

static void join_peers(sk_planner *planner, sk_node *node, sk_node *peers) {
    sk_node *input = SK_CHILD(node, 0);
    sk_allow_clones(planner, input, "window input");
    grouping self = {planner, peers,
                     sk_partitioned(planner, peers, sk_first_outputs(planner, peers, node->groups.count))};
    self.window->derived = false;
    self.window->sampled_rows = self.window->sampled_keys = INFINITY; /* no two rows are peers */
    sk_node *values = sk_tree_pick(planner, self.window, peers->outputs);
    sk_expressions results = {0};
    SK_EACH (call, node->expressions)
        SK_PUSH(planner->arena, results,
                sk_add_column(planner, values, value_of(&self, sk_window_of(planner->arena, *call))));
    sk_tree_refresh_outputs(planner, self.window);
    values = sk_clone_below(planner, values);
    sk_node *joined = sk_join_on(planner, input, peers->groups, values,
                                 sk_first_outputs(planner, values, peers->groups.count));
    joined->most_rows = sk_rows(node);
    sk_node *result = sk_tree_pick(planner, joined, input->outputs);
    for (size_t i = 0; i < results.count; i++)
        sk_tree_define(planner, result, node->outputs.items[input->outputs.count + i], results.items[i]);
    sk_tree_replace(node, result);
}

/* The partitions and then the order's keys, or none if the calls cannot be computed from groups of those. */
static sk_expressions peer_keys(sk_arena *arena, const sk_node *node) {
    sk_sort_keys order = sk_window_of(arena, node->expressions.items[0]).order;
    SK_EACH (call, node->expressions) {
        sk_window window = sk_window_of(arena, *call);
        if (!treats_peers_alike(arena, &window) || !sk_same_order(order, window.order))
            return (sk_expressions){0};
    }
    sk_expressions keys = SK_CLONE(arena, node->groups);
    SK_EACH (key, order)
        SK_PUSH(arena, keys, key->expression);
    SK_EACH (key, keys)
        if (sk_type_is_nested((*key)->type) || strcmp((*key)->type, "INTERVAL") == 0)
            return (sk_expressions){0};
    return keys;
}

static void visit(sk_planner *planner, sk_node *node, void *changed) {
    if (node->kind != SK_NODE_WINDOW || !sk_is_worth_spreading(planner, node) || sk_is_sorted(node) ||
        sk_awaits_sample(node))
        return;
    sk_node *input = SK_CHILD(node, 0);
    sk_expressions keys = peer_keys(planner->arena, node);
    if (keys.count == 0)
        return;
    double groups = 1;
    SK_EACH (key, keys)
        groups *= sk_likely_values(&input->estimate, *key);
    groups = node->sampled_keys > 0 ? node->sampled_keys : groups;
    if (groups * LEAST_PEERS <= sk_rows(input)) {
        sk_node *peers = sk_group(planner, input, keys);
        peers->most_rows = groups;
        join_peers(planner, node, peers);
    } else if (!sk_has_few_groups(planner, node) ||
               !sk_sample_keys(planner, node, keys,
                               SK_MIN(sk_rows(input) * SAMPLE_READ_SHARE, MOST_SAMPLE_READ), SAMPLE_DRAWN)) {
        return;
    }
    *(bool *)changed = true;
}

bool sk_group_window_peers(sk_planner *planner) {
    bool changed = false;
    if (sk_weighs_costs(planner))
        sk_planner_walk(planner, visit, &changed);
    return changed;
}
