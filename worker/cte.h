/*
 * The CTE manager: where the sinks and the sources of a shared CTE meet, on one worker. It has no sockets,
 * threads or clocks. A missing sink looks just like a late one, so every registration is held against the
 * query's manifest, and one that disagrees fails at once.
 *
 * A sink is all the tasks of one fragment that write here, each of which leaves an output. A source names the
 * outputs that it reads, so one that the scheduler does not count, or that is another home's, is never read.
 */
#ifndef SKEIN_WORKER_CTE_H
#define SKEIN_WORKER_CTE_H

#include "worker/exchange/store.h"

typedef struct sk_cte_manager sk_cte_manager;

/* A sink or a source: one task's part in one CTE. */
typedef struct {
    uint64_t query;
    uint32_t task;
    uint32_t fragment;
    sk_cte_counts counts;
} sk_cte_party;

typedef SK_LIST(sk_store *) sk_stores;

/* The caller's record of a source. It must not move between sk_cte_add_source and sk_cte_end_source. */
typedef struct sk_cte_source {
    sk_cte_party party;
    sk_numbers outputs; /* the ids of the tasks that write them, which have registered before it */
    /*
     * Called once, perhaps from sk_cte_add_source itself, and must not call the manager. It gets its outputs,
     * to retain if it wants them; or else an error.
     */
    void (*ready)(void *context, sk_stores outputs, const sk_error *error);
    void *context;
    bool told; /* the manager's own */
} sk_cte_source;

/* `worker` is for messages, and must outlive the manager. */
sk_cte_manager *sk_cte_manager_create(const char *worker);
void sk_cte_manager_destroy(sk_cte_manager *manager);
/* How many entries have not been freed. */
size_t sk_cte_entries(const sk_cte_manager *manager);

/* Replaces the counts, unless a newer manifest has come. The outputs of a sink that it leaves out are
 * dropped. */
void sk_cte_set_manifest(sk_cte_manager *manager, const sk_manifest *manifest);

bool sk_cte_add_sink(sk_cte_manager *manager, const sk_cte_party *sink, sk_error *error) SK_CHECKED;
/* Retains the output. With NULL the task has failed: it may register again, and so may its sources. */
void sk_cte_end_sink(sk_cte_manager *manager, const sk_cte_party *sink, sk_store *output);
/* Frees a task's output, finished or not, if it has one. The sources that wait for it are told that it is
 * lost. */
void sk_cte_drop_output(sk_cte_manager *manager, uint64_t query, uint32_t task);

bool sk_cte_add_source(sk_cte_manager *manager, sk_cte_source *source, sk_error *error) SK_CHECKED;
/* Whether it read everything, stopped early, failed or never started. */
void sk_cte_end_source(sk_cte_manager *manager, sk_cte_source *source);

/* No more sources will come: those that have not are skipped. The entry is freed when the others have ended.
 */
void sk_cte_release(sk_cte_manager *manager, uint64_t query, uint32_t cte);
/* Frees a query's entries without telling its sources. After sk_cte_end_query the query can never come back.
 */
void sk_cte_drop_query(sk_cte_manager *manager, uint64_t query);
void sk_cte_end_query(sk_cte_manager *manager, uint64_t query);
bool sk_cte_query_has_ended(const sk_cte_manager *manager, uint64_t query);

#endif
