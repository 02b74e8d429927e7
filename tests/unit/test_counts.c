/* On random layouts, the CTE counts that each task carries equal a recount of the tasks as they were placed.
 */
#include "tests/unit/planning.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    LAYOUTS = 3000,
    MOST_WORKERS = 6,
    MOST_CTES = 8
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

static void scatter(sk_cluster *cluster) {
    sk_arena *arena = planning_arena();
    cluster->workers.count = 1 + below(MOST_WORKERS);
    SK_EACH (table, cluster->tables) {
        table->splits.count = 0;
        for (size_t splits = below(6); splits > 0; splits--) {
            sk_split split = {.name = "split", .locator = "split", .rows = UINT64_C(1) << below(26)};
            for (size_t holders = 1 + below(3); holders > 0; holders--)
                sk_numbers_add(arena, &split.workers, (uint32_t)below(cluster->workers.count));
            SK_PUSH(arena, table->splits, split);
        }
    }
}

typedef struct {
    uint32_t worker;
    sk_cte_counts carried;
    bool sink;
} registration;
typedef SK_LIST(registration) registrations;

/* From the messages themselves, which is all that a worker ever sees. */
static registrations run_to_the_end(sk_plan *plan) {
    sk_arena *arena = planning_arena();
    registrations all = {0};
    for (size_t i = 0; i < sk_plan_stages(plan).count; i++) {
        SK_EACH (placed, sk_plan_stages(plan).items[i]->tasks) {
            sk_error error;
            const sk_task *task = sk_plan_task(plan, *placed, arena, &error);
            if (task->output.kind == SK_OUTPUT_CTE)
                SK_PUSH(arena, all, (registration){(*placed)->worker, task->output.cte, true});
            SK_EACH (relation, task->relations)
                if (relation->kind == SK_RELATION_CTE)
                    SK_PUSH(arena, all, (registration){(*placed)->worker, relation->cte, false});
        }
        finish_stage(plan, i, 10);
    }
    return all;
}

static void counts_equal_a_recount(void **state) {
    (void)state;
    static const char *const modes[] = {"auto", "colocated", "colocated", "exchange", "inline"};
    static const char *const strategies[] = {"auto", "broadcast", "shuffle"};
    static const int partitions[] = {0, 1, 16};
    sk_cluster *cluster = use_layout("{'workers': ['w0', 'w1', 'w2', 'w3', 'w4', 'w5'], 'tables': {"
                                     "'t': {'columns': {'a': 'INTEGER', 'b': 'INTEGER'}, 'splits': []},"
                                     "'s': {'columns': {'a': 'INTEGER', 'b': 'INTEGER'}, 'splits': []}}}");
    SK_EACH (table, cluster->tables)
        table->rows = 1000;
    size_t uneven = 0;
    for (int round = 0; round < LAYOUTS; round++) {
        seed[0] = seed[1] = seed[2] = (unsigned short)round;
        scatter(cluster);
        const char *settings =
            sk_arena_format(planning_arena(), "cte_mode=%s join_strategy=%s partitions=%d",
                            modes[below(SK_COUNT(modes))], strategies[below(3)], partitions[below(3)]);
        registrations all = run_to_the_end(plan_query(queries[below(SK_COUNT(queries))], settings));
        uint32_t placed[MOST_WORKERS][MOST_CTES][2] = {0};
        SK_EACH (each, all)
            placed[each->worker][each->carried.id][each->sink]++;
        SK_EACH (each, all) {
            const uint32_t *recount = placed[each->worker][each->carried.id];
            if (each->carried.sink_num != recount[true] || each->carried.source_num != recount[false])
                fail_msg("layout %d: CTE %u on w%u", round, each->carried.id, each->worker);
            uneven += each->carried.id == all.items[0].carried.id &&
                      each->carried.sink_num != all.items[0].carried.sink_num;
        }
    }
    /* Otherwise one count for the whole cluster would have passed too. */
    assert_true(uneven > LAYOUTS / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_equal_a_recount)};
    return cmocka_run_group_tests(tests, planning_setup, planning_teardown);
}
