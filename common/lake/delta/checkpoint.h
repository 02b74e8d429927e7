/* A Parquet checkpoint, read as the lines of JSON that a commit would have. */
#ifndef SKEIN_COMMON_LAKE_DELTA_CHECKPOINT_H
#define SKEIN_COMMON_LAKE_DELTA_CHECKPOINT_H

#include "skein/error.h"

typedef bool (*sk_delta_line_reader)(void *context, sk_bytes line, sk_error *error);

/* Leaves out the files that the checkpoint lists as removed. */
bool sk_delta_each_checkpoint_row(sk_bytes content, sk_delta_line_reader read, void *context,
                                  sk_error *error);

#endif
