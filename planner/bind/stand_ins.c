/*
 * Each table is a view over a function that declares its columns and its row count. The function reads those
 * from the cluster of the thread that is binding, so only a change of names or columns has to touch the
 * database.
 */
#include "planner/bind/binding.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *sql;
    duckdb_logical_type type; /* NULL if DuckDB has no such type */
} known_type;

struct sk_stand_ins {
    duckdb_connection connection;
    bool installed;
    uint64_t version;
    json_t *tables; /* what the database holds: each name, with the text that it was made from */
    json_t *views;

    pthread_mutex_t types_lock; /* callbacks read the types while an update adds to them */
    sk_arena *arena;
    SK_LIST(known_type) types;
};

static _Thread_local sk_sightings *watched;

void sk_sightings_watch(sk_sightings *sightings) {
    watched = sightings;
}

void sk_binder_mark_local(void) {
    if (watched != NULL)
        watched->local = true;
}

/* ---- Types ---- */

static known_type find_type(sk_stand_ins *stand_ins, const char *sql) {
    known_type found = {0};
    pthread_mutex_lock(&stand_ins->types_lock);
    for (size_t i = 0; found.sql == NULL && i < stand_ins->types.count; i++)
        if (strcmp(stand_ins->types.items[i].sql, sql) == 0)
            found = stand_ins->types.items[i];
    pthread_mutex_unlock(&stand_ins->types_lock);
    return found;
}

static void learn_type(sk_stand_ins *stand_ins, const char *sql) {
    if (find_type(stand_ins, sql).sql != NULL)
        return;
    char *query = sk_format("SELECT CAST(NULL AS %s)", sql);
    duckdb_prepared_statement statement;
    duckdb_logical_type type = NULL;
    if (duckdb_prepare(stand_ins->connection, query, &statement) == DuckDBSuccess)
        type = duckdb_prepared_statement_column_logical_type(statement, 0);
    duckdb_destroy_prepare(&statement);
    free(query);
    pthread_mutex_lock(&stand_ins->types_lock);
    SK_PUSH(stand_ins->arena, stand_ins->types, (known_type){sk_arena_text(stand_ins->arena, sql), type});
    pthread_mutex_unlock(&stand_ins->types_lock);
}

/* ---- The function ---- */

static const sk_table *named_table(duckdb_bind_info info) {
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    char *name = duckdb_get_varchar(parameter);
    const sk_table *table = watched != NULL && name != NULL ? sk_cluster_table(watched->cluster, name) : NULL;
    duckdb_free(name);
    duckdb_destroy_value(&parameter);
    return table;
}

static void declare_columns(duckdb_bind_info info, const sk_table *table) {
    sk_stand_ins *stand_ins = duckdb_bind_get_extra_info(info);
    SK_EACH (column, table->columns) {
        duckdb_logical_type type = find_type(stand_ins, column->type).type;
        /* The stand-in must exist, so that a query on it gets to hear why it fails. */
        if (type == NULL && watched->arena == NULL)
            type = find_type(stand_ins, "BOOLEAN").type;
        if (type == NULL) {
            char *message = sk_format("column \"%s\" of table \"%s\" has the unknown type %s", column->name,
                                      table->name, column->type);
            duckdb_bind_set_error(info, message);
            free(message);
            return;
        }
        duckdb_bind_add_result_column(info, column->name, type);
    }
    /* A table that could not be read may have no columns, and DuckDB needs one. */
    if (table->columns.count == 0)
        duckdb_bind_add_result_column(info, "unreadable", find_type(stand_ins, "BOOLEAN").type);
}

static void bind_stand_in(duckdb_bind_info info) {
    const sk_table *table = named_table(info);
    if (table == NULL) {
        duckdb_bind_set_error(info, "the table is no longer in the catalog");
        return;
    }
    if (watched->arena != NULL) {
        sk_numbers_add(watched->arena, &watched->tables, (uint32_t)(table - watched->cluster->tables.items));
        if (table->problem != NULL && watched->broken == NULL)
            watched->broken = table;
    }
    declare_columns(info, table);
    duckdb_bind_set_cardinality(info, table->rows, true);
}

static void refuse_to_start(duckdb_init_info info) {
    duckdb_init_set_error(info, "the rows of a table cannot be read on the coordinator");
}

static void refuse_to_scan(duckdb_function_info info, duckdb_data_chunk output) {
    (void)output;
    duckdb_function_set_error(info, "the rows of a table cannot be read on the coordinator");
}

sk_stand_ins *sk_stand_ins_create(duckdb_connection connection, sk_error *error) {
    sk_stand_ins *stand_ins = sk_allocate(sizeof *stand_ins);
    *stand_ins = (sk_stand_ins){.connection = connection,
                                .tables = json_object(),
                                .views = json_object(),
                                .arena = sk_arena_create()};
    pthread_mutex_init(&stand_ins->types_lock, NULL);
    learn_type(stand_ins, "BOOLEAN");
    learn_type(stand_ins, "VARCHAR");

    duckdb_table_function function = duckdb_create_table_function();
    duckdb_table_function_set_name(function, SK_IMPORT_STAND_IN);
    duckdb_table_function_add_parameter(function, find_type(stand_ins, "VARCHAR").type);
    duckdb_table_function_set_extra_info(function, stand_ins, NULL);
    duckdb_table_function_set_bind(function, bind_stand_in);
    duckdb_table_function_set_init(function, refuse_to_start);
    duckdb_table_function_set_function(function, refuse_to_scan);
    duckdb_table_function_supports_projection_pushdown(function, true);
    bool registered = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_table_function(&function);
    if (registered)
        return stand_ins;
    sk_stand_ins_destroy(stand_ins);
    sk_fail(error, SK_STATE_INTERNAL, "cannot register the function that stands for a table");
    return NULL;
}

void sk_stand_ins_destroy(sk_stand_ins *stand_ins) {
    if (stand_ins == NULL)
        return;
    SK_EACH (known, stand_ins->types)
        duckdb_destroy_logical_type(&known->type);
    sk_arena_destroy(stand_ins->arena);
    pthread_mutex_destroy(&stand_ins->types_lock);
    json_decref(stand_ins->tables);
    json_decref(stand_ins->views);
    free(stand_ins);
}

/* ---- Keeping in step ---- */

static json_t *table_definitions(const sk_cluster *cluster) {
    json_t *definitions = json_object();
    sk_buffer columns = {0};
    SK_EACH (table, cluster->tables) {
        columns.size = 0;
        SK_EACH (column, table->columns) {
            sk_buffer_add_identifier(&columns, column->name);
            sk_buffer_add_text(&columns, column->type);
        }
        json_object_set_new_nocheck(definitions, table->name, json_string_nocheck(sk_buffer_text(&columns)));
    }
    sk_buffer_free(&columns);
    return definitions;
}

static json_t *view_definitions(const sk_cluster *cluster) {
    json_t *definitions = json_object();
    SK_EACH (view, cluster->views)
        json_object_set_new_nocheck(definitions, view->name, json_string_nocheck(view->sql));
    return definitions;
}

/* Drops each of the `held` that is not among the `wanted` with the same definition. */
static void drop_stale(sk_stand_ins *stand_ins, json_t *held, const json_t *wanted) {
    const char *name;
    json_t *definition;
    json_object_foreach (held, name, definition) {
        if (json_equal(definition, json_object_get(wanted, name)))
            continue;
        sk_buffer sql = {0};
        sk_buffer_add_text(&sql, "DROP VIEW IF EXISTS memory.main.");
        sk_buffer_add_identifier(&sql, name);
        sk_run_sql(stand_ins->connection, sk_buffer_text(&sql), NULL);
        sk_buffer_free(&sql);
    }
}

/* One that DuckDB refuses is simply missing, which fails only the queries that name it. */
static void create_table(sk_stand_ins *stand_ins, const sk_table *table) {
    SK_EACH (column, table->columns)
        learn_type(stand_ins, column->type);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE VIEW memory.main.");
    sk_buffer_add_identifier(&sql, table->name);
    sk_buffer_add_text(&sql, " AS SELECT * FROM " SK_IMPORT_STAND_IN "(");
    sk_buffer_add_literal(&sql, table->name);
    sk_buffer_add_text(&sql, ")");
    sk_run_sql(stand_ins->connection, sk_buffer_text(&sql), NULL);
    sk_buffer_free(&sql);
}

/* Creating a view binds its query, so that has to pass the access rules first. */
static void create_view(sk_stand_ins *stand_ins, sk_binding *binding, const sk_view *view) {
    sk_arena *arena = sk_arena_create();
    sk_inspection inspection;
    sk_error ignored;
    if (sk_cluster_table(binding->sightings.cluster, view->name) == NULL &&
        sk_inspect(binding, arena, sk_view_query(view->sql), &inspection, &ignored) && !inspection.dynamic)
        sk_run_sql(stand_ins->connection, view->sql, NULL);
    sk_arena_destroy(arena);
}

void sk_stand_ins_update(sk_stand_ins *stand_ins, sk_binding *binding) {
    const sk_cluster *cluster = binding->sightings.cluster;
    if (stand_ins->installed && stand_ins->version == cluster->version)
        return;
    json_t *tables = table_definitions(cluster);
    json_t *views = view_definitions(cluster);
    if (!json_equal(tables, stand_ins->tables) || !json_equal(views, stand_ins->views)) {
        /* Any change may break a view or mend one, so all of them are made again. */
        drop_stale(stand_ins, stand_ins->views, NULL);
        drop_stale(stand_ins, stand_ins->tables, tables);
        SK_EACH (table, cluster->tables)
            if (!json_equal(json_object_get(tables, table->name),
                            json_object_get(stand_ins->tables, table->name)))
                create_table(stand_ins, table);
        SK_EACH (view, cluster->views)
            create_view(stand_ins, binding, view);
    }
    json_decref(stand_ins->tables);
    json_decref(stand_ins->views);
    stand_ins->tables = tables;
    stand_ins->views = views;
    stand_ins->version = cluster->version;
    stand_ins->installed = true;
}
