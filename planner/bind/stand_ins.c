/*
 * Each table is a view over a function that declares its columns and its row count. The function reads those
 * from the cluster of the thread that is binding, so only a change of names or columns has to touch the
 * database.
 */
#include "planner/bind/binding.h"
#include "skein/table_function.h"
#include "skein/type.h"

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
    json_t *held; /* by the statement that drops it, the text that each thing in the database was made from */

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

/* SQL cannot spell a struct without field names, which is how DuckDB reads a UNION back from Parquet. */
static void add_example(sk_buffer *sql, const char *type_sql) {
    const sk_type *type = sk_type_parse(type_sql, &(sk_error){0});
    if (type == NULL || !sk_type_has_unnamed_struct(type) ||
        (type->kind != SK_KIND_STRUCT && type->kind != SK_KIND_LIST)) {
        sk_buffer_format(sql, "CAST(NULL AS %s)", type_sql);
        return;
    }
    const char *first = type->children.items[0].name;
    bool named = type->kind == SK_KIND_STRUCT && first != NULL && first[0] != '\0';
    sk_buffer_add_text(sql, type->kind == SK_KIND_LIST ? "list_value(" : named ? "struct_pack(" : "row(");
    SK_EACH (child, type->children) {
        sk_buffer_add_text(sql, child > type->children.items ? ", " : "");
        if (named) {
            sk_buffer_add_identifier(sql, child->name);
            sk_buffer_add_text(sql, " := ");
        }
        add_example(sql, child->type->sql);
    }
    sk_buffer_add_text(sql, ")");
}

static void learn_type(sk_stand_ins *stand_ins, const char *sql) {
    if (find_type(stand_ins, sql).sql != NULL)
        return;
    sk_buffer query = {0};
    sk_buffer_add_text(&query, "SELECT ");
    add_example(&query, sql);
    duckdb_prepared_statement statement;
    duckdb_logical_type type = NULL;
    if (duckdb_prepare(stand_ins->connection, sk_buffer_text(&query), &statement) == DuckDBSuccess)
        type = duckdb_prepared_statement_column_logical_type(statement, 0);
    duckdb_destroy_prepare(&statement);
    sk_buffer_free(&query);
    pthread_mutex_lock(&stand_ins->types_lock);
    SK_PUSH(stand_ins->arena, stand_ins->types, (known_type){sk_arena_text(stand_ins->arena, sql), type});
    pthread_mutex_unlock(&stand_ins->types_lock);
}

/* ---- The function ---- */

static char *text_parameter(duckdb_bind_info info, idx_t index) {
    duckdb_value parameter = duckdb_bind_get_parameter(info, index);
    char *text = duckdb_get_varchar(parameter);
    duckdb_destroy_value(&parameter);
    return text;
}

static const sk_table *named_table(duckdb_bind_info info) {
    char *name = text_parameter(info, 0);
    char *schema = text_parameter(info, 1);
    const sk_table *table =
        watched != NULL && name != NULL ? sk_cluster_table_in(watched->cluster, schema, name) : NULL;
    duckdb_free(name);
    duckdb_free(schema);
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
    *stand_ins = (sk_stand_ins){.connection = connection, .held = json_object(), .arena = sk_arena_create()};
    pthread_mutex_init(&stand_ins->types_lock, NULL);
    learn_type(stand_ins, "BOOLEAN");

    sk_table_function function = {
        .name = SK_IMPORT_STAND_IN,
        .parameters = {DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR}, /* the name and the schema */
        .bind = bind_stand_in,
        .begin_scan = refuse_to_start,
        .scan = refuse_to_scan,
        .projects = true,
        .context = stand_ins,
    };
    if (sk_table_function_register(connection, &function))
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
    json_decref(stand_ins->held);
    free(stand_ins);
}

/* ---- Keeping in step ---- */

typedef enum {
    TABLE,
    VIEW,
    MACRO,
} object_kind;

typedef struct {
    object_kind kind;
    const char *schema;
    const char *drop;
    const char *definition; /* a table's columns, or the statement that creates a view or a macro */
    const sk_table *table;
} wanted_object;
typedef SK_LIST(wanted_object) wanted_objects;

static const char *drop_statement(sk_arena *arena, object_kind kind, const char *schema, const char *name) {
    sk_buffer sql = {0};
    sk_buffer_format(&sql, "DROP %s IF EXISTS memory.", kind == MACRO ? "MACRO" : "VIEW");
    sk_buffer_add_qualified(&sql, schema, name);
    return sk_buffer_finish(&sql, arena);
}

static const char *column_list(sk_arena *arena, const sk_table *table) {
    sk_buffer columns = {0};
    SK_EACH (column, table->columns) {
        sk_buffer_add_identifier(&columns, column->name);
        sk_buffer_add_text(&columns, column->type);
    }
    return sk_buffer_finish(&columns, arena);
}

static wanted_objects list_objects(sk_arena *arena, const sk_cluster *cluster) {
    wanted_objects wanted = {0};
    SK_EACH (table, cluster->tables)
        SK_PUSH(arena, wanted,
                (wanted_object){TABLE, table->schema,
                                drop_statement(arena, TABLE, table->schema, table->name),
                                column_list(arena, table), table});
    SK_EACH (macro, cluster->macros)
        SK_PUSH(arena, wanted,
                (wanted_object){MACRO, macro->schema,
                                drop_statement(arena, MACRO, macro->schema, macro->name), macro->sql});
    SK_EACH (view, cluster->views)
        if (sk_cluster_table_in(cluster, view->schema, view->name) == NULL)
            SK_PUSH(arena, wanted,
                    (wanted_object){VIEW, view->schema, drop_statement(arena, VIEW, view->schema, view->name),
                                    view->sql});
    return wanted;
}

/* DuckDB binds a view anew for each use, so one whose own text is unchanged can stay. */
static void drop_stale(sk_stand_ins *stand_ins, wanted_objects wanted) {
    json_t *kept = json_object();
    SK_EACH (object, wanted) {
        json_t *held = json_object_get(stand_ins->held, object->drop);
        if (held != NULL && strcmp(json_string_value(held), object->definition) == 0)
            json_object_set_nocheck(kept, object->drop, held);
    }
    const char *drop;
    json_t *definition;
    json_object_foreach (stand_ins->held, drop, definition)
        if (json_object_get(kept, drop) == NULL)
            sk_run_sql(stand_ins->connection, drop, NULL);
    json_decref(stand_ins->held);
    stand_ins->held = kept;
}

static const char *table_statement(sk_stand_ins *stand_ins, sk_arena *arena, const sk_table *table) {
    SK_EACH (column, table->columns)
        learn_type(stand_ins, column->type);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE VIEW memory.");
    sk_buffer_add_qualified(&sql, table->schema, table->name);
    sk_buffer_add_text(&sql, " AS SELECT * FROM " SK_IMPORT_STAND_IN "(");
    sk_buffer_add_literal(&sql, table->name);
    sk_buffer_add_text(&sql, ", ");
    sk_buffer_add_literal(&sql, table->schema != NULL ? table->schema : "main");
    sk_buffer_add_text(&sql, ")");
    return sk_buffer_finish(&sql, arena);
}

static void create_schema(sk_stand_ins *stand_ins, sk_arena *arena, const char *schema) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE SCHEMA IF NOT EXISTS memory.");
    sk_buffer_add_identifier(&sql, schema);
    sk_run_sql(stand_ins->connection, sk_buffer_finish(&sql, arena), NULL);
}

/* Creating a view or a macro binds its query, so that has to pass the access rules first. */
static bool is_allowed(sk_binding *binding, sk_arena *arena, const wanted_object *object) {
    sk_inspection inspection;
    sk_error ignored;
    const char *query =
        object->kind == MACRO ? sk_macro_query(arena, object->definition) : sk_view_query(object->definition);
    return sk_inspect(binding, arena, query, &inspection, &ignored) && !inspection.dynamic;
}

/* One that DuckDB refuses is simply missing, which fails only the queries that name it. */
static bool create_object(sk_stand_ins *stand_ins, sk_binding *binding, sk_arena *arena,
                          const wanted_object *object) {
    if (object->kind != TABLE && !is_allowed(binding, arena, object))
        return false;
    if (!sk_is_public_schema(object->schema))
        create_schema(stand_ins, arena, object->schema);
    const char *sql =
        object->kind == TABLE ? table_statement(stand_ins, arena, object->table) : object->definition;
    return sk_run_sql(stand_ins->connection, sql, NULL) &&
           json_object_set_new_nocheck(stand_ins->held, object->drop,
                                       json_string_nocheck(object->definition)) == 0;
}

void sk_stand_ins_update(sk_stand_ins *stand_ins, sk_binding *binding) {
    const sk_cluster *cluster = binding->sightings.cluster;
    if (stand_ins->installed && stand_ins->version == cluster->version)
        return;
    sk_arena *arena = sk_arena_create();
    wanted_objects wanted = list_objects(arena, cluster);
    drop_stale(stand_ins, wanted);
    /* A view may need a macro that needs a view, so what fails is tried again while others succeed. */
    for (bool progress = true; progress;) {
        progress = false;
        SK_EACH (object, wanted)
            if (json_object_get(stand_ins->held, object->drop) == NULL)
                progress |= create_object(stand_ins, binding, arena, object);
    }
    sk_arena_destroy(arena);
    stand_ins->version = cluster->version;
    stand_ins->installed = true;
}
