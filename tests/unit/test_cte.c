#include "worker/cte.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum {
    QUERY = 7,
    CTE = 3
};

#define TASKS(...)                                                                                           \
    ((sk_numbers){(uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define NO_TASKS ((sk_numbers){0})

typedef struct {
    sk_cte_source source;
    int calls;
    uint64_t rows;
    sk_error error;
} reader;

static sk_budget *budget;
static sk_cte_manager *manager;
static sk_cte_party plan; /* the counts of the last manifest */
static sk_numbers wanted; /* the outputs that a new reader names: at first, one of each sink */
static sk_error error;

static int set_up(void **state) {
    budget = sk_budget_create(1 << 20, "unused");
    manager = sk_cte_manager_create("w0");
    return 0;
}

static int tear_down(void **state) {
    sk_cte_manager_destroy(manager);
    bool leaked = budget->stored_bytes > 0;
    sk_budget_destroy(budget);
    return leaked;
}

static void manifest(uint32_t version, sk_numbers sinks, sk_numbers sources) {
    sk_manifest_entry entry = {CTE, "c", sinks, sources};
    sk_cte_set_manifest(manager, &(sk_manifest){QUERY, version, {&entry, 1}});
    plan = (sk_cte_party){.query = QUERY, .counts = {CTE, sinks.count, sources.count}};
    wanted = sinks;
}

/* Task 101 is another batch of the fragment of task 1. */
static sk_cte_party party(uint32_t task) {
    sk_cte_party made = plan;
    made.task = task;
    made.fragment = task % 100;
    return made;
}

static bool add_sink(uint32_t task) {
    sk_cte_party sink = party(task);
    return sk_cte_add_sink(manager, &sink, &error);
}

/* A sink writes as many rows as its task's number, so a reader's total says whose output it got. */
static void finish_sink(uint32_t task) {
    sk_store *store = sk_store_create(budget, 1);
    assert_non_null(sk_store_place(store, 0, &(sk_block_header){SK_BLOCK_PLAIN, 64, task}));
    sk_cte_party sink = party(task);
    sk_cte_end_sink(manager, &sink, store);
    sk_store_release(store);
}

static void run_sink(uint32_t task) {
    assert_true(add_sink(task));
    finish_sink(task);
}

static void on_ready(void *context, sk_stores outputs, const sk_error *failure) {
    reader *told = context;
    told->calls++;
    if (failure != NULL)
        told->error = *failure;
    sk_arena *arena = sk_arena_create();
    sk_stored_blocks blocks = {0};
    SK_EACH (output, outputs)
        sk_store_select_all(*output, arena, &blocks);
    SK_EACH (block, blocks)
        told->rows += (*block)->rows;
    sk_arena_destroy(arena);
}

static bool add_reader(reader *added, uint32_t task) {
    *added = (reader){.source = {party(task), wanted, on_ready, added}};
    return sk_cte_add_source(manager, &added->source, &error);
}

static void assert_read(const reader *told, uint64_t rows) {
    assert_int_equal(told->calls, 1);
    assert_int_equal(told->error.kind, SK_ERROR_NONE);
    assert_int_equal(told->rows, rows);
}

static void assert_says(const char *text) {
    if (strstr(error.message, text) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", error.message, text);
}

static void assert_freed(void) {
    assert_int_equal(sk_cte_entries(manager), 0);
    assert_int_equal(budget->stored_bytes, 0);
}

/* The digits of `order`, in a mixed base, pick among what is left: each sink finishes and each reader comes.
 */
static void arrive_in_order(unsigned order) {
    uint32_t events[] = {1, 2, 10, 11};
    unsigned finished = 0;
    reader readers[2] = {0};
    manifest(1, TASKS(1, 2), TASKS(10, 11));
    assert_true(add_sink(1) && add_sink(2));
    for (unsigned left = SK_COUNT(events); left > 0; order /= left--) {
        uint32_t task = events[order % left];
        events[order % left] = events[left - 1];
        if (task >= 10)
            assert_true(add_reader(&readers[task - 10], task));
        else
            finish_sink(task);
        finished += task < 10;
        if (finished < 2)
            assert_int_equal(readers[0].calls + readers[1].calls, 0);
    }
    assert_read(&readers[0], 3);
    assert_read(&readers[1], 3);
    sk_cte_drop_query(manager, QUERY);
}

static void sinks_and_readers_may_meet_in_any_order(void **state) {
    for (unsigned order = 0; order < 4 * 3 * 2; order++)
        arrive_in_order(order);
}

static void a_fragments_batches_are_one_sink_and_only_those_named_are_read(void **state) {
    reader only;
    manifest(1, TASKS(1), TASKS(10));
    run_sink(1);
    run_sink(101);
    run_sink(201);
    wanted = TASKS(1, 201);
    assert_true(add_reader(&only, 10));
    assert_read(&only, 202);
    sk_cte_drop_output(manager, QUERY, 101);
    assert_int_equal(budget->stored_bytes, 2 * 64);
}

static void a_reader_with_no_sink_reads_nothing_at_once(void **state) {
    reader only;
    manifest(1, NO_TASKS, TASKS(10));
    assert_true(add_reader(&only, 10));
    assert_read(&only, 0);
}

static void a_running_sink_holds_readers_back_until_the_query_ends(void **state) {
    reader only;
    manifest(1, TASKS(1, 2), TASKS(10));
    run_sink(1);
    assert_true(add_sink(2));
    assert_true(add_reader(&only, 10));
    sk_cte_end_query(manager, QUERY);
    sk_cte_end_source(manager, &only.source);
    assert_int_equal(only.calls, 0);
    assert_freed();
}

static void global_counts_fail_at_once(void **state) {
    reader only;
    manifest(1, TASKS(1), TASKS(10, 11));
    plan.counts.sink_num = 2;
    assert_false(add_reader(&only, 10));
    assert_says("CTE \"c\" on worker w0: task 10 was given sink_num 2, but the manifest places 1 there");
    assert_int_equal(error.kind, SK_ERROR_FINAL);
    assert_false(add_sink(1));
    plan.counts = (sk_cte_counts){CTE, 1, 4};
    assert_false(add_sink(1));
    assert_says("source_num 4, but the manifest places 2");
}

static void strangers_and_duplicates_are_refused(void **state) {
    reader readers[3];
    manifest(1, TASKS(1), TASKS(10, 10));
    assert_false(add_sink(2));
    assert_says("task 2 is not a listed sink");
    assert_false(add_reader(&readers[0], 11));
    assert_says("task 11 is not a listed source");

    assert_true(add_sink(1));
    assert_false(add_sink(1));
    finish_sink(1);
    assert_false(add_sink(1));
    assert_says("already registered as a sink");
    assert_true(add_reader(&readers[0], 10));
    assert_true(add_reader(&readers[1], 10));
    assert_false(add_reader(&readers[2], 10));
    assert_read(&readers[1], 1);

    plan.counts.id = CTE + 1;
    assert_false(add_sink(1));
    assert_says("not in the manifest of worker w0");
}

static void failed_tasks_may_try_again(void **state) {
    reader only;
    manifest(1, TASKS(1), TASKS(10));
    assert_true(add_sink(1));
    assert_true(add_reader(&only, 10));
    sk_cte_party sink = party(1);
    sk_cte_end_sink(manager, &sink, NULL);
    assert_int_equal(only.error.kind, SK_ERROR_LOST);
    sk_cte_end_source(manager, &only.source);
    run_sink(1);
    assert_true(add_reader(&only, 10));
    assert_read(&only, 1);
}

static void freeing_needs_both_the_release_and_the_readers(void **state) {
    for (int release_first = 0; release_first < 2; release_first++) {
        reader first;
        manifest(1, TASKS(1), TASKS(10, 11)); /* the second reader is skipped */
        run_sink(1);
        assert_true(add_reader(&first, 10));
        for (int turn = 0; turn < 2; turn++) {
            assert_int_equal(sk_cte_entries(manager), 1);
            assert_true(budget->stored_bytes > 0);
            if (turn == release_first)
                sk_cte_end_source(manager, &first.source);
            else
                sk_cte_release(manager, QUERY, CTE);
        }
        assert_freed();
        sk_cte_drop_query(manager, QUERY);
    }
}

static void a_freed_entry_never_reads_as_empty(void **state) {
    reader late;
    manifest(1, TASKS(1), TASKS(10));
    run_sink(1);
    sk_cte_release(manager, QUERY, CTE);
    manifest(2, TASKS(1), TASKS(11));
    assert_true(add_reader(&late, 11));
    assert_int_equal(late.error.kind, SK_ERROR_LOST);
    sk_cte_end_source(manager, &late.source);

    manifest(3, TASKS(2), TASKS(12));
    run_sink(2);
    assert_true(add_reader(&late, 12));
    assert_read(&late, 2);
}

static void a_newer_manifest_replaces_the_counts(void **state) {
    reader early;
    reader moved;
    manifest(1, TASKS(1, 2, 4), TASKS(10, 11));
    run_sink(1);
    run_sink(2);
    assert_true(add_sink(4));
    assert_true(add_reader(&moved, 11));

    manifest(2, TASKS(1, 8), TASKS(10));
    assert_int_equal(moved.error.kind, SK_ERROR_LOST);
    assert_int_equal(budget->stored_bytes, 64);
    finish_sink(4);
    assert_true(add_sink(8));
    assert_true(add_reader(&early, 10));
    assert_int_equal(early.calls, 0);
    finish_sink(8);
    assert_read(&early, 1 + 8);
}

static void an_older_manifest_is_ignored(void **state) {
    manifest(2, TASKS(2), TASKS(10));
    manifest(1, TASKS(1), TASKS(10));
    assert_false(add_sink(1));
    assert_true(add_sink(2));
}

static void an_entry_that_a_manifest_leaves_out_is_dropped(void **state) {
    manifest(1, TASKS(1), TASKS(10));
    run_sink(1);
    sk_cte_set_manifest(manager, &(sk_manifest){QUERY, 2});
    assert_freed();
}

static void an_ended_query_cannot_come_back(void **state) {
    manifest(1, TASKS(1, 2), TASKS(10));
    assert_true(add_sink(1));
    sk_cte_end_query(manager, QUERY);
    finish_sink(1);
    manifest(2, TASKS(1, 2), TASKS(10));
    assert_false(add_sink(2));
    assert_says("after its query had ended");
    assert_freed();
}

static void queries_do_not_meet(void **state) {
    reader only;
    sk_manifest_entry entry = {CTE, "c", TASKS(1), TASKS(10)};
    sk_cte_set_manifest(manager, &(sk_manifest){QUERY + 1, 1, {&entry, 1}});
    manifest(1, TASKS(1), TASKS(10));
    run_sink(1);
    plan.query = QUERY + 1;
    assert_true(add_sink(1));
    assert_true(add_reader(&only, 10));
    sk_cte_end_query(manager, QUERY);
    assert_int_equal(only.calls, 0);
    finish_sink(1);
    assert_read(&only, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(sinks_and_readers_may_meet_in_any_order),
        TEST(a_fragments_batches_are_one_sink_and_only_those_named_are_read),
        TEST(a_reader_with_no_sink_reads_nothing_at_once),
        TEST(a_running_sink_holds_readers_back_until_the_query_ends),
        TEST(global_counts_fail_at_once),
        TEST(strangers_and_duplicates_are_refused),
        TEST(failed_tasks_may_try_again),
        TEST(freeing_needs_both_the_release_and_the_readers),
        TEST(a_freed_entry_never_reads_as_empty),
        TEST(a_newer_manifest_replaces_the_counts),
        TEST(an_older_manifest_is_ignored),
        TEST(an_entry_that_a_manifest_leaves_out_is_dropped),
        TEST(an_ended_query_cannot_come_back),
        TEST(queries_do_not_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
