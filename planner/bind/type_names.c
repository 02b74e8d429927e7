/* The C API's types as SQL. */
#include "planner/bind/binding.h"

static const char *const plain_names[] = {
    [DUCKDB_TYPE_BOOLEAN] = "BOOLEAN",
    [DUCKDB_TYPE_TINYINT] = "TINYINT",
    [DUCKDB_TYPE_SMALLINT] = "SMALLINT",
    [DUCKDB_TYPE_INTEGER] = "INTEGER",
    [DUCKDB_TYPE_BIGINT] = "BIGINT",
    [DUCKDB_TYPE_HUGEINT] = "HUGEINT",
    [DUCKDB_TYPE_UTINYINT] = "UTINYINT",
    [DUCKDB_TYPE_USMALLINT] = "USMALLINT",
    [DUCKDB_TYPE_UINTEGER] = "UINTEGER",
    [DUCKDB_TYPE_UBIGINT] = "UBIGINT",
    [DUCKDB_TYPE_UHUGEINT] = "UHUGEINT",
    [DUCKDB_TYPE_BIGNUM] = "BIGNUM",
    [DUCKDB_TYPE_FLOAT] = "FLOAT",
    [DUCKDB_TYPE_DOUBLE] = "DOUBLE",
    [DUCKDB_TYPE_VARCHAR] = "VARCHAR",
    [DUCKDB_TYPE_BLOB] = "BLOB",
    [DUCKDB_TYPE_BIT] = "BIT",
    [DUCKDB_TYPE_UUID] = "UUID",
    [DUCKDB_TYPE_DATE] = "DATE",
    [DUCKDB_TYPE_TIME] = "TIME",
    [DUCKDB_TYPE_TIME_NS] = "TIME_NS",
    [DUCKDB_TYPE_TIME_TZ] = "TIME WITH TIME ZONE",
    [DUCKDB_TYPE_TIMESTAMP] = "TIMESTAMP",
    [DUCKDB_TYPE_TIMESTAMP_S] = "TIMESTAMP_S",
    [DUCKDB_TYPE_TIMESTAMP_MS] = "TIMESTAMP_MS",
    [DUCKDB_TYPE_TIMESTAMP_NS] = "TIMESTAMP_NS",
    [DUCKDB_TYPE_TIMESTAMP_TZ] = "TIMESTAMP WITH TIME ZONE",
    [DUCKDB_TYPE_INTERVAL] = "INTERVAL",
    [DUCKDB_TYPE_SQLNULL] = "INTEGER",
    [DUCKDB_TYPE_GEOMETRY] = "GEOMETRY",
    [DUCKDB_TYPE_VARIANT] = "VARIANT",
};

static void write_type(sk_buffer *sql, duckdb_logical_type type);

/* Writes a type that the C API has just made, and destroys it. */
static void write_part(sk_buffer *sql, const char *before, duckdb_logical_type part) {
    sk_buffer_add_text(sql, before);
    write_type(sql, part);
    duckdb_destroy_logical_type(&part);
}

static void write_members(sk_buffer *sql, duckdb_logical_type type, bool is_union) {
    idx_t count = is_union ? duckdb_union_type_member_count(type) : duckdb_struct_type_child_count(type);
    sk_buffer_add_text(sql, is_union ? "UNION(" : "STRUCT(");
    for (idx_t i = 0; i < count; i++) {
        char *name =
            is_union ? duckdb_union_type_member_name(type, i) : duckdb_struct_type_child_name(type, i);
        sk_buffer_add_text(sql, i > 0 ? ", " : "");
        if (name[0] != '\0')
            sk_buffer_add_identifier(sql, name);
        write_part(sql, name[0] != '\0' ? " " : "",
                   is_union ? duckdb_union_type_member_type(type, i)
                            : duckdb_struct_type_child_type(type, i));
        duckdb_free(name);
    }
    sk_buffer_add_text(sql, ")");
}

static void write_labels(sk_buffer *sql, duckdb_logical_type type) {
    sk_buffer_add_text(sql, "ENUM(");
    for (idx_t i = 0; i < duckdb_enum_dictionary_size(type); i++) {
        char *label = duckdb_enum_dictionary_value(type, i);
        sk_buffer_add_text(sql, i > 0 ? ", " : "");
        sk_buffer_add_literal(sql, label);
        duckdb_free(label);
    }
    sk_buffer_add_text(sql, ")");
}

static void write_type(sk_buffer *sql, duckdb_logical_type type) {
    duckdb_type id = duckdb_get_type_id(type);
    char *alias = duckdb_logical_type_get_alias(type);
    if (alias != NULL)
        sk_buffer_add_text(sql, alias);
    else if (id == DUCKDB_TYPE_DECIMAL)
        sk_buffer_format(sql, "DECIMAL(%u,%u)", duckdb_decimal_width(type), duckdb_decimal_scale(type));
    else if (id == DUCKDB_TYPE_STRUCT || id == DUCKDB_TYPE_UNION)
        write_members(sql, type, id == DUCKDB_TYPE_UNION);
    else if (id == DUCKDB_TYPE_ENUM)
        write_labels(sql, type);
    else if (id == DUCKDB_TYPE_LIST) {
        write_part(sql, "", duckdb_list_type_child_type(type));
        sk_buffer_add_text(sql, "[]");
    } else if (id == DUCKDB_TYPE_ARRAY) {
        write_part(sql, "", duckdb_array_type_child_type(type));
        sk_buffer_format(sql, "[%zu]", (size_t)duckdb_array_type_array_size(type));
    } else if (id == DUCKDB_TYPE_MAP) {
        write_part(sql, "MAP(", duckdb_map_type_key_type(type));
        write_part(sql, ", ", duckdb_map_type_value_type(type));
        sk_buffer_add_text(sql, ")");
    } else
        sk_buffer_add_text(sql, id < SK_COUNT(plain_names) && plain_names[id] != NULL ? plain_names[id]
                                                                                      : "UNKNOWN");
    duckdb_free(alias);
}

const char *sk_type_name(sk_arena *arena, duckdb_logical_type type) {
    sk_buffer sql = {0};
    write_type(&sql, type);
    return sk_buffer_finish(&sql, arena);
}
