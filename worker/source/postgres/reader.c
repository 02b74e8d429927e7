#include "worker/source/postgres/reader.h"

#include "skein/table_function.h"
#include "worker/source/postgres/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

enum {
    CHUNK_BYTES =
        8 << 20,      /* long values end a chunk early, since its memory is outside the engine's budget */
    MOST_RETRIES = 3, /* of one COPY */
    RETRY_PAUSE_NANOSECONDS = 200 * 1000 * 1000,
};

/* The first messages of a COPY. The digest is a sum, so it does not depend on their order. */
typedef struct {
    uint64_t messages;
    uint64_t digest;
} copy_prefix;

/* The signature, no flags, and no header extension. */
static const uint8_t copy_header[] = {'P', 'G', 'C', 'O', 'P', 'Y', '\n', 0xFF, '\r', '\n',
                                      0,   0,   0,   0,   0,   0,   0,    0,    0};

/* One for each thread. It has a connection from its first COPY until no work is left. */
typedef struct {
    sk_postgres_lease lease; /* DuckDB may destroy a reader after the data that it was bound with */
    sk_postgres_session session;
    bool copying;
    size_t condition; /* of the COPY under way */
    copy_prefix delivered;
    unsigned retries;
    bool counting; /* the scan has no columns, so its one vector holds nothing that is read */
    size_t count;
    sk_postgres_target targets[];
} copy_reader;

typedef struct {
    sk_postgres_lease lease;
    sk_postgres_finder finder;
    uint64_t arguments[2];
} bound_scan;

static void release_bound(void *context) {
    bound_scan *bound = context;
    bound->lease.release(bound->lease.owner);
    free(bound);
}

static void add_column(duckdb_bind_info info, size_t index, duckdb_logical_type type) {
    char *name = sk_format("c%zu", index);
    duckdb_bind_add_result_column(info, name, type);
    duckdb_destroy_logical_type(&type);
    free(name);
}

static void bind_scan(duckdb_bind_info info) {
    SK_ORDERED_BY_DUCKDB;
    bound_scan *bound = sk_allocate(sizeof *bound);
    bound->finder = *(const sk_postgres_finder *)duckdb_bind_get_extra_info(info);
    for (idx_t i = 0; i < SK_COUNT(bound->arguments); i++) {
        duckdb_value argument = duckdb_bind_get_parameter(info, i);
        bound->arguments[i] = duckdb_is_null_value(argument) ? 0 : duckdb_get_uint64(argument);
        duckdb_destroy_value(&argument);
    }
    bound->lease = bound->finder.find(bound->finder.context, bound->arguments[0], bound->arguments[1]);
    const sk_postgres_scan *scan = bound->lease.scan;
    if (!scan) {
        free(bound);
        duckdb_bind_set_error(info, "the query has ended");
        return;
    }
    duckdb_bind_set_bind_data(info, bound, release_bound);
    duckdb_bind_set_cardinality(info, scan->rows, false);
    for (size_t i = 0; i < scan->columns.count; i++)
        add_column(info, i, sk_postgres_column_type(&scan->columns.items[i]));
    if (!scan->columns.count)
        add_column(info, 0, duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN));
}

static void begin_scan(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    const bound_scan *bound = duckdb_init_get_bind_data(info);
    atomic_size_t *next_condition = sk_allocate(sizeof *next_condition);
    duckdb_init_set_init_data(info, next_condition, free);
    duckdb_init_set_max_threads(info, SK_MAX(bound->lease.scan->conditions.count, 1));
}

static void destroy_reader(void *context) {
    SK_ORDERED_BY_DUCKDB;
    copy_reader *reader = context;
    sk_postgres_close(&reader->session);
    reader->lease.release(reader->lease.owner);
    free(reader);
}

static void create_reader(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    const bound_scan *bound = duckdb_init_get_bind_data(info);
    sk_postgres_lease lease =
        bound->finder.find(bound->finder.context, bound->arguments[0], bound->arguments[1]);
    const sk_postgres_scan *scan = lease.scan;
    if (!scan) {
        duckdb_init_set_error(info, "the query has ended");
        return;
    }
    size_t count = scan->columns.count ? duckdb_init_get_column_count(info) : 0;
    copy_reader *reader = sk_allocate(sizeof *reader + count * sizeof *reader->targets);
    reader->lease = lease;
    reader->session = (sk_postgres_session){scan->server, scan->abandoned};
    reader->counting = !scan->columns.count;
    reader->count = count;
    for (size_t i = 0; i < count; i++)
        reader->targets[i].column = &scan->columns.items[duckdb_init_get_column_index(info, i)];
    duckdb_init_set_init_data(info, reader, destroy_reader);
}

static void extend_prefix(copy_prefix *prefix, const void *message, size_t size) {
    prefix->messages++;
    prefix->digest += XXH3_64bits(message, size);
}

/* Starts the reader's COPY, and passes over the rows that an earlier try delivered, which must come first. */
static bool start_copy(copy_reader *reader, sk_error *error) {
    const sk_postgres_scan *scan = reader->lease.scan;
    if (!reader->session.connection &&
        !sk_postgres_snapshot_enter(&reader->session, scan->snapshot, scan->relation, error))
        return false;
    sk_buffer sql = {0};
    sk_postgres_scan_sql(scan, reader->condition, reader->targets, reader->count, &sql);
    PGresult *started = sk_postgres_run(&reader->session, sk_buffer_text(&sql), error);
    sk_buffer_free(&sql);
    if (!started)
        return false;
    PQclear(started);
    copy_prefix repeated = {0};
    while (repeated.messages < reader->delivered.messages) {
        char *message = NULL;
        size_t size;
        if (!sk_postgres_copy_next(&reader->session, &message, &size, error))
            return false;
        if (!message)
            break;
        extend_prefix(&repeated, message, size);
        PQfreemem(message);
    }
    return memcmp(&repeated, &reader->delivered, sizeof repeated) == 0 ||
           sk_fail(error, SK_STATE_IO,
                   "PostgreSQL %s: the connection was lost, and %s gave other rows on a new one",
                   sk_postgres_server_name(scan->server), scan->relation);
}

/* After a failure: whether to try the COPY again, on a new connection in the same snapshot. */
static bool may_retry(copy_reader *reader) {
    if (!sk_postgres_is_lost(&reader->session) || reader->retries == MOST_RETRIES ||
        atomic_load(reader->session.abandoned))
        return false;
    sk_postgres_close(&reader->session);
    nanosleep(&(struct timespec){.tv_nsec = (long)reader->retries++ * RETRY_PAUSE_NANOSECONDS}, NULL);
    return true;
}

/* Gives NULL once the COPY has ended and what it read is known to be the snapshot's. */
static bool next_message(copy_reader *reader, char **message, size_t *size, sk_error *error) {
    do {
        reader->copying = reader->copying || start_copy(reader, error);
        bool read =
            reader->copying && sk_postgres_copy_next(&reader->session, message, size, error) &&
            (*message || sk_postgres_snapshot_verify(&reader->session, reader->lease.scan->relation, error));
        reader->copying = read && *message;
        if (read)
            return true;
    } while (may_retry(reader));
    return false;
}

/* False if no work is left. */
static bool take_condition(copy_reader *reader, atomic_size_t *next_condition) {
    reader->condition = atomic_fetch_add(next_condition, 1);
    reader->delivered = (copy_prefix){0};
    reader->retries = 0;
    if (reader->condition < reader->lease.scan->conditions.count)
        return true;
    sk_postgres_close(&reader->session);
    return false;
}

/* A message is one row or the trailer; the first has the header in front. */
static bool decode_message(copy_reader *reader, sk_bytes message, idx_t *rows, sk_error *error) {
    const sk_postgres_scan *scan = reader->lease.scan;
    size_t skipped = reader->delivered.messages ? 0 : sizeof copy_header;
    bool whole = message.size >= skipped + 2 && memcmp(message.data, copy_header, skipped) == 0;
    size_t fields = whole ? (size_t)message.data[skipped] << 8 | message.data[skipped + 1] : 0;
    extend_prefix(&reader->delivered, message.data, message.size);
    if (fields == UINT16_MAX)
        return true;
    if (!whole || fields != reader->count)
        return sk_fail(error, SK_STATE_PROTOCOL, "PostgreSQL %s sent a malformed row of %s",
                       sk_postgres_server_name(scan->server), scan->relation);
    size_t faulty;
    sk_bytes values = {message.data + skipped + 2, message.size - skipped - 2};
    const char *fault = sk_postgres_decode_row(reader->targets, reader->count, (*rows)++, values, &faulty);
    return !fault || sk_fail(error, SK_STATE_DATA, "PostgreSQL %s: column \"%s\" of %s holds %s",
                             sk_postgres_server_name(scan->server), reader->targets[faulty].column->name,
                             scan->relation, fault);
}

static bool read_rows(copy_reader *reader, atomic_size_t *next_condition, idx_t *rows, sk_error *error) {
    idx_t capacity = duckdb_vector_size();
    for (size_t bytes = 0; *rows < capacity && (bytes < CHUNK_BYTES || !*rows);) {
        if (!reader->copying && !take_condition(reader, next_condition))
            break;
        char *message = NULL;
        size_t size = 0;
        bool read =
            next_message(reader, &message, &size, error) &&
            (!message || decode_message(reader, (sk_bytes){(const uint8_t *)message, size}, rows, error));
        PQfreemem(message);
        if (!read)
            return false;
        bytes += size;
    }
    return true;
}

static void read_chunk(duckdb_function_info info, duckdb_data_chunk chunk) {
    SK_ORDERED_BY_DUCKDB;
    copy_reader *reader = duckdb_function_get_local_init_data(info);
    for (size_t i = 0; i < reader->count; i++) {
        reader->targets[i].vector = duckdb_data_chunk_get_vector(chunk, i);
        reader->targets[i].data = duckdb_vector_get_data(reader->targets[i].vector);
    }
    idx_t rows = 0;
    sk_error error;
    if (!read_rows(reader, duckdb_function_get_init_data(info), &rows, &error)) {
        char *carried = sk_error_for_engine(&error);
        duckdb_function_set_error(info, carried);
        free(carried);
        return;
    }
    if (reader->counting && duckdb_data_chunk_get_column_count(chunk))
        memset(duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0)), 0, rows);
    duckdb_data_chunk_set_size(chunk, rows);
}

bool sk_postgres_reader_register(duckdb_database database, sk_postgres_finder finder, sk_error *error) {
    sk_postgres_finder *kept = sk_allocate(sizeof *kept);
    *kept = finder;
    sk_table_function function = {
        .name = "skein_postgres",
        .parameters = {DUCKDB_TYPE_UBIGINT, DUCKDB_TYPE_UBIGINT},
        .bind = bind_scan,
        .begin_scan = begin_scan,
        .begin_thread = create_reader,
        .scan = read_chunk,
        .projects = true,
        .context = kept,
        .free_context = free,
    };
    duckdb_connection connection = NULL;
    bool registered = duckdb_connect(database, &connection) == DuckDBSuccess &&
                      sk_table_function_register(connection, &function);
    duckdb_disconnect(&connection);
    return registered || sk_fail(error, SK_STATE_INTERNAL, "cannot register the PostgreSQL reader");
}
