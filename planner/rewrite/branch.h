/*
 * Takes calls out of an aggregate into branches of their own, which read the input again and are joined on
 * the group keys. It serves the rules for aggregate functions that have no halves as they stand:
 *
 *     SELECT g, sum(a), f(b) FROM t GROUP BY g
 *     (SELECT g, sum(a) FROM t GROUP BY g) JOIN (what the rule makes of f, over SELECT g, b FROM t) USING (g)
 */
#ifndef SKEIN_PLANNER_REWRITE_BRANCH_H
#define SKEIN_PLANNER_REWRITE_BRANCH_H

#include "planner/logical/compose.h"

typedef struct {
    const sk_aggregate *call;
    const char *type;
} sk_branch_call;

/* The calls that have one first argument and one filter. */
typedef struct {
    sk_node *input; /* a projection of the keys, and then the argument: NULL where the filter does not hold */
    size_t keys;
    double groups; /* as estimated */
    double least;  /* of the argument, or 0 if that is not known */
    SK_LIST(sk_branch_call) calls;
} sk_branch;

typedef struct {
    bool (*takes)(const sk_planner *planner, const sk_node *aggregate, const sk_aggregate *call);
    /* Its outputs are the keys and then each call's value, for every group, even one with only NULLs. */
    sk_node *(*build)(sk_planner *planner, const sk_branch *branch);
    bool reads_twice; /* `build` clones the input */
} sk_branch_rule;

/* Applies the rule to every aggregate of many rows. The function of a call must ignore NULLs. */
bool sk_branch_aggregates(sk_planner *planner, const sk_branch_rule *rule);

#endif
