/* Adds up what finished tasks report. */
#include "planner/plan.h"
#include "skein/sketch.h"

#include <string.h>

uint32_t sk_stage_partitions(const sk_stage *stage) {
    return stage->plan->scheme == NULL ? 1 : (uint32_t)stage->plan->scheme->owners.count;
}

uint32_t sk_stage_precision(const sk_plan *plan, const sk_stage *stage) {
    bool hashed = stage->plan->scheme != NULL && stage->plan->scheme->kind == SK_SCHEME_HASH;
    return hashed && plan->settings->collect_distinct_counts
               ? (uint32_t)plan->settings->distinct_counts_precision
               : 0;
}

bool sk_stage_keeps_order(const sk_stage *stage) {
    const sk_facts *root = stage->plan->root->facts;
    return root->ordered && root->locus.kind == SK_WHOLE && stage->plan->scheme == NULL;
}

bool sk_stage_finished(const sk_stage *stage) {
    return stage->plan->committed && stage->plan->measured.tasks == stage->tasks.count;
}

const sk_stage *sk_finished_input(const sk_plan *plan, const sk_node *leaf) {
    const sk_stage *stage =
        leaf->stage != NULL || leaf->cte == NULL ? leaf->stage : plan->ctes.items[leaf->cte->id].stage;
    return stage != NULL && sk_stage_finished(stage) ? stage : NULL;
}

double sk_stage_distinct(const sk_stage *stage, size_t column) {
    const sk_stage_plan *own = stage->plan;
    for (size_t key = 0; own->measured.distinct != NULL && key < own->keys.count; key++) {
        const sk_expression *hashed = own->keys.items[key];
        /* The casts that comparisons add only widen, so they keep the count. */
        if (sk_is_call(hashed, "cast"))
            hashed = hashed->arguments.items[0];
        if (hashed->kind == SK_EXPRESSION_COLUMN && hashed->column == own->root->outputs.items[column].id)
            return own->measured.distinct[key];
    }
    return -1;
}

static bool is_well_formed(const sk_stage *stage, const sk_task_report *report) {
    if (stage->plan->is_result)
        return true;
    size_t partitions = sk_stage_partitions(stage);
    return report->partition_rows.count == partitions && report->partition_bytes.count == partitions &&
           report->nulls.count == stage->plan->root->outputs.count &&
           (report->sketches.count == 0 || report->sketches.count == stage->plan->keys.count);
}

static bool merge_sketches(sk_plan *plan, sk_stage *stage, const sk_task_report *report, sk_error *error) {
    sk_measurements *measured = &stage->plan->measured;
    uint32_t precision = sk_stage_precision(plan, stage);
    if (precision == 0 || report->sketches.count == 0) {
        measured->unsketched = true;
        return true;
    }
    if (measured->registers == NULL)
        measured->registers = sk_arena_allocate(plan->arena, report->sketches.count << precision);
    for (size_t key = 0; key < report->sketches.count; key++)
        if (!sk_sketch_merge(measured->registers + (key << precision), precision, report->sketches.items[key],
                             error))
            return false;
    return true;
}

static void count_distinct(sk_plan *plan, sk_stage *stage) {
    sk_measurements *measured = &stage->plan->measured;
    uint32_t precision = sk_stage_precision(plan, stage);
    /* A count that misses one task's keys would be too low, which is worse than none. */
    if (measured->unsketched)
        return;
    measured->distinct = SK_NEW_ARRAY(plan->arena, double, stage->plan->keys.count);
    for (size_t key = 0; key < stage->plan->keys.count; key++)
        measured->distinct[key] = SK_MIN(
            sk_sketch_estimate(measured->registers + (key << precision), precision), (double)measured->rows);
}

static void add_counts(sk_arena *arena, uint64_t **totals, sk_counts counts, bool subtract) {
    if (*totals == NULL)
        *totals = SK_NEW_ARRAY(arena, uint64_t, counts.count);
    for (size_t i = 0; i < counts.count; i++)
        (*totals)[i] += subtract ? 0 - counts.items[i] : counts.items[i];
}

static void add_report(sk_plan *plan, sk_stage *stage, const sk_task_report *report, bool subtract) {
    sk_measurements *measured = &stage->plan->measured;
    measured->tasks += subtract ? SIZE_MAX : 1;
    measured->rows += subtract ? 0 - report->rows_out : report->rows_out;
    measured->bytes += subtract ? 0 - report->bytes_out : report->bytes_out;
    if (stage->plan->is_result)
        return;
    add_counts(plan->arena, &measured->partition_bytes, report->partition_bytes, subtract);
    add_counts(plan->arena, &measured->nulls, report->nulls, subtract);
}

bool sk_plan_record(sk_plan *plan, sk_placed_task *task, const sk_task_report *report, sk_error *error) {
    sk_stage *stage = task->stage;
    if (task->report != NULL || !is_well_formed(stage, report))
        return sk_fail(error, SK_STATE_PROTOCOL, "worker %s sent a report that does not fit task %u",
                       plan->cluster->workers.items[task->worker].name, task->id);
    if (!merge_sketches(plan, stage, report, error))
        return false;
    sk_task_report *kept = sk_arena_copy(plan->arena, report, sizeof *report);
    kept->partition_rows = SK_CLONE(plan->arena, report->partition_rows);
    kept->partition_bytes = SK_CLONE(plan->arena, report->partition_bytes);
    kept->nulls = SK_CLONE(plan->arena, report->nulls);
    kept->written = sk_arena_text(plan->arena, report->written);
    memset(&kept->sketches, 0, sizeof kept->sketches);
    task->report = kept;
    add_report(plan, stage, kept, false);
    if (sk_stage_finished(stage)) {
        stage->plan->measured.once_finished = true;
        count_distinct(plan, stage);
    }
    return true;
}

void sk_forget_report(sk_plan *plan, sk_placed_task *task) {
    /* Its sketches stay merged: only a task that will write the same rows again is run twice. */
    if (task->report != NULL)
        add_report(plan, task->stage, task->report, true);
    task->report = NULL;
}
