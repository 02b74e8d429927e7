#include "common/lake/iceberg/schema.h"

#include "skein/report.h"

#include <string.h>

static const sk_lake_type_name primitives[] = {
    {"boolean", SK_KIND_BOOLEAN},
    {"int", SK_KIND_INTEGER},
    {"long", SK_KIND_BIGINT},
    {"float", SK_KIND_FLOAT},
    {"double", SK_KIND_DOUBLE},
    {"date", SK_KIND_DATE},
    {"time", SK_KIND_TIME},
    {"timestamp", SK_KIND_TIMESTAMP},
    {"timestamptz", SK_KIND_TIMESTAMP_TZ},
    {"timestamp_ns", SK_KIND_TIMESTAMP_NS},
    {"string", SK_KIND_VARCHAR},
    {"uuid", SK_KIND_UUID},
    {"binary", SK_KIND_BLOB},
    {"unknown", SK_KIND_INTEGER}, /* always NULL, and in no file */
    {NULL},
};

typedef struct {
    sk_arena *arena;
    unsigned depth;
    sk_error *error;
} schema_parser;

static bool parse_type(schema_parser *parser, const json_t *type, const json_t *mapping,
                       sk_lake_field *field);

static bool fail_malformed(schema_parser *parser) {
    return sk_fail(parser->error, SK_STATE_CORRUPT, "its schema is malformed");
}

static const json_t *find_mapped(const json_t *mapping, const json_t *id) {
    size_t index;
    const json_t *entry;
    json_array_foreach (mapping, index, entry)
        if (json_equal(json_object_get(entry, "field-id"), id))
            return entry;
    return NULL;
}

static sk_lake_value parse_json_value(sk_arena *arena, const sk_type *type, const json_t *json) {
    sk_bytes text = {(const uint8_t *)json_string_value(json), json_string_length(json)};
    if (text.data)
        return type->kind == SK_KIND_BLOB ? sk_lake_value_from_hex(arena, text)
                                          : sk_lake_value_parse(arena, type, text);
    if (json_is_number(json) && sk_lake_kind_of(type) == SK_LAKE_REAL)
        return sk_lake_real(json_number_value(json));
    if (json_is_integer(json) && sk_kind_is_integer(type->kind))
        return sk_lake_integer(json_integer_value(json));
    return json_is_boolean(json) ? sk_lake_integer(json_is_true(json)) : (sk_lake_value){0};
}

static bool parse_default(schema_parser *parser, const json_t *json, sk_lake_field *field) {
    if (!json || json_is_null(json))
        return true;
    if (field->type->kind == SK_KIND_STRUCT && json_is_object(json) && json_object_size(json) == 0)
        field->default_text = "";
    else
        field->default_text = sk_lake_value_text(parser->arena, field->type,
                                                 parse_json_value(parser->arena, field->type, json));
    return field->default_text ||
           sk_fail(parser->error, SK_STATE_UNSUPPORTED,
                   "the initial-default of field \"%s\" is not supported", field->name);
}

static bool add_child(schema_parser *parser, sk_lake_field *parent, sk_lake_field child, const json_t *id,
                      const json_t *type, const json_t *mapping) {
    if (!json_is_integer(id) || !child.name)
        return fail_malformed(parser);
    child.id = json_integer_value(id);
    child.name = sk_arena_text(parser->arena, child.name);
    const json_t *mapped = find_mapped(mapping, id), *name;
    size_t index;
    json_array_foreach (json_object_get(mapped, "names"), index, name)
        if (json_is_string(name))
            SK_PUSH(parser->arena, child.names, sk_arena_text(parser->arena, json_string_value(name)));
    if (!parse_type(parser, type, json_object_get(mapped, "fields"), &child))
        return false;
    SK_PUSH(parser->arena, parent->children, child);
    return true;
}

static bool parse_struct(schema_parser *parser, const json_t *type, const json_t *mapping,
                         sk_lake_field *field) {
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(type, "fields"), index, item) {
        sk_lake_field child = {.name = sk_member_text(item, "name"),
                               .required = sk_member_flag(item, "required")};
        if (!add_child(parser, field, child, json_object_get(item, "id"), json_object_get(item, "type"),
                       mapping) ||
            !parse_default(parser, json_object_get(item, "initial-default"), &field->children.items[index]))
            return false;
    }
    return sk_lake_field_nest(parser->arena, field, SK_KIND_STRUCT, parser->error);
}

/* A list's element, or a map's key or value. */
static bool add_part(schema_parser *parser, const json_t *type, const char *part, const json_t *mapping,
                     sk_lake_field *field) {
    sk_lake_field child = {
        .name = part, .required = sk_member_flag(type, sk_arena_format(parser->arena, "%s-required", part))};
    return add_child(parser, field, child,
                     json_object_get(type, sk_arena_format(parser->arena, "%s-id", part)),
                     json_object_get(type, part), mapping);
}

static bool parse_nested(schema_parser *parser, const json_t *type, const json_t *mapping,
                         sk_lake_field *field) {
    const char *kind = sk_member_text(type, "type") ?: "struct";
    if (strcmp(kind, "list") == 0)
        return add_part(parser, type, "element", mapping, field) &&
               sk_lake_field_nest(parser->arena, field, SK_KIND_LIST, parser->error);
    if (strcmp(kind, "map") == 0)
        return add_part(parser, type, "key", mapping, field) &&
               add_part(parser, type, "value", mapping, field) &&
               sk_lake_field_nest(parser->arena, field, SK_KIND_MAP, parser->error);
    return strcmp(kind, "struct") == 0 ? parse_struct(parser, type, mapping, field) : fail_malformed(parser);
}

static bool parse_type(schema_parser *parser, const json_t *type, const json_t *mapping,
                       sk_lake_field *field) {
    const char *name = json_string_value(type);
    if (name) {
        field->fixed_length = strncmp(name, "fixed[", strlen("fixed[")) == 0;
        field->type = sk_lake_primitive(primitives, field->fixed_length ? "binary" : name);
        return field->type ||
               sk_fail(parser->error, SK_STATE_UNSUPPORTED,
                       "field \"%s\" has the Iceberg type %s, which is not supported", field->name, name);
    }
    if (!json_is_object(type) || parser->depth == SK_LAKE_NESTING_LIMIT)
        return fail_malformed(parser);
    parser->depth++;
    bool ok = parse_nested(parser, type, mapping, field);
    parser->depth--;
    return ok;
}

bool sk_iceberg_schema_parse(sk_arena *arena, const json_t *schema, const json_t *mapping,
                             sk_lake_fields *columns, sk_error *error) {
    sk_lake_field row = {0};
    bool ok = parse_struct(&(schema_parser){arena, .error = error}, schema, mapping, &row);
    *columns = row.children;
    return ok;
}

/* ---- New schemas ---- */

/* A sum of integers is a HUGEINT; one of 39 digits fails when it is written. */
static const sk_type *nearest_primitive(const sk_type *type) {
    static const sk_type_kind wider[][2] = {
        {SK_KIND_UNKNOWN, SK_KIND_INTEGER},       {SK_KIND_TINYINT, SK_KIND_INTEGER},
        {SK_KIND_UTINYINT, SK_KIND_INTEGER},      {SK_KIND_SMALLINT, SK_KIND_INTEGER},
        {SK_KIND_USMALLINT, SK_KIND_INTEGER},     {SK_KIND_UINTEGER, SK_KIND_BIGINT},
        {SK_KIND_TIMESTAMP_S, SK_KIND_TIMESTAMP}, {SK_KIND_TIMESTAMP_MS, SK_KIND_TIMESTAMP},
        {SK_KIND_ENUM, SK_KIND_VARCHAR},          {SK_KIND_JSON, SK_KIND_VARCHAR},
    };
    for (size_t i = 0; i < SK_COUNT(wider); i++)
        if (wider[i][0] == type->kind)
            return sk_type_plain(wider[i][1]);
    bool wide =
        type->kind == SK_KIND_UBIGINT || type->kind == SK_KIND_HUGEINT || type->kind == SK_KIND_UHUGEINT;
    return wide ? sk_type_decimal(type->kind == SK_KIND_UBIGINT ? 20 : SK_DECIMAL_DIGITS, 0) : type;
}

static json_t *make_primitive(const sk_type *type) {
    if (type->kind == SK_KIND_DECIMAL)
        return json_sprintf("decimal(%u, %u)", type->precision, type->scale);
    const sk_lake_type_name *known = primitives;
    while (known->name && known->kind != type->kind)
        known++;
    /* Nanoseconds came with the third version of the format, and new tables have the second. */
    return type->kind == SK_KIND_TIMESTAMP_NS ? NULL : json_string(known->name);
}

static json_t *make_type(const sk_type *type, int *last_id);

/* Fields are numbered before what is inside them, as catalogs number them. Gives the index of one that fails.
 */
static json_t *make_struct(sk_type_children members, int *last_id, size_t *failed) {
    json_t *fields = json_array();
    int first = *last_id + 1;
    *last_id += (int)members.count;
    for (*failed = 0; *failed < members.count; ++*failed) {
        const sk_type_child *member = &members.items[*failed];
        json_t *field = json_pack("{si so ss sb}", "id", first + (int)*failed, "type",
                                  make_type(member->type, last_id), "name", member->name, "required", false);
        if (json_array_append_new(fields, field) != 0) {
            json_decref(fields);
            return NULL;
        }
    }
    return json_pack("{ss so}", "type", "struct", "fields", fields);
}

static json_t *make_type(const sk_type *type, int *last_id) {
    size_t failed;
    int id = *last_id + 1;
    if (type->kind == SK_KIND_STRUCT)
        return make_struct(type->children, last_id, &failed);
    if (type->kind != SK_KIND_LIST && type->kind != SK_KIND_ARRAY && type->kind != SK_KIND_MAP)
        return make_primitive(nearest_primitive(type));
    *last_id += (int)type->children.count;
    json_t *first = make_type(type->children.items[0].type, last_id);
    if (type->kind != SK_KIND_MAP)
        return json_pack("{ss si so sb}", "type", "list", "element-id", id, "element", first,
                         "element-required", false);
    return json_pack("{ss si so si so sb}", "type", "map", "key-id", id, "key", first, "value-id", id + 1,
                     "value", make_type(type->children.items[1].type, last_id), "value-required", false);
}

json_t *sk_iceberg_schema_make(sk_type_children columns, sk_error *error) {
    int last_id = 0;
    size_t failed;
    json_t *schema = make_struct(columns, &last_id, &failed);
    if (!schema)
        sk_fail(error, SK_STATE_UNSUPPORTED,
                "column \"%s\" has the type %s, which an Iceberg table cannot hold",
                columns.items[failed].name, columns.items[failed].type->sql);
    json_object_set_new(schema, "schema-id", json_integer(0));
    return schema;
}

/* ---- Values ---- */

static sk_lake_value decode_decimal(sk_bytes bytes) {
    if (bytes.size == 0 || bytes.size > sizeof(__int128))
        return (sk_lake_value){0};
    unsigned __int128 bits = bytes.data[0] & 0x80 ? ~(unsigned __int128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[i];
    return sk_lake_integer((__int128)bits);
}

sk_lake_value sk_iceberg_value_decode(const sk_type *type, sk_bytes bytes) {
    sk_lake_value_kind kind = sk_lake_kind_of(type);
    if (!bytes.data || kind == SK_LAKE_UNKNOWN)
        return (sk_lake_value){0};
    if (kind == SK_LAKE_BYTES)
        return sk_lake_bytes(bytes.data, bytes.size);
    if (type->kind == SK_KIND_DECIMAL)
        return decode_decimal(bytes);
    if (type->kind == SK_KIND_BOOLEAN && bytes.size == 1)
        return sk_lake_integer(bytes.data[0] != 0);
    union {
        int32_t narrow;
        int64_t wide;
        float single;
        double real;
    } stored;
    bool narrow = bytes.size == sizeof stored.narrow;
    if (!narrow && bytes.size != sizeof stored)
        return (sk_lake_value){0};
    memcpy(&stored, bytes.data, bytes.size);
    if (kind == SK_LAKE_REAL)
        return sk_lake_real(narrow ? stored.single : stored.real);
    /* Four bytes in a timestamp column are from when it was a date. */
    __int128 unit = narrow ? SK_MAX(sk_lake_ticks_per_second(type) * 86400, 1) : 1;
    return sk_lake_integer((narrow ? stored.narrow : stored.wide) * unit);
}

/* A decimal takes the fewest bytes that hold it in two's complement, the highest first. */
static void encode_decimal(sk_buffer *out, __int128 unscaled) {
    uint8_t bytes[sizeof unscaled];
    size_t first = sizeof bytes;
    do {
        bytes[--first] = (uint8_t)unscaled;
        unscaled >>= 8;
    } while (first > 0 && unscaled != (bytes[first] & 0x80 ? -1 : 0));
    sk_buffer_add(out, bytes + first, sizeof bytes - first);
}

void sk_iceberg_value_encode(sk_buffer *out, const sk_type *type, sk_lake_value value) {
    if (value.kind == SK_LAKE_BYTES)
        sk_buffer_add(out, value.bytes.data, value.bytes.size);
    else if (type->kind == SK_KIND_DECIMAL)
        encode_decimal(out, value.integer);
    else if (type->kind == SK_KIND_FLOAT)
        sk_buffer_add(out, &(float){(float)value.real}, sizeof(float));
    else if (type->kind == SK_KIND_DOUBLE)
        sk_buffer_add(out, &value.real, sizeof(double));
    else if (type->kind == SK_KIND_BOOLEAN)
        sk_buffer_add(out, &value.integer, 1);
    else
        sk_buffer_add(out, &value.integer,
                      type->kind == SK_KIND_INTEGER || type->kind == SK_KIND_DATE ? 4 : 8);
}
