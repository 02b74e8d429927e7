/* The part of a worker's memory that exchanges and CTEs share, and where they go past it. For any thread. */
#ifndef SKEIN_WORKER_EXCHANGE_BUDGET_H
#define SKEIN_WORKER_EXCHANGE_BUDGET_H

#include "skein/error.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SK_PAGE_SIZE = 2 << 20
};

/* A cache that lives in what is unused. It is told, with no lock held, how much it may still keep. */
typedef struct {
    void (*give_way)(void *context, uint64_t bytes);
    void *context;
} sk_borrower;

typedef struct {
    uint64_t limit;
    sk_borrower borrower; /* set while no other thread uses the budget */
    const char *spill_folder;
    atomic_uint_fast64_t stored_bytes; /* of the blocks in memory */
    atomic_uint_fast64_t spilled_bytes;

    pthread_mutex_t lock;
    uint64_t used;
    void *spare_pages; /* each points to the next; with `used`, they stay within the limit */
    uint64_t spare_bytes;
} sk_budget;

/* The folder's name must outlive the budget. */
sk_budget *sk_budget_create(uint64_t limit, const char *spill_folder);
void sk_budget_destroy(sk_budget *budget);

/* Accounts for heap memory: if it fits, or regardless for what cannot spill. */
bool sk_budget_reserve(sk_budget *budget, uint64_t bytes) SK_CHECKED;
void sk_budget_charge(sk_budget *budget, uint64_t bytes);
void sk_budget_refund(sk_budget *budget, uint64_t bytes);

/* NULL if a page does not fit. Pages are used again, because the kernel is slow to make fresh ones. */
void *sk_budget_take_page(sk_budget *budget);
void sk_budget_return_page(sk_budget *budget, void *page);
uint64_t sk_budget_unused(sk_budget *budget);
/* Gives the spare pages back to the system. */
void sk_budget_trim(sk_budget *budget);
/* Empties the borrower. */
void sk_budget_recall(sk_budget *budget);

#endif
