/* Each clause is a call of its own, so passes that copy or rename expressions need know nothing of windows.
 */
#include "planner/logical/window.h"

#include <string.h>

enum {
    ARGUMENTS,
    ARGUMENT_ORDER,
    NULLS,
    FILTER,
    PARTITIONS,
    ORDER,
    UNIT,
    START,
    END,
    EXCLUSION,
    CLAUSES
};

static const char *const DISTINCTIONS[] = {"", "DISTINCT "};
static const char *const NULL_RULES[] = {")", " IGNORE NULLS)"};
static const char *const DIRECTIONS[] = {" ASC NULLS LAST", " ASC NULLS FIRST", " DESC NULLS LAST",
                                         " DESC NULLS FIRST"};
static const char *const UNITS[] = {" ROWS BETWEEN ", " RANGE BETWEEN ", " GROUPS BETWEEN "};
static const char *const BOUNDS[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                     "UNBOUNDED FOLLOWING"};
static const char *const EXCLUSIONS[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};

/* ---- Writing ---- */

/* With no items it is only `after`. */
static sk_expression *clause(sk_arena *arena, const char *before, sk_expressions items, const char *after) {
    sk_expression *made = SK_NEW(arena, sk_expression);
    *made =
        (sk_expression){SK_EXPRESSION_CALL, "BOOLEAN", .name = "clause", .arguments = SK_CLONE(arena, items)};
    for (size_t i = 0; i < items.count; i++) {
        SK_PUSH(arena, made->parts, i == 0 ? before : ", ");
        made->is_volatile |= items.items[i]->is_volatile;
    }
    SK_PUSH(arena, made->parts, after);
    return made;
}

/* `item` may be NULL. */
static sk_expression *suffixed(sk_arena *arena, const sk_expression *item, const char *suffix) {
    return clause(arena, "", (sk_expressions){&item, item != NULL}, suffix);
}

static const sk_expression *order_clause(sk_arena *arena, sk_sort_keys order) {
    sk_expressions keys = {0};
    SK_EACH (key, order)
        SK_PUSH(arena, keys,
                suffixed(arena, key->expression, DIRECTIONS[key->descending * 2 + key->nulls_first]));
    return clause(arena, " ORDER BY ", keys, "");
}

const sk_expression *sk_window_expression(sk_arena *arena, const sk_window *window) {
    const sk_expression *filter = window->call.filter;
    const sk_expression *clauses[CLAUSES] = {
        [ARGUMENTS] = clause(arena, DISTINCTIONS[window->call.distinct], window->call.arguments, ""),
        [ARGUMENT_ORDER] = order_clause(arena, window->call.order),
        [NULLS] = suffixed(arena, NULL, NULL_RULES[window->ignore_nulls]),
        [FILTER] =
            clause(arena, " FILTER (WHERE ", (sk_expressions){&filter, filter != NULL}, filter ? ")" : ""),
        [PARTITIONS] = clause(arena, "PARTITION BY ", window->partitions, ""),
        [ORDER] = order_clause(arena, window->order),
        [UNIT] = suffixed(arena, NULL, UNITS[window->unit]),
        [START] = suffixed(arena, window->start.offset, BOUNDS[window->start.kind]),
        [END] = suffixed(arena, window->end.offset, BOUNDS[window->end.kind]),
        [EXCLUSION] = suffixed(arena, NULL, EXCLUSIONS[window->exclusion]),
    };
    sk_buffer opening = {0};
    sk_buffer_add_text(&opening, "CAST(");
    sk_buffer_add_identifier(&opening, window->call.name);
    sk_buffer_add_text(&opening, "(");
    sk_expression *call = clause(arena, sk_buffer_finish(&opening, arena), (sk_expressions){clauses, CLAUSES},
                                 sk_arena_format(arena, ") AS %s)", window->type));
    for (size_t i = 1; i < CLAUSES; i++)
        call->parts.items[i] = i == PARTITIONS ? " OVER (" : i == END ? " AND " : "";
    call->name = window->call.name;
    call->type = window->type;
    return call;
}

/* ---- Reading ---- */

static int choice(const sk_expression *clause, const char *const *suffixes) {
    int index = 0;
    while (strcmp(suffixes[index], clause->parts.items[clause->arguments.count]) != 0)
        index++;
    return index;
}

static const sk_expression *item_of(const sk_expression *clause) {
    return clause->arguments.count > 0 ? clause->arguments.items[0] : NULL;
}

static sk_sort_keys order_of(sk_arena *arena, const sk_expression *clause) {
    sk_sort_keys order = {0};
    SK_EACH (key, clause->arguments) {
        int direction = choice(*key, DIRECTIONS);
        SK_PUSH(arena, order, (sk_sort_key){item_of(*key), direction >= 2, direction % 2 == 1});
    }
    return order;
}

sk_window sk_window_of(sk_arena *arena, const sk_expression *expression) {
    const sk_expression **clauses = expression->arguments.items;
    return (sk_window){
        .call = {expression->name, SK_CLONE(arena, clauses[ARGUMENTS]->arguments),
                 strcmp(clauses[ARGUMENTS]->parts.items[0], DISTINCTIONS[true]) == 0,
                 item_of(clauses[FILTER]), order_of(arena, clauses[ARGUMENT_ORDER])},
        .type = expression->type,
        .ignore_nulls = choice(clauses[NULLS], NULL_RULES),
        .partitions = SK_CLONE(arena, clauses[PARTITIONS]->arguments),
        .order = order_of(arena, clauses[ORDER]),
        .unit = choice(clauses[UNIT], UNITS),
        .start = {choice(clauses[START], BOUNDS), item_of(clauses[START])},
        .end = {choice(clauses[END], BOUNDS), item_of(clauses[END])},
        .exclusion = choice(clauses[EXCLUSION], EXCLUSIONS),
    };
}

bool sk_window_is_rank(const sk_window *window) {
    return sk_word_among(window->call.name, "rank dense_rank percent_rank cume_dist");
}

bool sk_window_reads_frame(const sk_window *window) {
    return !sk_window_is_rank(window) && !sk_word_among(window->call.name, "row_number ntile lag lead fill");
}

bool sk_window_is_aggregate(const sk_window *window) {
    return sk_window_reads_frame(window) &&
           !sk_word_among(window->call.name, "first_value last_value nth_value");
}

/* With no order, every row is a peer of the current one. */
bool sk_window_spans_partition(const sk_window *window) {
    bool all_peers = window->order.count == 0 && window->unit != SK_FRAME_ROWS;
    bool is_blind_to_order = sk_word_among(window->call.name, "count_star count sum avg min max");
    return sk_window_is_aggregate(window) && window->exclusion == SK_EXCLUDE_NONE && !window->ignore_nulls &&
           (window->order.count == 0 || is_blind_to_order) &&
           (window->start.kind == SK_BOUND_FIRST || (window->start.kind == SK_BOUND_CURRENT && all_peers)) &&
           (window->end.kind == SK_BOUND_LAST || (window->end.kind == SK_BOUND_CURRENT && all_peers));
}

bool sk_same_order(sk_sort_keys left, sk_sort_keys right) {
    bool same = left.count == right.count;
    for (size_t i = 0; same && i < left.count; i++)
        same = sk_expression_equal(left.items[i].expression, right.items[i].expression) &&
               left.items[i].descending == right.items[i].descending &&
               left.items[i].nulls_first == right.items[i].nulls_first;
    return same;
}
