/* The type that holds the values of two others. Types are text, as DuckDB prints them. */
#ifndef SKEIN_COORDINATOR_CATALOG_TYPES_H
#define SKEIN_COORDINATOR_CATALOG_TYPES_H

#include "skein/arena.h"

/* NULL if the two conflict. */
const char *sk_widen_types(sk_arena *arena, const char *a, const char *b);
bool sk_is_integer_type(const char *type);
bool sk_is_nested_type(const char *type);
/* Whether some struct in it has no names for its fields, as (1, 2) has none. */
bool sk_has_unnamed_struct(const char *type);

#endif
