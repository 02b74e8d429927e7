/*
 * Whether a worker keeps up. One whose work is overtaken by second copies again and again is passed over for
 * a while, and for longer each time. Times are microseconds on any one clock.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_PACE_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_PACE_H

#include "skein/arena.h"

/* All zeroes is a worker with nothing against it. */
typedef struct {
    double strikes;
    uint64_t slow_until;
    uint64_t penalty;
} sk_pace;

void sk_pace_overtaken(sk_pace *pace, uint64_t now);
void sk_pace_kept_up(sk_pace *pace);
bool sk_pace_is_slow(const sk_pace *pace, uint64_t now);
/* Whether it has been overtaken of late, so that there is less reason to wait for it. */
bool sk_pace_is_suspect(const sk_pace *pace);

#endif
