/* The functions of skein/object.h that move one object, for a URL in a store. */
#ifndef SKEIN_COMMON_OBJECT_TRANSFER_H
#define SKEIN_COMMON_OBJECT_TRANSFER_H

#include "skein/object.h"

bool sk_s3_stat(sk_arena *arena, const char *url, sk_object *object, sk_error *error);
bool sk_s3_read(const char *url, size_t limit, sk_buffer *content, sk_error *error);
bool sk_s3_read_range(const char *url, const char *etag, uint64_t offset, size_t size, sk_buffer *content,
                      sk_error *error);
bool sk_s3_write(const char *url, sk_bytes content, sk_object_mode mode, sk_error *error);
/* Uploads the first `size` bytes of an open file. */
bool sk_s3_upload(int descriptor, uint64_t size, const char *url, sk_error *error);
bool sk_s3_remove(const char *url, sk_error *error);

#endif
