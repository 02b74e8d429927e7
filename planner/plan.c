/* The planner's driver: the passes that make the first version of a plan, and each later one. */
#include "planner/plan.h"

#include "planner/adapt/adapt.h"
#include "planner/distribute/distribute.h"
#include "planner/estimate.h"
#include "planner/rewrite/rewrite.h"
#include "planner/splits.h"
#include "planner/tree.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_FRAGMENTS = 4000,
    PARTITIONS_PER_WORKER = 4, /* some to spare, so that measured sizes can be evened out */
    MANY_PARTITIONS = 256,
    MOST_REWRITES = 32,
};

void sk_plan_note(sk_plan *plan, const char *rule, const char *format, ...) {
    char detail[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    SK_EACH (noted, plan->adaptations)
        if (strcmp(noted->detail, detail) == 0)
            return;
    if (plan->adaptive)
        SK_PUSH(plan->arena, plan->adaptations, (sk_adaptation){rule, sk_arena_text(plan->arena, detail)});
}

sk_stages sk_plan_all_stages(const sk_plan *plan, sk_arena *arena) {
    sk_stages stages = SK_CLONE(arena, plan->stages);
    SK_EACH (stage, plan->held)
        SK_PUSH(arena, stages, *stage);
    return stages;
}

sk_scheme *sk_plan_scheme(sk_plan *plan, int kind, size_t partitions) {
    sk_scheme *scheme = SK_NEW(plan->arena, sk_scheme);
    scheme->kind = kind;
    sk_numbers workers = sk_workers_list(plan->arena, plan->usable);
    for (size_t i = 0; i < partitions; i++)
        SK_PUSH(plan->arena, scheme->owners, workers.items[i % workers.count]);
    return scheme;
}

sk_cte *sk_plan_add_cte(sk_plan *plan, const char *name, sk_node *producer) {
    sk_cte *cte = SK_NEW(plan->arena, sk_cte);
    *cte =
        (sk_cte){.id = (uint32_t)plan->ctes.count, .name = name, .materialized = true, .producer = producer};
    SK_PUSH(plan->arena, plan->logical.ctes, cte);
    size_t workers = plan->cluster->workers.count;
    SK_PUSH(plan->arena, plan->ctes,
            (sk_cte_plan){.sinks = SK_NEW_ARRAY(plan->arena, uint32_t, workers),
                          .sources = SK_NEW_ARRAY(plan->arena, uint32_t, workers)});
    return cte;
}

bool sk_wants_few_stages(const sk_plan *plan) {
    return plan->settings->join_strategy != SK_JOIN_SHUFFLE && plan->settings->partitions == 0;
}

static void refresh(sk_plan *plan) {
    sk_prune(plan);
    sk_estimate_plan(plan);
}

static bool plan_version(sk_plan *plan, sk_error *error) {
    refresh(plan);
    if (plan->version > 0 && sk_adapt(plan))
        refresh(plan);
    sk_stage *last = sk_distribute(plan);
    for (int i = 0;
         i < MOST_REWRITES && (sk_add_runtime_filters(plan, last) || sk_sort_by_ranges(plan, last)); i++) {
        refresh(plan);
        last = sk_distribute(plan);
    }
    size_t first_new = plan->stages.count;
    sk_cut(plan, last);
    sk_commit(plan, last);
    sk_count_ctes(plan);
    plan->version++;
    if (plan->next_fragment > MOST_FRAGMENTS)
        return sk_fail(error, SK_STATE_LIMIT, "the query needs more than %d fragments", MOST_FRAGMENTS);
    return sk_validate(plan, first_new, error);
}

static size_t hash_partitions(const sk_plan *plan) {
    size_t workers = sk_workers_count(plan->usable);
    if (plan->settings->partitions != 0)
        return plan->settings->partitions;
    return workers == 1
               ? 1
               : workers * SK_MAX(SK_MIN(MANY_PARTITIONS / workers, (size_t)PARTITIONS_PER_WORKER), 1);
}

static bool plan_first_version(sk_plan *plan, sk_error *error) {
    if (plan->statement->plan == NULL && plan->settings->fallback == SK_FALLBACK_ERROR) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "the query cannot be distributed: %s",
                plan->statement->unsupported);
        return sk_hint(error, "SET skein.fallback = allow lets it run on one worker.");
    }
    sk_adopt_statement(plan);
    sk_prune(plan);
    if (!sk_select_splits(plan, error))
        return false;
    if (sk_workers_count(plan->usable) == 0)
        return sk_fail(error, SK_STATE_RESOURCES, "no worker is up");
    plan->hash = sk_plan_scheme(plan, SK_SCHEME_HASH, hash_partitions(plan));
    sk_estimate_plan(plan);
    sk_inline_ctes(plan);
    sk_filter_by_join_bounds(plan);
    sk_rewrite_not_in(plan);
    sk_prune(plan);
    sk_align_scans(plan);
    return plan_version(plan, error);
}

sk_plan *sk_plan_create(const sk_statement *statement, const sk_cluster *cluster,
                        const sk_plan_options *options, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_plan *plan = SK_NEW(arena, sk_plan);
    *plan = (sk_plan){.arena = arena, .statement = statement, .cluster = cluster, .options = *options};
    plan->settings = &plan->options.settings;
    plan->adaptive = options->settings.adaptive && !options->explain_only && statement->plan != NULL;
    plan->usable = sk_workers_none(arena, cluster->workers.count);
    for (uint32_t i = 0; i < cluster->workers.count; i++)
        if (cluster->workers.items[i].usable)
            sk_workers_add(plan->usable, i);
    if (plan_first_version(plan, error))
        return plan;
    sk_arena_destroy(arena);
    return NULL;
}

void sk_plan_destroy(sk_plan *plan) {
    if (plan != NULL)
        sk_arena_destroy(plan->arena);
}

bool sk_plan_advance(sk_plan *plan, sk_error *error) {
    return plan->result != NULL || plan_version(plan, error);
}

sk_stages sk_plan_stages(const sk_plan *plan) {
    return plan->stages;
}

sk_stage *sk_plan_result(const sk_plan *plan) {
    return plan->result;
}

uint32_t sk_plan_version(const sk_plan *plan) {
    return plan->version;
}

static bool reads(sk_stages readers, const sk_stage *stage) {
    SK_EACH (reader, readers)
        if (!sk_stage_finished(*reader))
            SK_EACH (input, (*reader)->inputs)
                if (*input == stage)
                    return true;
    return false;
}

bool sk_plan_needs(const sk_plan *plan, const sk_stage *stage) {
    return reads(plan->stages, stage) || reads(plan->held, stage);
}
