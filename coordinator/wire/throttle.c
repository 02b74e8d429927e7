#include "coordinator/wire/throttle.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    SOURCES = 4096,
    FREE_FAILURES = 3,
    SECOND = 1000000,
    FIRST_DELAY = SECOND / 8,
    MOST_DOUBLINGS = 5,
    LONGEST_WAIT = 20 * SECOND,
    MEMORY = 600 * SECOND,
};

typedef struct {
    uint64_t key;
    uint64_t last_failure;
    uint64_t last_turn;
    uint32_t failures;
} source_record;

struct sk_throttle {
    uint64_t seed;
    size_t count;
    source_record records[SOURCES];
};

sk_throttle *sk_throttle_create(void) {
    sk_throttle *throttle = sk_allocate(sizeof *throttle);
    arc4random_buf(&throttle->seed, sizeof throttle->seed);
    return throttle;
}

static uint64_t key_of(const sk_throttle *throttle, sk_login_source source) {
    return XXH3_64bits_withSeed(source.user, strlen(source.user),
                                XXH3_64bits_withSeed(source.address, strlen(source.address), throttle->seed));
}

static uint32_t failures_of(const source_record *record, uint64_t now) {
    return now - record->last_failure < MEMORY ? record->failures : 0;
}

static source_record *find(sk_throttle *throttle, uint64_t key) {
    for (size_t i = 0; i < throttle->count; i++)
        if (throttle->records[i].key == key)
            return &throttle->records[i];
    return NULL;
}

/* The source with the fewest failures gives way, so that trying other names does not clear one's record. */
static source_record *add(sk_throttle *throttle, uint64_t key, uint64_t now) {
    source_record *record = &throttle->records[throttle->count < SOURCES ? throttle->count++ : 0];
    for (size_t i = 0; i < throttle->count && failures_of(record, now) > 0; i++)
        if (failures_of(&throttle->records[i], now) < failures_of(record, now))
            record = &throttle->records[i];
    *record = (source_record){key};
    return record;
}

bool sk_throttle_take_turn(sk_throttle *throttle, sk_login_source source, uint64_t now,
                           uint64_t *microseconds, sk_error *error) {
    source_record *record = find(throttle, key_of(throttle, source));
    uint32_t failures = record != NULL ? failures_of(record, now) : 0;
    *microseconds = 0;
    if (failures < FREE_FAILURES)
        return true;
    uint64_t turn = SK_MAX(now, record->last_turn) +
                    ((uint64_t)FIRST_DELAY << SK_MIN(failures - FREE_FAILURES, (uint32_t)MOST_DOUBLINGS));
    if (turn - now > LONGEST_WAIT)
        return sk_fail(error, "53300",
                       "too many failed logins for this user from this address: try again later");
    record->last_turn = turn;
    *microseconds = turn - now;
    return true;
}

void sk_throttle_note(sk_throttle *throttle, sk_login_source source, uint64_t now, bool succeeded) {
    uint64_t key = key_of(throttle, source);
    source_record *record = find(throttle, key);
    if (succeeded && record != NULL)
        *record = throttle->records[--throttle->count];
    if (succeeded)
        return;
    record = record != NULL ? record : add(throttle, key, now);
    record->failures = failures_of(record, now) + 1;
    record->last_failure = now;
}
