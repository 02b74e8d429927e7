/* The records of delimited text, and where its table begins. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_RECORDS_H
#define SKEIN_WORKER_SOURCE_TEXT_RECORDS_H

#include "worker/source/text/text.h"

typedef struct {
    char delimiter;
    bool quoted;      /* whether a double quote is special */
    size_t skipped;   /* records above the header or the first row */
    bool spaced;      /* a space follows each delimiter */
    const char *null; /* NULL, or a field that stands for a blank one */
} sk_dialect;

/* Set `input` and `dialect`, and leave the rest zero. */
typedef struct {
    FILE *input;
    sk_dialect dialect;

    /* The current record */
    sk_buffer text; /* its fields, each ended by a zero byte */
    size_t width;
    size_t filled; /* fields that are not blank */
    size_t used;   /* up to the last of those */
    uint64_t line;
    const char *fault; /* NULL, or what is wrong with it */

    /* All records so far */
    uint64_t lines;
    bool has_lf;
    bool has_crlf;
    bool multiline; /* a field holds a line break */
    bool irregular; /* something departs from RFC 4180, or a blank row was passed over */
} sk_records;

/* Moves to the next record that is not blank; false at the end. */
bool sk_records_next(sk_records *records);
/* The field after this one. The first is at records->text.data. */
const char *sk_next_field(const char *field);
/* How many of `width` fields, from this one on, are numbers, dates and the like. */
size_t sk_count_typed(const char *field, size_t width);

/* Works out the delimiter and the title rows from the start of the file, unless the options give them. */
bool sk_dialect_detect(const sk_data_file *file, const sk_text_form *form, sk_dialect *dialect,
                       sk_error *error) SK_CHECKED;

#endif
