#include "coordinator/scheduler/run/pace.h"

#define SLOW_STRIKES 1.5
#define SUSPECT_STRIKES 0.5
#define KEPT_AFTER_SUCCESS 0.93

enum {
    FIRST_PENALTY = 1000 * 1000,
    LONGEST_PENALTY = 16 * FIRST_PENALTY
};

void sk_pace_overtaken(sk_pace *pace, uint64_t now) {
    if (sk_pace_is_slow(pace, now) || ++pace->strikes < SLOW_STRIKES)
        return;
    bool relapsed = pace->penalty > 0 && now - pace->slow_until < LONGEST_PENALTY;
    pace->penalty = relapsed ? SK_MIN(2 * pace->penalty, (uint64_t)LONGEST_PENALTY) : FIRST_PENALTY;
    pace->slow_until = now + pace->penalty;
    /* It comes back on probation: one more strike is enough. */
    pace->strikes = 1;
}

void sk_pace_kept_up(sk_pace *pace) {
    pace->strikes *= KEPT_AFTER_SUCCESS;
}

bool sk_pace_is_slow(const sk_pace *pace, uint64_t now) {
    return now < pace->slow_until;
}

bool sk_pace_is_suspect(const sk_pace *pace) {
    return pace->strikes > SUSPECT_STRIKES;
}
