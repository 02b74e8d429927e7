/*
 * Finds where the records of a text file end, which DuckDB cannot tell from outside. It also refuses the
 * quoting faults that DuckDB would read past in silence.
 *
 * A file's `detail` says how it is read: `encoding`; for CSV `delimiter`, `quote`, `escape`, `fields` (their
 * names), `spaced` (a space follows each delimiter) and `header` (its text, if it is repeated); `null`;
 * `skip` (records above the first row); `multiline` (as below); and `pieces`, a list for each range.
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_RECORDS_H
#define SKEIN_WORKER_SOURCE_TEXT_RECORDS_H

#include "skein/buffer.h"
#include "skein/report.h"
#include "worker/source/text/input.h"

enum {
    SK_COLUMN_LIMIT = 10000 /* in JSON, keys at any depth */
};

enum {
    SK_PIECE_OFFSET,
    SK_PIECE_ROWS,
    SK_PIECE_VERBATIM, /* its size, if its bytes are one block just as they are; or 0 */
};

typedef struct {
    sk_input *input;
    const json_t *detail;
    char delimiter; /* 0 for JSON */
    char quote;
    char escape;
    sk_error error; /* its kind is SK_ERROR_NONE until something fails, and then no more records come */

    sk_buffer text;
    size_t at; /* in `text`, of what has not been taken */
    bool ended;
    uint64_t offset;   /* in the file, of the same */
    uint64_t lines;    /* that have been taken */
    uint64_t skipping; /* records that are still to be passed over */
    int open_lists;    /* JSON */
    uint64_t keys;     /* JSON: the different ones so far, at any depth */
    uint8_t seen_keys[1 << 15];
    bool keeps_blank; /* in a table of one column, a blank line is a NULL */
    const char *header;
    bool repeats_header;
    uint64_t multiline; /* the line of a record that spans several, or 0 */

    const char *record; /* the current one, without its line break */
    size_t size;
    uint64_t line;
    uint64_t outline; /* JSON: a hash that objects share if they differ only in strings and digits */
} sk_records;

/* A field without its quotes, but still with its escapes. */
typedef struct {
    const char *text;
    size_t size;
    bool quoted;
} sk_field_text;

/* At offset 0 it passes over detail.skip. `detail` must outlive it. */
void sk_records_open(sk_records *records, const char *path, const json_t *detail, uint64_t offset);
/* Moves to the next record that is neither blank nor a repeat of the header. */
bool sk_records_next(sk_records *records);
/* Takes the field at `at` in a copy of a record that ends in \n. Returns the delimiter or \n after it. */
const char *sk_next_field(const sk_records *records, const char *at, sk_field_text *field);
/* Whether nothing has failed. */
bool sk_records_close(sk_records *records, sk_error *error);

#endif
