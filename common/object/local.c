#include "common/object/local.h"

#include "skein/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_on(const char *action, const char *url, sk_error *error) {
    if (errno == ENOENT || errno == ENOTDIR)
        return sk_fail_as(error, SK_ERROR_STALE, SK_STATE_NO_OBJECT, "cannot %s %s: it does not exist",
                          action, url);
    return sk_fail_system(error, "cannot %s %s", action, url);
}

static sk_object describe(sk_arena *arena, const char *url, const struct stat *status) {
    const char *etag =
        sk_arena_format(arena, "%jx-%jx-%jx.%lx", (uintmax_t)status->st_ino, (uintmax_t)status->st_size,
                        (uintmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    return (sk_object){url, (uint64_t)status->st_size, etag,
                       status->st_mtim.tv_sec * INT64_C(1000000) + status->st_mtim.tv_nsec / 1000};
}

bool sk_local_stat(sk_arena *arena, const char *url, sk_object *object, sk_error *error) {
    struct stat status;
    if (stat(sk_local_path(url), &status) != 0)
        return fail_on("find", url, error);
    if (!S_ISREG(status.st_mode))
        return sk_fail_as(error, SK_ERROR_STALE, SK_STATE_NO_OBJECT, "%s is not a file", url);
    *object = describe(arena, sk_arena_text(arena, url), &status);
    return true;
}

bool sk_local_read(const char *url, size_t limit, sk_buffer *content, sk_error *error) {
    const char *path = sk_local_path(url);
    return sk_file_read(path, limit, content, error) ||
           (access(path, F_OK) != 0 && fail_on("read", url, error));
}

static bool has_etag(int descriptor, const char *etag) {
    sk_arena *arena = sk_arena_create();
    struct stat status;
    bool same = fstat(descriptor, &status) == 0 && strcmp(describe(arena, "", &status).etag, etag) == 0;
    sk_arena_destroy(arena);
    return same;
}

bool sk_local_read_range(const char *url, const char *etag, uint64_t offset, size_t size, sk_buffer *content,
                         sk_error *error) {
    int descriptor = open(sk_local_path(url), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_on("read", url, error);
    size_t done = 0;
    ssize_t got = 1;
    while (done < size && got > 0) {
        size_t step = SK_MIN(size - done, 16 << 20); /* the size may be a damaged file's claim */
        got = TEMP_FAILURE_RETRY(
            pread(descriptor, sk_buffer_reserve(content, step), step, (off_t)(offset + done)));
        done += (size_t)SK_MAX(got, 0);
        content->size += (size_t)SK_MAX(got, 0);
    }
    bool ok = got >= 0 || fail_on("read", url, error);
    if (ok && etag && !has_etag(descriptor, etag))
        ok = sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO, "%s was replaced while it was being read", url);
    if (ok && done < size)
        ok = sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO, "%s is shorter than it was said to be", url);
    close(descriptor);
    return ok;
}

/* An entry that has gone since it was read is left out, but a link without its target is an error. */
static bool add_entry(sk_arena *arena, const char *url, bool recursive, sk_object_listing *listing,
                      sk_error *error) {
    struct stat status;
    if (stat(sk_local_path(url), &status) != 0) {
        int cause = errno;
        bool gone = cause == ENOENT && lstat(sk_local_path(url), &status) != 0;
        errno = cause;
        return gone || sk_fail_system(error, "cannot list %s", url);
    }
    if (S_ISREG(status.st_mode))
        SK_PUSH(arena, listing->objects, describe(arena, url, &status));
    else if (S_ISDIR(status.st_mode) && recursive)
        return sk_local_list(arena, sk_arena_format(arena, "%s/", url), true, listing, error);
    else if (S_ISDIR(status.st_mode))
        SK_PUSH(arena, listing->folders, url);
    return true;
}

bool sk_local_list(sk_arena *arena, const char *folder, bool recursive, sk_object_listing *listing,
                   sk_error *error) {
    struct dirent **entries = NULL;
    int count = scandir(sk_local_path(folder), &entries, NULL, NULL);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR || sk_fail_system(error, "cannot list %s", folder);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            ok = add_entry(arena, sk_arena_format(arena, "%s%s", folder, name), recursive, listing, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* ---- Writing ---- */

/* The new content is `bytes`, or else that many bytes of `descriptor`. */
typedef struct {
    sk_bytes bytes;
    int descriptor;
} new_content;

static bool fill(int draft, new_content content) {
    if (content.descriptor < 0)
        return sk_write_all(draft, content.bytes.data, content.bytes.size);
    for (off_t done = 0; (size_t)done < content.bytes.size;)
        if (TEMP_FAILURE_RETRY(
                sendfile(draft, content.descriptor, &done, content.bytes.size - (size_t)done)) <= 0)
            return false;
    return true;
}

static bool has_content(const char *path, sk_bytes content) {
    sk_buffer there = {0};
    sk_error ignored;
    bool same = sk_file_read(path, content.size, &there, &ignored) && there.size == content.size &&
                (content.size == 0 || memcmp(there.data, content.data, content.size) == 0);
    sk_buffer_free(&there);
    return same;
}

/* A link, unlike a rename, fails if its name is taken. */
static bool publish(const char *draft, const char *url, sk_bytes content, sk_object_mode mode,
                    sk_error *error) {
    const char *path = sk_local_path(url);
    if ((mode == SK_OBJECT_CREATE ? link : rename)(draft, path) == 0)
        return true;
    if (errno != EEXIST)
        return sk_fail_system(error, "cannot write %s", url);
    return has_content(path, content) || sk_fail(error, SK_STATE_OBJECT_EXISTS, "%s already exists", url);
}

static bool write_file(const char *url, new_content content, sk_object_mode mode, sk_error *error) {
    char *copy = sk_copy_text(sk_local_path(url));
    const char *folder = dirname(copy);
    uint64_t random = 0;
    bool ok = (getrandom(&random, sizeof random, 0) > 0 || sk_fail_system(error, "cannot write %s", url)) &&
              sk_folder_create(folder, 0777, error);
    char *draft = sk_format("%s/.%016" PRIx64 ".new", folder, random);
    int descriptor = ok ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (ok && (descriptor < 0 || !fill(descriptor, content) || fsync(descriptor) != 0))
        ok = sk_fail_system(error, "cannot write %s", url);
    ok = ok && publish(draft, url, content.bytes, mode, error);
    if (descriptor >= 0) {
        close(descriptor);
        unlink(draft);
    }
    ok = ok && sk_file_sync(folder, error);
    free(draft);
    free(copy);
    return ok;
}

bool sk_local_write(const char *url, sk_bytes content, sk_object_mode mode, sk_error *error) {
    return write_file(url, (new_content){content, -1}, mode, error);
}

bool sk_local_upload(int descriptor, uint64_t size, const char *url, sk_error *error) {
    return write_file(url, (new_content){{NULL, size}, descriptor}, SK_OBJECT_REPLACE, error);
}

bool sk_local_remove(const char *url, sk_error *error) {
    return unlink(sk_local_path(url)) == 0 || errno == ENOENT ||
           sk_fail_system(error, "cannot remove %s", url);
}
