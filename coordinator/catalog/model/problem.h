/* Why a table cannot be queried, in words that name the file, the worker and the remedy. */
#ifndef SKEIN_CATALOG_MODEL_PROBLEM_H
#define SKEIN_CATALOG_MODEL_PROBLEM_H

#include "coordinator/catalog/model/state.h"

/* NULL if it can. */
const char *sk_version_problem(sk_arena *arena, const sk_table_version *version,
                               const sk_catalog_state *state);
/* NULL, or why no table that workers hold can be known to be whole. */
const char *sk_workers_problem(sk_arena *arena, sk_map workers);

#endif
