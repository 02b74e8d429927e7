/* The schema of an Iceberg or a Delta table: columns and nested fields that keep their ids when renamed. */
#ifndef SKEIN_COMMON_LAKE_MODEL_FIELD_H
#define SKEIN_COMMON_LAKE_MODEL_FIELD_H

#include "skein/report.h"
#include "skein/type.h"

enum {
    SK_LAKE_NESTING_LIMIT = 64
};

typedef struct sk_lake_field sk_lake_field;
typedef SK_LIST(sk_lake_field) sk_lake_fields;

/* The members are explained in skein/lake.h. */
struct sk_lake_field {
    int64_t id;
    const char *name;
    const sk_type *type;
    sk_texts names;
    sk_lake_fields children;
    const char *default_text; /* any text, for a struct that has a default */
    bool partition;
    bool required;
    bool fixed_length; /* Iceberg: its BLOBs all have one length */
    bool widened;      /* Delta: older files have statistics of a narrower type */
};

typedef struct {
    const char *name;
    sk_type_kind kind;
} sk_lake_type_name;

/* The primitive type that a format calls `name`: one of `names`, which ends with NULL, or decimal(P, S). */
const sk_type *sk_lake_primitive(const sk_lake_type_name *names, const char *name);
/* Sets the type of a struct, a list or a map from its children. */
bool sk_lake_field_nest(sk_arena *arena, sk_lake_field *field, sk_type_kind kind, sk_error *error) SK_CHECKED;
/* The column, or the field of a struct in one, that has an id; or NULL. */
const sk_lake_field *sk_lake_field_find(sk_lake_fields fields, int64_t id);

/* A field as a worker is told of it. A new reference. */
json_t *sk_lake_field_json(const sk_lake_field *field);
/* The same for what sk_lake_field_find finds, inside its parent structs; or NULL. */
json_t *sk_lake_key_json(sk_arena *arena, sk_lake_fields fields, int64_t id);

#endif
