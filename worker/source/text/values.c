#include "worker/source/text/values.h"

#include "worker/source/format.h"
#include "worker/source/text/spelling.h"

#include <stdio.h>
#include <string.h>

enum {
    READS_POINTED = SK_READS_POINT | SK_READS_GROUPED,
    READS_DECIMAL = READS_POINTED | SK_READS_COMMA,
    READS_DATE = SK_READS_ISO | SK_READS_DMY | SK_READS_MDY | SK_READS_NAMED,
    READS_ANY =
        SK_READS_BOOLEAN | SK_READS_BIGINT | SK_READS_HUGEINT | READS_DECIMAL | READS_DATE | SK_READS_TIME,
};

/* Each takes the column with its padding gone. */
static const struct {
    const char *format;
    const char *date_order;
    const char *before;
    const char *after;
} respellings[] = {
    {"grouped", NULL, "regexp_replace(", ", '[^0-9eE+.-]', '', 'g')"},
    {"decimal_comma", NULL, "replace(regexp_replace(", ", '[^0-9eE+,-]', '', 'g'), ',', '.')"},
    {"local_date", "dmy", "regexp_replace(", ", '^(\\d\\d?)\\D(\\d\\d?)\\D(\\d{4})', '\\3-\\2-\\1')"},
    {"local_date", "mdy", "regexp_replace(", ", '^(\\d\\d?)\\D(\\d\\d?)\\D(\\d{4})', '\\3-\\1-\\2')"},
    {"named_month", NULL,
     "[strptime(found.day, ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])::DATE::VARCHAR || found.rest "
     "FOR found IN [regexp_extract(regexp_replace(",
     ", '^(\\w+)\\W+(\\w+)\\W+', '\\1 \\2 '), '^(.*?\\d{4})(.*)', ['day', 'rest'])] IF found.day <> ''][1]"},
    {"padded", NULL, "", ""},
};

void sk_add_respelling(sk_buffer *sql, const char *column, const char *format, const char *date_order) {
    for (size_t i = 0; format && i < SK_COUNT(respellings); i++) {
        const char *order = respellings[i].date_order;
        if (strcmp(respellings[i].format, format) == 0 &&
            (!order || (date_order && strcmp(order, date_order) == 0))) {
            sk_buffer_format(sql, "%snullif(trim(%s, ' \t'), '')%s", respellings[i].before, column,
                             respellings[i].after);
            return;
        }
    }
    sk_buffer_add_text(sql, column);
}

void sk_profile_add(sk_profile *profile, const char *value) {
    if (profile->excluded == READS_ANY)
        return;
    const char *start = value + strspn(value, " \t");
    const char *end = start + strlen(start);
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (start != value || *end)
        profile->traits |= SK_HAS_PADDING;
    if (start == end)
        return;
    uint32_t readings = sk_spelling_readings(start, end, &profile->traits);
    uint32_t telling = SK_READS_ISO | SK_READS_BIGINT;
    uint32_t newly_excluded = ~readings & READS_ANY & ~profile->excluded;
    if (newly_excluded && readings && !(readings & telling))
        snprintf(profile->example, sizeof profile->example, "%.*s", (int)(end - start), start);
    profile->excluded |= newly_excluded;
    profile->traits |= SK_HAS_VALUE;
}

static uint32_t readings_of(const sk_profile *profile) {
    uint32_t readings = READS_ANY & ~profile->excluded;
    uint32_t traits = profile->traits;
    /* A column of nothing but "Nan" holds names, and one of nothing but "123 456" holds codes. */
    if (!(traits & SK_HAS_DIGIT) || ((traits & SK_HAS_GAP) && !(traits & (SK_HAS_POINT | SK_HAS_COMMA))))
        readings &= ~(uint32_t)READS_DECIMAL;
    if ((traits & SK_HAS_ZONE) && (traits & SK_HAS_NO_ZONE))
        readings &= ~(uint32_t)READS_DATE;
    return traits & SK_HAS_VALUE ? readings : 0;
}

bool sk_profile_is_empty(const sk_profile *profile) {
    return !(profile->traits & SK_HAS_VALUE);
}

bool sk_profile_is_typed(const sk_profile *profile) {
    return readings_of(profile) != 0;
}

void sk_profile_only_temporal(sk_profile *profile) {
    profile->excluded |= READS_ANY & ~(uint32_t)(READS_DATE | SK_READS_TIME);
}

static const char *date_type(const sk_profile *profile) {
    if (profile->traits & SK_HAS_ZONE)
        return "TIMESTAMP WITH TIME ZONE";
    return profile->traits & SK_HAS_TIME ? "TIMESTAMP" : "DATE";
}

const char *sk_profile_folder_type(const sk_profile *profile) {
    uint32_t readings = profile->traits & (SK_HAS_PADDING | SK_HAS_ZONE) ? 0 : readings_of(profile);
    if (readings & SK_READS_BIGINT)
        return "BIGINT";
    return readings & SK_READS_ISO ? date_type(profile) : "VARCHAR";
}

/* What a file shows of its writer's habits. */
typedef struct {
    char delimiter;
    const char *decimal_option;
    bool has_points; /* some column fits only a decimal point */
    bool has_commas;
    uint32_t date_orders;
    const char *date_example;
} habits;

typedef struct {
    const char *type;
    const char *format;
} reading;

/* '.' or ',', or 0 if there is no telling, for a column that fits both: all of its values are like 1.234. */
static char choose_mark(const habits *file, uint32_t readings) {
    if (file->decimal_option)
        return file->decimal_option[0];
    if (file->has_points != file->has_commas)
        return file->has_points ? '.' : ',';
    if (readings & SK_READS_POINT)
        return file->delimiter == ';' ? 0 : '.';
    return file->delimiter == ';' ? ',' : 0;
}

static reading read_decimal(const habits *file, const sk_profile *profile, uint32_t readings) {
    char mark = readings & SK_READS_COMMA ? ',' : '.';
    if ((readings & SK_READS_COMMA) && (readings & READS_POINTED))
        mark = choose_mark(file, readings);
    else if (mark == ',' && file->delimiter == ',' && file->has_points)
        return (reading){"VARCHAR"}; /* "1,2" beside 1.5 is a list */
    if (!mark)
        return (reading){0};
    if (mark == '.' && (readings & SK_READS_POINT))
        return (reading){"DOUBLE"};
    uint32_t inexact = SK_HAS_MAGNITUDE | (mark == '.' ? SK_HAS_POINT : SK_HAS_COMMA);
    return (reading){profile->traits & inexact ? "DOUBLE" : "BIGINT",
                     mark == '.' ? "grouped" : "decimal_comma"};
}

static reading read_column(habits *file, const sk_profile *profile) {
    uint32_t readings = readings_of(profile);
    if (sk_profile_is_empty(profile))
        return (reading){SK_TYPE_UNKNOWN};
    if (readings & SK_READS_BOOLEAN)
        return (reading){"BOOLEAN"};
    if (readings & SK_READS_HUGEINT)
        return (reading){readings & SK_READS_BIGINT ? "BIGINT" : "HUGEINT"};
    if (readings & READS_DECIMAL)
        return read_decimal(file, profile, readings);
    if (readings & SK_READS_ISO)
        return (reading){date_type(profile)};
    if (readings & SK_READS_NAMED)
        return (reading){date_type(profile), "named_month"};
    if (readings & READS_DATE) {
        if (!file->date_example || (file->date_orders & ~readings))
            file->date_example = profile->example;
        file->date_orders &= readings;
        return (reading){date_type(profile), "local_date"};
    }
    return (reading){readings & SK_READS_TIME ? "TIME" : "VARCHAR"};
}

static bool describe_dates(const habits *file, const json_t *options, json_t *part, sk_error *error) {
    if (!file->date_example)
        return true;
    const char *order = sk_member_text(options, "date_order");
    uint32_t orders = file->date_orders;
    if (order && !(orders & (strcmp(order, "dmy") == 0 ? SK_READS_DMY : SK_READS_MDY)))
        return sk_fail(error, SK_STATE_DATA,
                       "the date %s is not in the order %s, which " SK_OPTIONS_FILE " gives",
                       file->date_example, order);
    if (!orders)
        return sk_fail(error, SK_STATE_DATA, "some columns put the day first and others the month, as in %s",
                       file->date_example);
    if (!order && orders != (SK_READS_DMY | SK_READS_MDY))
        order = orders == SK_READS_DMY ? "dmy" : "mdy";
    json_object_set_new(part, "dates", json_pack("{ss* ss}", "order", order, "example", file->date_example));
    return true;
}

bool sk_profiles_describe(const sk_profile *const *profiles, char delimiter, const json_t *options,
                          json_t *part, sk_error *error) {
    const json_t *columns = json_object_get(part, "columns");
    habits file = {delimiter, sk_member_text(options, "decimal"), .date_orders = SK_READS_DMY | SK_READS_MDY};
    for (size_t i = 0; i < json_array_size(columns); i++) {
        uint32_t readings = profiles[i] ? readings_of(profiles[i]) : 0;
        file.has_points |= (readings & READS_POINTED) && !(readings & SK_READS_COMMA);
        file.has_commas |= (readings & SK_READS_COMMA) && !(readings & READS_POINTED);
    }
    size_t index;
    json_t *column;
    json_array_foreach (columns, index, column) {
        const sk_profile *profile = profiles[index];
        if (!profile)
            continue;
        reading chosen = read_column(&file, profile);
        if (!chosen.type)
            return sk_fail(error, SK_STATE_DATA,
                           "in column \"%s\", %s may have decimals or thousands; set \"decimal\" to \".\" or "
                           "\",\" for the table in " SK_OPTIONS_FILE,
                           sk_member_text(column, "name"), profile->example);
        if (!chosen.format && (profile->traits & SK_HAS_PADDING))
            chosen.format = "padded";
        json_object_update_new(
            column, json_pack("{ss sb ss*}", "type", chosen.type, "loose", true, "format", chosen.format));
    }
    return describe_dates(&file, options, part, error);
}
