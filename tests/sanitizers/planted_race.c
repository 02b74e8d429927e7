/* A data race in a callback that DuckDB calls, which is where Skein's own would be. ThreadSanitizer is
 * told to ignore DuckDB's library, and must report this all the same. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "skein/duckdb.h"

static atomic_int arrived;
static volatile int unguarded;

/* Relaxed, so that both threads are inside at once and yet nothing orders their writes. */
static void meet(int count) {
    atomic_fetch_add_explicit(&arrived, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrived, memory_order_relaxed) < count)
        sched_yield();
}

static void race(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    SK_ORDERED_BY_DUCKDB;
    meet(2);
    for (int round = 0; round < 1000; round++)
        unguarded++;
    meet(4);
    *(int32_t *)duckdb_vector_get_data(output) = 0;
}

static void *run_query(void *connection) {
    duckdb_query(connection, "select race()", NULL);
    return NULL;
}

static void register_race(duckdb_connection connection) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type integer = duckdb_create_logical_type(DUCKDB_TYPE_INTEGER);
    duckdb_scalar_function_set_name(function, "race");
    duckdb_scalar_function_set_return_type(function, integer);
    duckdb_scalar_function_set_volatile(function);
    duckdb_scalar_function_set_function(function, race);
    duckdb_register_scalar_function(connection, function);
    duckdb_destroy_logical_type(&integer);
    duckdb_destroy_scalar_function(&function);
}

int main(void) {
    duckdb_database database;
    duckdb_connection connections[2];
    pthread_t threads[2];
    if (duckdb_open(NULL, &database) != DuckDBSuccess)
        return 1;
    for (int index = 0; index < 2; index++)
        duckdb_connect(database, &connections[index]);
    register_race(connections[0]);
    for (int index = 0; index < 2; index++)
        pthread_create(&threads[index], NULL, run_query, connections[index]);
    for (int index = 0; index < 2; index++) {
        pthread_join(threads[index], NULL);
        duckdb_disconnect(&connections[index]);
    }
    duckdb_close(&database);
    return 0;
}
