#include "worker/source/copy/copy.h"

#include "skein/table_function.h"
#include "worker/source/copy/batch.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* SQL names a batch by a number, since its text is too long to be parsed as a literal. */
typedef struct numbered_batch {
    sk_copy_batch batch; /* its rows are the task's */
    LIST_ENTRY(numbered_batch) link;
    sk_arena *arena;
    uint64_t query;
    uint64_t number;
    _Atomic unsigned users; /* the list, and each statement that is bound to it */
} numbered_batch;

typedef struct {
    pthread_mutex_t lock;
    LIST_HEAD(, numbered_batch) batches;
    uint64_t last_number;
} copy_source;

static void release(void *context) {
    numbered_batch *numbered = context;
    if (--numbered->users == 0)
        sk_arena_destroy(numbered->arena);
}

static void bind_batch(duckdb_bind_info info) {
    copy_source *source = duckdb_bind_get_extra_info(info);
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    uint64_t number = duckdb_get_uint64(parameter);
    duckdb_destroy_value(&parameter);
    pthread_mutex_lock(&source->lock);
    numbered_batch *found = LIST_FIRST(&source->batches);
    while (found != NULL && found->number != number)
        found = LIST_NEXT(found, link);
    if (found != NULL)
        found->users++;
    pthread_mutex_unlock(&source->lock);
    if (found == NULL) {
        duckdb_bind_set_error(info, "the COPY has ended");
        return;
    }
    duckdb_bind_set_bind_data(info, found, release);
    sk_copy_batch_declare(info, &found->batch);
}

static bool register_function(duckdb_database database, copy_source *source) {
    duckdb_connection connection;
    if (duckdb_connect(database, &connection) == DuckDBError)
        return false;
    sk_table_function function = {
        .name = "skein_copy_batch",
        .parameters = {DUCKDB_TYPE_UBIGINT},
        .bind = bind_batch,
        .begin_scan = sk_copy_batch_start,
        .scan = sk_copy_batch_read,
        .context = source,
    };
    bool registered = sk_table_function_register(connection, &function);
    duckdb_disconnect(&connection);
    return registered;
}

static void forget(copy_source *source, bool all, uint64_t query) {
    pthread_mutex_lock(&source->lock);
    for (numbered_batch *numbered = LIST_FIRST(&source->batches), *next; numbered != NULL; numbered = next) {
        next = LIST_NEXT(numbered, link);
        if (all || numbered->query == query) {
            LIST_REMOVE(numbered, link);
            release(numbered);
        }
    }
    pthread_mutex_unlock(&source->lock);
}

static void end_query(void *state, uint64_t query) {
    forget(state, false, query);
}

static void destroy(void *state) {
    copy_source *source = state;
    forget(source, true, 0);
    pthread_mutex_destroy(&source->lock);
    free(source);
}

static void *create(duckdb_database database, const sk_source_options *options, sk_error *error) {
    (void)options;
    copy_source *source = sk_allocate(sizeof *source);
    pthread_mutex_init(&source->lock, NULL);
    if (register_function(database, source))
        return source;
    destroy(source);
    sk_fail(error, SK_STATE_INTERNAL, "cannot register the function that reads the rows of a COPY");
    return NULL;
}

static bool describe_nothing(void *state, json_t *parts, sk_error *error) {
    (void)state;
    (void)parts;
    (void)error;
    return true;
}

static const char *text_of(sk_arena *arena, const json_t *object, const char *key) {
    const char *text = sk_member_text(object, key);
    return sk_arena_text(arena, text != NULL ? text : "");
}

static bool read_detail(sk_arena *arena, const json_t *detail, const sk_relation *scan, sk_copy_batch *batch,
                        sk_error *error) {
    const json_t *columns = json_object_get(detail, "columns");
    const char *rows = scan->ranges.count == 1 ? strchr(scan->ranges.items[0].locator, '\n') : NULL;
    if (rows == NULL || json_array_size(columns) != scan->columns.count)
        return sk_fail(error, SK_STATE_PROTOCOL, "a batch of a COPY is malformed");
    *batch = (sk_copy_batch){
        text_of(arena, detail, "table"),
        {sk_member_flag(detail, "csv"), *text_of(arena, detail, "delimiter"),
         *text_of(arena, detail, "quote"), *text_of(arena, detail, "escape"), text_of(arena, detail, "null")},
        .rows = rows + 1,
        .line = sk_member_count(detail, "line"),
    };
    for (size_t i = 0; i < scan->columns.count; i++) {
        const json_t *column = json_array_get(columns, i);
        const char *name = text_of(arena, column, "name");
        if (strcmp(name, scan->columns.items[i].name) != 0)
            return sk_fail(error, SK_STATE_PROTOCOL, "a scan of a COPY has its columns out of order");
        const sk_type *type = sk_type_parse(scan->columns.items[i].type, error);
        if (type == NULL)
            return false;
        SK_PUSH(arena, batch->columns,
                (sk_copy_column){name, type, sk_member_flag(column, "required"),
                                 sk_member_flag(column, "force_null"),
                                 sk_member_flag(column, "force_not_null")});
    }
    return true;
}

static void add_complaint(sk_arena *arena, const sk_copy_batch *batch, size_t column, sk_buffer *sql) {
    const sk_copy_column *about = &batch->columns.items[column];
    sk_buffer_add_text(sql, "error(");
    sk_buffer_add_literal(sql, sk_arena_format(arena, "COPY %s, line ", batch->table));
    sk_buffer_add_text(sql, " || line || ");
    sk_buffer_add_literal(sql, sk_arena_format(arena, ", column %s: invalid input for type %.80s: \"",
                                               about->name, about->type->sql));
    sk_buffer_format(sql, " || left(f%zu, 100) || '\"')", column);
}

/* JSON and DuckDB's own spelling of a struct differ in their escapes. CASE cannot give an ARRAY. */
static const char *nested_cast(sk_arena *arena, const sk_type *type, size_t column) {
    if (sk_type_contains(type, SK_KIND_ARRAY) || sk_type_contains(type, SK_KIND_UNION) ||
        !(sk_type_contains(type, SK_KIND_STRUCT) || sk_type_contains(type, SK_KIND_MAP)))
        return sk_arena_format(arena, "CAST(f%zu AS %s)", column, type->sql);
    return sk_arena_format(arena,
                           "CASE WHEN json_valid(f%zu) THEN CAST(f%zu::JSON AS %s) ELSE CAST(f%zu AS %s) END",
                           column, column, type->sql, column, type->sql);
}

/*
 * A failed cast would not name its line, so each is tried. TRY_CAST of a nested value turns only the bad
 * element into NULL, so a filter tries the whole cast first.
 */
static void add_scan(sk_arena *arena, const sk_copy_batch *batch, uint64_t number, sk_buffer *sql) {
    sk_buffer checks = {0};
    for (size_t i = 0; i < batch->columns.count; i++) {
        const sk_type *type = batch->columns.items[i].type;
        sk_buffer_add_text(sql, i > 0 ? ", " : "(SELECT ");
        if (type->kind == SK_KIND_VARCHAR) {
            sk_buffer_format(sql, "f%zu", i);
        } else if (sk_kind_is_nested(type->kind)) {
            const char *cast = nested_cast(arena, type, i);
            sk_buffer_add_text(sql, cast);
            sk_buffer_format(&checks, " AND CASE WHEN f%zu IS NULL OR TRY((%s) IS NOT NULL) THEN true ELSE ",
                             i, cast);
            add_complaint(arena, batch, i, &checks);
            sk_buffer_add_text(&checks, " END");
        } else {
            sk_buffer_format(sql, "coalesce(TRY_CAST(f%zu AS %s), CASE WHEN f%zu IS NOT NULL THEN ", i,
                             type->sql, i);
            add_complaint(arena, batch, i, sql);
            sk_buffer_add_text(sql, " END)");
        }
    }
    sk_buffer_format(sql, " FROM skein_copy_batch(%" PRIu64 "::UBIGINT) WHERE true%s)", number,
                     sk_buffer_finish(&checks, arena));
}

static bool scan_batch(void *state, uint64_t query, const json_t *detail, const sk_relation *scan,
                       sk_buffer *sql, sk_error *error) {
    copy_source *source = state;
    sk_arena *arena = sk_arena_create();
    numbered_batch *numbered = SK_NEW(arena, numbered_batch);
    *numbered = (numbered_batch){.arena = arena, .query = query, .users = 2};
    if (!read_detail(arena, detail, scan, &numbered->batch, error)) {
        sk_arena_destroy(arena);
        return false;
    }
    pthread_mutex_lock(&source->lock);
    numbered->number = ++source->last_number;
    LIST_INSERT_HEAD(&source->batches, numbered, link);
    pthread_mutex_unlock(&source->lock);
    add_scan(arena, &numbered->batch, numbered->number, sql);
    release(numbered);
    return true;
}

const sk_source_kind sk_copy_kind = {"copy", create, destroy, describe_nothing, scan_batch, end_query};
