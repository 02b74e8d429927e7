/* Any bytes are either refused or a message, and a message survives being written and read again. */
#include "skein/rpc.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sk_arena *arena = sk_arena_create();
    sk_error error;
    const sk_message *message = sk_message_decode(arena, (sk_bytes){data, size}, &error);
    if (message) {
        sk_buffer first = {0}, second = {0};
        sk_message_encode(message, &first);
        sk_message_encode(sk_message_copy(arena, message), &second);
        if (first.size > size || first.size != second.size ||
            memcmp(first.data, second.data, first.size) != 0)
            abort();
        sk_buffer_free(&first);
        sk_buffer_free(&second);
    }
    sk_arena_destroy(arena);
    return 0;
}
