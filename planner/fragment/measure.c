/* Adds up what finished tasks report. */
#include "planner/fragment/passes.h"
#include "skein/compact.h"
#include "skein/sketch.h"

#define SURPRISING_FACTOR 10.0

static bool is_well_formed(const sk_stage *stage, const sk_task_report *report) {
    const sk_physical_stage *physical = stage->plan->physical;
    if (stage->plan->is_result)
        return true;
    return sk_report_fits(report, stage->partitions) &&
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
                        stage->fragments.items[0]->id, actual, expected);
}

bool sk_plan_accept(sk_plan *plan, const sk_stage *stage, const sk_task_report *report) {
    sk_error unused;
    return is_well_formed(stage, report) && merge_sketches(plan, stage->plan, report, &unused);
}

static void add_counts(uint64_t *totals, sk_counts counts) {
    for (size_t i = 0; i < counts.count; i++)
        totals[i] += counts.items[i];
}

void sk_plan_finish(sk_plan *plan, const sk_stage *stage, sk_measurements measurements) {
    sk_physical_stage *physical = stage->plan->physical;
    physical->output.finished = true;
    if (stage->plan->is_result)
        return;
    stage->plan->home_bytes = SK_NEW_ARRAY(plan->arena, uint64_t, plan->planner.cluster->workers.count);
    uint64_t in_each_partition = 0;
    SK_EACH (each, measurements) {
        physical->output.rows += each->report->rows_out;
        physical->output.bytes += each->report->bytes_out;
        stage->plan->home_bytes[each->home] += each->report->bytes_out;
        in_each_partition += sk_report_add_bytes(each->report, stage->partitions, physical->partition_bytes);
        add_counts(physical->output.nulls, each->report->nulls);
    }
    for (uint32_t i = 0; i < stage->partitions; i++) {
        physical->partition_bytes[i] += in_each_partition;
        if (stage->partitions > 1)
            physical->output.largest_partition =
                SK_MAX(physical->output.largest_partition, physical->partition_bytes[i]);
    }
    count_distinct(plan, stage->plan);
    note_surprise(plan, stage);
}
