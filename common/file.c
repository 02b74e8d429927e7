#include "skein/file.h"

#include "skein/units.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_STEP = 64 << 10,
    OPEN_FOLDERS = 16
};

bool sk_file_exists(const char *path) {
    return access(path, F_OK) == 0 || errno != ENOENT;
}

bool sk_file_read(const char *path, size_t limit, sk_buffer *content, sk_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return sk_fail_system(error, "cannot open %s", path);
    size_t start = content->size;
    bool ok = true;
    for (ssize_t got = 1; ok && got != 0;) {
        got = read(descriptor, sk_buffer_reserve(content, READ_STEP), READ_STEP);
        if (got < 0 && errno != EINTR)
            ok = sk_fail_system(error, "cannot read %s", path);
        content->size += (size_t)SK_MAX(got, 0);
        if (content->size - start > limit)
            ok = sk_fail(error, SK_STATE_LIMIT, "%s is larger than %s", path, sk_format_size(limit).text);
    }
    close(descriptor);
    return ok;
}

bool sk_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(descriptor, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += (size_t)SK_MAX(wrote, 0);
    }
    return true;
}

bool sk_file_sync(const char *path, sk_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && fsync(descriptor) == 0) || sk_fail_system(error, "cannot flush %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool sk_file_replace(const char *path, const void *bytes, size_t size, mode_t mode, sk_error *error) {
    char *draft = sk_format("%s.new", path);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    bool ok = descriptor >= 0 && sk_write_all(descriptor, bytes, size) && fsync(descriptor) == 0 &&
              rename(draft, path) == 0;
    if (!ok) {
        sk_fail_system(error, "cannot write %s", path);
        unlink(draft);
    }
    if (descriptor >= 0)
        close(descriptor);
    ok = ok && sk_file_sync(dirname(draft), error);
    free(draft);
    return ok;
}

bool sk_folder_create(const char *path, mode_t mode, sk_error *error) {
    char *partial = sk_format("%s/", path);
    bool ok = true;
    for (char *slash = strchr(partial + 1, '/'); ok && slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        struct stat status;
        bool is_folder = stat(partial, &status) == 0 && S_ISDIR(status.st_mode);
        /* Another process may make the same folder at the same moment. */
        if (!is_folder && mkdir(partial, mode) != 0 &&
            (errno != EEXIST || stat(partial, &status) != 0 || !S_ISDIR(status.st_mode)))
            ok = sk_fail_system(error, "cannot create the folder %s", partial);
        *slash = '/';
    }
    free(partial);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status;
    (void)kind;
    (void)position;
    (void)remove(path);
    return 0;
}

void sk_folder_remove(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
