/* Lists one store's tables, on the thread that calls it and on threads of its own. All of this blocks. */
#ifndef SKEIN_SOURCE_OBJECT_LISTER_H
#define SKEIN_SOURCE_OBJECT_LISTER_H

#include "coordinator/source/object/prefix.h"

/* What a listing found of one table. It lives in its arena, which whoever is given it destroys. */
typedef struct {
    sk_arena *arena;
    const char *name;
    const char *options; /* its entry in the options file as JSON, or NULL */
    const char *failure; /* NULL, or why it could not be listed */
    sk_table_files listed;
} sk_store_table;

typedef struct sk_store_lister sk_store_lister;

/* `changed` is called, on any thread, for each table that is not as it was last reported. */
typedef void (*sk_table_listener)(void *context, sk_store_table *table);

sk_store_lister *sk_store_lister_create(const char *url, sk_table_listener changed, void *context);
void sk_store_lister_destroy(sk_store_lister *lister);

/*
 * Lists the prefix, and the folders of the tables that are new or that are keys of `wanted`, in lower case;
 * of all tables if that is NULL. Returns a new object whose keys are all the tables there are; or NULL, and
 * then every table will be reported again.
 */
json_t *sk_store_lister_run(sk_store_lister *lister, const json_t *wanted, size_t *requests, sk_error *error);

#endif
