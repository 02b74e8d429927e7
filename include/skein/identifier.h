/* Names of tables and columns, which DuckDB compares ignoring ASCII case. */
#ifndef SKEIN_IDENTIFIER_H
#define SKEIN_IDENTIFIER_H

#include "skein/arena.h"

#include <jansson.h>

/* The name with its ASCII letters in lower case. */
const char *sk_fold_name(sk_arena *arena, const char *name);
/* The first of stem, stem_1, stem_2, ... that is not in `taken`, an object of folded names. It is added
 * there. */
const char *sk_unique_name(sk_arena *arena, json_t *taken, const char *stem);

#endif
