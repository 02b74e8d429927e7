/* A snapshot: a catalog state as the planner sees it. It pins the versions, and so the files, that it lists.
 */
#ifndef SKEIN_CATALOG_SNAPSHOT_H
#define SKEIN_CATALOG_SNAPSHOT_H

#include "coordinator/catalog/model/state.h"
#include "skein/loop.h"

/* All of these work on any thread. Release takes NULL. */
const sk_cluster *sk_snapshot_retain(const sk_cluster *snapshot);
void sk_snapshot_release(const sk_cluster *snapshot);
const sk_catalog_state *sk_snapshot_state(const sk_cluster *snapshot);

/* A private snapshot of another state, such as a transaction's, with the workers of `parent`, which it pins.
 */
const sk_cluster *sk_snapshot_of_state(const sk_cluster *parent, const sk_catalog_state *state);
/*
 * A private snapshot that has these tables too, in place of any with their names. What they point to must
 * last until `release`, if not NULL, is called, on whichever thread lets go of the snapshot last.
 */
const sk_cluster *sk_snapshot_extend(const sk_cluster *parent, const sk_table *tables, size_t count,
                                     sk_callback release, void *context);

/* For the catalog itself. `connected` says whether a worker is still on the connection that its record names.
 */
typedef bool (*sk_connection_test)(void *context, const char *worker, uint64_t connection);
const sk_cluster *sk_snapshot_create(const sk_catalog_state *state, sk_connection_test connected,
                                     void *context);
/* A new reference to `newest`, or to it with what is private to `old` on top. */
const sk_cluster *sk_snapshot_renew(const sk_cluster *old, const sk_cluster *newest);
/* Whether it has more than one reference. */
bool sk_snapshot_is_in_use(const sk_cluster *snapshot);

#endif
