#include "coordinator/scheduler/admission.h"

#include "skein/units.h"

#include <event2/event.h>

enum {
    LEAST_COST_ROWS = 100000,
    READMISSION_MICROSECONDS = 100000,
};

void sk_admission_join_queue(sk_query *query) {
    sk_logged_statement *logged = query->request.logged;
    query->group = sk_group_load_of(&query->scheduler->groups,
                                    logged ? logged->sender.resource_group : SK_DEFAULT_RESOURCE_GROUP);
    query->group->queued++;
    query->is_queued = true;
    if (logged)
        logged->queued++;
}

void sk_admission_leave_queue(sk_query *query) {
    sk_logged_statement *logged = query->request.logged;
    if (!query->is_queued)
        return;
    query->is_queued = false;
    query->group->queued--;
    if (logged) {
        logged->queued--;
        logged->queued_microseconds += sk_monotonic_microseconds() - query->record->began;
    }
}

/* The query that has waited longest for its size and its group's weight: small ones overtake large ones, and
 * no one waits for ever. */
static sk_query *most_deserving(const sk_scheduler *scheduler) {
    uint64_t now = sk_monotonic_microseconds();
    sk_query *best = NULL, *query;
    double best_claim = -1;
    TAILQ_FOREACH (query, &scheduler->queries, siblings) {
        double claim = (double)(now - query->record->began) * (double)query->group->limits.weight /
                       (double)(query->table_rows + LEAST_COST_ROWS);
        if (query->is_queued && query->error.kind == SK_ERROR_NONE && sk_group_may_run(query->group) &&
            claim > best_claim) {
            best = query;
            best_claim = claim;
        }
    }
    return best;
}

sk_query *sk_admission_next(sk_scheduler *scheduler) {
    sk_group_loads_refresh(&scheduler->groups);
    sk_query *query = scheduler->free_places > 0 ? most_deserving(scheduler) : NULL;
    if (query) {
        scheduler->free_places--;
        query->group->running++;
        query->has_place = true;
        return query;
    }
    SK_EACH (group, scheduler->groups.loads)
        if ((*group)->queued > 0)
            evtimer_add(scheduler->readmission, &(struct timeval){.tv_usec = READMISSION_MICROSECONDS});
    return NULL;
}

/* Only a statement's first query is turned away, so that one which is under way, such as COPY, can finish. */
bool sk_admission_may_wait(sk_query *query, sk_error *error) {
    const sk_logged_statement *logged = query->request.logged;
    if (!logged || logged->queries > 1 || sk_group_check_queue(query->group, error))
        return true;
    sk_admission_leave_queue(query);
    return false;
}

bool sk_admission_free_place(sk_query *query) {
    if (!query->has_place)
        return false;
    query->has_place = false;
    query->scheduler->free_places++;
    query->group->running--;
    return true;
}
