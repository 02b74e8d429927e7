/* Adds up what finished tasks report. */
#include "planner/fragment/passes.h"
#include "skein/sketch.h"

#include <string.h>

#define SURPRISING_FACTOR 10.0

static bool is_well_formed(const sk_stage *stage, const sk_task_report *report) {
    const sk_physical_stage *physical = stage->plan->physical;
    if (stage->plan->is_result)
        return true;
    size_t partitions = sk_stage_partitions(physical);
    return report->partition_rows.count == partitions && report->partition_bytes.count == partitions &&
           report->nulls.count == physical->root->operation->outputs.count &&
           (report->sketches.count == 0 || report->sketches.count == physical->keys.count);
}

static bool merge_sketches(sk_plan *plan, sk_stage_plan *stage, const sk_task_report *report,
                           sk_error *error) {
    uint32_t precision = sk_stage_precision(plan, stage->physical);
    if (precision == 0 || report->sketches.count == 0) {
        stage->unsketched = true;
        return true;
    }
    if (stage->registers == NULL)
        stage->registers = sk_arena_allocate(plan->arena, report->sketches.count << precision);
    for (size_t key = 0; key < report->sketches.count; key++)
        if (!sk_sketch_merge(stage->registers + (key << precision), precision, report->sketches.items[key],
                             error))
            return false;
    return true;
}

static void count_distinct(const sk_plan *plan, const sk_stage_plan *stage) {
    sk_physical_stage *physical = stage->physical;
    uint32_t precision = sk_stage_precision(plan, physical);
    /* A count that misses one task's keys would be too low, which is worse than none. */
    for (size_t key = 0; !stage->unsketched && key < physical->keys.count; key++) {
        const sk_expression *hashed = physical->keys.items[key];
        /* The casts that comparisons add only widen, so they keep the count. */
        if (sk_is_call(hashed, "cast"))
            hashed = hashed->arguments.items[0];
        int column = hashed->kind == SK_EXPRESSION_COLUMN
                         ? sk_tree_find_output(physical->root->operation, hashed->column)
                         : -1;
        if (column >= 0)
            physical->output.distinct[column] =
                SK_MIN(sk_sketch_estimate(stage->registers + (key << precision), precision),
                       (double)physical->output.rows);
    }
}

static void note_surprise(sk_plan *plan, const sk_stage *stage) {
    const sk_stored *output = &stage->plan->physical->output;
    double expected = SK_MAX(output->producer->estimate.rows, 1);
    double actual = (double)output->rows;
    if (plan->result == NULL &&
        SK_MAX(expected, actual) >= (double)plan->planner.settings->small_query_rows &&
        (actual > expected * SURPRISING_FACTOR || actual < expected / SURPRISING_FACTOR))
        sk_planner_note(&plan->planner, "row_count",
                        "fragment %u wrote %.0f rows, not %.0f; the rest was planned from that",
                        stage->plan->fragments.items[0]->id, actual, expected);
}

static void add_counts(uint64_t *totals, sk_counts counts, bool subtract) {
    for (size_t i = 0; i < counts.count; i++)
        totals[i] += subtract ? 0 - counts.items[i] : counts.items[i];
}

static void add_report(sk_stage *stage, const sk_task_report *report, bool subtract) {
    sk_physical_stage *physical = stage->plan->physical;
    stage->plan->reports += subtract ? SIZE_MAX : 1;
    physical->output.finished = stage->plan->reports == stage->tasks.count;
    physical->output.rows += subtract ? 0 - report->rows_out : report->rows_out;
    physical->output.bytes += subtract ? 0 - report->bytes_out : report->bytes_out;
    if (stage->plan->is_result)
        return;
    add_counts(physical->partition_bytes, report->partition_bytes, subtract);
    add_counts(physical->output.nulls, report->nulls, subtract);
}

bool sk_plan_record(sk_plan *plan, sk_placed_task *task, const sk_task_report *report, sk_error *error) {
    sk_stage *stage = task->stage;
    if (task->report != NULL || !is_well_formed(stage, report))
        return sk_fail(error, SK_STATE_PROTOCOL, "worker %s sent a report that does not fit task %u",
                       plan->planner.cluster->workers.items[task->worker].name, task->id);
    if (!merge_sketches(plan, stage->plan, report, error))
        return false;
    sk_task_report *kept = sk_arena_copy(plan->arena, report, sizeof *report);
    kept->partition_rows = SK_CLONE(plan->arena, report->partition_rows);
    kept->partition_bytes = SK_CLONE(plan->arena, report->partition_bytes);
    kept->nulls = SK_CLONE(plan->arena, report->nulls);
    kept->written = sk_arena_text(plan->arena, report->written);
    memset(&kept->sketches, 0, sizeof kept->sketches);
    task->report = kept;
    add_report(stage, kept, false);
    if (sk_stage_finished(stage)) {
        stage->plan->once_finished = true;
        count_distinct(plan, stage->plan);
        note_surprise(plan, stage);
    }
    return true;
}

void sk_forget_report(sk_plan *plan, sk_placed_task *task) {
    (void)plan;
    /* Its sketches stay merged: only a task that will write the same rows again is run twice. */
    if (task->report != NULL)
        add_report(task->stage, task->report, true);
    task->report = NULL;
}
