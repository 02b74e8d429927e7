/*
 * A say in what DuckDB allocates. Its memory_limit covers only its buffer pool: not a median's values, a list
 * that grows, or anything made while planning. Nor does it look for an interrupt inside a function call.
 */
#ifndef SKEIN_ALLOCATION_GUARD_H
#define SKEIN_ALLOCATION_GUARD_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    SK_ALLOCATION_ALLOWED,
    /* As if the system were out of memory. DuckDB's binder takes that for any other error, and goes on. */
    SK_ALLOCATION_REFUSED,
    /* Ends the call, with no message. Only for duckdb_prepare and duckdb_execute_prepared, which catch it. */
    SK_ALLOCATION_ABANDONED,
} sk_allocation_verdict;

/* It is asked each time that DuckDB has wanted another megabyte on the thread, with the size at hand. */
typedef struct {
    sk_allocation_verdict (*judge)(void *context, size_t size);
    void *context;
} sk_allocation_guard;

/* For the calling thread; NULL for none. */
void sk_guard_allocations(const sk_allocation_guard *guard);
/* Gives the free pages of DuckDB's allocator, and of malloc, back to the system. */
void sk_release_free_pages(void);

/* Has both allocators hold on to freed pages until that is called, or for some seconds. A worker's buffers
 * come and go with every task, and a fresh page costs more than filling it. */
void sk_keep_free_pages(void);

#endif
