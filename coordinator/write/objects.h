/* The statements about schemas, views, macros and indexes, and COMMENT. */
#ifndef SKEIN_COORDINATOR_WRITE_OBJECTS_H
#define SKEIN_COORDINATOR_WRITE_OBJECTS_H

#include "coordinator/write/edit.h"

/* The query whose binding checks a view or a macro. */
const char *sk_definition_query(sk_arena *arena, const sk_write_syntax *syntax);
/* What follows the name in CREATE MACRO, given that query with its names resolved. */
const char *sk_macro_definition(sk_arena *arena, const sk_write_syntax *syntax, const char *query);
/* `query` is that, with its names resolved; `reads` are as in sk_catalog_object. */
bool sk_create_view_or_macro(sk_edit *edit, const sk_write_syntax *syntax, const sk_entry *place,
                             const char *query, sk_texts reads, sk_error *error) SK_CHECKED;

bool sk_create_schema(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) SK_CHECKED;
bool sk_create_index(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) SK_CHECKED;
bool sk_comment(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) SK_CHECKED;

#endif
