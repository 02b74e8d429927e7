/* An HTTP client with TLS verified and connections kept. Every call blocks, and any thread may make it. */
#ifndef SKEIN_HTTP_H
#define SKEIN_HTTP_H

#include "skein/buffer.h"
#include "skein/error.h"

/* All zeroes is an empty reply. */
typedef struct {
    int status;
    sk_buffer body;
    sk_buffer headers; /* for sk_http_header */
} sk_http_reply;

typedef struct {
    const char *method; /* NULL for GET */
    const char *url;    /* http or https, percent-encoded. Messages show only its host */
    sk_texts headers;   /* each as "Name: value" */
    sk_bytes body;
    size_t limit;          /* of the reply's body; 0 for 256 MB */
    bool once;             /* never send it twice: after a failure, whether it took effect is unknown */
    uint32_t attempts;     /* otherwise the most times to send it; 0 for the default */
    bool nearby;           /* to a service of this machine or its host: no proxy, and little patience */
    const char *ca_bundle; /* NULL for the file in SSL_CERT_FILE, or else the system's certificates */

    /* If not NULL, "REGION:SERVICE": sign with AWS Signature Version 4. The URL's query must be sorted. */
    const char *aws_scope;
    const char *access_key;
    const char *secret_key;

    /* If not NULL, judges each reply. One that it fails counts as a broken transfer. */
    bool (*check)(void *context, const sk_http_reply *reply, sk_error *error);
    void *context;
} sk_http_request;

/*
 * True if a whole reply came, whatever its status; redirects are not followed. Unless `once`, broken or
 * stalled transfers and the statuses 408, 429, 500, 502, 503 and 504 are tried again with backoff for a
 * bounded time, and the last outcome is returned. The caller frees the reply in either case.
 */
bool sk_http_send(const sk_http_request *request, sk_http_reply *reply, sk_error *error) SK_CHECKED;
/* The value of a header, whatever its case, or NULL. */
const char *sk_http_header(const sk_http_reply *reply, const char *name);
void sk_http_reply_free(sk_http_reply *reply);

/* Appends text with every byte percent-encoded but letters, digits and -._~ */
void sk_buffer_add_url_encoded(sk_buffer *buffer, const char *text);

/* While set, this thread's calls fail soon after `abandoned` first returns true. NULL unsets it. */
void sk_http_abandon_when(bool (*abandoned)(void *context), void *context);
/* For shutting down: every call that is running, and every later one until the second is called, fails soon.
 */
void sk_http_stop(void);
void sk_http_resume(void);

#endif
