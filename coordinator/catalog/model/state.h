/*
 * All that the catalog knows at one moment. A state is a handful of persistent maps, so a copy costs nothing,
 * and the delta between two states, which is what the store keeps and a commit checks, costs its own size.
 */
#ifndef SKEIN_CATALOG_MODEL_STATE_H
#define SKEIN_CATALOG_MODEL_STATE_H

#include "coordinator/catalog/model/version.h"
#include "coordinator/catalog/model/worker.h"

/* The values of sk_catalog_object.kind that the catalog itself knows. */
#define SK_OBJECT_VIEW "view"
#define SK_OBJECT_MACRO "macro"
#define SK_OBJECT_STATISTICS "statistics" /* named by its table's id, and removed with the table */

/* Anything with a name that is not a table: a view, a schema, a macro. */
typedef struct {
    sk_item item; /* the key is sk_name_key's */
    const char *kind;
    const char *schema;
    const char *name;
    const char *sql;        /* NULL, or the whole statement that creates it */
    sk_texts reads;         /* the relations that it names, in pairs: a schema and a name */
    const char *properties; /* NULL, or text that belongs to the statements */
} sk_catalog_object;

/* One run of a coordinator, and the writes that it began, which are numbered from 1. */
typedef struct {
    sk_item item;     /* the key is its number, as the names of its writes' folders have it */
    uint64_t begun;   /* the last write */
    uint64_t settled; /* the writes up to this one have been committed or abandoned */
} sk_epoch;

typedef struct {
    sk_map workers;
    sk_map tables;
    sk_map names; /* of the tables; use sk_state_table */
    sk_map objects;
    sk_map epochs;
} sk_catalog_state;

sk_catalog_state sk_state_copy(const sk_catalog_state *state);
void sk_state_clear(sk_catalog_state *state);
/* Makes `state` a copy of `from`. */
void sk_state_assign(sk_catalog_state *state, const sk_catalog_state *from);
/* Whether they are copies of one another. States that are equal by chance are not. */
bool sk_states_are_one(const sk_catalog_state *a, const sk_catalog_state *b);

/* On the heap. Names ignore ASCII case, as in DuckDB, and a NULL schema is the public one. */
char *sk_name_key(const char *kind, const char *schema, const char *name);

/* What these return lives until the state next changes. */
const sk_table_version *sk_state_table(const sk_catalog_state *state, const char *source, const char *schema,
                                       const char *name);
const sk_table_version *sk_state_table_by_id(const sk_catalog_state *state, uint64_t id);
const sk_catalog_object *sk_state_object(const sk_catalog_state *state, const char *kind, const char *schema,
                                         const char *name);

/* Takes over the version, settles its columns, and replaces the version with its id. Its name must be free.
 */
void sk_state_put_table(sk_catalog_state *state, sk_table_version *version);
void sk_state_remove_table(sk_catalog_state *state, uint64_t id);
/* Makes a deep copy of the model, whose `item` is ignored. */
void sk_state_put_object(sk_catalog_state *state, const sk_catalog_object *model);
/* See skein/statistics.h. NULL if the table has none. */
const char *sk_state_statistics(const sk_catalog_state *state, uint64_t table);
void sk_state_put_statistics(sk_catalog_state *state, uint64_t table, const char *text);
void sk_state_put_epoch(sk_catalog_state *state, const char *key, uint64_t begun, uint64_t settled);

#endif
