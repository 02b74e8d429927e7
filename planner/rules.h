/*
 * The list of rules. To add one, write it in a file of its own, give it an id in logical/rule.h and a line in
 * rules.c. skein.disabled_rules then knows its name, and the random gate runs with it on and off.
 */
#ifndef SKEIN_PLANNER_RULES_H
#define SKEIN_PLANNER_RULES_H

#include "planner/physical/physical.h"

/*
 * At most one function is set, and says when the rule runs. Each returns whether it changed the logical plan,
 * which the driver then prunes and estimates again. With none, the rule is a choice inside a later pass.
 */
typedef struct {
    const char *name;
    /* Once, on the whole logical plan, before anything is distributed. */
    bool (*rewrite)(sk_planner *planner);
    /* Before each later version, on each node that has a finished stage below it, children first. */
    bool (*adapt)(sk_planner *planner, sk_node *node);
    /* In each version, on the physical plan, which is derived again until no such rule changes anything. */
    bool (*revise)(sk_physical_plan *plan);
    bool again; /* `rewrite` also runs before each later version, on what has been measured by then */
} sk_rule;

extern const sk_rule sk_rules[SK_RULE_COUNT];

#endif
