#include "planner/emit/select.h"

void sk_sql_add(sk_emitter *emitter, sk_sql *sql, const char *text) {
    SK_PUSH(emitter->arena, *sql, (sk_sql_piece){.text = text});
}

void sk_sql_append(sk_emitter *emitter, sk_sql *sql, sk_sql more) {
    SK_EACH (piece, more)
        SK_PUSH(emitter->arena, *sql, *piece);
}

const char *sk_sql_join(sk_emitter *emitter, sk_texts texts, const char *separator) {
    sk_buffer joined = {0};
    for (size_t i = 0; i < texts.count; i++) {
        sk_buffer_add_text(&joined, i > 0 ? separator : "");
        sk_buffer_add_text(&joined, texts.items[i]);
    }
    return sk_buffer_finish(&joined, emitter->arena);
}

static void render_column(sk_select_items items, sk_column_id column, sk_buffer *sql) {
    SK_EACH (item, items) {
        if (item->id == column) {
            sk_buffer_add_text(sql, item->sql);
            return;
        }
    }
    /* The tree is invalid. No relation has this name, so the worker refuses the query and says which. */
    sk_buffer_format(sql, "undefined_column_%u", column);
}

static void render(sk_select_items items, const sk_expression *expression, sk_buffer *sql) {
    if (expression->kind == SK_EXPRESSION_COLUMN)
        render_column(items, expression->column, sql);
    else if (expression->kind == SK_EXPRESSION_CONSTANT)
        sk_buffer_add_text(sql, expression->sql);
    for (size_t i = 0; i < expression->parts.count; i++) {
        sk_buffer_add_text(sql, expression->parts.items[i]);
        if (i < expression->arguments.count)
            render(items, expression->arguments.items[i], sql);
    }
}

const char *sk_select_render(sk_emitter *emitter, sk_select_items items, const sk_expression *expression) {
    sk_buffer sql = {0};
    render(items, expression, &sql);
    return sk_buffer_finish(&sql, emitter->arena);
}

sk_sql sk_select_routed_sql(sk_emitter *emitter, const sk_select *select, size_t routes) {
    sk_buffer text = {0};
    sk_buffer_add_text(&text, "SELECT ");
    for (size_t i = 0; i < select->items.count; i++)
        sk_buffer_format(&text, "%s%s AS %c%zu", i > 0 ? ", " : "", select->items.items[i].sql,
                         i < routes ? 'r' : 'c', i < routes ? i : i - routes);
    /* Only an aggregate in the list makes a SELECT without keys give one row. */
    if (select->items.count == 0)
        sk_buffer_add_text(&text, select->group_by != NULL ? "count(*) >= 0 AS c0" : "true AS c0");
    sk_buffer_add_text(&text, " FROM ");

    sk_sql sql = {0};
    sk_sql_add(emitter, &sql, sk_buffer_finish(&text, emitter->arena));
    sk_sql_append(emitter, &sql, select->from);
    for (size_t i = 0; i < select->where.count; i++)
        sk_buffer_format(&text, " %s %s", i > 0 ? "AND" : "WHERE", select->where.items[i]);
    const char *clauses[] = {select->group_by, select->order_by, select->limit};
    for (size_t i = 0; i < SK_COUNT(clauses); i++)
        if (clauses[i] != NULL && clauses[i][0] != '\0')
            sk_buffer_format(&text, " %s", clauses[i]);
    sk_sql_add(emitter, &sql, sk_buffer_finish(&text, emitter->arena));
    return sql;
}

sk_sql sk_select_sql(sk_emitter *emitter, const sk_select *select) {
    return sk_select_routed_sql(emitter, select, 0);
}

/* A name for each of a relation's columns, up to the last that is read. */
static sk_texts names_with_ids(sk_arena *arena, sk_attributes outputs, const uint32_t *columns) {
    sk_texts names = {0};
    for (uint32_t i = 0; i < outputs.count; i++) {
        uint32_t column = columns != NULL ? columns[i] : i;
        while (names.count <= column)
            SK_PUSH(arena, names, sk_arena_format(arena, "c%zu", names.count));
        names.items[column] = sk_arena_format(arena, "k%u_%u", outputs.items[i].id, column);
    }
    return names;
}

sk_select sk_select_from(sk_emitter *emitter, sk_sql relation, sk_attributes outputs,
                         const uint32_t *columns) {
    sk_arena *arena = emitter->arena;
    uint32_t alias = emitter->aliases++;
    sk_select select = {.from = relation};
    sk_sql_add(emitter, &select.from, sk_arena_format(arena, " AS t%u", alias));
    sk_texts names = emitter->shows_ids ? names_with_ids(arena, outputs, columns) : (sk_texts){0};
    if (names.count > 0)
        sk_sql_add(emitter, &select.from, sk_arena_format(arena, "(%s)", sk_sql_join(emitter, names, ", ")));
    for (uint32_t i = 0; i < outputs.count; i++) {
        uint32_t column = columns != NULL ? columns[i] : i;
        const char *sql = names.count > 0 ? sk_arena_format(arena, "t%u.%s", alias, names.items[column])
                                          : sk_arena_format(arena, "t%u.c%u", alias, column);
        SK_PUSH(arena, select.items, (sk_select_item){.id = outputs.items[i].id, .sql = sql});
    }
    return select;
}

sk_select sk_select_nest(sk_emitter *emitter, const sk_select *select) {
    sk_attributes outputs = {0};
    SK_EACH (item, select->items)
        SK_PUSH(emitter->arena, outputs, (sk_attribute){.id = item->id});
    sk_sql relation = {0};
    sk_sql_add(emitter, &relation, "(");
    sk_sql_append(emitter, &relation, sk_select_sql(emitter, select));
    sk_sql_add(emitter, &relation, ")");
    return sk_select_from(emitter, relation, outputs, NULL);
}

sk_select sk_select_open(sk_emitter *emitter, sk_select select) {
    bool open = select.group_by == NULL && select.order_by == NULL && select.limit == NULL;
    SK_EACH (item, select.items)
        open &= !item->computed;
    return open ? select : sk_select_nest(emitter, &select);
}

sk_select sk_select_bare(sk_emitter *emitter, sk_select select) {
    return select.where.count > 0 ? sk_select_nest(emitter, &select) : sk_select_open(emitter, select);
}
