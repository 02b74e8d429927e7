/* Finds the tables under a prefix of a store, by the rules for a data folder. All of this blocks. */
#ifndef SKEIN_SOURCE_OBJECT_PREFIX_H
#define SKEIN_SOURCE_OBJECT_PREFIX_H

#include "skein/object.h"

#include <jansson.h>

/* What a prefix itself holds of one table. */
typedef struct {
    const char *key; /* the name in lower case */
    const char *name;
    SK_LIST(sk_object) objects;
    sk_texts folders;
} sk_table_roots;

typedef struct {
    SK_LIST(sk_table_roots) tables;
    sk_object options; /* with a NULL URL if there is no options file */
    size_t requests;
} sk_prefix;

/* `url` has no slash at its end. */
bool sk_prefix_list(sk_arena *arena, const char *url, sk_prefix *prefix, sk_error *error) SK_CHECKED;

typedef struct {
    const char *name;    /* relative to the prefix */
    sk_object object;    /* its ETag is not NULL */
    const char *problem; /* NULL, or why the table cannot be read */
} sk_store_file;

typedef struct {
    SK_LIST(sk_store_file) files; /* in name order */
    size_t requests;
} sk_table_files;

/* An Iceberg or a Delta table is one file, the folder of its log. Its data files are not listed. */
bool sk_prefix_list_table(sk_arena *arena, const char *url, const sk_table_roots *roots,
                          sk_table_files *table, sk_error *error) SK_CHECKED;

#endif
