/*
 * A SQL type as a value. Types are interned: each exists once, never changes and is never freed, so two are
 * equal exactly if their pointers are. Every function here is safe on any thread.
 */
#ifndef SKEIN_TYPE_H
#define SKEIN_TYPE_H

#include "skein/error.h"

typedef enum {
    SK_KIND_UNKNOWN, /* no value has shown what the type is; DuckDB prints it as "NULL" */
    SK_KIND_BOOLEAN,
    SK_KIND_TINYINT,
    SK_KIND_UTINYINT,
    SK_KIND_SMALLINT,
    SK_KIND_USMALLINT,
    SK_KIND_INTEGER,
    SK_KIND_UINTEGER,
    SK_KIND_BIGINT,
    SK_KIND_UBIGINT,
    SK_KIND_HUGEINT,
    SK_KIND_UHUGEINT,
    SK_KIND_BIGNUM,
    SK_KIND_FLOAT,
    SK_KIND_DOUBLE,
    SK_KIND_VARCHAR,
    SK_KIND_JSON,
    SK_KIND_BLOB,
    SK_KIND_BIT,
    SK_KIND_UUID,
    SK_KIND_DATE,
    SK_KIND_TIME,
    SK_KIND_TIME_NS,
    SK_KIND_TIME_TZ,
    SK_KIND_TIMESTAMP_S,
    SK_KIND_TIMESTAMP_MS,
    SK_KIND_TIMESTAMP,
    SK_KIND_TIMESTAMP_NS,
    SK_KIND_TIMESTAMP_TZ,
    SK_KIND_INTERVAL,
    SK_KIND_VARIANT,
    SK_KIND_GEOMETRY,
    /* The kinds from here on need parameters or children. */
    SK_KIND_DECIMAL,
    SK_KIND_ENUM,
    SK_KIND_LIST,
    SK_KIND_ARRAY,
    SK_KIND_MAP,
    SK_KIND_STRUCT,
    SK_KIND_UNION,
} sk_type_kind;

enum {
    SK_DECIMAL_DIGITS = 38,
    SK_TYPE_DEPTH_LIMIT = 200, /* of a type that is parsed */
};

typedef struct sk_type sk_type;

typedef struct {
    const char *name; /* of a field or member; NULL in a list or map, and in a struct such as (1, 2) */
    const sk_type *type;
} sk_type_child;
typedef SK_LIST(sk_type_child) sk_type_children;

struct sk_type {
    sk_type_kind kind;
    uint8_t precision; /* DECIMAL */
    uint8_t scale;
    uint32_t length;           /* ARRAY */
    sk_type_children children; /* an element; a key and a value; fields; or members */
    sk_texts labels;           /* an ENUM's, or the coordinate system of a GEOMETRY that has one */

    /* Derived from the above. */
    const char *sql; /* as DuckDB reads it, with every field name quoted */
    uint64_t kinds;  /* a bit for its own kind and for each kind inside it */
};

/* A kind that comes before SK_KIND_DECIMAL. */
const sk_type *sk_type_plain(sk_type_kind kind);
/* NULL if DuckDB has no such decimal. */
const sk_type *sk_type_decimal(unsigned precision, unsigned scale);
const sk_type *sk_type_list(const sk_type *element);
const sk_type *sk_type_map(const sk_type *key, const sk_type *value);
const sk_type *sk_type_struct(sk_type_children fields);
/* The type with the model's kind, parameters, children and labels, which are copied. */
const sk_type *sk_type_intern(const sk_type *model);

/* Reads a type as DuckDB prints it, or with its usual other names (INT, TEXT, TIMESTAMPTZ), in any case. */
const sk_type *sk_type_parse(const char *sql, sk_error *error);

/* TINYINT to UHUGEINT. */
bool sk_kind_is_integer(sk_type_kind kind);
/* An integer, DECIMAL, FLOAT or DOUBLE. */
bool sk_kind_is_number(sk_type_kind kind);
/* LIST, ARRAY, MAP, STRUCT or UNION. */
bool sk_kind_is_nested(sk_type_kind kind);

/* Whether the type is of that kind, or holds it at any depth. */
bool sk_type_contains(const sk_type *type, sk_type_kind kind);
/* Whether some struct in it has no names for its fields, as (1, 2) has none. SQL cannot spell such a type. */
bool sk_type_has_unnamed_struct(const sk_type *type);
/* A struct's field, ignoring ASCII case as DuckDB does; or NULL. */
const sk_type_child *sk_type_field(const sk_type *type, const char *name);
/* The type with `replacement` wherever it had that kind, at any depth. */
const sk_type *sk_type_replace(const sk_type *type, sk_type_kind kind, const sk_type *replacement);
/* A type that a column can have: what is still UNKNOWN becomes VARCHAR, and STRUCT() becomes JSON. */
const sk_type *sk_type_complete(const sk_type *type);

/*
 * The type that holds the values of both, or NULL if they conflict. UNKNOWN gives way to anything, at any
 * depth. Struct fields match by name, and the result has those of `a` and then the rest of `b`'s.
 */
const sk_type *sk_type_merge(const sk_type *a, const sk_type *b);
/*
 * The same for types that were inferred from JSON, which never conflict: at the depth where they would, two
 * kinds of string give VARCHAR and anything else gives JSON. Objects that are all empty are STRUCT().
 */
const sk_type *sk_type_merge_json(const sk_type *a, const sk_type *b);

#endif
