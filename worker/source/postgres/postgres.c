/* Which database serves which table, and what each query keeps here until it ends. */
#include "worker/source/postgres/postgres.h"

#include "worker/source/postgres/describe.h"
#include "worker/source/postgres/reader.h"
#include "worker/source/postgres/snapshot.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct {
    sk_postgres_session holder;
    const char *snapshot; /* NULL until the query first reads this database */
} held_snapshot;

typedef struct query_state {
    LIST_ENTRY(query_state) link;
    uint64_t id;
    atomic_uint references; /* the source's list, task threads and leases */
    atomic_bool ended;
    pthread_mutex_t
        lock; /* for what follows. It is held while waiting for a server, so the loop never takes it. */
    sk_arena *arena;
    SK_LIST(sk_postgres_scan *) scans;
    size_t server_count;
    held_snapshot snapshots[]; /* one for each server */
} query_state;

typedef struct {
    sk_arena *arena;
    SK_LIST(sk_postgres_server *) servers;
    pthread_mutex_t lock; /* for what follows */
    json_t *served;       /* by origin_of a part, the index of its server */
    LIST_HEAD(, query_state) queries;
} postgres_source;

static void release_query(void *context) {
    query_state *query = context;
    if (atomic_fetch_sub(&query->references, 1) != 1)
        return;
    for (size_t i = 0; i < query->server_count; i++)
        sk_postgres_close(&query->snapshots[i].holder);
    pthread_mutex_destroy(&query->lock);
    sk_arena_destroy(query->arena);
    free(query);
}

/* The next two need the source's lock. */

static query_state *find_query(postgres_source *source, uint64_t id) {
    query_state *query;
    LIST_FOREACH (query, &source->queries, link) {
        if (query->id == id)
            break;
    }
    return query;
}

static query_state *add_query(postgres_source *source, uint64_t id) {
    query_state *query = sk_allocate(sizeof *query + source->servers.count * sizeof *query->snapshots);
    query->id = id;
    query->references = 1;
    query->arena = sk_arena_create();
    query->server_count = source->servers.count;
    for (size_t i = 0; i < query->server_count; i++)
        query->snapshots[i].holder = (sk_postgres_session){source->servers.items[i], &query->ended};
    pthread_mutex_init(&query->lock, NULL);
    LIST_INSERT_HEAD(&source->queries, query, link);
    return query;
}

static query_state *retain_query(postgres_source *source, uint64_t id, bool create) {
    pthread_mutex_lock(&source->lock);
    query_state *query = find_query(source, id);
    if (!query && create)
        query = add_query(source, id);
    if (query)
        atomic_fetch_add(&query->references, 1);
    pthread_mutex_unlock(&source->lock);
    return query;
}

static void end_query(void *state, uint64_t id) {
    postgres_source *source = state;
    pthread_mutex_lock(&source->lock);
    query_state *query = find_query(source, id);
    if (query)
        LIST_REMOVE(query, link);
    pthread_mutex_unlock(&source->lock);
    if (query) {
        atomic_store(&query->ended, true);
        release_query(query);
    }
}

static sk_postgres_lease find_scan(void *state, uint64_t id, uint64_t index) {
    query_state *query = retain_query(state, id, false);
    if (!query)
        return (sk_postgres_lease){0};
    pthread_mutex_lock(&query->lock);
    const sk_postgres_scan *scan = index < query->scans.count ? query->scans.items[index] : NULL;
    pthread_mutex_unlock(&query->lock);
    if (!scan)
        release_query(query);
    return (sk_postgres_lease){scan, release_query, query};
}

static bool add_scan(query_state *query, held_snapshot *held, const json_t *detail, const sk_relation *wanted,
                     sk_buffer *sql, sk_error *error) {
    if (!held->snapshot)
        held->snapshot = sk_postgres_snapshot_hold(&held->holder, query->id, query->arena, error);
    if (!held->snapshot || !sk_postgres_check_described(&held->holder, detail, error))
        return false;
    sk_postgres_scan *scan = SK_NEW(query->arena, sk_postgres_scan);
    *scan = (sk_postgres_scan){held->holder.server, &query->ended, held->snapshot};
    if (!sk_postgres_scan_plan(scan, detail, wanted, query->arena, error))
        return false;
    sk_buffer_format(sql, "skein_postgres(%" PRIu64 "::UBIGINT, %zu::UBIGINT)", query->id,
                     query->scans.count);
    SK_PUSH(query->arena, query->scans, scan);
    return true;
}

/* For free(). Copies of one base backup share an identity, and differ in when their servers started. */
static char *origin_of(const json_t *detail) {
    const char *identity = sk_member_text(detail, "identity");
    const char *started = sk_member_text(detail, "started");
    const char *role = sk_member_text(detail, "role");
    return sk_format("%s %s %s", identity ? identity : "", started ? started : "", role ? role : "");
}

static bool write_scan(void *state, uint64_t id, const json_t *detail, const sk_relation *wanted,
                       sk_buffer *sql, sk_error *error) {
    postgres_source *source = state;
    char *origin = origin_of(detail);
    pthread_mutex_lock(&source->lock);
    const json_t *entry = json_object_get(source->served, origin);
    bool served = entry && sk_member_text(detail, "relation");
    json_int_t server = json_integer_value(entry);
    pthread_mutex_unlock(&source->lock);
    free(origin);
    if (!served)
        return sk_fail_as(
            error, SK_ERROR_STALE, SK_STATE_IO,
            "table %s is no longer in PostgreSQL, or this worker reaches it on another server or "
            "as another role than the worker that described it",
            wanted->table);
    query_state *query = retain_query(source, id, true);
    pthread_mutex_lock(&query->lock);
    bool added = add_scan(query, &query->snapshots[server], detail, wanted, sql, error);
    pthread_mutex_unlock(&query->lock);
    release_query(query);
    return added;
}

/* A database that was given twice is listed once. The catalog judges copies, and readings by several roles.
 */
static bool describe_server(postgres_source *source, size_t server, json_t *served, json_t *parts,
                            sk_error *error) {
    json_t *own = json_array();
    bool described = sk_postgres_describe(source->servers.items[server], own, error);
    size_t index;
    json_t *part;
    json_array_foreach (own, index, part) {
        const json_t *detail = json_object_get(part, "detail");
        char *origin = origin_of(detail ? detail : part);
        if (!json_object_get(served, origin)) {
            json_object_set_new(served, origin, json_integer((json_int_t)server));
            json_array_append(parts, part);
        }
        free(origin);
    }
    json_decref(own);
    return described;
}

static bool describe(void *state, json_t *parts, sk_error *error) {
    postgres_source *source = state;
    json_t *served = json_object();
    bool described = true;
    for (size_t i = 0; described && i < source->servers.count; i++)
        described = describe_server(source, i, served, parts, error);
    if (described) {
        pthread_mutex_lock(&source->lock);
        json_decref(source->served);
        source->served = json_incref(served);
        pthread_mutex_unlock(&source->lock);
    }
    json_decref(served);
    return described;
}

static void destroy(void *state) {
    postgres_source *source = state;
    while (!LIST_EMPTY(&source->queries))
        end_query(source, LIST_FIRST(&source->queries)->id);
    SK_EACH (server, source->servers)
        sk_postgres_server_destroy(*server);
    json_decref(source->served);
    pthread_mutex_destroy(&source->lock);
    sk_arena_destroy(source->arena);
}

static bool add_servers(postgres_source *source, sk_texts conninfos, sk_error *error) {
    SK_EACH (conninfo, conninfos) {
        sk_postgres_server *server = sk_postgres_server_create(*conninfo, error);
        if (!server)
            return false;
        SK_PUSH(source->arena, source->servers, server);
    }
    return true;
}

static void *create(duckdb_database database, const sk_source_options *options, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    postgres_source *source = SK_NEW(arena, postgres_source);
    source->arena = arena;
    pthread_mutex_init(&source->lock, NULL);
    if (add_servers(source, options->postgres, error) &&
        sk_postgres_reader_register(database, (sk_postgres_finder){find_scan, source}, error))
        return source;
    destroy(source);
    return NULL;
}

const sk_source_kind sk_postgres_source = {"postgres", create, destroy, describe, write_scan, end_query};
