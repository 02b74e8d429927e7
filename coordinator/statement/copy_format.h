/* COPY ... TO STDOUT: its options, and its CSV, text and binary forms of a row. */
#ifndef SKEIN_STATEMENT_COPY_FORMAT_H
#define SKEIN_STATEMENT_COPY_FORMAT_H

#include "coordinator/session/message.h"
#include "skein/lexer.h"

typedef struct {
    bool csv;
    bool binary;
    bool header;
    bool force_quote;
    char delimiter;
    char quote;
    char escape;
    const char *null;
    sk_texts force_null; /* COPY FROM: names of columns */
    sk_texts force_not_null;
} sk_copy_options;

/* Reads all that follows STDIN or STDOUT, in today's syntax or in the older one without parentheses. */
bool sk_copy_parse(sk_arena *arena, sk_tokens tokens, sk_copy_options *options, sk_error *error) SK_CHECKED;

/* CopyOutResponse, and the header line if one is wanted. */
void sk_copy_begin(struct evbuffer *out, const sk_copy_options *options, sk_fields fields);
/* Appends a CopyData message for the body of a DataRow, whose values are binary only if the COPY is. */
void sk_copy_row(sk_buffer *out, const sk_copy_options *options, sk_reader row, bool first);
/* The binary trailer, and CopyDone. */
void sk_copy_end(struct evbuffer *out, const sk_copy_options *options, bool empty);

#endif
