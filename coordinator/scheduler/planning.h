/* Makes a query's first plan, off the loop unless it is trivial. */
#ifndef SKEIN_COORDINATOR_PLANNING_H
#define SKEIN_COORDINATOR_PLANNING_H

#include "coordinator/scheduler/parts.h"
#include "coordinator/scheduler/request.h"
#include "coordinator/scheduler/run/run.h"

/* A plan with all that it points into. All zeroes is nothing. */
typedef struct {
    sk_bound bound;
    const sk_cluster *cluster; /* the snapshot, with any workers that the plan avoids made unusable */
    sk_plan *plan;
    sk_run *run; /* NULL until it has begun */
} sk_planned;

void sk_planned_free(sk_planned *planned);

/* A deep copy. */
sk_query_request sk_query_request_copy(sk_arena *arena, const sk_query_request *request);

typedef struct sk_planning sk_planning;

/* Takes over `planned`, which has no plan if there is an error. The planning is gone by then. */
typedef void (*sk_planning_done)(void *context, sk_planned planned, const sk_error *error);

/*
 * Takes over `bound`. If that is nothing, or the catalog has changed since, `sql` is bound again first. The
 * plan leaves out the `avoided` workers if others hold their data. `done` is called later, on the loop.
 */
sk_planning *sk_planning_start(const sk_scheduler_parts *parts, sk_bound bound, const char *sql,
                               const sk_query_request *request, uint64_t run, sk_texts avoided,
                               sk_planning_done done, void *context);
/* `done` will not be called. */
void sk_planning_abandon(sk_planning *planning);

#endif
