/*
 * A census: the tables and views that follow from one set of reports and the saved work. It is made off the
 * loop, never changes, and serves every snapshot until the next one.
 */
#ifndef SKEIN_COORDINATOR_CATALOG_CENSUS_H
#define SKEIN_COORDINATOR_CATALOG_CENSUS_H

#include "skein/error.h"
#include "skein/report.h"
#include "skein/table.h"

#include <stdatomic.h>

typedef enum {
    SK_PLACEMENT_AUTO,
    SK_PLACEMENT_SHARED,
    SK_PLACEMENT_SHARDED,
} sk_placement_mode;

typedef struct {
    const char *table; /* NULL for all that have no rule of their own */
    sk_placement_mode mode;
} sk_placement_rule;
typedef SK_LIST(sk_placement_rule) sk_placement_rules;

/* From the values of --placement. */
bool sk_placement_rules_parse(sk_arena *arena, sk_texts options, sk_placement_rules *rules,
                              sk_error *error) SK_CHECKED;

/* One worker's report. */
typedef struct {
    const char *worker;
    json_t *report;
    bool current; /* the worker is connected, and sent it on this connection */
} sk_share;
typedef SK_LIST(sk_share) sk_shares;

typedef struct {
    atomic_uint references;
    sk_arena *arena;
    sk_texts workers;
    sk_cluster content; /* its tables and views */
    json_t *saved;      /* see state.h */
    json_t *written;    /* as keys, the files of its written tables */
    /* By worker, for each current one with a file not known to equal its namesakes: the files to digest. */
    json_t *doubts;
} sk_census;

/* `shares` are in name order. The census keeps nothing of them. */
sk_census *sk_census_take(sk_shares shares, json_t *saved, sk_placement_rules rules);
sk_census *sk_census_retain(sk_census *census);
void sk_census_release(sk_census *census);

/* A snapshot of a census; `members` has one entry for each of its workers, and is copied. */
const sk_cluster *sk_snapshot_create(sk_census *census, const sk_member *members, uint64_t version);

/* Whether a report has all that taking a census relies on. */
bool sk_report_is_valid(const json_t *report);
/* The same for a list of columns. */
bool sk_shape_is_valid(const json_t *columns);

#endif
