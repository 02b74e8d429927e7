/* From text to statement: inspect, prepare for the columns, export and import the plan. */
#include "planner/bind/binding.h"
#include "planner/bind/lift.h"
#include "planner/logical/tree.h"

#include <string.h>

static bool prepares(sk_binding *binding, const char *sql, sk_error *error) {
    duckdb_prepared_statement prepared;
    bool bound = duckdb_prepare(binding->connection, sql, &prepared) == DuckDBSuccess ||
                 sk_fail_engine(error, duckdb_prepare_error(prepared));
    duckdb_destroy_prepare(&prepared);
    return bound;
}

/* DuckDB's own error does not name a view that fails to bind, or says only that the view is missing. */
static bool blame_view(sk_binding *binding, const sk_inspection *inspection, sk_error *error) {
    sk_error cause;
    SK_EACH (named, inspection->views) {
        const sk_view *view = *named;
        if (sk_find_view(binding->sightings.cluster->views, view->schema, view->name) != view ||
            prepares(binding, sk_view_query(view->sql), &cause))
            continue;
        sk_fail(error, cause.sqlstate, "view \"%s\" is broken: %s", view->name, cause.message);
        sk_binding_recover(binding);
        return true;
    }
    return false;
}

/* The C API gives a position only as a picture, where the export gives a number. */
static void locate_error(sk_binding *binding, const char *sql, sk_error *error) {
    json_t *report = sk_binding_json(binding->export, sql);
    sk_error reported;
    sk_fail_reported(&reported, report);
    error->position = reported.position <= strlen(sql) ? reported.position : 0;
    json_decref(report);
}

static bool fail_broken(const sk_table *table, sk_error *error) {
    return sk_fail(error, SK_STATE_DATA, "%s", table->problem);
}

static bool fail_mixed(const char *system_name, sk_error *error) {
    sk_fail(error, SK_STATE_UNSUPPORTED,
            "a query cannot read both a table and %s, which is on the coordinator",
            system_name != NULL ? system_name : "a system table");
    return sk_hint(error, "Query the two separately.");
}

/* Binds the statement, and leaves what it reads in the binding's sightings. The caller destroys `prepared`.
 */
static bool prepare(sk_binding *binding, sk_arena *arena, const char *sql, const sk_inspection *inspection,
                    duckdb_prepared_statement *prepared, sk_error *error) {
    sk_sightings *sightings = &binding->sightings;
    *sightings = (sk_sightings){.cluster = sightings->cluster, .arena = arena};
    bool bound = sk_allowance_prepare(&binding->allowance, binding->connection, sql, prepared, error);
    sightings->arena = NULL;
    if (!bound) {
        sk_binding_recover(binding);
        if (strcmp(error->sqlstate, "53200") != 0 && !blame_view(binding, inspection, error))
            locate_error(binding, sql, error);
    }
    if (sightings->broken != NULL)
        return fail_broken(sightings->broken, error);
    sightings->local |= inspection->system_name != NULL;
    if (bound && sightings->local && inspection->reads_rows)
        return fail_mixed(inspection->system_name, error);
    return bound;
}

/* It cannot be bound without its data, so all that it names must be in the catalog. */
static bool check_dynamic(const sk_cluster *cluster, const sk_inspection *inspection, sk_error *error) {
    if (inspection->system_name != NULL)
        return sk_fail(error, SK_STATE_NO_TABLE,
                       "PIVOT without IN reads only tables and views, and %s is neither",
                       inspection->system_name);
    SK_EACH (index, inspection->tables)
        if (cluster->tables.items[*index].problem != NULL)
            return fail_broken(&cluster->tables.items[*index], error);
    return true;
}

static void start_work(sk_binding *binding) {
    sk_sightings_watch(&binding->sightings);
    sk_binding_optimize(binding, false);
}

static void end_work(sk_binding *binding) {
    sk_binding_optimize(binding, binding->lent);
}

bool sk_binding_check(sk_binding *binding, const char *sql, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_inspection inspection;
    duckdb_prepared_statement prepared = NULL;
    start_work(binding);
    bool allowed = sk_inspect(binding, arena, sql, &inspection, error) &&
                   (inspection.dynamic ? check_dynamic(binding->sightings.cluster, &inspection, error)
                                       : prepare(binding, arena, sql, &inspection, &prepared, error));
    duckdb_destroy_prepare(&prepared);
    end_work(binding);
    sk_arena_destroy(arena);
    return allowed;
}

bool sk_binding_describe(sk_binding *binding, sk_arena *arena, const char *sql, sk_columns *columns) {
    sk_inspection inspection;
    sk_error error;
    duckdb_prepared_statement prepared = NULL;
    *columns = (sk_columns){0};
    if (!sk_inspect(binding, arena, sql, &inspection, &error) || inspection.dynamic)
        return false;
    start_work(binding);
    bool bound = sk_allowance_prepare(&binding->allowance, binding->connection, sql, &prepared, &error);
    sk_fields fields = bound ? sk_rows_describe(arena, prepared) : (sk_fields){0};
    for (size_t i = 0; i < fields.count; i++) {
        duckdb_logical_type type = duckdb_prepared_statement_column_logical_type(prepared, i);
        SK_PUSH(arena, *columns, (sk_column){fields.items[i].name, sk_type_name(arena, type)});
        duckdb_destroy_logical_type(&type);
    }
    duckdb_destroy_prepare(&prepared);
    if (!bound)
        sk_binding_recover(binding);
    end_work(binding);
    return bound;
}

static void add_tables(sk_arena *arena, sk_statement *statement, const sk_cluster *cluster,
                       sk_numbers indexes) {
    SK_EACH (index, indexes)
        SK_PUSH(arena, statement->tables, &cluster->tables.items[*index]);
}

static bool describe(sk_arena *arena, sk_statement *statement, duckdb_prepared_statement prepared,
                     sk_lifts lifts, sk_error *error) {
    if (duckdb_nparams(prepared) > lifts.count)
        return sk_fail(error, "42P02", "the statement has a parameter that was given no value");
    statement->fields = sk_rows_describe(arena, prepared);
    for (size_t i = 0; i < statement->fields.count; i++) {
        duckdb_logical_type type = duckdb_prepared_statement_column_logical_type(prepared, i);
        SK_PUSH(arena, statement->columns,
                (sk_column){statement->fields.items[i].name, sk_type_name(arena, type)});
        duckdb_destroy_logical_type(&type);
    }
    return true;
}

static bool names_bit_type(sk_arena *arena, const char *sql) {
    static const char *const WORDS[] = {"bit", "bitstring", "bignum", "varint"};
    for (sk_tokens tokens = sk_tokenize(arena, sql); !sk_at_end(&tokens); tokens.next++)
        for (size_t i = 0; i < SK_COUNT(WORDS); i++)
            if (sk_peek(tokens, WORDS[i]))
                return true;
    return false;
}

static void import_gathered(sk_binding *binding, sk_arena *arena, sk_statement *statement,
                            const json_t *export) {
    statement->gathered = sk_import_gathered(arena, binding->sightings.cluster, export,
                                             statement->tables.items, statement->tables.count);
}

/* The statement has bound, so a failure here is no fault of its own: the fallback can still run it. */
static void import_plan(sk_binding *binding, sk_arena *arena, sk_statement *statement, sk_lifts lifts,
                        bool timely) {
    json_t *export = sk_binding_json(binding->export, statement->sql);
    sk_error reason;
    statement->plan = sk_import(arena, binding->sightings.cluster, export, lifts, &reason);
    if (export == NULL && names_bit_type(arena, statement->sql))
        statement->unsupported = "DuckDB cannot export a plan that has a BIT or BIGNUM constant";
    else if (statement->plan == NULL)
        statement->unsupported = sk_arena_text(arena, reason.message);
    else if (statement->plan->root->outputs.count != statement->columns.count) {
        statement->unsupported = "the plan and the statement differ in their columns";
        statement->plan = NULL;
    }
    /* The fallback's engine plans again. It reads the clock later, and need not repeat an unsound plan. */
    if (statement->plan == NULL)
        import_gathered(binding, arena, statement,
                        timely || strstr(statement->unsupported, "unsound") != NULL ? NULL : export);
    json_decref(export);
}

static void add_schema(sk_arena *arena, sk_statement *statement, const char *schema) {
    sk_buffer sql = {0};
    if (sk_is_public_schema(schema))
        return;
    sk_buffer_add_text(&sql, "CREATE SCHEMA IF NOT EXISTS ");
    sk_buffer_add_identifier(&sql, schema);
    SK_PUSH(arena, statement->definitions, sk_buffer_finish(&sql, arena));
}

static void add_definitions(sk_arena *arena, sk_statement *statement, const sk_inspection *inspection) {
    SK_EACH (read, statement->tables) {
        const sk_table *table = *read;
        if (sk_is_public_schema(table->schema))
            continue;
        add_schema(arena, statement, table->schema);
        sk_buffer sql = {0};
        sk_buffer_add_text(&sql, "CREATE VIEW ");
        sk_buffer_add_qualified(&sql, table->schema, table->name);
        sk_buffer_add_text(&sql, " AS FROM ");
        sk_buffer_add_qualified(&sql, NULL, sk_name_label(arena, table->schema, table->name));
        SK_PUSH(arena, statement->definitions, sk_buffer_finish(&sql, arena));
    }
    SK_EACH (view, inspection->views) {
        add_schema(arena, statement, (*view)->schema);
        SK_PUSH(arena, statement->definitions, (*view)->sql);
    }
}

static bool bind_inspected(sk_binding *binding, sk_arena *arena, sk_statement *statement,
                           const sk_inspection *inspection, sk_lifts lifts, sk_error *error) {
    const sk_sightings *sightings = &binding->sightings;
    if (inspection->dynamic) {
        statement->dynamic = true;
        statement->unsupported = "the columns of a PIVOT without IN depend on the data";
        add_tables(arena, statement, sightings->cluster, inspection->tables);
        import_gathered(binding, arena, statement, NULL);
        statement->pivot_query = sk_pivot_query(arena, statement->sql);
        return check_dynamic(sightings->cluster, inspection, error);
    }
    duckdb_prepared_statement prepared = NULL;
    bool bound = prepare(binding, arena, statement->sql, inspection, &prepared, error) &&
                 describe(arena, statement, prepared, lifts, error);
    duckdb_destroy_prepare(&prepared);
    statement->local = sightings->local;
    if (!bound || statement->local)
        return bound;
    add_tables(arena, statement, sightings->cluster, sightings->tables);
    statement->constant = statement->tables.count == 0 && !inspection->table_functions;
    /* Only then does DuckDB's binder turn a right join into a left one, which filters can be pushed through.
     */
    sk_binding_optimize(binding, inspection->right_join);
    import_plan(binding, arena, statement, lifts, inspection->timely);
    return true;
}

/* Sets `lasting` if the same text would give the same statement later. */
static sk_statement *bind_text(sk_binding *binding, sk_arena *arena, sk_lifted text, bool *lasting,
                               sk_error *error) {
    sk_statement *statement = SK_NEW(arena, sk_statement);
    statement->sql = sk_arena_text(arena, text.sql);
    sk_inspection inspection;
    start_work(binding);
    bool bound = sk_inspect(binding, arena, text.sql, &inspection, error) &&
                 bind_inspected(binding, arena, statement, &inspection, text.lifts, error);
    end_work(binding);
    if (bound && statement->unsupported != NULL)
        add_definitions(arena, statement, &inspection);
    /* An export that was cut short would pass for one that needs the fallback. */
    if (binding->allowance.cancelled)
        bound = sk_fail(error, SK_STATE_CANCELLED, "planning was cancelled");
    *lasting = bound && !inspection.timely;
    return bound ? statement : NULL;
}

/* ---- With literals lifted out. Whatever goes wrong here, the statement is then bound as it was written.
 * ---- */

/* A column that the query does not name is named by its text. */
static bool stands_for_original(const sk_statement *statement) {
    if (statement == NULL || statement->plan == NULL)
        return false;
    SK_EACH (column, statement->columns)
        if (strstr(column->name, SK_LIFT_PARAMETER) != NULL ||
            strstr(column->type, SK_LIFT_PARAMETER) != NULL)
            return false;
    return true;
}

/* With a join, DuckDB would have carried the constants to the other side, and ordered the join by them. */
static bool is_lookup(const sk_statement *statement) {
    return statement->tables.count == 1 && statement->plan->ctes.count == 0 &&
           !sk_tree_has(statement->plan->root, SK_NODE_JOIN);
}

/* The cache keeps the plan with its placeholders, or else no plan, to say that there is none. */
static sk_statement *bind_lookup(sk_binding *binding, sk_arena *arena, sk_lifted text) {
    sk_statement *statement = sk_bind_cache_find(binding, arena, text.sql);
    if (statement == NULL) {
        bool lasting;
        statement = bind_text(binding, arena, text, &lasting, &(sk_error){0});
        if (!lasting || !stands_for_original(statement) || !is_lookup(statement))
            statement = sk_arena_copy(arena, &(sk_statement){text.sql}, sizeof *statement);
        sk_bind_cache_add(binding, statement);
    }
    return statement->plan != NULL && sk_fill_operands(arena, statement->plan, text.lifts) ? statement : NULL;
}

static sk_statement *bind_lifted(sk_binding *binding, sk_arena *arena, const char *sql) {
    sk_lifted text = sk_lift_literals(arena, sql);
    if (text.lifts.count == 0)
        return NULL;
    bool lasting;
    sk_statement *statement = text.lifts.items[0].kind == SK_LIFT_OPERAND
                                  ? bind_lookup(binding, arena, text)
                                  : bind_text(binding, arena, text, &lasting, &(sk_error){0});
    if (!stands_for_original(statement))
        return NULL;
    statement->sql = sk_arena_text(arena, sql);
    return statement;
}

sk_statement *sk_binding_bind(sk_binding *binding, sk_arena *arena, const char *sql, sk_error *error) {
    bool ordinary = strcasestr(sql, SK_LIFT_PARAMETER) == NULL;
    sk_statement *statement = ordinary ? sk_bind_cache_find(binding, arena, sql) : NULL;
    if (statement != NULL || (ordinary && (statement = bind_lifted(binding, arena, sql)) != NULL))
        return statement;
    bool lasting;
    statement = bind_text(binding, arena, (sk_lifted){sql}, &lasting, error);
    if (ordinary && lasting)
        sk_bind_cache_add(binding, statement);
    return statement;
}
