#include "skein/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *sk_buffer_reserve(sk_buffer *buffer, size_t size) {
    /* The spare byte is for the terminator that sk_buffer_text adds. */
    if (buffer->data == NULL || buffer->capacity - buffer->size <= size) {
        buffer->capacity = SK_MAX(buffer->capacity * 2, buffer->size + size + 64);
        buffer->data = sk_reallocate(buffer->data, buffer->capacity);
    }
    return buffer->data + buffer->size;
}

void sk_buffer_add(sk_buffer *buffer, const void *bytes, size_t size) {
    if (size == 0)
        return;
    memcpy(sk_buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

void sk_buffer_add_text(sk_buffer *buffer, const char *text) {
    sk_buffer_add(buffer, text, strlen(text));
}

void sk_buffer_format(sk_buffer *buffer, const char *format, ...) {
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(sk_buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

static void add_quoted(sk_buffer *buffer, const char *text, char quote) {
    sk_buffer_add(buffer, &quote, 1);
    for (const char *next; (next = strchr(text, quote)) != NULL; text = next + 1) {
        sk_buffer_add(buffer, text, (size_t)(next - text) + 1);
        sk_buffer_add(buffer, &quote, 1);
    }
    sk_buffer_add_text(buffer, text);
    sk_buffer_add(buffer, &quote, 1);
}

void sk_buffer_add_identifier(sk_buffer *buffer, const char *name) {
    add_quoted(buffer, name, '"');
}

void sk_buffer_add_literal(sk_buffer *buffer, const char *text) {
    add_quoted(buffer, text, '\'');
}

const char *sk_buffer_text(sk_buffer *buffer) {
    *sk_buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

char *sk_buffer_take(sk_buffer *buffer) {
    sk_buffer_text(buffer);
    char *text = buffer->data;
    *buffer = (sk_buffer){0};
    return text;
}

char *sk_buffer_finish(sk_buffer *buffer, sk_arena *arena) {
    char *text = sk_arena_text_n(arena, buffer->data, buffer->size);
    sk_buffer_free(buffer);
    return text;
}

void sk_buffer_free(sk_buffer *buffer) {
    free(buffer->data);
    *buffer = (sk_buffer){0};
}
