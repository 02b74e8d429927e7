/*
 * Makes what PostgreSQL's clients write mean the same to the engine, by replacing tokens. An ordinary query
 * is left alone but for the schema public and the functions that ask about the session. The rest applies only
 * to a statement that names pg_catalog, one of its tables, or information_schema.
 */
#ifndef SKEIN_POSTGRES_DIALECT_H
#define SKEIN_POSTGRES_DIALECT_H

#include "coordinator/session/variables.h"
#include "skein/lexer.h"

typedef struct {
    const char *user;
    const char *database;
    uint32_t process;
    const sk_variables *variables;
} sk_identity;

/* Call it once for a run of tokens. It keeps the replacements that parameters already have. */
void sk_dialect_translate(sk_arena *arena, sk_tokens tokens, const sk_identity *identity);

#endif
