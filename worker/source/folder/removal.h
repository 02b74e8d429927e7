/* Removes written files. They live in a folder of Skein's own, and only that folder is ever changed. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_REMOVAL_H
#define SKEIN_WORKER_SOURCE_FOLDER_REMOVAL_H

#include "worker/source/file/format.h"

/* Removes the file, and its write's folder if that leaves it empty. Any other name than a written file's is
 * refused. */
void sk_written_remove(const sk_folders *folders, const char *name);

#endif
