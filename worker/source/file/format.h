/* The file formats: how each is described, and what their readers share. */
#ifndef SKEIN_WORKER_SOURCE_FILE_FORMAT_H
#define SKEIN_WORKER_SOURCE_FILE_FORMAT_H

#include "skein/report.h"
#include "skein/source.h"
#include "worker/source/file/options.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* It changes whenever a file might be described differently, so that no older description is used again. */
enum {
    SK_DESCRIPTION_VERSION = 3
};

/* Where a worker's files are. Both paths are absolute; `data` may be NULL. */
typedef struct {
    const char *data;
    const char *scratch;
} sk_folders;

/* A file to describe. */
typedef struct {
    duckdb_connection connection;
    sk_arena *arena;
    const char *path;
    const json_t *options; /* its table's entry in SK_OPTIONS_FILE, or NULL */
    const atomic_bool *stopping;
} sk_data_file;

typedef struct {
    const char *name;
    /* Adds `columns`, `ranges` and `detail` to the part, which has `size`. They depend on the content alone.
     */
    bool (*describe)(const sk_data_file *file, json_t *part, sk_error *error);
} sk_file_format;

extern const sk_file_format sk_parquet_format;
extern const sk_file_format sk_csv_format;
extern const sk_file_format sk_json_format;

/* The absolute path of a part, or of a written file. NULL if this worker has no such folder. */
const char *sk_part_path(sk_arena *arena, const sk_folders *folders, const char *name);
const char *sk_file_stamp(sk_arena *arena, const struct stat *status);
/* 128 bits of hash, as text. */
const char *sk_hash_text(sk_arena *arena, const char *text);
/* Appends a path as a literal that DuckDB will not take for a pattern. */
void sk_add_path(sk_buffer *sql, const char *path);
/*
 * DuckDB caches by path, and misses a change that keeps a file's inode, size and second of modification.
 * After this call sk_add_path spells every path in a new way, so that nothing cached so far is used again.
 */
void sk_respell_paths(void);

/* Appends one or more queries as one, in parentheses. */
void sk_add_union(const char *const *branches, size_t count, sk_buffer *sql);

/* Runs a query whose columns are all VARCHAR, and gives each row to `row` as texts or NULLs. */
typedef void (*sk_row_reader)(void *context, const char *const *values);
bool sk_each_row(duckdb_connection connection, const char *sql, sk_row_reader row, void *context,
                 sk_error *error) SK_CHECKED;
/* The columns of a table function call, as a new [{name, type}]. */
json_t *sk_describe_call(duckdb_connection connection, const char *call, sk_error *error);

#endif
