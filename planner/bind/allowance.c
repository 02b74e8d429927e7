#include "planner/bind/allowance.h"

#include "skein/machine.h"

#include <string.h>

enum {
    MEGABYTE = 1 << 20,
    LARGEST_ALLOCATION = 48 * MEGABYTE,
    MOST_GROWTH = 512 * MEGABYTE,
};

/* The process also grows for other threads, so only a binding that has itself asked for as much is stopped.
 */
static sk_allocation_verdict judge(void *context, size_t size) {
    sk_allowance *allowance = context;
    if (size > LARGEST_ALLOCATION)
        return SK_ALLOCATION_REFUSED;
    if (allowance->asked == 0)
        allowance->first_resident = sk_process_resident_bytes();
    allowance->asked += SK_MAX(size, MEGABYTE);
    bool exceeded = allowance->asked > MOST_GROWTH &&
                    sk_process_resident_bytes() + size > allowance->first_resident + MOST_GROWTH;
    if (!exceeded && !allowance->cancelled)
        return SK_ALLOCATION_ALLOWED;
    return allowance->preparing ? SK_ALLOCATION_ABANDONED : SK_ALLOCATION_REFUSED;
}

void sk_allowance_begin(sk_allowance *allowance) {
    *allowance = (sk_allowance){.guard = {judge, allowance}};
    sk_guard_allocations(&allowance->guard);
}

void sk_allowance_end(sk_allowance *allowance) {
    sk_guard_allocations(NULL);
    if (allowance->asked > MOST_GROWTH / 4)
        sk_release_free_pages();
}

bool sk_allowance_prepare(sk_allowance *allowance, duckdb_connection connection, const char *sql,
                          duckdb_prepared_statement *prepared, sk_error *error) {
    *prepared = NULL;
    allowance->preparing = true;
    bool bound = duckdb_prepare(connection, sql, prepared) == DuckDBSuccess;
    allowance->preparing = false;
    if (bound)
        return true;
    sk_fail_engine(error, duckdb_prepare_error(*prepared));
    if (*prepared != NULL && strcmp(error->sqlstate, "53200") != 0)
        return false;
    sk_fail(error, "53200", "planning the statement needs more than %d MB of memory, or %d MB for one value",
            MOST_GROWTH / MEGABYTE, LARGEST_ALLOCATION / MEGABYTE);
    return sk_hint(error,
                   "Make long series with FROM range(...), and name repeated expressions in a subquery.");
}
