/*
 * Objects, named by URL: s3://BUCKET/KEY (s3a: and s3n: mean the same), or a local path, with or without
 * file: before it. A key is written as it is, never percent-encoded.
 *
 * Every function blocks, and any thread may call it. Throttling, 5xx replies and cut or stalled transfers are
 * retried inside. The endpoint and the credentials are the process's own, found as AWS's tools find them,
 * unless a grant covers the URL. No error holds a secret.
 */
#ifndef SKEIN_OBJECT_H
#define SKEIN_OBJECT_H

#include "skein/buffer.h"
#include "skein/error.h"

/* An SK_ERROR_STALE: the object is not there. */
#define SK_STATE_NO_OBJECT "58P01"
/* The object is there, and was not to be replaced. */
#define SK_STATE_OBJECT_EXISTS "58P02"

typedef struct {
    const char *url;
    uint64_t size;
    const char *etag; /* changes when the content does; NULL if it is not known */
    int64_t modified; /* microseconds since 1970 */
} sk_object;

/* The path that a local URL names, within `url`; NULL for any other URL. */
const char *sk_local_path(const char *url);
/* Checks the form of a URL in a store, without a request. */
bool sk_store_url_check(const char *url, sk_error *error) SK_CHECKED;

/* ---- Reading ---- */

bool sk_object_stat(sk_arena *arena, const char *url, sk_object *object, sk_error *error) SK_CHECKED;
/* Appends a whole object to `content`. Fails on one that is larger than `limit` bytes. */
bool sk_object_read(const char *url, size_t limit, sk_buffer *content, sk_error *error) SK_CHECKED;
/* Appends exactly these bytes. An SK_ERROR_STALE if `etag` is not NULL and the object has another. */
bool sk_object_read_range(const char *url, const char *etag, uint64_t offset, size_t size, sk_buffer *content,
                          sk_error *error) SK_CHECKED;

/*
 * Appends the last `size` bytes of an object in a store, and fills in its `etag` if that is not known. An
 * SK_ERROR_STALE if it has another ETag or another size.
 */
bool sk_object_read_tail(sk_arena *arena, sk_object *object, size_t size, sk_buffer *content,
                         sk_error *error) SK_CHECKED;

typedef struct {
    SK_LIST(sk_object) objects; /* in byte order of their URLs, each of which begins with the folder's */
    sk_texts folders;           /* unless recursive: the URL of each folder in it, with no slash at the end */
} sk_object_listing;

/*
 * All that is in a folder, or an error: never a part. A folder that does not exist is empty, but a bucket
 * that does not exist is an error. If `after` is not NULL, only names (relative to the folder) after it are
 * listed.
 */
bool sk_object_list(sk_arena *arena, const char *folder, bool recursive, const char *after,
                    sk_object_listing *listing, sk_error *error) SK_CHECKED;

/* ---- Writing. An object appears whole or not at all, and is durable once the call has returned. ---- */

typedef enum {
    SK_OBJECT_REPLACE,
    SK_OBJECT_CREATE, /* fails with SK_STATE_OBJECT_EXISTS if it is there with other content */
} sk_object_mode;

bool sk_object_write(const char *url, sk_bytes content, sk_object_mode mode, sk_error *error) SK_CHECKED;
/* Copies a local file, in parts if it is large, and describes the new object. */
bool sk_object_upload(sk_arena *arena, const char *path, const char *url, sk_object *object,
                      sk_error *error) SK_CHECKED;
/* Succeeds if the object is not there. */
bool sk_object_remove(const char *url, sk_error *error) SK_CHECKED;

/* ---- Credentials that a catalog vends ---- */

/* Each text may be NULL, and then the process's own setting holds. */
typedef struct {
    const char *prefix; /* a folder's URL; the longest that covers an object counts */
    const char *access_key;
    const char *secret_key;
    const char *session_token;
    const char *endpoint;
    const char *region;
    const char *addressing; /* path or virtual */
} sk_grant;

/* Copies the grant, in place of any for the same prefix. Whoever grants does so again before it expires. */
void sk_object_grant(const sk_grant *grant);

typedef SK_LIST(sk_grant) sk_grants;

/* The grants made since `*version`, which starts at 0 and is advanced: for passing them to another process.
 */
sk_grants sk_object_grants_since(sk_arena *arena, uint64_t *version);

/* ---- Many requests at once ---- */

typedef bool (*sk_parallel_step)(void *context, size_t index, sk_error *error);

/* Runs steps 0 to count - 1 on up to `threads` threads. After one has failed no more begin. */
bool sk_in_parallel(size_t count, size_t threads, sk_parallel_step step, void *context,
                    sk_error *error) SK_CHECKED;

#endif
