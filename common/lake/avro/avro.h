/*
 * Avro container files, in which Iceberg keeps its manifests. Debian's libavro cannot serve: it has no
 * Zstandard, and drops the field ids that Iceberg needs.
 */
#ifndef SKEIN_COMMON_LAKE_AVRO_AVRO_H
#define SKEIN_COMMON_LAKE_AVRO_AVRO_H

#include "skein/buffer.h"
#include "skein/error.h"

#include <jansson.h>

#define SK_AVRO_MAGIC "Obj\x01"

enum {
    SK_AVRO_SYNC_BYTES = 16
};

typedef enum {
    SK_AVRO_NULL,
    SK_AVRO_BOOLEAN,
    SK_AVRO_LONG, /* also int and enum */
    SK_AVRO_FLOAT,
    SK_AVRO_DOUBLE,
    SK_AVRO_BYTES, /* also string */
    SK_AVRO_FIXED,
    SK_AVRO_RECORD,
    SK_AVRO_ARRAY,
    SK_AVRO_MAP,
    SK_AVRO_UNION,
} sk_avro_kind;

typedef struct sk_avro_type sk_avro_type;

typedef struct {
    const char *name;
    int64_t id; /* Iceberg's field id, or -1 */
    const sk_avro_type *type;
} sk_avro_member;

struct sk_avro_type {
    sk_avro_kind kind;
    size_t size;                     /* of a fixed */
    SK_LIST(sk_avro_member) members; /* fields, branches, or the one type of an array's or a map's values */
    size_t weight;                   /* how many types it has, counting each use of a named one */
};

/* Recursive types are refused. */
const sk_avro_type *sk_avro_type_parse(sk_arena *arena, const json_t *schema, sk_error *error);

/* ---- Reading ---- */

typedef struct sk_avro_value {
    const sk_avro_type *type; /* never a union, but the branch that was taken */
    union {
        int64_t integer;
        double real;
        sk_bytes bytes;
        struct {
            struct sk_avro_value *items; /* a map's are a key, a value, a key and so on */
            size_t count;
        };
    };
} sk_avro_value;

/* Gets one record, and an arena that lasts as long as the record does: until it returns. */
typedef bool (*sk_avro_visitor)(void *context, sk_arena *scratch, const sk_avro_value *record,
                                sk_error *error);

bool sk_avro_read(sk_bytes file, sk_avro_visitor visit, void *context, sk_error *error) SK_CHECKED;
/* Quickly: whether the file ends where a block does. */
bool sk_avro_check_end(sk_bytes file, sk_error *error) SK_CHECKED;
/* A value from the file's header; with no data if it has none. */
sk_bytes sk_avro_property(sk_bytes file, const char *key);

/* These take NULL, and treat a null or a value of another type as missing. */
const sk_avro_value *sk_avro_field(const sk_avro_value *record, const char *name);
int64_t sk_avro_integer(const sk_avro_value *value, int64_t missing);
/* With no data if it is missing. */
sk_bytes sk_avro_bytes(const sk_avro_value *value);
/* NULL if it is missing or holds a zero byte. */
const char *sk_avro_text(sk_arena *arena, const sk_avro_value *value);
/* The number of an array's items. */
size_t sk_avro_count(const sk_avro_value *value);

/* ---- Writing. Records are encoded by their writer, value by value. ---- */

void sk_avro_add_long(sk_buffer *out, int64_t value);
void sk_avro_add_bytes(sk_buffer *out, sk_bytes bytes);
void sk_avro_add_text(sk_buffer *out, const char *text);
/* Stores a new file with `count` encoded records. `properties` are for its header, with avro.schema. */
bool sk_avro_write(const char *url, json_t *properties, const sk_buffer *records, size_t count, size_t *size,
                   sk_error *error) SK_CHECKED;

#endif
