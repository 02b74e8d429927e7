/* Iceberg's partition transforms, which tell from a partition's value what its rows can hold. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_TRANSFORM_H
#define SKEIN_COMMON_LAKE_ICEBERG_TRANSFORM_H

#include "common/lake/model/filter.h"

typedef struct {
    enum {
        SK_TRANSFORM_UNKNOWN, /* it says nothing of the rows, and the specification lets a reader pass it over
                               */
        SK_TRANSFORM_VOID,
        SK_TRANSFORM_IDENTITY,
        SK_TRANSFORM_BUCKET,
        SK_TRANSFORM_TRUNCATE,
        SK_TRANSFORM_YEAR,
        SK_TRANSFORM_MONTH,
        SK_TRANSFORM_DAY,
        SK_TRANSFORM_HOUR,
    } kind;
    int64_t width; /* the number of buckets, or what is truncated to */
} sk_transform;

sk_transform sk_transform_parse(const char *text);
/* Without its width. */
const char *sk_transform_name(sk_transform transform);
const sk_type *sk_transform_type(sk_transform transform, const sk_type *source);
/* Unknown if the transform does not apply to the type. */
sk_lake_value sk_transform_apply(sk_transform transform, const sk_type *source, sk_lake_value value);
/* Whether partitions whose values are in `range` can hold a row whose source column passes the test. */
bool sk_transform_may_pass(sk_transform transform, const sk_lake_range *range, const sk_lake_test *test);

#endif
