/*
 * The binding database and its pool of connections. Each binding runs in a transaction of its own, which
 * begins while the stand-ins are those of its cluster. It therefore keeps seeing them, and holds no lock
 * while it works.
 */
#include "planner/bind/binding.h"

#include "skein/functions.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IDLE_CONNECTIONS = 16
};

struct sk_binder {
    duckdb_database database;
    duckdb_connection owner; /* changes the stand-ins */
    sk_stand_ins *stand_ins;
    sk_bind_cache *cache;
    pthread_mutex_t lock; /* of the stand-ins and the pool */
    sk_binding *idle;
    size_t idle_count;
};

/* With one thread, DuckDB has none of its own: a query and its callbacks run on the thread that asked. */
static const char *const options[][2] = {
    {"threads", "1"},
    {"memory_limit", "1GB"},
    {"temp_directory", ""},
    {"autoinstall_known_extensions", "false"},
    {"autoload_known_extensions", "false"},
    {"allow_persistent_secrets", "false"},
    {"disable_database_invalidation", "true"},
    {"immediate_transaction_mode", "true"},
    {"disabled_optimizers", SK_IMPORT_DISABLED_OPTIMIZERS},
    {"pivot_filter_threshold", "100000"},
};

static const char lock_down[] = "SET enable_external_access = false; SET allowed_configs = ['TimeZone']; "
                                "SET lock_configuration = true";

static bool run_prepared(duckdb_prepared_statement statement, sk_error *error) {
    duckdb_result result;
    bool done = duckdb_execute_prepared(statement, &result) == DuckDBSuccess;
    if (!done && error != NULL)
        sk_fail_engine(error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    return done;
}

/* ---- Connections ---- */

static void close_binding(sk_binding *binding) {
    duckdb_destroy_prepare(&binding->parse);
    duckdb_destroy_prepare(&binding->export);
    duckdb_destroy_prepare(&binding->begin);
    duckdb_destroy_prepare(&binding->rollback);
    duckdb_disconnect(&binding->connection);
    free(binding->time_zone);
    free(binding);
}

static bool prepare(sk_binding *binding, const char *sql, duckdb_prepared_statement *statement,
                    sk_error *error) {
    return duckdb_prepare(binding->connection, sql, statement) == DuckDBSuccess ||
           sk_fail_engine(error, duckdb_prepare_error(*statement));
}

static sk_binding *open_binding(sk_binder *binder, sk_error *error) {
    sk_binding *binding = sk_allocate(sizeof *binding);
    *binding = (sk_binding){.binder = binder, .cache = binder->cache, .optimizing = true};
    if (duckdb_connect(binder->database, &binding->connection) != DuckDBSuccess)
        sk_fail(error, SK_STATE_INTERNAL, "cannot connect to the binding database");
    else if (prepare(binding,
                     "SELECT json_serialize_sql($1::VARCHAR, skip_default := true, skip_null := true)",
                     &binding->parse, error) &&
             prepare(binding, SK_IMPORT_QUERY, &binding->export, error) &&
             prepare(binding, "BEGIN", &binding->begin, error) &&
             prepare(binding, "ROLLBACK", &binding->rollback, error))
        return binding;
    close_binding(binding);
    return NULL;
}

static sk_binding *take_binding(sk_binder *binder, sk_error *error) {
    pthread_mutex_lock(&binder->lock);
    sk_binding *binding = binder->idle;
    if (binding != NULL) {
        binder->idle = binding->next;
        binder->idle_count--;
    }
    pthread_mutex_unlock(&binder->lock);
    return binding != NULL ? binding : open_binding(binder, error);
}

static void return_binding(sk_binding *binding) {
    sk_binder *binder = binding->binder;
    pthread_mutex_lock(&binder->lock);
    bool kept = binder->idle_count < MOST_IDLE_CONNECTIONS;
    if (kept) {
        binding->next = binder->idle;
        binder->idle = binding;
        binder->idle_count++;
    }
    pthread_mutex_unlock(&binder->lock);
    if (!kept)
        close_binding(binding);
}

static bool set_time_zone(sk_binding *binding, const char *time_zone, sk_error *error) {
    if (binding->time_zone != NULL && strcmp(binding->time_zone, time_zone) == 0)
        return true;
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SET TimeZone = ");
    sk_buffer_add_literal(&sql, time_zone);
    bool done = sk_run_sql(binding->connection, sk_buffer_text(&sql), NULL);
    sk_buffer_free(&sql);
    if (!done)
        return sk_fail(error, SK_STATE_BAD_VALUE, "time zone \"%s\" not recognized", time_zone);
    free(binding->time_zone);
    binding->time_zone = sk_copy_text(time_zone);
    return true;
}

static bool begin_snapshot(sk_binding *binding, sk_error *error) {
    sk_binder *binder = binding->binder;
    pthread_mutex_lock(&binder->lock);
    sk_stand_ins_update(binder->stand_ins, binding);
    bool begun = run_prepared(binding->begin, error);
    pthread_mutex_unlock(&binder->lock);
    return begun;
}

sk_binding *sk_binding_begin(sk_binder *binder, const sk_cluster *cluster, const char *time_zone,
                             sk_error *error) {
    sk_binding *binding = take_binding(binder, error);
    if (binding == NULL)
        return NULL;
    binding->lent = false;
    binding->sightings = (sk_sightings){.cluster = cluster};
    sk_sightings_watch(&binding->sightings);
    if (set_time_zone(binding, time_zone != NULL && time_zone[0] != '\0' ? time_zone : "UTC", error) &&
        begin_snapshot(binding, error)) {
        sk_allowance_begin(&binding->allowance);
        return binding;
    }
    sk_sightings_watch(NULL);
    close_binding(binding);
    return NULL;
}

void sk_binding_cancel(sk_binding *binding) {
    binding->allowance.cancelled = true;
    duckdb_interrupt(binding->connection);
}

void sk_binding_recover(sk_binding *binding) {
    sk_guard_allocations(NULL); /* the stand-ins belong to every binding */
    run_prepared(binding->rollback, NULL);
    begin_snapshot(binding, NULL);
    sk_guard_allocations(&binding->allowance.guard);
}

void sk_binding_optimize(sk_binding *binding, bool on) {
    if (binding->optimizing != on &&
        sk_run_sql(binding->connection, on ? "PRAGMA enable_optimizer" : "PRAGMA disable_optimizer", NULL))
        binding->optimizing = on;
}

duckdb_connection sk_binding_connection(sk_binding *binding) {
    binding->lent = true;
    sk_sightings_watch(&binding->sightings);
    sk_binding_optimize(binding, true);
    return binding->connection;
}

void sk_binding_end(sk_binding *binding) {
    if (binding == NULL)
        return;
    sk_allowance_end(&binding->allowance);
    sk_sightings_watch(NULL);
    if (run_prepared(binding->rollback, NULL))
        return_binding(binding);
    else
        close_binding(binding);
}

/* ---- The database ---- */

static bool open_database(sk_binder *binder, sk_error *error) {
    if (strncmp(duckdb_library_version(), SK_IMPORT_ENGINE, strlen(SK_IMPORT_ENGINE)) != 0)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "Skein needs DuckDB %sx, but the library is %s",
                       SK_IMPORT_ENGINE, duckdb_library_version());
    duckdb_config config;
    bool configured = duckdb_create_config(&config) == DuckDBSuccess;
    for (size_t i = 0; configured && i < SK_COUNT(options); i++)
        configured = duckdb_set_config(config, options[i][0], options[i][1]) == DuckDBSuccess;
    char *cause = NULL;
    bool opened = configured && duckdb_open_ext(NULL, &binder->database, config, &cause) == DuckDBSuccess &&
                  duckdb_connect(binder->database, &binder->owner) == DuckDBSuccess;
    if (!opened)
        sk_fail(error, SK_STATE_INTERNAL, "cannot open the binding database: %s",
                cause != NULL ? cause : "DuckDB refused its options");
    duckdb_free(cause);
    duckdb_destroy_config(&config);
    return opened;
}

sk_binder *sk_binder_create(sk_binder_setup setup, void *context, sk_error *error) {
    sk_binder *binder = sk_allocate(sizeof *binder);
    pthread_mutex_init(&binder->lock, NULL);
    binder->cache = sk_bind_cache_create();
    if (open_database(binder, error))
        binder->stand_ins = sk_stand_ins_create(binder->owner, error);
    if (binder->stand_ins != NULL && sk_functions_register(binder->owner, false, error) &&
        (setup == NULL || setup(binder->owner, context, error)) &&
        sk_run_sql(binder->owner, lock_down, error))
        return binder;
    sk_binder_destroy(binder);
    return NULL;
}

void sk_binder_destroy(sk_binder *binder) {
    if (binder == NULL)
        return;
    while (binder->idle != NULL) {
        sk_binding *binding = binder->idle;
        binder->idle = binding->next;
        close_binding(binding);
    }
    duckdb_disconnect(&binder->owner);
    duckdb_close(&binder->database);
    sk_stand_ins_destroy(binder->stand_ins);
    sk_bind_cache_destroy(binder->cache);
    pthread_mutex_destroy(&binder->lock);
    free(binder);
}
