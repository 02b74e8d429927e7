/* What the files of the binder share. */
#ifndef SKEIN_PLANNER_BIND_BINDING_H
#define SKEIN_PLANNER_BIND_BINDING_H

#include "planner/bind/allowance.h"
#include "planner/import/import.h"
#include "skein/syntax.h"

typedef struct sk_stand_ins sk_stand_ins;
typedef struct sk_bind_cache sk_bind_cache;

/* What the callbacks of table functions learn while a statement is bound. */
typedef struct {
    const sk_cluster *cluster;
    sk_arena *arena;        /* NULL if nobody wants to know the tables */
    sk_numbers tables;      /* indexes of sk_cluster.tables */
    const sk_table *broken; /* the first of them that has a problem */
    bool local;
} sk_sightings;

/* A pooled connection. Its optimiser is off, but for the time that the owner has asked for the connection. */
struct sk_binding {
    sk_binder *binder;
    sk_binding *next; /* in the pool */
    duckdb_connection connection;
    duckdb_prepared_statement parse;
    duckdb_prepared_statement export;
    duckdb_prepared_statement begin;
    duckdb_prepared_statement rollback;
    char *time_zone;
    bool optimizing;
    bool lent;
    sk_bind_cache *cache;
    sk_sightings sightings;
    sk_allowance allowance;
};

/* ---- calls.c ---- */

bool sk_run_sql(duckdb_connection connection, const char *sql, sk_error *error);
/* Runs one of the binding's two statements that give JSON about `sql`. NULL if there is none that can be
 * read. */
json_t *sk_binding_json(duckdb_prepared_statement statement, const char *sql);

/* ---- binder.c ---- */

void sk_binding_optimize(sk_binding *binding, bool on);
/* After a failure, which may have spoilt the binding's transaction. */
void sk_binding_recover(sk_binding *binding);

/* ---- stand_ins.c ---- */

/* Registers the stand-in function. The connection stays the caller's, and is used for nothing else. */
sk_stand_ins *sk_stand_ins_create(duckdb_connection connection, sk_error *error);
void sk_stand_ins_destroy(sk_stand_ins *stand_ins);
/* Makes the database's tables and views those of the binding's cluster. One thread at a time. */
void sk_stand_ins_update(sk_stand_ins *stand_ins, sk_binding *binding);
/* Directs this thread's callbacks to `sightings`, or to nothing. */
void sk_sightings_watch(sk_sightings *sightings);

/* ---- access.c ---- */

/* What the text of a statement shows, with the views that it names. */
typedef struct {
    sk_numbers tables;              /* those that it may read; a CTE may hide one */
    SK_LIST(const sk_view *) views; /* and macros, each after those that it names */
    const char *system_name;        /* NULL, or something in it that only the coordinator has */
    bool reads_rows;                /* of a table, which DESCRIBE does not */
    bool table_functions;
    bool right_join;
    bool dynamic;
    bool timely; /* its plan may differ from one moment to the next */
} sk_inspection;

/* Refuses SQL that is not one query, or that reaches past the catalog. It binds nothing. */
bool sk_inspect(sk_binding *binding, sk_arena *arena, const char *sql, sk_inspection *inspection,
                sk_error *error) SK_CHECKED;
/* Says what is wrong with the SQL from the error that a json_serialize function reports. */
bool sk_fail_reported(sk_error *error, const json_t *report);

/* ---- tokens.c ---- */

/* The SQL with a list of values for each PIVOT column that would take them from the data; NULL if none does.
 */
const char *sk_pin_pivots(sk_arena *arena, const char *sql);
/* See sk_statement.pivot_query. NULL if no such query can be made from the text. */
const char *sk_pivot_query(sk_arena *arena, const char *sql);

/* ---- type_names.c ---- */

const char *sk_type_name(sk_arena *arena, duckdb_logical_type type);

/* ---- cache.c and copy.c ---- */

sk_bind_cache *sk_bind_cache_create(void);
void sk_bind_cache_destroy(sk_bind_cache *cache);
/* A copy in `arena` of what the same text gave under the same time zone and version of the cluster, or NULL.
 */
sk_statement *sk_bind_cache_find(const sk_binding *binding, sk_arena *arena, const char *sql);
void sk_bind_cache_add(const sk_binding *binding, const sk_statement *statement);

/* A deep copy, in which from[i] has become to[i] for each table. Adds about how many bytes it took to `size`.
 */
sk_statement *sk_statement_copy(sk_arena *arena, const sk_statement *statement, const sk_table *from,
                                const sk_table *to, size_t *size);

#endif
