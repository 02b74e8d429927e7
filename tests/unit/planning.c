#include "tests/unit/planning.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum {
    BYTES_PER_ROW = 8
};

static sk_binder *binder;
static sk_arena *arena;
static sk_cluster *cluster;
static sk_plan *last_plan;

static void forget(void) {
    sk_plan_destroy(last_plan);
    sk_arena_destroy(arena);
    last_plan = NULL;
    arena = NULL;
}

int planning_setup(void **state) {
    (void)state;
    sk_error error;
    binder = sk_binder_create(NULL, NULL, &error);
    return binder == NULL;
}

int planning_teardown(void **state) {
    (void)state;
    forget();
    sk_binder_destroy(binder);
    return 0;
}

sk_arena *planning_arena(void) {
    return arena;
}

sk_cluster *use_layout(const char *json) {
    static uint64_t version;
    forget();
    arena = sk_arena_create();
    char *text = sk_arena_text(arena, json);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    sk_error error;
    cluster = sk_layout_parse(arena, text, strlen(text), &error);
    if (cluster == NULL)
        fail_msg("%s", error.message);
    else
        cluster->version = ++version;
    return cluster;
}

sk_settings read_settings(const char *text) {
    sk_settings settings = sk_settings_defaults();
    settings.small_query_rows = 0;
    char name[64];
    char value[64];
    sk_error error;
    for (int used = 0; sscanf(text, " %63[^=]=%63s%n", name, value, &used) == 2; text += used)
        assert_true(sk_settings_set(&settings, sk_arena_format(arena, "skein.%s", name), value, &error));
    return settings;
}

static const sk_statement *try_bind(const char *sql, sk_error *error) {
    sk_binding *binding = sk_binding_begin(binder, cluster, "UTC", error);
    assert_non_null(binding);
    const sk_statement *statement = sk_binding_bind(binding, arena, sql, error);
    sk_binding_end(binding);
    return statement;
}

const sk_statement *bind_query(const char *sql) {
    sk_error error;
    const sk_statement *statement = try_bind(sql, &error);
    if (statement == NULL)
        fail_msg("%s", error.message);
    return statement;
}

sk_plan *try_plan(const char *sql, const char *settings, bool explain_only, sk_error *error) {
    sk_plan_destroy(last_plan);
    last_plan = NULL;
    const sk_statement *statement = try_bind(sql, error);
    sk_plan_options options = {.settings = read_settings(settings), .explain_only = explain_only};
    if (statement != NULL)
        last_plan = sk_plan_create(statement, cluster, &options, error);
    return last_plan;
}

static sk_plan *must_plan(const char *sql, const char *settings, bool explain_only) {
    sk_error error;
    sk_plan *plan = try_plan(sql, settings, explain_only, &error);
    if (plan == NULL)
        fail_msg("%s\n%s\n%s", error.message, settings, sql);
    return plan;
}

sk_plan *plan_query(const char *sql, const char *settings) {
    return must_plan(sql, settings, true);
}

sk_plan *start_query(const char *sql, const char *settings) {
    return must_plan(sql, settings, false);
}

static const char *output_of(const json_t *explained, const json_t *fragment) {
    size_t index;
    json_t *exchange;
    json_array_foreach (json_object_get(explained, "exchanges"), index, exchange)
        if (json_equal(json_object_get(exchange, "id"), json_object_get(fragment, "exchange")))
            return json_string_value(json_object_get(exchange, "kind"));
    return json_string_value(json_object_get(fragment, "output"));
}

const char *outline(const sk_plan *plan) {
    json_t *explained = sk_plan_explain(plan);
    sk_buffer text = {0};
    size_t index;
    size_t inner;
    json_t *fragment;
    json_t *item;
    json_array_foreach (json_object_get(explained, "fragments"), index, fragment) {
        json_t *tasks = json_object_get(fragment, "tasks");
        json_t *scans = json_object_get(fragment, "scans");
        /* Which worker runs a lone task that scans nothing is of no consequence. */
        if (json_array_size(tasks) == 1 && json_array_size(scans) == 0)
            sk_buffer_add_text(&text, "one");
        else
            json_array_foreach (tasks, inner, item)
                sk_buffer_format(&text, "%s%s", inner == 0 ? "" : " ",
                                 json_string_value(json_object_get(item, "worker")));
        sk_buffer_add_text(&text, ":");
        json_array_foreach (scans, inner, item)
            sk_buffer_format(&text, " %s", json_string_value(item));
        sk_buffer_format(&text, " -> %s\n", output_of(explained, fragment));
    }
    json_decref(explained);
    return sk_buffer_finish(&text, arena);
}

const sk_task *message_for(sk_plan *plan, const sk_stage *stage, size_t task) {
    const sk_planned_task *planned = &stage->fragments.items[0]->tasks.items[task];
    sk_numbers inputs;
    return sk_plan_task(plan, (sk_pieces){planned, 0, planned->pieces}, &inputs, arena);
}

sk_task_report report_for(sk_plan *plan, const sk_stage *stage, uint64_t rows) {
    const sk_task *message = message_for(plan, stage, 0);
    sk_task_report report = {.rows_out = rows, .bytes_out = rows * BYTES_PER_ROW};
    uint32_t partitions = message->output.partitions;
    for (uint32_t i = 0; i < partitions; i++) {
        uint64_t share = rows / partitions + (i < rows % partitions);
        SK_PUSH(arena, report.partition_rows, share);
        SK_PUSH(arena, report.partition_bytes, share * BYTES_PER_ROW);
    }
    for (size_t i = 0; i < message->output.columns.count; i++)
        SK_PUSH(arena, report.nulls, 0);
    return report;
}

void finish_stage(sk_plan *plan, size_t stage, uint64_t rows_per_task) {
    sk_error error;
    const sk_stage *finished = sk_plan_stages(plan).items[stage];
    sk_task_report report = report_for(plan, finished, rows_per_task);
    sk_measurements measurements = {0};
    SK_EACH (fragment, finished->fragments)
        SK_EACH (task, (*fragment)->tasks) {
            assert_true(sk_plan_accept(plan, finished, &report));
            SK_PUSH(arena, measurements, (sk_measurement){task->home, &report});
        }
    sk_plan_finish(plan, finished, measurements);
    if (!sk_plan_advance(plan, &error))
        fail_msg("%s", error.message);
}
