/* Each test is a layout, a query and the fragments that are expected. */
#include "planner/fragment/passes.h"
#include "tests/unit/planning.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define COLUMNS "'columns': {'a': 'INTEGER', 'b': 'INTEGER'}"
#define ON(workers, rows) "{'workers': [" workers "], 'rows': " #rows "}"
#define SPREAD(rows) ON("'w0'", rows) ", " ON("'w1'", rows)
#define EVERYWHERE(rows) ON("'w0', 'w1'", rows)

/* big and other are spread; small is spread but tiny; tiny is on both; west and east are on one worker each.
 */
// clang-format off
static const char layout[] =
    "{'workers': ['w0', 'w1'], 'tables': {"
    "'big': {" COLUMNS ", 'splits': [" SPREAD(50000000) "]},"
    "'other': {" COLUMNS ", 'splits': [" SPREAD(40000000) "]},"
    "'small': {" COLUMNS ", 'splits': [" SPREAD(100) "]},"
    "'tiny': {" COLUMNS ", 'splits': [" EVERYWHERE(100) "]},"
    "'west': {" COLUMNS ", 'splits': [" ON("'w0'", 9000000) "]},"
    "'east': {" COLUMNS ", 'splits': [" ON("'w1'", 9000000) "]}}}";
// clang-format on

static void expect(const char *sql, const char *settings, const char *fragments) {
    use_layout(layout);
    assert_string_equal(outline(plan_query(sql, settings)), fragments);
}

static void scans_run_only_where_the_data_is(void **state) {
    (void)state;
    expect("select * from east", "", "w1: east -> result\n");
    expect("select * from big where a > 1", "", "w0 w1: big -> result\n");
}

static void aggregates_have_two_halves(void **state) {
    (void)state;
    expect("select sum(a), avg(b), stddev(a) from big", "", "w0 w1: big -> gather\none: -> result\n");
    expect("select a, count(*) from big group by a", "", "w0 w1: big -> hash\nw0 w1: -> result\n");
    expect("select count(distinct a) from big", "", "w0 w1: big -> hash\nw0 w1: -> gather\none: -> result\n");
}

static void joins_move_as_little_as_they_may(void **state) {
    (void)state;
    expect("select * from big join tiny using (a)", "", "w0 w1: big tiny -> result\n");
    expect("select * from big join small using (a)", "", "w0 w1: small -> broadcast\nw0 w1: big -> result\n");
    expect("select * from big join other using (a)", "",
           "w0 w1: big -> hash\nw0 w1: other -> hash\nw0 w1: -> result\n");
}

static void a_preserved_side_is_never_broadcast(void **state) {
    (void)state;
    use_layout(layout);
    assert_string_equal(
        outline(plan_query("select * from small left join big using (a)", "join_strategy=broadcast")),
        "w0 w1: big -> broadcast\nw0 w1: small -> result\n");
    assert_null(
        strstr(outline(plan_query("select * from small full join big using (a)", "join_strategy=broadcast")),
               "broadcast"));
}

static void a_partitioning_is_reused(void **state) {
    (void)state;
    expect("select big.a, sum(other.b) from big join other using (a) group by 1", "",
           "w0 w1: big -> hash\nw0 w1: other -> hash\nw0 w1: -> result\n");
}

static void each_union_branch_is_a_fragment(void **state) {
    (void)state;
    expect("select sum(a) from (from west union all from east)", "",
           "w0: west -> gather\nw1: east -> gather\none: -> result\n");
    expect("select max(a) from big union all select a from other", "partitions=1",
           "w0 w1: big -> gather\none: -> result\nw0 w1: other -> result\n");
}

static void a_volatile_input_is_computed_once(void **state) {
    (void)state;
    const char *planned =
        (use_layout(layout),
         outline(plan_query("select * from big join (select a, random() from tiny) using (a)", "")));
    assert_non_null(strstr(planned, ": tiny -> broadcast\nw0 w1: big -> result\n"));
}

static void a_large_sort_uses_ranges(void **state) {
    (void)state;
    expect(
        "select * from big order by a", "",
        "w0 w1: big -> cte_sink\nw0 w1: -> gather\none: -> broadcast\nw0 w1: -> range\nw0 w1: -> result\n");
    expect("select * from big order by a limit 3", "", "w0 w1: big -> gather\none: -> result\n");
}

static void clustered_scans_are_aligned_and_pruned(void **state) {
    (void)state;
    sk_cluster *cluster = use_layout(
        "{'workers': ['w0', 'w1'], 'tables': {"
        "'t': {" COLUMNS ", 'splits': [" EVERYWHERE(9000000) "," EVERYWHERE(
            9000000) "]},"
                     "'s': {" COLUMNS ", 'splits': [" EVERYWHERE(8000000) "," EVERYWHERE(8000000) "]}}}");
    static const sk_bounds halves[2][2] = {{{true, false, 0, 8999999}}, {{true, false, 9000000, 17999999}}};
    SK_EACH (table, cluster->tables)
        for (size_t i = 0; i < 2; i++)
            table->splits.items[i].bounds = halves[i];
    const char *join = "select * from t join s using (a)";
    assert_string_equal(outline(plan_query(join, "")), "w0 w1: t s -> result\n");
    assert_non_null(strstr(outline(plan_query(join, "aligned_scans=off")), "hash"));

    sk_plan *lookup = plan_query("select b from t where a = 9000000", "");
    assert_int_equal(sk_plan_result(lookup)->fragments.items[0]->tasks.count, 1);
    const sk_task *task = message_for(lookup, sk_plan_result(lookup), 0);
    assert_int_equal(task->relations.items[0].ranges.count, 1);
    assert_string_equal(task->relations.items[0].ranges.items[0].locator, "split 2");
}

static bool filters_by(const char *sql, const char *comparison) {
    sk_plan *plan = plan_query(sql, "");
    const sk_task *task = message_for(plan, sk_plan_result(plan), 0);
    SK_EACH (part, task->parts)
        if (strstr(*part, comparison) != NULL)
            return true;
    return false;
}

static void an_inequality_filters_by_the_other_sides_bounds(void **state) {
    (void)state;
    static const sk_bounds wide[] = {{true, false, 0, 1000}, {0}};
    static const sk_bounds narrow[] = {{true, false, 1, 100}, {true, false, 900, 950}};
    sk_cluster *cluster = use_layout(layout);
    SK_EACH (table, cluster->tables)
        SK_EACH (split, table->splits)
            split->bounds = strcmp(table->name, "tiny") == 0 ? narrow : wide;
    assert_true(filters_by("from big join tiny on big.b = tiny.b and big.a < tiny.a", "< (100)"));
    assert_true(filters_by("from big join tiny on big.b = tiny.a and tiny.b <= big.a", ">= (900)"));
    assert_false(filters_by("from big join tiny on big.b = tiny.a and big.a < tiny.b", "(950)"));
    assert_false(filters_by("from big left join tiny on big.b = tiny.b and big.a < tiny.a", "(100)"));
    assert_false(filters_by("from big join tiny on big.b = tiny.b and big.a < tiny.a * 2", "(100)"));
}

static void a_split_with_no_usable_worker_fails_the_query(void **state) {
    (void)state;
    use_layout(layout)->workers.items[1].usable = false;
    sk_error error;
    assert_null(try_plan("select count(*) from big", "", true, &error));
    assert_non_null(strstr(error.message, "\"big\""));
    assert_non_null(strstr(error.message, "w1"));
    assert_string_equal(outline(plan_query("select * from tiny", "")), "w0: tiny -> result\n");
}

/* One table that each of eight workers can read, in splits of so many rows. */
static sk_cluster *eight_workers(size_t splits, uint64_t rows) {
    sk_cluster *cluster =
        use_layout("{'workers': ['w0', 'w1', 'w2', 'w3', 'w4', 'w5', 'w6', 'w7'], 'tables': {'t': {" COLUMNS
                   ", 'splits': [" ON("'w0', 'w1', 'w2', 'w3', 'w4', 'w5', 'w6', 'w7'", 1) "]}}}");
    sk_table *table = cluster->tables.items;
    sk_split split = table->splits.items[--table->splits.count];
    for (split.rows = rows; table->splits.count < splits;) {
        split.locator = sk_arena_format(planning_arena(), "file %zu", table->splits.count);
        SK_PUSH(planning_arena(), table->splits, split);
    }
    table->rows = splits * rows;
    return cluster;
}

static size_t scanning_tasks(const char *settings) {
    return sk_plan_stages(plan_query("select sum(a) from t", settings))
        .items[0]
        ->fragments.items[0]
        ->tasks.count;
}

static void a_stage_gets_the_tasks_that_its_work_is_worth(void **state) {
    (void)state;
    eight_workers(16, 20000);
    assert_int_equal(scanning_tasks("small_query_rows=100000"), 2);
    assert_int_equal(scanning_tasks("small_query_rows=100000 disabled_rules=stage_size"), 8);
    eight_workers(16, 5000000);
    assert_int_equal(scanning_tasks("small_query_rows=100000"), 8);
}

static void find_homes(uint32_t *homes, size_t most_each) {
    const sk_fragment *scan =
        sk_plan_stages(plan_query("select sum(a) from t", "")).items[0]->fragments.items[0];
    SK_EACH (task, scan->tasks) {
        assert_in_range(task->splits.count, 1, most_each);
        SK_EACH (split, task->splits)
            homes[*split] = task->home;
    }
}

static void a_stores_splits_keep_their_workers_when_one_leaves(void **state) {
    (void)state;
    uint32_t before[800];
    uint32_t after[800];
    sk_cluster *cluster = eight_workers(SK_COUNT(before), 1000000);
    SK_EACH (split, cluster->tables.items[0].splits)
        split->anywhere = true;
    find_homes(before, 106);
    cluster->workers.items[2].usable = false;
    find_homes(after, 121);
    size_t kept = 0;
    for (size_t i = 0; i < SK_COUNT(before); i++)
        kept += before[i] == after[i];
    assert_in_range(kept, 600, 720);
}

static void expect_invalid(const sk_plan *plan, const char *reason) {
    sk_error error;
    assert_false(sk_validate(plan, 0, &error));
    assert_non_null(strstr(error.message, reason));
}

static void the_validator_catches_damage(void **state) {
    (void)state;
    use_layout(layout);
    const char *sql = "with c as materialized (from big) select * from c join c d on c.a = d.b";
    const char *settings = "cte_mode=colocated";
    sk_plan *plan = plan_query(sql, settings);
    plan->result->fragments.items[0]->tasks.items[0].pieces--;
    expect_invalid(plan, "partition");

    plan = plan_query(sql, settings);
    plan->stages.items[0]->fragments.items[0]->tasks.items[1].pieces = 0;
    expect_invalid(plan, "split");

    plan = plan_query(sql, settings);
    plan->stages.items[1]->fragments.items[0]->tasks.count--;
    expect_invalid(plan, "stored rows");

    plan = plan_query("select * from big join small using (a)", "");
    sk_node *join = plan->result->plan->physical->root->operation;
    while (join->kind != SK_NODE_JOIN)
        join = join->children.items[0];
    join->join = SK_JOIN_FULL;
    expect_invalid(plan, "distributed");
}

static void malformed_layouts_name_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{", "line 1"},
        {"{\"workers\": []}", "workers"},
        {"{\"workers\": [\"a\", \"a\"]}", "twice"},
        {"{\"workers\": [\"a\"], \"tables\": {\"t\": {}}}", "columns"},
        {"{\"workers\": [\"a\"], \"tables\": {\"t\": {\"columns\": {\"x\": \"INT\"}, "
         "\"splits\": [{\"workers\": [\"b\"], \"rows\": 1}]}}}",
         "unknown worker \"b\""},
    };
    use_layout(layout);
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_error error;
        assert_null(sk_layout_parse(planning_arena(), cases[i][0], strlen(cases[i][0]), &error));
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_run_only_where_the_data_is),
        cmocka_unit_test(aggregates_have_two_halves),
        cmocka_unit_test(joins_move_as_little_as_they_may),
        cmocka_unit_test(a_preserved_side_is_never_broadcast),
        cmocka_unit_test(a_partitioning_is_reused),
        cmocka_unit_test(each_union_branch_is_a_fragment),
        cmocka_unit_test(a_volatile_input_is_computed_once),
        cmocka_unit_test(a_large_sort_uses_ranges),
        cmocka_unit_test(clustered_scans_are_aligned_and_pruned),
        cmocka_unit_test(an_inequality_filters_by_the_other_sides_bounds),
        cmocka_unit_test(a_split_with_no_usable_worker_fails_the_query),
        cmocka_unit_test(a_stage_gets_the_tasks_that_its_work_is_worth),
        cmocka_unit_test(a_stores_splits_keep_their_workers_when_one_leaves),
        cmocka_unit_test(the_validator_catches_damage),
        cmocka_unit_test(malformed_layouts_name_the_cause),
    };
    return cmocka_run_group_tests(tests, planning_setup, planning_teardown);
}
