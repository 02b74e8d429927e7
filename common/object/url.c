#include "common/object/url.h"

#include <string.h>
#include <strings.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const char *const schemes[] = {"s3://", "s3a://", "s3n://"};

const char *sk_local_path(const char *url) {
    if (strncmp(url, "file:///", 8) == 0)
        return url + 7;
    if (strncmp(url, "file://localhost/", 17) == 0)
        return url + 16;
    if (strncmp(url, "file:/", 6) == 0 && url[6] != '/')
        return url + 5;
    size_t scheme = strspn(url, LETTERS_AND_DIGITS "+-.");
    return scheme > 0 && strncmp(url + scheme, "://", 3) == 0 ? NULL : url;
}

bool sk_s3_url_parse(const char *url, sk_s3_url *parsed, sk_error *error) {
    const char *bucket = NULL;
    for (size_t i = 0; i < SK_COUNT(schemes); i++)
        if (strncasecmp(url, schemes[i], strlen(schemes[i])) == 0)
            bucket = url + strlen(schemes[i]);
    /* Neither message repeats the URL, in which people are apt to put a password. */
    if (!bucket) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "a store's URL must begin with s3://, not with \"%.*s\"",
                (int)strspn(url, LETTERS_AND_DIGITS "+-./"), url);
        return sk_hint(error,
                       "For a server other than AWS, set AWS_ENDPOINT_URL and write s3://BUCKET/PREFIX.");
    }
    size_t length = strspn(bucket, LETTERS_AND_DIGITS "-._");
    if (length == 0 || length >= sizeof parsed->bucket || (bucket[length] && bucket[length] != '/') ||
        bucket[0] == '.') {
        sk_fail(error, SK_STATE_BAD_VALUE, "a store's URL must have a bucket's name after s3://");
        return sk_hint(error, "The server goes in AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and "
                              "AWS_SECRET_ACCESS_KEY.");
    }
    memcpy(parsed->bucket, bucket, length);
    parsed->bucket[length] = '\0';
    parsed->key = bucket + length + (bucket[length] == '/');
    return true;
}

bool sk_store_url_check(const char *url, sk_error *error) {
    sk_s3_url parsed;
    return sk_s3_url_parse(url, &parsed, error);
}
