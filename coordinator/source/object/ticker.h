/* A thread that does one job again and again, with a pause between that can be cut short. */
#ifndef SKEIN_SOURCE_OBJECT_TICKER_H
#define SKEIN_SOURCE_OBJECT_TICKER_H

#include "skein/loop.h"

typedef struct sk_ticker sk_ticker;

/* `is_due` is false if the ticker was woken. A run that is due returns the microseconds until the next. */
typedef uint64_t (*sk_ticker_job)(void *context, bool is_due);

sk_ticker *sk_ticker_start(sk_loop *loop, uint64_t first_pause, sk_ticker_job job, void *context);
/* From any thread: has the job run once more, beginning after this call. */
void sk_ticker_wake(sk_ticker *ticker);
/* Waits for a run that is under way. Waking it afterwards does nothing. */
void sk_ticker_stop(sk_ticker *ticker);
void sk_ticker_destroy(sk_ticker *ticker);

#endif
