/* What a path under a data folder, or a key under a prefix of an object store, means. Only its name counts.
 */
#ifndef SKEIN_PATHS_H
#define SKEIN_PATHS_H

#include "skein/arena.h"

#include <jansson.h>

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

/* The file beside the tables that settles, table by table, what their files leave open. */
#define SK_OPTIONS_FILE "_options.json"

/* From that file's content: a new object by table name, or a new string that says what is wrong with it. */
json_t *sk_table_options_parse(sk_bytes text);
/* One table's entry, or that string, or NULL. `options` may be NULL. */
const json_t *sk_table_options_find(json_t *options, const char *table);

#endif
