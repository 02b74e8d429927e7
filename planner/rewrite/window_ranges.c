/*
 * Runs a window that has no PARTITION BY, or few partitions, on every worker. The rows are divided into
 * ranges of the partition keys and the order, and each range computes the window over its own rows. What a
 * call needs of the other ranges is either a total, which is carried in (window_carry.h), or a few rows at
 * their edges, which are borrowed: `lag`, `lead`, and any function over ROWS BETWEEN 3 PRECEDING AND 2
 * FOLLOWING. A RANGE frame with offsets borrows rows by their values instead (window_reach.h).
 *
 * A window with any other call, such as a running median, stays as it is.
 */
#include "planner/cost/estimate.h"
#include "planner/rewrite/first_rows.h"
#include "planner/rewrite/key_sample.h"
#include "planner/rewrite/ranges.h"
#include "planner/rewrite/rewrite.h"
#include "planner/rewrite/window_carry.h"
#include "planner/rewrite/window_reach.h"

#include <stdlib.h>
#include <string.h>

#define FEW_BORROWED_ROWS 100000.0

typedef struct {
    sk_window window;
    sk_attribute output;
    int64_t reach; /* how many rows it reads on either side, or -1 if it is carried */
    bool by_value; /* its frame is a distance in the key, and `reach` is 0 */
    bool done;
} call;
typedef SK_LIST(call *) calls;

static int64_t reach_of_offset(const sk_expression *offset, int64_t otherwise) {
    int64_t rows = otherwise;
    bool known = offset == NULL || sk_constant_integer(offset, &rows);
    return known && rows >= -SK_MOST_FIRST_ROWS && rows <= SK_MOST_FIRST_ROWS ? llabs(rows) : -1;
}

static int64_t reach_of(const sk_window *window) {
    sk_expressions arguments = window->call.arguments;
    if (window->call.order.count > 0)
        return -1;
    if (sk_word_among(window->call.name, "lag lead"))
        return window->ignore_nulls ? -1
                                    : reach_of_offset(arguments.count > 1 ? arguments.items[1] : NULL, 1);
    int64_t reaches[] = {reach_of_offset(window->start.offset, 0), reach_of_offset(window->end.offset, 0)};
    bool near = sk_window_reads_frame(window) && window->unit == SK_FRAME_ROWS &&
                window->start.kind != SK_BOUND_FIRST && window->end.kind != SK_BOUND_LAST &&
                window->exclusion <= SK_EXCLUDE_CURRENT_ROW;
    return near && reaches[0] >= 0 && reaches[1] >= 0 ? SK_MAX(reaches[0], reaches[1]) : -1;
}

static bool tells_ties_apart(const sk_window *window) {
    return sk_window_reads_frame(window) ? window->unit == SK_FRAME_ROWS : !sk_window_is_rank(window);
}

bool sk_can_spread_call(const sk_window *window) {
    return window->order.count > 0 &&
           (reach_of(window) >= 0 || sk_can_carry(window) || sk_reaches_by_value(window));
}

/* ---- Borrowing ---- */

static void add_tie_breaker(sk_arena *arena, sk_sort_keys *order, const sk_expression *expression) {
    bool known = expression == NULL || expression->kind == SK_EXPRESSION_CONSTANT;
    SK_EACH (key, *order)
        known |= sk_expression_equal(key->expression, expression);
    if (!known)
        SK_PUSH(arena, *order, (sk_sort_key){expression});
}

/* A lender and a borrower must agree on which rows are at the edge, so rows tie only if no call tells them
 * apart. */
static sk_sort_keys break_ties(sk_arena *arena, calls batch) {
    sk_sort_keys order = SK_CLONE(arena, batch.items[0]->window.order);
    SK_EACH (each, batch) {
        SK_EACH (argument, (*each)->window.call.arguments)
            add_tie_breaker(arena, &order, *argument);
        add_tie_breaker(arena, &order, (*each)->window.call.filter);
    }
    SK_EACH (each, batch)
        if (tells_ties_apart(&(*each)->window))
            (*each)->window.order = order;
    return order;
}

/* The first rows of each range, for all earlier ranges; or its last rows, for all later ones. */
static sk_node *lend(sk_planner *planner, sk_node *routed, sk_expressions groups, sk_sort_keys order,
                     int64_t reach, size_t ranges, bool last) {
    sk_arena *arena = planner->arena;
    order = SK_CLONE(arena, order);
    SK_EACH (key, order)
        *key = (sk_sort_key){key->expression, key->descending != last, key->nulls_first != last};
    sk_node *edge = sk_first_rows(planner, routed, groups, order, reach, SK_PHASE_PARTIAL);
    edge->most_rows = (double)(ranges * ranges) * (double)reach;
    edge = sk_first_rows(planner, edge, groups, order, reach, SK_PHASE_ONLY);

    sk_node *borrowers = sk_tree_node(planner, SK_NODE_UNNEST, edge, NULL);
    const char *pattern = last ? sk_arena_format(arena, "range(? + 1, %zu)", ranges) : "range(?)";
    SK_PUSH(arena, borrowers->expressions,
            sk_call(arena, "range", "BIGINT[]", pattern, sk_cast(arena, groups.items[0], "BIGINT"), NULL));
    const sk_expression *borrower = sk_tree_add_output(planner, borrowers, "BIGINT");
    sk_node *lent =
        sk_tree_pick(planner, borrowers, (sk_attributes){routed->outputs.items, routed->outputs.count - 1});
    sk_add_column(planner, lent, sk_cast(arena, borrower, groups.items[0]->type));
    sk_add_column(planner, lent, sk_constant(arena, "BOOLEAN", "false", "false"));
    return sk_tree_clone(planner, lent);
}

/* The same outputs, and then whether a row is its range's own. */
static sk_node *with_borrowed_rows(sk_planner *planner, sk_node *routed, sk_expressions groups,
                                   sk_sort_keys order, int64_t reach, size_t ranges) {
    sk_tree_share(planner, routed, "window rows");
    sk_node *own = sk_extend(planner, routed);
    sk_add_column(planner, own, sk_constant(planner->arena, "BOOLEAN", "true", "true"));
    sk_node *branches[] = {sk_tree_clone(planner, own),
                           lend(planner, routed, groups, order, reach, ranges, false),
                           lend(planner, routed, groups, order, reach, ranges, true)};
    return sk_tree_rename(planner, sk_union_all(planner, (sk_nodes){branches, SK_COUNT(branches)}),
                          own->outputs);
}

/* ---- One order ---- */

static sk_node *join_carried(sk_planner *planner, const sk_carrier *carrier, sk_node *rows,
                             sk_expressions groups, double most_rows) {
    sk_tree_refresh_outputs(planner, rows);
    if (carrier->totals->aggregates.count == 0)
        return rows;
    sk_tree_share(planner, rows, "window");
    carrier->totals->most_rows = most_rows;
    sk_tree_refresh_outputs(planner, carrier->carried);
    sk_node *carried = sk_clone_below(planner, carrier->carried);
    return sk_join_on(planner, rows, groups, carried, sk_first_outputs(planner, carried, groups.count));
}

/* The input's outputs, and those of the calls. */
static sk_node *spread(sk_planner *planner, const sk_node *node, sk_node *input, calls batch,
                       double partitions) {
    sk_arena *arena = planner->arena;
    size_t ranges = sk_workers_count(planner->usable);
    sk_sort_keys order = {0};
    SK_EACH (key, node->groups)
        SK_PUSH(arena, order, (sk_sort_key){*key});
    SK_EACH (key, batch.items[0]->window.order)
        SK_PUSH(arena, order, *key);
    sk_allow_clones(planner, input, "window input");
    sk_node *routed = sk_number_ranges(planner, input, sk_rows(node), order, ranges);
    sk_expressions groups = SK_EXPRESSIONS(arena, sk_output_reference(arena, routed, input->outputs.count));
    SK_EACH (key, node->groups)
        SK_PUSH(arena, groups, *key);

    int64_t reach = 0;
    sk_windows windows = {0};
    SK_EACH (each, batch) {
        reach = SK_MAX(reach, (*each)->reach);
        SK_PUSH(arena, windows, &(*each)->window);
    }
    sk_carrier carrier = {planner};
    if (reach > 0 || batch.items[0]->by_value) {
        routed = reach > 0
                     ? with_borrowed_rows(planner, routed, groups, break_ties(arena, batch), reach, ranges)
                     : sk_with_neighbours(planner, routed, order, windows, ranges);
        carrier.own = sk_output_reference(arena, routed, routed->outputs.count - 1);
    }
    carrier.local = sk_partitioned(planner, routed, groups);
    carrier.local->route = groups.items[0];
    carrier.local->ranges = sk_planner_scheme(planner, SK_SCHEME_DIRECT, ranges);
    sk_node *rows = carrier.own != NULL ? sk_filter(planner, carrier.local, carrier.own) : carrier.local;
    carrier.totals = sk_group(planner, rows, groups);
    sk_expressions keys = sk_first_outputs(planner, carrier.totals, groups.count);
    carrier.carried =
        sk_partitioned(planner, carrier.totals, (sk_expressions){keys.items + 1, keys.count - 1});

    sk_node *result = sk_extend(planner, input);
    SK_EACH (each, batch)
        sk_tree_define(planner, result, (*each)->output,
                       (*each)->reach < 0 ? sk_carry(&carrier, (*each)->window)
                                          : sk_add_window(planner, carrier.local, (*each)->window));
    SK_CHILD(result, 0) = join_carried(planner, &carrier, rows, groups, (double)ranges + partitions);
    return result;
}

/* The first call that is left, and all that can share its ranges. Borrowed rows would upset a rank. */
static calls next_batch(sk_arena *arena, calls all) {
    calls batch = {0};
    bool borrows = false;
    SK_EACH (each, all)
        borrows |= (*each)->reach > 0;
    SK_EACH (each, all) {
        const call *first = batch.count > 0 ? batch.items[0] : *each;
        if (!(*each)->done && sk_same_order(first->window.order, (*each)->window.order) &&
            first->by_value == (*each)->by_value &&
            !(borrows && sk_window_is_rank(&first->window) != sk_window_is_rank(&(*each)->window))) {
            (*each)->done = true;
            SK_PUSH(arena, batch, *each);
        }
    }
    return batch;
}

static void visit(sk_planner *planner, sk_node *node, void *changed) {
    sk_arena *arena = planner->arena;
    if (node->kind != SK_NODE_WINDOW || !sk_is_worth_spreading(planner, node) || sk_is_sorted(node) ||
        sk_awaits_sample(node))
        return;
    sk_node *input = SK_CHILD(node, 0);
    double workers = (double)sk_workers_count(planner->usable);
    double partitions = sk_likely_groups(node);
    calls all = {0};
    for (size_t i = 0; i < node->expressions.count; i++) {
        call *each = SK_NEW(arena, call);
        *each = (call){sk_window_of(arena, node->expressions.items[i]),
                       node->outputs.items[input->outputs.count + i]};
        each->by_value = sk_reaches_by_value(&each->window);
        each->reach = each->by_value ? 0 : reach_of(&each->window);
        if (!sk_can_spread_call(&each->window) ||
            workers * workers * (double)each->reach > SK_MAX(sk_rows(node), FEW_BORROWED_ROWS))
            return;
        SK_PUSH(arena, all, each);
    }
    /* With twice as many partitions as workers, hashing them is even enough, and moves the rows only once. */
    if (partitions >= 2 * workers)
        return;
    for (calls batch; (batch = next_batch(arena, all)).count > 0;)
        input = spread(planner, node, input, batch, partitions);
    sk_tree_replace(node, sk_tree_pick(planner, input, node->outputs));
    *(bool *)changed = true;
}

bool sk_spread_windows(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, visit, &changed);
    return changed;
}
