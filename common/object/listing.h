/* Listing a folder of a bucket. */
#ifndef SKEIN_COMMON_OBJECT_LISTING_H
#define SKEIN_COMMON_OBJECT_LISTING_H

#include "skein/object.h"

/* One reply to ListObjectsV2, with keys in place of URLs. */
typedef struct {
    sk_object_listing entries;
    const char *next; /* the token of the next page, or NULL after the last */
} sk_listing_page;

/* Fails unless the reply is whole, says whether more follows, and has only keys that begin with `prefix`. */
bool sk_listing_page_parse(sk_arena *arena, const sk_buffer *reply, const char *prefix, sk_listing_page *page,
                           sk_error *error) SK_CHECKED;

/* As sk_object_list, in the server's order. `folder` ends with a slash. */
bool sk_s3_list(sk_arena *arena, const char *folder, bool recursive, const char *after,
                sk_object_listing *listing, sk_error *error) SK_CHECKED;

#endif
