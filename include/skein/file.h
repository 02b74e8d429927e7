/* Files and folders. All of these block. */
#ifndef SKEIN_FILE_H
#define SKEIN_FILE_H

#include "skein/buffer.h"
#include "skein/error.h"

#include <sys/types.h>

bool sk_file_exists(const char *path);
/* Appends a whole file to `content`. Fails on one that is larger than `limit` bytes. */
bool sk_file_read(const char *path, size_t limit, sk_buffer *content, sk_error *error) SK_CHECKED;
/* After a crash the file holds the old content or the new, whole; once this has returned, the new. */
bool sk_file_replace(const char *path, const void *bytes, size_t size, mode_t mode,
                     sk_error *error) SK_CHECKED;
/* Flushes a file or a folder to disk. */
bool sk_file_sync(const char *path, sk_error *error) SK_CHECKED;
/* Writes all of the bytes, or returns false with errno set. */
bool sk_write_all(int descriptor, const void *bytes, size_t size) SK_CHECKED;

/* Makes a folder and its parents, unless they exist. */
bool sk_folder_create(const char *path, mode_t mode, sk_error *error) SK_CHECKED;
/* Removes what it can of a folder and its content. It never follows a link. */
void sk_folder_remove(const char *path);

#endif
