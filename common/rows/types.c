/* PostgreSQL's types, and which of them stands for each of DuckDB's. */
#include "common/rows/values.h"

#include <stdlib.h>
#include <string.h>

static const sk_wire_type WIRE_TYPES[] = {
    {"bool", "boolean", SK_OID_BOOL, 1000, 1, 'B', "BOOLEAN", "bool"},
    {"bytea", "bytea", SK_OID_BYTEA, 1001, -1, 'U', "BLOB", "bytea"},
    {"char", "\"char\"", SK_OID_CHAR, 1002, 1, 'Z', "VARCHAR", "char"},
    {"name", "name", SK_OID_NAME, 1003, 64, 'S', "VARCHAR", "name"},
    {"int8", "bigint", SK_OID_INT8, 1016, 8, 'N', "BIGINT", "int8"},
    {"int2", "smallint", SK_OID_INT2, 1005, 2, 'N', "SMALLINT", "int2"},
    {"int4", "integer", SK_OID_INT4, 1007, 4, 'N', "INTEGER", "int4"},
    {"text", "text", SK_OID_TEXT, 1009, -1, 'S', "VARCHAR", "text"},
    {"oid", "oid", SK_OID_OID, 1028, 4, 'N', "UINTEGER", "oid"},
    {"json", "json", SK_OID_JSON, 199, -1, 'U', "JSON", "json_"},
    {"float4", "real", SK_OID_FLOAT4, 1021, 4, 'N', "FLOAT", "float4"},
    {"float8", "double precision", SK_OID_FLOAT8, 1022, 8, 'N', "DOUBLE", "float8"},
    {"bpchar", "character", SK_OID_BPCHAR, 1014, -1, 'S', "VARCHAR", "bpchar"},
    {"varchar", "character varying", SK_OID_VARCHAR, 1015, -1, 'S', "VARCHAR", "varchar"},
    {"date", "date", SK_OID_DATE, 1182, 4, 'D', "DATE", "date_"},
    {"time", "time without time zone", SK_OID_TIME, 1183, 8, 'D', "TIME", "time_"},
    {"timestamp", "timestamp without time zone", SK_OID_TIMESTAMP, 1115, 8, 'D', "TIMESTAMP", "timestamp_"},
    {"timestamptz", "timestamp with time zone", SK_OID_TIMESTAMPTZ, 1185, 8, 'D', "TIMESTAMPTZ",
     "timestamptz_"},
    {"interval", "interval", SK_OID_INTERVAL, 1187, 16, 'T', "INTERVAL", "interval_"},
    {"timetz", "time with time zone", SK_OID_TIMETZ, 1270, 12, 'D', "TIMETZ", "timetz_"},
    {"varbit", "bit varying", SK_OID_VARBIT, 1563, -1, 'V', "BIT", "varbit_"},
    {"numeric", "numeric", SK_OID_NUMERIC, 1231, -1, 'N', "DECIMAL(38,10)", "numeric_"},
    {"uuid", "uuid", SK_OID_UUID, 2951, 16, 'U', "UUID", "uuid_"},
    {"jsonb", "jsonb", SK_OID_JSONB, 3807, -1, 'U', "JSON", "jsonb_"},
    {"regproc", "regproc", SK_OID_REGPROC, 1008, 4, 'N', "regproc", "regproc"},
    {"regclass", "regclass", SK_OID_REGCLASS, 2210, 4, 'N', "regclass", "regclass"},
    {"regtype", "regtype", SK_OID_REGTYPE, 2211, 4, 'N', "regtype", "regtype"},
    {"regnamespace", "regnamespace", SK_OID_REGNAMESPACE, 4090, 4, 'N', "regnamespace", "regnamespace"},
    {"regrole", "regrole", SK_OID_REGROLE, 4097, 4, 'N', "regrole", "regrole"},
};

#define ID(name) #name, DUCKDB_TYPE_##name

static const sk_mapping MAPPINGS[] = {
    {ID(BOOLEAN), SK_OID_BOOL, sk_text_bool, sk_binary_integer},
    {ID(TINYINT), SK_OID_INT2, sk_text_integer, sk_binary_integer},
    {ID(UTINYINT), SK_OID_INT2, sk_text_integer, sk_binary_integer},
    {ID(SMALLINT), SK_OID_INT2, sk_text_integer, sk_binary_integer},
    {ID(USMALLINT), SK_OID_INT4, sk_text_integer, sk_binary_integer},
    {ID(INTEGER), SK_OID_INT4, sk_text_integer, sk_binary_integer},
    {ID(UINTEGER), SK_OID_INT8, sk_text_integer, sk_binary_integer},
    {ID(BIGINT), SK_OID_INT8, sk_text_integer, sk_binary_integer},
    {ID(UBIGINT), SK_OID_NUMERIC, sk_text_numeric, sk_binary_numeric},
    {ID(HUGEINT), SK_OID_NUMERIC, sk_text_numeric, sk_binary_numeric},
    {ID(UHUGEINT), SK_OID_NUMERIC, sk_text_numeric, sk_binary_numeric},
    {ID(DECIMAL), SK_OID_NUMERIC, sk_text_numeric, sk_binary_numeric},
    {ID(BIGNUM), SK_OID_NUMERIC, sk_write_string, sk_binary_bignum, SK_CAST_ALWAYS},
    {ID(FLOAT), SK_OID_FLOAT4, sk_text_float, sk_binary_float},
    {ID(DOUBLE), SK_OID_FLOAT8, sk_text_double, sk_binary_double},
    {ID(VARCHAR), SK_OID_TEXT, sk_write_string, sk_write_string},
    {ID(BLOB), SK_OID_BYTEA, sk_text_blob, sk_write_string},
    {ID(BIT), SK_OID_VARBIT, sk_write_string, sk_binary_bits, SK_CAST_ALWAYS},
    {ID(UUID), SK_OID_UUID, sk_text_uuid, sk_binary_uuid},
    {ID(DATE), SK_OID_DATE, sk_text_date, sk_binary_date},
    {ID(INTERVAL), SK_OID_INTERVAL, sk_text_interval, sk_binary_interval},
    {ID(TIME), SK_OID_TIME, sk_text_time, sk_binary_time, SK_CAST_NEVER, 1000000},
    {ID(TIME_NS), SK_OID_TIME, sk_text_time, sk_binary_time, SK_CAST_NEVER, 1000000000},
    {ID(TIMESTAMP_S), SK_OID_TIMESTAMP, sk_text_timestamp, sk_binary_timestamp, SK_CAST_NEVER, 1},
    {ID(TIMESTAMP_MS), SK_OID_TIMESTAMP, sk_text_timestamp, sk_binary_timestamp, SK_CAST_NEVER, 1000},
    {ID(TIMESTAMP), SK_OID_TIMESTAMP, sk_text_timestamp, sk_binary_timestamp, SK_CAST_NEVER, 1000000},
    {ID(TIMESTAMP_NS), SK_OID_TIMESTAMP, sk_text_timestamp, sk_binary_timestamp, SK_CAST_NEVER, 1000000000},
    {"TIME WITH TIME ZONE", DUCKDB_TYPE_TIME_TZ, SK_OID_TIMETZ, sk_text_time_tz, sk_binary_time_tz},
    {"TIMESTAMP WITH TIME ZONE", DUCKDB_TYPE_TIMESTAMP_TZ, SK_OID_TIMESTAMPTZ, sk_text_timestamp_tz,
     sk_binary_timestamp, SK_CAST_FOR_TEXT, 1000000},
    {"\"NULL\"", DUCKDB_TYPE_SQLNULL, SK_OID_INT4, sk_text_integer, sk_binary_integer},
};

/* Types that DuckDB tells by their alias. All but JSON are the coordinator's own, for pg_catalog. */
#define TEXTUAL(oid) DUCKDB_TYPE_VARCHAR, oid, sk_write_string, sk_write_string
#define NAMED(oid) DUCKDB_TYPE_UINTEGER, oid, sk_write_string, sk_binary_integer, SK_CAST_FOR_TEXT
static const sk_mapping ALIASES[] = {
    {"JSON", TEXTUAL(SK_OID_JSON)},
    {"pg_name", TEXTUAL(SK_OID_NAME)},
    {"pg_char", DUCKDB_TYPE_VARCHAR, SK_OID_CHAR, sk_write_string, sk_binary_char},
    {"pg_oid", DUCKDB_TYPE_UINTEGER, SK_OID_OID, sk_text_integer, sk_binary_integer},
    {"regproc", NAMED(SK_OID_REGPROC)},
    {"regclass", NAMED(SK_OID_REGCLASS)},
    {"regtype", NAMED(SK_OID_REGTYPE)},
    {"regnamespace", NAMED(SK_OID_REGNAMESPACE)},
    {"regrole", NAMED(SK_OID_REGROLE)},
};
static const sk_mapping OTHER = {ID(INVALID), SK_OID_TEXT, sk_write_string, sk_write_string, SK_CAST_ALWAYS};

const sk_wire_type *sk_wire_type_at(size_t index) {
    return index < SK_COUNT(WIRE_TYPES) ? &WIRE_TYPES[index] : NULL;
}

const sk_wire_type *sk_wire_type_find(uint32_t oid) {
    for (size_t i = 0; i < SK_COUNT(WIRE_TYPES); i++) {
        if (WIRE_TYPES[i].oid == oid || WIRE_TYPES[i].array_oid == oid) {
            return &WIRE_TYPES[i];
        }
    }
    return NULL;
}

static const sk_mapping *scalar_mapping(duckdb_logical_type type) {
    duckdb_type id = duckdb_get_type_id(type);
    char *alias = duckdb_logical_type_get_alias(type);
    const sk_mapping *aliased = NULL;
    for (size_t i = 0; alias != NULL && i < SK_COUNT(ALIASES); i++) {
        aliased = ALIASES[i].id == id && strcmp(alias, ALIASES[i].name) == 0 ? &ALIASES[i] : aliased;
    }
    duckdb_free(alias);
    if (aliased != NULL) {
        return aliased;
    }
    for (size_t i = 0; i < SK_COUNT(MAPPINGS); i++) {
        if (MAPPINGS[i].id == id) {
            return &MAPPINGS[i];
        }
    }
    return &OTHER;
}

/* NULL unless the type is a list or a fixed-size array. The caller destroys it. */
static duckdb_logical_type element_of(duckdb_logical_type type) {
    duckdb_type id = duckdb_get_type_id(type);
    return id == DUCKDB_TYPE_LIST    ? duckdb_list_type_child_type(type)
           : id == DUCKDB_TYPE_ARRAY ? duckdb_array_type_child_type(type)
                                     : NULL;
}

const sk_mapping *sk_mapping_of(duckdb_logical_type type, bool *array) {
    *array = false;
    duckdb_logical_type element = element_of(type);
    if (element == NULL) {
        return scalar_mapping(type);
    }
    duckdb_type id = duckdb_get_type_id(element);
    *array = id != DUCKDB_TYPE_LIST && id != DUCKDB_TYPE_ARRAY && id != DUCKDB_TYPE_STRUCT &&
             id != DUCKDB_TYPE_MAP && id != DUCKDB_TYPE_UNION;
    const sk_mapping *mapping = scalar_mapping(element);
    duckdb_destroy_logical_type(&element);
    return mapping;
}

static sk_field field_of(const sk_mapping *mapping, bool array) {
    const sk_wire_type *wire = sk_wire_type_find(mapping->oid);
    return (sk_field){NULL, array ? wire->array_oid : wire->oid, array ? -1 : wire->size, -1};
}

static int32_t numeric_modifier(long width, long scale) {
    return (int32_t)(width << 16 | scale) + 4;
}

sk_field sk_field_of_type(duckdb_logical_type type) {
    bool array;
    const sk_mapping *mapping = sk_mapping_of(type, &array);
    sk_field field = field_of(mapping, array);
    if (mapping->id == DUCKDB_TYPE_DECIMAL) {
        duckdb_logical_type element = element_of(type);
        duckdb_logical_type decimal = array ? element : type;
        field.type_modifier = numeric_modifier(duckdb_decimal_width(decimal), duckdb_decimal_scale(decimal));
        duckdb_destroy_logical_type(&element);
    }
    return field;
}

static bool spells(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncmp(text, name, length) == 0;
}

sk_field sk_field_of_sql(const char *type) {
    size_t name = strcspn(type, "([");
    const char *after = strrchr(type, ')') != NULL ? strrchr(type, ')') : type;
    const char *bracket = strchr(after, '[');
    bool array = bracket != NULL;
    if ((array && strchr(bracket + 1, '[') != NULL) || spells(type, name, "STRUCT") ||
        spells(type, name, "MAP") || spells(type, name, "UNION")) {
        return field_of(&OTHER, false);
    }
    const sk_mapping *mapping = &OTHER;
    for (size_t i = 0; i < SK_COUNT(ALIASES); i++) {
        mapping = spells(type, name, ALIASES[i].name) ? &ALIASES[i] : mapping;
    }
    for (size_t i = 0; i < SK_COUNT(MAPPINGS); i++) {
        mapping = spells(type, name, MAPPINGS[i].name) ? &MAPPINGS[i] : mapping;
    }
    sk_field field = field_of(mapping, array);
    if (mapping->id == DUCKDB_TYPE_DECIMAL && type[name] == '(') {
        char *comma;
        long width = strtol(type + name + 1, &comma, 10);
        field.type_modifier =
            numeric_modifier(width & 63, *comma == ',' ? strtol(comma + 1, NULL, 10) & 63 : 0);
    }
    return field;
}

sk_fields sk_rows_describe(sk_arena *arena, duckdb_prepared_statement statement) {
    sk_fields fields = {0};
    for (idx_t i = 0; i < duckdb_prepared_statement_column_count(statement); i++) {
        duckdb_logical_type type = duckdb_prepared_statement_column_logical_type(statement, i);
        const char *name = duckdb_prepared_statement_column_name(statement, i);
        sk_field field = sk_field_of_type(type);
        field.name = sk_arena_text(arena, name);
        SK_PUSH(arena, fields, field);
        duckdb_free((void *)name);
        duckdb_destroy_logical_type(&type);
    }
    return fields;
}
