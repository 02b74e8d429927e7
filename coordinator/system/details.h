/* What the statements that made a relation said of it: columns, comments, defaults and an index's keys. */
#ifndef SKEIN_SYSTEM_DETAILS_H
#define SKEIN_SYSTEM_DETAILS_H

#include "coordinator/system/objects.h"

typedef struct {
    sk_field field;
    const char *comment;     /* or NULL */
    const char *default_sql; /* or NULL */
    bool not_null;
} sk_column_details;

typedef struct {
    const char *comment;
    SK_LIST(sk_column_details) columns; /* a view has them only if the statement might read them */
} sk_relation_details;

sk_relation_details sk_details_of(sk_system_state *state, sk_arena *arena,
                                  const sk_system_relation *relation);
const char *sk_schema_comment(sk_system_state *state, sk_arena *arena, const char *schema);

/* Skein builds no index, but keeps its declaration, so that a tool which made one finds it again. */
typedef struct {
    const sk_system_relation *table; /* NULL unless the relation is an index */
    sk_texts keys;                   /* as SQL */
    sk_numbers positions;            /* of each key among the table's columns, from 1; 0 for an expression */
    const char *definition;
} sk_index_details;

sk_index_details sk_index_details_of(sk_system_state *state, sk_arena *arena,
                                     const sk_system_relation *index);

#endif
