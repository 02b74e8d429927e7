/*
 * The catalog: the newest state, the thread that changes and stores it, and the snapshots that queries plan
 * on. A change is stored before it is published. Call all of this on the loop.
 */
#ifndef SKEIN_CATALOG_CATALOG_H
#define SKEIN_CATALOG_CATALOG_H

#include "coordinator/catalog/snapshot.h"
#include "coordinator/cluster/membership.h"

typedef struct sk_catalog sk_catalog;

/* Loads the state, and listens to membership from then on. */
sk_catalog *sk_catalog_create(sk_loop *loop, const sk_coordinator_options *options, sk_membership *membership,
                              sk_error *error);
/* For shutting down: waits until its thread is idle. Returns whether it has had work since the last call. */
bool sk_catalog_wait(sk_catalog *catalog);
/* Lets what is queued finish, so that a clean shutdown loses nothing. Every snapshot must have been released.
 */
void sk_catalog_destroy(sk_catalog *catalog);
/* False without --state. */
bool sk_catalog_is_durable(const sk_catalog *catalog);

/* A new reference to the newest snapshot. */
const sk_cluster *sk_catalog_snapshot(sk_catalog *catalog);
/* The numbers of the commits that made the newest snapshot, and the oldest one that may be in use. */
uint64_t sk_catalog_published_commit(const sk_catalog *catalog);
uint64_t sk_catalog_oldest_published(const sk_catalog *catalog);
/* The same, for a query that starts again: if `old` is a transaction's, its written tables and objects stay.
 */
const sk_cluster *sk_catalog_renew(sk_catalog *catalog, const sk_cluster *old);

/*
 * Has the sources look for new tables, and at the files of those with these ids. `done` always follows,
 * later, on the loop: once what they found is in the newest snapshot, or after half a minute.
 */
void sk_catalog_refresh(sk_catalog *catalog, sk_counts tables, sk_callback done, void *context);

/* Every member, connected or not, in name order. */
sk_worker_statuses sk_catalog_workers(sk_catalog *catalog, sk_arena *arena);

/* Called exactly once, later, on the loop. With no error, the change is durable and in the newest snapshot.
 */
typedef void (*sk_change_done)(void *context, const sk_error *error);

/* Runs `apply` on the catalog's thread, on a copy of the newest state, and commits that unless it fails. */
typedef bool (*sk_change_function)(void *context, sk_catalog_state *state, sk_error *error);
void sk_catalog_change(sk_catalog *catalog, sk_change_function apply, sk_change_done done, void *context);
/* Calls `done` on the loop once all that was handed to the catalog before is stored, or cannot be. */
void sk_catalog_sync(sk_catalog *catalog, sk_change_done done, void *context);

#endif
