/*
 * What the planner works out about a node.
 *
 * The logical tree is the part of the query that is still open; it lasts from one version of the plan to the
 * next, and a subtree that is committed becomes a STORED leaf in it. Each version derives a physical tree:
 * copies of logical nodes that know where their rows are, with a STORED leaf wherever rows have to move.
 */
#ifndef SKEIN_PLANNER_FACTS_H
#define SKEIN_PLANNER_FACTS_H

#include "planner/locus.h"
#include "planner/node.h"

typedef struct {
    sk_column_id id;
    double distinct; /* an upper bound, unless measured or bounded */
    double nulls;    /* as a share of the rows */
    double width;
    bool measured; /* `distinct` comes from a sketch */
    bool bounded;  /* by `least` and `greatest` */
    double least;
    double greatest;
} sk_column_facts;

typedef struct {
    double rows;
    double work;   /* nanoseconds for one thread to compute the subtree */
    bool measured; /* some finished stage lies below */
    SK_LIST(sk_column_facts) columns;
} sk_estimate;

/* Which of a leaf's rows a task reads. */
typedef enum {
    SK_READ_ALL,
    SK_READ_SPLITS,     /* scan: the splits assigned to its worker */
    SK_READ_PARTITIONS, /* those of the partitions that it owns */
    SK_READ_LOCAL,      /* CTE or stored: what its own worker wrote */
} sk_read;

typedef enum {
    SK_PHASE_ONLY,
    SK_PHASE_PARTIAL, /* the lower half of an aggregate, top-N or limit: it may run on any share of the rows
                       */
    SK_PHASE_FINAL,
} sk_phase;

typedef struct sk_facts {
    sk_estimate estimate;
    sk_numbers needed; /* the outputs that something above reads */

    /* Set by rewrites */
    struct sk_scan *scan;
    sk_phase phase;
    const sk_expression *route; /* sort: each row's range, if the ranges are sorted apart */
    bool is_filter;             /* join: a runtime filter, whose build side every task reads whole */
    bool has_filter;            /* join: a runtime filter was made from it */
    bool is_empty;              /* values: there are none */
    bool estimate_noted;
    const char *strategy; /* join: what the last version chose */

    /* A partial half that is planned but not committed: committing it puts `upper` in place of `divided`. */
    bool provisional; /* this is part of one of the two halves */
    sk_node *physical;
    sk_node *divided;
    sk_node *upper;

    /* Physical nodes only */
    sk_node *origin; /* the logical node whose rows these are */
    sk_locus locus;
    sk_read read;
    bool ordered;    /* the rows have an order that the query may rely on */
    bool repeatable; /* given the same leaves, every evaluation yields the same rows */
    size_t branches; /* how many fragments untwisting makes of this subtree */
} sk_facts;

#endif
