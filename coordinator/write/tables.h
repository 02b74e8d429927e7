/* CREATE TABLE, ALTER TABLE and TRUNCATE, as far as they need no query. */
#ifndef SKEIN_COORDINATOR_WRITE_TABLES_H
#define SKEIN_COORDINATOR_WRITE_TABLES_H

#include "coordinator/write/edit.h"

/*
 * The query whose binding checks a statement's types and defaults: one column for each column that the
 * statement defines, and one for each default that it sets. NULL if it has neither.
 */
const char *sk_types_query(sk_arena *arena, const sk_write_syntax *syntax);

/* `bound` has the columns of the statement's own query, of sk_types_query, or of the table after LIKE. */
bool sk_design_new_table(sk_edit *edit, const sk_write_syntax *syntax, const sk_entry *place,
                         sk_columns bound, sk_design *design, sk_error *error) SK_CHECKED;
/* Puts the table, with no files, in place of any of its name. Gives its id. */
uint64_t sk_create_table(sk_edit *edit, const sk_design *design);

/* What is left to do after an alteration, with queries. */
typedef struct {
    bool fill;       /* the last column is new: its default must be worked out, as its `fill` */
    bool verify;     /* the column must hold no NULL ... */
    uint32_t column; /* ... at this position */
    bool rewrite;    /* the layout has changed */
} sk_follow_up;

/* `bound` moves past the columns of sk_types_query that the alteration uses. */
bool sk_alter_design(sk_edit *edit, const sk_alteration *alteration, const sk_column **bound,
                     sk_design *design, sk_follow_up *follow_up, sk_error *error) SK_CHECKED;
void sk_redefine_table(sk_edit *edit, uint64_t table, const sk_design *design);
void sk_truncate_table(sk_edit *edit, const sk_table_version *table);

#endif
