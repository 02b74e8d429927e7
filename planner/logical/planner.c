#include "planner/logical/planner.h"

#include <stdio.h>
#include <string.h>

bool sk_rule_enabled(const sk_planner *planner, sk_rule_id rule) {
    _Static_assert(SK_RULE_COUNT <= 64, "skein.disabled_rules has one bit for each rule");
    return (planner->settings->disabled_rules >> rule & 1U) == 0;
}

bool sk_wants_few_stages(const sk_planner *planner) {
    return planner->settings->join_strategy != SK_JOIN_SHUFFLE && planner->settings->partitions == 0;
}

void sk_planner_note(sk_planner *planner, const char *rule, const char *format, ...) {
    char detail[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    SK_EACH (noted, planner->adaptations)
        if (strcmp(noted->detail, detail) == 0)
            return;
    if (planner->adaptive)
        SK_PUSH(planner->arena, planner->adaptations,
                (sk_adaptation){rule, sk_arena_text(planner->arena, detail)});
}

sk_scheme *sk_planner_scheme(sk_planner *planner, int kind, size_t partitions) {
    sk_scheme *scheme = SK_NEW(planner->arena, sk_scheme);
    scheme->kind = kind;
    sk_numbers workers = sk_workers_list(planner->arena, planner->usable);
    for (size_t i = 0; i < partitions; i++)
        SK_PUSH(planner->arena, scheme->owners, workers.items[i % workers.count]);
    return scheme;
}

sk_cte *sk_planner_add_cte(sk_planner *planner, const char *name, sk_node *producer) {
    sk_cte *cte = SK_NEW(planner->arena, sk_cte);
    *cte = (sk_cte){.id = (uint32_t)planner->logical.ctes.count,
                    .name = name,
                    .materialized = true,
                    .producer = producer};
    SK_PUSH(planner->arena, planner->logical.ctes, cte);
    return cte;
}
