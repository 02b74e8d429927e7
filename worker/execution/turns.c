#include "worker/execution/turns.h"

enum {
    /* How far behind the others a query may start or resume: this much of its work goes before theirs. */
    HEAD_START_MICROSECONDS = 50000,
    /* A job that has run for this long may not end soon, so new ones are not held back to wait it out. */
    LONG_MICROSECONDS = 2000000,
};

/* Which jobs may take their first step. */
typedef struct {
    bool ordinary;
    bool alone;
} admission;

/* A stalled job does not count as company: its client may never read again. */
static admission admit(const sk_turns *turns) {
    bool company = false;
    bool long_company = false;
    bool awaited = false;
    const sk_job *job;
    TAILQ_FOREACH (job, &turns->jobs, siblings) {
        bool active = job->started && job->waits_for != SK_STEP_STALLED;
        if (active && job->alone)
            return (admission){false, false};
        company |= active;
        long_company |= active && job->microseconds > LONG_MICROSECONDS;
        awaited |= job->alone && !job->started;
    }
    return (admission){.ordinary = !awaited || long_company, .alone = !company};
}

uint64_t sk_turns_rank(const sk_time_share *share, const sk_time_share *previous) {
    return share->microseconds + (share == previous ? 0 : SK_SLICE_MICROSECONDS);
}

void sk_turns_make_ready(const sk_turns *turns, sk_job *job) {
    job->waits_for = SK_STEP_AGAIN;
    if (job->share->microseconds + HEAD_START_MICROSECONDS < turns->clock)
        job->share->microseconds = turns->clock - HEAD_START_MICROSECONDS;
}

sk_job *sk_turns_choose(const sk_turns *turns, const sk_time_share *previous) {
    sk_job *best = NULL;
    uint64_t least = UINT64_MAX;
    admission admitted = admit(turns);
    sk_job *job;
    TAILQ_FOREACH (job, &turns->jobs, siblings) {
        uint64_t rank = sk_turns_rank(job->share, previous);
        bool allowed = job->started || job->woken || (job->alone ? admitted.alone : admitted.ordinary);
        if (allowed && !job->running && job->waits_for == SK_STEP_AGAIN && rank < least) {
            best = job;
            least = rank;
        }
    }
    return best;
}

void sk_turns_begin_step(sk_turns *turns, sk_job *job) {
    sk_job *other;
    TAILQ_FOREACH (other, &turns->jobs, siblings) {
        if (!job->started && other->started)
            other->crowded = job->crowded = true;
    }
    job->started = job->running = true;
    job->woken = false;
}

void sk_turns_charge(sk_turns *turns, sk_time_share *share, uint64_t microseconds) {
    share->microseconds += microseconds;
    turns->clock = SK_MAX(turns->clock, share->microseconds);
}
