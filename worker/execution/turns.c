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

void sk_turns_init(sk_turns *turns, unsigned cores) {
    *turns = (sk_turns){.own_group.weight = 1, .cores = cores};
    TAILQ_INIT(&turns->jobs);
}

sk_rank sk_turns_rank(const sk_time_share *share, const sk_time_share *previous) {
    sk_share_group *group = share->group;
    bool had_core = previous != NULL && previous->group == group;
    return (sk_rank){group, group->time - (had_core ? (double)SK_SLICE_MICROSECONDS / group->weight : 0),
                     share->microseconds + (share == previous ? 0 : SK_SLICE_MICROSECONDS)};
}

bool sk_rank_precedes(sk_rank a, sk_rank b) {
    return a.group == b.group ? a.time < b.time : a.group_time < b.group_time;
}

/* A stalled job's group comes last. What that job has left in DuckDB's queue still gets help. */
sk_rank sk_turns_first_group(const sk_turns *turns, const sk_time_share *previous, bool *there_are_others) {
    sk_rank first = {0};
    *there_are_others = false;
    const sk_job *job;
    TAILQ_FOREACH (job, &turns->jobs, siblings) {
        if (job->waits_for == SK_STEP_STALLED)
            continue;
        sk_rank rank = sk_turns_rank(job->share, previous);
        *there_are_others |= first.group != NULL && first.group != rank.group;
        if (first.group == NULL || rank.group_time < first.group_time)
            first = rank;
    }
    if (first.group == NULL && !TAILQ_EMPTY(&turns->jobs))
        first = sk_turns_rank(TAILQ_FIRST(&turns->jobs)->share, previous);
    first.time = UINT64_MAX;
    return first;
}

void sk_turns_make_ready(sk_turns *turns, sk_job *job) {
    sk_time_share *share = job->share;
    job->waits_for = SK_STEP_AGAIN;
    if (share->group == NULL)
        share->group = &turns->own_group;
    share->group->time = SK_MAX(share->group->time, turns->least_time);
    if (share->microseconds + HEAD_START_MICROSECONDS < share->group->clock)
        share->microseconds = share->group->clock - HEAD_START_MICROSECONDS;
}

sk_job *sk_turns_choose(const sk_turns *turns, const sk_time_share *previous) {
    sk_job *best = NULL;
    sk_rank least = {0};
    admission admitted = admit(turns);
    sk_job *job;
    TAILQ_FOREACH (job, &turns->jobs, siblings) {
        sk_rank rank = sk_turns_rank(job->share, previous);
        bool allowed = job->started || job->woken || (job->alone ? admitted.alone : admitted.ordinary);
        if (allowed && !job->running && job->waits_for == SK_STEP_AGAIN &&
            (best == NULL || sk_rank_precedes(rank, least))) {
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

/* A group that has used cores which nobody else wanted owes no more than a head start on each. */
void sk_turns_charge(sk_turns *turns, sk_time_share *share, uint64_t microseconds) {
    sk_share_group *group = share->group;
    double weight = group->weight;
    share->microseconds += microseconds;
    group->clock = SK_MAX(group->clock, share->microseconds);
    group->time = SK_MAX(group->time, turns->least_time) + (double)microseconds / weight;
    turns->least_time =
        SK_MAX(turns->least_time, group->time - turns->cores * (HEAD_START_MICROSECONDS / weight));
}
