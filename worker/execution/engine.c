#include "worker/execution/engine.h"

#include "skein/buffer.h"
#include "skein/functions.h"
#include "skein/log.h"
#include "skein/workarounds.h"
#include "worker/execution/bridge.h"
#include "worker/execution/functions.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    KEPT_TYPES = 256,
    LEAST_SANDBOX_MEMORY = 64 << 20
};

typedef struct {
    const char *sql;
    duckdb_logical_type type;
} known_type;

struct sk_connection {
    sk_engine *engine;
    SLIST_ENTRY(sk_connection) siblings;
    duckdb_connection handle;
    char *time_zone;
    sk_arena *arena;
    SK_LIST(known_type) types;
};

struct sk_engine {
    sk_engine_options options;
    sk_engine *parent; /* of a sandbox */
    duckdb_database database;
    pthread_mutex_t lock;
    uint64_t lent; /* the memory of its sandboxes */
    SLIST_HEAD(, sk_connection) idle;
};

/* ---- Connections ---- */

static void disconnect(sk_connection *connection) {
    duckdb_disconnect(&connection->handle);
    SK_EACH (known, connection->types)
        duckdb_destroy_logical_type(&known->type);
    free(connection->time_zone);
    sk_arena_destroy(connection->arena);
}

static sk_connection *take_idle(sk_engine *engine) {
    pthread_mutex_lock(&engine->lock);
    sk_connection *connection = SLIST_FIRST(&engine->idle);
    if (connection != NULL)
        SLIST_REMOVE_HEAD(&engine->idle, siblings);
    pthread_mutex_unlock(&engine->lock);
    return connection;
}

static void disconnect_idle(sk_engine *engine) {
    for (sk_connection *connection; (connection = take_idle(engine)) != NULL;)
        disconnect(connection);
}

static bool set_time_zone(sk_connection *connection, const char *time_zone, sk_error *error) {
    if (connection->time_zone != NULL && strcmp(connection->time_zone, time_zone) == 0)
        return true;
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SET SESSION TimeZone = ");
    sk_buffer_add_literal(&sql, time_zone);
    bool set = sk_connection_run(connection, sk_buffer_text(&sql), error);
    sk_buffer_free(&sql);
    free(connection->time_zone);
    connection->time_zone = sk_copy_text(time_zone);
    return set;
}

sk_connection *sk_engine_connect(sk_engine *engine, const char *time_zone, sk_error *error) {
    sk_connection *connection = take_idle(engine);
    bool connected = connection != NULL;
    if (!connected) {
        sk_arena *arena = sk_arena_create();
        connection = SK_NEW(arena, sk_connection);
        connection->engine = engine;
        connection->arena = arena;
        connected = duckdb_connect(engine->database, &connection->handle) == DuckDBSuccess ||
                    sk_fail(error, SK_STATE_INTERNAL, "cannot connect to the engine");
    }
    if (connected && set_time_zone(connection, time_zone != NULL && *time_zone ? time_zone : "UTC", error))
        return connection;
    disconnect(connection);
    return NULL;
}

void sk_connection_release(sk_connection *connection, bool reusable) {
    if (connection == NULL)
        return;
    /* An unfinished statement and its connection keep each other alive. Only a newer statement ends it. */
    sk_error ignored;
    if (!reusable && !sk_connection_run(connection, "SELECT 1", &ignored))
        sk_log(SK_LOG_DEBUG, 0, "a connection is broken: %s", ignored.message);
    if (!reusable || connection->types.count > KEPT_TYPES) {
        disconnect(connection);
        return;
    }
    sk_engine *engine = connection->engine;
    pthread_mutex_lock(&engine->lock);
    SLIST_INSERT_HEAD(&engine->idle, connection, siblings);
    pthread_mutex_unlock(&engine->lock);
}

duckdb_connection sk_connection_handle(const sk_connection *connection) {
    return connection->handle;
}

bool sk_connection_run(sk_connection *connection, const char *sql, sk_error *error) {
    duckdb_result result;
    bool ran = duckdb_query(connection->handle, sql, &result) == DuckDBSuccess ||
               sk_fail_engine(error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    return ran;
}

duckdb_logical_type sk_connection_type(sk_connection *connection, const char *sql, sk_error *error) {
    SK_EACH (known, connection->types) {
        if (strcmp(known->sql, sql) == 0)
            return known->type;
    }
    char *select = sk_format("SELECT CAST(NULL AS %s)", sql);
    duckdb_prepared_statement statement;
    duckdb_logical_type type = NULL;
    if (duckdb_prepare(connection->handle, select, &statement) == DuckDBSuccess) {
        type = duckdb_prepared_statement_column_logical_type(statement, 0);
        SK_PUSH(connection->arena, connection->types,
                (known_type){sk_arena_text(connection->arena, sql), type});
    } else {
        sk_fail_engine(error, duckdb_prepare_error(statement));
    }
    duckdb_destroy_prepare(&statement);
    free(select);
    return type;
}

/* ---- Engines ---- */

static bool open_database(sk_engine *engine, sk_error *error) {
    static atomic_uint opened;
    char threads[16];
    char memory[32];
    snprintf(threads, sizeof threads, "%u", engine->options.threads);
    snprintf(memory, sizeof memory, "%" PRIu64 "B", engine->options.memory);
    char *folder = sk_format("%s/engine-%u", engine->options.scratch, opened++);
    const char *const settings[][2] = {
        {"threads", threads},
        {"external_threads", threads}, /* all of them, so that DuckDB starts none */
        {"memory_limit", memory},
        {"temp_directory", folder},
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        /* The coordinator limits nesting, and the casts that it adds to a fragment can double it. */
        {"max_expression_depth", "4000"},
        /* One query's internal error must not fail all later ones. */
        {"disable_database_invalidation", "true"},
        /* A fragment's joins are in the planner's order, which DuckDB, blind to its inputs, would spoil. */
        {"disabled_optimizers", engine->parent == NULL ? "join_order,build_side_probe_side" : ""},
    };
    duckdb_config config;
    bool open = duckdb_create_config(&config) == DuckDBSuccess;
    for (size_t i = 0; open && i < SK_COUNT(settings); i++)
        open = duckdb_set_config(config, settings[i][0], settings[i][1]) == DuckDBSuccess;
    char *cause = NULL;
    open =
        (open && duckdb_open_ext(NULL, &engine->database, config, &cause) == DuckDBSuccess) ||
        sk_fail(error, SK_STATE_INTERNAL, "cannot start DuckDB: %s", cause ? cause : "a setting was refused");
    duckdb_free(cause);
    duckdb_destroy_config(&config);
    free(folder);
    return open;
}

static bool furnish(sk_engine *engine, sk_error *error) {
    bool sandbox = engine->parent != NULL;
    sk_connection *connection = sk_engine_connect(engine, NULL, error);
    if (connection == NULL)
        return false;
    bool registered = sk_bridge_register_input(connection->handle) &&
                      (sandbox || (sk_bridge_register_sink(connection->handle) &&
                                   sk_register_plan_functions(connection->handle)));
    const char *setup =
        sandbox
            ? "SET enable_external_access = false; SET allowed_configs = ['TimeZone', 'enable_profiling'];"
              "SET lock_configuration = true"
            : "SET GLOBAL parquet_metadata_cache = true";
    bool ready = registered ? sk_functions_register(connection->handle, !sandbox, error) &&
                                  sk_connection_run(connection, sk_workaround_settings, error) &&
                                  sk_connection_run(connection, setup, error)
                            : sk_fail(error, SK_STATE_INTERNAL, "cannot add Skein's functions to DuckDB");
    sk_connection_release(connection, ready);
    return ready;
}

static sk_engine *open_engine(sk_engine_options options, sk_engine *parent, sk_error *error) {
    sk_engine *engine = sk_allocate(sizeof *engine);
    engine->options = options;
    engine->parent = parent;
    pthread_mutex_init(&engine->lock, NULL);
    if (open_database(engine, error) && furnish(engine, error))
        return engine;
    sk_engine_close(engine);
    return NULL;
}

sk_engine *sk_engine_open(const sk_engine_options *options, sk_error *error) {
    return open_engine(*options, NULL, error);
}

/* Each sandbox gets half of what the others have left, so that any number of them stay near one limit. */
sk_engine *sk_engine_open_sandbox(sk_engine *parent, sk_error *error) {
    sk_engine_options options = parent->options;
    pthread_mutex_lock(&parent->lock);
    options.memory =
        SK_MAX((options.memory - SK_MIN(parent->lent, options.memory)) / 2, LEAST_SANDBOX_MEMORY);
    parent->lent += options.memory;
    pthread_mutex_unlock(&parent->lock);
    return open_engine(options, parent, error);
}

void sk_engine_close(sk_engine *engine) {
    if (engine == NULL)
        return;
    disconnect_idle(engine);
    duckdb_close(&engine->database);
    if (engine->parent != NULL) {
        pthread_mutex_lock(&engine->parent->lock);
        engine->parent->lent -= engine->options.memory;
        pthread_mutex_unlock(&engine->parent->lock);
    }
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

duckdb_database sk_engine_database(const sk_engine *engine) {
    return engine->database;
}

void sk_engine_trim(sk_engine *engine) {
    disconnect_idle(engine);
    const char *sql = "SET enable_external_file_cache = false; SET enable_external_file_cache = true";
    sk_error error;
    sk_connection *connection = sk_engine_connect(engine, NULL, &error);
    if (connection == NULL || !sk_connection_run(connection, sql, &error))
        sk_log(SK_LOG_WARNING, 0, "cannot give memory back: %s", error.message);
    sk_connection_release(connection, true);
}
