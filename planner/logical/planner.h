/* What every pass over one query shares. All of it lives in one arena, and one thread uses it at a time. */
#ifndef SKEIN_PLANNER_LOGICAL_PLANNER_H
#define SKEIN_PLANNER_LOGICAL_PLANNER_H

#include "planner/logical/node.h"
#include "planner/logical/rule.h"
#include "planner/logical/workers.h"
#include "skein/settings.h"

typedef struct {
    const char *rule;
    const char *detail;
} sk_adaptation;
typedef SK_LIST(sk_adaptation) sk_adaptations;

typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    const sk_settings *settings;
    sk_workers usable;
    uint64_t turn;      /* differs between queries, which take turns with the workers by it */
    bool adaptive;      /* stages are committed one by one, as their inputs are measured */
    sk_logical logical; /* the part of the query that is not committed yet */
    sk_adaptations adaptations;
} sk_planner;

bool sk_rule_enabled(const sk_planner *planner, sk_rule_id rule);
/* Whether small work should be done in one task rather than spread. */
bool sk_wants_few_stages(const sk_planner *planner);

/* Records a decision that rests on a measurement, for EXPLAIN ANALYZE. */
void sk_planner_note(sk_planner *planner, const char *rule, const char *format, ...) SK_PRINTF(3, 4);
/* A scheme whose partitions are dealt to the usable workers in turn. */
sk_scheme *sk_planner_scheme(sk_planner *planner, int kind, size_t partitions);
sk_cte *sk_planner_add_cte(sk_planner *planner, const char *name, sk_node *producer);

#endif
