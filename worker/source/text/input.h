/* A file's bytes as UTF-8, whatever its compression and encoding. */
#ifndef SKEIN_WORKER_SOURCE_TEXT_INPUT_H
#define SKEIN_WORKER_SOURCE_TEXT_INPUT_H

#include "skein/error.h"

#include <sys/types.h>

enum {
    SK_INPUT_ROOM = 1 << 17 /* the least that a read of input that is not plain may ask for */
};

typedef struct sk_input sk_input;

/* `encoding` is NULL for UTF-8, and gives way to a byte-order mark. Only plain input may have an offset. */
sk_input *sk_input_open(const char *path, const char *encoding, uint64_t offset, sk_error *error);
/* The number of bytes read, 0 at the end, or -1. */
ssize_t sk_input_read(sk_input *input, char *text, size_t size, sk_error *error);
/* Whether the text is the file's own bytes, so that it can be read from any offset. */
bool sk_input_is_plain(const sk_input *input);
void sk_input_close(sk_input *input);

#endif
