/*
 * Bytes between two Skein processes, over a non-blocking socket. It knows nothing of messages, and hides TLS.
 *
 * Each side first sends a greeting in the clear: "SKEIN", a byte that is 1 if it has a secret, and the
 * protocol version in two bytes, high one first. That layout never changes, so that any two versions can say
 * why they disagree. Each side insists on its own choice, so a forged greeting cannot turn TLS off.
 *
 * This is not a bufferevent, because those read 4 kB a call into buffers of their own.
 */
#ifndef SKEIN_COMMON_RPC_STREAM_H
#define SKEIN_COMMON_RPC_STREAM_H

#include "common/rpc/address.h"
#include "common/rpc/credentials.h"

enum {
    SK_GREETING_SIZE = 8
};

typedef struct {
    int descriptor; /* -1 until it is attached */
    char peer[SK_ADDRESS_SIZE];
    const sk_credentials *credentials;
    bool accepted;
    bool greeted;
    uint8_t greeting[SK_GREETING_SIZE]; /* the peer's */
    size_t greeting_size;
    SSL *tls;
} sk_stream;

typedef enum {
    SK_STREAM_DONE,
    SK_STREAM_WANTS_READ,
    SK_STREAM_WANTS_WRITE,
    SK_STREAM_FAILED,
} sk_stream_status;

/* The stream owns the socket from here on. */
void sk_stream_attach(sk_stream *stream, int descriptor);
void sk_stream_close(sk_stream *stream);

/* Call until it is done. A peer that can never be talked to is a final error, and any other failure is
 * "lost". */
sk_stream_status sk_stream_handshake(sk_stream *stream, sk_error *error);
/* Done means that `*size`, at first the room, is now the number of bytes read: one or more. */
sk_stream_status sk_stream_read(sk_stream *stream, void *bytes, size_t *size, sk_error *error);
/* Whether there are bytes to read that will not show as a readable socket. */
bool sk_stream_buffered(const sk_stream *stream);
/* Sends what the socket takes now. Done means that `output` is empty. */
sk_stream_status sk_stream_write(sk_stream *stream, struct evbuffer *output, sk_error *error);

#endif
