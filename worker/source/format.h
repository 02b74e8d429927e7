/* The file formats: how each is described, and how DuckDB reads it. */
#ifndef SKEIN_WORKER_SOURCE_FORMAT_H
#define SKEIN_WORKER_SOURCE_FORMAT_H

#include "skein/report.h"
#include "skein/source.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* The file in a data folder that settles what text files leave open, table by table. */
#define SK_OPTIONS_FILE "_options.json"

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
    const char *copy;      /* where to put a clean copy, if DuckDB cannot read the file as it is */
    const json_t *options; /* its table's entry in SK_OPTIONS_FILE, or NULL */
    const atomic_bool *stopping;
} sk_data_file;

typedef struct {
    const char *name;
    /* Adds `columns`, `ranges`, `detail` and `dates` to the part. detail.copy says that the copy is to be
     * read. */
    bool (*describe)(const sk_data_file *file, json_t *part, sk_error *error);
    /* Appends the table function call that reads `files`, a list in SQL, under their own column names. */
    void (*read)(const char *files, const json_t *detail, sk_buffer *sql);
} sk_file_format;

extern const sk_file_format sk_parquet_format;
extern const sk_file_format sk_csv_format;
extern const sk_file_format sk_json_format;

const sk_file_format *sk_file_format_named(const char *name);
/* The format that a name's extension stands for, or NULL. `stem` gets the length of what precedes it. */
const sk_file_format *sk_file_format_of(const char *name, size_t *stem);

/* The absolute path of a part, or of a written file. NULL if this worker has no such folder. */
const char *sk_part_path(sk_arena *arena, const sk_folders *folders, const char *name);
const char *sk_copy_path(sk_arena *arena, const sk_folders *folders, const char *name, const char *stamp);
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

/* Runs a query whose columns are all VARCHAR, and gives each row to `row` as texts or NULLs. */
typedef void (*sk_row_reader)(void *context, const char *const *values);
bool sk_each_row(duckdb_connection connection, const char *sql, sk_row_reader row, void *context,
                 sk_error *error) SK_CHECKED;
/* The columns of a table function call, as a new [{name, type}]. */
json_t *sk_describe_call(duckdb_connection connection, const char *call, sk_error *error);
/* Makes the whole file one split, or none if it has no rows. */
void sk_set_one_range(json_t *part, uint64_t rows);

#endif
