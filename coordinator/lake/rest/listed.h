/*
 * How the catalog's state holds what a REST catalog has. Each namespace is a schema, with dots between its
 * levels. Each table has one file, whose detail is its `namespace` and `name` there.
 */
#ifndef SKEIN_COORDINATOR_LAKE_REST_LISTED_H
#define SKEIN_COORDINATOR_LAKE_REST_LISTED_H

#include "coordinator/catalog/model/state.h"
#include "coordinator/lake/rest/tables.h"

/* NULL if the state does not have it. */
const sk_table_version *sk_rest_listed_table(sk_arena *arena, const sk_catalog_state *state,
                                             sk_rest_name name);
/* The namespace that a schema stands for, or NULL. */
const char *sk_rest_namespace(const sk_catalog_state *state, const char *schema);
/* Reads a table's name from that detail. Fails if another has the same apart from case. */
bool sk_rest_name_read(sk_arena *arena, const json_t *detail, sk_rest_name *name, sk_error *error) SK_CHECKED;
/* The same for a name in SQL: as the catalog spells it, if it is known, and otherwise as it is given. */
bool sk_rest_resolve(sk_arena *arena, const sk_catalog_state *state, const char *schema, const char *table,
                     sk_rest_name *name, sk_error *error) SK_CHECKED;
/* Makes the state agree with a listing. `parts` has, for each table, its description or NULL to keep the old
 * one. */
void sk_rest_apply(sk_catalog_state *state, const sk_rest_listing *listing, json_t *const *parts);

#endif
