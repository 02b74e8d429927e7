/* A layout file is refused with a message, or gives a cluster in which every split has real workers. */
#include "skein/planner.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sk_arena *arena = sk_arena_create();
    sk_error error = {0};
    const sk_cluster *cluster = sk_layout_parse(arena, (const char *)data, size, &error);
    bool sound = cluster != NULL || error.message[0] != '\0';
    if (cluster != NULL)
        SK_EACH (table, cluster->tables)
            SK_EACH (split, table->splits) {
                sound &= split->workers.count > 0;
                SK_EACH (worker, split->workers)
                    sound &= *worker < cluster->workers.count;
            }
    if (!sound)
        abort();
    sk_arena_destroy(arena);
    return 0;
}
