/* The planner's driver: the passes that make the first version of a plan, and each later one. */
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/fragment/passes.h"
#include "planner/logical/adopt.h"
#include "planner/logical/prune.h"
#include "planner/rewrite/key_sample.h"
#include "planner/rewrite/rewrite.h"
#include "planner/rules.h"

enum {
    MOST_FRAGMENTS = 4000,
    PARTITIONS_PER_WORKER = 4, /* some to spare, so that measured sizes can be evened out */
    MANY_PARTITIONS = 256,
    MOST_REVISIONS = 32,
};

/* Derives again what a change to the logical plan has outdated. */
static bool refresh(sk_planner *planner, sk_error *error) {
    sk_prune(planner);
    if (!sk_select_splits(planner, error))
        return false;
    sk_estimate_plan(planner);
    return true;
}

static bool rewrite(sk_planner *planner, bool first, sk_error *error) {
    if ((first ? sk_lower_null_counting_marks(planner) : sk_read_key_samples(planner)) &&
        !refresh(planner, error))
        return false;
    for (sk_rule_id rule = 0; rule < SK_RULE_COUNT; rule++)
        if (sk_rules[rule].rewrite != NULL && (first || sk_rules[rule].again) &&
            sk_rule_enabled(planner, rule) && sk_rules[rule].rewrite(planner) && !refresh(planner, error))
            return false;
    return true;
}

static void adapt_node(sk_planner *planner, sk_node *node, void *context) {
    bool *changed = context;
    if (*changed) {
        sk_tree_refresh_outputs(planner, node);
        sk_estimate_node(planner, node);
    }
    for (sk_rule_id rule = 0; rule < SK_RULE_COUNT && node->estimate.measured; rule++)
        if (sk_rules[rule].adapt != NULL && sk_rule_enabled(planner, rule) &&
            sk_rules[rule].adapt(planner, node)) {
            *changed = true;
            sk_estimate_node(planner, node);
        }
}

static bool adapt(sk_planner *planner, sk_error *error) {
    if (!refresh(planner, error) || !rewrite(planner, false, error))
        return false;
    bool changed = false;
    sk_planner_walk(planner, adapt_node, &changed);
    return !changed || refresh(planner, error);
}

static bool revise(sk_physical_plan *physical) {
    for (sk_rule_id rule = 0; rule < SK_RULE_COUNT; rule++)
        if (sk_rules[rule].revise != NULL && sk_rule_enabled(physical->planner, rule) &&
            sk_rules[rule].revise(physical))
            return true;
    return false;
}

static bool distribute(sk_physical_plan *physical, sk_error *error) {
    sk_distribute(physical);
    for (int i = 0; i < MOST_REVISIONS && revise(physical); i++) {
        if (!refresh(physical->planner, error))
            return false;
        sk_distribute(physical);
    }
    return true;
}

static bool make_version(sk_plan *plan, sk_error *error) {
    size_t first_new = plan->stages.count;
    if (!distribute(&plan->physical, error))
        return false;
    sk_cut(plan);
    sk_commit(plan);
    if (plan->next_fragment > MOST_FRAGMENTS)
        return sk_fail(error, SK_STATE_LIMIT, "the query needs more than %d fragments", MOST_FRAGMENTS);
    return sk_validate(plan, first_new, error);
}

static size_t hash_partitions(const sk_planner *planner) {
    size_t workers = sk_workers_count(planner->usable);
    if (planner->settings->partitions != 0)
        return planner->settings->partitions;
    return workers == 1
               ? 1
               : workers * SK_MAX(SK_MIN(MANY_PARTITIONS / workers, (size_t)PARTITIONS_PER_WORKER), 1);
}

static void gather_notices(sk_planner *planner, sk_node *node, void *context) {
    sk_texts *notices = context;
    if (node->kind != SK_NODE_SCAN || node->table->notices == NULL)
        return;
    SK_EACH (column, node->source_columns) {
        const char *notice = node->table->notices[*column];
        SK_EACH (earlier, *notices)
            notice = *earlier == notice ? NULL : notice;
        if (notice != NULL)
            SK_PUSH(planner->arena, *notices, notice);
    }
}

static bool make_first_version(sk_plan *plan, sk_error *error) {
    sk_planner *planner = &plan->planner;
    if (plan->statement->plan == NULL && planner->settings->fallback == SK_FALLBACK_ERROR) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "the query cannot be distributed: %s",
                plan->statement->unsupported);
        return sk_hint(error, "SET skein.fallback = allow lets it run on one worker.");
    }
    sk_adopt_statement(planner, plan->statement, plan->options.destination_columns);
    if (!refresh(planner, error))
        return false;
    sk_planner_walk(planner, gather_notices, &plan->notices);
    if (sk_workers_count(planner->usable) == 0)
        return sk_fail(error, SK_STATE_RESOURCES, "no worker is up");
    plan->physical.hash = sk_planner_scheme(planner, SK_SCHEME_HASH, hash_partitions(planner));
    return rewrite(planner, true, error) && make_version(plan, error);
}

sk_plan *sk_plan_create(const sk_statement *statement, const sk_cluster *cluster,
                        const sk_plan_options *options, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_plan *plan = SK_NEW(arena, sk_plan);
    *plan = (sk_plan){
        .arena = arena,
        .statement = statement,
        .options = *options,
        .planner = {.arena = arena,
                    .cluster = cluster,
                    .turn = options->query,
                    .settings = &plan->options.settings,
                    .usable = sk_workers_none(arena, cluster->workers.count),
                    .adaptive =
                        options->settings.adaptive && !options->explain_only && statement->plan != NULL},
        .physical = {.planner = &plan->planner,
                     .arena = arena,
                     .query = options->query,
                     .result_kind = options->destination != NULL ? SK_OUTPUT_FILE
                                    : options->discard           ? SK_OUTPUT_EXCHANGE
                                                                 : SK_OUTPUT_RESULT},
    };
    for (uint32_t i = 0; i < cluster->workers.count; i++)
        if (cluster->workers.items[i].usable)
            sk_workers_add(plan->planner.usable, i);
    if (make_first_version(plan, error))
        return plan;
    sk_arena_destroy(arena);
    return NULL;
}

void sk_plan_destroy(sk_plan *plan) {
    if (plan != NULL)
        sk_arena_destroy(plan->arena);
}

bool sk_plan_advance(sk_plan *plan, sk_error *error) {
    return plan->result != NULL || (adapt(&plan->planner, error) && make_version(plan, error));
}
