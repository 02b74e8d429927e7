/* Where written files arrive, and how they get their names. All of these block. */
#ifndef SKEIN_WORKER_WRITE_FOLDERS_H
#define SKEIN_WORKER_WRITE_FOLDERS_H

#include "worker/source/site/site.h"

/* A worker's folder for unfinished files, under the root that `name` begins with. NULL if it has no such
 * root. */
const char *sk_incoming_folder(sk_arena *arena, const sk_source_site *site, const char *name);
/* The path of a written file. Fails for any other name, and if the worker has no such root. */
const char *sk_written_path(sk_arena *arena, const sk_source_site *site, const char *name, sk_error *error);
/* Moves a whole file to a written file's path, and gives its stamp. */
const char *sk_written_move_in(sk_arena *arena, const char *from, const char *path, uint64_t *size,
                               sk_error *error);
/* Flushes each folder above a written file that may be new. */
bool sk_written_sync_folders(sk_arena *arena, const char *path, sk_error *error) SK_CHECKED;

#endif
