/*
 * Cuts what a client sends for COPY FROM STDIN into batches of whole rows, which workers parse. The binary
 * format becomes the text format on the way.
 */
#ifndef SKEIN_STATEMENT_COPY_INPUT_H
#define SKEIN_STATEMENT_COPY_INPUT_H

#include "coordinator/write/copy_batch.h"
#include "skein/rows.h"

typedef struct {
    const char *table; /* for messages */
    bool csv;
    bool binary;
    bool header;
    char quote;
    char escape;
    sk_fields fields;  /* of the columns that the rows have */
    sk_numbers arrays; /* which of those are arrays to a client */
} sk_copy_input_options;

/* Starts as all zeroes but for the options. */
typedef struct {
    sk_copy_input_options options;
    sk_buffer text; /* whole rows, each with its line end, and then the start of the next */
    size_t whole;   /* where the whole rows end */
    size_t scanned; /* how far the next row has been looked at */
    bool quoted;    /* whether that place is inside quotes */
    uint64_t rows;  /* how many are whole */
    uint64_t line;  /* how many lines came before `text` */
    uint64_t lines; /* how many lines of `text` have been looked at */
    uint64_t whole_lines;
    sk_buffer binary; /* what is not converted yet */
    bool begun;       /* past a byte-order mark, a header line or the binary header */
    bool ended;       /* past the end marker */
} sk_copy_input;

bool sk_copy_input_add(sk_copy_input *input, sk_bytes data, sk_error *error) SK_CHECKED;
/* After the client's last data. */
bool sk_copy_input_finish(sk_copy_input *input, sk_error *error) SK_CHECKED;
/* The whole rows so far, which stay until they are drained. */
sk_copy_rows sk_copy_input_rows(const sk_copy_input *input);
void sk_copy_input_drain(sk_copy_input *input);
void sk_copy_input_free(sk_copy_input *input);

#endif
