#include "common/rpc/stream.h"

#include "common/rpc/messages.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <string.h>
#include <unistd.h>

enum {
    MAGIC_SIZE = 5,
    TLS_RECORD_SIZE = 16384
};

void sk_stream_attach(sk_stream *stream, int descriptor) {
    stream->descriptor = descriptor;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* An idle link with no timeout of its own must still notice, in the end, that its peer has vanished. */
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &(int){5}, sizeof(int));
}

void sk_stream_close(sk_stream *stream) {
    SSL_free(stream->tls);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
}

static sk_stream_status lose(const sk_stream *stream, const char *cause, sk_error *error) {
    sk_fail_as(error, SK_ERROR_LOST, SK_STATE_CONNECTION, "the connection with %s was lost: %s", stream->peer,
               cause ? cause : "it was closed");
    return SK_STREAM_FAILED;
}

/* After a system call that moved no bytes. */
static sk_stream_status socket_status(const sk_stream *stream, ssize_t result, sk_stream_status blocked,
                                      sk_error *error) {
    if (result < 0 && (errno == EAGAIN || errno == EINTR))
        return blocked;
    return lose(stream, result < 0 ? strerror(errno) : NULL, error);
}

/* After a TLS call that did not succeed. */
static sk_stream_status tls_status(const sk_stream *stream, int result, sk_error *error) {
    int cause = errno;
    switch (SSL_get_error(stream->tls, result)) {
    case SSL_ERROR_WANT_READ:
        return SK_STREAM_WANTS_READ;
    case SSL_ERROR_WANT_WRITE:
        return SK_STREAM_WANTS_WRITE;
    case SSL_ERROR_SYSCALL:
        return lose(stream, cause != 0 ? strerror(cause) : NULL, error);
    default:
        return lose(stream, ERR_reason_error_string(ERR_peek_error()), error);
    }
}

/* ---- The handshake ---- */

static bool check_greeting(const sk_stream *stream, const uint8_t *ours, sk_error *error) {
    const uint8_t *theirs = stream->greeting;
    unsigned version = (unsigned)theirs[MAGIC_SIZE + 1] << 8 | theirs[MAGIC_SIZE + 2];
    if (memcmp(theirs, ours, MAGIC_SIZE) != 0)
        return sk_fail(error, SK_STATE_PROTOCOL, "%s does not speak Skein's cluster protocol", stream->peer);
    if (version != SK_PROTOCOL_VERSION) {
        sk_fail(error, SK_STATE_PROTOCOL,
                "version mismatch: %s speaks version %u of the cluster protocol, and this process version %d",
                stream->peer, version, SK_PROTOCOL_VERSION);
        return sk_hint(error, "Run the same release of Skein on every machine.");
    }
    if (theirs[MAGIC_SIZE] != ours[MAGIC_SIZE]) {
        sk_fail(error, SK_STATE_FORBIDDEN,
                ours[MAGIC_SIZE] ? "%s has no cluster secret, and this process requires one"
                                 : "%s requires a cluster secret, and this process has none",
                stream->peer);
        return sk_hint(error, "Give the coordinator and every worker the same --secret-file.");
    }
    return true;
}

static sk_stream_status exchange_greetings(sk_stream *stream, sk_error *error) {
    const uint8_t ours[SK_GREETING_SIZE] = {'S',
                                            'K',
                                            'E',
                                            'I',
                                            'N',
                                            stream->credentials->tls != NULL,
                                            SK_PROTOCOL_VERSION >> 8,
                                            SK_PROTOCOL_VERSION & 0xff};
    /* A new socket always has room for these few bytes. */
    if (!stream->greeted && send(stream->descriptor, ours, sizeof ours, MSG_NOSIGNAL) != sizeof ours)
        return lose(stream, strerror(errno), error);
    stream->greeted = true;
    while (stream->greeting_size < SK_GREETING_SIZE) {
        ssize_t size = recv(stream->descriptor, stream->greeting + stream->greeting_size,
                            SK_GREETING_SIZE - stream->greeting_size, 0);
        if (size <= 0)
            return socket_status(stream, size, SK_STREAM_WANTS_READ, error);
        stream->greeting_size += size;
    }
    return check_greeting(stream, ours, error) ? SK_STREAM_DONE : SK_STREAM_FAILED;
}

static sk_stream_status secure(sk_stream *stream, sk_error *error) {
    if (!stream->tls) {
        stream->tls = SSL_new(stream->credentials->tls);
        if (!stream->tls || !SSL_set_fd(stream->tls, stream->descriptor))
            return lose(stream, "TLS could not start", error);
        /* No authority is trusted, so a server that offers a certificate in place of the key is turned away.
         */
        SSL_set_verify(stream->tls, stream->accepted ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, NULL);
    }
    ERR_clear_error();
    int result = stream->accepted ? SSL_accept(stream->tls) : SSL_connect(stream->tls);
    /* OpenSSL calls a session that was made from the pre-shared key "reused". */
    if (result == 1 && SSL_session_reused(stream->tls))
        return SK_STREAM_DONE;
    if (result != 1 && SSL_get_error(stream->tls, result) != SSL_ERROR_SSL)
        return tls_status(stream, result, error);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    sk_fail(error, SK_STATE_FORBIDDEN,
            "wrong secret: %s did not prove that it has the same cluster secret (%s)", stream->peer,
            reason ? reason : "it used no key");
    sk_hint(error, "Give the coordinator and every worker the same --secret-file.");
    return SK_STREAM_FAILED;
}

sk_stream_status sk_stream_handshake(sk_stream *stream, sk_error *error) {
    sk_stream_status status = exchange_greetings(stream, error);
    return status == SK_STREAM_DONE && stream->credentials->tls ? secure(stream, error) : status;
}

/* ---- Moving bytes ---- */

sk_stream_status sk_stream_read(sk_stream *stream, void *bytes, size_t *size, sk_error *error) {
    if (stream->tls) {
        ERR_clear_error();
        return SSL_read_ex(stream->tls, bytes, *size, size) ? SK_STREAM_DONE : tls_status(stream, 0, error);
    }
    ssize_t result = recv(stream->descriptor, bytes, *size, 0);
    if (result <= 0)
        return socket_status(stream, result, SK_STREAM_WANTS_READ, error);
    *size = result;
    return SK_STREAM_DONE;
}

bool sk_stream_buffered(const sk_stream *stream) {
    return stream->tls && SSL_pending(stream->tls) > 0;
}

static sk_stream_status write_record(sk_stream *stream, struct evbuffer *output, sk_error *error) {
    /* OpenSSL wants a repeated write to be no shorter than the one that blocked, and output only grows. */
    size_t size = SK_MIN(evbuffer_get_length(output), TLS_RECORD_SIZE);
    ERR_clear_error();
    if (!SSL_write_ex(stream->tls, evbuffer_pullup(output, (ev_ssize_t)size), size, &size))
        return tls_status(stream, 0, error);
    evbuffer_drain(output, size);
    return SK_STREAM_DONE;
}

sk_stream_status sk_stream_write(sk_stream *stream, struct evbuffer *output, sk_error *error) {
    sk_stream_status status = SK_STREAM_DONE;
    while (status == SK_STREAM_DONE && evbuffer_get_length(output) > 0) {
        if (stream->tls)
            status = write_record(stream, output, error);
        else if (evbuffer_write(output, stream->descriptor) < 0)
            status = socket_status(stream, -1, SK_STREAM_WANTS_WRITE, error);
    }
    return status;
}
