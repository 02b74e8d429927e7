#include "skein/table.h"

#include <strings.h>

const sk_table *sk_cluster_table(const sk_cluster *cluster, const char *name) {
    SK_EACH (table, cluster->tables)
        if (strcasecmp(table->name, name) == 0)
            return table;
    return NULL;
}
