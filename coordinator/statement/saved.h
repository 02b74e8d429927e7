/* Creating and dropping views and written tables, each as one transaction. Call these on the loop. */
#ifndef SKEIN_STATEMENT_SAVED_H
#define SKEIN_STATEMENT_SAVED_H

#include "coordinator/catalog/catalog.h"
#include "skein/binder.h"

/* As sk_change_done. `notice` is NULL, or something to tell the client, such as that IF EXISTS applied. */
typedef void (*sk_saved_done)(void *context, const char *notice, const sk_error *error);

typedef enum {
    SK_SAVE_CREATE,
    SK_SAVE_IF_ABSENT, /* CREATE ... IF NOT EXISTS */
    SK_SAVE_REPLACE,   /* CREATE OR REPLACE */
    SK_SAVE_APPEND,    /* INSERT; for tables only */
} sk_save_mode;

/* Checks and binds `query` itself, and refuses a cycle. `aliases` is the optional list of column names. */
void sk_saved_create_view(sk_catalog *catalog, sk_binder *binder, const char *name, sk_texts aliases,
                          const char *query, sk_save_mode mode, sk_saved_done done, void *context);
void sk_saved_drop_view(sk_catalog *catalog, const char *name, bool if_exists, sk_saved_done done,
                        void *context);
/* Refuses a table that Skein did not write. */
void sk_saved_drop_table(sk_catalog *catalog, const char *name, bool if_exists, sk_saved_done done,
                         void *context);

/* One CREATE TABLE or INSERT. It ends with exactly one commit or abort, which frees it. */
typedef struct {
    const char *destination; /* for sk_query_request */
    sk_columns columns;      /* the table's: the query must yield these, in this order */
    bool needless;           /* SK_SAVE_IF_ABSENT and the name is taken: run no query, and commit nothing */
} sk_write;

/*
 * `columns` are those of a new table (repeated names get a suffix, as in DuckDB), and are ignored for
 * SK_SAVE_APPEND. `statement` is the query, which has yet to start.
 */
sk_write *sk_saved_begin_write(sk_catalog *catalog, const char *name, sk_columns columns, sk_save_mode mode,
                               const sk_statement *statement, sk_error *error);
/* `written` is sk_query_outcome.written; it is empty for a table with no rows. */
void sk_saved_commit(sk_write *write, sk_texts written, sk_saved_done done, void *context);
void sk_saved_abort(sk_write *write);

#endif
