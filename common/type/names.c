#include "common/type/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The first name is the one that is printed. */
static const char *const names[][6] = {
    [SK_KIND_UNKNOWN] = {"\"NULL\"", "NULL"},
    [SK_KIND_BOOLEAN] = {"BOOLEAN", "BOOL", "LOGICAL"},
    [SK_KIND_TINYINT] = {"TINYINT", "INT1"},
    [SK_KIND_UTINYINT] = {"UTINYINT", "UINT8"},
    [SK_KIND_SMALLINT] = {"SMALLINT", "INT2", "INT16", "SHORT"},
    [SK_KIND_USMALLINT] = {"USMALLINT", "UINT16"},
    [SK_KIND_INTEGER] = {"INTEGER", "INT", "INT4", "INT32", "SIGNED"},
    [SK_KIND_UINTEGER] = {"UINTEGER", "UINT32"},
    [SK_KIND_BIGINT] = {"BIGINT", "INT8", "INT64", "LONG"},
    [SK_KIND_UBIGINT] = {"UBIGINT", "UINT64"},
    [SK_KIND_HUGEINT] = {"HUGEINT", "INT128"},
    [SK_KIND_UHUGEINT] = {"UHUGEINT", "UINT128"},
    [SK_KIND_BIGNUM] = {"BIGNUM", "VARINT"},
    [SK_KIND_FLOAT] = {"FLOAT", "FLOAT4", "REAL"},
    [SK_KIND_DOUBLE] = {"DOUBLE", "FLOAT8", "DOUBLE PRECISION"},
    [SK_KIND_VARCHAR] = {"VARCHAR", "TEXT", "STRING", "CHAR", "BPCHAR", "CHARACTER VARYING"},
    [SK_KIND_JSON] = {"JSON"},
    [SK_KIND_BLOB] = {"BLOB", "BYTEA", "BINARY", "VARBINARY"},
    [SK_KIND_BIT] = {"BIT", "BITSTRING"},
    [SK_KIND_UUID] = {"UUID"},
    [SK_KIND_DATE] = {"DATE"},
    [SK_KIND_TIME] = {"TIME", "TIME WITHOUT TIME ZONE"},
    [SK_KIND_TIME_NS] = {"TIME_NS"},
    [SK_KIND_TIME_TZ] = {"TIME WITH TIME ZONE", "TIMETZ"},
    [SK_KIND_TIMESTAMP_S] = {"TIMESTAMP_S"},
    [SK_KIND_TIMESTAMP_MS] = {"TIMESTAMP_MS"},
    [SK_KIND_TIMESTAMP] = {"TIMESTAMP", "DATETIME", "TIMESTAMP_US", "TIMESTAMP WITHOUT TIME ZONE"},
    [SK_KIND_TIMESTAMP_NS] = {"TIMESTAMP_NS"},
    [SK_KIND_TIMESTAMP_TZ] = {"TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ"},
    [SK_KIND_INTERVAL] = {"INTERVAL"},
    [SK_KIND_VARIANT] = {"VARIANT"},
    [SK_KIND_GEOMETRY] = {"GEOMETRY"},
    [SK_KIND_DECIMAL] = {"DECIMAL", "NUMERIC"},
    [SK_KIND_ENUM] = {"ENUM"},
    [SK_KIND_MAP] = {"MAP"},
    [SK_KIND_STRUCT] = {"STRUCT", "ROW"},
    [SK_KIND_UNION] = {"UNION"},
};

const char *sk_kind_name(sk_type_kind kind) {
    return names[kind][0];
}

bool sk_is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$' || (character & 0x80);
}

size_t sk_kind_match(const char *text, sk_type_kind *kind) {
    size_t longest = 0;
    for (size_t i = 0; i < SK_COUNT(names); i++) {
        for (size_t j = 0; j < SK_COUNT(names[i]) && names[i][j]; j++) {
            size_t length = strlen(names[i][j]);
            if (length > longest && strncasecmp(text, names[i][j], length) == 0 &&
                !sk_is_name_character(text[length])) {
                longest = length;
                *kind = (sk_type_kind)i;
            }
        }
    }
    return longest;
}
