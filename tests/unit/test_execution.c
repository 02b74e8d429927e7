/* Tasks run on a real engine and runner, with no sockets: rows go into a store and are read back by SQL. */
#include "skein/sketch.h"
#include "worker/execution/execution.h"
#include "worker/scratch.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum {
    ROOMY = 256 << 20
};

typedef struct {
    sk_task task;
    sk_stored_blocks input;
    sk_time_share share;
    sk_execution *execution;
    const sk_outcome *outcome; /* once it is done */
    sk_buffer sent;
    size_t described;
} run;

static sk_scratch scratch;
static sk_executor executor;
static sk_arena *arena;
static SK_LIST(run *) runs;

static int set_up(void **state) {
    sk_error error;
    unsigned threads = *state == NULL ? 3 : *(const unsigned *)*state;
    assert_true(sk_scratch_create(&scratch, NULL, &error));
    arena = sk_arena_create();
    executor.loop = sk_loop_create();
    executor.budget = sk_budget_create(ROOMY, scratch.path);
    executor.engine = sk_engine_open(&(sk_engine_options){threads, ROOMY, scratch.path}, &error);
    if (executor.engine == NULL)
        fail_msg("%s", error.message);
    executor.runner = sk_runner_create(executor.loop, threads, NULL);
    sk_runner_attach(executor.runner, sk_engine_database(executor.engine));
    return 0;
}

static int tear_down(void **state) {
    SK_EACH (each, runs)
        sk_execution_cancel((*each)->execution);
    sk_runner_destroy(executor.runner);
    sk_loop_destroy(executor.loop);
    SK_EACH (each, runs) {
        sk_execution_destroy((*each)->execution);
        sk_buffer_free(&(*each)->sent);
    }
    memset(&runs, 0, sizeof runs);
    bool leaked = executor.budget->used + executor.budget->stored_bytes + executor.budget->spilled_bytes > 0;
    sk_engine_close(executor.engine);
    sk_budget_destroy(executor.budget);
    sk_scratch_destroy(&scratch);
    sk_arena_destroy(arena);
    return leaked;
}

static void on_send(void *context, const sk_message *message, struct evbuffer *payload) {
    run *running = context;
    sk_buffer_add(&running->sent, evbuffer_pullup(payload, -1), evbuffer_get_length(payload));
    if (message->kind == SK_MESSAGE_FIELDS)
        running->described = message->fields.count;
}

static void on_done(void *context, const sk_outcome *outcome) {
    ((run *)context)->outcome = outcome;
}

static void turn_loop(void) {
    event_base_loop(sk_loop_base(executor.loop), EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY);
}

/* A "?" in the SQL reads what `from` stored in one partition, or in all of them for -1. */
static run *plan(const char *sql, const run *from, int partition, sk_output output) {
    run *planned = SK_NEW(arena, run);
    planned->task.output = output;
    const char *mark = strchr(sql, '?');
    SK_PUSH(arena, planned->task.parts, mark == NULL ? sql : sk_arena_text_n(arena, sql, mark - sql));
    if (mark != NULL)
        SK_PUSH(arena, planned->task.parts, mark + 1);
    if (from == NULL)
        return planned;
    sk_relation relation = {SK_RELATION_EXCHANGE, from->task.output.columns, from->task.output.ordered, "t"};
    SK_PUSH(arena, planned->task.relations, relation);
    sk_excerpt excerpt = {.slices = {&(sk_slice){partition, 0, SK_ALL_ROWS}, 1}};
    sk_error error;
    if (partition < 0)
        sk_store_select_all(from->outcome->store, arena, &planned->input);
    else
        assert_true(sk_store_select_excerpt(from->outcome->store, &excerpt, arena, &planned->input, &error));
    return planned;
}

static run *start(run *planned) {
    static const sk_execution_handlers HANDLERS = {on_send, on_done};
    planned->execution =
        sk_execution_start(&executor, &planned->task, &planned->input, &planned->share, &HANDLERS, planned);
    SK_PUSH(arena, runs, planned);
    return planned;
}

static run *await(run *started) {
    while (started->outcome == NULL)
        turn_loop();
    return started;
}

static run *succeed(run *planned) {
    if (await(start(planned))->outcome->error.kind != SK_ERROR_NONE)
        fail_msg("%s: %s", planned->task.parts.items[0], planned->outcome->error.message);
    return planned;
}

static void assert_fails(run *planned, const char *text) {
    const char *message = await(start(planned))->outcome->error.message;
    if (strstr(message, text) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", message, text);
}

static sk_output stored(const char *type, uint32_t partitions) {
    sk_output output = {.partitions = partitions, .routes = partitions > 1, .by_hash = partitions > 1};
    SK_PUSH(arena, output.columns, (sk_column){"k", "BIGINT"});
    SK_PUSH(arena, output.columns, (sk_column){"v", type});
    return output;
}

/* The rows that a query yields, through an output with no columns. */
static uint64_t count(const char *sql, const run *from, int partition) {
    return succeed(plan(sql, from, partition, (sk_output){0}))->outcome->report.rows_out;
}

/* Each value is made from the row's number, c0. */
static const char *const VALUES[][2] = {
    {"BOOLEAN", "c0 % 3 = 0"},
    {"SMALLINT", "-c0"},
    {"UINTEGER", "c0"},
    {"HUGEINT", "c0::HUGEINT * -12345678901234567890123"},
    {"FLOAT", "c0 / 7"},
    {"DECIMAL(4,1)", "c0 / 10"},
    {"DECIMAL(38,10)", "c0 * 1.0000000001"},
    {"TIMESTAMPTZ", "to_timestamp(c0)"},
    {"TIME_NS", "'01:02:03.123456789'"},
    {"INTERVAL", "to_months(c0::INT) + to_seconds(c0)"},
    {"UUID", "md5(c0::VARCHAR)"},
    {"VARCHAR", "repeat('é', c0 % 9) || repeat('x', c0 % 2)"},
    {"VARCHAR", "repeat('long', if(c0 % 1000 = 1, 200000, 5))"},
    {"BLOB", "encode(c0::VARCHAR || chr(0))"},
    {"BIT", "bin(c0)"},
    {"BIGNUM", "repeat('7', c0 % 50 + 1)"},
    {"JSON", "json_object('a', c0)"},
    {"GEOMETRY", "'POINT (' || c0 || ' 1)'"},
    {"ENUM('a', 'b')", "if(c0 % 2 = 0, 'a', 'b')"},
    {"BIGINT[]", "[if(x = 2, NULL, x + c0) FOR x IN range(c0 % 7)]"},
    {"VARCHAR[]", "['the same list in every row', NULL]"},
    {"VARCHAR[][]", "[[c0 || ' is a long enough string', NULL], [], NULL][1 : c0 % 4]"},
    {"BIGINT[3]", "[c0, NULL, -c0]"},
    {"VARCHAR[2][]", "[if(x = 1, NULL, [c0::VARCHAR, NULL]) FOR x IN range(c0 % 6)]"},
    {"STRUCT(a BIGINT, b STRUCT(c VARCHAR[]))", "{a: nullif(c0, 3), b: if(c0 % 3 = 0, NULL, {c: [c0]})}"},
    {"STRUCT(a BIGINT[])", "NULL"},
    {"MAP(VARCHAR, BIGINT[])", "map(['k' || c0, 'other'], [[c0], NULL])"},
    {"UNION(n BIGINT, s VARCHAR)", "if(c0 % 2 = 0, c0::UNION(n BIGINT, s VARCHAR), c0::VARCHAR)"},
    {"VARIANT", "if(c0 % 2 = 0, c0::VARIANT, {a: [c0], b: 'text'}::VARIANT)"},
};

static void pass_every_type(uint32_t partitions) {
    for (size_t i = 0; i < SK_COUNT(VALUES); i++) {
        const char *value =
            sk_arena_format(arena, "CASE WHEN c0 %% 5 > 0 THEN (%s) END::%s", VALUES[i][1], VALUES[i][0]);
        const char *make = sk_arena_format(arena, "SELECT %s c0, %s FROM range(5000) r(c0)",
                                           partitions > 1 ? "hash(c0)," : "", value);
        const run *written = succeed(plan(make, NULL, 0, stored(VALUES[i][0], partitions)));
        assert_true(written->outcome->report.nulls.items[1] >= 1000);
        const char *same = sk_arena_format(
            arena, "SELECT DISTINCT c0 FROM ? WHERE c1::VARCHAR IS NOT DISTINCT FROM (%s)::VARCHAR", value);
        if (count(same, written, -1) != 5000)
            fail_msg("%s came back changed", VALUES[i][0]);
    }
}

static void every_type_comes_back_from_memory(void **state) {
    pass_every_type(1);
    pass_every_type(40);
    assert_int_equal(executor.budget->spilled_bytes, 0);
}

static void every_type_comes_back_from_disk(void **state) {
    executor.budget->limit = 0;
    pass_every_type(2);
    assert_int_equal(executor.budget->stored_bytes, 0);
    assert_true(executor.budget->spilled_bytes > 0);
}

static void short_strings_still_compare_equal(void **state) {
    const run *written =
        succeed(plan("SELECT 0, repeat('a', i % 15) FROM range(1500) r(i)", NULL, 0, stored("VARCHAR", 1)));
    assert_int_equal(count("SELECT DISTINCT c1 FROM ?", written, 0), 15);
    assert_int_equal(count("FROM ? WHERE c1 = 'aaaaa'", written, 0), 100);
}

static void hashing_is_even_and_measured(void **state) {
    sk_output output = stored("BIGINT", 4);
    output.sketch_precision = 12;
    const char *sql = "SELECT hash(nullif(i % 50000, 0)), i % 50000, NULL FROM range(400000) r(i)";
    const run *written = succeed(plan(sql, NULL, 0, output));
    const sk_task_report *report = &written->outcome->report;
    assert_int_equal(report->nulls.items[0], 0);
    assert_int_equal(report->nulls.items[1], 400000);
    assert_in_range(sk_sketch_estimate(report->sketches.items[0].data, 12), 47500, 52500);
    uint64_t keys = 0;
    for (int partition = 0; partition < 4; partition++) {
        assert_in_range(report->partition_rows.items[partition], 97000, 103000);
        assert_int_equal(count("FROM ?", written, partition), report->partition_rows.items[partition]);
        keys += count("SELECT DISTINCT c0 FROM ?", written, partition);
        /* DuckDB's tables must find the bits that they use still spread out. */
        assert_int_equal(count("SELECT DISTINCT hash(c0) >> 56 FROM ?", written, partition), 256);
        assert_int_equal(count("SELECT DISTINCT hash(c0) & 255 FROM ?", written, partition), 256);
    }
    assert_int_equal(keys, 50000);
}

static void numbered_routes_are_checked(void **state) {
    sk_output output = stored("BIGINT", 3);
    output.by_hash = false;
    const run *written = succeed(plan("SELECT i % 3, i, i FROM range(9000) r(i)", NULL, 0, output));
    assert_int_equal(count("FROM ? WHERE c0 % 3 = 2", written, 2), 3000);
    assert_fails(plan("SELECT 3, 1, 1", NULL, 0, output), "none of the 3 partitions");
    assert_fails(plan("SELECT NULL, 1, 1", NULL, 0, output), "none of the 3 partitions");
}

static void slices_tile_a_partition(void **state) {
    const run *written = succeed(plan("SELECT i, i FROM range(20000) r(i)", NULL, 0, stored("BIGINT", 1)));
    sk_slice slices[] = {{0, 0, 2048}, {0, 2048, 7000}, {0, 7000, 7001}, {0, 7001, SK_ALL_ROWS}};
    run *reading = plan("SELECT DISTINCT c0 FROM ?", written, 0, (sk_output){0});
    sk_error error;
    reading->input = (sk_stored_blocks){0};
    assert_true(sk_store_select_excerpt(written->outcome->store,
                                        &(sk_excerpt){.slices = {slices, SK_COUNT(slices)}}, arena,
                                        &reading->input, &error));
    assert_int_equal(succeed(reading)->outcome->report.rows_in, 20000);
    assert_int_equal(reading->outcome->report.rows_out, 20000);
}

static void order_is_kept(void **state) {
    sk_output output = stored("BIGINT", 1);
    output.ordered = true;
    const char *sql = "SELECT 300000 - i, i FROM range(300000) r(i) ORDER BY i DESC";
    const run *passed = succeed(plan("FROM ?", succeed(plan(sql, NULL, 0, output)), 0, output));
    assert_int_equal(count("FROM (SELECT c0, row_number() OVER () n FROM ?) WHERE c0 = n", passed, 0),
                     300000);
}

static void rows_need_no_columns(void **state) {
    const run *written = succeed(plan("SELECT 1 FROM range(5000)", NULL, 0, (sk_output){0}));
    assert_int_equal(count("SELECT 1 FROM ? AS t, range(2)", written, 0), 10000);
    assert_int_equal(count("SELECT 1 WHERE false", NULL, 0), 0);
}

static void other_types_than_were_written_are_an_error(void **state) {
    run *written = succeed(plan("SELECT 1, 1", NULL, 0, stored("DECIMAL(10,2)", 1)));
    written->task.output = stored("DECIMAL(10,3)", 1);
    assert_fails(plan("FROM ?", written, 0, (sk_output){0}), "other column types");
}

static void a_failure_leaves_the_engine_usable(void **state) {
    assert_fails(plan("SELECT i, error('boom') FROM range(9) r(i)", NULL, 0, stored("BIGINT", 1)), "boom");
    executor.budget->limit = 0;
    executor.budget->spill_folder = "/nonexistent";
    assert_fails(plan("SELECT i, i FROM range(9000) r(i)", NULL, 0, stored("BIGINT", 1)), "cannot spill");
    executor.budget->limit = ROOMY;
    assert_int_equal(count("FROM range(10)", NULL, 0), 10);
}

static void the_time_zone_is_the_tasks_own(void **state) {
    const char *sql = "SELECT 1 WHERE hour(to_timestamp(0)) = 9";
    run *tokyo = plan(sql, NULL, 0, (sk_output){0});
    tokyo->task.time_zone = "Asia/Tokyo";
    assert_int_equal(succeed(tokyo)->outcome->report.rows_out, 1);
    assert_int_equal(count(sql, NULL, 0), 0);
}

static void endless_tasks_share_one_thread_and_can_be_cancelled(void **state) {
    run *busy =
        start(plan("SELECT 1, sum(i) FROM range(1000000000000000) r(i)", NULL, 0, stored("HUGEINT", 1)));
    run *stalled = start(plan("FROM range(1000000000000000)", NULL, 0, (sk_output){SK_OUTPUT_RESULT}));
    while (stalled->sent.size < SK_RESULT_WINDOW)
        turn_loop();
    size_t sent = stalled->sent.size;
    assert_int_equal(count("FROM range(3000000)", NULL, 0), 3000000);
    assert_int_equal(stalled->sent.size, sent);
    sk_execution_credit(stalled->execution, sent);
    while (stalled->sent.size == sent)
        turn_loop();
    assert_null(busy->outcome);
    sk_execution_cancel(busy->execution);
    sk_execution_cancel(stalled->execution);
    assert_string_equal(await(busy)->outcome->error.sqlstate, SK_STATE_CANCELLED);
    assert_string_equal(await(stalled)->outcome->error.sqlstate, SK_STATE_CANCELLED);
}

static run *fallback(const char *sql, const run *table) {
    run *planned = plan(sql, table, 0, (sk_output){SK_OUTPUT_RESULT, .describe = true});
    planned->task.fallback_sql = sql;
    planned->task.relations.items[0].detail = "c0 AS k, c1 AS v";
    SK_PUSH(arena, planned->task.views, "CREATE VIEW unrelated AS FROM elsewhere");
    SK_PUSH(arena, planned->task.views, "CREATE VIEW small AS FROM t WHERE k < 30");
    return planned;
}

static void the_fallback_sees_only_its_tables(void **state) {
    const run *table = succeed(plan("SELECT i, i % 3 FROM range(100) r(i)", NULL, 0, stored("BIGINT", 1)));
    assert_int_equal(succeed(fallback("FROM small a, t b WHERE a.k = b.k;", table))->outcome->report.rows_out,
                     30);
    assert_int_equal(succeed(fallback("PIVOT t ON v USING sum(k)", table))->described, 3);
    assert_fails(fallback("FROM read_text('meson.build')", table), "disabled");
    assert_fails(fallback("FROM skein_input(1)", table), "no such input");
    assert_fails(fallback("SELECT skein_sink(1)", table), "does not exist");
}

/* A join's rows come in the order of its probe side, which DuckDB by itself would make the large one. */
static void the_engine_builds_on_the_side_that_is_written_second(void **state) {
    sk_error error;
    sk_connection *connection = sk_engine_connect(executor.engine, NULL, &error);
    bool kept = sk_connection_run(connection,
                                  "SELECT if(list(a) = [2, 0, 1], true, error('the sides were exchanged')) "
                                  "FROM (VALUES (2), (0), (1)) t(a) JOIN range(1000) r(b) ON a = b",
                                  &error);
    sk_connection_release(connection, kept);
    if (!kept)
        fail_msg("%s", error.message);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    unsigned one_thread = 1;
    const struct CMUnitTest tests[] = {
        TEST(every_type_comes_back_from_memory),
        TEST(every_type_comes_back_from_disk),
        TEST(short_strings_still_compare_equal),
        TEST(hashing_is_even_and_measured),
        TEST(numbered_routes_are_checked),
        TEST(slices_tile_a_partition),
        TEST(order_is_kept),
        TEST(rows_need_no_columns),
        TEST(other_types_than_were_written_are_an_error),
        TEST(a_failure_leaves_the_engine_usable),
        TEST(the_time_zone_is_the_tasks_own),
        cmocka_unit_test_prestate_setup_teardown(endless_tasks_share_one_thread_and_can_be_cancelled, set_up,
                                                 tear_down, &one_thread),
        TEST(the_engine_builds_on_the_side_that_is_written_second),
        TEST(the_fallback_sees_only_its_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
