#ifndef SKEIN_COMMON_OBJECT_GRANTS_H
#define SKEIN_COMMON_OBJECT_GRANTS_H

#include "common/object/url.h"

/* A copy of the grant that covers an object or a listing's prefix; all NULL if none does. */
sk_grant sk_grant_covering(sk_arena *arena, const char *bucket, const char *key);

#endif
