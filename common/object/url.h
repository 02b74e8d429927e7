/* The parts of an s3:// URL. */
#ifndef SKEIN_COMMON_OBJECT_URL_H
#define SKEIN_COMMON_OBJECT_URL_H

#include "skein/object.h"

typedef struct {
    char bucket[256];
    const char *key; /* within the URL; empty for the bucket itself */
} sk_s3_url;

bool sk_s3_url_parse(const char *url, sk_s3_url *parsed, sk_error *error) SK_CHECKED;

#endif
