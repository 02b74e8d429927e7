/* Deep copies of a statement, into and out of the cache. */
#include "planner/bind/binding.h"

#include <string.h>

typedef struct {
    sk_arena *arena;
    const sk_table *from;
    const sk_table *to;
    sk_logical *plan; /* the copy */
    size_t size;
} copier;

static void *copy_bytes(copier *self, const void *bytes, size_t size) {
    self->size += size;
    return bytes != NULL && size > 0 ? sk_arena_copy(self->arena, bytes, size) : NULL;
}

#define COPY(self, pointer) ((pointer) = copy_bytes(self, pointer, sizeof *(pointer)))
#define COPY_LIST(self, list)                                                                                \
    ((list).items = copy_bytes(self, (list).items, (list).count * sizeof *(list).items),                     \
     (list).capacity = (list).count)

static void copy_text(copier *self, const char **text) {
    if (*text != NULL)
        *text = copy_bytes(self, *text, strlen(*text) + 1);
}

static void copy_table(const copier *self, const sk_table **table) {
    if (*table != NULL)
        *table = self->to + ((uintptr_t)*table - (uintptr_t)self->from) / sizeof **table;
}

static void copy_expressions(copier *self, sk_expressions *list);

static void copy_expression(copier *self, const sk_expression **place) {
    sk_expression *expression = copy_bytes(self, *place, sizeof **place);
    *place = expression;
    if (expression == NULL)
        return;
    copy_text(self, &expression->type);
    copy_text(self, &expression->sql);
    copy_text(self, &expression->literal);
    copy_text(self, &expression->name);
    copy_expressions(self, &expression->arguments);
    COPY_LIST(self, expression->parts);
    SK_EACH (part, expression->parts)
        copy_text(self, part);
}

static void copy_expressions(copier *self, sk_expressions *list) {
    COPY_LIST(self, *list);
    SK_EACH (expression, *list)
        copy_expression(self, expression);
}

static void copy_order(copier *self, sk_sort_keys *order) {
    COPY_LIST(self, *order);
    SK_EACH (key, *order)
        copy_expression(self, &key->expression);
}

static void copy_sets(copier *self, sk_number_sets *sets) {
    COPY_LIST(self, *sets);
    SK_EACH (set, *sets)
        COPY_LIST(self, *set);
}

static void copy_grouping(copier *self, sk_node *node) {
    copy_expressions(self, &node->groups);
    copy_sets(self, &node->grouping_sets);
    copy_sets(self, &node->groupings);
    COPY_LIST(self, node->aggregates);
    SK_EACH (aggregate, node->aggregates) {
        copy_text(self, &aggregate->name);
        copy_expressions(self, &aggregate->arguments);
        copy_expression(self, &aggregate->filter);
        copy_order(self, &aggregate->order);
    }
}

static void copy_node(copier *self, sk_node **place) {
    sk_node *node = COPY(self, *place);
    COPY_LIST(self, node->children);
    SK_EACH (child, node->children)
        copy_node(self, child);
    COPY_LIST(self, node->outputs);
    SK_EACH (output, node->outputs)
        copy_text(self, &output->type);
    copy_table(self, &node->table);
    if (node->cte != NULL)
        node->cte = self->plan->ctes.items[node->cte->id];
    COPY_LIST(self, node->source_columns);
    copy_text(self, &node->text);
    copy_expressions(self, &node->expressions);
    copy_order(self, &node->order);
    copy_grouping(self, node);
    COPY_LIST(self, node->conditions);
    SK_EACH (condition, node->conditions) {
        copy_expression(self, &condition->left);
        copy_text(self, &condition->operation);
        copy_expression(self, &condition->right);
    }
    copy_expression(self, &node->predicate);
}

/* A CTE comes after those that it reads, so their copies exist by the time that its readers need them. */
static void copy_plan(copier *self, sk_logical **place) {
    self->plan = COPY(self, *place);
    if (self->plan == NULL)
        return;
    COPY_LIST(self, self->plan->ctes);
    SK_EACH (cte, self->plan->ctes) {
        COPY(self, *cte);
        copy_text(self, &(*cte)->name);
        copy_node(self, &(*cte)->producer);
    }
    copy_node(self, &self->plan->root);
}

sk_statement *sk_statement_copy(sk_arena *arena, const sk_statement *statement, const sk_table *from,
                                const sk_table *to, size_t *size) {
    copier self = {.arena = arena, .from = from, .to = to};
    sk_statement *copy = copy_bytes(&self, statement, sizeof *statement);
    copy_text(&self, &copy->sql);
    copy_text(&self, &copy->unsupported);
    COPY_LIST(&self, copy->fields);
    SK_EACH (field, copy->fields)
        copy_text(&self, &field->name);
    COPY_LIST(&self, copy->columns);
    SK_EACH (column, copy->columns) {
        copy_text(&self, &column->name);
        copy_text(&self, &column->type);
    }
    COPY_LIST(&self, copy->definitions);
    SK_EACH (definition, copy->definitions)
        copy_text(&self, definition);
    COPY_LIST(&self, copy->tables);
    SK_EACH (table, copy->tables)
        copy_table(&self, table);
    copy_text(&self, &copy->pivot_query);
    copy_plan(&self, &copy->plan);
    copy_plan(&self, &copy->gathered);
    *size += self.size;
    return copy;
}
