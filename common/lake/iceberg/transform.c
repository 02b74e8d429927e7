#include "common/lake/iceberg/transform.h"

#include "common/lake/iceberg/schema.h"
#include "skein/lake.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const names[] = {"unknown", "void",  "identity", "bucket", "truncate",
                                    "year",    "month", "day",      "hour"};

sk_transform sk_transform_parse(const char *text) {
    size_t length = strcspn(text, "[");
    for (unsigned kind = SK_TRANSFORM_VOID; kind < SK_COUNT(names); kind++) {
        bool sized = kind == SK_TRANSFORM_BUCKET || kind == SK_TRANSFORM_TRUNCATE;
        if (strncmp(text, names[kind], length) != 0 || names[kind][length] || sized != (text[length] == '['))
            continue;
        char *end = NULL;
        int64_t width = sized ? strtoll(text + length + 1, &end, 10) : 1;
        if (width > 0 && width <= INT32_MAX && (!sized || strcmp(end, "]") == 0))
            return (sk_transform){kind, width};
    }
    return (sk_transform){SK_TRANSFORM_UNKNOWN};
}

const char *sk_transform_name(sk_transform transform) {
    return names[transform.kind];
}

const sk_type *sk_transform_type(sk_transform transform, const sk_type *source) {
    bool keeps = transform.kind == SK_TRANSFORM_IDENTITY || transform.kind == SK_TRANSFORM_TRUNCATE;
    return keeps ? source : sk_type_plain(SK_KIND_INTEGER);
}

static sk_lake_value find_bucket(int64_t buckets, const sk_type *type, sk_lake_value value) {
    if (value.kind == SK_LAKE_BYTES)
        return sk_lake_integer(sk_iceberg_bucket(value.bytes, (uint32_t)buckets));
    if (value.kind != SK_LAKE_INTEGER || type->kind == SK_KIND_BOOLEAN)
        return (sk_lake_value){0};
    /* All but decimals are hashed as eight bytes, and nanoseconds as microseconds. */
    value.integer = sk_divide_down(value.integer, type->kind == SK_KIND_TIMESTAMP_NS ? 1000 : 1);
    sk_buffer bytes = {0};
    sk_iceberg_value_encode(&bytes, type->kind == SK_KIND_DECIMAL ? type : sk_type_plain(SK_KIND_BIGINT),
                            value);
    uint32_t bucket =
        sk_iceberg_bucket((sk_bytes){(const uint8_t *)bytes.data, bytes.size}, (uint32_t)buckets);
    sk_buffer_free(&bytes);
    return sk_lake_integer(bucket);
}

/* ---- Transforms that keep order ---- */

static sk_lake_value truncate_value(int64_t width, const sk_type *type, sk_lake_value value) {
    if (value.kind == SK_LAKE_INTEGER)
        return sk_lake_integer(sk_divide_down(value.integer, width) * width);
    if (value.kind != SK_LAKE_BYTES)
        return (sk_lake_value){0};
    size_t size = 0;
    for (; size < value.bytes.size; size++) {
        bool continues_character = type->kind == SK_KIND_VARCHAR && (value.bytes.data[size] & 0xc0) == 0x80;
        if (!continues_character && width-- == 0)
            break;
    }
    return sk_lake_bytes(value.bytes.data, size);
}

static sk_lake_value count_periods(sk_transform transform, const sk_type *type, sk_lake_value value) {
    int64_t per_second = sk_lake_ticks_per_second(type);
    if (value.kind != SK_LAKE_INTEGER || (per_second == 0 && type->kind != SK_KIND_DATE))
        return (sk_lake_value){0};
    time_t seconds = (time_t)(per_second ? sk_divide_down(value.integer, per_second) : value.integer * 86400);
    if (transform.kind == SK_TRANSFORM_DAY || transform.kind == SK_TRANSFORM_HOUR)
        return sk_lake_integer(sk_divide_down(seconds, transform.kind == SK_TRANSFORM_DAY ? 86400 : 3600));
    struct tm parts;
    if (!gmtime_r(&seconds, &parts))
        return (sk_lake_value){0};
    int64_t years = parts.tm_year - 70;
    return sk_lake_integer(transform.kind == SK_TRANSFORM_YEAR ? years : years * 12 + parts.tm_mon);
}

sk_lake_value sk_transform_apply(sk_transform transform, const sk_type *source, sk_lake_value value) {
    switch (transform.kind) {
    case SK_TRANSFORM_UNKNOWN:
    case SK_TRANSFORM_VOID:
        return (sk_lake_value){0};
    case SK_TRANSFORM_IDENTITY:
        return value;
    case SK_TRANSFORM_BUCKET:
        return find_bucket(transform.width, source, value);
    case SK_TRANSFORM_TRUNCATE:
        return truncate_value(transform.width, source, value);
    default:
        return count_periods(transform, source, value);
    }
}

bool sk_transform_may_pass(sk_transform transform, const sk_lake_range *range, const sk_lake_test *test) {
    if (transform.kind == SK_TRANSFORM_UNKNOWN || transform.kind == SK_TRANSFORM_VOID)
        return true;
    if (transform.kind == SK_TRANSFORM_IDENTITY || test->value.kind == SK_LAKE_UNKNOWN)
        return sk_lake_range_may_pass(range, test);

    /* `t < '2024-01-02'` is `t <= '2024-01-01 23:59:59.999999'`, which leaves out the second day. */
    sk_lake_test projected = *test;
    if (!test->equal && test->value.kind == SK_LAKE_INTEGER)
        projected.value.integer += test->above - test->below;
    projected.equal = true;
    projected.value = sk_transform_apply(transform, test->field->type, projected.value);
    if (transform.kind == SK_TRANSFORM_BUCKET && (test->below || test->above))
        projected.value = (sk_lake_value){0};

    /* Before its release 0.11, Iceberg's own library put times before 1970 in the next period. */
    sk_lake_range widened = *range;
    if (transform.kind >= SK_TRANSFORM_YEAR && range->lower.kind == SK_LAKE_INTEGER &&
        range->lower.integer <= 0)
        widened.lower.integer--;
    return sk_lake_range_may_pass(&widened, &projected);
}
