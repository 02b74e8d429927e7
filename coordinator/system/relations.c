#include "coordinator/system/relations.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *schema;
    const char *own_schema;
    const sk_catalog_relation *relations;
} LISTS[] = {
    {"pg_catalog", SK_CATALOG_SCHEMA, sk_pg_catalog_empty_relations},
    {"pg_catalog", SK_CATALOG_SCHEMA, sk_pg_catalog_relations},
    {"information_schema", SK_INFORMATION_SCHEMA, sk_information_relations},
    {"pg_catalog", SK_CATALOG_SCHEMA, sk_pg_catalog_role_relations},
    {"information_schema", SK_INFORMATION_SCHEMA, sk_information_role_relations},
};

/* A type that Skein lacks stands as the nearest that it has. `zero` is for the types of fixed size. */
static const struct {
    const char *name;
    const char *engine;
    const char *zero;
} TYPES[] = {
    {"bool", "BOOLEAN", "false"},
    {"int2", "SMALLINT", "0"},
    {"int4", "INTEGER", "0"},
    {"int8", "BIGINT", "0"},
    {"float4", "FLOAT", "0"},
    {"oid", "pg_oid", "0"},
    {"xid", "BIGINT", "0"},
    {"regproc", "regproc", "0"},
    {"regtype", "regtype", "0"},
    {"char", "pg_char", "''"},
    {"name", "pg_name"},
    {"int2vector", "SMALLINT[]"},
    {"oidvector", "pg_oid[]"},
    {"timestamptz", "TIMESTAMPTZ"},
    {"interval", "INTERVAL"},
    {"bytea", "BLOB"},
    {NULL, "VARCHAR"},
};

const sk_catalog_relation *sk_catalog_relation_at(size_t index, const char **schema) {
    for (size_t i = 0; i < SK_COUNT(LISTS); i++) {
        *schema = LISTS[i].schema;
        for (const sk_catalog_relation *relation = LISTS[i].relations; relation->name != NULL; relation++)
            if (index-- == 0)
                return relation;
    }
    return NULL;
}

bool sk_pg_catalog_has_table(const char *schema, const char *name) {
    for (size_t i = 0; i < SK_COUNT(LISTS); i++)
        for (const sk_catalog_relation *relation = LISTS[i].relations; relation->name != NULL; relation++)
            if (strcasecmp(relation->name, name) == 0 && strcmp(LISTS[i].own_schema, schema) == 0)
                return true;
    return false;
}

static bool gives(const char *query, const char *column, size_t length) {
    for (const char *at = query; at != NULL && (at = strstr(at, " AS ")) != NULL; at++)
        if (strncmp(at + 4, column, length) == 0 && (at[4 + length] == ',' || at[4 + length] == ' '))
            return true;
    return false;
}

/* Returns what follows the column's declaration. */
static const char *add_column(sk_buffer *sql, const sk_catalog_relation *relation, const char *column) {
    int length = (int)strcspn(column, " ");
    const char *type = column + length + 1;
    size_t type_length = strcspn(type, "[,");
    size_t row = 0;
    while (TYPES[row].name != NULL &&
           (strncmp(TYPES[row].name, type, type_length) != 0 || TYPES[row].name[type_length] != '\0'))
        row++;
    bool array = type[type_length] == '[';
    if (gives(relation->rows, column, (size_t)length))
        sk_buffer_format(sql, "CAST(\"%.*s\"", length, column);
    else
        sk_buffer_format(sql, "CAST(%s",
                         relation->oid != 0 && !array && TYPES[row].zero ? TYPES[row].zero : "NULL");
    sk_buffer_format(sql, " AS %s%s) AS \"%.*s\"", TYPES[row].engine, array ? "[]" : "", length, column);
    type += type_length;
    return type + strspn(type, "[], ");
}

void sk_catalog_relations_sql(sk_buffer *sql) {
    for (size_t i = 0; i < SK_COUNT(LISTS); i++) {
        for (const sk_catalog_relation *relation = LISTS[i].relations; relation->name != NULL; relation++) {
            sk_buffer_format(sql, "CREATE VIEW %s.%s AS SELECT ", LISTS[i].own_schema, relation->name);
            for (const char *column = relation->columns; *column != '\0';) {
                column = add_column(sql, relation, column);
                sk_buffer_add_text(sql, *column != '\0' ? ", " : "");
            }
            sk_buffer_format(sql, " FROM (%s);",
                             relation->rows != NULL ? relation->rows
                                                    : "FROM" SK_BASE("session") "WHERE false");
        }
    }
}
