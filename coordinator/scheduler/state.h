/* The scheduler and its queries, as scheduler.c (all queries together) and query.c (the life of one) share
 * them. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_STATE_H
#define SKEIN_COORDINATOR_SCHEDULER_STATE_H

#include "coordinator/scheduler/groups.h"
#include "coordinator/scheduler/host.h"

struct sk_scheduler {
    sk_scheduler_parts parts;
    sk_peers peers;
    sk_history *history;
    TAILQ_HEAD(, sk_query) queries; /* oldest first */
    uint64_t last_id;               /* of queries and of runs alike; a query's first run has the query's id */
    sk_group_loads groups;
    struct event *readmission; /* while queries are queued, since their group's limit may be raised */
    uint32_t free_places;
    uint32_t running; /* queries that have a host */
    sk_error stopped; /* what every query is told, once it is set */
};

struct sk_query {
    sk_scheduler *scheduler;
    TAILQ_ENTRY(sk_query) siblings;
    sk_arena *arena;
    sk_record *record;
    const char *sql;
    sk_columns columns; /* as the client has been told, unless the statement is dynamic */
    sk_query_request request;
    sk_query_handlers handlers;
    void *context;

    const sk_cluster *first_snapshot; /* which a restart renews */
    sk_counts tables;                 /* their ids, to look at again if a file has changed */
    uint64_t table_rows;              /* stands for its cost while it is queued */
    sk_group_load *group;
    bool is_queued; /* and counted so by that */
    bool has_place; /* among the --max-queries, and its group's max_running */
    struct event *wake;
    struct event *stalled;

    /* At most one of these is set, and says what the query is doing; with none, it has a plan or an error. */
    sk_bound queued;
    struct sk_refresh *refresh;
    sk_planning *planning;
    sk_host *host;

    uint64_t run_id;
    unsigned restarts;
    sk_texts unreachable; /* workers that earlier runs could not read from */
    sk_texts avoided;     /* by this run: those, and the slow ones */
    sk_error error;
};

/* Starts the queued queries for which there is a place. */
void sk_scheduler_admit(sk_scheduler *scheduler);
/* Has the query look at its state again, later in this turn of the loop. */
void sk_query_wake(sk_query *query);

#endif
