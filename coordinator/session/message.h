/* Reading and writing the messages of PostgreSQL's protocol, version 3.0. */
#ifndef SKEIN_SESSION_MESSAGE_H
#define SKEIN_SESSION_MESSAGE_H

#include "skein/rows.h"
#include "skein/wire.h"

struct evbuffer;

/* The rest of a message. A read past the end gives zeroes and marks it broken, so one check at the end will
 * do. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool broken;
} sk_reader;

sk_bytes sk_read_bytes(sk_reader *reader, size_t size);
int64_t sk_read_integer(sk_reader *reader, size_t size);
size_t sk_read_count(sk_reader *reader); /* 16 bits, unsigned */
/* A C string, which points into the message. One that is not UTF-8 breaks the message. */
const char *sk_read_text(sk_reader *reader);
/* Fails unless the whole message, and no more, was read. */
bool sk_read_end(const sk_reader *reader, sk_error *error) SK_CHECKED;

/* Appends a string with its terminator. */
void sk_add_string(sk_buffer *body, const char *text);
/* Frames a body, and frees it. */
void sk_send(struct evbuffer *out, char type, sk_buffer *body);
void sk_send_empty(struct evbuffer *out, char type);
void sk_send_complete(struct evbuffer *out, const char *tag);
/* As an ErrorResponse if the severity is ERROR or FATAL, else as a notice. The position counts characters. */
void sk_send_report(struct evbuffer *out, const char *severity, const sk_error *report);
/* `formats` is as in Bind. */
void sk_send_fields(struct evbuffer *out, sk_fields fields, sk_bytes formats);
void sk_send_text_row(struct evbuffer *out, const char *const *values, size_t count);

#endif
