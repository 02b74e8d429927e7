/* The files of written tables. They live in a folder of Skein's own, and only that folder is ever changed. */
#ifndef SKEIN_WORKER_WRITE_WRITE_H
#define SKEIN_WORKER_WRITE_WRITE_H

#include "worker/source/file/format.h"

/* Whether a name is ROOT/OWNER/WRITE/FILE, just as Skein makes them. */
bool sk_is_written_name(const char *name);
/* Removes a written file, and the folders above it that this leaves empty. Any other name is refused. */
void sk_written_remove(const sk_folders *folders, const char *name);

#endif
