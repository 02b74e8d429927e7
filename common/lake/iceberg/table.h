/* An Iceberg table's metadata, and one of its snapshots. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_TABLE_H
#define SKEIN_COMMON_LAKE_ICEBERG_TABLE_H

#include "common/lake/iceberg/transform.h"
#include "common/lake/model/snapshot.h"

enum {
    SK_FIRST_PARTITION_FIELD_ID = 1000
};

typedef struct {
    int64_t id;
    int64_t source_id;
    sk_transform transform;
    const sk_lake_field *source; /* in the newest schema that has it; or NULL */
} sk_partition_field;

typedef struct {
    int64_t id;
    SK_LIST(sk_partition_field) fields;
    json_t *json;     /* its fields */
    bool partitioned; /* it has a field that is not void */
} sk_partition_spec;

typedef struct {
    json_t *metadata;
    const json_t *snapshot; /* NULL if the table has none yet */
    json_t *schema;
    const char *origin; /* the location that the metadata gives */
    json_t *mapping;
    SK_LIST(sk_lake_fields) schemas; /* the snapshot's own, and then those parsed so far, newest first */
    size_t unparsed_schemas;
    SK_LIST(sk_partition_spec) specs;
} sk_iceberg_table;

/* Makes an sk_iceberg_table the snapshot's state, and sets its columns. Takes a reference to the metadata. */
bool sk_iceberg_table_open(sk_lake_snapshot *snapshot, json_t *metadata, sk_lake_at at,
                           sk_error *error) SK_CHECKED;
const sk_partition_spec *sk_iceberg_spec(const sk_iceberg_table *table, int64_t id, sk_error *error);
/* The columns of the newest schema that has a field, starting with the snapshot's own; none if no schema has.
 */
sk_lake_fields sk_iceberg_schema_with(sk_lake_snapshot *snapshot, int64_t field_id);

#endif
