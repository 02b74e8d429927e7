#include "coordinator/system/objects.h"

#include "coordinator/catalog/snapshot.h"
#include "coordinator/system/relations.h"
#include "coordinator/write/edit.h"
#include "skein/lexer.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

enum {
    FIRST_FUNCTION_OID = 10000,
    FIRST_USER_OID = 16384,
};

/* An OID is a hash of the name, so it is the same in every query and after a restart, whatever else comes and
 * goes. */
static uint32_t hashed_oid(const char *name) {
    return FIRST_USER_OID + XXH32(name, strlen(name), 0) % (INT32_MAX - FIRST_USER_OID);
}

const char *sk_object_name(sk_named_objects objects, uint32_t oid) {
    SK_EACH (object, objects)
        if (object->oid == oid)
            return object->name;
    return NULL;
}

uint32_t sk_object_oid(sk_named_objects objects, const char *name) {
    SK_EACH (object, objects)
        if (strcasecmp(object->name, name) == 0)
            return object->oid;
    return 0;
}

static void add_schema(sk_arena *arena, sk_system_objects *objects, const char *name) {
    uint32_t oid = hashed_oid(name);
    while (sk_object_name(objects->schemas, oid) != NULL)
        oid++;
    if (sk_object_oid(objects->schemas, name) == 0)
        SK_PUSH(arena, objects->schemas, (sk_named_object){oid, name});
}

static void add_relation(sk_arena *arena, sk_system_objects *objects, sk_system_relation relation) {
    relation.schema = sk_is_public_schema(relation.schema) ? "public" : relation.schema;
    add_schema(arena, objects, relation.schema);
    if (relation.oid == 0)
        relation.oid = hashed_oid(strcmp(relation.schema, "public") == 0
                                      ? relation.name
                                      : sk_arena_format(arena, "%s.%s", relation.schema, relation.name));
    SK_PUSH(arena, objects->relations, relation);
}

static int compare_names(const void *first, const void *second) {
    const sk_system_relation *a = *(const sk_system_relation *const *)first;
    const sk_system_relation *b = *(const sk_system_relation *const *)second;
    int order = strcasecmp(a->name, b->name);
    return order != 0 ? order : strcasecmp(a->schema, b->schema);
}

static int compare_oids(const void *first, const void *second) {
    const sk_system_relation *a = first;
    const sk_system_relation *b = second;
    return (a->oid > b->oid) - (a->oid < b->oid);
}

static int compare_oids_then_names(const void *first, const void *second) {
    int order = compare_oids(first, second);
    return order != 0 ? order : compare_names(&first, &second);
}

/* Of two relations whose OIDs collide, the later moves on. */
static void sort_relations(sk_arena *arena, sk_system_objects *objects) {
    sk_system_relation *relations = objects->relations.items;
    size_t count = objects->relations.count;
    qsort(relations, count, sizeof *relations, compare_oids_then_names);
    objects->by_name = SK_NEW_ARRAY(arena, const sk_system_relation *, count);
    for (size_t i = 0; i < count; i++) {
        relations[i].oid = i == 0 ? relations[i].oid : SK_MAX(relations[i].oid, relations[i - 1].oid + 1);
        objects->by_name[i] = &relations[i];
    }
    qsort(objects->by_name, count, sizeof(const sk_system_relation *), compare_names);
}

static void add_functions(sk_arena *arena, sk_named_objects *functions, const char *prefix) {
    static const char *const ROLES[] = {"in", "out", "recv", "send"};
    for (size_t i = 0; i < SK_COUNT(ROLES); i++)
        SK_PUSH(arena, *functions,
                (sk_named_object){FIRST_FUNCTION_OID + (uint32_t)functions->count,
                                  sk_arena_format(arena, "%s%s", prefix, ROLES[i]), SK_OID_PG_CATALOG});
}

static void list_built_in(sk_arena *arena, sk_system_objects *objects) {
    SK_PUSH(arena, objects->schemas, (sk_named_object){SK_OID_PG_CATALOG, "pg_catalog"});
    SK_PUSH(arena, objects->schemas, (sk_named_object){SK_OID_PUBLIC, "public"});
    SK_PUSH(arena, objects->schemas, (sk_named_object){SK_OID_INFORMATION_SCHEMA, "information_schema"});
    add_functions(arena, &objects->functions, "array_");
    const sk_wire_type *type;
    for (size_t i = 0; (type = sk_wire_type_at(i)) != NULL; i++)
        add_functions(arena, &objects->functions, type->functions);
    const sk_catalog_relation *own;
    const char *schema;
    for (uint32_t i = 0; (own = sk_catalog_relation_at(i, &schema)) != NULL; i++)
        add_relation(arena, objects,
                     (sk_system_relation){own->oid != 0 ? own->oid : SK_FIRST_VIEW_OID + i, schema, own->name,
                                          own->oid != 0 ? 'r' : 'v'});
}

static bool may_see(const sk_system_state *state, const char *schema) {
    return !sk_is_temporary_schema(schema) || sk_same_schema(schema, state->scope.temporary);
}

static void add_object(sk_system_state *state, const sk_catalog_object *object) {
    sk_arena *arena = state->arena;
    sk_system_objects *objects = state->objects;
    const char *schema = sk_is_public_schema(object->schema) ? "public" : object->schema;
    const sk_view *view = sk_find_view(state->cluster->views, schema, object->name);
    if (strcmp(object->kind, SK_OBJECT_SCHEMA) == 0) {
        add_schema(arena, objects, object->name);
    } else if (strcmp(object->kind, SK_OBJECT_VIEW) == 0 && view != NULL) {
        add_relation(arena, objects, (sk_system_relation){0, schema, object->name, 'v', NULL, view, object});
    } else if (strcmp(object->kind, SK_OBJECT_INDEX) == 0 && object->sql != NULL) {
        add_relation(arena, objects, (sk_system_relation){0, schema, object->name, 'i', .object = object});
    } else if (strcmp(object->kind, SK_OBJECT_MACRO) == 0) {
        add_schema(arena, objects, schema);
        SK_PUSH(arena, objects->functions,
                (sk_named_object){hashed_oid(object->item.key), object->name,
                                  sk_object_oid(objects->schemas, schema)});
    }
}

const sk_system_objects *sk_system_objects_of(sk_system_state *state) {
    if (state->objects != NULL)
        return state->objects;
    sk_arena *arena = state->arena;
    sk_system_objects *objects = state->objects = SK_NEW(arena, sk_system_objects);
    objects->path = sk_scope_schemas(arena, &state->scope, NULL);
    list_built_in(arena, objects);
    SK_EACH (table, state->cluster->tables)
        if (may_see(state, table->schema))
            add_relation(arena, objects,
                         (sk_system_relation){0, table->schema, table->name, 'r', .table = table});
    SK_MAP_EACH(sk_catalog_object, object, sk_snapshot_state(state->cluster)->objects)
    if (may_see(state, object->schema))
        add_object(state, object);
    sort_relations(arena, objects);
    return objects;
}

const sk_system_relation *sk_relation_with_oid(sk_system_state *state, uint32_t oid) {
    const sk_system_objects *objects = sk_system_objects_of(state);
    return bsearch(&(sk_system_relation){oid}, objects->relations.items, objects->relations.count,
                   sizeof(sk_system_relation), compare_oids);
}

const sk_system_relation *sk_relation_named(sk_system_state *state, const char *schema, const char *name) {
    const sk_system_objects *objects = sk_system_objects_of(state);
    if (schema == NULL) {
        const sk_system_relation *first = sk_relation_named(state, "pg_catalog", name);
        for (size_t i = 0; first == NULL && i < objects->path.count; i++)
            first = sk_relation_named(state, objects->path.items[i], name);
        return first;
    }
    schema = sk_is_public_schema(schema)                    ? "public"
             : strcasecmp(schema, SK_SCHEMA_TEMPORARY) == 0 ? state->scope.temporary
                                                            : schema;
    const sk_system_relation *wanted = &(sk_system_relation){0, schema, name};
    const sk_system_relation *const *found = bsearch(&wanted, objects->by_name, objects->relations.count,
                                                     sizeof(const sk_system_relation *), compare_names);
    return found != NULL ? *found : NULL;
}

const char *sk_view_definition(sk_system_state *state, sk_arena *arena, const sk_view *view) {
    sk_tokens tokens = sk_tokenize(arena, view->sql);
    sk_tokens names = {0};
    while (!sk_at_end(&tokens) && !sk_accept(&tokens, "as"))
        tokens.next += !sk_accept_group(&tokens, &names);
    /* It is stored with the engine's name for the schema public before each relation. */
    for (sk_tokens at = tokens; !sk_at_end(&at); at.next++) {
        sk_tokens rest = at;
        const char *name = sk_accept(&rest, "main .") ? sk_accept_name(arena, &rest, false) : NULL;
        const sk_system_relation *relation = name != NULL ? sk_relation_named(state, "public", name) : NULL;
        if (relation == NULL)
            continue;
        bool visible = sk_relation_named(state, NULL, name) == relation;
        at.next[0].replacement = visible ? "" : "public";
        at.next[1].replacement = visible ? "" : NULL;
    }
    /* pg_dump takes the query to name the columns, and cuts off its last character as a semicolon. */
    const char *query = sk_render(arena, tokens, SIZE_MAX);
    return names.text == NULL ? sk_arena_format(arena, "%s;", query)
                              : sk_arena_format(arena, "SELECT * FROM (%s) AS named (%s);", query,
                                                sk_render(arena, names, SIZE_MAX));
}
