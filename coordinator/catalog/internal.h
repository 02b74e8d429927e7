/*
 * The catalog's state, for its own files.
 *
 * All that alters the tables goes through one queue of updates, which run off the loop one at a time
 * (update.c). An update either takes in what workers have reported, or applies one change to the saved work;
 * it stores its result, and only then publishes it.
 */
#ifndef SKEIN_COORDINATOR_CATALOG_INTERNAL_H
#define SKEIN_COORDINATOR_CATALOG_INTERNAL_H

#include "coordinator/catalog/census.h"
#include "coordinator/catalog/saved.h"
#include "coordinator/catalog/state.h"

#include <sys/queue.h>

typedef struct sk_known_worker {
    TAILQ_ENTRY(sk_known_worker) link;
    char *name;
    char *address;
    bool draining;
    uint64_t connection; /* 0 while it is away */
    bool reported;       /* on this connection */
    bool ready;
    json_t *latest; /* its last report, or NULL */
    json_t *record; /* what is stored and published of it, or NULL; see state.h */

    /* Numbers of looks: the last that it answered, the last whose answer is published, and one awaited. */
    uint64_t answered;
    uint64_t settled;
    uint64_t comparing;
} sk_known_worker;

typedef struct sk_change sk_change;

/* Off the loop: alters `saved`, whose `tables` and `views` are copies, but not what is in them. */
typedef bool (*sk_change_function)(sk_change *change, const sk_cluster *snapshot, json_t *saved,
                                   sk_error *error);

/* A change to the saved work. It lives in its arena. */
struct sk_change {
    TAILQ_ENTRY(sk_change) link;
    sk_arena *arena;
    sk_change_function apply;
    const char *name;
    const char *key; /* the folded name */
    sk_save_mode mode;
    bool if_exists;
    void *subject; /* for `apply` */
    const char *notice;
    sk_saved_done done;
    void *context;
};

typedef struct sk_open_write {
    sk_write write;
    TAILQ_ENTRY(sk_open_write) link;
    sk_change *change;
    const char *table_id;
    const char *folder;
    sk_texts written;
} sk_open_write;

typedef struct sk_refresh {
    TAILQ_ENTRY(sk_refresh) link;
    sk_catalog *catalog;
    uint64_t look;
    struct event *deadline;
    sk_callback done;
    void *context;
} sk_refresh;

typedef struct sk_old_census {
    TAILQ_ENTRY(sk_old_census) link;
    sk_census *census;
} sk_old_census;

struct sk_catalog {
    sk_coordinator *coordinator;
    sk_arena *arena;
    sk_placement_rules rules;
    sk_state *state;
    sk_pool *pool; /* its own, so that no long plan holds an update up */

    TAILQ_HEAD(, sk_known_worker) workers; /* in name order */
    json_t *forgotten;                     /* as keys, the workers whose records are yet to be removed */
    uint64_t connections;
    uint64_t looks;
    TAILQ_HEAD(, sk_refresh) refreshes;

    sk_census *census;
    const sk_cluster *snapshot;
    uint64_t version;

    bool updating;
    bool behind;      /* something about the workers is not yet stored and published */
    bool fresh;       /* a report has come since they were last looked at */
    bool change_next; /* so that reports cannot starve changes */
    unsigned rounds;  /* of comparing, since reports were last taken in */
    struct event *retry_timer;
    TAILQ_HEAD(, sk_change) changes;

    TAILQ_HEAD(, sk_open_write) writes;
    TAILQ_HEAD(, sk_old_census) old_censuses; /* that queries may still be reading */
    bool state_unsure;                        /* saved.json may hold a change that failed */
    struct event *sweep_timer;
};

/* catalog.c */
sk_known_worker *sk_catalog_worker(const sk_catalog *catalog, const char *name);
/* Makes a new snapshot; of a new census, which it takes over, unless that is NULL. */
void sk_catalog_publish(sk_catalog *catalog, sk_census *census);
/* Sends a note, which it takes over. */
void sk_catalog_tell(sk_catalog *catalog, const sk_known_worker *worker, json_t *note);
void sk_catalog_finish_refreshes(sk_catalog *catalog);

/* update.c */
void sk_catalog_advance(sk_catalog *catalog);
/* A census of what is stored, taken on the loop: for starting, and for forgetting a worker. */
sk_census *sk_catalog_recount(sk_catalog *catalog, json_t *saved);

/* changes.c */
sk_change *sk_change_create(const char *name, sk_saved_done done, void *context);
void sk_change_submit(sk_catalog *catalog, sk_change *change);
/* Tells its caller, and frees it. */
void sk_change_finish(sk_catalog *catalog, sk_change *change, const sk_error *error);
/* Whether the change may create something in that list of `saved`. Sets the notice if it need not. */
bool sk_change_may_create(sk_change *change, const char *list, const sk_cluster *snapshot,
                          const json_t *saved, sk_error *error) SK_CHECKED;
bool sk_fail_not_written(const char *name, sk_error *error);

/* sweep.c */
/* Keeps the files of a census that has been replaced for as long as it is read. Takes over the reference. */
void sk_sweep_retire(sk_catalog *catalog, sk_census *census);
/* Has workers remove the written files that nothing needs. */
void sk_sweep(sk_catalog *catalog);
/* ROOT/OWNER of the files that this catalog writes. */
const char *sk_written_folder(sk_arena *arena, const sk_catalog *catalog);

#endif
