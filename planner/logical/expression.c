#include "planner/logical/expression.h"

#include <string.h>

const sk_expression *sk_column_reference(sk_arena *arena, sk_column_id column, const char *type) {
    sk_expression *made = SK_NEW(arena, sk_expression);
    *made = (sk_expression){.kind = SK_EXPRESSION_COLUMN, .type = type, .column = column};
    return made;
}

const sk_expression *sk_constant(sk_arena *arena, const char *type, const char *sql, const char *literal) {
    sk_expression *made = SK_NEW(arena, sk_expression);
    *made = (sk_expression){.kind = SK_EXPRESSION_CONSTANT, .type = type, .sql = sql, .literal = literal};
    return made;
}

static sk_expression *start_call(sk_arena *arena, const char *name, const char *type) {
    sk_expression *call = SK_NEW(arena, sk_expression);
    *call = (sk_expression){.kind = SK_EXPRESSION_CALL, .type = type, .name = name};
    return call;
}

static void add_argument(sk_arena *arena, sk_expression *call, const char *before,
                         const sk_expression *argument) {
    SK_PUSH(arena, call->parts, before);
    SK_PUSH(arena, call->arguments, argument);
    call->is_volatile |= argument->is_volatile;
}

const sk_expression *sk_call(sk_arena *arena, const char *name, const char *type, const char *pattern, ...) {
    sk_expression *call = start_call(arena, name, type);
    va_list arguments;
    va_start(arguments, pattern);
    for (const sk_expression *argument; (argument = va_arg(arguments, const sk_expression *)) != NULL;) {
        size_t length = strcspn(pattern, "?");
        add_argument(arena, call, sk_arena_text_n(arena, pattern, length), argument);
        pattern += length + 1;
    }
    va_end(arguments);
    SK_PUSH(arena, call->parts, sk_arena_text(arena, pattern));
    return call;
}

const sk_expression *sk_cast(sk_arena *arena, const sk_expression *expression, const char *type) {
    if (strcmp(expression->type, type) == 0)
        return expression;
    /* Not through a pattern: the labels of an ENUM may hold a question mark. */
    sk_expression *call = start_call(arena, "cast", type);
    add_argument(arena, call, "CAST(", expression);
    SK_PUSH(arena, call->parts, sk_arena_format(arena, " AS %s)", type));
    return call;
}

const sk_expression *sk_compare(sk_arena *arena, const sk_expression *left, const char *operation,
                                const sk_expression *right) {
    return sk_call(arena, operation, "BOOLEAN", sk_arena_format(arena, "(? %s ?)", operation), left, right,
                   NULL);
}

const char *sk_comparison_mirror(const char *operation) {
    static const char *const pairs[] = {"<", ">", "<=", ">="};
    for (size_t i = 0; i < SK_COUNT(pairs); i++)
        if (strcmp(pairs[i], operation) == 0)
            return pairs[i ^ 1U];
    return operation;
}

bool sk_is_call(const sk_expression *expression, const char *name) {
    return expression->kind == SK_EXPRESSION_CALL && strcmp(expression->name, name) == 0;
}

bool sk_expression_equal(const sk_expression *left, const sk_expression *right) {
    if (left == NULL || right == NULL)
        return left == right;
    if (left->kind != right->kind || left->is_volatile || right->is_volatile)
        return false;
    if (left->kind == SK_EXPRESSION_COLUMN)
        return left->column == right->column;
    if (strcmp(left->type, right->type) != 0)
        return false;
    if (left->kind == SK_EXPRESSION_CONSTANT)
        return strcmp(left->sql, right->sql) == 0;
    if (left->arguments.count != right->arguments.count)
        return false;
    for (size_t i = 0; i < left->parts.count; i++)
        if (strcmp(left->parts.items[i], right->parts.items[i]) != 0)
            return false;
    for (size_t i = 0; i < left->arguments.count; i++)
        if (!sk_expression_equal(left->arguments.items[i], right->arguments.items[i]))
            return false;
    return true;
}

void sk_expression_columns(sk_arena *arena, const sk_expression *expression, sk_numbers *columns) {
    if (expression == NULL)
        return;
    if (expression->kind == SK_EXPRESSION_COLUMN)
        sk_numbers_add(arena, columns, expression->column);
    SK_EACH (argument, expression->arguments)
        sk_expression_columns(arena, *argument, columns);
}

const sk_expression *sk_expression_replace(sk_arena *arena, const sk_expression *expression,
                                           sk_column_replacer replace, void *context) {
    if (expression == NULL)
        return NULL;
    if (expression->kind == SK_EXPRESSION_COLUMN) {
        const sk_expression *replacement = replace(context, expression);
        return replacement == NULL ? expression : replacement;
    }
    sk_expression *copy = NULL;
    for (size_t i = 0; i < expression->arguments.count; i++) {
        const sk_expression *argument =
            sk_expression_replace(arena, expression->arguments.items[i], replace, context);
        if (argument == expression->arguments.items[i])
            continue;
        if (copy == NULL) {
            copy = sk_arena_copy(arena, expression, sizeof *copy);
            copy->arguments = SK_CLONE(arena, expression->arguments);
        }
        copy->arguments.items[i] = argument;
        copy->is_volatile |= argument->is_volatile;
    }
    return copy == NULL ? expression : copy;
}

void sk_expression_sql(const sk_expression *expression, sk_buffer *sql) {
    switch (expression->kind) {
    case SK_EXPRESSION_COLUMN:
        sk_buffer_format(sql, "k%u", expression->column);
        break;
    case SK_EXPRESSION_CONSTANT:
        sk_buffer_add_text(sql, expression->sql);
        break;
    case SK_EXPRESSION_CALL:
        for (size_t i = 0; i < expression->parts.count; i++) {
            sk_buffer_add_text(sql, expression->parts.items[i]);
            if (i < expression->arguments.count)
                sk_expression_sql(expression->arguments.items[i], sql);
        }
        break;
    }
}

bool sk_word_among(const char *word, const char *words) {
    size_t length = strlen(word);
    if (length == 0 || memchr(word, ' ', length) != NULL)
        return false;
    for (const char *found = words; (found = strstr(found, word)) != NULL; found += length)
        if ((found == words || found[-1] == ' ') && (found[length] == ' ' || found[length] == '\0'))
            return true;
    return false;
}
