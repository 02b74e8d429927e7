#include "worker/execution/profile.h"

#include "skein/report.h"

#include <stdlib.h>

bool sk_profiler_start(sk_connection *connection, sk_error *error) {
    return sk_connection_run(connection, "SET enable_profiling = 'no_output'", error);
}

static const char *metric(sk_arena *arena, duckdb_profiling_info node, const char *name) {
    duckdb_value value = duckdb_profiling_info_get_value(node, name);
    char *text = value != NULL ? duckdb_get_varchar(value) : NULL;
    const char *kept = sk_arena_text(arena, text != NULL ? text : "");
    duckdb_free(text);
    duckdb_destroy_value(&value);
    return kept;
}

static json_t *read_inputs(sk_arena *arena, duckdb_profiling_info parent) {
    json_t *inputs = json_array();
    for (idx_t i = 0; i < duckdb_profiling_info_get_child_count(parent); i++) {
        duckdb_profiling_info node = duckdb_profiling_info_get_child(parent, i);
        json_array_append_new(
            inputs,
            json_pack("{ss sI sf so? so}", "type", metric(arena, node, "OPERATOR_TYPE"), "rows",
                      strtoll(metric(arena, node, "OPERATOR_CARDINALITY"), NULL, 10), "seconds",
                      strtod(metric(arena, node, "OPERATOR_TIMING"), NULL), "facts",
                      json_string(metric(arena, node, "EXTRA_INFO")), "inputs", read_inputs(arena, node)));
    }
    return inputs;
}

/* The C API gives an operator's facts only as the text of a MAP, which DuckDB itself can read back. */
static void parse_facts(duckdb_prepared_statement parser, json_t *operators) {
    size_t index;
    json_t *node;
    json_array_foreach (operators, index, node) {
        const char *facts = sk_member_text(node, "facts");
        duckdb_result result = {0};
        bool parsed = facts != NULL && duckdb_bind_varchar(parser, 1, facts) == DuckDBSuccess &&
                      duckdb_execute_prepared(parser, &result) == DuckDBSuccess;
        char *text = parsed ? duckdb_value_varchar(&result, 0, 0) : NULL;
        json_t *object = text != NULL ? json_loads(text, 0, NULL) : NULL;
        json_object_set_new(node, "facts", object != NULL ? object : json_object());
        duckdb_free(text);
        duckdb_destroy_result(&result);
        parse_facts(parser, json_object_get(node, "inputs"));
    }
}

const char *sk_profiler_finish(sk_connection *connection, sk_arena *arena, sk_error *error) {
    static const char PARSE[] =
        "SELECT CAST(to_json(TRY_CAST($1::VARCHAR AS MAP(VARCHAR, VARCHAR))) AS VARCHAR)";
    duckdb_connection handle = sk_connection_handle(connection);
    duckdb_profiling_info root = duckdb_get_profiling_info(handle);
    json_t *operators = root != NULL ? read_inputs(arena, root) : json_array();
    duckdb_prepared_statement parser = NULL;
    const char *profile = NULL;
    if (sk_connection_run(connection, "RESET enable_profiling", error) &&
        (duckdb_prepare(handle, PARSE, &parser) == DuckDBSuccess ||
         sk_fail_engine(error, duckdb_prepare_error(parser)))) {
        parse_facts(parser, operators);
        profile = sk_json_dump(arena, operators);
    }
    duckdb_destroy_prepare(&parser);
    json_decref(operators);
    return profile;
}
