/* The types of a statement's parameters and columns, before it has any values. For Describe. */
#ifndef SKEIN_POSTGRES_INFERENCE_H
#define SKEIN_POSTGRES_INFERENCE_H

#include "skein/binder.h"

/*
 * `types` has an OID for each $n, and those that are 0 are filled in. One stays 0 if nothing fits. The fields
 * live in the arena. Blocks.
 */
bool sk_infer_types(sk_binding *binding, sk_arena *arena, const char *sql, sk_numbers types,
                    sk_fields *fields, sk_error *error) SK_CHECKED;

#endif
