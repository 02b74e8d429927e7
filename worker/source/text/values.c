#include "worker/source/text/values.h"

#include "worker/source/file/options.h"
#include "worker/source/text/spelling.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    READS_POINTED = SK_READS_POINT | SK_READS_GROUPED,
    EXAMPLE_SIZE = 40,
    PATIENCE = 61, /* once strays lead by so many, only one line in so many is looked at */
};

void sk_profile_add(sk_profile *profile, const char *value, size_t size, const char *null, uint64_t line) {
    if (profile->strays > profile->fitting + PATIENCE && line % PATIENCE != 0)
        return;
    size_t padded_size = size;
    for (; size > 0 && (*value == ' ' || *value == '\t'); size--)
        value++;
    while (size > 0 && (value[size - 1] == ' ' || value[size - 1] == '\t'))
        size--;
    profile->had |= size < padded_size || size == 0 ? SK_HAS_PADDING : 0;
    if (size == 0 || (null && strncmp(value, null, size) == 0 && !null[size]))
        return;
    uint32_t spelling = sk_spelling(value, size);
    uint32_t open = SK_READS_ANY & ~profile->lacked;
    int shown = (int)SK_MIN(size, EXAMPLE_SIZE);
    while ((size_t)shown < size && (value[shown] & 0xc0) == 0x80)
        shown--;
    if (!(spelling & open)) {
        profile->strays++;
        profile->likenesses += (spelling & (SK_HAS_LIKENESS | SK_HAS_CODE)) == SK_HAS_LIKENESS;
        if (!*profile->stray && !(spelling & SK_HAS_CODE))
            snprintf(profile->stray, sizeof profile->stray, "\"%.*s\" on line %" PRIu64, shown, value, line);
        return;
    }
    if (!profile->fitting || ((open & ~spelling) && !(spelling & (SK_READS_ISO | SK_READS_BIGINT))))
        snprintf(profile->example, sizeof profile->example, "%.*s", shown, value);
    profile->fitting++;
    profile->lacked |= ~spelling;
    profile->had |= spelling;
}

/* The readings of the fitting values. Nothing but "Nan" is names, and nothing but "123 456" is codes. */
static uint32_t readings_of(const sk_profile *profile) {
    uint32_t readings = profile->fitting ? SK_READS_ANY & ~profile->lacked : 0;
    uint32_t had = profile->had;
    if (!(had & SK_HAS_DIGIT) || (!(profile->lacked & SK_HAS_GAP) && !(had & (SK_HAS_POINT | SK_HAS_COMMA))))
        readings &= ~(uint32_t)SK_READS_DECIMAL;
    if (!(had & SK_HAS_YES) || !(had & SK_HAS_NO))
        readings &= ~(uint32_t)SK_READS_BOOLEAN;
    return had & profile->lacked & SK_HAS_ZONE ? 0 : readings;
}

bool sk_profile_is_typed(const sk_profile *profile) {
    return profile->strays == 0 && readings_of(profile) != 0;
}

static const char *date_type(uint32_t had) {
    return had & SK_HAS_ZONE ? "TIMESTAMP WITH TIME ZONE" : had & SK_HAS_TIME ? "TIMESTAMP" : "DATE";
}

const char *sk_folder_value_type(const char *value) {
    uint32_t spelling = *value ? sk_spelling(value, strlen(value)) : 0;
    if (spelling & SK_READS_BIGINT)
        return "BIGINT";
    return (spelling & SK_READS_ISO) && !(spelling & (SK_HAS_ZONE | SK_HAS_MERIDIEM)) ? date_type(spelling)
                                                                                      : "VARCHAR";
}

/* The mark that a column proves, or NULL. 1.200.300 proves none: it may be a version or an address. */
static const char *mark_shown(const sk_profile *profile) {
    uint32_t readings = readings_of(profile);
    if (readings & READS_POINTED)
        return readings & SK_READS_COMMA ? NULL : ".";
    return (readings & SK_READS_COMMA) && (profile->had & SK_HAS_COMMA) ? "," : NULL;
}

/* A column while its type is chosen. */
typedef struct {
    const sk_profile *profile;
    uint32_t readings;
    const sk_type *declared;
    const json_t *options;
    char delimiter;
    bool has_points; /* some column of the file proves that mark */
    bool has_commas;
} choice;

static json_t *reading(const choice *column, const char *type, const char *macro) {
    bool is_text =
        column->declared ? column->declared->kind == SK_KIND_VARCHAR : strcmp(type, "VARCHAR") == 0;
    bool is_nested = column->declared &&
                     (sk_kind_is_nested(column->declared->kind) || column->declared->kind == SK_KIND_JSON);
    /* A declared type that would have been inferred anyway needs no further check. */
    bool needs_check =
        column->declared && !is_text &&
        !(column->delimiter && column->profile->strays == 0 && strcmp(type, column->declared->sql) == 0);
    bool padded = needs_check || (column->profile->had & SK_HAS_PADDING);
    uint32_t had = column->profile->had;
    json_t *format = json_sprintf(
        "%s%s%s%s%s", padded ? "padded " : "", had & SK_HAS_SHORT_YEAR ? "full_year " : "", macro,
        had & SK_HAS_MERIDIEM ? "twelve_hour " : "", had & SK_HAS_ODD_ZONE ? "odd_zone " : "");
    json_t *result = json_pack("{ss sO* sO*}", "type", column->declared ? column->declared->sql : type,
                               "check", needs_check ? json_true() : NULL, "format",
                               is_text || is_nested || !json_string_length(format) ? NULL : format);
    json_decref(format);
    return result;
}

static json_t *with(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_string(text));
    return object;
}

static json_t *number_reading(const choice *column, const char *mark) {
    uint32_t inexact = SK_HAS_MAGNITUDE | (*mark == '.' ? SK_HAS_POINT : SK_HAS_COMMA);
    const char *type = column->profile->had & inexact ? "DOUBLE" : "BIGINT";
    if (*mark == ',')
        return reading(column, type, "decimal_comma ");
    if (column->readings & SK_READS_POINT)
        return reading(column, "DOUBLE", "");
    return column->readings & SK_READS_GROUPED ? reading(column, type, "grouped ")
                                               : reading(column, "VARCHAR", "");
}

/* The column's own type is the first reading's, until the table settles on one. */
static json_t *either(json_t *first, const char *first_convention, json_t *second,
                      const char *second_convention) {
    json_t *result = json_copy(first);
    json_object_set_new(result, "either",
                        json_pack("[oo]", with(first, "convention", first_convention),
                                  with(second, "convention", second_convention)));
    return result;
}

static json_t *choose_number(const choice *column) {
    const char *given = sk_member_text(column->options, "decimal");
    const char *shown = mark_shown(column->profile);
    bool is_dotted = !shown && !(column->readings & READS_POINTED);
    bool is_list =
        shown && *shown == ',' && column->delimiter == ',' && column->has_points; /* "1,2" beside 1.5 */
    if (!given && !column->declared && (is_list || (is_dotted && !(column->profile->lacked & SK_HAS_POINTS))))
        return reading(column, "VARCHAR", "");
    if (!(column->profile->had & (SK_HAS_POINT | SK_HAS_COMMA)))
        return number_reading(column, ".");
    if (shown || given)
        return with(number_reading(column, shown ? shown : given), "shows", shown ? shown : given);
    /* The column fits both marks. Between commas, 2.500 is as good evidence as a "1,2" in another column. */
    bool fits_point = column->readings & SK_READS_POINT;
    if (column->has_points != column->has_commas &&
        !(column->has_commas && fits_point && column->delimiter == ','))
        return number_reading(column, column->has_points ? "." : ",");
    const char *assumed = column->delimiter == ';'  ? (fits_point ? NULL : ",")
                          : fits_point || is_dotted ? "."
                                                    : NULL;
    json_t *result =
        with(either(number_reading(column, "."), ".", number_reading(column, ","), ","), "assumes", assumed);
    json_object_set_new(result, "firm", json_boolean(!is_dotted && strchr(",;", column->delimiter)));
    return result;
}

static json_t *choose_date(const choice *column, sk_error *error) {
    const char *type = date_type(column->profile->had);
    if (column->readings & (SK_READS_ISO | SK_READS_NAMED))
        return reading(column, type, column->readings & SK_READS_ISO ? "" : "named_month ");
    const char *order = sk_member_text(column->options, "date_order");
    const char *shown = !(column->readings & SK_READS_MDY)   ? "dmy"
                        : !(column->readings & SK_READS_DMY) ? "mdy"
                                                             : order;
    if ((column->profile->had & SK_HAS_SHORT_YEAR) && !order &&
        !(shown && (column->profile->had & SK_HAS_YEAR_LAST)))
        return column->declared ? json_pack("{ss ss sb}", "type", column->declared->sql, "format", "padded ",
                                            "check", true)
                                : reading(column, "VARCHAR", "");
    if (!shown)
        return either(reading(column, type, "dmy "), "dmy", reading(column, type, "mdy "), "mdy");
    if (!order || strcmp(order, shown) == 0)
        return with(reading(column, type, *shown == 'd' ? "dmy " : "mdy "), "shows", shown);
    sk_fail(error, SK_STATE_DATA, "the date %s is not in the order %s, which " SK_OPTIONS_FILE " gives",
            column->profile->example, order);
    return NULL;
}

static json_t *choose(const choice *column, sk_error *error) {
    if (column->readings & SK_READS_HUGEINT)
        return reading(column, column->readings & SK_READS_BIGINT ? "BIGINT" : "HUGEINT", "");
    if (column->readings & SK_READS_DECIMAL)
        return choose_number(column);
    if (column->readings & SK_READS_DATE)
        return choose_date(column, error);
    if (column->readings)
        return reading(column, column->readings & SK_READS_TIME ? "TIME" : "BOOLEAN", "");
    return reading(column,
                   column->profile->fitting || column->profile->strays ? "VARCHAR"
                                                                       : sk_type_plain(SK_KIND_UNKNOWN)->sql,
                   "");
}

/* JSON marks its own numbers and booleans, so a string there is text unless it is a date or a time. */
static uint32_t usable_readings(const choice *column) {
    uint32_t readings = readings_of(column->profile);
    if (column->declared)
        return column->declared->kind == SK_KIND_VARCHAR ? 0 : readings;
    return column->profile->strays > 0 ||
                   (!column->delimiter && !(readings & (SK_READS_DATE | SK_READS_TIME)))
               ? 0
               : readings;
}

/* What the table's messages and notices need to know of a column whose type has been chosen. */
static void add_evidence(const sk_profile *profile, json_t *column, json_t *examples) {
    const char *type = sk_member_text(column, "type");
    bool is_text = strcmp(type, "VARCHAR") == 0 || strcmp(type, "JSON") == 0;
    uint64_t typed = (profile->had & SK_HAS_DIGIT ? profile->fitting : 0) + profile->likenesses;
    if (is_text && typed > 0 && 2 * typed >= profile->fitting + profile->strays)
        json_object_set_new(column, "stray", json_true());
    const char *example = profile->strays ? profile->stray : profile->example;
    if (*example && (is_text || json_object_get(column, "either") || json_object_get(column, "shows")))
        with(examples, sk_member_text(column, "name"), example);
}

bool sk_profiles_describe(const sk_profile *profiles, const json_t *options, json_t *part, sk_error *error) {
    const json_t *columns = json_object_get(part, "columns");
    json_t *detail = json_object_get(part, "detail");
    const char *delimiter = sk_member_text(detail, "delimiter");
    choice own = {.options = options, .delimiter = *(delimiter ? delimiter : "")};
    for (size_t i = 0; delimiter && i < json_array_size(columns); i++) {
        const char *mark = profiles[i].strays ? NULL : mark_shown(&profiles[i]);
        own.has_points |= mark && *mark == '.';
        own.has_commas |= mark && *mark == ',';
    }
    json_object_set_new(detail, "examples", json_object());
    size_t index;
    json_t *column;
    json_array_foreach (columns, index, column) {
        own.profile = &profiles[index];
        own.declared = sk_declared_type(options, sk_member_text(column, "name"));
        own.readings = usable_readings(&own);
        if ((own.declared || !json_object_get(column, "type")) &&
            json_object_update_new(column, choose(&own, error)) != 0)
            return false;
        json_object_set_new(column, "loose", json_true());
        add_evidence(own.profile, column, json_object_get(detail, "examples"));
    }
    return true;
}
