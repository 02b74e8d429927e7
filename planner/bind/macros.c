/* Tries a macro out before it is saved. */
#include "planner/bind/binding.h"

static bool is_known_function(sk_binding *binding, sk_arena *arena, const char *name) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT 1 FROM duckdb_functions() WHERE lower(function_name) = lower(");
    sk_buffer_add_literal(&sql, name);
    sk_buffer_add_text(&sql, ") LIMIT 1");
    duckdb_result result;
    bool known = duckdb_query(binding->connection, sk_buffer_finish(&sql, arena), &result) != DuckDBSuccess ||
                 duckdb_row_count(&result) > 0;
    duckdb_destroy_result(&result);
    return known;
}

/* A macro would take the place of a function of its name, also in the queries that Skein itself writes. */
static bool check_name(sk_binding *binding, sk_arena *arena, const char *name, sk_error *error) {
    SK_EACH (macro, binding->sightings.cluster->macros)
        if (sk_find_view((sk_views){macro, 1}, macro->schema, name) != NULL)
            return true;
    return !is_known_function(binding, arena, name) ||
           sk_fail(error, "42723", "\"%s\" is the name of a built-in function", name);
}

bool sk_binding_check_macro(sk_binding *binding, const char *name, const char *definition, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    const char *trial = sk_arena_format(arena, "CREATE TEMP MACRO skein_trial%s", definition);
    sk_inspection inspection;
    bool ok = check_name(binding, arena, name, error) &&
              sk_inspect(binding, arena, sk_macro_query(arena, trial), &inspection, error);
    if (ok && inspection.dynamic)
        ok = sk_fail(error, SK_STATE_UNSUPPORTED, "a macro cannot hold a PIVOT without IN");
    ok = ok && sk_run_sql(binding->connection, trial, error); /* the binding's end undoes it */
    error->position = 0;
    sk_arena_destroy(arena);
    return ok;
}
