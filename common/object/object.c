/* Sends each call to a store or to the file system, by its URL. */
#include "skein/object.h"

#include "common/object/listing.h"
#include "common/object/local.h"
#include "common/object/transfer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool sk_object_stat(sk_arena *arena, const char *url, sk_object *object, sk_error *error) {
    return (sk_local_path(url) ? sk_local_stat : sk_s3_stat)(arena, url, object, error);
}

bool sk_object_read(const char *url, size_t limit, sk_buffer *content, sk_error *error) {
    return (sk_local_path(url) ? sk_local_read : sk_s3_read)(url, limit, content, error);
}

bool sk_object_read_range(const char *url, const char *etag, uint64_t offset, size_t size, sk_buffer *content,
                          sk_error *error) {
    return (sk_local_path(url) ? sk_local_read_range : sk_s3_read_range)(url, etag, offset, size, content,
                                                                         error);
}

bool sk_object_write(const char *url, sk_bytes content, sk_object_mode mode, sk_error *error) {
    return (sk_local_path(url) ? sk_local_write : sk_s3_write)(url, content, mode, error);
}

bool sk_object_remove(const char *url, sk_error *error) {
    return (sk_local_path(url) ? sk_local_remove : sk_s3_remove)(url, error);
}

bool sk_object_upload(sk_arena *arena, const char *path, const char *url, sk_object *object,
                      sk_error *error) {
    struct stat status = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok =
        (descriptor >= 0 && fstat(descriptor, &status) == 0) || sk_fail_system(error, "cannot read %s", path);
    uint64_t size = (uint64_t)status.st_size;
    ok = ok && (sk_local_path(url) ? sk_local_upload : sk_s3_upload)(descriptor, size, url, error) &&
         sk_object_stat(arena, url, object, error);
    if (descriptor >= 0)
        close(descriptor);
    return ok && (object->size == size || sk_fail(error, SK_STATE_IO, "%s is not as it was written", url));
}

/* Both an object and a folder's entry begin with their URL. */
static int compare_urls(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorts the entries, and keeps one of each URL that comes after `after`. Returns how many that is. */
static size_t put_in_order(void *entries, size_t count, size_t size, const char *after) {
    if (count > 1)
        qsort(entries, count, size, compare_urls);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        void *entry = (char *)entries + i * size;
        if (compare_urls(entry, &after) <= 0)
            continue;
        after = *(const char **)entry;
        memmove((char *)entries + kept++ * size, entry, size);
    }
    return kept;
}

bool sk_object_list(sk_arena *arena, const char *folder, bool recursive, const char *after,
                    sk_object_listing *listing, sk_error *error) {
    if (!*folder || folder[strlen(folder) - 1] != '/')
        folder = sk_arena_format(arena, "%s/", folder);
    sk_object_listing found = {0};
    if (sk_local_path(folder) ? !sk_local_list(arena, folder, recursive, &found, error)
                              : !sk_s3_list(arena, folder, recursive, after, &found, error))
        return false;
    after = after ? sk_arena_format(arena, "%s%s", folder, after) : "";
    found.objects.count = put_in_order(found.objects.items, found.objects.count, sizeof(sk_object), after);
    found.folders.count = put_in_order(found.folders.items, found.folders.count, sizeof(const char *), after);
    *listing = found;
    return true;
}
