/* What the planner does with the reports that it is given. */
#include "planner/fragment/fragment.h"
#include "skein/sketch.h"
#include "tests/unit/planning.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define SPREAD(rows) "{'workers': ['w0'], 'rows': " #rows "}, {'workers': ['w1'], 'rows': " #rows "}"
#define TABLE(name, splits)                                                                                  \
    "'" name "': {'columns': {'a': 'INTEGER', 'b': 'INTEGER'}, 'splits': [" splits "]}"
#define BIG TABLE("big", SPREAD(90000000))
#define OTHER TABLE("other", SPREAD(40000000))
#define SMALL TABLE("small", SPREAD(1000))

static const char layout[] = "{'workers': ['w0', 'w1'], 'tables': {" BIG "," OTHER "," SMALL "}}";

static bool adapted(const sk_plan *plan, const char *rule) {
    SK_EACH (adaptation, plan->planner.adaptations)
        if (strcmp(adaptation->rule, rule) == 0)
            return true;
    return false;
}

static sk_plan *start(const char *sql, const char *settings) {
    use_layout(layout);
    return start_query(sql, settings);
}

static void a_side_that_turns_out_small_is_broadcast(void **state) {
    (void)state;
    sk_plan *plan = start("select * from big join other using (a)", "");
    assert_int_equal(sk_plan_stages(plan).count, 1);
    finish_stage(plan, 0, 50);
    assert_string_equal(outline(plan), "w0 w1: other -> broadcast\nw0 w1: big -> result\n");
    assert_true(adapted(plan, "join_strategy"));
}

static void a_broadcast_that_turns_out_large_is_shuffled(void **state) {
    (void)state;
    sk_plan *plan = start("select * from big join small using (a)", "");
    assert_non_null(strstr(outline(plan), "broadcast"));
    finish_stage(plan, 0, 900000000);
    assert_null(strstr(outline(plan), "broadcast"));
    assert_true(adapted(plan, "join_strategy"));
    assert_true(adapted(plan, "build_side"));
}

static void every_kind_of_join_builds_on_its_smaller_side(void **state) {
    (void)state;
    static const char *const queries[] = {
        "select * from big left join small using (a)", "select * from big full join small using (a)",
        "select * from big semi join small using (a)", "select * from big anti join small using (a)"};
    for (size_t i = 0; i < SK_COUNT(queries); i++) {
        sk_plan *plan = start(queries[i], "");
        finish_stage(plan, 0, 900000000);
        assert_true(adapted(plan, "build_side"));
    }
}

static void a_static_plan_is_committed_whole(void **state) {
    (void)state;
    sk_plan *plan = start("select * from big join other using (a)", "adaptive=off");
    assert_non_null(sk_plan_result(plan));
    finish_stage(plan, 0, 50);
    assert_int_equal(plan->planner.adaptations.count, 0);
}

static void an_empty_input_skips_the_other_side(void **state) {
    (void)state;
    sk_plan *plan = start("select count(*) from big join other using (a)", "");
    finish_stage(plan, 0, 0);
    assert_string_equal(outline(plan), "w0 w1: other -> hash\none: -> result\n");
    assert_int_equal(sk_plan_result(plan)->inputs.count, 0);
}

static void a_selective_input_is_joined_earlier(void **state) {
    (void)state;
    /* DuckDB joins big to small first. Then other turns out to be nearly empty. */
    static const sk_bounds bounds[] = {{0}, {true, false, 0, 999999}};
    sk_table *big = use_layout(layout)->tables.items;
    SK_EACH (split, big->splits)
        split->bounds = bounds;
    sk_plan *plan = start_query("select big.a from big join small using (a) join other on other.b = big.b",
                                "join_strategy=shuffle");
    sk_stages scans = sk_plan_stages(plan);
    SK_EACH (scan, scans)
        if (strcmp((*scan)->fragments.items[0]->plan->leaves.items[0]->operation->table->name, "other") == 0)
            finish_stage(plan, (*scan)->id, 20);
    assert_true(adapted(plan, "join_order"));
}

static sk_task_report sketched_report(sk_plan *plan, const sk_stage *stage, uint32_t precision,
                                      uint64_t first) {
    sk_task_report report = report_for(plan, stage, 1000);
    uint8_t *registers = sk_arena_allocate(planning_arena(), (size_t)1 << precision);
    for (uint64_t key = first; key < first + 1000; key++) {
        uint64_t hash = key * UINT64_C(0x9E3779B97F4A7C15);
        hash = (hash ^ hash >> 32U) * UINT64_C(0xD6E8FEB86659FD93);
        hash ^= hash >> 32U;
        sk_sketch_add(registers, precision, &hash, 1);
    }
    SK_PUSH(planning_arena(), report.sketches, (sk_bytes){registers, (size_t)1 << precision});
    return report;
}

static void sketches_merge_only_if_every_task_has_one(void **state) {
    (void)state;
    for (int second_sketches = 0; second_sketches < 2; second_sketches++) {
        sk_plan *plan = start("select distinct a from big", "");
        const sk_stage *stage = sk_plan_stages(plan).items[0];
        sk_task_report wrong = sketched_report(plan, stage, 10, 1);
        assert_false(sk_plan_accept(plan, stage, &wrong));
        sk_task_report reports[] = {sketched_report(plan, stage, 12, 1),
                                    sketched_report(plan, stage, 12, 501)};
        reports[1].sketches.count = second_sketches;
        assert_true(sk_plan_accept(plan, stage, &reports[0]) && sk_plan_accept(plan, stage, &reports[1]));
        sk_plan_finish(plan, stage,
                       (sk_measurements){(sk_measurement[]){{0, &reports[0]}, {1, &reports[1]}}, 2});
        if (second_sketches)
            assert_in_range(stage->plan->physical->output.distinct[0], 1425, 1575);
        else
            assert_true(stage->plan->physical->output.distinct[0] < 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_side_that_turns_out_small_is_broadcast),
        cmocka_unit_test(a_broadcast_that_turns_out_large_is_shuffled),
        cmocka_unit_test(every_kind_of_join_builds_on_its_smaller_side),
        cmocka_unit_test(a_static_plan_is_committed_whole),
        cmocka_unit_test(an_empty_input_skips_the_other_side),
        cmocka_unit_test(a_selective_input_is_joined_earlier),
        cmocka_unit_test(sketches_merge_only_if_every_task_has_one),
    };
    return cmocka_run_group_tests(tests, planning_setup, planning_teardown);
}
