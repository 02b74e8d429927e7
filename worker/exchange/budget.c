#include "worker/exchange/budget.h"

#include <stdlib.h>
#include <sys/mman.h>

sk_budget *sk_budget_create(uint64_t limit, const char *spill_folder) {
    sk_budget *budget = sk_allocate(sizeof *budget);
    budget->limit = limit;
    budget->spill_folder = spill_folder;
    pthread_mutex_init(&budget->lock, NULL);
    return budget;
}

void sk_budget_destroy(sk_budget *budget) {
    if (budget == NULL)
        return;
    sk_budget_trim(budget);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

static void *pop_spare(sk_budget *budget) {
    void **page = budget->spare_pages;
    if (page != NULL) {
        budget->spare_pages = *page;
        budget->spare_bytes -= SK_PAGE_SIZE;
    }
    return page;
}

uint64_t sk_budget_unused(sk_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    uint64_t unused = budget->limit - SK_MIN(budget->used + budget->spare_bytes, budget->limit);
    pthread_mutex_unlock(&budget->lock);
    return unused;
}

static void leave_to_borrower(sk_budget *budget, uint64_t bytes) {
    if (budget->borrower.give_way != NULL)
        budget->borrower.give_way(budget->borrower.context, bytes);
}

static bool add_use(sk_budget *budget, uint64_t bytes, bool regardless) {
    pthread_mutex_lock(&budget->lock);
    bool granted = regardless || budget->used + bytes <= budget->limit;
    budget->used += granted ? bytes : 0;
    while (budget->spare_bytes > 0 && budget->used + budget->spare_bytes > budget->limit)
        munmap(pop_spare(budget), SK_PAGE_SIZE);
    pthread_mutex_unlock(&budget->lock);
    leave_to_borrower(budget, sk_budget_unused(budget));
    return granted;
}

bool sk_budget_reserve(sk_budget *budget, uint64_t bytes) {
    return add_use(budget, bytes, false);
}

void sk_budget_charge(sk_budget *budget, uint64_t bytes) {
    add_use(budget, bytes, true);
}

void sk_budget_refund(sk_budget *budget, uint64_t bytes) {
    pthread_mutex_lock(&budget->lock);
    budget->used -= bytes;
    pthread_mutex_unlock(&budget->lock);
}

/* Aligned, so that the kernel can back it with one huge page and one fault. */
static void *map_page(void) {
    char *area = mmap(NULL, 2 * SK_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)area % SK_PAGE_SIZE;
    if (before > 0)
        munmap(area, before);
    munmap(area + before + SK_PAGE_SIZE, SK_PAGE_SIZE - before);
    madvise(area + before, SK_PAGE_SIZE, MADV_HUGEPAGE);
    return area + before;
}

void *sk_budget_take_page(sk_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    bool fits = budget->used + SK_PAGE_SIZE <= budget->limit;
    void *page = fits ? pop_spare(budget) : NULL;
    budget->used += fits ? SK_PAGE_SIZE : 0;
    pthread_mutex_unlock(&budget->lock);
    leave_to_borrower(budget, sk_budget_unused(budget));
    if (fits && page == NULL && (page = map_page()) == NULL)
        sk_budget_refund(budget, SK_PAGE_SIZE);
    return page;
}

void sk_budget_return_page(sk_budget *budget, void *page) {
    pthread_mutex_lock(&budget->lock);
    *(void **)page = budget->spare_pages;
    budget->spare_pages = page;
    budget->spare_bytes += SK_PAGE_SIZE;
    budget->used -= SK_PAGE_SIZE;
    pthread_mutex_unlock(&budget->lock);
}

void sk_budget_recall(sk_budget *budget) {
    leave_to_borrower(budget, 0);
}

void sk_budget_trim(sk_budget *budget) {
    for (;;) {
        pthread_mutex_lock(&budget->lock);
        void *page = pop_spare(budget);
        pthread_mutex_unlock(&budget->lock);
        if (page == NULL)
            return;
        munmap(page, SK_PAGE_SIZE);
    }
}
