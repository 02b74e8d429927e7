#include "common/lake/delta/schema.h"

#include "skein/report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    COLUMN_MAPPING_READER = 2,
    NEWEST_READER = 3
};

/* Those of variants only allow a column of that type, which is refused by itself. */
static const char *const reader_features[] = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
    "variantShredding",
    "variantShredding-preview",
};

static const sk_lake_type_name primitives[] = {
    {"boolean", SK_KIND_BOOLEAN},
    {"byte", SK_KIND_TINYINT},
    {"short", SK_KIND_SMALLINT},
    {"integer", SK_KIND_INTEGER},
    {"long", SK_KIND_BIGINT},
    {"float", SK_KIND_FLOAT},
    {"double", SK_KIND_DOUBLE},
    {"date", SK_KIND_DATE},
    {"timestamp", SK_KIND_TIMESTAMP_TZ},
    {"timestamp_ntz", SK_KIND_TIMESTAMP},
    {"string", SK_KIND_VARCHAR},
    {"binary", SK_KIND_BLOB},
    {"void", SK_KIND_INTEGER}, /* always NULL, and in no file */
    {NULL},
};

typedef struct {
    sk_arena *arena;
    bool mapped;     /* fields have ids and physical names */
    int64_t last_id; /* of those that are made up for the others */
    unsigned depth;
    sk_error *error;
} schema_parser;

static bool lists(const json_t *texts, const char *wanted) {
    size_t index;
    const json_t *text;
    json_array_foreach (texts, index, text)
        if (strcmp(json_string_value(text) ?: "", wanted) == 0)
            return true;
    return false;
}

static const char *setting(const json_t *metadata, const char *name, const char *otherwise) {
    return sk_member_text(json_object_get(metadata, "configuration"), name) ?: otherwise;
}

static bool check_protocol(const json_t *protocol, const json_t *metadata, sk_error *error) {
    json_int_t reader = json_integer_value(json_object_get(protocol, "minReaderVersion"));
    if (reader < 1 || reader > NEWEST_READER)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "Delta's minReaderVersion %lld is not supported", reader);
    size_t index;
    const json_t *feature;
    json_array_foreach (json_object_get(protocol, "readerFeatures"), index, feature) {
        const char *name = json_string_value(feature) ?: "";
        size_t known = 0;
        while (known < SK_COUNT(reader_features) && strcmp(reader_features[known], name) != 0)
            known++;
        if (known == SK_COUNT(reader_features))
            return sk_fail(error, SK_STATE_UNSUPPORTED, "the Delta reader feature %s is not supported", name);
    }
    const char *provider = sk_member_text(json_object_get(metadata, "format"), "provider") ?: "parquet";
    return strcasecmp(provider, "parquet") == 0 ||
           sk_fail(error, SK_STATE_UNSUPPORTED, "the file format %s is not supported", provider);
}

int64_t sk_delta_stamped_from(const json_t *protocol, const json_t *metadata) {
    bool stamped = lists(json_object_get(protocol, "writerFeatures"), "inCommitTimestamp") &&
                   strcasecmp(setting(metadata, "delta.enableInCommitTimestamps", ""), "true") == 0;
    return stamped ? strtoll(setting(metadata, "delta.inCommitTimestampEnablementVersion", "0"), NULL, 10)
                   : INT64_MAX;
}

/* ---- The schema ---- */

static bool parse_type(schema_parser *parser, const json_t *type, sk_lake_field *field);

static bool fail_malformed(schema_parser *parser) {
    return sk_fail(parser->error, SK_STATE_CORRUPT, "its schemaString is malformed");
}

static bool add_child(schema_parser *parser, sk_lake_field *parent, sk_lake_field child, const json_t *type) {
    if (!parse_type(parser, type, &child))
        return false;
    SK_PUSH(parser->arena, parent->children, child);
    return true;
}

static bool parse_struct(schema_parser *parser, const json_t *type, sk_lake_field *field) {
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(type, "fields"), index, item) {
        const json_t *notes = json_object_get(item, "metadata");
        const json_t *id = json_object_get(notes, "delta.columnMapping.id");
        sk_lake_field child = {parser->mapped ? json_integer_value(id) : ++parser->last_id,
                               sk_arena_text(parser->arena, sk_member_text(item, "name")),
                               .widened = json_object_get(notes, "delta.typeChanges") != NULL};
        const char *physical =
            parser->mapped ? sk_member_text(notes, "delta.columnMapping.physicalName") : child.name;
        if (!child.name || !physical || (parser->mapped && !json_is_integer(id)))
            return fail_malformed(parser);
        SK_PUSH(parser->arena, child.names, sk_arena_text(parser->arena, physical));
        if (!add_child(parser, field, child, json_object_get(item, "type")))
            return false;
    }
    return sk_lake_field_nest(parser->arena, field, SK_KIND_STRUCT, parser->error);
}

static bool add_part(schema_parser *parser, const json_t *type, const char *key, sk_lake_field *field) {
    return add_child(parser, field, (sk_lake_field){-1, field->name}, json_object_get(type, key));
}

static bool parse_nested(schema_parser *parser, const json_t *type, sk_lake_field *field) {
    const char *kind = sk_member_text(type, "type") ?: "";
    if (strcmp(kind, "array") == 0)
        return add_part(parser, type, "elementType", field) &&
               sk_lake_field_nest(parser->arena, field, SK_KIND_LIST, parser->error);
    if (strcmp(kind, "map") == 0)
        return add_part(parser, type, "keyType", field) && add_part(parser, type, "valueType", field) &&
               sk_lake_field_nest(parser->arena, field, SK_KIND_MAP, parser->error);
    if (strcmp(kind, "udt") == 0)
        return parse_type(parser, json_object_get(type, "sqlType"), field);
    return strcmp(kind, "struct") == 0 ? parse_struct(parser, type, field) : fail_malformed(parser);
}

static bool parse_type(schema_parser *parser, const json_t *type, sk_lake_field *field) {
    const char *name = json_string_value(type);
    if (name)
        return (field->type = sk_lake_primitive(primitives, name)) ||
               sk_fail(parser->error, SK_STATE_UNSUPPORTED,
                       "field \"%s\" has the Delta type %s, which is not supported", field->name, name);
    if (parser->depth == SK_LAKE_NESTING_LIMIT)
        return fail_malformed(parser);
    parser->depth++;
    bool ok = parse_nested(parser, type, field);
    parser->depth--;
    return ok;
}

static bool mark_partitions(sk_lake_fields columns, const json_t *names, sk_error *error) {
    size_t index;
    const json_t *item;
    json_array_foreach (names, index, item) {
        const char *name = json_string_value(item) ?: "";
        sk_lake_field *found = NULL;
        SK_EACH (column, columns)
            if (strcasecmp(column->name, name) == 0 && column->children.count == 0)
                found = column;
        if (!found)
            return sk_fail(error, SK_STATE_CORRUPT, "it is partitioned by \"%s\", which is not a column",
                           name);
        found->partition = true;
    }
    return true;
}

bool sk_delta_read_schema(sk_lake_snapshot *snapshot, const json_t *protocol, const json_t *metadata,
                          sk_error *error) {
    if (!check_protocol(protocol, metadata, error))
        return false;
    bool may_map = sk_member_count(protocol, "minReaderVersion") == COLUMN_MAPPING_READER ||
                   lists(json_object_get(protocol, "readerFeatures"), "columnMapping");
    const char *mode = may_map ? setting(metadata, "delta.columnMapping.mode", "none") : "none";
    bool by_id = strcasecmp(mode, "id") == 0, mapped = by_id || strcasecmp(mode, "name") == 0;
    if (!mapped && strcasecmp(mode, "none") != 0)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "the column mapping mode \"%s\" is not supported", mode);
    snapshot->match = by_id ? "id" : "name";

    json_t *schema = json_loads(sk_member_text(metadata, "schemaString") ?: "", 0, NULL);
    schema_parser parser = {snapshot->arena, mapped, .error = error};
    sk_lake_field row = {0};
    bool ok = schema ? parse_struct(&parser, schema, &row) : fail_malformed(&parser);
    json_decref(schema);
    snapshot->columns = row.children;
    return ok && mark_partitions(snapshot->columns, json_object_get(metadata, "partitionColumns"), error);
}
