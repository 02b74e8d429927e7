#include "coordinator/scheduler/planning.h"

#include "coordinator/catalog/catalog.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRIVIAL_SQL_BYTES = 256,
    TRIVIAL_SPLITS = 256
};

struct sk_planning {
    sk_binder *binder;
    const char *sql;
    sk_plan_options options;
    sk_planned planned;
    sk_error error;
    sk_planning_done done; /* NULL once it is abandoned; the loop's alone */
    void *context;
};

void sk_planned_free(sk_planned *planned) {
    sk_run_destroy(planned->run);
    if (planned->plan)
        sk_plan_destroy(planned->plan);
    if (planned->bound.arena) {
        sk_arena_destroy(planned->bound.arena);
        sk_snapshot_release(planned->bound.snapshot);
    }
    *planned = (sk_planned){0};
}

sk_query_request sk_query_request_copy(sk_arena *arena, const sk_query_request *request) {
    sk_query_request copy = *request;
    copy.user = sk_arena_text(arena, request->user);
    copy.destination = sk_arena_text(arena, request->destination);
    if (copy.formats.size > 0)
        copy.formats.data = sk_arena_copy(arena, request->formats.data, request->formats.size);
    copy.destination_columns = sk_columns_copy(arena, request->destination_columns);
    return copy;
}

static void bind_again(sk_planning *planning) {
    sk_bound *bound = &planning->planned.bound;
    sk_binding *binding = sk_binding_begin(planning->binder, bound->snapshot,
                                           planning->options.settings.time_zone, &planning->error);
    if (!binding)
        return;
    bound->statement = sk_binding_bind(binding, bound->arena, planning->sql, &planning->error);
    sk_binding_end(binding);
    if (bound->statement && bound->statement->local) {
        sk_fail(&planning->error, "40001",
                "a view changed while the query was starting; run the query again");
        bound->statement = NULL;
    }
}

static void work(void *context) {
    sk_planning *planning = context;
    sk_planned *planned = &planning->planned;
    const sk_bound *bound = &planned->bound;
    if (!bound->statement)
        bind_again(planning);
    if (!bound->statement)
        return;
    planned->plan = sk_plan_create(bound->statement, planned->cluster, &planning->options, &planning->error);
    if (!planned->plan && planned->cluster != bound->snapshot) {
        planned->cluster = bound->snapshot;
        work(planning);
    }
}

static void hand_over(void *context) {
    sk_planning *planning = context;
    if (planning->done)
        planning->done(planning->context, planning->planned,
                       planning->planned.plan ? NULL : &planning->error);
    else
        sk_planned_free(&planning->planned);
    free(planning);
}

/* Whether planning would take less time than the trip to another thread and back. A view may hide much. */
static bool is_trivial(const sk_bound *bound) {
    if (!bound->statement || bound->snapshot->views.count > 0 ||
        strlen(bound->statement->sql) > TRIVIAL_SQL_BYTES)
        return false;
    size_t size = bound->snapshot->workers.count;
    SK_EACH (table, bound->statement->tables)
        size += (*table)->lake ? TRIVIAL_SPLITS : (*table)->split_count;
    return size <= TRIVIAL_SPLITS;
}

static sk_bound bring_up_to_date(sk_catalog *catalog, sk_bound bound) {
    const sk_cluster *current = sk_catalog_renew(catalog, bound.snapshot);
    if (bound.statement && bound.snapshot->version == current->version) {
        sk_snapshot_release(current);
        return bound;
    }
    sk_planned_free(&(sk_planned){bound});
    return (sk_bound){.arena = sk_arena_create(), .snapshot = current};
}

static const sk_cluster *without(const sk_cluster *snapshot, sk_texts avoided, sk_arena *arena) {
    if (avoided.count == 0)
        return snapshot;
    sk_cluster *cluster = sk_arena_copy(arena, snapshot, sizeof *snapshot);
    cluster->workers = SK_CLONE(arena, snapshot->workers);
    SK_EACH (member, cluster->workers)
        SK_EACH (name, avoided)
            member->usable &= strcmp(member->name, *name) != 0;
    return cluster;
}

sk_planning *sk_planning_start(const sk_scheduler_parts *parts, sk_bound bound, const char *sql,
                               const sk_query_request *request, uint64_t run, sk_texts avoided,
                               sk_planning_done done, void *context) {
    bound = bring_up_to_date(parts->catalog, bound);
    sk_query_request kept = sk_query_request_copy(bound.arena, request);
    sk_planning *planning = sk_allocate(sizeof *planning);
    *planning = (sk_planning){
        .binder = parts->binder,
        .sql = bound.statement ? NULL : sk_arena_text(bound.arena, sql),
        .options = {.settings = kept.settings,
                    .query = run,
                    .explain_only = kept.mode == SK_QUERY_EXPLAIN,
                    .formats = kept.formats,
                    .destination = kept.destination,
                    .destination_columns = kept.destination_columns,
                    .discard = kept.mode == SK_QUERY_ANALYZE},
        .planned = {bound, without(bound.snapshot, avoided, bound.arena)},
        .done = done,
        .context = context,
    };
    if (is_trivial(&bound)) {
        work(planning);
        sk_loop_post(parts->loop, hand_over, planning);
    } else {
        sk_pool_submit(parts->pool, work, hand_over, planning);
    }
    return planning;
}

void sk_planning_abandon(sk_planning *planning) {
    planning->done = NULL;
}
