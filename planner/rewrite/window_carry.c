#include "planner/rewrite/window_carry.h"

#include "planner/logical/types.h"

#include <string.h>

typedef enum {
    BEFORE,
    AFTER,
    ALL
} side;

static bool is_open(sk_frame_bound bound) {
    return bound.kind == SK_BOUND_FIRST || bound.kind == SK_BOUND_LAST;
}

bool sk_can_carry(const sk_window *window) {
    const sk_aggregate *call = &window->call;
    int64_t tiles;
    if (call->distinct || call->order.count > 0)
        return false;
    if (strcmp(call->name, "ntile") == 0)
        return sk_constant_integer(call->arguments.items[0], &tiles) && tiles > 0;
    if (!sk_window_reads_frame(window))
        return sk_window_is_rank(window) || strcmp(call->name, "row_number") == 0;
    const char *type = call->arguments.count == 1 ? call->arguments.items[0]->type : "";
    bool adds_up = sk_type_is_integer(type) || sk_type_scale(type) >= 0 || strcmp(type, "DOUBLE") == 0;
    bool merges = sk_word_among(call->name, "count_star count") ||
                  (sk_word_among(call->name, "sum avg") && adds_up) ||
                  (sk_word_among(call->name, "min max") && *type != '\0' && !sk_type_is_nested(type));
    return merges && window->start.offset == NULL && window->end.offset == NULL &&
           (is_open(window->start) || is_open(window->end));
}

/* `call` over each range, merged over the ranges on one side; NULL if they have no rows. */
static const sk_expression *from_side(const sk_carrier *self, sk_aggregate call, const char *merge,
                                      const char *type, side where) {
    sk_arena *arena = self->planner->arena;
    const sk_expression *total = sk_add_aggregate(self->planner, self->totals, call, type);
    sk_window window = {{merge, {&total, 1}},
                        type,
                        .end = {SK_BOUND_LAST},
                        .order = {&(sk_sort_key){sk_output_reference(arena, self->totals, 0)}, 1}};
    if (where == BEFORE)
        window.end = (sk_frame_bound){SK_BOUND_PRECEDING, sk_bigint(arena, 1)};
    if (where == AFTER)
        window.start = (sk_frame_bound){SK_BOUND_FOLLOWING, sk_bigint(arena, 1)};
    sk_tree_refresh_outputs(self->planner, self->carried);
    return sk_add_window(self->planner, self->carried, window);
}

static const sk_expression *plus(sk_arena *arena, const sk_expression *count, const sk_expression *carried) {
    return sk_call(arena, "+", "BIGINT", "(? + coalesce(?, 0))", count, carried, NULL);
}

static const sk_expression *rows_on(const sk_carrier *self, side where) {
    return from_side(self, (sk_aggregate){"count_star"}, "sum", "BIGINT", where);
}

static const sk_expression *carry_aggregate(const sk_carrier *self, sk_window window, const char *name,
                                            const char *type) {
    sk_arena *arena = self->planner->arena;
    window.call.name = name;
    window.type = type;
    sk_aggregate call = window.call;
    window.call.filter = sk_both(arena, call.filter, self->own);
    const sk_expression *value = sk_add_window(self->planner, self->local, window);
    bool is_extreme = sk_word_among(name, "min max");
    for (side where = BEFORE; where <= AFTER; where++) {
        if (!is_open(where == BEFORE ? window.start : window.end))
            continue;
        const sk_expression *other = from_side(self, call, is_extreme ? name : "sum", type, where);
        value = is_extreme
                    ? sk_call(arena, name, type, name[1] == 'i' ? "least(?, ?)" : "greatest(?, ?)", value,
                              other, NULL)
                    : sk_call(arena, "+", type, "coalesce(? + ?, ?, ?)", value, other, value, other, NULL);
    }
    return value;
}

/* The rows up to this one, or by RANGE up to its last peer. */
static const sk_expression *rows_so_far(const sk_carrier *self, sk_window window, sk_frame_unit unit) {
    bool by_number = unit == SK_FRAME_ROWS && self->own == NULL;
    sk_window count = {{by_number ? "row_number" : "count_star", .filter = self->own},
                       "BIGINT",
                       .order = window.order,
                       .unit = unit,
                       .end = {SK_BOUND_CURRENT}};
    return plus(self->planner->arena, sk_add_window(self->planner, self->local, count),
                rows_on(self, BEFORE));
}

/* The first `total % tiles` tiles have one row more than the others. */
static const sk_expression *tile(sk_arena *arena, const sk_expression *number, const sk_expression *total,
                                 const sk_expression *tiles) {
    const sk_expression *size = sk_call(arena, "//", "BIGINT", "(? // ?)", total, tiles, NULL);
    const sk_expression *larger = sk_call(arena, "%", "BIGINT", "(? % ?)", total, tiles, NULL);
    return sk_call(arena, "case", "BIGINT",
                   "(1 + CASE WHEN ? <= ? * (? + 1) THEN (? - 1) // (? + 1) ELSE (? - 1 - ?) // ? END)",
                   number, larger, size, number, size, number, larger, size, NULL);
}

static const sk_expression *carry_rank(const sk_carrier *self, sk_window window) {
    sk_arena *arena = self->planner->arena;
    const char *name = window.call.name;
    if (strcmp(name, "cume_dist") == 0)
        return sk_call(arena, "/", "DOUBLE", "(? / ?)", rows_so_far(self, window, SK_FRAME_RANGE),
                       rows_on(self, ALL), NULL);
    bool dense = strcmp(name, "dense_rank") == 0;
    window.call.name = dense ? name : "rank";
    window.type = "BIGINT";
    const sk_expression *rank = sk_add_window(self->planner, self->local, window);
    if (dense)
        return plus(arena, rank, from_side(self, (sk_aggregate){"max", {&rank, 1}}, "sum", "BIGINT", BEFORE));
    rank = plus(arena, rank, rows_on(self, BEFORE));
    return strcmp(name, "rank") == 0 ? rank
                                     : sk_call(arena, "/", "DOUBLE", "((? - 1) / greatest(? - 1, 1))", rank,
                                               rows_on(self, ALL), NULL);
}

const sk_expression *sk_carry(const sk_carrier *self, sk_window window) {
    sk_arena *arena = self->planner->arena;
    const char *name = window.call.name;
    if (sk_window_is_rank(&window))
        return carry_rank(self, window);
    if (!sk_window_reads_frame(&window)) {
        const sk_expression *number = rows_so_far(self, window, SK_FRAME_ROWS);
        return strcmp(name, "ntile") == 0
                   ? tile(arena, number, rows_on(self, ALL), window.call.arguments.items[0])
                   : number;
    }
    if (strcmp(name, "avg") != 0)
        return carry_aggregate(self, window, name, window.type);
    const char *argument = window.call.arguments.items[0]->type;
    const sk_expression *sum = carry_aggregate(self, window, "sum", sk_sum_type(arena, argument));
    return sk_mean(arena, argument, sum, carry_aggregate(self, window, "count", "BIGINT"));
}
