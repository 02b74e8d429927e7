#include "worker/execution/ceiling.h"

#include "skein/machine.h"

enum {
    /* The program itself takes about 60 MB, which is too much of a very small budget. */
    LEAST_ALLOWANCE = 128 << 20,
    /* Pages count only once they are written, which may be well after they were asked for. */
    MARGIN_PERCENT = 15,
};

static bool fits(const sk_ceiling *ceiling, size_t size) {
    return size < ceiling->bytes && sk_process_resident_bytes() < ceiling->bytes - size;
}

static sk_allocation_verdict judge(void *context, size_t size) {
    const sk_ceiling *ceiling = context;
    if (fits(ceiling, size))
        return SK_ALLOCATION_ALLOWED;
    sk_budget_recall(ceiling->budget);
    sk_budget_trim(ceiling->budget);
    sk_release_free_pages();
    return fits(ceiling, size) ? SK_ALLOCATION_ALLOWED : SK_ALLOCATION_REFUSED;
}

void sk_ceiling_set(sk_ceiling *ceiling, uint64_t memory, sk_budget *budget) {
    uint64_t allowance = SK_MAX(memory / 2, LEAST_ALLOWANCE);
    *ceiling = (sk_ceiling){{judge, ceiling}, memory + allowance / 100 * (100 - MARGIN_PERCENT), budget};
}
