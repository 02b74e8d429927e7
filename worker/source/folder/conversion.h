/*
 * From a part's own column, which is an entry of its locator's `differs`, to the table's column. `format` is
 * NULL for a part that is not a file.
 */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_CONVERSION_H
#define SKEIN_WORKER_SOURCE_FOLDER_CONVERSION_H

#include "worker/source/file/format.h"

/* Whether the part has any values to read for the column. */
bool sk_has_values(const json_t *own, const sk_column *column);
/* Appends SQL that gives `value`, the part's column as it is read, the table's type. */
void sk_add_conversion(sk_arena *arena, const sk_file_format *format, const json_t *own,
                       const sk_column *column, const char *value, sk_buffer *sql);
/* How to read it from a text file, as a new column of a request to skein_text. */
json_t *sk_text_column(sk_arena *arena, const sk_file_format *format, const json_t *own,
                       const sk_column *column);

#endif
