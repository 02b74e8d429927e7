/* Columns from key=value folders. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_PARTITION_H
#define SKEIN_WORKER_SOURCE_FOLDER_PARTITION_H

#include "worker/source/file/format.h"

/* Adds a column for each key=value folder in the part's name. */
void sk_part_add_folder_columns(sk_arena *arena, const json_t *options, json_t *part);

#endif
