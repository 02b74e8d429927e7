/* The tables that workers report, the views and tables that users save, and the pictures that queries plan
 * on. */
#ifndef SKEIN_COORDINATOR_CATALOG_H
#define SKEIN_COORDINATOR_CATALOG_H

#include "coordinator/coordinator.h"

typedef struct sk_catalog sk_catalog;

/* Loads what the state folder remembers, the last report of each worker included. */
sk_catalog *sk_catalog_create(sk_coordinator *coordinator, sk_error *error);
void sk_catalog_destroy(sk_catalog *catalog);

/*
 * From membership. A worker's share stays in the catalog, connected or not, until the worker is forgotten:
 * that is what keeps an answer from being partial. Notes go back through sk_membership_send_note.
 */
void sk_catalog_connected(sk_catalog *catalog, const char *worker, const char *address);
void sk_catalog_disconnected(sk_catalog *catalog, const char *worker);
bool sk_catalog_receive(sk_catalog *catalog, const char *worker, sk_bytes note, sk_error *error) SK_CHECKED;
void sk_catalog_set_draining(sk_catalog *catalog, const char *worker, bool draining);
void sk_catalog_forget(sk_catalog *catalog, const char *worker);
/* Whether the worker is connected and its tables can be queried. */
bool sk_catalog_ready(const sk_catalog *catalog, const char *worker);

/* The current picture, with every remembered worker in name order. Retain and release work on any thread. */
const sk_cluster *sk_catalog_snapshot(sk_catalog *catalog);
const sk_cluster *sk_snapshot_retain(const sk_cluster *snapshot);
void sk_snapshot_release(const sk_cluster *snapshot);

/* Has every connected worker look at its tables again; `done` always follows, later, on the loop. */
void sk_catalog_refresh(sk_catalog *catalog, sk_callback done, void *context);

#endif
