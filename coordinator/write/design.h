/*
 * A written table's design: its definition in the catalog, with what only the statements know of it. That
 * part is stored as the definition's `properties`, a JSON object whose `version` is 1.
 */
#ifndef SKEIN_COORDINATOR_WRITE_DESIGN_H
#define SKEIN_COORDINATOR_WRITE_DESIGN_H

#include "coordinator/catalog/model/version.h"
#include "skein/write.h"

typedef struct {
    const char *name;
    const sk_type *type;
    const char *stored_name; /* inside the files, where it never changes */
    const char *fill;        /* its text in the files that were written before it was added, or NULL */
    const char *default_sql; /* or NULL */
    const char *comment;
    bool not_null;
    uint32_t length; /* the n of varchar(n) or char(n), if it was declared in the postgres dialect; or 0 */
    bool padded;     /* char(n) */
} sk_design_column;

typedef struct {
    const char *schema;
    const char *name;
    const char *comment;
    SK_LIST(sk_design_column) columns;
    sk_numbers partition; /* positions of columns; see sk_destination */
    sk_numbers sort;
    sk_numbers bucket;
    uint32_t buckets;
    bool drop_on_commit;
} sk_design;

/* A copy in the arena. */
sk_design sk_design_read(sk_arena *arena, const sk_table_definition *definition);
/* A model for sk_version_create and sk_table_definition_create, which points into the design. */
sk_table_definition sk_design_definition(sk_arena *arena, const sk_design *design);

/* The position of a column, ignoring ASCII case; or the number of columns. */
uint32_t sk_design_find(const sk_design *design, const char *name);
bool sk_design_position(const sk_design *design, const char *name, uint32_t *position,
                        sk_error *error) SK_CHECKED;
/* Each column may be named once. With no names, gives all the columns. */
bool sk_design_positions(sk_arena *arena, const sk_design *design, sk_texts names, sk_numbers *positions,
                         sk_error *error) SK_CHECKED;
/* Checks a column's name and type, and appends it. `has_files` keeps it apart from any dropped one of its
 * name. */
bool sk_design_add_column(sk_arena *arena, sk_design *design, sk_design_column column, bool has_files,
                          sk_error *error) SK_CHECKED;
bool sk_design_check_name(const sk_design *design, const char *name, sk_error *error) SK_CHECKED;

/* Holds a text column's `fill` to its length, as a write does a value. */
bool sk_design_fit_fill(sk_arena *arena, sk_design_column *column, sk_error *error) SK_CHECKED;

/* Where a query's rows go, as sk_query_request has it. */
typedef struct {
    const char *destination;
    sk_columns columns;
} sk_sink;

/* Adds the layout and the constraints to a destination. */
sk_sink sk_design_sink(sk_arena *arena, const sk_design *design, sk_destination destination);

/* The comment in the `properties` of a view, a macro or a schema, or on a view's `column`; and those with
 * another. */
const char *sk_properties_comment(sk_arena *arena, const char *properties, const char *column);
const char *sk_properties_with_comment(sk_arena *arena, const char *properties, const char *column,
                                       const char *comment);

#endif
