/*
 * Partitions scans of bucketed tables for free. Each file holds one bucket, so a task that reads all the
 * files of some buckets has their partitions. Tables with as many buckets share one scheme, if for each
 * bucket some worker holds it in all of them:
 *
 *     orders JOIN lineitem ON o_orderkey = l_orderkey     moves no row, even on node-local data
 *
 * Two keys are compared only once they have one type, and equal values of a type that can be bucketed have
 * equal text.
 */
#include "planner/logical/algebra.h"
#include "planner/logical/splits.h"
#include "planner/rewrite/rewrite.h"

typedef struct {
    sk_nodes scans;
    bool keyed; /* some operator would gain */
} survey;

/* The scans that share a scheme. */
typedef struct {
    sk_nodes scans;
    sk_workers *holders; /* for each bucket: who holds it in all of them */
    double *rows;        /* for each bucket */
} family;

static bool can_be_read_by_buckets(const sk_planner *planner, const sk_node *node) {
    bool can = node->table->buckets >= sk_workers_count(planner->usable) && node->scan->splits.count > 1;
    SK_EACH (column, node->table->bucket_columns)
        can &= sk_numbers_contain(node->source_columns, *column);
    SK_EACH (split, node->scan->splits)
        can &= (*split)->bucketed && (*split)->bucket < node->table->buckets;
    return can;
}

static void survey_node(sk_planner *planner, sk_node *node, void *context) {
    survey *found = context;
    found->keyed |= node->conditions.count > 0 || node->groups.count > 0;
    if (node->kind == SK_NODE_SCAN && node->table->buckets > 0 && can_be_read_by_buckets(planner, node))
        SK_PUSH(planner->arena, found->scans, node);
}

/* Unless that would leave a bucket with no worker. */
static bool join_family(sk_planner *planner, family *kin, sk_node *node) {
    sk_arena *arena = planner->arena;
    sk_workers *holders = sk_arena_copy(arena, kin->holders, node->table->buckets * sizeof *holders);
    SK_EACH (split, node->scan->splits) {
        sk_workers own = sk_workers_none(arena, planner->cluster->workers.count);
        SK_EACH (worker, (*split)->workers)
            sk_workers_add(own, *worker);
        sk_workers *common = &holders[(*split)->bucket];
        if (!sk_workers_meet(*common, own))
            return false;
        *common = sk_workers_both(arena, *common, own);
    }
    kin->holders = holders;
    SK_EACH (split, node->scan->splits)
        kin->rows[(*split)->bucket] += (double)(*split)->rows;
    SK_PUSH(arena, kin->scans, node);
    return true;
}

static void give_scheme(sk_planner *planner, const family *kin, uint32_t buckets) {
    sk_scheme *scheme = sk_planner_scheme(planner, SK_SCHEME_BUCKET, buckets);
    double *loads = SK_NEW_ARRAY(planner->arena, double, planner->cluster->workers.count);
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        sk_numbers holders = sk_workers_list(planner->arena, kin->holders[bucket]);
        uint32_t *owner = &scheme->owners.items[bucket];
        *owner = holders.items[0];
        SK_EACH (holder, holders)
            *owner = loads[*holder] < loads[*owner] ? *holder : *owner;
        loads[*owner] += kin->rows[bucket] + 1;
    }
    SK_EACH (node, kin->scans) {
        (*node)->scan = sk_arena_copy(planner->arena, (*node)->scan, sizeof(sk_scan));
        (*node)->scan->aligned = scheme;
    }
}

/* The first scan founds a family. Gives those that could not join it. */
static sk_nodes found_family(sk_planner *planner, sk_nodes scans) {
    const sk_table *model = scans.items[0]->table;
    family kin = {.holders = SK_NEW_ARRAY(planner->arena, sk_workers, model->buckets),
                  .rows = SK_NEW_ARRAY(planner->arena, double, model->buckets)};
    for (uint32_t bucket = 0; bucket < model->buckets; bucket++)
        kin.holders[bucket] = planner->usable;
    sk_nodes others = {0};
    SK_EACH (node, scans) {
        const sk_table *table = (*node)->table;
        bool alike =
            table->buckets == model->buckets && table->bucket_columns.count == model->bucket_columns.count;
        if (!(alike && join_family(planner, &kin, *node)) && node != scans.items)
            SK_PUSH(planner->arena, others, *node);
    }
    give_scheme(planner, &kin, model->buckets);
    return others;
}

/* No operator or estimate changes, so this returns false. */
bool sk_read_by_buckets(sk_planner *planner) {
    if (planner->settings->join_strategy != SK_JOIN_AUTO || planner->settings->partitions != 0 ||
        sk_workers_count(planner->usable) < 2)
        return false;
    survey found = {0};
    sk_planner_walk(planner, survey_node, &found);
    for (sk_nodes left = found.scans; found.keyed && left.count > 0;)
        left = found_family(planner, left);
    return false;
}
