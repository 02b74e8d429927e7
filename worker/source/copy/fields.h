/* Reads the fields of rows in the text and CSV formats of PostgreSQL's COPY. */
#ifndef SKEIN_WORKER_SOURCE_COPY_FIELDS_H
#define SKEIN_WORKER_SOURCE_COPY_FIELDS_H

#include "skein/buffer.h"
#include "skein/error.h"

typedef struct {
    bool csv;
    char delimiter;
    char quote;
    char escape;
    const char *null;
} sk_copy_dialect;

typedef struct {
    sk_copy_dialect dialect;
    const char *next; /* whole rows, each with its line end, and then a zero byte */
    uint64_t line;    /* of `next` */
    sk_buffer unescaped;
    bool special[256];
    size_t null_size;
} sk_field_reader;

typedef struct {
    const char *data; /* valid until the next field is read */
    size_t size;
    bool null;
    bool quoted;
    bool last; /* of its row */
} sk_copy_field;

void sk_field_reader_open(sk_field_reader *reader, sk_copy_dialect dialect, const char *rows, uint64_t line);
void sk_field_reader_close(sk_field_reader *reader);
/* Returns NULL, or what is wrong with the data. A field is valid UTF-8. */
const char *sk_read_field(sk_field_reader *reader, sk_copy_field *field);

#endif
