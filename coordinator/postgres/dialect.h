/*
 * Turns a client's query into SQL that means the same to the engine. In the postgres dialect the query has
 * PostgreSQL's meaning. In the duckdb dialect only what the engine would refuse, or would answer about itself
 * rather than about Skein, is rewritten, and any other query stays exactly as it is. docs/dialects.md has the
 * whole story.
 */
#ifndef SKEIN_POSTGRES_DIALECT_H
#define SKEIN_POSTGRES_DIALECT_H

#include "coordinator/postgres/syntax/rewriter.h"

typedef struct {
    const char *sql;
    sk_tokens tokens;  /* of the query, with its respellings */
    sk_numbers places; /* see sk_printer; empty if the tree was not printed */
    /* If it was remembered, its positions have to be worked out from these. */
    const char *original;
    const sk_dialect_context *context;
    sk_arena *arena;
} sk_rewritten;

/* Blocks. Parameters ($1) may remain. A query that does not parse is left for the binder to refuse. */
bool sk_dialect_rewrite(sk_arena *arena, const sk_dialect_context *context, const char *sql,
                        sk_rewritten *result, sk_error *error) SK_CHECKED;
/* The same with other rules, which end with NULL. Its result is not remembered. */
bool sk_dialect_apply(sk_arena *arena, const sk_dialect_context *context, const sk_dialect_rule *const *rules,
                      const char *sql, sk_rewritten *result, sk_error *error) SK_CHECKED;
/* Turns a 1-based byte position in the result into one in the query, or into 0. May block. */
uint32_t sk_rewritten_position(const sk_rewritten *rewritten, uint32_t position);

#endif
