/* INSERT as a query that gives all the table's columns, in order. */
#ifndef SKEIN_COORDINATOR_WRITE_INSERT_QUERY_H
#define SKEIN_COORDINATOR_WRITE_INSERT_QUERY_H

#include "coordinator/write/sql.h"

/* Whether the statement has VALUES or DEFAULT VALUES, and no query whose columns have to be learnt first. */
bool sk_insert_lists_values(const sk_write_syntax *syntax);
const char *sk_values_query(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *design,
                            sk_error *error);

/*
 * The query of INSERT ... SELECT, if a string or a parameter in its select list needs a cast to be read as
 * its column's type; otherwise NULL, with no error.
 */
const char *sk_select_with_casts(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *design);

/* The positions of the columns that a query's are for. */
bool sk_insert_targets(sk_arena *arena, const sk_write_syntax *syntax, const sk_design *design,
                       sk_columns given, sk_numbers *targets, sk_error *error) SK_CHECKED;
/* Puts a query's columns at those positions, and defaults at the others. Gives `query` itself if they are
 * there. */
const char *sk_arrange_columns(sk_arena *arena, const sk_design *design, sk_numbers targets,
                               const char *query);

#endif
