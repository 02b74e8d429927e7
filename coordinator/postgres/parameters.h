/*
 * Parameters become typed literals in the statement's text. The planner then sees constants, which it can
 * push down and prune by, and nothing after the client port needs to know about parameters.
 */
#ifndef SKEIN_POSTGRES_PARAMETERS_H
#define SKEIN_POSTGRES_PARAMETERS_H

#include "skein/lexer.h"

typedef struct {
    uint32_t type; /* an OID; 0 if neither declared nor inferred */
    bool binary;
    sk_bytes value; /* `data` is NULL for NULL */
} sk_parameter;

/* The greatest $n among the tokens. */
bool sk_parameters_count(sk_tokens tokens, size_t *count, sk_error *error) SK_CHECKED;
/* Replaces each $n with its value, quoted so that no value can be read as SQL. */
bool sk_parameters_substitute(sk_arena *arena, sk_tokens tokens, const sk_parameter *parameters, size_t count,
                              sk_error *error) SK_CHECKED;
/* Counts from 0, and is SIZE_MAX for $0. */
size_t sk_parameter_index(const char *text, const sk_token *token);
/* An expression cast to the engine's counterpart of a type, if it has one. */
const char *sk_parameter_cast(sk_arena *arena, const char *expression, uint32_t oid);

#endif
