/* One file as a part of a report. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_PART_H
#define SKEIN_WORKER_SOURCE_FOLDER_PART_H

#include "worker/source/file/format.h"

typedef struct {
    const char *name; /* the relative path */
    const char *table;
    const sk_file_format *format;
    struct stat status;
} sk_found_file;

/*
 * A new part, with `columns` in place of a shape; or with a problem, if the file cannot be read. `lasting` is
 * false if that may pass by itself, as a full disk may.
 */
json_t *sk_part_describe(const sk_data_file *file, const sk_found_file *found, bool *lasting);
/* The same for several files, which is much faster for small Parquet files. It uses the first one's
 * connection. */
void sk_part_describe_all(const sk_data_file *files, const sk_found_file *found, size_t count, json_t **parts,
                          bool *lasting);
/* The digest of a file's content, or NULL with errno set. */
const char *sk_part_digest(const sk_data_file *file);
/* Tells this file or folder from every other on any machine. */
const char *sk_file_identity(sk_arena *arena, const struct stat *status);
/* A new string, with ? for each byte beyond ASCII if the text is not UTF-8. */
json_t *sk_part_text(const char *text);

#endif
