/* The SQL that turns a field into a value of its column's type. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_EXPRESSION_H
#define SKEIN_WORKER_SOURCE_TEXT_EXPRESSION_H

#include "skein/buffer.h"

#include <jansson.h>

/* Statements that create the macros which a column's `format` lists. Each respells text so that it can be
 * cast. */
extern const char sk_respelling_macros[];

/*
 * Appends the expression for a column {name, type, format}, and returns the type in which the field is to be
 * read. With `check`, it gives instead the text of a value that does not fit, and otherwise
 * NULL. With `as_written`, detail.null is not applied.
 */
const char *sk_add_field_expression(sk_buffer *sql, const json_t *detail, const json_t *column);

#endif
