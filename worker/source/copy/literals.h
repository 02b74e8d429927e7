/* PostgreSQL spells byte strings, arrays, intervals and early dates in ways that DuckDB's casts do not read.
 */
#ifndef SKEIN_WORKER_SOURCE_COPY_LITERALS_H
#define SKEIN_WORKER_SOURCE_COPY_LITERALS_H

#include "skein/buffer.h"
#include "skein/type.h"

bool sk_literal_needs_respelling(const sk_type *type, const char *text, size_t size);
/* Appends the text that DuckDB casts to the same value. Returns false if the literal is malformed. */
bool sk_literal_respell(const sk_type *type, const char *text, size_t size, sk_buffer *respelled);

#endif
