#include "planner/cost/cost.h"

#include <math.h>

#define STAGE_COST_PER_SMALL_ROW 20.0
#define SMALL_QUERIES_WORTH 4.0
#define CACHED_ROWS 131072.0

double sk_rows(const sk_node *node) {
    return node->estimate.rows;
}

double sk_bytes_of(const sk_node *node) {
    double width = 0;
    SK_EACH (column, node->estimate.columns)
        width += sk_numbers_contain(node->needed, column->id) ? column->width : 0;
    return sk_rows(node) * SK_MAX(width, 1);
}

double sk_stage_cost(const sk_planner *planner) {
    return (double)planner->settings->small_query_rows * STAGE_COST_PER_SMALL_ROW;
}

double sk_move_cost(const sk_node *node) {
    return sk_rows(node) * SK_COST_MOVE_ROW + sk_bytes_of(node) * SK_COST_MOVE_BYTE;
}

bool sk_is_small(const sk_planner *planner, const sk_node *node) {
    return sk_rows(node) < (double)planner->settings->small_query_rows;
}

bool sk_is_large(const sk_planner *planner, const sk_node *node) {
    return sk_rows(node) >= SMALL_QUERIES_WORTH * (double)planner->settings->small_query_rows;
}

bool sk_weighs_costs(const sk_planner *planner) {
    return sk_stage_cost(planner) > 0 && sk_wants_few_stages(planner);
}

double sk_cache_penalty(double rows) {
    return 1 + log2(SK_MAX(rows / CACHED_ROWS, 1));
}

bool sk_may_broadcast(const sk_planner *planner, const sk_node *node) {
    return sk_bytes_of(node) <= (double)planner->settings->broadcast_threshold;
}
