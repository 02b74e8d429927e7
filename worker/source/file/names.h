/* What a path under a data folder, or a key under a prefix of an object store, means. Only its name counts.
 */
#ifndef SKEIN_WORKER_SOURCE_FILE_NAMES_H
#define SKEIN_WORKER_SOURCE_FILE_NAMES_H

#include "skein/arena.h"

typedef enum {
    SK_ROLE_IGNORED, /* with all that is below it */
    SK_ROLE_FOLDER,  /* to be listed */
    SK_ROLE_DATA,    /* to be described in its `format` */
    SK_ROLE_LAKE,    /* it shows that the table has a log, so its files must not be read as plain ones */
} sk_role;

typedef struct {
    sk_role role;
    const char *table;   /* unless it is ignored */
    const char *format;  /* DATA: for sk_file_format_named. LAKE: "Delta", "Iceberg" or "Hudi" */
    const char *problem; /* LAKE: what to report, unless the table is read through its log */
} sk_path_meaning;

/* The path is relative, as sales/year=2024/a.csv is. Skein's own folder is ignored like any other. */
sk_path_meaning sk_classify_path(sk_arena *arena, const char *path, bool is_folder);

#endif
