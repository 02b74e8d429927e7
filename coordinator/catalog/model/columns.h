/* The columns of a table version, and where each shape of its files has them. */
#ifndef SKEIN_CATALOG_MODEL_COLUMNS_H
#define SKEIN_CATALOG_MODEL_COLUMNS_H

#include "coordinator/catalog/model/version.h"
#include "coordinator/catalog/model/worker.h"
#include "coordinator/catalog/schema/schema.h"

typedef struct sk_table_columns {
    sk_item item; /* it has no key */
    sk_schema schema;
    sk_columns spelled;         /* the same, as the planner takes them */
    const char *const *notices; /* NULL, or one for each column */

    sk_texts shape_keys; /* in order, for schema.mappings through `mapping_of` */
    const uint32_t *mapping_of;
    const sk_table_definition *definition;
    uint64_t signature; /* of the shapes that it was settled from */
    sk_arena *arena;
    uint32_t buckets; /* these two as in sk_table */
    sk_numbers bucket_columns;
} sk_table_columns;

/* Sets version->columns. It is kept as it is unless the definition or the shapes have changed. */
void sk_version_settle_columns(sk_table_version *version, sk_map workers);
const sk_shape_mapping *sk_columns_mapping(const sk_table_columns *columns, const sk_shared_shape *shape);

/* Such as: "t/a.csv" on w0 */
const char *sk_copy_mention(sk_arena *arena, const sk_file *file, const sk_copy *copy, sk_map workers);

#endif
