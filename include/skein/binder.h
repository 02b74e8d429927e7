/*
 * The binding database: a DuckDB with no access to files, where each table is a stand-in that has columns and
 * a row count and is never run. It decides what client SQL means, and whether it is allowed.
 */
#ifndef SKEIN_BINDER_H
#define SKEIN_BINDER_H

#include "skein/lexer.h"
#include "skein/names.h"
#include "skein/rows.h"
#include "skein/settings.h"
#include "skein/table.h"

typedef struct sk_binder sk_binder;

/*
 * Lets the owner add what runs on the coordinator alone (pg_catalog, the skein schema) before the database is
 * locked. Client SQL reaches that through views and macros: it may not call a function named skein_*.
 */
typedef bool (*sk_binder_setup)(duckdb_connection connection, void *context, sk_error *error);

sk_binder *sk_binder_create(sk_binder_setup setup, void *context, sk_error *error);
void sk_binder_destroy(sk_binder *binder);

/* Call from the bind callback of a function that `setup` added: the statement must run on the coordinator. */
void sk_binder_mark_local(void);

/* One thread's use of the binder, with the stand-ins and views of `cluster` in place until it ends. Blocks.
 */
typedef struct sk_binding sk_binding;

sk_binding *sk_binding_begin(sk_binder *binder, const sk_cluster *cluster, const char *time_zone,
                             sk_error *error);
duckdb_connection sk_binding_connection(sk_binding *binding);
/* From any thread, until it ends. DuckDB forgets an interrupt when a statement starts, so repeat the call. */
void sk_binding_cancel(sk_binding *binding);
void sk_binding_end(sk_binding *binding);

/* A statement that is allowed and binds. It lives in the caller's arena, and points into the cluster. */
typedef struct {
    const char *sql;
    sk_fields fields;   /* the result's columns, unless `dynamic` */
    sk_columns columns; /* the same, with DuckDB's types */
    bool dynamic;       /* the columns depend on the data, as for PIVOT without IN */
    bool local;    /* it reads system tables, or is DESCRIBE or SHOW: run it on the binding's connection */
    bool constant; /* it has no table and no table function, so it may run there too */
    SK_LIST(const sk_table *) tables;
    struct sk_logical *plan; /* NULL if `local` or `unsupported` */
    const char *unsupported; /* NULL, or why it needs the one-worker fallback */
    /*
     * For the fallback, a root with a child for each of `tables`: a projection of the rows that are needed,
     * whose `source_columns` are the columns that are needed.
     */
    struct sk_logical *gathered;
    const char *pivot_query; /* NULL, or what gives the values of the first PIVOT column that lacks them */
    /* For the fallback, where each table goes by its sk_name_label: what creates the schemas, macros and
     * views. */
    sk_texts definitions;
} sk_statement;

/* A table with an AT clause. The new text calls it `alias`, a table of that schema which the caller provides.
 */
typedef struct {
    const char *schema;
    const char *name;
    const char *alias;
    bool by_time;           /* AT (TIMESTAMP => ...), and not AT (VERSION => ...) */
    const char *expression; /* as SQL */
} sk_past_table;

typedef struct {
    const char *sql;
    sk_tokens tokens; /* of the text as it was, with the edits */
    /* In pairs, a schema and a name, with () after a macro's. Only of a definition, or if there are lake
     * tables. */
    sk_texts reads;
    SK_LIST(sk_past_table) past; /* not of a definition */
} sk_qualified;

/*
 * Puts in the schemas that a session's search path implies, and takes out its database, so that the query
 * means the same to anyone. A `definition` is the query of a view or a macro. Text that does not parse is
 * left as it is.
 */
bool sk_binding_qualify(sk_binding *binding, sk_arena *arena, const char *sql, const sk_name_scope *scope,
                        bool definition, sk_qualified *result, sk_error *error) SK_CHECKED;
/* Turns a 1-based byte position in the new text into one in the old. */
uint32_t sk_qualified_position(const sk_qualified *qualified, uint32_t position);
/* `definition` is what follows the name in CREATE MACRO. Its parameters' defaults must be literals. */
bool sk_binding_check_macro(sk_binding *binding, const char *name, const char *definition,
                            sk_error *error) SK_CHECKED;

/* Fails only with a syntax error. It binds nothing. */
bool sk_binding_parses(sk_binding *binding, const char *sql, sk_error *error) SK_CHECKED;
/* Refuses all but one query that reads only the catalog's tables. Parameters ($1) may remain. */
bool sk_binding_check(sk_binding *binding, const char *sql, sk_error *error) SK_CHECKED;
/*
 * The text with parameters for the integers that it compares with, or for most of each long list of literals.
 * NULL if it has neither. It is far quicker to parse, and the same for all executions of a prepared lookup.
 */
const char *sk_without_literals(sk_arena *arena, const char *sql);
/* A `pivot_query` gives one row more than this, or a NULL, if its values should not be filled in. */
#define SK_MOST_PIVOT_COLUMNS 100
/* The text with these values for the column that its statement's `pivot_query` is about. */
const char *sk_fill_pivot(sk_arena *arena, const char *sql, sk_texts values);
/* Checks, binds and imports one query that has no parameters. */
sk_statement *sk_binding_bind(sk_binding *binding, sk_arena *arena, const char *sql, sk_error *error);

#endif
