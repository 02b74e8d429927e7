/*
 * A version of a table: its definition and its files. The next version is made by editing a copy, which
 * shares all that it does not change. A version never changes once it is in a catalog state.
 */
#ifndef SKEIN_CATALOG_MODEL_VERSION_H
#define SKEIN_CATALOG_MODEL_VERSION_H

#include "coordinator/catalog/model/verdict.h"
#include "skein/type.h"

#define SK_SCHEMA_PUBLIC "public"

/* The values of sk_table_definition.source. */
#define SK_SOURCE_WORKERS "workers" /* files in workers' folders, and the tables of their databases */
#define SK_SOURCE_WRITTEN "written" /* made by transactions */

typedef struct {
    const char *name;
    const sk_type *type;
    const char *stored_name; /* its name inside the files; NULL for `name` */
    const char *fill;        /* its text in files that lack it, or NULL */
} sk_column_definition;
typedef SK_LIST(sk_column_definition) sk_column_definitions;

/* From a list of objects with those members, into which the definitions point. */
bool sk_column_definitions_parse(sk_arena *arena, const json_t *list, sk_column_definitions *columns,
                                 sk_error *error) SK_CHECKED;

typedef struct {
    sk_item item; /* it has no key */
    const char *source;
    const char *schema;
    const char *name;
    sk_column_definitions columns; /* none, if they are whatever the files have */
    const char *properties; /* NULL, or text that belongs to the statements: defaults, comments, an owner */
    sk_placement placement; /* from the coordinator's options, so it is not stored */
} sk_table_definition;

/* A deep copy. */
const sk_table_definition *sk_table_definition_create(const sk_table_definition *model);

/* The files of one table that have one shape. */
typedef struct {
    sk_item item; /* the key is the shape's */
    const sk_shared_shape *shape;
    sk_map files;
} sk_shape_files;

typedef struct {
    sk_item item;      /* the key is the id, as sk_hex_key gives it */
    uint64_t id;       /* lasts through renames and changes; CREATE OR REPLACE makes a new one */
    uint64_t revision; /* differs whenever a transaction has changed the table; it is not stored */
    const sk_table_definition *definition;
    sk_map files;

    /* Derived from the files. */
    sk_map troubled; /* those that are neither ready nor given up */
    sk_map shapes;   /* of sk_shape_files */
    uint64_t rows;
    uint64_t bytes;
    uint64_t splits;
    uint64_t replicated_files;
    const struct sk_table_columns *columns; /* see columns.h; set by sk_state_put_table */
    char key[17];
} sk_table_version;

typedef struct {
    char text[17];
} sk_hex_text;
sk_hex_text sk_hex_key(uint64_t id);

/* Each gives a version that the caller owns and may change. With an id of 0, the table gets a new one. */
sk_table_version *sk_version_create(uint64_t id, const sk_table_definition *model);
sk_table_version *sk_version_edit(const sk_table_version *version);

/* Whether it is no table at all: a folder of notes, or of files that were given up. */
bool sk_version_is_void(const sk_table_version *version);
/* A new map of the sk_shared_shape of each of its shapes, for sk_description_parse. */
sk_map sk_version_shapes(const sk_table_version *version);

/* Gives a version that has no files all those of another. */
void sk_version_share_files(sk_table_version *version, const sk_table_version *from);
void sk_version_define(sk_table_version *version, const sk_table_definition *definition);
/* Adds, replaces or with NULL removes the file of that name. Takes over the reference. */
void sk_version_set_file(sk_table_version *version, const char *name, const sk_file *file);

#endif
