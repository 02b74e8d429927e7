/* A batch of the rows of a COPY FROM STDIN, as a table of the workspace. worker/source/copy/ reads it. */
#ifndef SKEIN_COORDINATOR_WRITE_COPY_BATCH_H
#define SKEIN_COORDINATOR_WRITE_COPY_BATCH_H

#include "coordinator/write/design.h"

#define SK_WORK_INPUT "input"

typedef struct {
    const sk_design *table;
    bool csv;
    char delimiter;
    char quote;
    char escape;
    const char *null;
    sk_numbers columns; /* the positions of those that the rows have */
    sk_numbers force_null;
    sk_numbers force_not_null;
} sk_copy_layout;

typedef struct {
    sk_bytes text; /* whole rows, each with its line end */
    uint64_t first_line;
    uint64_t rows;
} sk_copy_rows;

/* A new reference to `parent` with a copy of the rows as SK_WORK_INPUT. `turn` picks among the usable
 * workers. */
const sk_cluster *sk_copy_batch_snapshot(const sk_cluster *parent, const sk_copy_layout *layout,
                                         sk_copy_rows rows, size_t turn);

#endif
