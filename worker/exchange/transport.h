/* Moves stored blocks between workers, over one connection from each reader to each holder. All on the loop.
 */
#ifndef SKEIN_WORKER_EXCHANGE_TRANSPORT_H
#define SKEIN_WORKER_EXCHANGE_TRANSPORT_H

#include "skein/rpc.h"
#include "worker/exchange/store.h"

typedef struct {
    sk_loop *loop;
    sk_pool *disk; /* for spilling, reading back and compressing */
    const sk_credentials *credentials;
    sk_budget *budget;
} sk_transport;

/* ---- Reading from other workers ---- */

typedef struct sk_fetcher sk_fetcher;
typedef struct sk_fetch sk_fetch;

/*
 * Called once, and never from sk_fetch_start: with a store that lives as long as the fetch and the bytes that
 * the network carried for it, or else with an error. It may end any fetch.
 */
typedef void (*sk_fetch_done)(void *context, sk_store *store, uint64_t bytes, const sk_error *error);

sk_fetcher *sk_fetcher_create(const sk_transport *transport);
/* After every fetch has ended and the disk pool has been drained. */
void sk_fetcher_destroy(sk_fetcher *fetcher);
/* Fetches of one excerpt that overlap in time share one transfer. */
sk_fetch *sk_fetch_start(sk_fetcher *fetcher, uint64_t query, const sk_excerpt *excerpt, sk_fetch_done done,
                         void *context);
/* Hands a fetch to another owner, whose `done` is called even if the first owner's has been. */
void sk_fetch_hand_over(sk_fetch *fetch, sk_fetch_done done, void *context);
void sk_fetch_end(sk_fetch *fetch);

/* ---- Serving them ---- */

typedef struct sk_server sk_server;

/* Returns a task's stored output, or NULL. */
typedef sk_store *(*sk_find_output)(void *context, uint64_t query, uint32_t task);

sk_server *sk_server_create(const sk_transport *transport, const char *address, sk_find_output find,
                            void *context, sk_error *error);
/* Passes on the messages that are not about exchanges, and tells of each link that closes. */
void sk_server_share(sk_server *server, const sk_link_handlers *handlers, void *context);
const char *sk_server_address(const sk_server *server);
/* Fails what is still being sent for a query. */
void sk_server_end_query(sk_server *server, uint64_t query);
/* Work that is left in the disk pool cleans up after itself. */
void sk_server_destroy(sk_server *server);

#endif
