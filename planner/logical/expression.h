/*
 * Expressions. The planner needs to see columns, constants, comparisons and connectives; anything else is SQL
 * text with holes for its arguments. Expressions never change once built, so plans share them freely.
 */
#ifndef SKEIN_PLANNER_LOGICAL_EXPRESSION_H
#define SKEIN_PLANNER_LOGICAL_EXPRESSION_H

#include "skein/buffer.h"

/* Names one column throughout a plan. Operators that pass a column through keep its id. */
typedef uint32_t sk_column_id;

typedef enum {
    SK_EXPRESSION_COLUMN,
    SK_EXPRESSION_CONSTANT,
    SK_EXPRESSION_CALL,
} sk_expression_kind;

typedef struct sk_expression sk_expression;
typedef SK_LIST(const sk_expression *) sk_expressions;

/*
 * A call's `name` is DuckDB's name for the function ("~~", "sum", "row_number"), or one of: = <> < <= > >=
 * "is distinct from", "is not distinct from", "and", "or", "not", "is null", "is not null", "in", "not in",
 * "between" (inclusive), "case", "cast", "try_cast", "coalesce".
 */
struct sk_expression {
    sk_expression_kind kind;
    const char *type;    /* as SQL, spelt as DuckDB prints it; the expression's SQL has exactly this type */
    bool is_volatile;    /* this call or one below it */
    sk_column_id column; /* column */
    const char *sql;     /* constant: its SQL */
    const char
        *literal; /* constant: plain text if it is a number, a boolean, a string or a date; otherwise NULL */
    const char *name; /* call */
    sk_expressions arguments;
    sk_texts parts; /* call: the SQL is parts[0], arguments[0], parts[1], ..., and is safe as an operand */
};

const sk_expression *sk_column_reference(sk_arena *arena, sk_column_id column, const char *type);
const sk_expression *sk_constant(sk_arena *arena, const char *type, const char *sql, const char *literal);
/* `pattern` is the planner's own SQL with a ? for each argument; the arguments end with NULL. */
const sk_expression *sk_call(sk_arena *arena, const char *name, const char *type, const char *pattern, ...)
    __attribute__((sentinel));
/* The expression itself, if it has that type already. */
const sk_expression *sk_cast(sk_arena *arena, const sk_expression *expression, const char *type);
/* `left operation right`, as a BOOLEAN. */
const sk_expression *sk_compare(sk_arena *arena, const sk_expression *left, const char *operation,
                                const sk_expression *right);

/* The comparison that says the same with its operands swapped. */
const char *sk_comparison_mirror(const char *operation);

/* Whether a word is among the space-separated `words`. */
bool sk_word_among(const char *word, const char *words);
bool sk_is_call(const sk_expression *expression, const char *name);
bool sk_expression_equal(const sk_expression *left, const sk_expression *right);
/* Adds the columns that it reads to a set. NULL reads none. */
void sk_expression_columns(sk_arena *arena, const sk_expression *expression, sk_numbers *columns);

/* A copy in which each column is what `replace` returns for it; NULL from `replace` keeps the column. */
typedef const sk_expression *(*sk_column_replacer)(void *context, const sk_expression *column);
const sk_expression *sk_expression_replace(sk_arena *arena, const sk_expression *expression,
                                           sk_column_replacer replace, void *context);

/* Appends its SQL, in which column N is written kN. */
void sk_expression_sql(const sk_expression *expression, sk_buffer *sql);

#endif
