/* The Avro schemas of the manifests and manifest lists that Skein writes. Each is a new reference. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_LAYOUTS_H
#define SKEIN_COMMON_LAKE_ICEBERG_LAYOUTS_H

#include "common/lake/iceberg/table.h"
#include "skein/buffer.h"

json_t *sk_manifest_layout(const sk_partition_spec *spec);
json_t *sk_manifest_list_layout(void);
/* Appends a value of a partition field, as sk_manifest_layout has it. */
void sk_add_partition_value(sk_buffer *out, const sk_type *type, sk_lake_value value);

#endif
