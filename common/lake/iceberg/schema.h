/* Iceberg's schemas and values. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_SCHEMA_H
#define SKEIN_COMMON_LAKE_ICEBERG_SCHEMA_H

#include "common/lake/model/field.h"
#include "common/lake/model/value.h"
#include "skein/buffer.h"

/* `mapping` is the table's name mapping, or NULL. */
bool sk_iceberg_schema_parse(sk_arena *arena, const json_t *schema, const json_t *mapping,
                             sk_lake_fields *columns, sk_error *error) SK_CHECKED;
/* Reads a bound, which may have been written when the column had a narrower type. It points into `bytes`. */
sk_lake_value sk_iceberg_value_decode(const sk_type *type, sk_bytes bytes);

/* Appends a value as a bound is stored. */
void sk_iceberg_value_encode(sk_buffer *out, const sk_type *type, sk_lake_value value);
/* A new schema for a table of these columns, each of the nearest type that holds all its values. */
json_t *sk_iceberg_schema_make(sk_type_children columns, sk_error *error);

#endif
