/* Decides, from how fast blocks arrive over a link, whether to ask for them compressed. Times are
 * microseconds. */
#ifndef SKEIN_WORKER_EXCHANGE_GAUGE_H
#define SKEIN_WORKER_EXCHANGE_GAUGE_H

#include "skein/arena.h"

typedef struct {
    bool loopback;
    uint64_t waiting_since;
    uint64_t bytes;
    uint64_t microseconds;
    uint64_t slow_until;
} sk_gauge;

sk_gauge sk_gauge_for(const char *address);
/* The time until now was not spent waiting for the link. */
void sk_gauge_resume(sk_gauge *gauge, uint64_t now);
/* Only plain blocks say how fast the link is, so a verdict lapses and is then tested again. */
void sk_gauge_add(sk_gauge *gauge, size_t plain_bytes, uint64_t now);
bool sk_gauge_is_slow(const sk_gauge *gauge, uint64_t now);

#endif
