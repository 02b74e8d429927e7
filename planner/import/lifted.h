/*
 * Literals that the binder lifted out of a statement's text. The parameter $skein_N stands where the Nth lift
 * was, so DuckDB gives it a type but can draw no conclusion from its values.
 */
#ifndef SKEIN_PLANNER_IMPORT_LIFTED_H
#define SKEIN_PLANNER_IMPORT_LIFTED_H

#include "planner/logical/node.h"

#define SK_LIFT_PARAMETER "$skein_"

typedef enum {
    SK_LITERAL_NULL = 0,
    SK_LITERAL_INTEGER = 1,
    SK_LITERAL_DECIMAL = 2,
    SK_LITERAL_STRING = 4,
    SK_LITERAL_DATE = 8,
    SK_LITERAL_BOOLEAN = 16,
} sk_literal_kind;

typedef struct {
    sk_literal_kind kind;
    const char *text; /* with no control character; NULL for NULL */
    int64_t integer;
} sk_literal_value;

typedef struct {
    enum {
        SK_LIFT_OPERAND, /* of a comparison; the parameter is in its place */
        SK_LIFT_LIST,    /* of IN; the parameter is the last of a few samples */
        SK_LIFT_ROWS,    /* of VALUES; the parameter is in the last of a few sample rows */
    } kind;
    size_t width;
    SK_LIST(sk_literal_value) cells; /* row by row */
} sk_lift;
typedef SK_LIST(sk_lift) sk_lifts;

/*
 * A plan keeps a placeholder for each operand, so it serves any statement that differs only in those. This
 * puts the values in. It fails if one would not mean what it did as a literal, and the plan is then spoilt.
 */
bool sk_fill_operands(sk_arena *arena, sk_logical *plan, sk_lifts lifts) SK_CHECKED;

#endif
