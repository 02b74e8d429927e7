/* Schemas, and where a session looks for a name. Names ignore ASCII case, as in DuckDB. */
#ifndef SKEIN_NAMES_H
#define SKEIN_NAMES_H

#include "skein/buffer.h"

/* A session's temporary tables are in the schema of this name, an underscore and its process id. */
#define SK_SCHEMA_TEMPORARY "pg_temp"

typedef struct {
    const char *database;
    const char *temporary; /* its own schema for temporary tables */
    sk_texts path;
} sk_name_scope;

/* `search_path` is as SHOW gives it. The scope points to `database`. */
sk_name_scope sk_scope_create(sk_arena *arena, const char *database, const char *user, uint32_t process,
                              const char *search_path);
bool sk_scope_has_database(const sk_name_scope *scope, const char *name);
/*
 * The schemas in which to look, in order, for a name that was written with this schema, or with none (NULL).
 * There are none for another session's temporary schema.
 */
sk_texts sk_scope_schemas(sk_arena *arena, const sk_name_scope *scope, const char *schema);

/* In each of these, NULL and DuckDB's name, main, mean the schema public. */
bool sk_is_public_schema(const char *schema);
bool sk_same_schema(const char *a, const char *b);
bool sk_is_temporary_schema(const char *schema);
/* Whether the name is Skein's, DuckDB's or PostgreSQL's own, so that no statement may create it. */
bool sk_is_system_schema(const char *schema);
/* Appends "schema"."name" as DuckDB knows it. */
void sk_buffer_add_qualified(sk_buffer *sql, const char *schema, const char *name);
/* For messages: schema.name, or just the name in the schema public. */
const char *sk_name_label(sk_arena *arena, const char *schema, const char *name);

#endif
