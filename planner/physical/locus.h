/* Where a node's rows are. Every decision about moving rows reads this one value. */
#ifndef SKEIN_PLANNER_PHYSICAL_LOCUS_H
#define SKEIN_PLANNER_PHYSICAL_LOCUS_H

#include "planner/logical/expression.h"
#include "planner/logical/scheme.h"
#include "planner/logical/workers.h"

typedef struct {
    enum {
        /* All rows, on any one of `workers`. If the node is repeatable, each of them may compute its own
         * copy. */
        SK_WHOLE,
        /* Each row on one of `workers`. */
        SK_SCATTERED,
        /* Likewise, where `scheme` puts its key. */
        SK_PARTITIONED,
    } kind;
    sk_workers workers;
    const sk_scheme *scheme;
    SK_LIST(sk_expressions) keys; /* for each part of the key, the expressions that are known to equal it */
} sk_locus;

sk_locus sk_locus_whole(sk_workers workers);
sk_locus sk_locus_scattered(sk_workers workers);
sk_locus sk_locus_partitioned(sk_arena *arena, sk_workers cluster, const sk_scheme *scheme,
                              sk_expressions keys);
/* The same rows, with nothing known about their keys. */
sk_locus sk_locus_forget_keys(sk_locus locus);

/* If each part of the locus's key is among `candidates`, says which they are: equal candidates are then
 * together. */
bool sk_locus_match(sk_arena *arena, sk_locus locus, sk_expressions candidates, sk_numbers *picked);
/* Whether the locus is partitioned by exactly these keys under this scheme. */
bool sk_locus_is(sk_locus locus, const sk_scheme *scheme, sk_expressions keys);
bool sk_locus_has_key(sk_locus locus, size_t part, const sk_expression *key);
/* Records that `alias` equals `known` in every row. */
sk_locus sk_locus_alias(sk_arena *arena, sk_locus locus, const sk_expression *known,
                        const sk_expression *alias);
/* In terms of other columns. A key that reads a column for which `rename` returns NULL is lost. */
sk_locus sk_locus_rename(sk_arena *arena, sk_locus locus, sk_column_replacer rename, void *context);

#endif
