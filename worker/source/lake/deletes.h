/* Which rows of a scan's data files are deleted. */
#ifndef SKEIN_WORKER_SOURCE_LAKE_DELETES_H
#define SKEIN_WORKER_SOURCE_LAKE_DELETES_H

#include "worker/source/lake/file.h"

/* Sets `deleted` of the files that have a deletion vector or position deletes. */
bool sk_lake_read_positions(const sk_lake_reader *reader, sk_lake_pieces files, sk_error *error) SK_CHECKED;
/* The equality delete files that apply to at least one of the files. They are not opened yet. */
sk_lake_pieces sk_lake_equality_deletes(const sk_lake_reader *reader, sk_lake_pieces files);

#endif
