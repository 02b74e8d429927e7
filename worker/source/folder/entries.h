/* Writes the entries of a listing (see skein/report.h) as pages, each small enough for one note. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_ENTRIES_H
#define SKEIN_WORKER_SOURCE_FOLDER_ENTRIES_H

#include "worker/source/file/format.h"

/* All zeroes is empty. */
typedef struct {
    sk_buffer *pages; /* each is a JSON list */
    size_t count;
} sk_entries;

/* Takes over the entry. */
void sk_entries_add(sk_entries *entries, json_t *entry);
void sk_entries_clear(sk_entries *entries);

/* A new object by table name; or a string that says what is wrong with SK_OPTIONS_FILE; or NULL if there is
 * none. */
json_t *sk_options_load(const sk_folders *folders);

/* The members of an entry that tell one version of a file from another, as a new object. */
json_t *sk_entry_version(sk_arena *arena, const struct stat *status, const json_t *table_options);

#endif
