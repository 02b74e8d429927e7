/*
 * Finds exact medians and quantiles of a few large groups of numbers in two passes, without moving the rows.
 *
 * The first pass counts the values in narrow buckets, which shows the buckets that the wanted positions are
 * in and how many values come before them. The second counts each value of only those buckets. The positions
 * and the interpolation between two of them are DuckDB's own, so the answer has the same bits.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/types.h"
#include "planner/rewrite/branch.h"
#include "planner/rewrite/rewrite.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_EXACT_DIGITS = 15,
    /* On fewer rows DuckDB's own approximations are repeatable, and may be relied on. */
    LEAST_APPROXIMATED_ROWS = 100000,
};

static bool interpolates(const sk_aggregate *call) {
    return sk_word_among(call->name, "median quantile_cont");
}

static sk_expressions fractions_of(sk_arena *arena, const sk_aggregate *call) {
    if (call->arguments.count == 1)
        return SK_EXPRESSIONS(arena, sk_constant(arena, "DOUBLE", "CAST(0.5 AS DOUBLE)", "0.5"));
    const sk_expression *given = call->arguments.items[1];
    return sk_is_call(given, "list_value") ? given->arguments : SK_EXPRESSIONS(arena, given);
}

/* Two passes cost more than moving the rows, so they pay only where that would leave workers idle. */
static bool takes(const sk_planner *planner, const sk_node *aggregate, const sk_aggregate *call) {
    const char *type = call->arguments.items[0]->type;
    bool approximate = sk_word_among(call->name, "approx_quantile reservoir_quantile") &&
                       sk_rows(SK_CHILD(aggregate, 0)) >= LEAST_APPROXIMATED_ROWS;
    bool is_number =
        sk_word_among(type, "TINYINT SMALLINT INTEGER BIGINT DOUBLE") ||
        (sk_type_scale(type) >= 0 && strtol(type + strlen("DECIMAL("), NULL, 10) <= MOST_EXACT_DIGITS);
    if (!(approximate || interpolates(call) || sk_word_among(call->name, "quantile quantile_disc")) ||
        !is_number || call->distinct ||
        sk_likely_groups(aggregate) > (double)sk_workers_count(planner->usable))
        return false;
    sk_expressions fractions = fractions_of(planner->arena, call);
    SK_EACH (fraction, fractions)
        if ((*fraction)->literal == NULL || (*fraction)->literal[0] == '-')
            return false;
    return fractions.count > 0;
}

/* The columns of the candidates: each value that may be wanted, with the number of values up to it. */
typedef struct {
    sk_planner *planner;
    sk_node *picks; /* the aggregate over them */
    const sk_expression *value;
    const sk_expression *reach;
    const sk_expression *total;
} picker;

static const sk_expression *value_at(const picker *self, const sk_expression *position) {
    sk_aggregate least = {"min", SK_EXPRESSIONS(self->planner->arena, self->value),
                          .filter = sk_compare(self->planner->arena, self->reach, ">", position)};
    return sk_add_aggregate(self->planner, self->picks, least, self->value->type);
}

static const sk_expression *discrete(const picker *self, const sk_expression *fraction) {
    sk_arena *arena = self->planner->arena;
    fraction = sk_type_scale(fraction->type) >= 0 ? fraction : sk_cast(arena, fraction, "DOUBLE");
    return value_at(self,
                    sk_call(arena, "-", "BIGINT", "(greatest(1, ? - CAST(floor(? - ? * ?) AS BIGINT)) - 1)",
                            self->total, self->total, self->total, fraction, NULL));
}

static const sk_expression *continuous(const picker *self, const sk_expression *fraction) {
    static const char POSITION[] = "(CAST(? - 1 AS DOUBLE) * CAST(? AS DOUBLE))";
    sk_arena *arena = self->planner->arena;
    const sk_expression *position = sk_call(arena, "*", "DOUBLE", POSITION, self->total, fraction, NULL);
    const sk_expression *low = value_at(self, sk_call(arena, "floor", "DOUBLE", "floor(?)", position, NULL));
    const sk_expression *high = value_at(self, sk_call(arena, "ceil", "DOUBLE", "ceil(?)", position, NULL));
    const sk_expression *total = sk_add_aggregate(
        self->planner, self->picks, (sk_aggregate){"max", SK_EXPRESSIONS(arena, self->total)}, "BIGINT");
    position = sk_call(arena, "*", "DOUBLE", POSITION, total, fraction, NULL);
    const sk_expression *part = sk_call(arena, "-", "DOUBLE", "(? - floor(?))", position, position, NULL);
    int scale = sk_type_scale(low->type);
    if (scale < 0) {
        low = sk_cast(arena, low, "DOUBLE");
        return sk_call(arena, "case", "DOUBLE", "(CASE WHEN ? = 0 THEN ? ELSE ? * (1 - ?) + ? * ? END)", part,
                       low, low, part, sk_cast(arena, high, "DOUBLE"), part, NULL);
    }
    /* A decimal moves by a whole number of its last digit. */
    const char *pattern = sk_arena_format(arena,
                                          "(? + CAST(trunc(round(CAST(? - ? AS DOUBLE) * 1e%d) * ?) AS "
                                          "BIGINT) * CAST('1e-%d' AS DECIMAL(16,%d)))",
                                          scale, scale, scale);
    const char *wide = sk_arena_format(arena, "DECIMAL(38,%d)", scale);
    return sk_cast(arena,
                   sk_call(arena, "+", wide, pattern, low, sk_cast(arena, high, wide), low, part, NULL),
                   low->type);
}

static const sk_expression *pick(const picker *self, const sk_branch_call *each) {
    sk_arena *arena = self->planner->arena;
    sk_expressions fractions = fractions_of(arena, each->call);
    const sk_expression *result = NULL;
    SK_EACH (fraction, fractions) {
        const sk_expression *value = (interpolates(each->call) ? continuous : discrete)(self, *fraction);
        if (!sk_type_is_nested(each->type))
            return sk_cast(arena, value, each->type);
        const char *type = sk_arena_format(arena, "%s[]", value->type);
        result = result == NULL ? sk_call(arena, "case", type, "(CASE WHEN ? IS NOT NULL THEN [?] END)",
                                          value, value, NULL)
                                : sk_call(arena, "||", type, "(? || [?])", result, value, NULL);
    }
    return sk_cast(arena, result, each->type);
}

static const sk_expression *add_sum(sk_planner *planner, sk_node *window, const sk_expression *count,
                                    const sk_expression *order) {
    sk_window sum = {{"sum", {&count, 1}},
                     "BIGINT",
                     .order = {&(sk_sort_key){order}, order != NULL},
                     .end = {order != NULL ? SK_BOUND_CURRENT : SK_BOUND_LAST}};
    return sk_add_window(planner, window, sum);
}

/* The first pass. Its outputs: the keys, a bucket, the values before it, and the group's values. */
static sk_node *wanted_buckets(sk_planner *planner, const sk_branch *branch, sk_node *bucketed) {
    sk_arena *arena = planner->arena;
    size_t keys = branch->keys;
    sk_node *counts = sk_group(planner, bucketed, sk_first_outputs(planner, bucketed, keys + 1));
    const sk_expression *bucket = sk_output_reference(arena, bucketed, keys);
    const sk_expression *count =
        sk_add_aggregate(planner, counts, (sk_aggregate){"count", {&bucket, 1}}, "BIGINT");
    sk_node *running = sk_partitioned(planner, counts, sk_first_outputs(planner, counts, keys));
    const sk_expression *reach = add_sum(planner, running, count, sk_output_reference(arena, counts, keys));
    const sk_expression *total = add_sum(planner, running, count, NULL);
    const sk_expression *before = sk_call(arena, "-", "BIGINT", "(? - ?)", reach, count, NULL);

    const sk_expression *wanted = sk_call(arena, "=", "BOOLEAN", "(? = 0)", total, NULL);
    SK_EACH (each, branch->calls) {
        sk_expressions fractions = fractions_of(arena, each->call);
        SK_EACH (fraction, fractions)
            wanted = sk_call(arena, "or", "BOOLEAN", "(? OR ? * CAST(? AS DOUBLE) BETWEEN ? - 2 AND ? + 2)",
                             wanted, total, *fraction, before, reach, NULL);
    }
    sk_node *result = sk_tree_pick(planner, sk_filter(planner, running, wanted),
                                   (sk_attributes){counts->outputs.items, keys + 1});
    sk_add_column(planner, result, before);
    sk_add_column(planner, result, total);
    return result;
}

/* The keys, the bucket and the value. Buckets are narrowest around zero, so values start there if they can.
 */
static sk_node *with_buckets(sk_planner *planner, const sk_branch *branch) {
    sk_arena *arena = planner->arena;
    const sk_expression *value = sk_output_reference(arena, branch->input, branch->keys);
    const char *pattern = sk_arena_format(arena, "skein_bucket(CAST(? AS DOUBLE) - %.17e)", branch->least);
    sk_node *bucketed =
        sk_tree_pick(planner, branch->input, (sk_attributes){branch->input->outputs.items, branch->keys});
    sk_add_column(planner, bucketed, sk_call(arena, "skein_bucket", "INTEGER", pattern, value, NULL));
    sk_add_column(planner, bucketed, value);
    return bucketed;
}

static sk_node *build(sk_planner *planner, const sk_branch *branch) {
    sk_arena *arena = planner->arena;
    size_t keys = branch->keys;
    sk_node *rows = with_buckets(planner, branch);
    sk_node *buckets = wanted_buckets(planner, branch, sk_tree_clone(planner, rows));
    buckets->most_rows = branch->groups * 4;
    sk_node *inside = sk_join_on(planner, rows, sk_first_outputs(planner, rows, keys + 1), buckets,
                                 sk_first_outputs(planner, buckets, keys + 1));

    const sk_expression *value = sk_output_reference(arena, rows, keys + 1);
    sk_expressions groups = sk_first_outputs(planner, buckets, keys + 3);
    SK_PUSH(arena, groups, value);
    sk_node *counts = sk_group(planner, inside, groups);
    const sk_expression *count =
        sk_add_aggregate(planner, counts, (sk_aggregate){"count", {&value, 1}}, "BIGINT");
    sk_node *running = sk_partitioned(planner, counts, sk_first_outputs(planner, counts, keys + 1));
    picker self = {planner, .value = sk_output_reference(arena, counts, keys + 3),
                   .total = sk_output_reference(arena, counts, keys + 2)};
    self.reach = sk_call(arena, "+", "BIGINT", "(? + ?)", sk_output_reference(arena, counts, keys + 1),
                         add_sum(planner, running, count, self.value), NULL);
    self.picks = sk_group(planner, running, sk_first_outputs(planner, running, keys));
    sk_node *result = sk_extend(planner, self.picks);
    SK_EACH (each, branch->calls)
        sk_add_column(planner, result, pick(&self, each));
    return result;
}

bool sk_select_quantiles(sk_planner *planner) {
    return sk_branch_aggregates(planner, &(sk_branch_rule){takes, build, .reads_twice = true});
}
