/*
 * A say in what DuckDB allocates. Its memory_limit covers only its buffer pool: not a median's values, a list
 * that grows, or anything made while planning. Nor does it look for an interrupt inside a function call.
 */
#ifndef SKEIN_ALLOCATION_GUARD_H
#define SKEIN_ALLOCATION_GUARD_H

#include <stdbool.h>
#include <stddef.h>

/*
 * `allows` is asked each time that DuckDB has wanted another megabyte on the thread, with the size of the
 * allocation at hand. If it refuses, DuckDB's statement fails as if the system were out of memory.
 */
typedef struct {
    bool (*allows)(void *context, size_t size);
    void *context;
} sk_allocation_guard;

/* For the calling thread; NULL for none. */
void sk_guard_allocations(const sk_allocation_guard *guard);
/* Gives the free pages of DuckDB's allocator, and of malloc, back to the system. */
void sk_release_free_pages(void);

#endif
