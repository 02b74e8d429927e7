/* A growing run of bytes on the heap, for building text and messages. All zeroes is an empty buffer. */
#ifndef SKEIN_BUFFER_H
#define SKEIN_BUFFER_H

#include "skein/arena.h"

typedef struct {
    char *data; /* NULL until something is added */
    size_t size;
    size_t capacity;
} sk_buffer;

/* Returns room for `size` more bytes at the end; the caller adds what it wrote to buffer->size. */
char *sk_buffer_reserve(sk_buffer *buffer, size_t size);
void sk_buffer_add(sk_buffer *buffer, const void *bytes, size_t size);
void sk_buffer_add_text(sk_buffer *buffer, const char *text);
void sk_buffer_format(sk_buffer *buffer, const char *format, ...) SK_PRINTF(2, 3);
/* SQL quoting, as "name" and 'text'. Every outside name goes through one of these. */
void sk_buffer_add_identifier(sk_buffer *buffer, const char *name);
void sk_buffer_add_literal(sk_buffer *buffer, const char *text);

/* The content as a C string, valid until the buffer next changes. */
const char *sk_buffer_text(sk_buffer *buffer);
/* These empty the buffer and return its content as a C string: on the heap, or in the arena. */
char *sk_buffer_take(sk_buffer *buffer);
char *sk_buffer_finish(sk_buffer *buffer, sk_arena *arena);
void sk_buffer_free(sk_buffer *buffer);

#endif
