/*
 * Joins as SQL. A worker keeps their order and builds on the side that is written second. MARK and SINGLE
 * have no syntax, so they become outer joins, or else subqueries again.
 */
#include "planner/emit/select.h"
#include "planner/logical/algebra.h"
#include "skein/workarounds.h"

#include <string.h>

/* A join, and its children as open SELECTs. */
typedef struct {
    const sk_node *node;
    sk_select left;
    sk_select right;
} join_sides;

static const char *left_key(sk_emitter *emitter, const join_sides *sides, const sk_condition *condition) {
    return sk_select_render(emitter, sides->left.items, condition->left);
}

static const char *right_key(sk_emitter *emitter, const join_sides *sides, const sk_condition *condition) {
    return sk_select_render(emitter, sides->right.items, condition->right);
}

static const char *comparison(sk_emitter *emitter, const char *left, const char *operation,
                              const char *right) {
    return sk_arena_format(emitter->arena, "(%s %s %s)", left, operation, right);
}

static sk_select_items concatenate(sk_arena *arena, sk_select_items first, sk_select_items second) {
    sk_select_items items = SK_CLONE(arena, first);
    SK_EACH (item, second)
        SK_PUSH(arena, items, *item);
    return items;
}

static void add_item(sk_emitter *emitter, sk_select_items *items, const char *sql) {
    SK_PUSH(emitter->arena, *items, (sk_select_item){UINT32_MAX, sql, true});
}

/* Keys are read by position. The id of one that is a column only names it in a profile. */
static void add_key(sk_emitter *emitter, sk_select_items *keys, const char *sql, const sk_expression *key) {
    add_item(emitter, keys, sql);
    if (key->kind == SK_EXPRESSION_COLUMN)
        keys->items[keys->count - 1].id = key->column;
}

static bool is_null_safe(const sk_condition *condition) {
    return strncmp(condition->operation, "is ", 3) == 0;
}

/* What a match must satisfy: all of it, or all but the comparisons that can be NULL. */
static sk_texts match_tests(sk_emitter *emitter, const join_sides *sides, bool only_null_safe) {
    sk_texts tests = {0};
    SK_EACH (condition, sides->node->conditions)
        if (!only_null_safe || is_null_safe(condition))
            SK_PUSH(emitter->arena, tests,
                    comparison(emitter, left_key(emitter, sides, condition), condition->operation,
                               right_key(emitter, sides, condition)));
    if (sides->node->predicate != NULL) {
        sk_select_items both = concatenate(emitter->arena, sides->left.items, sides->right.items);
        SK_PUSH(emitter->arena, tests, sk_select_render(emitter, both, sides->node->predicate));
    }
    return tests;
}

/* Makes `first` the join of the two, with its own items. With no `tests` clause, the keyword needs none. */
static void join_to(sk_emitter *emitter, sk_select *first, const char *keyword, const sk_select *second,
                    const sk_texts *tests) {
    sk_sql_add(emitter, &first->from, sk_arena_format(emitter->arena, " %s JOIN ", keyword));
    sk_sql_add(emitter, &first->from, second->from_is_join ? "(" : "");
    sk_sql_append(emitter, &first->from, second->from);
    sk_sql_add(emitter, &first->from, second->from_is_join ? ")" : "");
    if (tests != NULL) {
        sk_sql_add(emitter, &first->from, " ON ");
        sk_sql_add(emitter, &first->from, tests->count > 0 ? sk_sql_join(emitter, *tests, " AND ") : "true");
    }
    SK_EACH (test, second->where)
        SK_PUSH(emitter->arena, first->where, *test);
    first->from_is_join = true;
}

/* ---- Joins that SQL can name ---- */

static const struct {
    const char *keyword;
    bool swapped;    /* the right child is written first */
    bool one_sided;  /* only the side that is written first is output */
    bool lifts_left; /* a filter on this child means the same after the join */
    bool lifts_right;
} plain_joins[] = {
    [SK_JOIN_INNER] = {"INNER", .lifts_left = true, .lifts_right = true},
    [SK_JOIN_LEFT] = {"LEFT", .lifts_left = true},
    [SK_JOIN_RIGHT] = {"RIGHT"},
    [SK_JOIN_FULL] = {"FULL"},
    [SK_JOIN_SEMI] = {"SEMI", .one_sided = true, .lifts_left = true},
    [SK_JOIN_ANTI] = {"ANTI", .one_sided = true, .lifts_left = true},
    [SK_JOIN_RIGHT_SEMI] = {"SEMI", .swapped = true, .one_sided = true, .lifts_right = true},
    [SK_JOIN_RIGHT_ANTI] = {"ANTI", .swapped = true, .one_sided = true, .lifts_right = true},
};

/* A flat FROM clause is cheaper to bind than nested ones. The worker pushes the lifted filters back down. */
static sk_select emit_side(sk_emitter *emitter, const sk_node *child, bool lifts) {
    sk_select side = sk_emit_node(emitter, child);
    return lifts && !side.where_is_volatile ? sk_select_open(emitter, side) : sk_select_bare(emitter, side);
}

static sk_select emit_plain(sk_emitter *emitter, const sk_node *node) {
    __typeof__(plain_joins[0]) *kind = &plain_joins[node->join];
    join_sides sides = {.node = node};
    sides.left = emit_side(emitter, SK_CHILD(node, 0), kind->lifts_left);
    sides.right = emit_side(emitter, SK_CHILD(node, 1), kind->lifts_right);
    sk_texts tests = match_tests(emitter, &sides, false);
    sk_select *first = kind->swapped ? &sides.right : &sides.left;
    const sk_select *second = kind->swapped ? &sides.left : &sides.right;
    if (node->join == SK_JOIN_INNER && tests.count == 0)
        join_to(emitter, first, "CROSS", second, NULL);
    else
        join_to(emitter, first, kind->keyword, second, &tests);
    if (!kind->one_sided)
        first->items = concatenate(emitter->arena, first->items, second->items);
    return *first;
}

/* The side computes its keys, since one that has been folded to a constant would not count as a condition. */
static sk_select emit_asof_side(sk_emitter *emitter, const sk_node *join, size_t index,
                                const sk_select_item **keys) {
    sk_select side = emit_side(emitter, SK_CHILD(join, index), false);
    sk_select_items outputs = side.items;
    side.items = SK_CLONE(emitter->arena, outputs);
    SK_EACH (condition, join->conditions) {
        const sk_expression *key = index == 0 ? condition->left : condition->right;
        add_key(emitter, &side.items, sk_select_render(emitter, outputs, key), key);
    }
    side.limit = sk_workaround_asof_side(join->predicate != NULL);
    side = sk_select_nest(emitter, &side);
    *keys = side.items.items + outputs.count;
    side.items.count = outputs.count;
    return side;
}

static sk_select emit_asof(sk_emitter *emitter, const sk_node *node) {
    const sk_select_item *keys[2];
    sk_select left = emit_asof_side(emitter, node, 0, &keys[0]);
    sk_select right = emit_asof_side(emitter, node, 1, &keys[1]);
    sk_select_items both = concatenate(emitter->arena, left.items, right.items);
    sk_texts tests = {0};
    for (size_t i = 0; i < node->conditions.count; i++)
        SK_PUSH(emitter->arena, tests,
                comparison(emitter, keys[0][i].sql, node->conditions.items[i].operation, keys[1][i].sql));
    if (node->predicate != NULL)
        SK_PUSH(emitter->arena, tests, sk_select_render(emitter, both, node->predicate));
    join_to(emitter, &left, sk_arena_format(emitter->arena, "ASOF %s", plain_joins[node->join].keyword),
            &right, &tests);
    if (!plain_joins[node->join].one_sided)
        left.items = both;
    return left;
}

/* ---- Semi and anti joins that output their build side ---- */

static sk_select read_named(sk_emitter *emitter, const char *name, sk_attributes outputs) {
    sk_sql relation = {0};
    sk_sql_add(emitter, &relation, name);
    return sk_select_from(emitter, relation, outputs, NULL);
}

/* Keeps only the left rows whose keys are on the right. Returns those keys. */
static sk_select_items narrow_left(sk_emitter *emitter, join_sides *sides) {
    sk_select_items keys = {0};
    sk_texts tests = {0};
    SK_EACH (condition, sides->node->conditions) {
        if (!sk_condition_is_key(sides->node, condition))
            continue;
        const char *key = left_key(emitter, sides, condition);
        add_key(emitter, &keys, key, condition->left);
        SK_PUSH(emitter->arena, tests,
                comparison(emitter, key, condition->operation, right_key(emitter, sides, condition)));
    }
    join_to(emitter, &sides->left, "SEMI", &sides->right, &tests);
    return keys;
}

/* Reduces the left side to its distinct keys. Returns what a match with one of them must satisfy. */
static sk_texts match_distinct_keys(sk_emitter *emitter, join_sides *sides, sk_select_items keys) {
    sides->left.items = keys;
    sides->left = sk_select_nest(emitter, &sides->left);
    sides->left.group_by = "GROUP BY ALL";
    sides->left = sk_select_nest(emitter, &sides->left);
    sk_texts tests = {0};
    for (size_t i = 0; i < keys.count; i++) {
        const sk_condition *condition = &sides->node->conditions.items[i];
        SK_PUSH(emitter->arena, tests,
                comparison(emitter, sides->left.items.items[i].sql, condition->operation,
                           right_key(emitter, sides, condition)));
    }
    return tests;
}

/*
 * SQL can only name these with the sides exchanged, which would build on the large one. So the small side is
 * computed once and read twice: first to narrow the large side down, and then to be joined with what is left.
 */
static sk_select emit_narrowed(sk_emitter *emitter, const sk_node *node) {
    sk_attributes outputs = SK_CHILD(node, 1)->outputs;
    const char *name = sk_arena_format(emitter->arena, "small%u", emitter->aliases++);
    sk_select small = sk_emit_node(emitter, SK_CHILD(node, 1));
    join_sides sides = {node, emit_side(emitter, SK_CHILD(node, 0), true),
                        read_named(emitter, name, outputs)};
    sk_select_items keys = narrow_left(emitter, &sides);

    sides.right = read_named(emitter, name, outputs);
    sk_texts tests;
    if (keys.count == node->conditions.count && node->predicate == NULL) {
        tests = match_distinct_keys(emitter, &sides, keys);
    } else {
        sides.left = sk_select_nest(emitter, &sides.left);
        tests = match_tests(emitter, &sides, false);
    }
    join_to(emitter, &sides.right, plain_joins[node->join].keyword, &sides.left, &tests);

    sk_sql relation = {0};
    sk_sql_add(emitter, &relation, sk_arena_format(emitter->arena, "(WITH %s AS MATERIALIZED (", name));
    sk_sql_append(emitter, &relation, sk_select_sql(emitter, &small));
    sk_sql_add(emitter, &relation, ") ");
    sk_sql_append(emitter, &relation, sk_select_sql(emitter, &sides.right));
    sk_sql_add(emitter, &relation, ")");
    return sk_select_from(emitter, relation, outputs, NULL);
}

static bool can_narrow(sk_emitter *emitter, const sk_node *join) {
    return plain_joins[join->join].swapped && sk_join_keys(emitter->arena, join, 0).count > 0 &&
           !sk_tree_has(join, SK_NODE_WORKING);
}

/* ---- MARK and SINGLE ---- */

/* The left side, and after its columns one more: `before`, then the subquery in brackets. */
static sk_select add_subquery(sk_emitter *emitter, sk_select left, const char *before,
                              const sk_select *subquery, sk_column_id id) {
    sk_attributes outputs = {0};
    sk_buffer head = {0};
    sk_buffer_add_text(&head, "(SELECT ");
    SK_EACH (item, left.items) {
        sk_buffer_format(&head, "%s AS c%zu, ", item->sql, outputs.count);
        SK_PUSH(emitter->arena, outputs, (sk_attribute){.id = item->id});
    }
    sk_buffer_format(&head, "%s(", before);
    sk_sql relation = {0};
    sk_sql_add(emitter, &relation, sk_buffer_finish(&head, emitter->arena));
    sk_sql_append(emitter, &relation, sk_select_sql(emitter, subquery));
    sk_sql_add(emitter, &relation, sk_arena_format(emitter->arena, ") AS c%zu FROM ", outputs.count));
    sk_sql_append(emitter, &relation, left.from);
    sk_sql_add(emitter, &relation, ")");
    SK_PUSH(emitter->arena, outputs, (sk_attribute){.id = id});
    return sk_select_from(emitter, relation, outputs, NULL);
}

static sk_column_id mark_of(const sk_node *node) {
    return node->outputs.items[node->outputs.count - 1].id;
}

static bool only_compares_with(const sk_node *node, const char *operation, const char *other) {
    bool only = node->predicate == NULL;
    SK_EACH (condition, node->conditions)
        only &= strcmp(condition->operation, operation) == 0 || strcmp(condition->operation, other) == 0;
    return only;
}

/*
 * Left-joins the right side, reduced to one row for each key. Returns that row: the first value of each of
 * `kept`, and then how many rows had the key. A correlated subquery would make the worker store the whole
 * left side.
 */
static sk_select_items join_grouped(sk_emitter *emitter, join_sides *sides, sk_select_items kept) {
    sk_arena *arena = emitter->arena;
    const sk_node *node = sides->node;
    sk_select_items keys = {0};
    SK_EACH (condition, node->conditions)
        add_key(emitter, &keys, right_key(emitter, sides, condition), condition->right);
    sides->right.items = concatenate(arena, keys, kept);
    sk_select grouped = sk_select_nest(emitter, &sides->right);
    for (size_t i = keys.count; i < grouped.items.count; i++)
        grouped.items.items[i].sql = sk_arena_format(arena, "first(%s)", grouped.items.items[i].sql);
    add_item(emitter, &grouped.items, "count(*)");
    grouped.group_by = "GROUP BY ALL";
    grouped = sk_select_nest(emitter, &grouped);

    sk_texts tests = {0};
    for (size_t i = 0; i < keys.count; i++) {
        const sk_condition *condition = &node->conditions.items[i];
        SK_PUSH(arena, tests,
                comparison(emitter, left_key(emitter, sides, condition), condition->operation,
                           grouped.items.items[i].sql));
    }
    join_to(emitter, &sides->left, "LEFT", &grouped, &tests);
    return (sk_select_items){grouped.items.items + keys.count, kept.count + 1, kept.count + 1};
}

static sk_select mark_by_outer_join(sk_emitter *emitter, join_sides *sides) {
    const char *matches = join_grouped(emitter, sides, (sk_select_items){0}).items[0].sql;
    const char *found = sk_arena_format(emitter->arena, "(coalesce(%s, 0) > 0)", matches);
    SK_PUSH(emitter->arena, sides->left.items, (sk_select_item){mark_of(sides->node), found, true});
    return sides->left;
}

/* Null-safe conditions choose the candidates, and the others are compared with those as ANY does. */
static sk_select mark_by_subquery(sk_emitter *emitter, join_sides *sides) {
    sk_texts values = {0};
    sk_select_items candidates = {0};
    const char *operation = NULL;
    SK_EACH (condition, sides->node->conditions) {
        if (is_null_safe(condition))
            continue;
        SK_PUSH(emitter->arena, values, left_key(emitter, sides, condition));
        add_item(emitter, &candidates, right_key(emitter, sides, condition));
        operation = condition->operation;
    }
    sides->right.where = match_tests(emitter, sides, true);
    sides->right.items = candidates;
    const char *before = operation == NULL ? "EXISTS "
                                           : sk_arena_format(emitter->arena, "(%s) %s ANY ",
                                                             sk_sql_join(emitter, values, ", "), operation);
    return add_subquery(emitter, sides->left, before, &sides->right, mark_of(sides->node));
}

static const char *unless_several(sk_emitter *emitter, const char *matches, const char *value) {
    return sk_arena_format(
        emitter->arena,
        "(CASE WHEN %s > 1 THEN error('More than one row returned by a subquery used as an "
        "expression - scalar subqueries can only return a single row.') ELSE %s END)",
        matches, value);
}

/* The columns carry the check too, or a filter on one could be pushed below it and hide the second match. */
static sk_select single_by_outer_join(sk_emitter *emitter, join_sides *sides) {
    sk_select_items row = join_grouped(emitter, sides, sides->right.items);
    const char *matches = row.items[--row.count].sql;
    SK_EACH (item, row)
        SK_PUSH(emitter->arena, sides->left.items,
                (sk_select_item){item->id, unless_several(emitter, matches, item->sql), true});
    SK_PUSH(emitter->arena, sides->left.where, unless_several(emitter, matches, "true"));
    sides->left.where_is_volatile = true;
    return sides->left;
}

/* A scalar subquery that yields the matching row as a struct, so that DuckDB itself fails on a second one. */
static sk_select single_by_subquery(sk_emitter *emitter, join_sides *sides) {
    sk_arena *arena = emitter->arena;
    sk_select_items fields = sides->right.items;
    sk_buffer row = {0};
    sk_buffer_add_text(&row, "struct_pack(");
    for (size_t i = 0; i < fields.count; i++)
        sk_buffer_format(&row, "%sc%zu := %s", i > 0 ? ", " : "", i, fields.items[i].sql);
    sk_buffer_add_text(&row, fields.count > 0 ? ")" : "c0 := true)");
    sides->right.where = match_tests(emitter, sides, false);
    sides->right.items = (sk_select_items){0};
    add_item(emitter, &sides->right.items, sk_buffer_finish(&row, arena));

    sk_select select = add_subquery(emitter, sides->left, "", &sides->right, 0);
    const char *match = select.items.items[--select.items.count].sql;
    for (size_t i = 0; i < fields.count; i++) {
        const char *field = sk_arena_format(arena, "struct_extract(%s, 'c%zu')", match, i);
        SK_PUSH(arena, select.items, (sk_select_item){fields.items[i].id, field, true});
    }
    return select;
}

sk_select sk_emit_join(sk_emitter *emitter, const sk_node *join) {
    if (join->asof)
        return emit_asof(emitter, join);
    if (join->join != SK_JOIN_MARK && join->join != SK_JOIN_SINGLE)
        return (can_narrow(emitter, join) ? emit_narrowed : emit_plain)(emitter, join);
    join_sides sides = {.node = join};
    sides.left = emit_side(emitter, join->children.items[0], false);
    sides.right = emit_side(emitter, join->children.items[1], false);
    static const char same[] = "is not distinct from";
    if (join->join == SK_JOIN_MARK)
        return (only_compares_with(join, same, same) ? mark_by_outer_join : mark_by_subquery)(emitter,
                                                                                              &sides);
    return (only_compares_with(join, same, "=") ? single_by_outer_join : single_by_subquery)(emitter, &sides);
}
