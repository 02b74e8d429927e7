#include "worker/scratch.h"

#include "skein/file.h"
#include "skein/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "skein-spill-v1-"
#define TEMPLATE PREFIX "XXXXXX"

/* Returns a descriptor that holds the lock; or -1 if the folder is in use, gone or another user's. */
static int claim(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct stat status;
    if (flock(folder, LOCK_EX | LOCK_NB) == 0 && lstat(path, &status) == 0 && status.st_uid == geteuid())
        return folder;
    int cause = errno;
    close(folder);
    errno = cause;
    return -1;
}

static void remove_leftovers(const char *parent) {
    DIR *listing = opendir(parent);
    if (listing == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if (strlen(entry->d_name) != strlen(TEMPLATE) || strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        char *path = sk_format("%s/%s", parent, entry->d_name);
        int lock = claim(path);
        if (lock >= 0) {
            sk_log(SK_LOG_INFO, 0, "removing %s, which a stopped worker left behind", path);
            sk_folder_remove(path);
            close(lock);
        }
        free(path);
    }
    closedir(listing);
}

bool sk_scratch_create(sk_scratch *scratch, const char *parent, sk_error *error) {
    const char *temporary = getenv("TMPDIR");
    if (parent == NULL)
        parent = temporary != NULL && temporary[0] != '\0' ? temporary : "/tmp";
    if (!sk_folder_create(parent, 0700, error))
        return false;
    remove_leftovers(parent);
    /* A worker that starts at the same moment may take the new folder for a leftover before it is locked. */
    for (int attempt = 0; attempt < 8; attempt++) {
        char *path = sk_format("%s/" TEMPLATE, parent);
        int lock = mkdtemp(path) == NULL ? -1 : claim(path);
        if (lock >= 0) {
            *scratch = (sk_scratch){path, lock};
            return true;
        }
        sk_fail_system(error, "cannot make a spill folder in %s", parent);
        free(path);
    }
    return false;
}

void sk_scratch_destroy(sk_scratch *scratch) {
    if (scratch->path == NULL)
        return;
    sk_folder_remove(scratch->path);
    close(scratch->lock);
    free(scratch->path);
}
