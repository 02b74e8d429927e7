#include "worker/prefetch.h"

#include <stdlib.h>
#include <string.h>

typedef struct sk_prefetch {
    LIST_ENTRY(sk_prefetch) siblings;
    uint32_t exchange;
    uint32_t task;
    uint32_t partition;
    sk_fetch *fetch;
} sk_prefetch;

static sk_fetch *unlist(sk_prefetch *prefetch) {
    sk_fetch *fetch = prefetch->fetch;
    LIST_REMOVE(prefetch, siblings);
    free(prefetch);
    return fetch;
}

static void on_fetched(void *prefetch, sk_store *store, uint64_t bytes, const sk_error *error) {
    (void)store, (void)bytes;
    if (error != NULL)
        sk_fetch_end(unlist(prefetch));
}

static sk_prefetch *find(const sk_worker_query *query, uint32_t task, uint32_t partition) {
    sk_prefetch *prefetch = LIST_FIRST(&query->prefetches);
    while (prefetch != NULL && (prefetch->task != task || prefetch->partition != partition))
        prefetch = LIST_NEXT(prefetch, siblings);
    return prefetch;
}

/* Each partition is a fetch of its own, since the batches that read them may be cut in any way. */
static void start_excerpt(sk_worker *worker, sk_worker_query *query, uint32_t exchange,
                          const sk_excerpt *excerpt) {
    SK_EACH (slice, excerpt->slices) {
        if (find(query, excerpt->task, slice->partition) != NULL)
            continue;
        sk_excerpt one = {excerpt->task,
                          excerpt->worker,
                          excerpt->address,
                          {&(sk_slice){slice->partition, 0, SK_ALL_ROWS}, 1}};
        sk_prefetch *prefetch = sk_allocate(sizeof *prefetch);
        *prefetch = (sk_prefetch){.exchange = exchange, .task = excerpt->task, .partition = slice->partition};
        prefetch->fetch = sk_fetch_start(worker->fetcher, query->id, &one, on_fetched, prefetch);
        LIST_INSERT_HEAD(&query->prefetches, prefetch, siblings);
    }
}

void sk_prefetch_start(sk_worker *worker, sk_worker_query *query, const sk_message *message) {
    sk_arena *arena = sk_arena_create();
    sk_excerpts excerpts = {0};
    sk_error unused;
    if (sk_roster_expand(&worker->roster, message->producers, arena, &excerpts, &unused))
        SK_EACH (excerpt, excerpts)
            if (strcmp(excerpt->worker, worker->options.name) != 0)
                start_excerpt(worker, query, message->id, excerpt);
    sk_arena_destroy(arena);
}

sk_fetch *sk_prefetch_take(sk_worker_query *query, uint32_t task, sk_slice slice) {
    bool whole = slice.first_row == 0 && slice.end_row == SK_ALL_ROWS;
    sk_prefetch *prefetch = whole ? find(query, task, slice.partition) : NULL;
    return prefetch == NULL ? NULL : unlist(prefetch);
}

void sk_prefetch_drop(sk_worker_query *query, const sk_numbers *exchanges) {
    for (sk_prefetch *prefetch = LIST_FIRST(&query->prefetches), *next; prefetch != NULL; prefetch = next) {
        next = LIST_NEXT(prefetch, siblings);
        if (exchanges == NULL || sk_numbers_contain(*exchanges, prefetch->exchange))
            sk_fetch_end(unlist(prefetch));
    }
}
