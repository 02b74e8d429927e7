/* The scheduler, in a simulation: see simulation.h for what every one of these runs checks. */
#include "tests/unit/planning.h"
#include "tests/unit/simulation.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    LAYOUTS = 1500,
    MOST_WORKERS = 6
};

static const char *const queries[] = {
    "with c as (from t union all from s) select * from c c1 join c c2 on c1.a = c2.b",
    "with c as materialized (select a + 1 as a, b from (from t union all from s) where b > 0) "
    "select * from c join s using (a) union all select a, max(b), 0 from c group by a",
    "with c as materialized (select t.* from (from t union all from s) t join s using (a)), "
    "d as materialized (select a, count(*) as b from c group by a) "
    "select * from d join d e using (a) join c on c.b = e.b order by 1 limit 5",
    "with c as materialized (select max(a) as a from t union all select a from s) "
    "select * from t where a not in (from c) and b > (select min(a) from c)",
};

static unsigned short seed[3];

static size_t below(size_t bound) {
    return (size_t)nrand48(seed) % bound;
}

static void scatter(sk_cluster *cluster, size_t most_splits) {
    sk_arena *arena = planning_arena();
    cluster->workers.count = 1 + below(MOST_WORKERS);
    SK_EACH (table, cluster->tables) {
        table->splits.count = 0;
        for (size_t splits = below(most_splits); splits > 0; splits--) {
            sk_split split = {.name = "split", .locator = "split", .rows = UINT64_C(1) << below(26)};
            for (size_t holders = 1 + below(3); holders > 0; holders--)
                sk_numbers_add(arena, &split.workers, (uint32_t)below(cluster->workers.count));
            SK_PUSH(arena, table->splits, split);
        }
    }
}

static sk_cluster *empty_tables(void) {
    sk_cluster *cluster = use_layout("{'workers': ['w0', 'w1', 'w2', 'w3', 'w4', 'w5'], 'tables': {"
                                     "'t': {'columns': {'a': 'INTEGER', 'b': 'INTEGER'}, 'splits': []},"
                                     "'s': {'columns': {'a': 'INTEGER', 'b': 'INTEGER'}, 'splits': []}}}");
    SK_EACH (table, cluster->tables)
        table->rows = 1000;
    return cluster;
}

/* Every worker can read every split. */
static sk_cluster *shared_tables(size_t workers) {
    sk_cluster *cluster = empty_tables();
    sk_split split = {.name = "split", .locator = "split", .rows = 4000000};
    cluster->workers.count = workers;
    for (uint32_t worker = 0; worker < workers; worker++)
        SK_PUSH(planning_arena(), split.workers, worker);
    SK_EACH (table, cluster->tables)
        for (size_t i = 0; i < 300; i++)
            SK_PUSH(planning_arena(), table->splits, split);
    return cluster;
}

static simulation_outcome must_simulate(sk_cluster *cluster, const char *sql, const char *settings,
                                        simulation_options options) {
    simulation_outcome outcome;
    sk_error error;
    options.settings = read_settings(settings);
    /* Losing a split's last holder is an honest failure. */
    if (!simulate(bind_query(sql), cluster, &options, &outcome, &error) &&
        (outcome.losses == 0 || strcmp(error.sqlstate, SK_STATE_RESOURCES) != 0))
        fail_msg("seed %u, %s: %s", (unsigned)options.seed, settings, error.message);
    return outcome;
}

static void pieces_and_counts_hold_on_random_layouts(void **state) {
    static const char *const modes[] = {"auto", "colocated", "colocated", "exchange", "inline"};
    static const char *const strategies[] = {"auto", "broadcast", "shuffle"};
    static const char *const schedulings[] = {"auto", "fixed", "restless", "restless"};
    static const int partitions[] = {0, 1, 16};
    sk_cluster *cluster = empty_tables();
    simulation_outcome total = {0};
    size_t uneven = 0;
    for (unsigned round = 0; round < LAYOUTS; round++) {
        seed[0] = seed[1] = seed[2] = (unsigned short)round;
        scatter(cluster, round % 2 == 0 ? 6 : 20);
        const char *settings = sk_arena_format(
            planning_arena(), "cte_mode=%s join_strategy=%s partitions=%d adaptive=%u scheduling=%s",
            modes[round % 5], strategies[round / 5 % 3], partitions[round / 15 % 3], round / 45 % 2,
            schedulings[round / 90 % 4]);
        simulation_options options = {round, .stragglers = 0.3, .lifetime = 30};
        options.losses = (unsigned)below(2);
        options.joiners = (unsigned)below(2);
        simulation_outcome outcome =
            must_simulate(cluster, queries[below(SK_COUNT(queries))], settings, options);
        total.copies += outcome.copies;
        total.reruns_of_sinks += outcome.reruns_of_sinks;
        uneven += outcome.uneven_counts;
    }
    /* Otherwise one count for the whole cluster, made once, would have passed too. */
    assert_true(uneven > LAYOUTS / 10 && total.copies > LAYOUTS && total.reruns_of_sinks > 0);
}

static const char aggregate[] = "select b % 10, sum(a) from t group by 1";

static void others_take_a_stragglers_work(void **state) {
    sk_cluster *cluster = shared_tables(3);
    const char *sql = "select sum(a), max(b) from t";
    simulation_outcome healthy = must_simulate(cluster, sql, "", (simulation_options){0});
    simulation_outcome fixed =
        must_simulate(cluster, sql, "scheduling=fixed", (simulation_options){.stragglers = 0.34});
    simulation_outcome moved = must_simulate(cluster, sql, "", (simulation_options){.stragglers = 0.34});
    assert_int_equal(healthy.copies, 0);
    assert_true(fixed.moved == 0 && fixed.microseconds > 4 * healthy.microseconds);
    assert_true(moved.copies > 0 && moved.moved > moved.copies &&
                moved.microseconds < 2 * healthy.microseconds);
}

static void a_worker_that_joins_helps(void **state) {
    sk_cluster *cluster = shared_tables(2);
    simulation_outcome alone = must_simulate(cluster, aggregate, "", (simulation_options){0});
    simulation_outcome helped = must_simulate(cluster, aggregate, "", (simulation_options){.joiners = 2});
    assert_true(helped.by_joiners > 0 && helped.microseconds < alone.microseconds);
}

static void a_task_of_very_many_splits_is_sent_in_parts(void **state) {
    sk_cluster *cluster = shared_tables(2);
    sk_table *table = cluster->tables.items;
    while (table->splits.count < 500000)
        SK_PUSH(planning_arena(), table->splits, table->splits.items[0]);
    simulation_outcome outcome =
        must_simulate(cluster, "select a from t", "scheduling=fixed", (simulation_options){0});
    assert_int_equal(outcome.attempts, 2 * 3);
}

/* As after a loss on a large cluster, where each worker has one partition. */
static void one_partition_too_many_does_not_divide_them_all(void **state) {
    static const char sql[] =
        "select sum(t.b), max(t.b * s.b) from t join (from s where a < 9) s on t.a = s.b";
    sk_cluster *cluster = shared_tables(6);
    sk_numbers all = {0};
    cluster->workers.count = 0;
    for (uint32_t i = 0; i < 300; i++) {
        const char *name = sk_arena_format(planning_arena(), "w%03u", i);
        SK_PUSH(planning_arena(), cluster->workers, (sk_member){name, name, true});
        SK_PUSH(planning_arena(), all, i);
    }
    SK_EACH (table, cluster->tables)
        SK_EACH (split, table->splits)
            split->workers = all;
    simulation_outcome even =
        must_simulate(cluster, sql, "join_strategy=shuffle partitions=300", (simulation_options){0});
    simulation_outcome uneven =
        must_simulate(cluster, sql, "join_strategy=shuffle partitions=301", (simulation_options){0});
    assert_in_range(uneven.bytes, even.bytes, even.bytes * 5 / 4);
}

static simulation_outcome lose_one_at_every_moment(const char *sql, const char *settings) {
    sk_cluster *cluster = shared_tables(4);
    simulation_outcome total = {0};
    for (uint64_t round = 0; round < 40; round++) {
        simulation_outcome outcome =
            must_simulate(cluster, sql, settings, (simulation_options){round, .losses = 1, .lifetime = 60});
        total.restarts += outcome.restarts;
        total.reruns_of_sinks += outcome.reruns_of_sinks;
    }
    return total;
}

static void a_lost_cte_is_written_again_without_a_restart(void **state) {
    const char *sql =
        "with c as materialized (select a, sum(b) as b from t group by a) from c join c d on c.a = d.b";
    for (int adaptive = 0; adaptive < 2; adaptive++) {
        simulation_outcome total = lose_one_at_every_moment(
            sql, adaptive ? "cte_mode=colocated" : "cte_mode=colocated adaptive=off");
        assert_true(total.restarts == 0 && total.reruns_of_sinks > 0);
    }
}

static void a_volatile_cte_is_never_written_twice_in_one_run(void **state) {
    const char *sql = "with c as materialized (select a, random() as r from t) from c join c d on c.a = d.r";
    simulation_outcome total = lose_one_at_every_moment(sql, "cte_mode=colocated");
    assert_true(total.restarts > 0 && total.reruns_of_sinks == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_and_counts_hold_on_random_layouts),
        cmocka_unit_test(others_take_a_stragglers_work),
        cmocka_unit_test(a_worker_that_joins_helps),
        cmocka_unit_test(one_partition_too_many_does_not_divide_them_all),
        cmocka_unit_test(a_task_of_very_many_splits_is_sent_in_parts),
        cmocka_unit_test(a_lost_cte_is_written_again_without_a_restart),
        cmocka_unit_test(a_volatile_cte_is_never_written_twice_in_one_run),
    };
    return cmocka_run_group_tests(tests, planning_setup, planning_teardown);
}
