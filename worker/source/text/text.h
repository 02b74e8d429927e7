/* A text file as UTF-8 with no byte-order mark, whatever its encoding and compression. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_TEXT_H
#define SKEIN_WORKER_SOURCE_TEXT_TEXT_H

#include "worker/source/format.h"

#include <stdio.h>

typedef struct {
    const char *encoding; /* as iconv names it, or NULL for UTF-8 */
    size_t mark;          /* the size of the byte-order mark */
    bool gzip;
} sk_text_form;

/* Reads the whole file. Text that is not UTF-8 or UTF-16 is Windows-1252, unless the options say otherwise.
 */
bool sk_text_inspect(const sk_data_file *file, sk_text_form *form, sk_error *error) SK_CHECKED;

/* A stream to read. sk_text_close says whether all that was read could be decoded. */
FILE *sk_text_open(const sk_data_file *file, const sk_text_form *form, sk_error *error);
bool sk_text_close(FILE *text, const sk_text_form *form, sk_error *error);

/* The stream of a file's clean copy. */
FILE *sk_copy_create(const sk_data_file *file, sk_error *error);
bool sk_copy_close(FILE *copy, sk_error *error);

#endif
