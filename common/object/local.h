/* The functions of skein/object.h, for a URL that names a local file. */
#ifndef SKEIN_COMMON_OBJECT_LOCAL_H
#define SKEIN_COMMON_OBJECT_LOCAL_H

#include "skein/object.h"

bool sk_local_stat(sk_arena *arena, const char *url, sk_object *object, sk_error *error);
bool sk_local_read(const char *url, size_t limit, sk_buffer *content, sk_error *error);
bool sk_local_read_range(const char *url, const char *etag, uint64_t offset, size_t size, sk_buffer *content,
                         sk_error *error);
/* In no order. `folder` ends with a slash. */
bool sk_local_list(sk_arena *arena, const char *folder, bool recursive, sk_object_listing *listing,
                   sk_error *error);
bool sk_local_write(const char *url, sk_bytes content, sk_object_mode mode, sk_error *error);
bool sk_local_upload(int descriptor, uint64_t size, const char *url, sk_error *error);
bool sk_local_remove(const char *url, sk_error *error);

#endif
