/* The little that the planner knows about SQL types, which it otherwise carries as text. */
#ifndef SKEIN_PLANNER_LOGICAL_TYPES_H
#define SKEIN_PLANNER_LOGICAL_TYPES_H

#include "skein/arena.h"

/* Bytes that a value takes in an exchange; a guess for those of no fixed size. */
double sk_type_width(const char *type);
bool sk_type_is_integer(const char *type);
bool sk_type_is_nested(const char *type);
/* Whether nothing can tell equal values apart, as division does 0.0 and -0.0. */
bool sk_type_equals_exactly(const char *type);
/* The digits after the point of a DECIMAL, or -1 for any other type. */
int sk_type_scale(const char *type);
/* All the digits of a DECIMAL. */
int sk_type_digits(const char *type);

/* The number that stands for the text of an integer, a date or a timestamp in sk_bounds. False for any other
 * value. */
bool sk_ordinal_parse(const char *type, const char *text, int64_t *ordinal);
/* The reverse, as SQL. */
const char *sk_ordinal_sql(sk_arena *arena, const char *type, int64_t ordinal);
/* The reverse, as text; NULL for a year that has not four digits. */
const char *sk_ordinal_text(sk_arena *arena, const char *type, int64_t ordinal);

#endif
