#include "worker/exchange/gauge.h"

#include <string.h>

enum {
    /* LZ4 packs several hundred bytes a microsecond, so it pays only on a link that carries fewer. */
    SLOW_BYTES_A_MICROSECOND = 250,
    SMALL_BYTES = 128 << 10, /* the time that these take is latency */
    SAMPLE_BYTES = 8 << 20,
    VERDICT_MICROSECONDS = 60 * 1000 * 1000,
};

sk_gauge sk_gauge_for(const char *address) {
    static const char *const LOOPBACK[] = {"127.", "[::1]:", "localhost:"};
    sk_gauge gauge = {0};
    for (size_t i = 0; i < SK_COUNT(LOOPBACK); i++)
        gauge.loopback |= strncmp(address, LOOPBACK[i], strlen(LOOPBACK[i])) == 0;
    return gauge;
}

void sk_gauge_resume(sk_gauge *gauge, uint64_t now) {
    gauge->waiting_since = now;
}

void sk_gauge_add(sk_gauge *gauge, size_t plain_bytes, uint64_t now) {
    if (plain_bytes > SMALL_BYTES) {
        gauge->bytes += plain_bytes;
        gauge->microseconds += now - gauge->waiting_since;
    }
    gauge->waiting_since = now;
    if (gauge->bytes < SAMPLE_BYTES)
        return;
    if (gauge->bytes < gauge->microseconds * SLOW_BYTES_A_MICROSECOND)
        gauge->slow_until = now + VERDICT_MICROSECONDS;
    gauge->bytes = gauge->microseconds = 0;
}

bool sk_gauge_is_slow(const sk_gauge *gauge, uint64_t now) {
    return !gauge->loopback && now < gauge->slow_until;
}
