/*
 * The memory that one use of the binder may take, and its cancellation. DuckDB evaluates constant expressions
 * while it plans, with no limit and no look at interrupts. One whose memory is refused is left to the
 * workers.
 */
#ifndef SKEIN_PLANNER_BIND_ALLOWANCE_H
#define SKEIN_PLANNER_BIND_ALLOWANCE_H

#include "skein/allocation_guard.h"
#include "skein/duckdb.h"
#include "skein/error.h"

#include <stdatomic.h>

typedef struct {
    sk_allocation_guard guard;
    atomic_bool cancelled;
    bool preparing;
    uint64_t asked;          /* about how many bytes DuckDB has wanted, freed or not */
    uint64_t first_resident; /* of the process, once it had wanted any */
} sk_allowance;

/* It covers the calling thread until it ends. */
void sk_allowance_begin(sk_allowance *allowance);
void sk_allowance_end(sk_allowance *allowance);
/* As duckdb_prepare, but it stops soon after a cancellation or the last of the memory, with SQLSTATE 53200.
 */
bool sk_allowance_prepare(sk_allowance *allowance, duckdb_connection connection, const char *sql,
                          duckdb_prepared_statement *prepared, sk_error *error) SK_CHECKED;

#endif
