/* Constants as SQL. The export holds their stored form: days, microseconds, scaled integers. */
#include "planner/import/importer.h"

#include "skein/duckdb.h"

#include <inttypes.h>
#include <string.h>

#define EXACT_NUMBERS                                                                                        \
    "TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT DECIMAL"

typedef struct {
    sk_importer *importer;
    const char *type;
    const json_t *info; /* the type's parameters */
    const json_t *value;
} stored_value;

static const sk_expression *cast_sql(sk_importer *importer, const char *type, const char *sql,
                                     const char *literal) {
    return sk_constant(importer->arena, type, sk_arena_format(importer->arena, "CAST(%s AS %s)", sql, type),
                       literal);
}

static const sk_expression *cast_text(sk_importer *importer, const char *type, const char *text, bool plain) {
    sk_buffer quoted = {0};
    sk_buffer_add_literal(&quoted, text);
    const sk_expression *constant = cast_sql(importer, type, sk_buffer_text(&quoted),
                                             plain ? sk_arena_text(importer->arena, text) : NULL);
    sk_buffer_free(&quoted);
    return constant;
}

const sk_expression *sk_null(sk_importer *importer, const char *type) {
    return cast_sql(importer, type, "NULL", NULL);
}

const sk_expression *sk_literal(sk_importer *importer, const char *type, const char *text) {
    return cast_text(importer, type, text, true);
}

/* ---- Numbers ---- */

static const sk_expression *import_boolean(stored_value stored) {
    const char *text = json_is_true(stored.value) ? "true" : "false";
    return sk_constant(stored.importer->arena, stored.type, text, text);
}

static unsigned __int128 wide_bits(const json_t *value) {
    if (json_is_object(value))
        return (unsigned __int128)sk_json_number(value, "upper") << 64 | sk_json_number(value, "lower");
    return json_is_string(value) ? sk_json_unsigned(value) : (unsigned __int128)json_integer_value(value);
}

static const sk_expression *import_exact_number(stored_value stored) {
    unsigned __int128 bits = wide_bits(stored.value);
    bool negative = stored.type[0] != 'U' && bits >> 127 != 0;
    unsigned __int128 magnitude = negative ? -bits : bits;
    uint64_t scale = SK_MIN(sk_json_number(stored.info, "scale"), 38);
    char text[48] = {0};
    char *first = text + sizeof text - 1;
    for (uint64_t digits = 0; magnitude > 0 || digits <= scale; digits++, magnitude /= 10) {
        if (digits == scale && scale > 0)
            *--first = '.';
        *--first = (char)('0' + magnitude % 10);
    }
    if (negative)
        *--first = '-';
    return sk_literal(stored.importer, stored.type, first);
}

const sk_expression *sk_real_literal(sk_importer *importer, const char *type, const json_t *number) {
    if (json_is_string(number))
        return cast_text(importer, type, json_string_value(number), false);
    return sk_literal(importer, type, sk_arena_format(importer->arena, "%.17g", json_number_value(number)));
}

static const sk_expression *import_real(stored_value stored) {
    return sk_real_literal(stored.importer, stored.type, stored.value);
}

/* ---- Strings ---- */

static const sk_expression *import_string(stored_value stored) {
    const char *text = json_is_string(stored.value) ? json_string_value(stored.value) : "";
    const char *end = text + json_string_length(stored.value);
    if (text + strlen(text) == end)
        return cast_text(stored.importer, stored.type, text, strcmp(stored.type, "VARCHAR") == 0);
    /* A literal cannot hold a zero byte. */
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "concat_ws(chr(0)");
    for (; text <= end; text += strlen(text) + 1) {
        sk_buffer_add_text(&sql, ", ");
        sk_buffer_add_literal(&sql, text);
    }
    sk_buffer_add_text(&sql, ")");
    return cast_sql(stored.importer, stored.type, sk_buffer_finish(&sql, stored.importer->arena), NULL);
}

static const sk_expression *import_enum(stored_value stored) {
    stored.value = sk_json_item(stored.info, "values", sk_json_unsigned(stored.value));
    return import_string(stored);
}

/* The top bit is stored inverted, so that the signed order is the order of the text. */
static const sk_expression *import_uuid(stored_value stored) {
    sk_arena *arena = stored.importer->arena;
    const char *hex = sk_arena_format(arena, "%016" PRIx64 "%016" PRIx64,
                                      sk_json_number(stored.value, "upper") ^ UINT64_C(1) << 63,
                                      sk_json_number(stored.value, "lower"));
    return sk_literal(
        stored.importer, stored.type,
        sk_arena_format(arena, "%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20));
}

/* ---- Dates and times ---- */

static const sk_expression *infinity(stored_value stored) {
    return cast_text(stored.importer, stored.type,
                     json_integer_value(stored.value) < 0 ? "-infinity" : "infinity", false);
}

static const sk_expression *import_date(stored_value stored) {
    sk_arena *arena = stored.importer->arena;
    json_int_t days = json_integer_value(stored.value);
    if (days >= INT32_MAX || days <= -INT32_MAX)
        return infinity(stored);
    duckdb_date_struct date = duckdb_from_date((duckdb_date){(int32_t)days});
    bool common_era = date.year > 0;
    const char *text = sk_arena_format(arena, "%04d-%02d-%02d%s", common_era ? date.year : 1 - date.year,
                                       date.month, date.day, common_era ? "" : " (BC)");
    return cast_text(stored.importer, stored.type, text, common_era && date.year <= 9999);
}

static const char *time_text(sk_arena *arena, uint64_t ticks, uint64_t per_second, int digits) {
    uint64_t seconds = ticks / per_second;
    return sk_arena_format(arena, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%0*" PRIu64, seconds / 3600,
                           seconds / 60 % 60, seconds % 60, digits, ticks % per_second);
}

static const sk_expression *import_time(stored_value stored) {
    bool nanoseconds = strcmp(stored.type, "TIME_NS") == 0;
    const char *text = time_text(stored.importer->arena, sk_json_unsigned(stored.value),
                                 nanoseconds ? 1000000000 : 1000000, nanoseconds ? 9 : 6);
    return cast_text(stored.importer, stored.type, text, false);
}

/* Microseconds above 24 bits that count down from the largest offset. */
static const sk_expression *import_zoned_time(stored_value stored) {
    enum {
        OFFSET_BITS = 24,
        LARGEST_OFFSET = 16 * 60 * 60 - 1
    };
    sk_arena *arena = stored.importer->arena;
    uint64_t bits = sk_json_unsigned(stored.value);
    int offset = LARGEST_OFFSET - (int)(bits & ((1U << OFFSET_BITS) - 1));
    int seconds = offset < 0 ? -offset : offset;
    const char *text =
        sk_arena_format(arena, "%s%c%02d:%02d:%02d", time_text(arena, bits >> OFFSET_BITS, 1000000, 6),
                        offset < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60, seconds % 60);
    return cast_text(stored.importer, stored.type, text, false);
}

/* What a source filters by: ISO text in UTC. NULL for distant years, and unless it is whole microseconds. */
static const char *timestamp_literal(stored_value stored, int64_t ticks) {
    const int64_t year_1 = INT64_C(-62135596800000000);
    const int64_t year_10000 = INT64_C(253402300800000000);
    bool zoned = strcmp(stored.type, "TIMESTAMP WITH TIME ZONE") == 0;
    bool nanoseconds = strcmp(stored.type, "TIMESTAMP_NS") == 0 && ticks % 1000 == 0;
    ticks /= nanoseconds ? 1000 : 1;
    if ((!zoned && !nanoseconds && strcmp(stored.type, "TIMESTAMP") != 0) || ticks < year_1 ||
        ticks >= year_10000)
        return NULL;
    duckdb_timestamp_struct at = duckdb_from_timestamp((duckdb_timestamp){ticks});
    return sk_arena_format(stored.importer->arena, "%04d-%02d-%02d %02d:%02d:%02d.%06d%s", at.date.year,
                           at.date.month, at.date.day, at.time.hour, at.time.min, at.time.sec, at.time.micros,
                           zoned ? "+00" : "");
}

/* Made from the number, since text would be read through the session's time zone and calendar. */
static const sk_expression *import_timestamp(stored_value stored) {
    static const struct {
        const char *type;
        const char *function;
        const char *zeros;
    } units[] = {
        {"TIMESTAMP_S", "make_timestamp", "000000"}, {"TIMESTAMP_MS", "make_timestamp", "000"},
        {"TIMESTAMP_NS", "make_timestamp_ns", ""},   {"TIMESTAMP WITH TIME ZONE", "make_timestamptz", ""},
        {"TIMESTAMP", "make_timestamp", ""},
    };
    int64_t ticks = json_integer_value(stored.value);
    if (ticks == INT64_MAX || ticks == -INT64_MAX)
        return infinity(stored);
    size_t unit = 0;
    while (unit + 1 < SK_COUNT(units) && strcmp(units[unit].type, stored.type) != 0)
        unit++;
    const char *sql = sk_arena_format(stored.importer->arena, "%s(CAST('%" PRId64 "%s' AS BIGINT))",
                                      units[unit].function, ticks, units[unit].zeros);
    return cast_sql(stored.importer, stored.type, sql, timestamp_literal(stored, ticks));
}

static const sk_expression *import_interval(stored_value stored) {
    const char *text = sk_arena_format(
        stored.importer->arena, "%" PRId64 " months %" PRId64 " days %" PRId64 " microseconds",
        (int64_t)sk_json_number(stored.value, "months"), (int64_t)sk_json_number(stored.value, "days"),
        (int64_t)sk_json_number(stored.value, "micros"));
    return cast_text(stored.importer, stored.type, text, false);
}

/* ---- Nested values ---- */

static const sk_expression *gather_children(stored_value stored, const char *before, const char *after) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, before);
    for (size_t i = 0; i < sk_json_count(stored.value, "children"); i++)
        sk_buffer_format(&sql, "%s%s", i > 0 ? ", " : "",
                         sk_import_value(stored.importer, sk_json_item(stored.value, "children", i))->sql);
    sk_buffer_add_text(&sql, after);
    return cast_sql(stored.importer, stored.type, sk_buffer_finish(&sql, stored.importer->arena), NULL);
}

/* A long list, such as a folded range(), is parsed far faster as one string. Numbers need no quoting in it.
 */
static const sk_expression *import_list(stored_value stored) {
    if (!sk_word_among(sk_json_text(json_object_get(stored.info, "child_type"), "id"), EXACT_NUMBERS))
        return gather_children(stored, "[", "]");
    sk_buffer text = {0};
    sk_buffer_add_text(&text, "[");
    for (size_t i = 0; i < sk_json_count(stored.value, "children"); i++) {
        const char *number =
            sk_import_value(stored.importer, sk_json_item(stored.value, "children", i))->literal;
        sk_buffer_format(&text, "%s%s", i > 0 ? "," : "", number != NULL ? number : "NULL");
    }
    sk_buffer_add_text(&text, "]");
    return cast_text(stored.importer, stored.type, sk_buffer_finish(&text, stored.importer->arena), false);
}

static const sk_expression *import_struct(stored_value stored) {
    return gather_children(stored, "row(", ")");
}

static const sk_expression *import_map(stored_value stored) {
    if (sk_json_count(stored.value, "children") == 0)
        return cast_sql(stored.importer, stored.type, "map()", NULL);
    return gather_children(stored, "map_from_entries([", "])");
}

static const sk_expression *import_union(stored_value stored) {
    sk_importer *importer = stored.importer;
    uint64_t member = sk_json_number(sk_json_item(stored.value, "children", 0), "value") + 1;
    const char *name = sk_json_text(sk_json_item(stored.info, "child_types", member), "first");
    const sk_expression *value = sk_import_value(importer, sk_json_item(stored.value, "children", member));
    const char *sql =
        sk_arena_format(importer->arena, "union_value(%s := %s)", sk_quoted_name(importer, name), value->sql);
    return cast_sql(importer, stored.type, sql, NULL);
}

static const struct {
    const char *ids;
    const sk_expression *(*import)(stored_value stored);
} value_kinds[] = {
    {EXACT_NUMBERS, import_exact_number},
    {"VARCHAR BLOB", import_string},
    {"BOOLEAN", import_boolean},
    {"FLOAT DOUBLE", import_real},
    {"DATE", import_date},
    {"TIME TIME_NS", import_time},
    {"TIME WITH TIME ZONE", import_zoned_time},
    {"TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS", import_timestamp},
    {"TIMESTAMP WITH TIME ZONE", import_timestamp},
    {"INTERVAL", import_interval},
    {"UUID", import_uuid},
    {"ENUM", import_enum},
    {"LIST ARRAY", import_list},
    {"STRUCT", import_struct},
    {"MAP", import_map},
    {"UNION", import_union},
};

const sk_expression *sk_import_value(sk_importer *importer, const json_t *value) {
    const json_t *type = json_object_get(value, "type");
    const char *id = sk_json_text(type, "id");
    stored_value stored = {importer, sk_import_type(importer, type), json_object_get(type, "type_info"),
                           json_object_get(value, "value")};
    if (sk_json_flag(value, "is_null"))
        return sk_null(importer, stored.type);
    for (size_t i = 0; i < SK_COUNT(value_kinds); i++)
        if (strcmp(id, value_kinds[i].ids) == 0 || sk_word_among(id, value_kinds[i].ids))
            return value_kinds[i].import(stored);
    return sk_refuse(importer, "a constant of type %s cannot be distributed", id);
}
