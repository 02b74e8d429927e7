/* What has an OID: schemas, relations, types, their input and output functions, and the session's role. */
#ifndef SKEIN_SYSTEM_OBJECTS_H
#define SKEIN_SYSTEM_OBJECTS_H

#include "coordinator/catalog/model/state.h"
#include "coordinator/system/state.h"

enum {
    SK_OID_PG_CATALOG = 11,
    SK_OID_PUBLIC = 2200,
    SK_OID_INFORMATION_SCHEMA = 13000,
};

typedef struct {
    uint32_t oid;
    const char *name;
    uint32_t schema; /* of a function */
} sk_named_object;
typedef SK_LIST(sk_named_object) sk_named_objects;

typedef struct {
    uint32_t oid;
    const char *schema;
    const char *name;
    char kind;             /* pg_class.relkind */
    const sk_table *table; /* NULL unless it is one, and likewise the view */
    const sk_view *view;
    const sk_catalog_object *object; /* of a view or an index */
} sk_system_relation;

typedef struct sk_system_objects {
    sk_named_objects schemas;
    sk_texts path; /* where a relation is looked for */
    sk_named_objects functions;
    SK_LIST(sk_system_relation) relations; /* by OID */
    const sk_system_relation **by_name;
} sk_system_objects;

/* Lists them when first asked, in the state's arena. */
const sk_system_objects *sk_system_objects_of(sk_system_state *state);

/* Each gives NULL, or 0, if there is none. Without a schema, a relation is looked for as a query would. */
const sk_system_relation *sk_relation_with_oid(sk_system_state *state, uint32_t oid);
const sk_system_relation *sk_relation_named(sk_system_state *state, const char *schema, const char *name);
const char *sk_object_name(sk_named_objects objects, uint32_t oid);
uint32_t sk_object_oid(sk_named_objects objects, const char *name);

/* What follows AS in the view's definition. */
const char *sk_view_definition(sk_system_state *state, sk_arena *arena, const sk_view *view);

#endif
