/* The places that AWS's tools take credentials from, in their order. */
#ifndef SKEIN_COMMON_OBJECT_PROVIDERS_H
#define SKEIN_COMMON_OBJECT_PROVIDERS_H

#include "skein/http.h"

typedef struct {
    const char *origin;     /* for messages */
    const char *access_key; /* NULL if there are none: requests go unsigned */
    const char *secret_key;
    const char *session_token;
    int64_t expires; /* microseconds since 1970, or 0 */
} sk_aws_keys;

/* Asks each provider until one has keys. One that is configured and fails is an error. */
bool sk_aws_keys_find(sk_arena *arena, sk_aws_keys *keys, sk_error *error) SK_CHECKED;

/* Has a request signed with the keys, if there are any. */
void sk_aws_keys_sign(sk_arena *arena, const sk_aws_keys *keys, const char *region, const char *service,
                      sk_http_request *request);
/* Takes the keys out of a message in which a server may have repeated them. Returns false. */
bool sk_aws_keys_hide(const sk_aws_keys *keys, sk_error *error);

#endif
