/*
 * Writes a parse tree as SQL. DuckDB's own json_deserialize_sql cannot be used: it drops the parentheses of
 * nested joins, and writes CROSS JOIN as a comma and 1e3 as a decimal, all of which change the answer.
 */
#ifndef SKEIN_SYNTAX_PRINT_H
#define SKEIN_SYNTAX_PRINT_H

#include "coordinator/postgres/syntax/tree.h"
#include "skein/error.h"

typedef struct sk_printer sk_printer;

/* All zeroes but for `arena` is a plain printer. After a failure it writes no more. */
struct sk_printer {
    sk_arena *arena;
    sk_buffer out;
    sk_error error;
    /* May write something else in place of an expression or a table reference, and then returns true. */
    bool (*substitute)(sk_printer *printer, sk_ast *node);
    void *context;
    bool without_ctes;
    sk_numbers places; /* in pairs: where a node begins in the output, and its query_location */
};

void sk_print_query(sk_printer *printer, sk_ast *query);
void sk_print_table(sk_printer *printer, sk_ast *table);
void sk_print_expression(sk_printer *printer, sk_ast *expression);
/* A table reference's AS name(columns), with this name if it has none. */
void sk_print_alias(sk_printer *printer, const sk_ast *table, const char *name);
/* The text, or NULL if printing failed. */
const char *sk_print_finish(sk_printer *printer);

/* ---- For the printer's own files ---- */

#define sk_print(printer, text) sk_buffer_add_text(&(printer)->out, text)
void sk_print_unknown(sk_printer *printer, const char *what);
/* Notes the node's place. Returns false if it is not to be written. */
bool sk_print_begin(sk_printer *printer, sk_ast *node);
/* Each of these writes `before` first, and nothing at all if the node lacks the field. */
void sk_print_field(sk_printer *printer, const char *before, const sk_ast *node, const char *field);
void sk_print_list(sk_printer *printer, const char *before, const sk_ast *node, const char *field);
void sk_print_names(sk_printer *printer, const char *before, const sk_ast *node, const char *field,
                    const char *after);
void sk_print_order(sk_printer *printer, const char *before, const sk_ast *node, const char *field);
/* The fields that are there, as a.b.c. The list ends with NULL. */
void sk_print_qualified(sk_printer *printer, const sk_ast *node, const char *const *fields);
void sk_print_template(sk_printer *printer, const sk_ast *node);

#endif
