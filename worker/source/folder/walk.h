/* Lists the files under a worker's folders. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_WALK_H
#define SKEIN_WORKER_SOURCE_FOLDER_WALK_H

#include "worker/source/file/format.h"

typedef struct {
    const char *name;  /* the relative path */
    const char *table; /* NULL for a written file */
    const sk_file_format *format;
    struct stat status;
    const char *problem; /* NULL, or why this file or folder cannot be read */
} sk_found_file;
typedef SK_LIST(sk_found_file) sk_found_files;

/* In name order. Each folder is added to the inotify descriptor `watch`, unless that is -1. */
bool sk_walk(sk_arena *arena, const sk_folders *folders, int watch, sk_found_files *found,
             sk_error *error) SK_CHECKED;

#endif
