#include "planner/emit/emit.h"

#include "planner/emit/select.h"
#include "skein/workarounds.h"

#include <inttypes.h>
#include <string.h>

static sk_select child_of(sk_emitter *emitter, const sk_node *node) {
    return sk_emit_node(emitter, node->children.items[0]);
}

static sk_select open_child_of(sk_emitter *emitter, const sk_node *node) {
    return sk_select_open(emitter, child_of(emitter, node));
}

static sk_select_item item_for(sk_emitter *emitter, sk_select_items input, const sk_expression *expression,
                               sk_column_id id) {
    sk_select_item item = {id, sk_select_render(emitter, input, expression), true};
    if (expression->kind == SK_EXPRESSION_COLUMN)
        SK_EACH (source, input)
            if (source->id == expression->column)
                item.computed = source->computed;
    return item;
}

/* ---- Leaves ---- */

static sk_select emit_leaf(sk_emitter *emitter, const sk_node *node) {
    sk_sql relation = {0};
    SK_PUSH(emitter->arena, relation, (sk_sql_piece){.leaf = node});
    return sk_select_from(emitter, relation, node->outputs,
                          node->kind == SK_NODE_SCAN ? NULL : node->source_columns.items);
}

/* (c0, c1, ...), with the one column that stands for none. */
static const char *column_names(sk_emitter *emitter, size_t count) {
    sk_buffer names = {0};
    sk_buffer_add_text(&names, "(c0");
    for (size_t i = 1; i < count; i++)
        sk_buffer_format(&names, ", c%zu", i);
    sk_buffer_add_text(&names, ")");
    return sk_buffer_finish(&names, emitter->arena);
}

static sk_select emit_values(sk_emitter *emitter, const sk_node *node) {
    sk_sql relation = {0};
    sk_sql_add(emitter, &relation, sk_arena_format(emitter->arena, "(%s)", node->text));
    sk_select select = sk_select_from(emitter, relation, node->outputs, NULL);
    if (!emitter->shows_ids)
        sk_sql_add(emitter, &select.from, column_names(emitter, node->outputs.count));
    return select;
}

static sk_select emit_working(sk_emitter *emitter, const sk_node *node) {
    sk_sql relation = {0};
    sk_sql_add(emitter, &relation, sk_arena_format(emitter->arena, "working%u", node->recursion));
    return sk_select_from(emitter, relation, node->outputs, node->source_columns.items);
}

/* ---- Operators on single rows ---- */

static sk_select emit_filter(sk_emitter *emitter, const sk_node *node) {
    sk_select select = open_child_of(emitter, node);
    SK_EACH (condition, node->expressions) {
        SK_PUSH(emitter->arena, select.where, sk_select_render(emitter, select.items, *condition));
        select.where_is_volatile |= (*condition)->is_volatile;
    }
    return select;
}

/* Picking and reordering columns fits into any SELECT, provided that it computes nothing twice. */
static bool only_picks(sk_arena *arena, sk_expressions expressions) {
    sk_numbers picked = {0};
    SK_EACH (expression, expressions) {
        if ((*expression)->kind != SK_EXPRESSION_COLUMN || sk_numbers_contain(picked, (*expression)->column))
            return false;
        SK_PUSH(arena, picked, (*expression)->column);
    }
    return true;
}

/* The items get the ids of `outputs`, if there are any. */
static sk_select project(sk_emitter *emitter, sk_select select, sk_expressions expressions,
                         const sk_attribute *outputs) {
    if (!only_picks(emitter->arena, expressions))
        select = sk_select_open(emitter, select);
    sk_select_items items = {0};
    for (size_t i = 0; i < expressions.count; i++)
        SK_PUSH(emitter->arena, items,
                item_for(emitter, select.items, expressions.items[i], outputs != NULL ? outputs[i].id : 0));
    select.items = items;
    return select;
}

static sk_select emit_project(sk_emitter *emitter, const sk_node *node) {
    return project(emitter, child_of(emitter, node), node->expressions, node->outputs.items);
}

static sk_select add_columns(sk_emitter *emitter, const sk_node *node, const char *function) {
    sk_select select = open_child_of(emitter, node);
    const sk_attribute *output = node->outputs.items + select.items.count;
    SK_EACH (expression, node->expressions) {
        const char *sql = sk_select_render(emitter, select.items, *expression);
        sql = sk_arena_format(emitter->arena, "%s(%s)", function, sql);
        SK_PUSH(emitter->arena, select.items, (sk_select_item){output++->id, sql, true});
    }
    return select;
}

static sk_select emit_window(sk_emitter *emitter, const sk_node *node) {
    return add_columns(emitter, node, "");
}

/* Nested at once, since dropping an unnested column from this SELECT would drop its rows. */
static sk_select emit_unnest(sk_emitter *emitter, const sk_node *node) {
    sk_select select = add_columns(emitter, node, "unnest");
    return sk_select_nest(emitter, &select);
}

/* ---- Order and limits ---- */

/* NULL if no key can tell rows apart. A constant must be left out: SQL would take it for a position. */
static const char *order_clause(sk_emitter *emitter, sk_select_items items, sk_sort_keys order) {
    sk_buffer clause = {0};
    SK_EACH (key, order)
        if (key->expression->kind != SK_EXPRESSION_CONSTANT)
            sk_buffer_format(&clause, "%s %s %s NULLS %s", clause.size > 0 ? "," : "ORDER BY",
                             sk_select_render(emitter, items, key->expression),
                             key->descending ? "DESC" : "ASC", key->nulls_first ? "FIRST" : "LAST");
    return clause.size > 0 ? sk_buffer_finish(&clause, emitter->arena) : NULL;
}

static const char *limit_clause(sk_emitter *emitter, const sk_node *node) {
    if (node->limit != SK_NO_LIMIT)
        return sk_arena_format(emitter->arena, "LIMIT %" PRIu64 " OFFSET %" PRIu64, node->limit,
                               node->offset);
    return node->offset > 0 ? sk_arena_format(emitter->arena, "OFFSET %" PRIu64, node->offset) : NULL;
}

static bool pads_probe_side(const sk_node *node) {
    SK_EACH (child, node->children)
        if (pads_probe_side(*child))
            return true;
    return node->kind == SK_NODE_JOIN && (node->join == SK_JOIN_RIGHT || node->join == SK_JOIN_FULL);
}

static sk_sort_keys guarded_order(sk_emitter *emitter, const sk_node *sort) {
    sk_sort_keys order = {0};
    SK_EACH (key, sort->order) {
        if (key->expression->kind == SK_EXPRESSION_CONSTANT)
            continue;
        const char *guard = order.count > 0 || key->expression->is_volatile
                                ? NULL
                                : sk_workaround_first_key(pads_probe_side(sort), key->nulls_first);
        if (guard != NULL)
            SK_PUSH(emitter->arena, order,
                    (sk_sort_key){sk_call(emitter->arena, "guard", "BOOLEAN", guard, key->expression, NULL)});
        SK_PUSH(emitter->arena, order, *key);
    }
    return order;
}

static sk_select emit_sort(sk_emitter *emitter, const sk_node *node) {
    sk_select select = open_child_of(emitter, node);
    select.order_by = order_clause(emitter, select.items, guarded_order(emitter, node));
    select.limit = limit_clause(emitter, node);
    return select;
}

static sk_select emit_limit(sk_emitter *emitter, const sk_node *node) {
    sk_select select = child_of(emitter, node);
    if (select.limit != NULL)
        select = sk_select_nest(emitter, &select);
    select.limit = node->text != NULL ? node->text : limit_clause(emitter, node);
    return select;
}

/* DuckDB samples before WHERE, so the clause gets a SELECT of its own. */
static sk_select emit_sample(sk_emitter *emitter, const sk_node *node) {
    sk_select select = sk_select_bare(emitter, child_of(emitter, node));
    select.limit = sk_arena_format(emitter->arena, "USING SAMPLE %s", node->text);
    return sk_select_nest(emitter, &select);
}

/* ---- Grouping ---- */

/*
 * Gives each key a column of its own in `input`, and returns their SQL. GROUP BY would merge keys that look
 * alike and read a constant as a position.
 */
static sk_texts name_keys(sk_emitter *emitter, sk_select *input, sk_expressions keys) {
    sk_texts names = {0};
    SK_EACH (key, keys)
        SK_PUSH(emitter->arena, names, sk_select_render(emitter, input->items, *key));
    bool plain = only_picks(emitter->arena, keys);
    for (size_t i = 0; plain && i < names.count; i++)
        for (size_t j = 0; j < i; j++)
            plain &= strcmp(names.items[i], names.items[j]) != 0;
    if (plain)
        return names;
    size_t first = input->items.count;
    SK_EACH (name, names)
        SK_PUSH(emitter->arena, input->items, (sk_select_item){UINT32_MAX, *name, true});
    *input = sk_select_nest(emitter, input);
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = input->items.items[first + i].sql;
    return names;
}

static const char *key_list(sk_emitter *emitter, sk_texts keys, sk_numbers indexes) {
    sk_texts picked = {0};
    SK_EACH (index, indexes)
        SK_PUSH(emitter->arena, picked, keys.items[*index]);
    return sk_arena_format(emitter->arena, "(%s)", sk_sql_join(emitter, picked, ", "));
}

static const char *group_clause(sk_emitter *emitter, sk_texts keys, sk_number_sets sets) {
    if (sets.count == 0)
        return keys.count == 0
                   ? ""
                   : sk_arena_format(emitter->arena, "GROUP BY %s", sk_sql_join(emitter, keys, ", "));
    sk_texts lists = {0};
    SK_EACH (set, sets)
        SK_PUSH(emitter->arena, lists, key_list(emitter, keys, *set));
    return sk_arena_format(emitter->arena, "GROUP BY GROUPING SETS (%s)", sk_sql_join(emitter, lists, ", "));
}

static const char *aggregate_sql(sk_emitter *emitter, sk_select_items input, const sk_aggregate *aggregate,
                                 const char *type) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CAST(");
    sk_buffer_add_identifier(&sql, aggregate->name);
    sk_buffer_add_text(&sql, aggregate->distinct ? "(DISTINCT " : "(");
    for (size_t i = 0; i < aggregate->arguments.count; i++)
        sk_buffer_format(&sql, "%s%s", i > 0 ? ", " : "",
                         sk_select_render(emitter, input, aggregate->arguments.items[i]));
    const char *order = order_clause(emitter, input, aggregate->order);
    if (order != NULL)
        sk_buffer_format(&sql, " %s", order);
    if (aggregate->filter != NULL)
        sk_buffer_format(&sql, ") FILTER (WHERE %s", sk_select_render(emitter, input, aggregate->filter));
    sk_buffer_format(&sql, ") AS %s)", type);
    return sk_buffer_finish(&sql, emitter->arena);
}

static sk_aggregate guarded_extreme(sk_arena *arena, const sk_node *node, sk_aggregate call) {
    const sk_expression *argument =
        node->groups.count == 0 && call.arguments.count > 0 ? call.arguments.items[0] : NULL;
    const char *guard = argument != NULL ? sk_workaround_extreme(call.name, argument->type) : NULL;
    if (guard != NULL) {
        call.arguments = SK_CLONE(arena, call.arguments);
        call.arguments.items[0] = sk_call(arena, "guard", argument->type, guard, argument, NULL);
    }
    return call;
}

static sk_select emit_aggregate(sk_emitter *emitter, const sk_node *node) {
    sk_arena *arena = emitter->arena;
    sk_select select = open_child_of(emitter, node);
    sk_texts keys = name_keys(emitter, &select, node->groups);
    sk_texts columns = SK_CLONE(arena, keys);
    SK_EACH (aggregate, node->aggregates) {
        sk_aggregate call = guarded_extreme(arena, node, *aggregate);
        SK_PUSH(arena, columns,
                aggregate_sql(emitter, select.items, &call, node->outputs.items[columns.count].type));
    }
    SK_EACH (grouping, node->groupings)
        SK_PUSH(arena, columns, sk_arena_format(arena, "GROUPING%s", key_list(emitter, keys, *grouping)));
    select.items = (sk_select_items){0};
    for (size_t i = 0; i < columns.count; i++)
        SK_PUSH(arena, select.items, (sk_select_item){node->outputs.items[i].id, columns.items[i], true});
    select.group_by = group_clause(emitter, keys, node->grouping_sets);
    return select;
}

/* As DuckDB itself runs DISTINCT ON. The clause of that name would also sort the result. */
static sk_select emit_distinct(sk_emitter *emitter, const sk_node *node) {
    sk_arena *arena = emitter->arena;
    sk_select select = open_child_of(emitter, node);
    sk_expressions keys = SK_CLONE(arena, node->expressions);
    if (keys.count == 0)
        SK_PUSH(arena, keys, sk_constant(arena, "BOOLEAN", "true", NULL));
    select.group_by = group_clause(emitter, name_keys(emitter, &select, keys), (sk_number_sets){0});
    sk_select_items items = {0};
    for (size_t i = 0; i < node->outputs.count; i++) {
        const sk_attribute *output = &node->outputs.items[i];
        sk_aggregate first = {.name = "first", .order = node->order};
        SK_PUSH(arena, first.arguments, sk_output_reference(arena, node, i));
        const char *sql = aggregate_sql(emitter, select.items, &first, output->type);
        SK_PUSH(arena, items, (sk_select_item){output->id, sql, true});
    }
    select.items = items;
    return select;
}

/* ---- Set operations ---- */

static sk_select combine(sk_emitter *emitter, const sk_node *node, const char *before, const char *operation,
                         const char *after) {
    sk_sql relation = {0};
    const char *between = sk_arena_format(emitter->arena, ") %s (", operation);
    sk_sql_add(emitter, &relation, before);
    for (size_t i = 0; i < node->children.count; i++) {
        sk_select branch = sk_emit_node(emitter, node->children.items[i]);
        sk_sql_add(emitter, &relation, i > 0 ? between : "((");
        sk_sql_append(emitter, &relation, sk_select_sql(emitter, &branch));
    }
    sk_sql_add(emitter, &relation, "))");
    sk_sql_add(emitter, &relation, after);
    return sk_select_from(emitter, relation, node->outputs, NULL);
}

static sk_select emit_union_all(sk_emitter *emitter, const sk_node *node) {
    return combine(emitter, node, "", "UNION ALL", "");
}

static sk_select emit_set(sk_emitter *emitter, const sk_node *node) {
    return combine(emitter, node, "", node->text, "");
}

static sk_select emit_recursive(sk_emitter *emitter, const sk_node *node) {
    return combine(emitter, node,
                   sk_arena_format(emitter->arena, "(WITH RECURSIVE working%u AS ", node->recursion),
                   node->text, sk_arena_format(emitter->arena, " SELECT * FROM working%u)", node->recursion));
}

/* ---- The whole tree ---- */

static sk_select (*const emitters[])(sk_emitter *, const sk_node *) = {
    [SK_NODE_SCAN] = emit_leaf,
    [SK_NODE_VALUES] = emit_values,
    [SK_NODE_CTE] = emit_leaf,
    [SK_NODE_STORED] = emit_leaf,
    [SK_NODE_FILTER] = emit_filter,
    [SK_NODE_PROJECT] = emit_project,
    [SK_NODE_AGGREGATE] = emit_aggregate,
    [SK_NODE_DISTINCT] = emit_distinct,
    [SK_NODE_WINDOW] = emit_window,
    [SK_NODE_UNNEST] = emit_unnest,
    [SK_NODE_SORT] = emit_sort,
    [SK_NODE_LIMIT] = emit_limit,
    [SK_NODE_SAMPLE] = emit_sample,
    [SK_NODE_JOIN] = sk_emit_join,
    [SK_NODE_UNION_ALL] = emit_union_all,
    [SK_NODE_SET] = emit_set,
    [SK_NODE_RECURSIVE] = emit_recursive,
    [SK_NODE_WORKING] = emit_working,
};

sk_select sk_emit_node(sk_emitter *emitter, const sk_node *node) {
    return emitters[node->kind](emitter, node);
}

sk_emitted sk_emit(sk_arena *arena, const sk_node *root, sk_expressions routes, bool shows_ids) {
    sk_emitter emitter = {.arena = arena, .shows_ids = shows_ids};
    sk_expressions columns = SK_CLONE(arena, routes);
    for (size_t i = 0; i < root->outputs.count; i++)
        SK_PUSH(arena, columns, sk_output_reference(arena, root, i));
    sk_select select = project(&emitter, sk_emit_node(&emitter, root), columns, NULL);
    sk_sql sql = sk_select_routed_sql(&emitter, &select, routes.count);

    sk_emitted emitted = {0};
    sk_buffer part = {0};
    SK_EACH (piece, sql) {
        if (piece->leaf == NULL) {
            sk_buffer_add_text(&part, piece->text);
            continue;
        }
        SK_PUSH(arena, emitted.parts, sk_buffer_finish(&part, arena));
        SK_PUSH(arena, emitted.leaves, piece->leaf);
    }
    SK_PUSH(arena, emitted.parts, sk_buffer_finish(&part, arena));
    return emitted;
}
