/* One request of S3's protocol: addressed, signed, retried, and its refusal turned into an error. */
#ifndef SKEIN_COMMON_OBJECT_S3_H
#define SKEIN_COMMON_OBJECT_S3_H

#include "skein/http.h"
#include "skein/object.h"

typedef struct {
    const char *action; /* for messages: "cannot ACTION URL" */
    const char *url;
    bool on_bucket;       /* the request is to the URL's bucket, as a listing is */
    const char *query;    /* NULL, or encoded and sorted by name, each name with its = */
    sk_http_request http; /* its method, headers, body, limit and check */
} sk_s3_request;

/* True for a 2xx reply. A refusal leaves its status in the reply, which the caller frees in either case. */
bool sk_s3_send(const sk_s3_request *request, sk_http_reply *reply, sk_error *error) SK_CHECKED;

/* An ETag without its quotation marks; NULL for none. */
const char *sk_etag_bare(sk_arena *arena, const char *etag);
/* The SK_ERROR_STALE of an object whose ETag is not the one that was expected. */
bool sk_fail_replaced(sk_error *error, const char *url);

#endif
