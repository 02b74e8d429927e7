/* An embedded DuckDB that has no threads of its own, and a pool of connections to it. For any thread. */
#ifndef SKEIN_WORKER_EXECUTION_ENGINE_H
#define SKEIN_WORKER_EXECUTION_ENGINE_H

#include "skein/duckdb.h"
#include "skein/error.h"

typedef struct sk_engine sk_engine;
typedef struct sk_connection sk_connection;

typedef struct {
    unsigned threads;
    uint64_t memory;
    const char *scratch; /* each engine spills into a folder of its own in here */
} sk_engine_options;

sk_engine *sk_engine_open(const sk_engine_options *options, sk_error *error);
/* Another engine, for a client's own text: it has no sink and no sources, and can open no file. */
sk_engine *sk_engine_open_sandbox(sk_engine *parent, sk_error *error);
/* Every connection must have been given back. */
void sk_engine_close(sk_engine *engine);
duckdb_database sk_engine_database(const sk_engine *engine);
/* Empties the caches. */
void sk_engine_trim(sk_engine *engine);

/* A NULL or empty time zone is UTC. */
sk_connection *sk_engine_connect(sk_engine *engine, const char *time_zone, sk_error *error);
/* One whose last statement did not run to its end is not `reusable`, and that statement is stopped. */
void sk_connection_release(sk_connection *connection, bool reusable);
duckdb_connection sk_connection_handle(const sk_connection *connection);
/* Runs a statement that is quick and has no result. */
bool sk_connection_run(sk_connection *connection, const char *sql, sk_error *error) SK_CHECKED;
/* The type that this SQL names. It lives until the connection is released. */
duckdb_logical_type sk_connection_type(sk_connection *connection, const char *sql, sk_error *error);

#endif
