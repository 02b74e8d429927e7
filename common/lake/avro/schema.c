#include "common/lake/avro/avro.h"

#include <string.h>

enum {
    HEAVIEST_TYPE = 4096 /* this also bounds how deep values nest */
};

typedef struct {
    sk_arena *arena;
    SK_LIST(sk_avro_member) named;
    sk_error *error;
} schema_parser;

static const struct {
    const char *name;
    sk_avro_kind kind;
} kinds[] = {
    {"null", SK_AVRO_NULL},     {"boolean", SK_AVRO_BOOLEAN}, {"int", SK_AVRO_LONG},
    {"long", SK_AVRO_LONG},     {"enum", SK_AVRO_LONG},       {"float", SK_AVRO_FLOAT},
    {"double", SK_AVRO_DOUBLE}, {"bytes", SK_AVRO_BYTES},     {"string", SK_AVRO_BYTES},
    {"fixed", SK_AVRO_FIXED},   {"record", SK_AVRO_RECORD},   {"array", SK_AVRO_ARRAY},
    {"map", SK_AVRO_MAP},
};

static const sk_avro_type *parse_type(schema_parser *parser, const json_t *schema);

static const char *short_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool add_member(schema_parser *parser, sk_avro_type *type, const json_t *field, const json_t *schema) {
    const json_t *id = json_object_get(field, "field-id");
    const char *name = json_string_value(json_object_get(field, "name"));
    sk_avro_member member = {sk_arena_text(parser->arena, name ?: ""),
                             json_is_integer(id) ? json_integer_value(id) : -1, parse_type(parser, schema)};
    if (!member.type)
        return false;
    SK_PUSH(parser->arena, type->members, member);
    type->weight += member.type->weight;
    return type->weight <= HEAVIEST_TYPE ||
           sk_fail(parser->error, SK_STATE_LIMIT, "its Avro schema is too large");
}

static bool add_members(schema_parser *parser, sk_avro_type *type, const json_t *schema) {
    if (type->kind == SK_AVRO_ARRAY || type->kind == SK_AVRO_MAP)
        return add_member(parser, type, NULL,
                          json_object_get(schema, type->kind == SK_AVRO_MAP ? "values" : "items"));
    bool record = type->kind == SK_AVRO_RECORD;
    size_t index;
    const json_t *item;
    json_array_foreach (record ? json_object_get(schema, "fields") : schema, index, item)
        if (!add_member(parser, type, record ? item : NULL, record ? json_object_get(item, "type") : item))
            return false;
    return true;
}

static const sk_avro_type *find_named(schema_parser *parser, const char *name) {
    SK_EACH (named, parser->named)
        if (name && strcmp(named->name, short_name(name)) == 0)
            return named->type;
    sk_fail(parser->error, SK_STATE_CORRUPT, "its Avro schema has the unknown type \"%s\"", name ?: "");
    return NULL;
}

static const sk_avro_type *parse_type(schema_parser *parser, const json_t *schema) {
    const json_t *inner = json_is_object(schema) ? json_object_get(schema, "type") : schema;
    if (inner && inner != schema && !json_is_string(inner))
        return parse_type(parser, inner);
    const char *kind = json_string_value(inner);
    size_t found = 0;
    while (found < SK_COUNT(kinds) && (!kind || strcmp(kinds[found].name, kind) != 0))
        found++;
    if (found == SK_COUNT(kinds) && !json_is_array(schema))
        return find_named(parser, kind);

    sk_avro_type *type = SK_NEW(parser->arena, sk_avro_type);
    type->kind = json_is_array(schema) ? SK_AVRO_UNION : kinds[found].kind;
    type->size = (size_t)json_integer_value(json_object_get(schema, "size"));
    type->weight = 1;
    if (!add_members(parser, type, schema))
        return NULL;
    const char *name = json_string_value(json_object_get(schema, "name"));
    if (name)
        SK_PUSH(parser->arena, parser->named, (sk_avro_member){short_name(name), .type = type});
    return type;
}

const sk_avro_type *sk_avro_type_parse(sk_arena *arena, const json_t *schema, sk_error *error) {
    return parse_type(&(schema_parser){arena, .error = error}, schema);
}
