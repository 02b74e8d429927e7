/*
 * Runs a query through the real planner, scheduler, codec and CTE manager, with made-up workers and a made-up
 * clock. A seed fixes everything. It checks that each reader is given each piece of its input exactly once,
 * that the result has each of its own once, and that every worker's CTE counts equal a recount.
 */
#ifndef SKEIN_TESTS_UNIT_SIMULATION_H
#define SKEIN_TESTS_UNIT_SIMULATION_H

#include "skein/planner.h"

typedef struct {
    uint64_t seed;
    sk_settings settings;
    double stragglers; /* the share of the workers that run at a fifth of the speed */
    unsigned losses;   /* how many workers die, each after a random one of the first `lifetime` reports */
    unsigned lifetime;
    unsigned joiners; /* workers that hold every file, and join after the first report */
} simulation_options;

typedef struct {
    double cpu_seconds;    /* of the coordinator: planning, scheduling, encoding and decoding */
    uint64_t bytes;        /* of its messages, both ways */
    uint64_t microseconds; /* on the made-up clock */
    uint64_t attempts;
    uint64_t moved;  /* attempts away from home */
    uint64_t copies; /* second ones */
    uint64_t by_joiners;
    uint64_t reruns_of_sinks;
    unsigned losses;
    unsigned restarts;
    bool uneven_counts; /* two workers had different sink counts for one CTE */
} simulation_outcome;

/* Marks the workers that die as unusable. Fails if a check does, or the query. */
bool simulate(const sk_statement *statement, sk_cluster *cluster, const simulation_options *options,
              simulation_outcome *outcome, sk_error *error);

#endif
