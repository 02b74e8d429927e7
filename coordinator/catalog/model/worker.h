/* A member of the cluster, connected or not. It stays one, with its files, until it is forgotten. */
#ifndef SKEIN_CATALOG_MODEL_WORKER_H
#define SKEIN_CATALOG_MODEL_WORKER_H

#include "coordinator/catalog/model/map.h"

#include <jansson.h>

/* A folder in a worker's data folder that is on a file system of its own. The data folder itself is "". */
typedef struct {
    const char *path;
    const char *file_system;
} sk_mount;
typedef SK_LIST(sk_mount) sk_mounts;

/* From an object of file systems by path, into which the list points. */
sk_mounts sk_mounts_parse(sk_arena *arena, json_t *object);
json_t *sk_mounts_print(sk_mounts mounts);

typedef struct {
    sk_item item; /* the key is its name */
    uint32_t id;  /* what files call it */
    const char *address;
    const char *folder; /* NULL, or the path of its data folder, for messages */
    const char *volume; /* NULL, or a text that is equal for workers that were given the very same folder */
    sk_mounts mounts;   /* as they were when it last had all of its files */
    bool draining;
    bool lacks_files; /* some that it should hold are missing */
    bool
        displaced; /* and it has another folder than then, so what it wrote there would vanish on a remount */
    bool awaited;  /* other workers say that it was a member, and what it holds is not known */

    /* Not stored. The connection on which it has listed its files; and on which they can all be queried. */
    uint64_t listed_on;
    uint64_t ready_on;
    bool has_databases;
} sk_worker_record;

/* A record for the caller to change and put: a shallow copy of the one of that name, or a blank with a new
 * id. */
sk_worker_record sk_workers_draft(sk_map workers, const char *name);
/* Makes a deep copy. */
void sk_workers_put(sk_map *workers, const sk_worker_record *draft);

const sk_worker_record *sk_workers_find(sk_map workers, uint32_t id);
/* For messages; also for SK_ANY_WORKER. */
const char *sk_workers_name(sk_map workers, uint32_t id);

#endif
