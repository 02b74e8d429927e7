/*
 * One SELECT under construction. Each operator adds a clause to its child's SELECT where that means the same,
 * and otherwise nests it. Every relation gets an alias of its own and every column is qualified by one, so no
 * name can capture another, whatever ids the tree repeats.
 */
#ifndef SKEIN_PLANNER_EMIT_SELECT_H
#define SKEIN_PLANNER_EMIT_SELECT_H

#include "planner/logical/node.h"

typedef struct {
    sk_arena *arena;
    uint32_t aliases;
    bool shows_ids; /* see sk_emit */
} sk_emitter;

/* SQL in pieces, each either text or a leaf. */
typedef struct {
    const char *text;
    const sk_node *leaf;
} sk_sql_piece;
typedef SK_LIST(sk_sql_piece) sk_sql;

typedef struct {
    sk_column_id id;
    const char *sql;
    bool computed; /* not just a column of the FROM clause */
} sk_select_item;
typedef SK_LIST(sk_select_item) sk_select_items;

typedef struct {
    sk_select_items items;
    sk_sql from;
    bool from_is_join;
    sk_texts where;
    bool where_is_volatile;
    const char *group_by; /* whole clauses, or NULL; empty for an aggregate that has no keys */
    const char *order_by;
    const char *limit;
} sk_select;

void sk_sql_add(sk_emitter *emitter, sk_sql *sql, const char *text);
void sk_sql_append(sk_emitter *emitter, sk_sql *sql, sk_sql more);
const char *sk_sql_join(sk_emitter *emitter, sk_texts texts, const char *separator);

/* The SQL of an expression whose columns are among the items. */
const char *sk_select_render(sk_emitter *emitter, sk_select_items items, const sk_expression *expression);
/* The whole statement, with the items named c0, c1, ... With no items it has one column to ignore. */
sk_sql sk_select_sql(sk_emitter *emitter, const sk_select *select);
/* The same, with the first `routes` items named r0, r1, ... instead. */
sk_sql sk_select_routed_sql(sk_emitter *emitter, const sk_select *select, size_t routes);

/* Reads a relation whose column c<columns[i]>, or c<i> if there is no such list, is outputs[i]. */
sk_select sk_select_from(sk_emitter *emitter, sk_sql relation, sk_attributes outputs,
                         const uint32_t *columns);
/* Reads another SELECT as a subquery, with the same items. */
sk_select sk_select_nest(sk_emitter *emitter, const sk_select *select);
/* An equal SELECT that has only FROM, WHERE and plain columns, and so can take any operator. */
sk_select sk_select_open(sk_emitter *emitter, sk_select select);
/* The same, without WHERE either. */
sk_select sk_select_bare(sk_emitter *emitter, sk_select select);

/* emit.c and joins.c. The items are the node's outputs, in order. */
sk_select sk_emit_node(sk_emitter *emitter, const sk_node *node);
sk_select sk_emit_join(sk_emitter *emitter, const sk_node *join);

#endif
