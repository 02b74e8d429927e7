/* The types of a statement's parameters and columns, before it has any values. For Describe. */
#ifndef SKEIN_POSTGRES_INFERENCE_H
#define SKEIN_POSTGRES_INFERENCE_H

#include "coordinator/postgres/dialect.h"

/* A statement as its client knows it. */
typedef struct {
    const char *sql; /* with $n */
    sk_numbers parameter_types;
    sk_numbers result_types;
} sk_described_query;

/*
 * `types` has an OID for each $n, and those that are 0 are filled in. One stays 0 if nothing fits. The fields
 * live in the arena. Blocks.
 */
bool sk_infer_types(const sk_dialect_context *context, sk_arena *arena, const char *sql, sk_numbers types,
                    sk_fields *fields, sk_error *error) SK_CHECKED;

/*
 * A value can change a result's type: NULL || 'a' is an integer to the engine. If that is all that makes the
 * statement differ from its description, this gives it with casts to the described types; otherwise NULL.
 * Blocks.
 */
const char *sk_cast_as_described(const sk_dialect_context *context, sk_arena *arena,
                                 const sk_statement *statement, const sk_described_query *described);

#endif
